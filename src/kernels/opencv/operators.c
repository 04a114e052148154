// The kernels of the operators that decode and resize images.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "kernels/opencv/image.h"
#include "op/builder.h"
#include "op/kernel.h"
#include "ops/image.h"

mx_shape mx_fn_checked_image_size(mx_builder *b, int64_t height, int64_t width) {
  mx_builder_check(b, mx_image_check_size(height, width, 1));
  return MX_SHAPE(height, width);
}

static int decode_into(mx_array *output, const void *bytes, size_t size, int64_t flag, bool rgb) {
  mx_decoding how = {.channels = flag < 0 ? 0 : flag ? 3 : 1, .bgr = !rgb};
  mx_image_buffer buffer = {0};
  mx_image image;
  int status = mx_image_decode(bytes, size, &how, &buffer, &image);
  if (!status && image.dtype != MX_UINT8)
    status = mx_fail("the image has more than 8 bits a channel, so it needs flag 0 or 1");
  if (!status) {
    output->shape = MX_SHAPE(image.height, image.width, image.channels);
    status = mx_array_allocate(output);
  }
  if (!status)
    memcpy(output->data, image.data, mx_array_bytes(output));
  free(buffer.data);
  return status;
}

static int run_decode_image(const mx_call *call) {
  const mx_params__cvimdecode *params = call->params;
  return decode_into(call->out[0], call->in[0]->data, mx_array_bytes(call->in[0]), params->flag,
                     params->to_rgb);
}

static int decode_file(mx_array *output, FILE *file, const mx_params__cvimread *params) {
  struct stat about;
  if (!file || fstat(fileno(file), &about))
    return mx_fail("%s", strerror(errno));
  if (!S_ISREG(about.st_mode) || about.st_size > INT32_MAX)
    return mx_fail("it is not a regular file of up to 2 GB");
  void *bytes = mx_alloc_raw(about.st_size);
  if (!bytes)
    return -1;
  size_t size = fread(bytes, 1, about.st_size, file);
  int status = ferror(file) ? mx_fail("%s", strerror(errno))
                            : decode_into(output, bytes, size, params->flag, params->to_rgb);
  free(bytes);
  return status;
}

static int run_read_image(const mx_call *call) {
  const mx_params__cvimread *params = call->params;
  FILE *file = fopen(params->filename, "rbe");
  int status = decode_file(call->out[0], file, params);
  if (file)
    fclose(file);
  return status ? mx_fail_within("cannot read %s", params->filename) : 0;
}

// Image `index` of an array whose last three axes are an image's.
static mx_image image_in(const mx_array *array, int64_t index) {
  const int64_t *sizes = array->shape.dim + array->shape.ndim - 3;
  mx_image image = mx_image_packed(array->data, sizes[0], sizes[1], sizes[2], array->dtype);
  image.data = (char *)image.data + index * image.height * image.stride;
  return image;
}

static int run_resize_images(const mx_call *call) {
  const mx_params__resize_images *params = call->params;
  const mx_shape *shape = &call->in[0]->shape;
  MX_TRY(mx_image_check_size(params->height, params->width, shape->dim[shape->ndim - 1]));
  for (int64_t i = 0; i < (shape->ndim == 4 ? shape->dim[0] : 1); i++) {
    mx_image from = image_in(call->in[0], i), to = image_in(call->out[0], i);
    MX_TRY(mx_image_resize(&from, &to, params->interp));
  }
  return 0;
}

const mx_kernel mx_ref_decode_image = {MX_ALL_DTYPES, .run = run_decode_image};
const mx_kernel mx_ref_read_image = {MX_ALL_DTYPES, .run = run_read_image};
const mx_kernel mx_ref_resize_images = {MX_REALS | MX_ONLY(MX_UINT8), .run = run_resize_images};
