// The text of the kernels and of the headers that they include. gen/embed.py writes the table.
#pragma once

typedef struct {
  const char *name; // as it is included
  const char *text;
  const char *digest; // of the file and all that it includes
} mx_cuda_source;

extern const mx_cuda_source mx_cuda_sources[];
extern const int mx_cuda_source_count;
