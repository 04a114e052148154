// Matrix products on oneDNN, in float32. It shares mid-sized products among threads better than
// OpenBLAS, and has a path of its own for a matrix times a vector. Small ones stay with OpenBLAS.
#include "kernels/matmul.h"

#include <limits.h>
#include <string.h>

#include "kernels/onednn/primitive.h"

// Multiplications. OpenBLAS has a faster kernel up to here, and a new plan costs a millisecond.
enum { LARGEST_SMALL_PRODUCT = 1000000, LARGEST_SMALL_VECTOR_PRODUCT = 65536 };
// oneDNN computes some byte offsets in 32 bits.
enum { MOST_ELEMENTS = INT_MAX / 4 };

typedef struct {
  mx_object object;
  dnnl_primitive_t multiply;
} plan;

static bool accepts(const mx_call *call) {
  mx_matmul job = mx_matmul_describe(call);
  if (mx_array_size(call->in[0]) > MOST_ELEMENTS || mx_array_size(call->in[1]) > MOST_ELEMENTS ||
      mx_array_size(call->out[0]) > MOST_ELEMENTS)
    return false;
  bool by_vector = (job.rows == 1) != (job.columns == 1);
  return job.rows * job.columns * job.depth >
         (by_vector ? LARGEST_SMALL_VECTOR_PRODUCT : LARGEST_SMALL_PRODUCT);
}

static void destroy_plan(void *self) {
  plan *made = self;
  dnnl_primitive_destroy(made->multiply);
  free(made);
}

// NULL on failure.
static dnnl_memory_desc_t matrices(int64_t batch, int64_t rows, int64_t columns, bool transposed) {
  dnnl_memory_desc_t layout = NULL;
  dnnl_memory_desc_create_with_tag(&layout, 3, (dnnl_dims_t){batch, rows, columns}, dnnl_f32,
                                   transposed ? dnnl_acb : dnnl_abc);
  return layout;
}

// oneDNN's choice of implementation, or NULL.
static dnnl_primitive_desc_t choose(const mx_matmul *job) {
  dnnl_memory_desc_t lhs = matrices(job->batch, job->rows, job->depth, job->transpose_a);
  dnnl_memory_desc_t rhs = matrices(job->batch, job->depth, job->columns, job->transpose_b);
  dnnl_memory_desc_t product = matrices(job->batch, job->rows, job->columns, false);
  dnnl_primitive_attr_t options = mx_onednn_options();
  dnnl_primitive_desc_t chosen = NULL;
  if (lhs && rhs && product && options)
    dnnl_matmul_primitive_desc_create(&chosen, mx_onednn_engine(), lhs, rhs, NULL, product,
                                      options);
  dnnl_primitive_attr_destroy(options);
  dnnl_memory_desc_destroy(lhs);
  dnnl_memory_desc_destroy(rhs);
  dnnl_memory_desc_destroy(product);
  return chosen;
}

// Whether it is machine code made for these sizes. oneDNN's fallbacks are slower than OpenBLAS.
static bool is_tuned(const_dnnl_primitive_desc_t chosen) {
  const char *name = "";
  dnnl_primitive_desc_query(chosen, dnnl_query_impl_info_str, 0, (void *)&name);
  return strncmp(name, "brg", strlen("brg")) == 0;
}

static mx_object *prepare(const mx_call *call) {
  mx_matmul job = mx_matmul_describe(call);
  dnnl_primitive_desc_t chosen = choose(&job);
  plan *made = chosen && is_tuned(chosen) ? mx_object_new(sizeof *made, destroy_plan) : NULL;
  if (!made)
    dnnl_primitive_desc_destroy(chosen);
  else if ((made->multiply = mx_onednn_primitive(chosen)))
    return &made->object;
  mx_release(made);
  return NULL;
}

static int run(const mx_call *call) {
  mx_onednn_argument arguments[] = {{DNNL_ARG_SRC, call->in[0]->data},
                                    {DNNL_ARG_WEIGHTS, call->in[1]->data},
                                    {DNNL_ARG_DST, call->out[0]->data}};
  return mx_onednn_run(((const plan *)call->state)->multiply, arguments, MX_COUNT(arguments));
}

const mx_kernel mx_onednn_matmul = {MX_ONLY(MX_FLOAT32), accepts, prepare, run};
