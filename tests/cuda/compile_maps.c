// Compiles the expression of every map in the spec, in each type that it computes in, with NVRTC,
// for the oldest GPUs that CUDA 13 serves.
#include <stdio.h>

#include "base/file.h"
#include "kernels/cuda/compile.h"
#include "kernels/map.h"

enum { OLDEST_CAPABILITY = 75 };

static int kernel_count;

static int write_kernels(FILE *stream, const void *context) {
  static const mx_dtype dtypes[] = {MX_FLOAT32, MX_FLOAT64, MX_INT64};
  (void)context;
  fputs("#include \"kernels/cuda/device.cuh\"\n#include \"kernels/cuda/map.cu\"\n", stream);
  for (int i = 0; i < mx_op_count; i++)
    for (int k = 0; mx_ops[i]->map && k < MX_COUNT(dtypes); k++) {
      const char *source = mx_map_source(mx_ops[i]->map, dtypes[k]);
      if (source)
        fprintf(stream, "__global__ void map_%s(%s *a, const mx_scalar *p) { %s }\n",
                mx_ops[i]->name, mx_dtype_name(dtypes[k]), source);
      kernel_count += source != NULL;
    }
  return 0;
}

int main(void) {
  char *source = NULL;
  size_t size;
  mx_cuda_binary binary = {0};
  int status =
      mx_file_collect(write_kernels, NULL, &source, &size) ||
      mx_cuda_compile(source, (mx_strings){0}, (mx_strings){0}, true, OLDEST_CAPABILITY, &binary);
  if (status)
    fprintf(stderr, "%s\n", mx_error_message());
  else
    printf("NVRTC compiled %d expressions to %zu bytes\n", kernel_count, binary.size);
  free(source);
  free(binary.bytes);
  return status || kernel_count == 0;
}
