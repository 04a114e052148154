// What NVRTC gives a kernel, for the host's C++ compiler.
#include "machine.h"

extern "C" {
__attribute__((visibility("default"))) simulated_machine *machine;
}
#define threadIdx machine->thread
#define blockIdx machine->block
#define blockDim machine->block_size
#define gridDim machine->grid_size

// The compiler calls these before each load and store. The module's own bytes hold shared memory.
extern "C" __attribute__((visibility("hidden"))) char __ehdr_start[], _end[];
#define UNCHECKED __attribute__((no_sanitize("kernel-address", "alignment")))
#define CHECK(name, bytes, ...) \
  extern "C" UNCHECKED void __asan_##name##_noabort(void *address __VA_ARGS__) { \
    if (address < __ehdr_start || address >= _end) \
      machine->check((char *)address, bytes); \
  }
#define CHECKS(kind) \
  CHECK(kind##1, 1) \
  CHECK(kind##2, 2) \
  CHECK(kind##4, 4) \
  CHECK(kind##8, 8) CHECK(kind##16, 16) CHECK(kind##N, size, , long size)
CHECKS(load)
CHECKS(store)

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __noinline__
#define __forceinline__ inline
#define __shared__ static // blocks run one after another

inline void __syncthreads() {
  machine->barrier();
}

inline unsigned __shfl_xor_sync(unsigned, unsigned value, int flipped) {
  unsigned own = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  return machine->exchange(value, own % 32 ^ flipped);
}

// A thread runs alone until it reaches a barrier.
#define ATOMIC(name, T, result) \
  inline T name(T *place, T value) { \
    T old = *place; \
    *place = result; \
    return old; \
  }
#define WHOLE_ATOMICS(T) \
  ATOMIC(atomicMax, T, old > value ? old : value) \
  ATOMIC(atomicMin, T, old < value ? old : value)
ATOMIC(atomicAdd, float, old + value)
ATOMIC(atomicAdd, double, old + value)
ATOMIC(atomicAdd, int, old + value)
ATOMIC(atomicAdd, unsigned, old + value)
ATOMIC(atomicAdd, unsigned long long, old + value)
WHOLE_ATOMICS(int)
WHOLE_ATOMICS(unsigned)
WHOLE_ATOMICS(long long)
WHOLE_ATOMICS(unsigned long long)

template <class T> T atomicCAS(T *place, T expected, T value) {
  T old = *place;
  *place = old == expected ? value : old;
  return old;
}

inline double __dmul_rn(double x, double y) {
  return x * y;
}

#define REINTERPRET(name, To, From) \
  inline To name(From value) { \
    return __builtin_bit_cast(To, value); \
  }
REINTERPRET(__uint_as_float, float, unsigned)
REINTERPRET(__float_as_uint, unsigned, float)
REINTERPRET(__longlong_as_double, double, long long)
REINTERPRET(__double_as_longlong, long long, double)

inline float half_to_float(unsigned short bits) {
  return __builtin_bit_cast(_Float16, bits);
}

inline unsigned short float_to_half(float value) {
  return __builtin_bit_cast(unsigned short, (_Float16)value);
}

#define UNARY(name) \
  extern "C" double name(double); \
  extern "C" float name##f(float); \
  inline float name(float x) { \
    return name##f(x); \
  }
#define BINARY(name) \
  extern "C" double name(double, double); \
  extern "C" float name##f(float, float); \
  inline float name(float x, float y) { \
    return name##f(x, y); \
  }
// clang-format off
UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(round) UNARY(rint) UNARY(sqrt) UNARY(cbrt)
UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(lgamma)
BINARY(pow) BINARY(fmod) BINARY(hypot) BINARY(atan2) BINARY(copysign) BINARY(fmax) BINARY(fmin)
BINARY(nextafter)
// clang-format on
#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define isfinite __builtin_isfinite

                        template <auto kernel>
                        struct entry;
template <class... Arguments, void (*kernel)(Arguments...)> struct entry<kernel> {
  static constexpr unsigned long sizes[] = {sizeof(Arguments)..., 0};
  template <unsigned long... indices> UNCHECKED static void run(void *const *arguments) {
    kernel(*(Arguments *)arguments[indices]...);
  }
  static constexpr simulated_kernel value = {run<__integer_pack(sizeof...(Arguments))...>, sizes};
};
#define EXPORT(symbol, ...) \
  extern "C" __attribute__((visibility("default"))) const simulated_kernel simulated_##symbol = \
      entry<&__VA_ARGS__>::value;
