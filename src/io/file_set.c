#include "io/file_set.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int is_data(const struct dirent *entry) {
  const char *dot = strrchr(entry->d_name, '.');
  bool describes_data = dot && (strcmp(dot, ".idx") == 0 || strcmp(dot, ".lst") == 0);
  return entry->d_name[0] != '.' && !describes_data;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

static int add_file(mx_file_set *set, const char *path) {
  struct stat status;
  if (stat(path, &status))
    return mx_fail("cannot read %s: %s", path, strerror(errno));
  if (!S_ISREG(status.st_mode))
    return mx_fail("cannot read %s in every epoch, as it is not a regular file", path);
  // The files are opened again later, when the program may be in another folder.
  mx_set_file file = {*path == '/' ? strdup(path) : realpath(path, NULL), set->size,
                      status.st_size};
  if (!file.path)
    return mx_fail("cannot read %s: %s", path, strerror(errno));
  if (MX_PUSH(&set->files, file)) {
    free(file.path);
    return -1;
  }
  set->size += file.size;
  return 0;
}

static int add_path(mx_file_set *set, const char *path) {
  struct dirent **entries;
  int count = scandir(path, &entries, is_data, by_name), status = 0;
  if (count < 0)
    return errno == ENOTDIR ? add_file(set, path)
                            : mx_fail("cannot read %s: %s", path, strerror(errno));
  for (int i = 0; i < count; i++) {
    char *inner = status ? NULL : mx_format("%s/%s", path, entries[i]->d_name);
    status = !inner || add_file(set, inner);
    free(inner);
    free(entries[i]);
  }
  free((void *)entries);
  return status ? -1 : 0;
}

int mx_file_set_find(mx_file_set *set, const char *paths) {
  char *copy = mx_strdup(paths), *rest = copy;
  int status = copy ? 0 : -1;
  const char *separators = access(paths, F_OK) ? ";" : "";
  for (const char *path; !status && (path = strsep(&rest, separators));)
    status = *path ? add_path(set, path) : 0;
  free(copy);
  return status || set->files.count ? status : mx_fail("there is no file to read in '%s'", paths);
}

void mx_file_set_free(mx_file_set *set) {
  for (int i = 0; i < set->files.count; i++)
    free(set->files.items[i].path);
  free(set->files.items);
}

int mx_share_of(int64_t total, int64_t part, int64_t parts, int step, mx_share *share) {
  if (part >= parts)
    return mx_fail("part_index is %" PRId64 ", which is not below num_parts, %" PRId64, part,
                   parts);
  int64_t each = ((total + parts - 1) / parts + step - 1) / step * step;
  *share = (mx_share){MX_MIN(each * part, total), MX_MIN(each * (part + 1), total)};
  return 0;
}
