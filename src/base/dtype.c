#include "base/dtype.h"

#include <string.h>

#include "base/alloc.h"
#include "base/threads.h"

static const char *const names[] = {"float32", "float64", "float16",
                                    "uint8",   "int32",   "int8",
                                    "int64",   "bool",    [MX_BFLOAT16] = "bfloat16"};

const char *mx_dtype_name(mx_dtype dtype) {
  return mx_dtype_in(dtype, MX_ALL_DTYPES) ? names[dtype] : "unknown";
}

mx_dtype mx_dtype_named(const char *name) {
  for (int code = 0; code < MX_COUNT(names); code++)
    if (names[code] && strcmp(names[code], name) == 0)
      return code;
  return MX_DTYPE_UNKNOWN;
}

typedef union {
  float real;
  uint32_t bits;
} word;

MX_INLINE float from_half(uint16_t half) {
  uint32_t magnitude = (half & 0x7FFFU) << 13;
  word value = {.bits = magnitude};
  value.real *= 0x1p112F; // moves the exponent's bias, and normalises subnormals
  value.bits |= (magnitude >= 0x0F800000U ? 0x7F800000U : 0) | (half & 0x8000U) << 16;
  return value.real;
}

// Rounds to nearest, ties to even.
MX_INLINE uint16_t to_half(float real) {
  word value = {.real = real};
  uint32_t sign = value.bits >> 16 & 0x8000U, magnitude = value.bits & 0x7FFFFFFFU;
  word small = {.bits = magnitude};
  small.real += 0.5F; // leaves a subnormal half in the low bits
  uint32_t normal = (magnitude - (112U << 23) + 0xFFFU + (magnitude >> 13 & 1)) >> 13;
  uint32_t finite = magnitude < 113U << 23 ? small.bits - (126U << 23) : normal;
  uint32_t huge = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
  return (uint16_t)(sign | (magnitude >= 143U << 23 ? huge : finite));
}

MX_INLINE float from_brain(uint16_t half) {
  return (word){.bits = (uint32_t)half << 16}.real;
}

MX_INLINE uint16_t to_brain(float real) {
  uint32_t bits = (word){.real = real}.bits;
  return (uint16_t)(real != real ? bits >> 16 | 0x40U : (bits + 0x7FFFU + (bits >> 16 & 1)) >> 16);
}

#define EACH(To, From, expression) \
  for (int64_t i = 0; i < count; i++) { \
    From x = ((const From *)from)[i]; \
    ((To *)to)[i] = (To)(expression); \
  } \
  break

// `whole` is x as an integer.
#define DEFINE_FROM(Wide, whole) \
  MX_VECTORIZED static void from_##Wide(void *to, mx_dtype dtype, const void *from, \
                                        int64_t count) { \
    switch (dtype) { \
    case MX_FLOAT32: \
      EACH(float, Wide, x); \
    case MX_FLOAT64: \
      EACH(double, Wide, x); \
    case MX_FLOAT16: \
      EACH(uint16_t, Wide, to_half((float)x)); \
    case MX_BFLOAT16: \
      EACH(uint16_t, Wide, to_brain((float)x)); \
    case MX_UINT8: \
    case MX_INT8: \
      EACH(uint8_t, Wide, whole); \
    case MX_INT32: \
      EACH(uint32_t, Wide, whole); \
    case MX_INT64: \
      EACH(int64_t, Wide, whole); \
    default: \
      EACH(uint8_t, Wide, x != 0); \
    } \
  }
DEFINE_FROM(float, mx_truncate(x))
DEFINE_FROM(double, mx_truncate(x))
DEFINE_FROM(int64_t, x)

// Converts a narrow type to mx_dtype_wide of it; bytes may also go straight to float32.
MX_VECTORIZED static void widen(void *to, bool to_float, const void *from, mx_dtype dtype,
                                int64_t count) {
  switch (dtype == MX_UINT8 && to_float ? MX_DTYPE_UNKNOWN : dtype) {
  case MX_FLOAT16:
    EACH(float, uint16_t, from_half(x));
  case MX_BFLOAT16:
    EACH(float, uint16_t, from_brain(x));
  case MX_UINT8:
    EACH(int64_t, uint8_t, x);
  case MX_INT8:
    EACH(int64_t, int8_t, x);
  case MX_INT32:
    EACH(int64_t, int32_t, x);
  case MX_BOOL:
    EACH(int64_t, uint8_t, x != 0);
  default:
    EACH(float, uint8_t, x);
  }
}

void mx_convert(void *to, mx_dtype to_dtype, const void *from, mx_dtype from_dtype, int64_t count) {
  enum { TILE = 512 };
  mx_dtype wide = mx_dtype_wide(from_dtype);
  if (count == 0)
    return;
  if (to_dtype == from_dtype)
    memmove(to, from, count * mx_dtype_size(to_dtype));
  else if (from_dtype == MX_FLOAT32)
    from_float(to, to_dtype, from, count);
  else if (from_dtype == MX_FLOAT64)
    from_double(to, to_dtype, from, count);
  else if (from_dtype == MX_INT64)
    from_int64_t(to, to_dtype, from, count);
  else if (to_dtype == wide || (from_dtype == MX_UINT8 && to_dtype == MX_FLOAT32))
    widen(to, to_dtype == MX_FLOAT32, from, from_dtype, count);
  else
    for (int64_t done = 0; done < count; done += TILE) {
      union {
        float reals[TILE];
        int64_t integers[TILE];
      } tile;
      int64_t part = MX_MIN(TILE, count - done);
      widen(&tile, false, (const char *)from + done * mx_dtype_size(from_dtype), from_dtype, part);
      mx_convert((char *)to + done * mx_dtype_size(to_dtype), to_dtype, &tile, wide, part);
    }
}

void mx_number_store(void *to, mx_dtype dtype, mx_number value) {
  if (value.exact)
    mx_convert(to, dtype, &value.whole, MX_INT64, 1);
  else
    mx_convert(to, dtype, &value.real, MX_FLOAT64, 1);
}
