#include "kernels/opencv/module/jpeg.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>
// This needs the settings in jpeglib.h.
#include <jerror.h>

#include "base/alloc.h"

enum {
  EXIF_MARKER = JPEG_APP0 + 1,
  MAX_SCANS = 500,  // each scan of a progressive file is a pass over the whole image
  CHROMA_REACH = 4, // how far, in pixels, the smoothing of colours feels a cut edge
  ROWS_AT_ONCE = 16,
};

typedef struct {
  struct jpeg_decompress_struct info;
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
  jmp_buf escape;
} decoder;

static _Thread_local char message[JMSG_LENGTH_MAX + 32];

static _Noreturn void give_up(j_common_ptr info, const char *cause) {
  snprintf(message, sizeof message, "bad JPEG data: %s", cause);
  longjmp(((decoder *)info)->escape, 1);
}

static void on_error(j_common_ptr info) {
  char cause[JMSG_LENGTH_MAX];
  info->err->format_message(info, cause);
  give_up(info, info->err->msg_code == JWRN_JPEG_EOF ? "it is truncated" : cause);
}

// A warning means that pixels are being made up, except for these, which cameras cause.
static void on_message(j_common_ptr info, int level) {
  int code = info->err->msg_code;
  if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
      code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
    on_error(info);
}

static void on_progress(j_common_ptr info) {
  if (((decoder *)info)->info.input_scan_number > MAX_SCANS)
    give_up(info, "it has more than 500 scans");
}

static void read_header(decoder *jpeg, const void *bytes, size_t size, bool keep_exif) {
  jpeg->info.err = jpeg_std_error(&jpeg->errors);
  jpeg->errors.error_exit = on_error;
  jpeg->errors.emit_message = on_message;
  jpeg_create_decompress(&jpeg->info);
  jpeg->progress.progress_monitor = on_progress;
  jpeg->info.progress = &jpeg->progress;
  jpeg_mem_src(&jpeg->info, bytes, size);
  if (keep_exif)
    jpeg_save_markers(&jpeg->info, EXIF_MARKER, 1);
  jpeg_read_header(&jpeg->info, TRUE);
}

// The decoder lives in the caller, since this frame's variables do not survive a longjmp.
static bool try_header(decoder *jpeg, const void *bytes, size_t size) {
  if (setjmp(jpeg->escape))
    return false;
  read_header(jpeg, bytes, size, false);
  return true;
}

bool mx_jpeg_size(const void *bytes, size_t size, int *height, int *width) {
  decoder jpeg = {0};
  bool found = mx_is_jpeg(bytes, size) && try_header(&jpeg, bytes, size);
  *height = jpeg.info.image_height;
  *width = jpeg.info.image_width;
  jpeg_destroy_decompress(&jpeg.info);
  return found;
}

static J_COLOR_SPACE output_colors(const struct jpeg_decompress_struct *info,
                                   const mx_decoding *how) {
  if (info->num_components == 4)
    return JCS_CMYK;
  if (how->channels == 1 || (how->channels == 0 && info->num_components == 1))
    return JCS_GRAYSCALE;
  return how->bgr ? JCS_EXT_BGR : JCS_EXT_RGB;
}

// Narrows the output to columns and rows that cover the region, and says which they are.
static mx_region skip_to(struct jpeg_decompress_struct *info, mx_region wanted) {
  JDIMENSION left = MX_MAX(wanted.x - CHROMA_REACH, 0);
  JDIMENSION width = MX_MIN(wanted.x + wanted.width + CHROMA_REACH, (int)info->output_width) - left;
  jpeg_crop_scanline(info, &left, &width);
  if (wanted.y > 0)
    jpeg_skip_scanlines(info, wanted.y);
  return (mx_region){left, wanted.y, width, wanted.height};
}

static void read_rows(struct jpeg_decompress_struct *info, const mx_image *image) {
  for (int done = 0; done < image->height;) {
    JSAMPROW rows[ROWS_AT_ONCE];
    int count = MX_MIN(image->height - done, ROWS_AT_ONCE);
    for (int i = 0; i < count; i++)
      rows[i] = (JSAMPROW)image->data + (done + i) * image->stride;
    done += jpeg_read_scanlines(info, rows, count);
  }
}

// Rows that are not decoded must still be followed by the end marker, which they cannot contain.
static void check_end(struct jpeg_decompress_struct *info) {
  if (info->output_scanline == info->output_height)
    jpeg_finish_decompress(info);
  else if (!jpeg_input_complete(info) && info->unread_marker != JPEG_EOI &&
           !memmem(info->src->next_input_byte, info->src->bytes_in_buffer, "\xFF\xD9", 2))
    give_up((j_common_ptr)info, "it is truncated");
}

static const char *try_decode(decoder *jpeg, const void *bytes, size_t size, const mx_decoding *how,
                              mx_image_maker maker, mx_image *image, mx_region *held,
                              bool *only_checked) {
  if (setjmp(jpeg->escape))
    return message;
  struct jpeg_decompress_struct *info = &jpeg->info;
  read_header(jpeg, bytes, size, how->upright);
  info->out_color_space = output_colors(info, how);
  *only_checked = info->out_color_space == JCS_CMYK || info->marker_list;
  *held = (mx_region){0, 0, info->image_width, info->image_height};
  jpeg_calc_output_dimensions(info);
  // Asking for all of it applies the limit on sizes before libjpeg allocates anything.
  if (!maker.make(maker.buffer, held->height, held->width, info->output_components, MX_UINT8,
                  image))
    return "";
  jpeg_start_decompress(info);
  bool lossless = !info->progressive_mode && info->Ss; // libjpeg cannot skip parts of these
  if (!lossless && !*only_checked && mx_region_inside(how->region, *held)) {
    *held = skip_to(info, how->region);
    *image = mx_image_packed(image->data, held->height, held->width, image->channels, MX_UINT8);
  }
  read_rows(info, image);
  check_end(info);
  return NULL;
}

const char *mx_jpeg_decode(const void *bytes, size_t size, const mx_decoding *how,
                           mx_image_maker maker, mx_image *image, mx_region *held,
                           bool *only_checked) {
  decoder jpeg = {0};
  const char *failure = try_decode(&jpeg, bytes, size, how, maker, image, held, only_checked);
  jpeg_destroy_decompress(&jpeg.info);
  return failure;
}
