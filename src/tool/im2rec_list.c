// Making .lst files from a folder of images.
#include <sys/stat.h>

#include "base/file.h"
#include "io/draws.h"
#include "io/lines.h"
#include "tool/command.h"
#include "tool/folders.h"
#include "tool/im2rec.h"

typedef struct {
  char *path; // from the root
  int id, label;
} found_image;

typedef struct {
  const mx_listing *how;
  MX_LIST(found_image) images;
  int labels;
} search;

typedef struct visit {
  const char *path; // from the root, which is ""
  const struct visit *outer;
  struct stat identity;
} visit;

static int add_image(search *found, const char *path) {
  if (strpbrk(path, "\t\r\n"))
    return mx_fail("a list cannot hold the path '%s', which has a tab or a line end", path);
  // Readers trim the blanks around a path.
  found_image image = {mx_format("%s%s", mx_is_blank(*path) ? "./" : "", path), found->images.count,
                       found->labels};
  MX_TRY(!image.path);
  int status = MX_PUSH(&found->images, image);
  if (status)
    free(image.path);
  return status;
}

// Takes the images of a folder, and gives the paths of the folders in it.
static int search_folder(search *found, const visit *here, const char *folder, mx_names *inner) {
  mx_names names = {0};
  int status = mx_folder_list(folder, &names), before = found->images.count;
  for (int i = 0; !status && i < names.count; i++) {
    char *path = mx_path_join(here->path, names.items[i]),
         *whole = mx_path_join(folder, names.items[i]);
    if (!path || !whole)
      status = -1;
    else if (mx_is_folder(whole))
      status = mx_names_add(inner, path, strlen(path));
    else if (mx_has_extension(names.items[i], found->how->extensions))
      status = add_image(found, path);
    free(path);
    free(whole);
  }
  mx_names_free(&names);
  if (!status && found->how->recursive && found->images.count > before)
    mx_print_line(stdout, "%s %d", *here->path ? here->path : ".", found->labels++);
  return status;
}

static int check_for_loop(visit *here, const char *folder) {
  if (stat(folder, &here->identity))
    return 0; // listing it will say why
  for (const visit *outer = here->outer; outer; outer = outer->outer)
    if (outer->identity.st_dev == here->identity.st_dev &&
        outer->identity.st_ino == here->identity.st_ino)
      return mx_fail("%s is a link to a folder that it lies in", folder);
  return 0;
}

static int search_tree(search *found, visit here) {
  mx_names inner = {0};
  char *folder = mx_path_join(found->how->root, here.path);
  int status =
      !folder || check_for_loop(&here, folder) || search_folder(found, &here, folder, &inner);
  for (int i = 0; !status && found->how->recursive && i < inner.count; i++)
    status = search_tree(found, (visit){inner.items[i], &here});
  mx_names_free(&inner);
  free(folder);
  return status ? -1 : 0;
}

typedef struct {
  const found_image *images;
  int count;
} part;

static int write_part(FILE *stream, const void *context) {
  const part *listed = context;
  for (const found_image *image = listed->images; image < listed->images + listed->count; image++)
    fprintf(stream, "%d\t%d.000000\t%s\n", image->id, image->label, image->path);
  return 0;
}

// Saves the first `count` images that are left, or all if there are fewer.
static int save_part(const char *stem, const char *suffix, part *left, int count) {
  part listed = {left->images, MX_MIN(count, left->count)};
  *left = (part){left->images + listed.count, left->count - listed.count};
  char *path = mx_format("%s%s.lst", stem, suffix);
  int status = path ? mx_file_save(path, write_part, &listed) : -1;
  if (!status)
    mx_print_line(stderr, "%s: %d images", path, listed.count);
  free(path);
  return status;
}

// `size` is that of a full chunk. Without a part for validation, training takes the remainder.
static int save_chunk(const mx_listing *how, const char *stem, part chunk, int size) {
  if (how->train_ratio == 1)
    return save_part(stem, "", &chunk, size);
  bool validates = how->train_ratio + how->test_ratio < 1 - 1e-9;
  MX_TRY(how->test_ratio > 0 && save_part(stem, "_test", &chunk, (int)(size * how->test_ratio)));
  MX_TRY(save_part(stem, "_train", &chunk, validates ? (int)(size * how->train_ratio) : size));
  return validates ? save_part(stem, "_val", &chunk, size) : 0;
}

static int save_lists(const mx_listing *how, part all) {
  if (all.count == 0)
    return mx_fail("%s has no images with these --exts%s", how->root,
                   how->recursive ? "" : "; --recursive looks in its folders too");
  if (how->chunks > all.count)
    return mx_fail("%d images are too few for %d chunks", all.count, how->chunks);
  int size = (all.count - 1) / how->chunks + 1, status = 0;
  for (int i = 0, start = 0; !status && i < how->chunks; i++) {
    part chunk = {all.images + start, MX_MIN(size, all.count - start)};
    char *stem = how->chunks > 1 ? mx_format("%s_%d", how->prefix, i) : mx_strdup(how->prefix);
    status = stem ? save_chunk(how, stem, chunk, size) : -1;
    start += chunk.count;
    free(stem);
  }
  return status;
}

int mx_list_images(const mx_listing *how) {
  search found = {how};
  int status = search_tree(&found, (visit){""});
  mx_random_stream draws = mx_draws_for(MX_DRAW_ORDER, 0, 0, 0, 0);
  if (how->shuffle)
    mx_draw_order(&draws, found.images.items, found.images.count, sizeof(found_image));
  status = status ? -1 : save_lists(how, (part){found.images.items, found.images.count});
  for (int i = 0; i < found.images.count; i++)
    free(found.images.items[i].path);
  free(found.images.items);
  return status;
}
