// Image files as a network's input.
#pragma once

#include "tool/network.h"

// clang-format off
#define MX_IMAGE_OPTIONS \
  {"mean", "R,G,B", "for images: what to subtract from pixels of 0 to 255 (default: 0)"}, \
  {"std", "R,G,B", "for images: what to divide them by then (default: 1)"}
// clang-format on

// Whether the path is of an image, or of a folder.
bool mx_names_images(const char *path);

// The image, or a folder's in the order of their names, as float32 samples. They get the shape of
// a sample of `batch`, or if that is unknown of the first image. The caller releases `*samples`,
// even after a failure.
int mx_images_load(const char *path, const mx_shape *batch, const mx_command_line *line,
                   mx_array **samples);
