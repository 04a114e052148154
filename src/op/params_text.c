// mx_params_format: a parameter as the text that mx_params_parse reads back.
#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "op/params.h"

typedef struct {
  const mx_param *param;
  const void *params;
} field;

static void write_int(FILE *stream, int64_t value) {
  if (value == MX_NONE)
    fputs("None", stream);
  else
    fprintf(stream, "%" PRId64, value);
}

static void write_list(FILE *stream, const mx_param *param, const void *params) {
  bool whole = param->type == MX_PARAM_INTS;
  int count = whole ? MX_PARAM_AT(mx_ints, params, param).count
                    : MX_PARAM_AT(mx_floats, params, param).count;
  fputc('(', stream);
  for (int i = 0; i < count; i++)
    if (whole)
      fprintf(stream, "%" PRId64 ",", MX_PARAM_AT(mx_ints, params, param).items[i]);
    else
      fprintf(stream, "%.17g,", MX_PARAM_AT(mx_floats, params, param).items[i]);
  fputc(')', stream);
}

static int write_field(FILE *stream, const void *context) {
  const mx_param *param = ((const field *)context)->param;
  const void *params = ((const field *)context)->params, *at = (char *)params + param->offset;
  const mx_number *number = at;
  const char *word = NULL;
  switch (param->type) {
  case MX_PARAM_INT:
  case MX_PARAM_BOOL:
    write_int(stream, *(const int64_t *)at);
    return 0;
  case MX_PARAM_NUMBER:
  case MX_PARAM_FLOAT:
    if (param->type == MX_PARAM_NUMBER && number->exact)
      fprintf(stream, "%" PRId64, number->whole);
    else if (param->nullable && isnan(*(const double *)at))
      break;
    else
      fprintf(stream, "%.17g", *(const double *)at);
    return 0;
  case MX_PARAM_SHAPE:
    fputs(MX_SHAPE_TEXT(at), stream);
    return 0;
  case MX_PARAM_INTS:
  case MX_PARAM_FLOATS:
    write_list(stream, param, params);
    return 0;
  case MX_PARAM_DTYPE:
    word = *(const mx_dtype *)at == MX_DTYPE_UNKNOWN ? NULL : mx_dtype_name(*(const mx_dtype *)at);
    break;
  case MX_PARAM_CHOICE:
  case MX_PARAM_STRING:
    word = *(const char *const *)at;
    break;
  case MX_PARAM_DEVICE: // a graph runs where its inputs are, unless it must be told
    if (!param->required)
      break;
    fputs(MX_DEVICE_TEXT(*(const mx_device *)at), stream);
    return 0;
  }
  fputs(word ? word : "None", stream);
  return 0;
}

char *mx_params_format(const mx_param *param, const void *params) {
  char *text;
  size_t size;
  return mx_file_collect(write_field, &(field){param, params}, &text, &size) ? NULL : text;
}
