// What every kernel starts with. NVRTC compiles kernels at first use, with each function a device
// function and C's standard headers empty, so that the headers of src/ serve both sides.
#pragma once

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
typedef unsigned long size_t;
typedef char *va_list;
#define INT64_MAX 0x7FFFFFFFFFFFFFFFL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT32_MAX 0xFFFFFFFFU
#define UINT64_MAX 0xFFFFFFFFFFFFFFFFUL
#define FLT_MAX 0x1.fffffep127F
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_TRUE_MIN 0x1p-1074
#define INFINITY __uint_as_float(0x7F800000U)
#define NAN __uint_as_float(0x7FC00000U)
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_2_SQRTPI 1.12837916709551257390
#define lgamma_r(x, sign) ((void)(sign), lgamma(x))

#include "base/alloc.h"
#include "base/dtype.h"
#include "base/shape.h"

// A type for each dtype, under the dtype's name.
typedef float float32;
typedef double float64;
typedef uint8_t uint8;
typedef int8_t int8;
typedef int32_t int32;
typedef int64_t int64;
struct float16 {
  uint16_t bits;
};
struct bfloat16 {
  uint16_t bits;
};

#ifdef __CUDACC_RTC__
inline float half_to_float(uint16_t bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

inline uint16_t float_to_half(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif

// An element in the type that arithmetic on it is done in, as mx_dtype_wide has it.
template <class T> int64 widen(T x) {
  return x;
}
inline float widen(float x) {
  return x;
}
inline double widen(double x) {
  return x;
}
inline float widen(float16 x) {
  return half_to_float(x.bits);
}
inline float widen(bfloat16 x) {
  return __uint_as_float((uint32_t)x.bits << 16);
}
template <class T> using wide = decltype(widen(T()));

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <class T> constexpr bool is_integer = is_same<wide<T>, int64>;

// Converts as mx_convert does.
template <class To, class From> To convert(From from) {
  wide<From> x = widen(from);
  if constexpr (is_same<To, From>) {
    return from;
  } else if constexpr (is_same<To, float16>) {
    return {float_to_half((float)x)};
  } else if constexpr (is_same<To, bfloat16>) {
    uint32_t bits = __float_as_uint((float)x);
    return {(uint16_t)(x != x ? bits >> 16 | 0x40U : (bits + 0x7FFFU + (bits >> 16 & 1)) >> 16)};
  } else if constexpr (is_integer<To> && !is_same<To, bool> && !is_integer<From>) {
    return (To)mx_truncate(x);
  } else {
    return (To)x;
  }
}

// A kernel takes one struct, which the host shares through a header.
#define JOB(type) const __grid_constant__ type job

// Shares [0, count) among the threads of a grid from mx_cuda_grid_for.
#define FOR_EACH(index, count) \
  for (int64_t index = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; index < (count); \
       index += (int64_t)gridDim.x * blockDim.x)

// The offset of the element at a row-major position of `shape`.
__noinline__ inline int64_t offset_of(const mx_shape &shape, const int64_t *strides,
                                      int64_t position) {
  int64_t offset = 0;
#pragma unroll 1
  for (int axis = shape.ndim - 1; axis > 0; axis--) {
    int64_t size = shape.dim[axis];
    // Division is several times faster in 32 bits.
    int64_t outer = (position | size) >> 32 ? position / size : (uint32_t)position / (uint32_t)size;
    offset += (position - outer * size) * strides[axis];
    position = outer;
  }
  return offset + position * strides[0];
}

// Neighbouring elements that one instruction loads or stores.
template <class T, int WIDTH> struct alignas(sizeof(T) * WIDTH) lanes {
  T items[WIDTH];
};
