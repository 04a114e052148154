#include "array/watch.h"

static _Atomic(mx_gradient_listener *) the_listener;

void mx_gradient_watch(mx_storage *storage, mx_gradient_listener *listener) {
  the_listener = listener;
  storage->watched = true;
}

void mx_gradient_announce(const mx_array *gradient, const mx_array *value) {
  if (mx_gradient_is_watched(gradient))
    the_listener(gradient, value);
}
