// Packing the images of a .lst file into a .rec file and its index.
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "io/image_record.h"
#include "io/picture.h"
#include "tool/command.h"
#include "tool/folders.h"
#include "tool/im2rec.h"
#include "tool/progress.h"

typedef struct {
  int64_t id, line;
  int first_label, label_count;
  char *path;
  int64_t offset; // of its record; -1 if it has none
} listed_image;

typedef struct {
  const mx_pack_options *how;
  const char *list;
  char *records, *index;
  MX_LIST(listed_image) images;
  MX_LIST(float) labels;
  bool drops_labels, can_decode;
  // These change as records are written, one thread at a time.
  mx_progress progress;
  int64_t bytes;
  int unreadable;
  atomic_int write_errno;
} packing;

// A signal ends the work in good order, so that no unfinished file stays behind.
static atomic_int stop_signal;

static void note_signal(int number) {
  stop_signal = number;
}

static int add_entry(void *context, const mx_image_entry *entry) {
  packing *job = context;
  listed_image image = {entry->id, entry->line, job->labels.count,
                        job->how->all_labels ? entry->label_count : 1, .offset = -1};
  job->drops_labels |= image.label_count < entry->label_count;
  int status = 0;
  for (int i = 0; !status && i < image.label_count; i++)
    status = MX_PUSH(&job->labels, entry->labels[i]);
  MX_TRY(status || !(image.path = mx_path_join(job->how->root, entry->path)));
  status = MX_PUSH(&job->images, image);
  if (status)
    free(image.path);
  return status;
}

static int compare_lines(const void *first, const void *second) {
  const listed_image *a = first, *b = second;
  return (a->line > b->line) - (a->line < b->line);
}

static int compare_ids(const void *first, const void *second) {
  const listed_image *a = first, *b = second;
  return a->id == b->id ? compare_lines(a, b) : (a->id > b->id) - (a->id < b->id);
}

// An index would hide all but one of the records that share an id.
static int check_ids(packing *job) {
  listed_image *images = job->images.items;
  if (!job->images.count)
    return 0;
  qsort(images, job->images.count, sizeof *images, compare_ids);
  for (int i = 1; i < job->images.count; i++)
    if (images[i].id == images[i - 1].id)
      return mx_fail("%s, line %" PRId64 ": line %" PRId64 " has the id %" PRId64 " too", job->list,
                     images[i].line, images[i - 1].line, images[i].id);
  qsort(images, job->images.count, sizeof *images, compare_lines);
  return 0;
}

static int decode(mx_picture *picture, mx_bytes file, int channels) {
  mx_decoding how = {.channels = channels, .upright = channels != 0};
  picture->latest = 0;
  return mx_image_decode(file.data, file.size, &how, &picture->buffers[0], &picture->image);
}

// Replaces the file's content with what is to be packed.
static int transcode(const mx_pack_options *how, mx_picture *picture, mx_bytes *file) {
  mx_image *image = &picture->image;
  MX_TRY(decode(picture, *file, how->channels));
  if (image->dtype != MX_UINT8)
    return mx_fail("it is deeper than 8 bits, which only --pass-through keeps");
  int side = MX_MIN(image->height, image->width);
  if (how->center_crop)
    *image = mx_image_crop(
        *image, (mx_region){(image->width - side) / 2, (image->height - side) / 2, side, side});
  MX_TRY(how->shorter_side && mx_picture_resize_shorter_side(picture, how->shorter_side));
  free(file->data);
  file->data = NULL;
  return mx_image_encode(image, &(mx_encoding){how->extension, how->quality}, &file->data,
                         &file->size);
}

// Files of other kinds pass through unchecked.
static int check_as_it_is(const packing *job, const char *path, mx_picture *picture,
                          mx_bytes file) {
  static const char *const known[] = {".jpeg", ".jpg", ".png", NULL};
  if (!file.size)
    return mx_fail("it is empty");
  return job->can_decode && mx_has_extension(path, known) ? decode(picture, file, 1) : 0;
}

// Gives the bytes that go into the .rec file.
static int prepare(const packing *job, const listed_image *image, mx_picture *picture,
                   mx_bytes *parts) {
  mx_image_record content = {image->id, 0, job->labels.items + image->first_label,
                             image->label_count};
  mx_bytes record = {0};
  int status = mx_file_read(image->path, MX_RECORD_SIZE_LIMIT, &content.image) ||
               (job->how->pass_through ? check_as_it_is(job, image->path, picture, content.image)
                                       : transcode(job->how, picture, &content.image)) ||
               mx_image_record_pack(&content, &record) ||
               mx_record_lay_out(record.data, record.size, parts);
  free(content.image.data);
  free(record.data);
  return status ? -1 : 0;
}

