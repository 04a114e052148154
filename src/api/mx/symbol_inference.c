// MXSymbolInferShape* and MXSymbolInferType*.
#include "api/mx/results.h"
#include "api/mx/variables.h"

enum { ARGUMENTS, OUTPUTS, AUXILIARY_STATES, PARTS };

// The results of one part, in the thread's buffer.
typedef struct {
  int count;
  const int *codes; // the numbers of axes, or the dtypes
  const void **sizes;
} part;

// Splits results that lie in the order: arguments, auxiliary states, outputs.
static void split(const mx_c_variables *variables, const int *codes, const void **sizes,
                  part parts[PARTS]) {
  const int starts[PARTS] = {0, variables->count, variables->argument_count};
  const int counts[PARTS] = {variables->argument_count, variables->graph.symbol->heads.count,
                             variables->count - variables->argument_count};
  for (int i = 0; i < PARTS; i++)
    parts[i] = (part){counts[i], codes + starts[i], sizes ? sizes + starts[i] : NULL};
}

static int give_shapes(const mx_c_variables *variables, mx_shapes inputs, mx_shapes outputs,
                       mx_c_width width, part parts[PARTS]) {
  int count = inputs.count + outputs.count;
  typedef int64_t row[MX_MAX_DIMS];
  row *rows =
      mx_c_keep(MX_C_INFERRED_SHAPES, mx_alloc(count, sizeof(row) + sizeof(void *) + sizeof(int)));
  if (!rows)
    return -1;
  const void **sizes = (const void **)(rows + count);
  int *ndims = (int *)(sizes + count);
  for (int i = 0; i < count; i++) {
    mx_ints shape =
        i < inputs.count ? inputs.items[variables->order[i]] : outputs.items[i - inputs.count];
    ndims[i] = width == MX_C_UINT32 ? MX_MAX(shape.count, 0) : shape.count;
    sizes[i] = rows[i];
    MX_TRY(mx_c_write_sizes(shape.items, shape.count, width, rows[i]));
  }
  split(variables, ndims, sizes, parts);
  return 0;
}

static void free_shapes(mx_shapes shapes) {
  for (int i = 0; i < shapes.count; i++)
    free(shapes.items[i].items);
  free(shapes.items);
}

static int infer_shapes(mx_symbol *symbol, const mx_c_shapes *given, part parts[PARTS],
                        bool *complete) {
  mx_c_variables variables;
  mx_shapes known = {0}, inputs, outputs;
  int status = mx_c_variables_open(&variables, symbol) ||
               (given->names && mx_c_check_names(&variables.graph, given->names, given->count)) ||
               mx_c_state_shapes(&variables, given) ||
               !(known.items = MX_NEW(mx_ints, variables.count));
  for (; !status && known.count < variables.count; known.count++) {
    mx_shape *shape = &variables.bindings[known.count].shape;
    known.items[known.count] = (mx_ints){shape->dim, shape->ndim};
  }
  status = status || mx_api_symbol_infer_shapes(symbol, known, &inputs, &outputs, complete);
  if (!status) {
    status = give_shapes(&variables, inputs, outputs, given->size_width, parts);
    free_shapes(inputs);
    free_shapes(outputs);
  }
  free(known.items);
  mx_c_variables_close(&variables);
  return status ? -1 : 0;
}

// Each part has three results: its length, and the number of axes and the sizes of each shape.
#define RESULTS(part, Count, Axes, Size) \
  Count *part##_shape_size, const Axes **part##_shape_ndim, const Size ***part##_shape_data
#define NEED_RESULTS(part) MX_NEED(part##_shape_size, part##_shape_ndim, part##_shape_data)
#define GIVE_RESULTS(part, from) \
  *part##_shape_size = (from).count; \
  *part##_shape_ndim = (const void *)(from).codes; \
  *part##_shape_data = (void *)(from).sizes

