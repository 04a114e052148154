#include "kvstore/kvstore.h"

#include "mxnet/c_binding_api.h"

mx_status mx_api_kvstore_new(const char *type, mx_kvstore **result) {
  return (*result = mx_kvstore_new(type)) ? 0 : -1;
}

mx_status mx_api_kvstore_type(mx_kvstore *self, char **type) {
  return (*type = mx_strdup(mx_kvstore_type(self))) ? 0 : -1;
}

mx_status mx_api_kvstore_group(mx_kvstore *self, int *rank, int *size) {
  *rank = mx_kvstore_rank(self);
  *size = mx_kvstore_size(self);
  return 0;
}

mx_status mx_api_kvstore_barrier(mx_kvstore *self) {
  return mx_kvstore_barrier(self);
}

mx_status mx_api_kvstore_set_updater(mx_kvstore *self, mx_updater updater) {
  return mx_kvstore_set_updater(self, updater);
}

mx_status mx_api_kvstore_set_compression(mx_kvstore *self, mx_strings settings) {
  return mx_kvstore_set_compression(self, settings);
}

mx_status mx_api_kvstore_init(mx_kvstore *self, mx_args keys, mx_arrays values) {
  return mx_kvstore_init(self, keys, values);
}

mx_status mx_api_kvstore_pushpull(mx_kvstore *self, mx_args keys, mx_arrays values,
                                  mx_args out_keys, mx_arrays out) {
  return mx_kvstore_pushpull(self, keys, values, out_keys, out);
}

mx_status mx_api_kvstore_broadcast(mx_kvstore *self, mx_args keys, mx_arrays values,
                                   mx_args out_keys, mx_arrays out) {
  return mx_kvstore_broadcast(self, keys, values, out_keys, out);
}
