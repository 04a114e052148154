// The named parameters of what trains. A family, such as the optimizers, has one struct and one
// table of all its members' parameters. A member's signature picks its own and gives the defaults.
#pragma once

#include <math.h>

#include "base/names.h"
#include "op/params.h"

typedef struct {
  int count;
  const char *const *keys, *const *values;
} mx_settings;

// The first field of each member of a family.
typedef struct {
  const char *names;     // its own, then its aliases, between spaces
  const char *signature; // "key=default" or a required "key", between spaces
} mx_kind;

// The item of an array of members that has this name, in any case. NULL, with the choices, if none.
#define MX_KIND_FIND(noun, name, kinds) \
  mx_kind_find(noun, name, kinds, MX_COUNT(kinds), sizeof *(kinds))
const void *mx_kind_find(const char *noun, const char *name, const void *kinds, int count,
                         size_t size);

// A family's table has the form of an operator's, so that op/params.h does the work.
#define MX_FAMILY(type, table) \
  {.params = (table), .param_count = MX_COUNT(table), .params_size = sizeof(type)}
#define MX_SETTING(owner, field, kind, ...) \
  {#field, MX_PARAM_##kind, offsetof(owner, field), __VA_ARGS__}
#define MX_WITHIN(least, most) .bounded = true, .low = (least), .high = (most)
#define MX_AT_LEAST(least) MX_WITHIN(least, INFINITY)
#define MX_CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

// The family's struct, for mx_params_free, with zeros outside the signatures. `shared` is a
// signature that all members have.
void *mx_settings_parse(const mx_op *family, const mx_kind *kind, const char *shared,
                        mx_settings given);

bool mx_settings_has(mx_settings settings, const char *key);

// Splits "a, b" at its commas. Free the list with mx_names_free, even after a failure.
typedef MX_LIST(char *) mx_names;
int mx_names_split(const char *text, mx_names *names);
int mx_names_add(mx_names *names, const char *name, size_t length);
void mx_names_free(mx_names *names);

// Fails with "there is no NOUN 'NAME'" and the choices.
int mx_names_refuse(const char *noun, const char *name, char *const *names, int count);

bool mx_name_ends_with(const char *name, const char *suffix);
