// An optimizer, schedule, initializer or metric as an option gives it: NAME[,KEY=VALUE]...
#pragma once

#include "train/settings.h"

enum { MX_RECIPE_ITEMS = 32 };

typedef struct {
  char *name; // owns the text that the keys and values lie in
  int count;
  const char *keys[MX_RECIPE_ITEMS], *values[MX_RECIPE_ITEMS];
} mx_recipe;

// A comma in brackets belongs to its value. The recipe is all zeros or one that was parsed before;
// the caller frees `name`, even after a failure.
int mx_recipe_parse(mx_recipe *recipe, const char *text);

// Borrows the key and the value.
int mx_recipe_add(mx_recipe *recipe, const char *key, const char *value);

static inline mx_settings mx_recipe_settings(const mx_recipe *recipe) {
  return (mx_settings){recipe->count, recipe->keys, recipe->values};
}
