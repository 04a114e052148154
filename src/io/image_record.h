// Records that hold an image and its labels, and the .lst files that they are packed from.
#pragma once

#include "io/recordio.h"

typedef struct {
  uint64_t id, id2;
  const void *labels; // float32, not always aligned
  int64_t label_count;
  mx_bytes image; // encoded, as in a JPEG or PNG file
} mx_image_record;

// The result points into the record.
int mx_image_record_unpack(mx_bytes record, mx_image_record *image);
// The caller frees the record's data. A lone label goes in the header, and several after it.
int mx_image_record_pack(const mx_image_record *image, mx_bytes *record);

// Labels for detection are the header's width, an object's width, the rest of the header, and
// then for each object its class, left, top, right and bottom, and the rest of its values.
typedef struct {
  int64_t header_width, object_width, object_count;
} mx_detection_layout;

int mx_detection_layout_of(const float *labels, int64_t count, mx_detection_layout *layout);

// A line of a .lst file: an id, one or more labels and a path, with tabs between them.
typedef struct {
  int64_t id;
  const float *labels;
  int label_count;
  const char *path;
  const double *precise_labels; // the same, before rounding to float32
  int64_t line;
} mx_image_entry;

// Shows each entry to `visit`. Failures, those of `visit` too, name the file and the line.
typedef int mx_image_list_visitor(void *context, const mx_image_entry *entry);
int mx_image_list_read(const char *path, mx_image_list_visitor *visit, void *context);
