#include "tool/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

void mx_progress_advance(mx_progress *progress) {
  static const char full[] = "##############################";
  const int width = sizeof full - 1;
  int thousandths = (int)(++progress->done * 1000 / progress->total);
  if (progress->drawn == thousandths + 1 || !isatty(STDERR_FILENO))
    return;
  progress->drawn = thousandths + 1;
  fprintf(stderr, "\r[%-*.*s] %3d%%  %" PRId64 "/%" PRId64, width, thousandths * width / 1000, full,
          thousandths / 10, progress->done, progress->total);
}

void mx_progress_clear(mx_progress *progress) {
  if (progress->drawn)
    fputs("\r\033[K", stderr);
  progress->drawn = 0;
}
