// Making and running oneDNN's primitives. Each call brings its own scratchpad, so threads can share
// them.
#pragma once

#include <oneapi/dnnl/dnnl.h>

// NULL if there is none.
dnnl_engine_t mx_onednn_engine(void);

// New attributes that leave the scratchpad to the caller, or NULL.
dnnl_primitive_attr_t mx_onednn_options(void);

// Consumes the description. NULL gives NULL.
dnnl_primitive_t mx_onednn_primitive(dnnl_primitive_desc_t chosen);

// A primitive that moves elements between layouts, or NULL.
dnnl_primitive_t mx_onednn_reorder(const_dnnl_memory_desc_t from, const_dnnl_memory_desc_t to);

const_dnnl_memory_desc_t mx_onednn_layout(const_dnnl_primitive_t primitive, int argument);

typedef struct {
  int name;
  void *data; // NULL to leave the argument out
} mx_onednn_argument;

// Takes up to 8 arguments, each in the layout that the primitive has for it.
int mx_onednn_run(const_dnnl_primitive_t primitive, const mx_onednn_argument *given, int count);

// Runs a primitive from mx_onednn_reorder.
static inline int mx_onednn_move(const_dnnl_primitive_t reorder, const void *from, void *to) {
  return mx_onednn_run(reorder,
                       (mx_onednn_argument[]){{DNNL_ARG_FROM, (void *)from}, {DNNL_ARG_TO, to}}, 2);
}
