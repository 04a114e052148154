// Finding and reading the files of a folder.
#pragma once

#include "mxnet/c_binding_types.h"
#include "train/settings.h"

bool mx_is_folder(const char *path);

// `name` itself if it is absolute or the folder is "". The caller frees the result.
char *mx_path_join(const char *folder, const char *name);

// Whether the name ends in one of the extensions, in either case. The list ends with NULL.
bool mx_has_extension(const char *name, const char *const *extensions);

// The names in a folder, in the order of their bytes. Free them even after a failure.
int mx_folder_list(const char *folder, mx_names *names);

// All of a regular file, which must be shorter than `limit`. The caller frees the data. Messages
// do not name the file.
int mx_file_read(const char *path, int64_t limit, mx_bytes *content);
