// Devices, and the random stream of each.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/literal.h"

// The values are MXNet's codes.
typedef enum {
  MX_DEVICE_UNSET = 0,
  MX_CPU = 1,
  MX_GPU = 2,
  MX_CPU_PINNED = 3,
  MX_CPU_SHARED = 5,
} mx_device_type;

typedef struct {
  mx_device_type type;
  int id;
} mx_device;

#define MX_HOST MX_LITERAL(mx_device, MX_CPU, 0)

static inline bool mx_is_gpu(mx_device device) {
  return device.type == MX_GPU;
}

// Whether one kernel can use arrays of both. All the host's devices share its memory.
static inline bool mx_same_memory(mx_device a, mx_device b) {
  return mx_is_gpu(a) ? mx_is_gpu(b) && a.id == b.id : !mx_is_gpu(b);
}

// Where what is computed from an array on `device` goes. Memory is shared only when asked for.
static inline mx_device mx_device_of_results(mx_device device) {
  return device.type == MX_CPU_SHARED ? MX_HOST : device;
}

// Fails unless arrays can live on the device.
int mx_device_check(mx_device device);

// Reads "cpu(0)" or "gpu"; an empty text is MX_DEVICE_UNSET.
int mx_device_parse(const char *text, mx_device *device);

typedef struct {
  char text[24];
} mx_device_words;
mx_device_words mx_device_describe(mx_device device);

// "gpu(0)", valid until the end of the enclosing full expression.
#define MX_DEVICE_TEXT(device) (mx_device_describe(device).text)

// Names one call's random numbers: the kernel derives them all from this and an element's index.
typedef struct {
  uint64_t seed, call;
} mx_random_key;

// Restarts every device's stream. Each id of CPU and of GPU gives different numbers.
void mx_random_seed_all(uint64_t seed);
// Restarts one device's stream. The numbers depend on the seed alone.
int mx_random_seed_device(uint64_t seed, mx_device device);
// The first of `count` keys, whose `call` counts up from it.
mx_random_key mx_random_take_keys(mx_device device, int count);
