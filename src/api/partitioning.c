// Partitioning and quantizing graphs.
#include <string.h>

#include "graph/partition.h"
#include "graph/quantize.h"
#include "mxnet/c_binding_api.h"

mx_status mx_api_symbol_partition(mx_symbol *self, const char *backend, mx_strings options,
                                  mx_symbol **result) {
  for (int i = 0; i < options.count; i++)
    MX_TRY(mx_partition_check_option(backend, options.items[i]));
  return (*result = mx_partition(self, backend)) ? 0 : -1;
}

mx_status mx_api_symbol_quantize(mx_symbol *self, const char *dtype, const char *mode,
                                 const char *granularity, mx_strings excluded_nodes,
                                 mx_strings excluded_ops, mx_strings parameters, mx_ints dtypes,
                                 mx_shapes shapes, bool calibrated, mx_symbol **result,
                                 mx_strings *outputs) {
  mx_quantization options = {dtype,      mode,   granularity, excluded_nodes, excluded_ops,
                             parameters, dtypes, shapes,      calibrated};
  mx_symbol *wanted = mx_symbol_new();
  mx_symbol *quantized = wanted ? mx_quantize(self, &options, wanted) : NULL;
  int status = !quantized || mx_api_symbol_outputs(wanted, outputs) ? -1 : 0;
  *result = status ? NULL : mx_retain(quantized);
  mx_release(quantized);
  mx_release(wanted);
  return status;
}

mx_status mx_api_symbol_set_ranges(mx_symbol *self, mx_strings outputs, mx_bytes ranges,
                                   mx_symbol **result) {
  if (ranges.size != outputs.count * sizeof(mx_range))
    return mx_fail("there are %zu bytes for the ranges of %d outputs", ranges.size, outputs.count);
  mx_range *aligned = MX_NEW(mx_range, outputs.count);
  if (aligned && ranges.size)
    memcpy(aligned, ranges.data, ranges.size);
  *result = aligned ? mx_quantize_set_ranges(self, outputs, aligned) : NULL;
  free(aligned);
  return *result ? 0 : -1;
}
