// Reference counting. A counted type has an mx_object as its first member.
#pragma once

#include <stdatomic.h>
#include <stddef.h>

typedef struct mx_object {
  atomic_long references;
  void (*destroy)(void *self); // releases what the object holds, and the object
  struct mx_object *next_to_destroy;
} mx_object;

// Zeroed memory of `size` bytes that starts with an mx_object holding one reference.
void *mx_object_new(size_t size, void (*destroy)(void *self));

static inline void mx_object_init(mx_object *object, void (*destroy)(void *self)) {
  atomic_init(&object->references, 1);
  object->destroy = destroy;
}

// Both accept NULL.
static inline void *mx_retain(void *object) {
  if (object)
    atomic_fetch_add_explicit(&((mx_object *)object)->references, 1, memory_order_relaxed);
  return object;
}

// A chain of objects of any length is destroyed in constant stack space.
void mx_release(void *self);
