#include "io/recordio.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/destructors.h"
#include "io/lines.h"
#include "io/numbers.h"

static const uint32_t MAGIC = 0xCED7230A;
enum { WORD = 4, HEADER = 2 * WORD, KIND_SHIFT = 29 };
enum { WHOLE, FIRST, MIDDLE, LAST };

static uint32_t word_at(const char *bytes) {
  uint32_t word;
  memcpy(&word, bytes, WORD);
  return word;
}

static size_t padded(size_t size) {
  return (size + WORD - 1) / WORD * WORD;
}

struct mx_record_writer {
  mx_object object;
  char *path;
  int descriptor;
  int64_t offset;
};

void mx_record_writer_destroy(void *self) {
  mx_record_writer *writer = self;
  if (writer->descriptor >= 0)
    close(writer->descriptor);
  free(writer->path);
  free(writer);
}

mx_record_writer *mx_record_writer_open(const char *path) {
  mx_record_writer *writer = mx_object_new(sizeof *writer, mx_record_writer_destroy);
  if (!writer)
    return NULL;
  writer->descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  if (writer->descriptor < 0)
    mx_error_set("cannot write %s: %s", path, strerror(errno));
  else if ((writer->path = mx_strdup(path)))
    return writer;
  mx_release(writer);
  return NULL;
}

// The offset of the next aligned magic word, or `size`.
static size_t next_cut(const char *data, size_t size, size_t from) {
  for (; from + WORD <= size; from += WORD)
    if (word_at(data + from) == MAGIC)
      return from;
  return size;
}

// Lays out the parts of a record, if `to` is not NULL, and gives their length.
static size_t lay_out(const char *data, size_t size, char *to) {
  for (size_t begin = 0, length = 0;;) {
    size_t end = next_cut(data, size, begin), part = end - begin;
    uint32_t kind = begin ? (end < size ? MIDDLE : LAST) : (end < size ? FIRST : WHOLE);
    if (to) {
      memcpy(to + length, (uint32_t[]){MAGIC, kind << KIND_SHIFT | (uint32_t)part}, HEADER);
      memcpy(to + length + HEADER, data + begin, part);
      memset(to + length + HEADER + part, 0, padded(part) - part);
    }
    length += HEADER + padded(part);
    if (end == size)
      return length;
    begin = end + WORD;
  }
}

static int write_all(int descriptor, const char *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = write(descriptor, bytes + done, size - done);
    if (count < 0 && errno != EINTR)
      return mx_fail("%s", strerror(errno));
    done += MX_MAX(count, 0);
  }
  return 0;
}

int mx_record_lay_out(const void *data, size_t size, mx_bytes *parts) {
  if (size >= MX_RECORD_SIZE_LIMIT)
    return mx_fail("a record of %zu bytes is not under the limit of %d MiB", size,
                   MX_RECORD_SIZE_LIMIT >> 20);
  data = size ? data : "";
  parts->size = lay_out(data, size, NULL);
  MX_TRY(!(parts->data = mx_alloc_raw(parts->size)));
  lay_out(data, size, parts->data);
  return 0;
}

int mx_record_write(mx_record_writer *writer, const void *data, size_t size) {
  mx_bytes parts;
  if (mx_record_lay_out(data, size, &parts))
    return mx_fail_within("cannot write %s", writer->path);
  int status = write_all(writer->descriptor, parts.data, parts.size);
  free(parts.data);
  if (status) {
    bool whole = ftruncate(writer->descriptor, writer->offset) == 0;
    return mx_fail_within("cannot write %s%s", writer->path,
                          whole ? "" : ", which may now end in part of a record");
  }
  writer->offset += (int64_t)parts.size;
  return 0;
}

int64_t mx_record_writer_tell(const mx_record_writer *writer) {
  return writer->offset;
}

struct mx_record_reader {
  mx_object object;
  mx_input input;
};

void mx_record_reader_destroy(void *self) {
  mx_input_close(&((mx_record_reader *)self)->input);
  free(self);
}

mx_record_reader *mx_record_reader_open(const char *path) {
  mx_record_reader *reader = mx_object_new(sizeof *reader, mx_record_reader_destroy);
  if (!reader || mx_input_open(&reader->input, path) == 0)
    return reader;
  mx_error_wrap("cannot read %s", path);
  mx_release(reader);
  return NULL;
}

static int need(mx_input *input, size_t size) {
  // Asking for more as it arrives keeps the memory to what the file really holds.
  for (size_t wanted = 0; wanted < size;) {
    wanted = MX_MIN(size, 4 * MX_MAX(wanted, 1U << 20));
    MX_TRY(mx_input_fill(input, wanted));
    if (mx_input_ready(input) < wanted)
      return mx_fail("the file ends inside it");
  }
  return 0;
}