// The functions come in three widths, each with a partial form.
#define DEFINE_INFER_SHAPE(name, partial, Start, Count, Axes, Size) \
  int name(SymbolHandle sym, uint32_t num_args, const char **keys, const Start *arg_ind_ptr, \
           const Size *arg_shape_data, RESULTS(in, Count, Axes, Size), \
           RESULTS(out, Count, Axes, Size), RESULTS(aux, Count, Axes, Size), int *complete) { \
    NEED_RESULTS(in); \
    NEED_RESULTS(out); \
    NEED_RESULTS(aux); \
    MX_NEED(complete); \
    mx_c_shapes given = {num_args,        keys, arg_ind_ptr, arg_shape_data, MX_C_WIDTH(Start), \
                         MX_C_WIDTH(Size)}; \
    part parts[PARTS]; \
    bool all_known; \
    MX_TRY(infer_shapes(sym, &given, parts, &all_known)); \
    GIVE_RESULTS(in, parts[ARGUMENTS]); \
    GIVE_RESULTS(out, parts[OUTPUTS]); \
    GIVE_RESULTS(aux, parts[AUXILIARY_STATES]); \
    *complete = all_known || (partial); \
    return 0; \
  }

DEFINE_INFER_SHAPE(MXSymbolInferShape, false, uint32_t, uint32_t, uint32_t, uint32_t)
DEFINE_INFER_SHAPE(MXSymbolInferShapePartial, true, uint32_t, uint32_t, uint32_t, uint32_t)
DEFINE_INFER_SHAPE(MXSymbolInferShapeEx, false, uint32_t, uint32_t, int, int)
DEFINE_INFER_SHAPE(MXSymbolInferShapePartialEx, true, uint32_t, uint32_t, int, int)
DEFINE_INFER_SHAPE(MXSymbolInferShapeEx64, false, int64_t, size_t, int, int64_t)
DEFINE_INFER_SHAPE(MXSymbolInferShapePartialEx64, true, int64_t, size_t, int, int64_t)

static int infer_dtypes(const mx_c_variables *variables, part parts[PARTS], bool *complete) {
  mx_ints known = {MX_NEW(int64_t, variables->count), variables->count}, inputs, outputs;
  for (int i = 0; known.items && i < known.count; i++)
    known.items[i] = variables->bindings[i].dtype;
  int status = !known.items || mx_api_symbol_infer_dtypes(variables->graph.symbol, known, &inputs,
                                                          &outputs, complete);
  free(known.items);
  MX_TRY(status);
  int count = inputs.count + outputs.count;
  int *dtypes = mx_c_keep(MX_C_INFERRED_DTYPES, MX_NEW(int, count));
  for (int i = 0; dtypes && i < count; i++)
    dtypes[i] =
        i < inputs.count ? inputs.items[variables->order[i]] : outputs.items[i - inputs.count];
  if (dtypes)
    split(variables, dtypes, NULL, parts);
  free(inputs.items);
  free(outputs.items);
  return dtypes ? 0 : -1;
}

int MXSymbolInferType(SymbolHandle sym, uint32_t num_args, const char **keys,
                      const int *arg_type_data, uint32_t *in_type_size, const int **in_type_data,
                      uint32_t *out_type_size, const int **out_type_data, uint32_t *aux_type_size,
                      const int **aux_type_data, int *complete) {
  MX_NEED(in_type_size, in_type_data, out_type_size, out_type_data, aux_type_size, aux_type_data,
          complete);
  mx_c_variables variables;
  part parts[PARTS];
  bool all_known;
  int status = mx_c_variables_open(&variables, sym) ||
               (keys && mx_c_check_names(&variables.graph, keys, num_args)) ||
               mx_c_state_dtypes(&variables, num_args, keys, arg_type_data) ||
               infer_dtypes(&variables, parts, &all_known);
  mx_c_variables_close(&variables);
  MX_TRY(status);
  *in_type_size = parts[ARGUMENTS].count;
  *in_type_data = parts[ARGUMENTS].codes;
  *out_type_size = parts[OUTPUTS].count;
  *out_type_data = parts[OUTPUTS].codes;
  *aux_type_size = parts[AUXILIARY_STATES].count;
  *aux_type_data = parts[AUXILIARY_STATES].codes;
  *complete = all_known;
  return 0;
}

int MXSymbolInferTypePartial(SymbolHandle sym, uint32_t num_args, const char **keys,
                             const int *arg_type_data, uint32_t *in_type_size,
                             const int **in_type_data, uint32_t *out_type_size,
                             const int **out_type_data, uint32_t *aux_type_size,
                             const int **aux_type_data, int *complete) {
  MX_TRY(MXSymbolInferType(sym, num_args, keys, arg_type_data, in_type_size, in_type_data,
                           out_type_size, out_type_data, aux_type_size, aux_type_data, complete));
  *complete = true;
  return 0;
}
