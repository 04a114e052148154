#include "kvstore/compression.h"

#include <float.h>
#include <string.h>

#include "op/arg.h"
#include "op/formula.h"
#include "ops/broadcast.h"
#include "ops/core.h"

static int read_threshold(const char *text, double *threshold) {
  mx_arg number = {0};
  bool parsed = mx_arg_parse(text, &number) == 0;
  *threshold = number.kind == MX_ARG_INT    ? (double)number.whole
               : number.kind == MX_ARG_REAL ? number.real
                                            : 0;
  mx_arg_free(&number);
  if (parsed && *threshold >= FLT_MIN && *threshold <= FLT_MAX)
    return 0;
  return mx_fail("the threshold of compression must be a positive number, not '%.100s'", text);
}

int mx_compression_parse(mx_strings settings, double *threshold) {
  const char *type = "";
  *threshold = 0.5;
  for (int i = 0; i + 1 < settings.count; i += 2) {
    const char *key = settings.items[i], *value = settings.items[i + 1];
    if (strcmp(key, "type") == 0)
      type = value;
    else if (strcmp(key, "threshold") == 0)
      MX_TRY(read_threshold(value, threshold));
    else
      return mx_fail("compression has the settings type and threshold, but no '%.100s'", key);
  }
  if (strcmp(type, "none") == 0)
    *threshold = 0;
  else if (strcmp(type, "2bit") != 0)
    return mx_fail("the type of compression must be '2bit' or 'none', not '%.100s'", type);
  return 0;
}

mx_array *mx_compression_signs(mx_builder *b, mx_store_entry *entry, int source, mx_array *gradient,
                               double threshold) {
  if (!b->failed && !mx_dtype_in(gradient->dtype, MX_FLOATS))
    mx_builder_fail(b, "compression is for floats, not %s", mx_dtype_name(gradient->dtype));
  if (!b->failed && gradient->stype != MX_DENSE)
    mx_builder_fail(b, "compression is for dense gradients");
  while (!b->failed && entry->residuals.count <= source)
    mx_builder_check(b, MX_PUSH(&entry->residuals, NULL));
  // A failed gradient would spoil the residual for good.
  if (b->failed || !mx_builder_check(b, mx_storage_wait(gradient->storage)))
    return &mx_placeholder;
  mx_array **residual = &entry->residuals.items[source];
  mx_array *total = mx_fn_cast_to(b, gradient, mx_dtype_wide(gradient->dtype));
  if (*residual)
    total = mx_op_elemwise_add(
        b, total, mx_fn_cast_to(b, mx_fn_moved_to(b, *residual, total->device), total->dtype));
  mx_array *up = mx_op__greater_equal_scalar(b, total, .scalar = mx_number_real(threshold));
  mx_array *down = mx_op__lesser_equal_scalar(b, total, .scalar = mx_number_real(-threshold));
  mx_array *signs = mx_op_elemwise_sub(b, up, down);
  mx_array *left =
      mx_op_elemwise_sub(b, total, mx_compression_expand(b, signs, total->dtype, threshold));
  if (!b->failed) {
    mx_release(*residual);
    *residual = mx_retain(left);
  }
  return signs;
}

mx_array *mx_compression_expand(mx_builder *b, mx_array *signs, mx_dtype dtype, double threshold) {
  signs = mx_fn_cast_to(b, signs, mx_dtype_wide(dtype));
  return mx_fn_cast_to(b, mx_op__mul_scalar(b, signs, .scalar = mx_number_real(threshold)), dtype);
}

// The two bits are the low ones of the sign: 0 is 0, 1 is 1 and 3 is -1.
mx_array *mx_compression_pack(mx_builder *b, mx_array *signs, int64_t bytes) {
  signs = mx_fn_cast_to(b, signs, MX_INT8);
  const mx_array *host = b->failed ? NULL : mx_builder_hold(b, mx_array_on_host(signs));
  mx_array *packed = host ? mx_builder_hold(b, mx_array_new(&(mx_shape){.ndim = 1, .dim = {bytes}},
                                                            MX_UINT8, MX_HOST))
                          : NULL;
  if (!packed)
    return &mx_placeholder;
  uint8_t *to = memset(packed->data, 0, bytes);
  const uint8_t *from = host->data;
  for (int64_t i = 0, count = mx_array_size(host); i < count; i++)
    to[i / 4] |= (from[i] & 3) << (i % 4 * 2);
  return packed;
}

void mx_compression_tally(int32_t *totals, const uint8_t *packed, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    int bits = packed[i / 4] >> (i % 4 * 2);
    totals[i] += (bits & 1) - (bits & 2);
  }
}
