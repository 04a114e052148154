#include "kvstore/kvstore.h"

#include <limits.h>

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

mx_status mx_api_kvstore_pull_dense(mx_kvstore *self, mx_args keys, mx_arrays out) {
  return mx_kvstore_pull_dense(self, keys, out);
}

mx_status mx_api_kvstore_pull_rows(mx_kvstore *self, mx_args keys, mx_arrays out, mx_arrays rows) {
  return mx_kvstore_pull_rows(self, keys, out, rows);
}

mx_status mx_api_kvstore_overwrite(mx_kvstore *self, mx_args keys, mx_arrays values) {
  return mx_kvstore_overwrite(self, keys, values);
}

mx_status mx_api_kvstore_total(mx_kvstore *self, const char *doing, mx_array *numbers) {
  if (numbers->dtype != MX_FLOAT64 || mx_is_gpu(numbers->device) ||
      mx_array_size(numbers) > INT_MAX)
    return mx_fail("the numbers to sum must be a small float64 array on the CPU");
  MX_TRY(mx_storage_wait(numbers->storage));
  mx_storage_will_change(numbers->storage, false);
  return mx_kvstore_total(self, doing, numbers->data, (int)mx_array_size(numbers));
}

mx_status mx_api_kvstore_traffic(mx_kvstore *self, int64_t *buckets, int64_t *bytes, int64_t *early,
                                 int64_t *redone) {
  mx_kvstore_traffic traffic = mx_kvstore_traffic_of(self);
  *buckets = traffic.buckets;
  *bytes = traffic.bytes;
  *early = traffic.early;
  *redone = traffic.redone;
  return 0;
}

mx_status mx_api_kvstore_check_role(void) {
  return mx_kvstore_check_role();
}

mx_status mx_api_kvstore_leave_job(void) {
  return mx_kvstore_leave_job();
}
