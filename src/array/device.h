// Devices, and the random stream of each.
#pragma once

#include <stdbool.h>
#include <stdint.h>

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

#define MX_HOST ((mx_device){MX_CPU, 0})

// Fails unless arrays can live on the device.
int mx_device_check(mx_device device);

// Reads "cpu(0)" or "gpu"; an empty text is MX_DEVICE_UNSET.
int mx_device_parse(const char *text, mx_device *device);

// Names one call's random numbers: the kernel derives them all from this and an element's index.
typedef struct {
  uint64_t seed, call;
} mx_random_key;

// Restarts every device's stream. Devices with different ids give different numbers.
void mx_random_seed_all(uint64_t seed);
// Restarts one device's stream. The numbers depend on the seed alone.
int mx_random_seed_device(uint64_t seed, mx_device device);
// The first of `count` keys, whose `call` counts up from it.
mx_random_key mx_random_take_keys(mx_device device, int count);
