// Jansson's parser, made safe from a lack of memory: alone it drops a character that it has no room
// for, or blames the text. Arguments and results are those of json_loadb and json_loadf.
#pragma once

#include <jansson.h>

json_t *mx_json_parse(const char *text, size_t size, size_t flags, json_error_t *error);
json_t *mx_json_read(FILE *stream, size_t flags, json_error_t *error);
