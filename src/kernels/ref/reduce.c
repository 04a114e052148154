// Reductions over any set of axes.
#include "kernels/reduce.h"

#include <math.h>

#include "base/threads.h"

// Outputs are made a tile at a time. If the last axis is kept, or each output has few inputs, a
// tile is a run of outputs, and each step of `reduced` adds to all of them. If not, a tile is one
// output, which folds whole rows.
enum { TILE = 1024, LANES = 32 };

// Bytes are read as they are, since a copy in int64 would take eight times their memory. They
// are compiled for the baseline alone, which keeps the library small.
#pragma push_macro("MX_VECTORIZED")
#undef MX_VECTORIZED
#define MX_VECTORIZED
#define REAL_IS_INTEGER 1
#define real int8_t
#define TYPED(name) name##_int8
#include "kernels/ref/reduce.tpl.h"
#undef real
#undef TYPED

#define real uint8_t
#define TYPED(name) name##_uint8
#include "kernels/ref/reduce.tpl.h"
#undef real
#undef TYPED
#undef REAL_IS_INTEGER
#pragma pop_macro("MX_VECTORIZED")

#define MX_TEMPLATE "kernels/ref/reduce.tpl.h"
#define MX_TEMPLATE_INT64
#include "kernels/each_real.h"

static int run_reduce(const mx_call *call) {
  mx_reduction job;
  mx_reduction_describe(&job, call);
  mx_dtype dtype = call->in[0]->dtype;
  return dtype == MX_INT8    ? reduce_int8(&job)
         : dtype == MX_UINT8 ? reduce_uint8(&job)
                             : MX_BY_WIDE(dtype, reduce)(&job);
}

const mx_kernel mx_ref_reduce = {
    MX_REALS | MX_ONLY(MX_INT64) | MX_ONLY(MX_INT8) | MX_ONLY(MX_UINT8), .run = run_reduce};
