// RecordIO files. A handle is an mx_record_writer or an mx_record_reader.
#include "io/recordio.h"

#include "api/mx/arguments.h"

int MXRecordIOWriterCreate(const char *uri, RecordIOHandle *out) {
  MX_NEED(uri, out);
  return (*out = mx_record_writer_open(uri)) ? 0 : -1;
}

int MXRecordIOWriterFree(RecordIOHandle handle) {
  return mx_c_free(MX_C_RECORD_WRITER, handle);
}

int MXRecordIOWriterWriteRecord(RecordIOHandle handle, const char *buf, size_t size) {
  MX_NEED_HANDLE(RECORD_WRITER, handle);
  MX_NEED_LIST(buf, size > 0);
  return mx_record_write(handle, buf, size);
}

int MXRecordIOWriterTell(RecordIOHandle handle, size_t *pos) {
  MX_NEED_HANDLE(RECORD_WRITER, handle);
  MX_NEED(pos);
  *pos = (size_t)mx_record_writer_tell(handle);
  return 0;
}

int MXRecordIOReaderCreate(const char *uri, RecordIOHandle *out) {
  MX_NEED(uri, out);
  return (*out = mx_record_reader_open(uri)) ? 0 : -1;
}

int MXRecordIOReaderFree(RecordIOHandle handle) {
  return mx_c_free(MX_C_RECORD_READER, handle);
}

int MXRecordIOReaderReadRecord(RecordIOHandle handle, char const **buf, size_t *size) {
  MX_NEED_HANDLE(RECORD_READER, handle);
  MX_NEED(buf, size);
  mx_bytes record;
  MX_TRY(mx_record_read(handle, &record));
  *buf = record.data;
  *size = record.size;
  return 0;
}

int MXRecordIOReaderSeek(RecordIOHandle handle, size_t pos) {
  MX_NEED_HANDLE(RECORD_READER, handle);
  return mx_record_seek(handle, (int64_t)pos);
}

int MXRecordIOReaderTell(RecordIOHandle handle, size_t *pos) {
  MX_NEED_HANDLE(RECORD_READER, handle);
  MX_NEED(pos);
  *pos = (size_t)mx_record_reader_tell(handle);
  return 0;
}
