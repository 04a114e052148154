// Includes the file named by MX_TEMPLATE once for float32 and once for float64, and for int64 too
// if MX_TEMPLATE_INT64 is defined. Inside it, `real` is the element type, TYPED(name) is
// name_float32 and so on, and REAL_IS_INTEGER is 0 or 1. Pick an instance with MX_BY_REAL.
#ifndef MX_BY_REAL
#define MX_BY_REAL(dtype, name) ((dtype) == MX_FLOAT32 ? name##_float32 : name##_float64)
#define MX_BY_WIDE(dtype, name) ((dtype) == MX_INT64 ? name##_int64 : MX_BY_REAL(dtype, name))
#endif

#define REAL_IS_INTEGER 0
#define real float
#define TYPED(name) name##_float32
#include MX_TEMPLATE
#undef real
#undef TYPED

#define real double
#define TYPED(name) name##_float64
#include MX_TEMPLATE
#undef real
#undef TYPED
#undef REAL_IS_INTEGER

#ifdef MX_TEMPLATE_INT64
#define REAL_IS_INTEGER 1
#define real int64_t
#define TYPED(name) name##_int64
#include MX_TEMPLATE
#undef real
#undef TYPED
#undef REAL_IS_INTEGER
#undef MX_TEMPLATE_INT64
#endif
#undef MX_TEMPLATE
