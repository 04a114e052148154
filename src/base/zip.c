#include "base/zip.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "base/file.h"
#include "base/inflate.h"

enum { LOCAL = 0x04034B50, CENTRAL = 0x02014B50, END = 0x06054B50 };
enum { WIDE_END = 0x06064B50, WIDE_LOCATOR = 0x07064B50, WIDE_FIELDS = 1, WIDE_VERSION = 45 };
enum { STORED = 0, DEFLATED = 8, ENCRYPTED = 1, UTF8_NAMES = 0x800, FIRST_DAY = 0x21 };

// The records as they lie in the file. A field of all ones has its value in the wide form.
#pragma pack(push, 1)
typedef struct {
  uint16_t version, flags, method, time, date;
  uint32_t checksum, packed_size, size;
  uint16_t name_length, extra_length;
} description;

typedef struct {
  uint32_t signature;
  description member;
} local_record;

typedef struct {
  uint32_t signature;
  uint16_t writer;
  description member;
  uint16_t comment_length, disk, inner_attributes;
  uint32_t attributes, offset;
} central_record;

typedef struct {
  uint16_t kind, length;
  uint64_t size, packed_size, offset;
} wide_fields;

typedef struct {
  uint32_t signature;
  uint64_t length;
  uint16_t writer, version;
  uint32_t disk, first_disk;
  uint64_t count_here, count, size, offset;
} wide_end_record;

typedef struct {
  uint32_t signature, disk;
  uint64_t offset;
  uint32_t disks;
} locator_record;

typedef struct {
  uint32_t signature;
  uint16_t disk, first_disk, count_here, count;
  uint32_t size, offset;
  uint16_t comment_length;
} end_record;
#pragma pack(pop)

static uint32_t checksum_of(const uint8_t *bytes, size_t size) {
  uint32_t table[256], sum = UINT32_MAX;
  for (uint32_t i = 0; i < 256; i++) {
    table[i] = i;
    for (int bit = 0; bit < 8; bit++)
      table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
  }
  for (size_t i = 0; i < size; i++)
    sum = table[(sum ^ bytes[i]) & 0xFF] ^ sum >> 8;
  return ~sum;
}

static int read_at(const mx_zip *zip, uint64_t offset, void *to, size_t bytes) {
  return mx_file_read_at(zip->stream, zip->size, offset, to, bytes);
}

// The last record is followed only by its comment.
static int find_directory(const mx_zip *zip, wide_end_record *found) {
  end_record end = {0};
  uint64_t at = zip->size;
  for (uint64_t comment = 0; end.signature != END; comment++) {
    if (comment > UINT16_MAX || zip->size < sizeof end + comment)
      return mx_fail("the archive has no directory: it is cut short, or not a zip file");
    at = zip->size - sizeof end - comment;
    MX_TRY(read_at(zip, at, &end, sizeof end));
  }
  *found = (wide_end_record){.count = end.count, .size = end.size, .offset = end.offset};
  locator_record locator = {0};
  MX_TRY(at >= sizeof locator && read_at(zip, at - sizeof locator, &locator, sizeof locator));
  if (locator.signature != WIDE_LOCATOR)
    return 0;
  MX_TRY(read_at(zip, locator.offset, found, sizeof *found));
  return found->signature == WIDE_END ? 0
                                      : mx_fail("the end of the archive's directory is damaged");
}

static int read_wide_fields(const mx_zip *zip, uint64_t at, uint64_t end, mx_zip_member *member) {
  uint16_t field[2] = {0}; // its kind and its length
  while (field[0] != WIDE_FIELDS) {
    at += field[1];
    if (at + sizeof field > end)
      return 0;
    MX_TRY(read_at(zip, at, field, sizeof field));
    at += sizeof field;
  }
  uint64_t *values[] = {&member->size, &member->packed_size, &member->offset};
  for (int i = 0; i < MX_COUNT(values); i++)
    if (*values[i] == UINT32_MAX) {
      MX_TRY(read_at(zip, at, values[i], sizeof(uint64_t)));
      at += sizeof(uint64_t);
    }
  return 0;
}

// Moves `*at` to the next record.
static int read_member_record(mx_zip *zip, uint64_t *at) {
  central_record record;
  MX_TRY(read_at(zip, *at, &record, sizeof record));
  if (record.signature != CENTRAL)
    return mx_fail("the archive's directory is damaged at offset %" PRIu64, *at);
  description given = record.member;
  MX_TRY(MX_PUSH(&zip->members, (mx_zip_member){NULL, record.offset, given.packed_size, given.size,
                                                given.checksum, given.method, given.flags}));
  mx_zip_member *member = &zip->members.items[zip->members.count - 1];
  uint64_t name = *at + sizeof record, extra = name + given.name_length;
  *at = extra + given.extra_length + record.comment_length;
  MX_TRY(!(member->name = MX_NEW(char, given.name_length + 1)));
  MX_TRY(read_at(zip, name, member->name, given.name_length));
  if (strlen(member->name) != given.name_length)
    return mx_fail("the name of member %d holds a NUL character", zip->members.count - 1);
  return read_wide_fields(zip, extra, extra + given.extra_length, member);
}

