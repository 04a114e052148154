#include "base/object.h"

#include "base/alloc.h"

enum { DEEPEST_DESTRUCTION = 32 };

void *mx_object_new(size_t size, void (*destroy)(void *self)) {
  mx_object *object = mx_alloc(1, size);
  if (object)
    mx_object_init(object, destroy);
  return object;
}

void mx_release(void *self) {
  static _Thread_local struct {
    int depth;
    mx_object *waiting;
  } destruction;

  mx_object *object = self;
  if (!object || atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) != 1)
    return;
  if (destruction.depth == DEEPEST_DESTRUCTION) {
    object->next_to_destroy = destruction.waiting;
    destruction.waiting = object;
    return;
  }
  destruction.depth++;
  object->destroy(object);
  while (destruction.depth == 1 && (object = destruction.waiting)) {
    destruction.waiting = object->next_to_destroy;
    object->destroy(object);
  }
  destruction.depth--;
}
