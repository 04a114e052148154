#include "kernels/onednn/primitive.h"

#include <pthread.h>

#include "op/kernel.h"

static dnnl_engine_t engine;

// op/kernel.c keeps the primitives that are used again. oneDNN's own cache, of 1,024 by default,
// would keep those that are not.
enum { RECENT_PRIMITIVES = 16 };

static void create_engine(void) {
  if (!getenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY") && !getenv("DNNL_PRIMITIVE_CACHE_CAPACITY"))
    dnnl_set_primitive_cache_capacity(RECENT_PRIMITIVES);
  if (dnnl_engine_create(&engine, dnnl_cpu, 0) != dnnl_success)
    engine = NULL;
}

dnnl_engine_t mx_onednn_engine(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_engine);
  return engine;
}

dnnl_primitive_attr_t mx_onednn_options(void) {
  dnnl_primitive_attr_t options = NULL;
  if (!mx_onednn_engine() || dnnl_primitive_attr_create(&options) != dnnl_success)
    return NULL;
  dnnl_primitive_attr_set_scratchpad_mode(options, dnnl_scratchpad_mode_user);
  return options;
}

dnnl_primitive_t mx_onednn_primitive(dnnl_primitive_desc_t chosen) {
  dnnl_primitive_t primitive = NULL;
  if (chosen && dnnl_primitive_create(&primitive, chosen) != dnnl_success)
    primitive = NULL;
  dnnl_primitive_desc_destroy(chosen);
  return primitive;
}

dnnl_primitive_t mx_onednn_reorder(const_dnnl_memory_desc_t from, const_dnnl_memory_desc_t to) {
  dnnl_primitive_attr_t options = mx_onednn_options();
  dnnl_primitive_desc_t chosen = NULL;
  if (options && from && to)
    dnnl_reorder_primitive_desc_create(&chosen, from, engine, to, engine, options);
  dnnl_primitive_attr_destroy(options);
  return mx_onednn_primitive(chosen);
}

const_dnnl_memory_desc_t mx_onednn_layout(const_dnnl_primitive_t primitive, int argument) {
  const_dnnl_primitive_desc_t chosen = NULL;
  dnnl_primitive_get_primitive_desc(primitive, &chosen);
  return dnnl_primitive_desc_query_md(chosen, dnnl_query_exec_arg_md, argument);
}

int mx_onednn_run(const_dnnl_primitive_t primitive, const mx_onednn_argument *given, int count) {
  enum { MOST_ARGUMENTS = 8 };
  size_t bytes = dnnl_memory_desc_get_size(mx_onednn_layout(primitive, DNNL_ARG_SCRATCHPAD));
  int mark = mx_scratch_mark(), bound_count = 0;
  mx_onednn_argument scratchpad = {DNNL_ARG_SCRATCHPAD, bytes ? mx_scratch(bytes) : NULL};
  MX_TRY(bytes && !scratchpad.data);
  dnnl_exec_arg_t bound[MOST_ARGUMENTS + 1];
  dnnl_stream_t stream = NULL;
  dnnl_status_t status = dnnl_stream_create(&stream, engine, dnnl_stream_default_flags);
  for (int i = 0; status == dnnl_success && i <= count; i++) {
    const mx_onednn_argument *next = i < count ? &given[i] : &scratchpad;
    if (!next->data)
      continue;
    bound[bound_count].arg = next->name;
    status = dnnl_memory_create(&bound[bound_count].memory, mx_onednn_layout(primitive, next->name),
                                engine, next->data);
    bound_count += status == dnnl_success;
  }
  if (status == dnnl_success)
    status = dnnl_primitive_execute(primitive, stream, bound_count, bound);
  if (status == dnnl_success)
    status = dnnl_stream_wait(stream);
  for (int i = 0; i < bound_count; i++)
    dnnl_memory_destroy(bound[i].memory);
  dnnl_stream_destroy(stream);
  mx_scratch_rewind(mark);
  return status == dnnl_success ? 0 : mx_fail("oneDNN failed with status %d", (int)status);
}
