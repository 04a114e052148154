// The command line of `mxnet im2rec`.
#include "tool/im2rec.h"

#include <limits.h>

#include "io/numbers.h"
#include "kernels/opencv/image.h"
#include "tool/command.h"
#include "tool/folders.h"

enum { MOST_THREADS = 1024, MOST_EXTENSIONS = 64 };

// Fails if any of the options, whose list ends with NULL, is given.
static int refuse_options(const mx_command_line *line, const char *const *names, const char *when) {
  for (; *names; names++)
    if (mx_option_count(line, *names))
      return mx_fail_usage("--%s has no effect %s", *names, when);
  return 0;
}
#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static int read_ratio(const mx_command_line *line, const char *name, double *ratio) {
  const char *text = mx_option_at(line, name, 0);
  if (text && (mx_text_to_number(text, MX_FLOAT64, ratio) || !(*ratio >= 0 && *ratio <= 1)))
    return mx_fail_usage("--%s must be a number from 0 to 1, not '%s'", name, text);
  return 0;
}

static int make_lists(const mx_command_line *line) {
  const char *extensions[MOST_EXTENSIONS + 1] = {".jpeg", ".jpg", ".png"};
  mx_listing how = {line->operands[0],
                    line->operands[1],
                    extensions,
                    .recursive = mx_option_count(line, "recursive"),
                    .shuffle = !mx_option_count(line, "no-shuffle"),
                    .chunks = 1};
  MX_TRY(refuse_options(line,
                        OPTIONS("pass-through", "resize", "center-crop", "quality", "color",
                                "encoding", "pack-label", "skip-unreadable"),
                        "with --list"));
  MX_TRY(mx_option_integer(line, "chunks", 1, INT_MAX, &how.chunks));
  MX_TRY(read_ratio(line, "test-ratio", &how.test_ratio));
  how.train_ratio = 1 - how.test_ratio;
  MX_TRY(read_ratio(line, "train-ratio", &how.train_ratio));
  if (how.train_ratio > 1 - how.test_ratio + 1e-9)
    return mx_fail_usage("--train-ratio and --test-ratio come to more than 1");
  if (mx_option_count(line, "exts") > MOST_EXTENSIONS)
    return mx_fail_usage("--exts takes at most %d extensions", MOST_EXTENSIONS);
  for (int i = 0; i < mx_option_count(line, "exts"); i++) {
    extensions[i] = mx_option_at(line, "exts", i);
    extensions[i + 1] = NULL;
    if (strrchr(extensions[i], '.') != extensions[i])
      return mx_fail_usage("--exts takes extensions such as .jpg, not '%s'", extensions[i]);
  }
  return mx_list_images(&how);
}

static int read_packing(const mx_command_line *line, mx_pack_options *how) {
  *how = (mx_pack_options){.root = line->operands[1],
                           .pass_through = mx_option_count(line, "pass-through"),
                           .center_crop = mx_option_count(line, "center-crop"),
                           .all_labels = mx_option_count(line, "pack-label"),
                           .skip_unreadable = mx_option_count(line, "skip-unreadable"),
                           .extension = mx_option_text(line, "encoding", ".jpg"),
                           .threads = mx_thread_count()};
  MX_TRY(refuse_options(line, OPTIONS("exts", "chunks", "train-ratio", "test-ratio"),
                        "without --list"));
  MX_TRY(how->pass_through &&
         refuse_options(line, OPTIONS("resize", "center-crop", "quality", "color", "encoding"),
                        "with --pass-through"));
  bool is_png = strcmp(how->extension, ".png") == 0;
  if (!is_png && strcmp(how->extension, ".jpg") != 0)
    return mx_fail_usage("--encoding takes .jpg or .png, not '%s'", how->extension);
  int color = 1;
  how->quality = is_png ? -1 : 95;
  MX_TRY(mx_option_integer(line, "quality", !is_png, is_png ? 9 : 100, &how->quality) ||
         mx_option_integer(line, "resize", 0, MX_IMAGE_MAX_SIDE, &how->shorter_side) ||
         mx_option_integer(line, "num-thread", 1, MOST_THREADS, &how->threads) ||
         mx_option_integer(line, "color", -1, 1, &color));
  how->channels = color < 0 ? 0 : color ? 3 : 1;
  return mx_is_folder(how->root) ? 0 : mx_fail("ROOT, %s, is not a folder", how->root);
}