// Brings all parts of the next record into the window, and gives their length.
static int gather_parts(mx_input *input, size_t *length) {
  size_t size = 0;
  for (uint32_t kind = FIRST; kind == FIRST || kind == MIDDLE; size += WORD) {
    MX_TRY(need(input, *length + HEADER));
    const char *header = input->at + *length;
    uint32_t part = word_at(header + WORD) % MX_RECORD_SIZE_LIMIT;
    kind = word_at(header + WORD) >> KIND_SHIFT;
    if (word_at(header) != MAGIC)
      return mx_fail("%s",
                     mx_input_tell(input) || *length
                         ? "it lacks RecordIO's mark: the file is damaged, or the offset wrong"
                         : "this is not a RecordIO file");
    if (kind > LAST || (kind >= MIDDLE) != (*length > 0))
      return mx_fail("its parts are out of order");
    if ((size += part) >= MX_RECORD_SIZE_LIMIT)
      return mx_fail("it is over the limit of %d MiB", MX_RECORD_SIZE_LIMIT >> 20);
    *length += HEADER + padded(part);
  }
  return need(input, *length);
}

// Joins the parts where they lie, with the magic word that the writer cut out between them.
static mx_bytes join_parts(char *parts, size_t length) {
  char *record = parts + HEADER;
  size_t size = word_at(parts + WORD) % MX_RECORD_SIZE_LIMIT;
  for (size_t at = HEADER + padded(size); at < length;) {
    size_t part = word_at(parts + at + WORD) % MX_RECORD_SIZE_LIMIT;
    memcpy(record + size, &MAGIC, WORD);
    memmove(record + size + WORD, parts + at + HEADER, part);
    size += WORD + part;
    at += HEADER + padded(part);
  }
  return (mx_bytes){record, size};
}

int mx_record_read(mx_record_reader *reader, mx_bytes *record) {
  mx_input *input = &reader->input;
  size_t length = 0;
  *record = (mx_bytes){0};
  if (mx_input_fill(input, HEADER) || (mx_input_ready(input) && gather_parts(input, &length)))
    return mx_fail_within("cannot read %s, the record at byte %" PRId64, input->path,
                          mx_input_tell(input));
  if (length)
    *record = join_parts(input->at, length);
  input->at += length;
  return 0;
}

int mx_record_seek(mx_record_reader *reader, int64_t offset) {
  mx_input *input = &reader->input;
  return mx_input_seek(input, offset) ? mx_fail_within("cannot read %s", input->path) : 0;
}

int mx_record_seek_near(mx_record_reader *reader, int64_t offset, int64_t end) {
  mx_input *input = &reader->input;
  MX_TRY(mx_record_seek(reader, offset > 0 ? (int64_t)padded(offset) : offset));
  // What stands at the very start must be a record.
  for (; offset && mx_input_tell(input) < end; input->at += WORD) {
    if (mx_input_fill(input, HEADER))
      return mx_fail_within("cannot read %s", input->path);
    if (mx_input_ready(input) < HEADER)
      return mx_record_seek(reader, input->end_offset);
    if (word_at(input->at) == MAGIC && word_at(input->at + WORD) >> KIND_SHIFT <= FIRST)
      break;
  }
  return 0;
}

int64_t mx_record_reader_tell(const mx_record_reader *reader) {
  return mx_input_tell(&reader->input);
}

int mx_record_refuse_offset(const mx_record_reader *reader, int64_t offset) {
  return mx_fail("cannot read %s: it ends before byte %" PRId64 ", where its index has a record",
                 reader->input.path, offset);
}

// The key may hold spaces, so the offset is what follows the last tab, or else the last space.
static int read_index_line(char *line, mx_record_index_visitor *visit, void *context) {
  char *gap = strrchr(line, strchr(line, '\t') ? '\t' : ' ');
  if (!gap)
    return mx_fail("expected a key, a tab and an offset, not '%.60s'", line);
  *gap = 0;
  const char *key = mx_field_trim(line), *number = mx_field_trim(gap + 1);
  int64_t offset;
  if (strchr(key, '\t'))
    return mx_fail("there are more columns than a key and an offset");
  if (mx_text_to_number(number, MX_INT64, &offset) || offset < 0 || offset % WORD)
    return mx_fail("'%.40s' is not the offset of a record, which is a multiple of %d", number,
                   WORD);
  return visit(context, key, offset);
}

int mx_record_index_read(const char *path, mx_record_index_visitor *visit, void *context) {
  mx_text_lines lines;
  int status = mx_text_lines_open(&lines, path, 0);
  while (!status && !(status = mx_text_lines_next_filled(&lines)) && lines.text)
    if (read_index_line(lines.text, visit, context))
      status = mx_text_lines_blame(&lines);
  mx_text_lines_close(&lines);
  return status;
}
