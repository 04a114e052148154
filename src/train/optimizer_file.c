// An optimizer's states as a file of arrays. The first has the rule's name, and holds its history.
// Each weight then has "INDEX:updates", and "INDEX:state0" and so on for the states that it uses.
#include <limits.h>
#include <string.h>

#include "train/optimizer_parts.h"

// A record's arrays, and then its count.
static char *const fields[] = {"state0", "state1", "state2", "master", "updates"};
_Static_assert(MX_COUNT(fields) == MX_KEPT_ARRAYS + 1, "a name for each");

enum { NAME_SIZE = 40, HISTORY_SIZE = sizeof(mx_update_history) / sizeof(double) };

static void name_rule(const mx_optimizer *optimizer, char name[NAME_SIZE]) {
  const char *names = optimizer->rule->kind.names;
  snprintf(name, NAME_SIZE, "%.*s", (int)strcspn(names, " "), names);
}

static mx_array *vector_from(mx_builder *b, const void *items, int64_t count, mx_dtype dtype) {
  mx_array *vector = mx_builder_hold(b, mx_array_new(&MX_SHAPE(count), dtype, MX_HOST));
  mx_builder_check(b, !vector || mx_array_write(vector, items, mx_array_bytes(vector)));
  return vector;
}

static void list_record(mx_builder *b, const mx_weight_record *kept, mx_named_arrays *list) {
  for (int k = 0; k < MX_COUNT(fields); k++) {
    mx_array *array =
        k < MX_KEPT_ARRAYS ? kept->states[k] : vector_from(b, &kept->updates, 1, MX_INT64);
    char *name = array ? mx_builder_alloc(b, NAME_SIZE, 1) : NULL;
    if (name) {
      snprintf(name, NAME_SIZE, "%d:%s", kept->index, fields[k]);
      list->names[list->count] = name;
      list->arrays[list->count++] = array;
    }
  }
}

static mx_named_arrays list_memory(mx_builder *b, const mx_optimizer *optimizer) {
  const mx_optimizer_memory *memory = &optimizer->memory;
  char *rule = mx_builder_alloc(b, NAME_SIZE, 1);
  mx_named_arrays list = mx_named_arrays_held(b, 1 + memory->records.count * MX_COUNT(fields));
  if (b->failed)
    return (mx_named_arrays){0};
  name_rule(optimizer, rule);
  list.names[0] = rule;
  list.arrays[0] = vector_from(b, &memory->history, HISTORY_SIZE, MX_FLOAT64);
  list.count = 1;
  for (int i = 0; i < memory->records.count && !b->failed; i++)
    list_record(b, &memory->records.items[i], &list);
  return list;
}

static void replace_with_copies(mx_builder *b, mx_named_arrays *list) {
  for (int i = 0; i < list->count && !b->failed; i++)
    list->arrays[i] = mx_copy_as(b, list->arrays[i], list->arrays[i]->dtype, MX_HOST);
}

int mx_optimizer_save(const mx_optimizer *optimizer, const char *path) {
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays list = list_memory(&b, optimizer);
  mx_builder_check(&b, b.failed || mx_array_file_save(path, &list, true));
  return mx_builder_close(&b);
}

int mx_optimizer_get_states(const mx_optimizer *optimizer, mx_named_arrays *states) {
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays list = list_memory(&b, optimizer);
  replace_with_copies(&b, &list);
  return mx_named_arrays_finish(&b, &list, states);
}

static int read_field(mx_optimizer_memory *memory, const char *name, mx_array *array) {
  char *end;
  long long index = strtoll(name, &end, 10);
  bool has_index = end != name && *end == ':' && index >= INT_MIN && index <= INT_MAX;
  int field = has_index ? mx_names_index(fields, MX_COUNT(fields), end + 1) : -1;
  if (field < 0)
    return mx_fail("'%.200s' is no part of an optimizer's states", name);
  mx_weight_record *kept = mx_optimizer_record(memory, (int)index, 0);
  if (!kept)
    return -1;
  if (field < MX_KEPT_ARRAYS) {
    mx_release(kept->states[field]);
    kept->states[field] = mx_retain(array);
    return 0;
  }
  if (array->dtype != MX_INT64 || mx_array_read(array, &kept->updates, sizeof kept->updates) ||
      kept->updates < 0 || kept->updates > INT64_MAX / 2)
    return mx_fail("'%s' is not a count", name);
  memory->updates = MX_MAX(memory->updates, kept->updates);
  return 0;
}

static int read_memory(const mx_optimizer *optimizer, const mx_array_file *file,
                       mx_optimizer_memory *memory) {
  char rule[NAME_SIZE];
  name_rule(optimizer, rule);
  if (!file->names || file->count == 0)
    return mx_fail("these are not the states of %s: there are no named arrays", rule);
  const char *first = file->names[0];
  if (strcmp(first, rule) != 0 || file->arrays[0]->dtype != MX_FLOAT64 ||
      mx_array_read(file->arrays[0], &memory->history, sizeof memory->history))
    return mx_fail("these are not the states of %s: the first array is '%.200s'", rule, first);
  for (int i = 1; i < file->count; i++)
    MX_TRY(read_field(memory, file->names[i], file->arrays[i]));
  // The multipliers are the caller's, and stay.
  for (int i = 0; i < optimizer->memory.records.count; i++) {
    const mx_weight_record *old = &optimizer->memory.records.items[i];
    mx_weight_record *kept =
        mx_optimizer_record(memory, old->index, optimizer->options->begin_num_update);
    if (!kept)
      return -1;
    kept->lr_mult = old->lr_mult;
    kept->wd_mult = old->wd_mult;
  }
  return 0;
}

// The optimizer keeps the arrays, and updates them in place.
static int adopt(mx_optimizer *optimizer, const mx_named_arrays *states) {
  mx_optimizer_memory loaded = {.updates = optimizer->options->begin_num_update};
  int status = read_memory(optimizer, states, &loaded);
  mx_optimizer_forget(status ? &loaded : &optimizer->memory);
  if (!status)
    optimizer->memory = loaded;
  return status;
}

int mx_optimizer_load(mx_optimizer *optimizer, const char *path) {
  mx_array_file file;
  MX_TRY(mx_array_file_load(path, &file));
  int status = adopt(optimizer, &file);
  mx_array_file_free(&file);
  return status ? mx_fail_within("%s", path) : 0;
}

int mx_optimizer_set_states(mx_optimizer *optimizer, const mx_named_arrays *states) {
  mx_builder b = mx_unrecorded_builder();
  mx_arrays arrays = mx_builder_list(&b, states->count, states->arrays);
  mx_named_arrays own = {arrays.items, states->names, arrays.count};
  replace_with_copies(&b, &own);
  mx_builder_check(&b, b.failed || adopt(optimizer, &own));
  return mx_builder_close(&b);
}
