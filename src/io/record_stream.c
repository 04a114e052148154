#include "io/record_stream.h"

#include <inttypes.h>

#include "io/draws.h"
#include "io/file_set.h"

enum { PIECE_BYTES = 1 << 20, DEFAULT_WINDOW = 64, RECORD_ALIGNMENT = 4 };

// The records that start from `begin` up to `end`; or the one at `begin`, with its number.
typedef struct {
  int64_t begin;
  union {
    int64_t end, number;
  };
  int file;
} extent;

typedef MX_LIST(extent) extents;

struct mx_record_stream {
  mx_record_plan plan;
  mx_file_set set;
  mx_record_reader *reader;
  int file; // the reader's

  extents pieces; // of the part, if there is no index
  int pieces_begun;
  bool in_piece;
  int64_t number; // of the piece's next record

  extents records; // those of the index, or of the window that is being shuffled
  int records_done;
  mx_random_stream draws;
};

static int by_place(const void *first, const void *second) {
  const extent *a = first, *b = second;
  return a->file != b->file ? a->file - b->file : (a->begin > b->begin) - (a->begin < b->begin);
}

static void sort(extents *list) {
  if (list->count)
    qsort(list->items, list->count, sizeof *list->items, by_place);
}

static void shuffle(extents *list, mx_random_stream *draws) {
  mx_draw_order(draws, list->items, list->count, sizeof *list->items);
}

static int add_indexed(void *context, const char *key, int64_t offset) {
  (void)key;
  return MX_PUSH((extents *)context, (extent){offset});
}

static int list_indexed_records(mx_record_stream *self) {
  extents *records = &self->records;
  if (self->set.files.count > 1)
    return mx_fail("an index goes with one .rec file, and %s is several", self->plan.paths);
  mx_share share;
  MX_TRY(mx_record_index_read(self->plan.index_path, add_indexed, records) ||
         mx_share_of(records->count, self->plan.part, self->plan.parts, 1, &share));
  if (!records->count)
    return mx_fail("%s lists no records", self->plan.index_path);
  sort(records);
  records->count = 0;
  for (int64_t i = share.begin; i < share.end; i++)
    records->items[records->count++] = (extent){records->items[i].begin, {i}};
  return 0;
}

static int list_pieces(mx_record_stream *self) {
  mx_share share;
  MX_TRY(mx_share_of(self->set.size, self->plan.part, self->plan.parts, RECORD_ALIGNMENT, &share));
  for (int i = 0; i < self->set.files.count; i++) {
    const mx_set_file *file = &self->set.files.items[i];
    int64_t end = MX_MIN(share.end - file->start, file->size);
    int64_t step = self->plan.shuffle ? PIECE_BYTES : file->size;
    for (int64_t at = MX_MAX(share.begin - file->start, 0); at < end; at += step)
      if (MX_PUSH(&self->pieces, (extent){at, {MX_MIN(at + step, end)}, i}))
        return -1;
  }
  return 0;
}

mx_record_stream *mx_record_stream_open(const mx_record_plan *plan) {
  mx_record_stream *self = MX_NEW(mx_record_stream, 1);
  if (!self)
    return NULL;
  self->plan = *plan;
  if (mx_file_set_find(&self->set, plan->paths) ||
      (*plan->index_path ? list_indexed_records(self) : list_pieces(self))) {
    mx_record_stream_close(self);
    return NULL;
  }
  return self;
}

void mx_record_stream_close(mx_record_stream *self) {
  if (!self)
    return;
  mx_release(self->reader);
  mx_file_set_free(&self->set);
  free(self->pieces.items);
  free(self->records.items);
  free(self);
}

void mx_record_stream_rewind(mx_record_stream *self, int64_t pass) {
  const mx_record_plan *plan = &self->plan;
  self->pieces_begun = self->records_done = 0;
  self->in_piece = false;
  if (!*plan->index_path)
    self->records.count = 0;
  if (!plan->shuffle)
    return;
  self->draws = mx_draws_for(MX_DRAW_ORDER, plan->seed, plan->part, pass, 0);
  sort(&self->records);
  shuffle(&self->records, &self->draws);
  mx_random_stream draws =
      mx_draws_for(MX_DRAW_PIECES, plan->seed, plan->part, pass, plan->piece_seed);
  sort(&self->pieces);
  shuffle(&self->pieces, &draws);
}

static int use_file(mx_record_stream *self, int file) {
  if (self->reader && self->file == file)
    return 0;
  mx_release(self->reader);
  self->file = file;
  return (self->reader = mx_record_reader_open(self->set.files.items[file].path)) ? 0 : -1;
}

static int blame_number(int64_t number) {
  return number < 0 ? -1 : mx_fail_within("record %" PRId64, number);
}

int mx_record_blame(const mx_record_place *place) {
  mx_error_wrap("cannot read %s, the record at byte %" PRId64, place->path, place->offset);
  return blame_number(place->number);
}

static int read_here(mx_record_stream *self, int64_t number, mx_bytes *record,
                     mx_record_place *place) {
  const char *path = self->set.files.items[self->file].path;
  *place = (mx_record_place){path, mx_record_reader_tell(self->reader), number};
  return mx_record_read(self->reader, record) ? blame_number(number) : 0;
}

// Gives the next record of the pieces before `last`, or none.
static int read_from_pieces(mx_record_stream *self, int last, mx_bytes *record,
                            mx_record_place *place) {
  while (self->in_piece || self->pieces_begun < last) {
    if (!self->in_piece) {
      const extent *piece = &self->pieces.items[self->pieces_begun++];
      MX_TRY(use_file(self, piece->file) ||
             mx_record_seek_near(self->reader, piece->begin, piece->end));
      if (mx_record_reader_tell(self->reader) >= piece->end) // it lies within one record
        continue;
      self->number = piece->begin ? -1 : 0;
    }
    // The record after a piece is read too: were its mark damaged, its own piece would pass it by.
    MX_TRY(read_here(self, self->number, record, place));
    self->number += self->number >= 0;
    int64_t end = self->pieces.items[self->pieces_begun - 1].end;
    if ((self->in_piece = record->data && place->offset < end))
      return 0;
  }
  *record = (mx_bytes){0};
  return 0;
}

// Lists the records of the next pieces, in a random order. Only their offsets are kept.
static int fill_window(mx_record_stream *self) {
  int64_t window = self->plan.window ? self->plan.window : DEFAULT_WINDOW;
  int last = (int)MX_MIN(self->pieces_begun + window, self->pieces.count);
  self->records.count = self->records_done = 0;
  for (;;) {
    mx_bytes record;
    mx_record_place place;
    MX_TRY(read_from_pieces(self, last, &record, &place));
    if (!record.data)
      break;
    if (MX_PUSH(&self->records, (extent){place.offset, {place.number}, self->file}))
      return -1;
  }
  shuffle(&self->records, &self->draws);
  return 0;
}

int mx_record_stream_next(mx_record_stream *self, mx_bytes *record, mx_record_place *place) {
  if (!self->plan.shuffle && !*self->plan.index_path)
    return read_from_pieces(self, self->pieces.count, record, place);
  while (self->records_done == self->records.count && self->pieces_begun < self->pieces.count)
    MX_TRY(fill_window(self));
  *record = (mx_bytes){0};
  if (self->records_done == self->records.count)
    return 0;
  const extent *next = &self->records.items[self->records_done++];
  MX_TRY(use_file(self, next->file) || mx_record_seek(self->reader, next->begin) ||
         read_here(self, next->number, record, place));
  return record->data ? 0 : mx_record_refuse_offset(self->reader, next->begin);
}