// Without `parts`, this thread's error says why the image has none.
static void deliver(packing *job, listed_image *image, mx_bytes parts, FILE *stream) {
  if (!parts.data) {
    mx_progress_clear(&job->progress);
    mx_print_line(stderr, "%s, line %" PRId64 ": %s: %s", job->list, image->line, image->path,
                  mx_plain_error());
    job->unreadable++;
  } else if (fwrite(parts.data, 1, parts.size, stream) == parts.size) {
    image->offset = job->bytes;
    job->bytes += (int64_t)parts.size;
  } else {
    job->write_errno = errno;
  }
  mx_progress_advance(&job->progress);
}

static void pack_all(packing *job, FILE *stream) {
#pragma omp parallel num_threads(job->how->threads)
  {
    mx_picture picture = {.inter_method = MX_LINEAR};
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < job->images.count; i++) {
      if (stop_signal || job->write_errno)
        continue;
      mx_bytes parts = {0};
      prepare(job, &job->images.items[i], &picture, &parts);
#pragma omp ordered
      deliver(job, &job->images.items[i], parts, stream);
      free(parts.data);
    }
    mx_picture_free(&picture);
  }
  mx_progress_clear(&job->progress);
}

static int write_index(FILE *stream, const void *context) {
  const packing *job = context;
  for (int i = 0; i < job->images.count; i++)
    if (job->images.items[i].offset >= 0)
      fprintf(stream, "%" PRId64 "\t%" PRId64 "\n", job->images.items[i].id,
              job->images.items[i].offset);
  return 0;
}

// The index is replaced only when the records are safe, and all that is left is to rename them.
static int write_records(FILE *stream, const void *context) {
  packing *job = (packing *)context;
  pack_all(job, stream);
  if (job->write_errno || fflush(stream) || (fsync(fileno(stream)) && errno != EINVAL))
    return mx_fail("%s", strerror(job->write_errno ? job->write_errno : errno));
  if (stop_signal)
    return mx_fail("%s", strsignal(stop_signal));
  if (job->unreadable && job->unreadable == job->images.count)
    return mx_fail("none of the images can be read; their paths start from ROOT, %s",
                   job->how->root);
  if (job->unreadable && !job->how->skip_unreadable)
    return mx_fail("%d of the %d images cannot be read; --skip-unreadable leaves them out",
                   job->unreadable, job->images.count);
  return mx_file_save(job->index, write_index, job);
}

static int save_until_signal(packing *job) {
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
  sighandler_t before[MX_COUNT(signals)];
  for (int i = 0; i < MX_COUNT(signals); i++)
    if ((before[i] = signal(signals[i], note_signal)) == SIG_IGN) // as under nohup
      signal(signals[i], SIG_IGN);
  int status = mx_file_save(job->records, write_records, job);
  for (int i = 0; i < MX_COUNT(signals); i++)
    signal(signals[i], before[i]);
  if (stop_signal)
    raise(stop_signal);
  return status;
}

static int pack(packing *job) {
  int stem = (int)(strlen(job->list) - strlen(".lst"));
  MX_TRY(!(job->records = mx_format("%.*s.rec", stem, job->list)));
  MX_TRY(!(job->index = mx_format("%.*s.idx", stem, job->list)));
  job->can_decode = mx_image_require() == 0;
  if (!job->can_decode && !job->how->pass_through)
    return mx_fail_within("only --pass-through can be used");
  MX_TRY(mx_image_list_read(job->list, add_entry, job) || check_ids(job));
  job->progress.total = job->images.count;
  MX_TRY(save_until_signal(job));
  mx_print_line(stderr, "%s: %d images%s%s", job->records, job->images.count - job->unreadable,
                job->unreadable ? ", without those that cannot be read" : "",
                job->drops_labels ? ", each with its first label; --pack-label keeps all" : "");
  return 0;
}

int mx_pack_images(const char *list, const mx_pack_options *how) {
  packing job = {how, list};
  int status = pack(&job);
  for (int i = 0; i < job.images.count; i++)
    free(job.images.items[i].path);
  free(job.images.items);
  free(job.labels.items);
  free(job.records);
  free(job.index);
  return status;
}
