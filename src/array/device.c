#include "array/device.h"

#include <stdio.h>
#include <string.h>

#include "array/gpu.h"
#include "base/alloc.h"
#include "base/lock.h"
#include "base/table.h"

enum { DEVICE_IDS = 1024 };
static const char *const names[] = {"", "cpu", "gpu", "cpu_pinned", NULL, "cpu_shared"};

int mx_device_check(mx_device device) {
  if (mx_is_gpu(device))
    return mx_gpu_check(device.id);
  if (device.type != MX_CPU && device.type != MX_CPU_PINNED && device.type != MX_CPU_SHARED)
    return mx_fail("%d is not a type of device", device.type);
  if (device.id < 0 || device.id >= DEVICE_IDS)
    return mx_fail("device id %d is not from 0 to %d", device.id, DEVICE_IDS - 1);
  return 0;
}

int mx_device_parse(const char *text, mx_device *device) {
  size_t length = strcspn(text, "(");
  char *end = NULL;
  long id = text[length] ? strtol(text + length + 1, &end, 10) : 0;
  bool well_formed = !end || (strcmp(end, ")") == 0 && id >= 0 && id < DEVICE_IDS);
  for (int type = 0; well_formed && type < MX_COUNT(names); type++)
    if (names[type] && strlen(names[type]) == length && strncmp(names[type], text, length) == 0) {
      if (type == MX_GPU && id >= MX_MAX_GPUS)
        return mx_fail("there is no %s: at most %d GPUs can be used", text, MX_MAX_GPUS);
      *device = (mx_device){type, (int)id};
      return 0;
    }
  return mx_fail("expected a device such as cpu(0), not '%s'", text);
}

mx_device_words mx_device_describe(mx_device device) {
  mx_device_words words;
  bool named = (unsigned)device.type < MX_COUNT(names) && names[device.type];
  snprintf(words.text, sizeof words.text, "%s(%d)", named ? names[device.type] : "?", device.id);
  return words;
}

static mx_random_key streams[DEVICE_IDS + MX_MAX_GPUS];

static mx_random_key *stream_of(mx_device device) {
  return &streams[device.id + (mx_is_gpu(device) ? DEVICE_IDS : 0)];
}

void mx_random_seed_all(uint64_t seed) {
  mx_lock();
  for (int id = 0; id < MX_COUNT(streams); id++)
    streams[id] = (mx_random_key){mx_hash_mix(mx_hash_mix(0, seed), id + 1), 0};
  mx_unlock();
}

__attribute__((constructor)) static void seed_with_zero(void) {
  mx_random_seed_all(0);
}

int mx_random_seed_device(uint64_t seed, mx_device device) {
  MX_TRY(mx_device_check(device));
  mx_lock();
  *stream_of(device) = (mx_random_key){mx_hash_mix(0, seed), 0};
  mx_unlock();
  return 0;
}

mx_random_key mx_random_take_keys(mx_device device, int count) {
  if (device.id < 0 || device.id >= (mx_is_gpu(device) ? MX_MAX_GPUS : DEVICE_IDS))
    return (mx_random_key){0}; // the call fails when it needs memory there
  mx_lock();
  mx_random_key key = *stream_of(device);
  stream_of(device)->call += count;
  mx_unlock();
  return key;
}
