#include "kernels/cuda/libraries.h"

#include <stdio.h>
#include <strings.h>

long mx_cuda_setting(const char *name, long usual) {
  const char *text = getenv(name);
  if (!text || !*text)
    return usual;
  return strcasecmp(text, "true") == 0 ? 1 : strtol(text, NULL, 10);
}

bool mx_cuda_allows_tf32(void) {
  static atomic_int allowed = -1;
  if (allowed < 0)
    allowed = mx_cuda_setting("MXNET_CUDA_ALLOW_TENSOR_CORE", 1) != 0;
  return allowed;
}

void mx_cuda_mention_missing(const char *library, atomic_bool *said) {
  if (!atomic_exchange(said, true))
    fprintf(stderr, "mxnet: %s cannot be used, so much slower kernels stand in: %s\n", library,
            mx_error_message());
}