// Adds the paths of the .lst files that start with the prefix.
static int find_lists(const char *prefix, mx_names *lists) {
  const char *slash = strrchr(prefix, '/'), *start = slash ? slash + 1 : prefix;
  char *folder = mx_format("%.*s", (int)(start - prefix), prefix);
  mx_names names = {0};
  int status = folder ? mx_folder_list(*folder ? folder : ".", &names) : -1;
  for (int i = 0; !status && i < names.count; i++) {
    const char *name = names.items[i];
    if (strncmp(name, start, strlen(start)) != 0 || !mx_name_ends_with(name, ".lst"))
      continue;
    char *path = mx_path_join(folder, name);
    status = path ? mx_names_add(lists, path, strlen(path)) : -1;
    free(path);
  }
  mx_names_free(&names);
  free(folder);
  return status;
}

static int pack_lists(const mx_command_line *line) {
  const char *prefix = line->operands[0];
  mx_pack_options how;
  mx_names lists = {0};
  MX_TRY(read_packing(line, &how));
  char *inside = mx_path_join(prefix, "");
  int status = !inside || (mx_is_folder(prefix) && find_lists(inside, &lists)) ||
               (!lists.count && find_lists(prefix, &lists));
  if (!status && !lists.count)
    status = mx_fail("no .lst file starts with %s; --list makes one", prefix);
  for (int i = 0; !status && i < lists.count; i++)
    status = mx_pack_images(lists.items[i], &how);
  mx_names_free(&lists);
  free(inside);
  return status ? -1 : 0;
}

static int run(const mx_command_line *line) {
  return mx_option_count(line, "list") ? make_lists(line) : pack_lists(line);
}

const mx_command mx_command_im2rec = {
    .name = "im2rec",
    .summary = "list a folder of images, or pack the lists into RecordIO files",
    .description =
        "With --list, writes PREFIX.lst for the images in the folder ROOT. Without it, packs each\n"
        "PREFIX*.lst into a .rec and an .idx file beside it. For example:\n"
        "  mxnet im2rec pets photos --list --recursive --train-ratio 0.9\n"
        "  mxnet im2rec pets photos --resize 256\n",
    .operands = {"PREFIX", "ROOT"},
    .options =
        (const mx_option[]){
            {"list", NULL, "make lists, with the next six options"},
            {"recursive", NULL, "look in folders too, and give each a label"},
            {"exts", "EXT", "the images' extensions (default: .jpeg .jpg .png)", true, true},
            {"train-ratio", "R", "the share for PREFIX_train.lst; the rest is for PREFIX_val.lst"},
            {"test-ratio", "R", "the share for PREFIX_test.lst (default: 0)"},
            {"chunks", "N", "split the images among PREFIX_0.lst and so on (default: 1)"},
            {"no-shuffle", NULL, "keep the order of the paths"},
            {"resize", "N", "scale the shorter side to N pixels"},
            {"center-crop", NULL, "cut the largest square from the middle"},
            {"color", "1|0|-1", "colour, grey, or the channels that are stored (default: 1)"},
            {"encoding", ".jpg|.png", "the format to store (default: .jpg)"},
            {"quality", "N", "JPEG quality to 100 (default: 95), or PNG compression to 9"},
            {"pass-through", NULL, "store the files as they are"},
            {"pack-label", NULL, "store all of a line's labels, and not just the first"},
            {"skip-unreadable", NULL, "report such images and leave them out, instead of failing"},
            {"num-thread", "N", "threads for packing (default: all)"},
            {0}},
    .run = run};
