#include "base/json.h"

#include <stdlib.h>

static json_malloc_t allocate; // the program's own, if it has given Jansson one
static _Thread_local enum { IDLE, WATCHING, STARVED } state;

// After one failure all fail, so that the parser stops before it reads a damaged token.
static void *allocate_watched(size_t size) {
  void *block = state == STARVED ? NULL : allocate(size);
  if (!block && state == WATCHING)
    state = STARVED;
  return block;
}

__attribute__((constructor)) static void watch_allocations(void) {
  json_free_t release;
  json_get_alloc_funcs(&allocate, &release);
  json_set_alloc_funcs(allocate_watched, release);
}

static json_t *finish(json_t *root, json_error_t *error) {
  if (state == STARVED) {
    json_decref(root);
    root = NULL;
    *error =
        (json_error_t){.line = error->line, .position = error->position, .text = "out of memory"};
  }
  state = IDLE;
  return root;
}

json_t *mx_json_parse(const char *text, size_t size, size_t flags, json_error_t *error) {
  state = WATCHING;
  return finish(json_loadb(text, size, flags, error), error);
}

json_t *mx_json_read(FILE *stream, size_t flags, json_error_t *error) {
  state = WATCHING;
  return finish(json_loadf(stream, flags, error), error);
}

char *mx_json_format(const json_t *value, size_t flags) {
  state = WATCHING;
  char *text = json_dumps(value, flags);
  if (state == STARVED) {
    free(text);
    text = NULL;
  }
  state = IDLE;
  return text;
}