int mx_zip_read_directory(mx_zip *zip) {
  wide_end_record directory;
  MX_TRY(find_directory(zip, &directory));
  uint64_t at = directory.offset, left = zip->size;
  for (uint64_t i = 0; i < directory.count; i++) {
    MX_TRY(read_member_record(zip, &at));
    // Members cannot share bytes, so together they expand no more than one could.
    const mx_zip_member *member = &zip->members.items[i];
    uint64_t most = member->packed_size * (member->method == STORED ? 1 : MX_INFLATE_GROWTH);
    if (member->packed_size > left || member->size > most)
      return mx_fail("%s declares %" PRIu64 " bytes, packed in %" PRIu64
                     ", which the archive cannot hold",
                     member->name, member->size, member->packed_size);
    left -= member->packed_size;
  }
  if (at - directory.offset != directory.size)
    return mx_fail("the archive's directory does not have the length that it declares");
  return 0;
}

static int unpack(const mx_zip *zip, const mx_zip_member *member, uint8_t *bytes) {
  local_record record;
  MX_TRY(read_at(zip, member->offset, &record, sizeof record));
  char *name = MX_NEW(char, record.member.name_length + 1);
  MX_TRY(!name);
  bool found = record.signature == LOCAL &&
               !read_at(zip, member->offset + sizeof record, name, record.member.name_length) &&
               strcmp(name, member->name) == 0;
  free(name);
  if (!found)
    return mx_fail("it is not at offset %" PRIu64 ", where the directory has it", member->offset);
  uint64_t at =
      member->offset + sizeof record + record.member.name_length + record.member.extra_length;
  if (member->method == STORED)
    return read_at(zip, at, bytes, member->size);
  uint8_t *packed = mx_alloc(member->packed_size, 1);
  int status = !packed || read_at(zip, at, packed, member->packed_size) ||
               mx_inflate(bytes, member->size, packed, member->packed_size);
  free(packed);
  return status ? -1 : 0;
}

void *mx_zip_read(const mx_zip *zip, const mx_zip_member *member) {
  if (member->flags & ENCRYPTED || (member->method != STORED && member->method != DEFLATED)) {
    mx_error_set("it is encrypted, or compressed otherwise than by deflate");
    return NULL;
  }
  uint8_t *bytes = mx_alloc(member->size, 1);
  int status = bytes ? unpack(zip, member, bytes) : -1;
  if (!status && checksum_of(bytes, member->size) != member->checksum)
    status = mx_fail("it is damaged: its checksum is wrong");
  if (!status)
    return bytes;
  free(bytes);
  return NULL;
}

static description describe(const mx_zip_member *member, size_t extra_length) {
  return (description){WIDE_VERSION,
                       UTF8_NAMES,
                       STORED,
                       0,
                       FIRST_DAY,
                       member->checksum,
                       UINT32_MAX,
                       UINT32_MAX,
                       (uint16_t)strlen(member->name),
                       (uint16_t)extra_length};
}

// Gives the number of bytes.
static size_t write_record(const mx_zip *zip, const void *record, size_t size,
                           const mx_zip_member *member, size_t extra_length) {
  wide_fields wide = {WIDE_FIELDS, (uint16_t)(extra_length - offsetof(wide_fields, size)),
                      member->size, member->size, member->offset};
  fwrite(record, size, 1, zip->stream);
  fputs(member->name, zip->stream);
  fwrite(&wide, extra_length, 1, zip->stream);
  return size + strlen(member->name) + extra_length;
}

int mx_zip_write(mx_zip *zip, const char *name, const void *bytes, size_t size) {
  if (strlen(name) > UINT16_MAX)
    return mx_fail("a name in an archive has at most %d bytes", UINT16_MAX);
  MX_TRY(MX_PUSH(&zip->members,
                 (mx_zip_member){NULL, zip->size, size, size, checksum_of(bytes, size)}));
  mx_zip_member *member = &zip->members.items[zip->members.count - 1];
  MX_TRY(!(member->name = mx_strdup(name)));
  local_record record = {LOCAL, describe(member, offsetof(wide_fields, offset))};
  zip->size += write_record(zip, &record, sizeof record, member, record.member.extra_length) + size;
  fwrite(bytes, 1, size, zip->stream);
  return 0;
}

void mx_zip_write_directory(const mx_zip *zip) {
  uint64_t size = 0, count = zip->members.count;
  for (int i = 0; i < zip->members.count; i++) {
    const mx_zip_member *member = &zip->members.items[i];
    central_record record = {CENTRAL, WIDE_VERSION, describe(member, sizeof(wide_fields)),
                             .offset = UINT32_MAX};
    size += write_record(zip, &record, sizeof record, member, sizeof(wide_fields));
  }
  wide_end_record wide = {WIDE_END,
                          sizeof wide - offsetof(wide_end_record, writer),
                          WIDE_VERSION,
                          WIDE_VERSION,
                          0,
                          0,
                          count,
                          count,
                          size,
                          zip->size};
  if (count) { // NumPy knows an empty archive by its first bytes
    fwrite(&wide, sizeof wide, 1, zip->stream);
    fwrite(&(locator_record){WIDE_LOCATOR, 0, zip->size + size, 1}, sizeof(locator_record), 1,
           zip->stream);
  }
  uint16_t short_count = (uint16_t)MX_MIN(count, UINT16_MAX);
  end_record end = {END,
                    0,
                    0,
                    short_count,
                    short_count,
                    (uint32_t)MX_MIN(size, UINT32_MAX),
                    (uint32_t)MX_MIN(zip->size, UINT32_MAX)};
  fwrite(&end, sizeof end, 1, zip->stream);
}

void mx_zip_free(mx_zip *zip) {
  for (int i = 0; i < zip->members.count; i++)
    free(zip->members.items[i].name);
  free(zip->members.items);
}
