// Tells a KVStore of each gradient that a backward pass has finished, so that it can start to send
// it while the pass goes on.
#pragma once

#include "array/array.h"

typedef void mx_gradient_listener(const mx_array *gradient, const mx_array *value);

// From now on the listener, of which a process has one, is told of the arrays in this storage.
void mx_gradient_watch(mx_storage *storage, mx_gradient_listener *listener);

// `gradient` may be NULL.
static inline bool mx_gradient_is_watched(const mx_array *gradient) {
  return gradient && gradient->storage && gradient->storage->watched;
}

// With the gradient itself for `value`: the pass has written it. With another array: the pass will
// overwrite it with that value, and will then announce it again.
void mx_gradient_announce(const mx_array *gradient, const mx_array *value);
