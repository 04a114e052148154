#include "tool/images.h"

#include <limits.h>
#include <math.h>

#include "io/numbers.h"
#include "io/picture.h"
#include "tool/folders.h"

static const char *const extensions[] = {".jpg", ".jpeg", ".png", ".bmp", ".webp",
                                         ".tif", ".tiff", ".ppm", ".pgm", NULL};

typedef struct {
  int channels;
  int64_t height, width; // 0 until they are known
  bool channels_last;
  float means[3], deviations[3];
} sample_form;

bool mx_names_images(const char *path) {
  return mx_has_extension(path, extensions) || mx_is_folder(path);
}

static int read_layout(const mx_shape *batch, sample_form *form) {
  const int64_t *sizes = batch->dim;
  if (batch->ndim < 0)
    return 0;
  form->channels_last = batch->ndim == 4 && sizes[1] != 1 && sizes[1] != 3;
  int64_t channels = batch->ndim == 4 ? sizes[form->channels_last ? 3 : 1] : 0;
  if (channels != 1 && channels != 3)
    return mx_fail("a batch of images has 4 axes, with 1 or 3 channels on the second or the last, "
                   "but the input's shape is %s",
                   MX_SHAPE_TEXT(batch));
  form->channels = (int)channels;
  form->height = sizes[form->channels_last ? 1 : 2];
  form->width = sizes[form->channels_last ? 2 : 3];
  return mx_image_check_size(form->height, form->width, channels);
}

// Reads one number, or one for each channel.
static int read_channels(const mx_command_line *line, const char *name, const char *otherwise,
                         int channels, float *values) {
  const char *text = mx_option_text(line, name, otherwise);
  mx_names fields = {0};
  bool valid =
      mx_names_split(text, &fields) == 0 && (fields.count == 1 || fields.count == channels);
  for (int i = 0; valid && i < channels; i++)
    valid = mx_text_to_number(fields.items[i % fields.count], MX_FLOAT32, &values[i]) == 0 &&
            isfinite(values[i]);
  mx_names_free(&fields);
  return valid ? 0
               : mx_fail_usage("--%s takes a number, or one for each of the %d channels, not '%s'",
                               name, channels, text);
}

static int read_form(const mx_shape *batch, const mx_command_line *line, sample_form *form) {
  *form = (sample_form){.channels = 3};
  MX_TRY(read_layout(batch, form) ||
         read_channels(line, "mean", "0", form->channels, form->means) ||
         read_channels(line, "std", "1", form->channels, form->deviations));
  for (int i = 0; i < form->channels; i++)
    if (form->deviations[i] <= 0)
      return mx_fail_usage("--std must be above 0");
  return 0;
}

static int find_images(const char *path, mx_names *paths) {
  if (!mx_is_folder(path))
    return mx_names_add(paths, path, strlen(path));
  mx_names names = {0};
  int status = mx_folder_list(path, &names);
  for (int i = 0; !status && i < names.count; i++) {
    char *inner = mx_path_join(path, names.items[i]);
    if (!inner || mx_has_extension(inner, extensions))
      status = inner ? mx_names_add(paths, inner, strlen(inner)) : -1;
    free(inner);
  }
  mx_names_free(&names);
  return status || paths->count ? status : mx_fail("the folder %s has no images", path);
}

// Scales the largest middle part that has the form's proportions to its size.
static int read_image(const char *path, sample_form *form, mx_picture *picture) {
  mx_image *image = &picture->image;
  mx_bytes file;
  picture->latest = 0;
  MX_TRY(mx_file_read(path, INT_MAX, &file));
  int status =
      mx_image_decode(file.data, file.size, &(mx_decoding){form->channels, .upright = true},
                      &picture->buffers[0], image);
  free(file.data);
  MX_TRY(status);
  if (!form->height) {
    form->height = image->height;
    form->width = image->width;
  }
  int width = (int)MX_MIN(image->width, MX_MAX(image->height * form->width / form->height, 1));
  int height = (int)MX_MIN(image->height, MX_MAX(image->width * form->height / form->width, 1));
  *image = mx_image_crop(
      *image, (mx_region){(image->width - width) / 2, (image->height - height) / 2, width, height});
  return mx_picture_resize(picture, form->height, form->width);
}

static void write_sample(const mx_image *image, const sample_form *form, float *sample) {
  int64_t pixel_step = form->channels_last ? form->channels : 1;
  int64_t channel_step = form->channels_last ? 1 : form->height * form->width;
  for (int y = 0; y < image->height; y++) {
    const uint8_t *value = (const uint8_t *)image->data + y * image->stride;
    for (int x = 0; x < image->width; x++, sample += pixel_step)
      for (int c = 0; c < form->channels; c++)
        sample[c * channel_step] = ((float)*value++ - form->means[c]) / form->deviations[c];
  }
}

static int load_each(const mx_names *paths, sample_form form, mx_picture *picture,
                     mx_array **samples) {
  for (int i = 0; i < paths->count; i++) {
    if (read_image(paths->items[i], &form, picture))
      return mx_fail_within("cannot read %s", paths->items[i]);
    mx_shape shape = form.channels_last
                         ? MX_SHAPE(paths->count, form.height, form.width, form.channels)
                         : MX_SHAPE(paths->count, form.channels, form.height, form.width);
    MX_TRY(!*samples && !(*samples = mx_array_new(&shape, MX_FLOAT32, MX_HOST)));
    write_sample(&picture->image, &form,
                 (float *)(*samples)->data + i * mx_shape_span(&shape, 1, 4));
  }
  return 0;
}

int mx_images_load(const char *path, const mx_shape *batch, const mx_command_line *line,
                   mx_array **samples) {
  sample_form form;
  *samples = NULL;
  if (mx_image_require() || read_form(batch, line, &form))
    return mx_fail_within("cannot use %s", path);
  mx_names paths = {0};
  mx_picture picture = {.inter_method = MX_AREA};
  int status = find_images(path, &paths) || load_each(&paths, form, &picture, samples);
  mx_picture_free(&picture);
  mx_names_free(&paths);
  return status ? -1 : 0;
}
