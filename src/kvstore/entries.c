#include "kvstore/entries.h"

#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "array/sparse.h"
#include "base/lock.h"

int mx_key_compare(const mx_arg *a, const mx_arg *b) {
  if (a->kind != b->kind)
    return a->kind == MX_ARG_INT ? -1 : 1;
  return a->kind == MX_ARG_INT ? (a->whole > b->whole) - (a->whole < b->whole)
                               : strcmp(a->text, b->text);
}

// An entry starts with its key, so the tree compares either.
static int compare_entries(const void *a, const void *b) {
  return mx_key_compare(a, b);
}

int mx_fail_at_key(const mx_arg *key) {
  return key->kind == MX_ARG_INT ? mx_fail_within("key %" PRId64, key->whole)
                                 : mx_fail_within("key '%s'", key->text);
}

mx_array *mx_array_copy_on(const mx_array *array, mx_device device) {
  mx_array *copy = mx_array_new_as(&array->shape, array->dtype, device, array->stype);
  if (copy)
    mx_array_assign(copy, array);
  return copy;
}

static void free_entry(void *self) {
  mx_store_entry *entry = self;
  if (entry->key.kind == MX_ARG_TEXT)
    free((void *)entry->key.text);
  mx_release(entry->value);
  mx_arrays_free(entry->residuals.items, entry->residuals.count);
  free(entry);
}

static mx_store_entry *new_entry(const mx_arg *key, const mx_array *value, mx_device device) {
  mx_store_entry *entry = MX_NEW(mx_store_entry, 1);
  if (!entry)
    return NULL;
  *entry = (mx_store_entry){*key, value->shape, device.type ? device : value->device};
  if ((key->kind == MX_ARG_INT || (entry->key.text = mx_strdup(key->text))) &&
      (entry->value = mx_array_copy_on(value, entry->device)))
    return entry;
  free_entry(entry);
  return NULL;
}

// Under the lock.
static int check_kind(const mx_store_entries *entries, const mx_arg *key) {
  const mx_store_entry *any = entries->root ? *(mx_store_entry **)entries->root : NULL;
  if (!any || any->key.kind == key->kind)
    return 0;
  return mx_fail("this store's keys are %s, and the two kinds cannot be mixed",
                 key->kind == MX_ARG_INT ? "strings" : "integers");
}

static int insert(mx_store_entries *entries, mx_store_entry *entry) {
  MX_TRY(check_kind(entries, &entry->key));
  mx_store_entry **placed = (mx_store_entry **)tsearch(entry, &entries->root, compare_entries);
  if (!placed)
    return mx_fail("out of memory");
  return *placed == entry ? 0 : mx_fail("it is initialized twice");
}

static int insert_all(mx_store_entries *entries, mx_store_entry **added, int count) {
  int done = 0;
  mx_lock();
  while (done < count && insert(entries, added[done]) == 0)
    done++;
  for (int i = 0; done < count && i < done; i++)
    tdelete(added[i], &entries->root, compare_entries);
  mx_unlock();
  return done < count ? mx_fail_at_key(&added[done]->key) : 0;
}

int mx_store_entries_add(mx_store_entries *entries, mx_args keys, mx_arrays values,
                         mx_device device) {
  mx_store_entry **added = MX_NEW(mx_store_entry *, keys.count);
  if (!added)
    return -1;
  int made = 0;
  while (made < keys.count &&
         (added[made] = new_entry(&keys.items[made], values.items[made], device)))
    made++;
  int status = made < keys.count ? -1 : insert_all(entries, added, made);
  for (int i = 0; status && i < made; i++)
    free_entry(added[i]);
  free((void *)added);
  return status;
}

mx_store_entry *mx_store_entries_find(mx_store_entries *entries, const mx_arg *key,
                                      const mx_array *array) {
  mx_lock();
  mx_store_entry **found = (mx_store_entry **)tfind(key, &entries->root, compare_entries);
  mx_store_entry *entry = found ? *found : NULL;
  if (!entry && check_kind(entries, key) == 0)
    mx_error_set("it has not been initialized");
  mx_unlock();
  if (entry && mx_shape_equal(&entry->shape, &array->shape))
    return entry;
  if (entry)
    mx_error_set("it has shape %s, but the array has %s", MX_SHAPE_TEXT(&entry->shape),
                 MX_SHAPE_TEXT(&array->shape));
  mx_fail_at_key(key);
  return NULL;
}

void mx_store_entries_free(mx_store_entries *entries) {
  tdestroy(entries->root, free_entry);
  entries->root = NULL;
}

mx_array *mx_store_entry_value(mx_store_entry *entry) {
  mx_lock();
  mx_array *value = mx_retain(entry->value);
  mx_unlock();
  return value;
}

void mx_store_entry_replace(mx_store_entry *entry, mx_array *value) {
  mx_lock();
  mx_array *old = entry->value;
  entry->value = mx_retain(value);
  mx_unlock();
  mx_release(old);
}
