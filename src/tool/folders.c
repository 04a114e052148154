#include "tool/folders.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

bool mx_is_folder(const char *path) {
  struct stat file;
  return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

char *mx_path_join(const char *folder, const char *name) {
  if (!*folder || *name == '/')
    return mx_strdup(name);
  return mx_format("%s%s%s", folder, mx_name_ends_with(folder, "/") ? "" : "/", name);
}

bool mx_has_extension(const char *name, const char *const *extensions) {
  const char *own = strrchr(name, '.');
  for (; own && *extensions; extensions++)
    if (strcasecmp(own, *extensions) == 0)
      return true;
  return false;
}

static int compare_names(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

int mx_folder_list(const char *folder, mx_names *names) {
  struct dirent **entries;
  int count = scandir(folder, &entries, NULL, compare_names), status = 0;
  if (count < 0)
    return mx_fail("cannot list %s: %s", folder, strerror(errno));
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    if (!status && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
      status = mx_names_add(names, name, strlen(name));
    free(entries[i]);
  }
  free((void *)entries);
  return status;
}

int mx_file_read(const char *path, int64_t limit, mx_bytes *content) {
  struct stat file;
  *content = (mx_bytes){0};
  if (stat(path, &file))
    return mx_fail("%s", strerror(errno));
  if (!S_ISREG(file.st_mode))
    return mx_fail("it is not a regular file");
  if (file.st_size >= limit)
    return mx_fail("it is not under the limit of %" PRId64 " MiB", limit >> 20);
  FILE *stream = fopen(path, "rbe");
  if (!stream)
    return mx_fail("%s", strerror(errno));
  int status = (content->data = mx_alloc_raw(file.st_size + 1)) ? 0 : -1;
  if (!status &&
      (content->size = fread(content->data, 1, file.st_size, stream)) < (size_t)file.st_size)
    status = mx_fail("%s", ferror(stream) ? strerror(errno) : "it shrank while it was read");
  fclose(stream);
  if (status) {
    free(content->data);
    *content = (mx_bytes){0};
  }
  return status;
}
