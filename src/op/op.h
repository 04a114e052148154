// What an operator is. The generator makes one constant mx_op from each entry of spec/ops;
// docs/spec.md describes the entries.
#pragma once

#include "array/array.h"

typedef struct mx_op mx_op;
typedef struct mx_builder mx_builder;
typedef struct mx_kernel mx_kernel;
typedef struct mx_map mx_map;

// Each type's C form, and how it holds None.
typedef enum {
  MX_PARAM_INT,    // int64_t; MX_NONE
  MX_PARAM_BOOL,   // int64_t; MX_NONE
  MX_PARAM_FLOAT,  // double; NaN
  MX_PARAM_NUMBER, // mx_number
  MX_PARAM_SHAPE,  // mx_shape; ndim -1
  MX_PARAM_INTS,   // mx_ints
  MX_PARAM_FLOATS, // mx_floats
  MX_PARAM_DTYPE,  // mx_dtype; MX_DTYPE_UNKNOWN
  MX_PARAM_CHOICE, // const char *, one of `choices`; NULL
  MX_PARAM_STRING, // const char *; NULL
  MX_PARAM_DEVICE, // mx_device; MX_DEVICE_UNSET
} mx_param_type;

typedef struct {
  double *items;
  int count;
} mx_floats;

typedef struct {
  const char *name;
  mx_param_type type;
  size_t offset;
  bool required, nullable;
  bool bounded; // whether [low, high] limits the value, or each of its items
  double low, high;
  const char *const *choices; // ends with NULL
} mx_param;

// An input or output. A variadic one comes last and stands for all the remaining arrays.
typedef struct {
  const char *name;
  // The common dtype T, any dtype, or one that follows from T and the parameters.
  enum { MX_TYPED_COMMON, MX_TYPED_FREE, MX_TYPED_BY_RULE } typing;
  mx_dtype (*dtype)(mx_builder *b, const void *params, mx_dtype common);
  bool (*present)(mx_builder *b, const void *params); // NULL if always
  bool mutated;
  bool shares_output; // the kernel works when the first output is this same memory
  const char *init;   // the __init__ attribute of a variable that feeds it
} mx_port;

// One use of an operator. An optional input that is absent is NULL.
typedef struct mx_call {
  const mx_op *op;
  const void *params;
  mx_array *const *in;
  mx_array **out;
  int in_count, out_count;
  mx_object *state;  // what the kernel prepared; for a gradient, what the tape was given
  mx_random_key key; // for `random` operators
} mx_call;

// The inputs and then the outputs.
static inline mx_array *mx_call_operand(const mx_call *call, int index) {
  return index < call->in_count ? call->in[index] : call->out[index - call->in_count];
}

// What a gradient rule is given. It sets dx[i] where need[i], leaving NULL for zero.
typedef struct {
  mx_call call;  // arrays whose elements the rule does not use have no storage
  mx_array **dy; // NULL where zero
  const bool *need;
  mx_array **dx;
  bool last_use; // the node is freed after this pass
  // NULL, or for each input the watched gradient (array/watch.h) that dx will become, or NULL. A
  // rule that announces one before it returns clears it.
  const mx_array **destinations;
  // NULL, or for each input the gradient that dx will become, if it may be written at once; or
  // NULL.
  mx_array **buffers;
} mx_grad;

// Sets of ports have a bit for each.
#define MX_INPUT_BIT(port) (1U << (port))
#define MX_OUTPUT_BIT(port) (1U << (16 + (port)))

// The shape of array `index` of a port, given the ports in `uses`.
typedef struct {
  int port; // the outputs follow the inputs
  unsigned uses;
  mx_shape (*shape)(mx_builder *b, const mx_call *call, int64_t index);
} mx_deduction;

struct mx_op {
  const char *name;

  const mx_port *inputs, *outputs;
  int input_count, output_count;
  bool variadic;
  bool names_input; // a monitor sees its lone input under that name, and not as input0
  bool runs_graph;  // on the tape, its state is an mx_graph_run
  // NULL unless the outputs are variadic, or some are hidden from users.
  int64_t (*count_outputs)(mx_builder *b, const mx_call *call);
  int64_t (*count_visible)(mx_builder *b, const mx_call *call);

  const mx_param *params;
  int param_count;
  size_t params_size;
  const void *defaults;
  const mx_param *count_param;  // holds the number of inputs, if they vary
  const mx_param *device_param; // places an operator that has no inputs
  const mx_param *layout_param; // says that the first input and output are channels-last
  bool prefers_channels_last;

  unsigned dtypes; // what T may be
  bool same_shape; // all inputs and outputs have one shape
  bool broadcasts; // the outputs have the inputs' broadcast shape
  void (*shape)(mx_builder *b, const mx_call *call);
  const mx_deduction *deductions;
  int deduction_count;

  // The defining body is a view, a kernel or a composition. The map kernel runs `map`.
  bool view;
  const mx_kernel *kernel;
  mx_arrays (*compose)(mx_builder *b, const mx_call *call);
  const mx_map *map;
  const mx_kernel *const *fast, *const
                                    *gpu; // to try first, on the host and on a GPU; end with NULL

  // What serves a sparse input, if not dense copies. At most one is set.
  bool takes_sparse; // the composition
  bool keeps_zeros;  // the map, on the stored values, if it gives zero for zero
  mx_array *(*sparse)(mx_builder *b, const mx_call *call); // a formula, which declines with NULL
  bool (*lazy)(mx_builder *b,
               const mx_call *call); // an update, on its gradient's rows if this holds

  // A composition without a rule is differentiated through its parts.
  void (*grad)(mx_builder *b, const mx_grad *grad);
  const unsigned *grad_uses; // for each input port, the ports whose elements its gradient reads

  bool mutates, random;
  bool draws;   // it is random, or calls an operator that is
  bool dynamic; // the kernel decides its outputs' shapes, and allocates them

  mx_object *owner; // NULL unless it was made for one node: graph/made_op.h
};

typedef struct {
  const char *name; // an operator's own, or an alias
  const mx_op *op;
} mx_op_name;

// Generated. An operator's id is its index in mx_ops; mx_op_names is sorted.
extern const mx_op *const mx_ops[];
extern const mx_op_name mx_op_names[];
extern const int mx_op_count, mx_op_name_count;

// NULL, with an error, if there is none.
const mx_op *mx_op_find(const char *name);

static inline int mx_op_input_port(const mx_op *op, int index) {
  return MX_MIN(index, op->input_count - 1);
}

static inline int mx_op_output_port(const mx_op *op, int index) {
  return MX_MIN(index, op->output_count - 1);
}

// Whether the operator takes input `index` under these parameters.
bool mx_op_takes(const mx_op *op, const void *params, int index);

// How many outputs a call has, and how many of them users see; -1 on failure.
int mx_call_count_outputs(const mx_call *call);
int mx_call_count_visible(const mx_call *call);
