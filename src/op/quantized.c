#include "ops/int8.h"

bool mx_fn_is_signed_byte(mx_builder *b, const char *name, mx_array *data) {
  if (b->emit && data->dtype != MX_INT8 && data->dtype != MX_UINT8)
    mx_builder_fail(b, "TypeError: %s has dtype %s, but must have int8 or uint8", name,
                    mx_dtype_name(data->dtype));
  return data->dtype != MX_UINT8;
}
