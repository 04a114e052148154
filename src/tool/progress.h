// A progress bar on the standard error, if that is a terminal.
#pragma once

#include <stdint.h>

typedef struct {
  int64_t done, total;
  int drawn; // one more than the thousandths that the bar shows; 0 if there is none
} mx_progress;

void mx_progress_advance(mx_progress *progress);
// Erases the bar, so that a line can be printed. The next step draws it again.
void mx_progress_clear(mx_progress *progress);
