// Matrix products on oneDNN, in float32. It shares mid-sized products among threads better than
// OpenBLAS, and has a path of its own for a matrix times a vector. Small ones stay with OpenBLAS.
#include "kernels/matmul.h"

#include <limits.h>
#include <oneapi/dnnl/dnnl.h>
#include <string.h>

// Multiplications. OpenBLAS has a faster kernel up to here, and a new plan costs a millisecond.
enum { LARGEST_SMALL_PRODUCT = 1000000, LARGEST_SMALL_VECTOR_PRODUCT = 65536 };
// oneDNN computes some byte offsets in 32 bits.
enum { MOST_ELEMENTS = INT_MAX / 4 };

typedef struct {
  mx_object object;
  dnnl_engine_t engine;
  dnnl_primitive_desc_t description;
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
  dnnl_primitive_desc_destroy(made->description);
  if (made->engine)
    dnnl_engine_destroy(made->engine);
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
static dnnl_primitive_desc_t choose(const mx_matmul *job, dnnl_engine_t engine) {
  dnnl_memory_desc_t lhs = matrices(job->batch, job->rows, job->depth, job->transpose_a);
  dnnl_memory_desc_t rhs = matrices(job->batch, job->depth, job->columns, job->transpose_b);
  dnnl_memory_desc_t product = matrices(job->batch, job->rows, job->columns, false);
  dnnl_primitive_attr_t options = NULL;
  dnnl_primitive_desc_t chosen = NULL;
  // With the scratchpad left to each call, threads can share the plan.
  if (lhs && rhs && product && dnnl_primitive_attr_create(&options) == dnnl_success &&
      dnnl_primitive_attr_set_scratchpad_mode(options, dnnl_scratchpad_mode_user) == dnnl_success)
    dnnl_matmul_primitive_desc_create(&chosen, engine, lhs, rhs, NULL, product, options);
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
  plan *made = mx_object_new(sizeof *made, destroy_plan);
  if (made && dnnl_engine_create(&made->engine, dnnl_cpu, 0) == dnnl_success &&
      (made->description = choose(&job, made->engine)) && is_tuned(made->description) &&
      dnnl_primitive_create(&made->multiply, made->description) == dnnl_success)
    return &made->object;
  mx_release(made);
  return NULL;
}

static const_dnnl_memory_desc_t layout_of(const plan *made, int argument) {
  return dnnl_primitive_desc_query_md(made->description, dnnl_query_exec_arg_md, argument);
}

static int run(const mx_call *call) {
  const plan *made = (const plan *)call->state;
  void *scratchpad = mx_scratch(dnnl_memory_desc_get_size(layout_of(made, DNNL_ARG_SCRATCHPAD)));
  if (!scratchpad)
    return -1;
  void *data[] = {call->in[0]->data, call->in[1]->data, call->out[0]->data, scratchpad};
  dnnl_exec_arg_t bound[] = {
      {DNNL_ARG_SRC}, {DNNL_ARG_WEIGHTS}, {DNNL_ARG_DST}, {DNNL_ARG_SCRATCHPAD}};
  dnnl_stream_t stream = NULL;
  dnnl_status_t status = dnnl_stream_create(&stream, made->engine, dnnl_stream_default_flags);
  for (int i = 0; i < MX_COUNT(bound) && status == dnnl_success; i++)
    status =
        dnnl_memory_create(&bound[i].memory, layout_of(made, bound[i].arg), made->engine, data[i]);
  if (status == dnnl_success)
    status = dnnl_primitive_execute(made->multiply, stream, MX_COUNT(bound), bound);
  if (status == dnnl_success)
    status = dnnl_stream_wait(stream);
  for (int i = 0; i < MX_COUNT(bound); i++)
    dnnl_memory_destroy(bound[i].memory);
  dnnl_stream_destroy(stream);
  return status == dnnl_success ? 0
                                : mx_fail("oneDNN's product failed with status %d", (int)status);
}

const mx_kernel mx_onednn_matmul = {MX_ONLY(MX_FLOAT32), accepts, prepare, run};
