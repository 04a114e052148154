#include "base/table.h"

#include "base/alloc.h"

static struct mx_table_slot *slot_for(const mx_table *table, const void *key) {
  size_t mask = table->capacity - 1, at = mx_hash_mix(0, (uintptr_t)key) & mask;
  while (table->slots[at].key && table->slots[at].key != key)
    at = (at + 1) & mask;
  return &table->slots[at];
}

int mx_table_get(const mx_table *table, const void *key) {
  const struct mx_table_slot *slot = table->count ? slot_for(table, key) : NULL;
  return slot && slot->key ? slot->value : -1;
}

static int grow(mx_table *table) {
  mx_table larger = {.count = table->count, .capacity = MX_MAX(32, 2 * table->capacity)};
  larger.slots = MX_NEW(struct mx_table_slot, larger.capacity);
  if (!larger.slots)
    return -1;
  for (size_t i = 0; i < table->capacity; i++)
    if (table->slots[i].key)
      *slot_for(&larger, table->slots[i].key) = table->slots[i];
  free(table->slots);
  *table = larger;
  return 0;
}

int mx_table_put(mx_table *table, const void *key, int value) {
  if (2 * table->count >= table->capacity)
    MX_TRY(grow(table));
  struct mx_table_slot *slot = slot_for(table, key);
  table->count += !slot->key;
  *slot = (struct mx_table_slot){key, value};
  return 0;
}

void mx_table_free(mx_table *table) {
  free(table->slots);
  *table = (mx_table){0};
}
