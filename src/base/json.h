// Jansson's text, made safe from a lack of memory: alone it drops characters that it has no room
// for. Arguments and results are those of json_loadb, json_loadf and json_dumps.
#pragma once

#include <jansson.h>

json_t *mx_json_parse(const char *text, size_t size, size_t flags, json_error_t *error);
json_t *mx_json_read(FILE *stream, size_t flags, json_error_t *error);
char *mx_json_format(const json_t *value, size_t flags);
