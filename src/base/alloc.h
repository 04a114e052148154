// Heap memory for bookkeeping. Every function sets the error when it fails; release with free().
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/error.h"

#define MX_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define MX_MIN(a, b) ((a) < (b) ? (a) : (b))
#define MX_MAX(a, b) ((a) > (b) ? (a) : (b))

// `count` zeroed items. Never NULL on success, even for none.
void *mx_alloc(size_t count, size_t size);
#define MX_NEW(type, count) ((type *)mx_alloc(count, sizeof(type)))

// `bytes` bytes that are not zeroed.
void *mx_alloc_raw(size_t bytes);

char *mx_strdup(const char *text);
char *mx_format(const char *format, ...) MX_PRINTF(1, 2);

// A growing list; all zeros is an empty one. Release with free(list.items).
#define MX_LIST(type) \
  struct { \
    type *items; \
    int count, capacity; \
  }

// Appends a value, and gives 0 or -1.
#define MX_PUSH(list, ...) \
  (mx_list_grow((void *)&(list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items) \
       ? -1 \
       : ((list)->items[(list)->count] = (__VA_ARGS__), (list)->count += 1, 0))

// Makes room for one more item in the block that `*items` points to.
int mx_list_grow(void *items, int count, int *capacity, size_t size);
