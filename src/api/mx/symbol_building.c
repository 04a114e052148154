// Making symbols: variables, atomic symbols and their composition, groups, copies and files.
#include <string.h>

#include "api/mx/op_info.h"
#include "api/mx/results.h"
#include "api/mx/variables.h"
#include "base/destructors.h"
#include "graph/made_op.h"

// Nodes never change, so an operator that awaits its inputs is a draft of the node, without a name
// and on variables of its own. It answers queries as any symbol does, and composing replaces it.
typedef struct {
  mx_symbol symbol;
  bool is_draft;
  char *stated_count; // of variadic inputs, or NULL; the draft itself has one
  // An operator that takes subgraphs has no node, and so no outputs, until it is given them.
  const mx_op_info *awaited;
  mx_attributes attributes;
} atomic_symbol;

static void release_heads(const mx_symbol *symbol) {
  for (int i = 0; i < symbol->heads.count; i++)
    mx_release(symbol->heads.items[i].node);
  free(symbol->heads.items);
}

void mx_c_atomic_symbol_destroy(void *self) {
  release_heads(self);
  free(((atomic_symbol *)self)->stated_count);
  mx_attributes_free(&((atomic_symbol *)self)->attributes);
  free(self);
}

static atomic_symbol *as_draft(mx_symbol *symbol) {
  atomic_symbol *atomic =
      symbol->object.destroy == mx_c_atomic_symbol_destroy ? (atomic_symbol *)symbol : NULL;
  return atomic && atomic->is_draft ? atomic : NULL;
}

// Moves the outputs of `from`, which it consumes, into `to`. NULL fails.
static int take_heads(mx_symbol *to, mx_symbol *from) {
  if (!from)
    return -1;
  release_heads(to);
  to->heads = from->heads;
  memset(&from->heads, 0, sizeof from->heads);
  mx_release(from);
  return 0;
}

// Copies the attributes, with `count`, or with nothing, as the number of variadic inputs.
static int copy_attributes(const mx_op *op, const mx_attributes *from, const char *count,
                           mx_attributes *to) {
  for (int i = 0; i < from->count; i++)
    if (!op->count_param || strcmp(from->items[i].key, op->count_param->name) != 0)
      MX_TRY(mx_attributes_set(to, from->items[i].key, from->items[i].value));
  return count ? mx_attributes_set(to, op->count_param->name, count) : 0;
}

static int make_atomic(const mx_op *op, const mx_attributes *attributes, const char *count,
                       SymbolHandle *out) {
  mx_attributes uncounted = {0};
  atomic_symbol *atomic = mx_object_new(sizeof *atomic, mx_c_atomic_symbol_destroy);
  // Until it is composed, it has the fewest inputs that it may.
  int fewest = op->count_param && op->count_param->bounded ? (int)op->count_param->low : 0;
  mx_entry *open = MX_NEW(mx_entry, fewest);
  int status = !atomic || !open || (count && !(atomic->stated_count = mx_strdup(count))) ||
               copy_attributes(op, attributes, NULL, &uncounted) ||
               take_heads(&atomic->symbol,
                          mx_symbol_of(mx_node_create(op, "", &uncounted, open, fewest, false)));
  free(open);
  mx_attributes_free(&uncounted);
  if (status) {
    mx_release(atomic);
    return -1;
  }
  atomic->is_draft = true;
  *out = atomic;
  return 0;
}

static const char *count_in(const mx_op *op, const mx_attributes *attributes) {
  return op->count_param ? mx_attributes_get(attributes, op->count_param->name) : NULL;
}

static int make_made_atomic(const mx_op_info *info, const mx_attributes *attributes,
                            SymbolHandle *out) {
  if (!info->subgraph_count) {
    mx_made_op *made = mx_op_make(info->made_name, attributes, (mx_symbols){0}, 0);
    int status = made ? make_atomic(&made->op, attributes, NULL, out) : -1;
    mx_release(made);
    return status;
  }
  atomic_symbol *atomic = mx_object_new(sizeof *atomic, mx_c_atomic_symbol_destroy);
  if (!atomic || copy_attributes(&(mx_op){0}, attributes, NULL, &atomic->attributes)) {
    mx_release(atomic);
    return -1;
  }
  atomic->is_draft = true;
  atomic->awaited = info;
  *out = atomic;
  return 0;
}

int MXSymbolCreateAtomicSymbol(AtomicSymbolCreator creator, uint32_t num_param, const char **keys,
                               const char **vals, SymbolHandle *out) {
  MX_NEED(out);
  MX_NEED_ITEMS(keys, num_param);
  MX_NEED_ITEMS(vals, num_param);
  int id = mx_c_op_id(creator), status = id < 0;
  mx_attributes attributes = {0};
  for (uint32_t i = 0; !status && i < num_param; i++)
    status = mx_attributes_set(&attributes, keys[i], vals[i]);
  if (!status && id >= mx_op_count)
    status = make_made_atomic(creator, &attributes, out);
  else if (!status)
    status = make_atomic(mx_ops[id], &attributes, count_in(mx_ops[id], &attributes), out);
  mx_attributes_free(&attributes);
  return status ? -1 : 0;
}

int MXGenAtomicSymbolFromSymbol(SymbolHandle sym_handle, SymbolHandle *ret_sym_handle) {
  MX_NEED_SYMBOL(sym_handle);
  MX_NEED(ret_sym_handle);
  const mx_symbol *symbol = sym_handle;
  const atomic_symbol *draft = as_draft(sym_handle);
  if (draft && draft->awaited)
    return make_made_atomic(draft->awaited, &draft->attributes, ret_sym_handle);
  const mx_node *node = symbol->heads.count ? symbol->heads.items[0].node : NULL;
  for (int i = 1; i < symbol->heads.count; i++)
    node = symbol->heads.items[i].node == node ? node : NULL;
  if (!node || !node->op)
    return mx_fail("an atomic symbol can be made only from the outputs of one operator");
  return make_atomic(node->op, &node->attributes,
                     draft ? draft->stated_count : count_in(node->op, &node->attributes),
                     ret_sym_handle);
}

// The place of the input with this name, below `room`. Variadic ones are also arg0, arg1 and so on.
static int find_input(const mx_op *op, const char *key, int room) {
  for (int i = 0; i < op->input_count; i++)
    if (strcmp(op->inputs[i].name, key) == 0)
      return i;
  char *end = NULL;
  long place = op->variadic && strncmp(key, "arg", 3) == 0 ? strtol(key + 3, &end, 10) : -1;
  if (place >= 0 && place < room && end != key + 3 && !*end)
    return (int)place;
  return mx_fail("%s has no input named '%s'", op->name, key);
}

// Fills `inputs`, which has `room` items, and gives the number of places used.
static int gather_inputs(const mx_op *op, const char **keys, mx_symbols args, mx_entry *inputs,
                         int room) {
  int used = 0;
  for (int i = 0; i < args.count; i++) {
    int place = keys ? find_input(op, keys[i], room) : i;
    MX_TRY(place < 0);
    if (inputs[place].node)
      return mx_fail("input %d of %s is given twice", place, op->name);
    inputs[place] = args.items[i]->heads.items[0];
    used = MX_MAX(used, place + 1);
  }
  return used;
}

static mx_symbol *apply_draft(const atomic_symbol *draft, const char *name, const char **keys,
                              mx_symbols args) {
  const mx_node *node = draft->symbol.heads.items[0].node;
  int room = MX_MAX(args.count, node->op->input_count);
  mx_entry *inputs = MX_NEW(mx_entry, room);
  int used = inputs ? gather_inputs(node->op, keys, args, inputs, room) : -1;
  mx_attributes attributes = {0};
  mx_node *made = NULL;
  if (used >= 0 && !copy_attributes(node->op, &node->attributes, draft->stated_count, &attributes))
    made = mx_node_create(node->op, name, &attributes, inputs, used, !keys);
  mx_attributes_free(&attributes);
  free(inputs);
  return mx_symbol_of(made);
}

// The first of `args` are the subgraphs.
static mx_symbol *apply_awaited(const atomic_symbol *draft, const char *name, const char **keys,
                                mx_symbols args) {
  const mx_op_info *info = draft->awaited;
  int graphs = info->subgraph_count, count = args.count - graphs;
  if (keys || count < 0) {
    mx_error_set("%s takes %d subgraphs and then its inputs, without keys", info->made_name,
                 graphs);
    return NULL;
  }
  mx_builder owner = {0};
  mx_symbol **bodies = (mx_symbol **)mx_builder_alloc(&owner, graphs, sizeof(mx_symbol *));
  mx_entry *inputs = mx_builder_alloc(&owner, count, sizeof *inputs);
  for (int i = 0; !owner.failed && i < args.count; i++)
    if (i < graphs)
      bodies[i] = mx_builder_hold(&owner, mx_c_snapshot(args.items[i]));
    else
      inputs[i - graphs] = args.items[i]->heads.items[0];
  const mx_attributes *attributes = &draft->attributes;
  mx_made_op *made = NULL;
  if (!owner.failed)
    made = mx_op_make(info->made_name, attributes, (mx_symbols){bodies, graphs}, count);
  mx_node *node = made ? mx_node_create(&made->op, name, attributes, inputs, count, false) : NULL;
  mx_release(made);
  mx_builder_close(&owner);
  return mx_symbol_of(node);
}

// Fills in an entry for each variable. One that is not replaced stands for itself, and is not
// copied, since other symbols may share it.
static int gather_replacements(const mx_c_variables *variables, const char **keys, mx_symbols args,
                               mx_entry *entries) {
  const mx_graph *graph = &variables->graph;
  MX_TRY(mx_c_check_targets(variables, keys, args.count) ||
         (keys && mx_c_check_names(graph, keys, args.count)));
  for (int i = 0; i < variables->count; i++)
    entries[i] = (mx_entry){mx_graph_variable(graph, i)->node};
  for (int i = 0; i < args.count; i++)
    for (int at = -1; (at = mx_c_next_target(variables, keys, i, at + 1)) >= 0;)
      entries[at] = args.items[i]->heads.items[0];
  return 0;
}

static mx_symbol *replace_variables(mx_symbol *symbol, const char *name, const char **keys,
                                    mx_symbols args) {
  mx_c_variables variables;
  mx_entry *entries = NULL;
  mx_symbol *copy = NULL;
  if (!mx_c_variables_open(&variables, symbol) && (entries = MX_NEW(mx_entry, variables.count)) &&
      !gather_replacements(&variables, keys, args, entries))
    copy = mx_graph_copy(&variables.graph, entries, *name ? name : NULL, NULL);
  mx_c_variables_close(&variables);
  free(entries);
  return copy;
}

static int check_unshared(const mx_symbol *symbol) {
  if (symbol->object.references > 1)
    return mx_fail("the symbol cannot change while an executor or a CachedOp holds it");
  return 0;
}

int MXSymbolCompose(SymbolHandle sym, const char *name, uint32_t num_args, const char **keys,
                    SymbolHandle *args) {
  MX_NEED_SYMBOL(sym);
  MX_NEED_HANDLES(SYMBOL, args, num_args);
  if (keys)
    MX_NEED_ITEMS(keys, num_args);
  mx_symbol *symbol = sym;
  atomic_symbol *draft = as_draft(symbol);
  const mx_op_info *awaited = draft ? draft->awaited : NULL;
  if (!awaited && (!symbol->heads.count || !symbol->heads.items[0].node->op))
    return mx_fail("only the output of an operator can be composed");
  MX_TRY(check_unshared(symbol));
  mx_symbols given = {(mx_symbol **)args, (int)num_args};
  for (int i = awaited ? awaited->subgraph_count : 0; i < given.count; i++)
    if (given.items[i]->heads.count != 1)
      return mx_fail("args[%d] has %d outputs, where one is needed", i,
                     given.items[i]->heads.count);
  name = name ? name : "";
  MX_TRY(take_heads(symbol, awaited ? apply_awaited(draft, name, keys, given)
                            : draft ? apply_draft(draft, name, keys, given)
                                    : replace_variables(symbol, name, keys, given)));
  if (draft)
    draft->is_draft = false;
  return 0;
}

int MXSymbolCutSubgraph(SymbolHandle sym, SymbolHandle **inputs, int *input_size) {
  MX_NEED_SYMBOL(sym);
  MX_NEED(inputs, input_size);
  mx_symbol *symbol = sym, *inside = NULL, *outside = NULL;
  const mx_node *last = symbol->heads.count ? symbol->heads.items[0].node : NULL;
  const char *name = last ? mx_attributes_get(&last->attributes, "__subgraph_name__") : NULL;
  *input_size = 0;
  if (!name)
    return 0;
  MX_TRY(check_unshared(symbol) || mx_api_symbol_cut(symbol, name, &inside, &outside));
  void **found = MX_NEW(void *, outside->heads.count);
  int count = 0, status = found ? 0 : -1;
  while (!status && count < outside->heads.count)
    if (!(status = mx_api_symbol_output(outside, count, (mx_symbol **)&found[count])))
      count++;
  while (status && count)
    mx_release(found[--count]);
  *inputs = mx_c_keep(MX_C_SYMBOLS, found);
  *input_size = count;
  if (!status)
    take_heads(symbol, mx_retain(inside));
  mx_release(inside);
  mx_release(outside);
  return status;
}

int MXSymbolCreateVariable(const char *name, SymbolHandle *out) {
  MX_NEED(name, out);
  return mx_api_symbol_variable(name, (mx_strings){0}, (mx_symbol **)out);
}

int MXSymbolCreateGroup(uint32_t num_symbols, SymbolHandle *symbols, SymbolHandle *out) {
  MX_NEED(out);
  MX_NEED_HANDLES(SYMBOL, symbols, num_symbols);
  return mx_api_symbol_group((mx_symbols){(mx_symbol **)symbols, (int)num_symbols},
                             (mx_symbol **)out);
}

int MXSymbolFree(SymbolHandle symbol) {
  return mx_c_free(MX_C_SYMBOL, symbol);
}

int MXSymbolCopy(SymbolHandle symbol, SymbolHandle *out) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out);
  if (as_draft(symbol))
    return MXGenAtomicSymbolFromSymbol(symbol, out);
  return mx_api_symbol_copy(symbol, (mx_strings){0}, (mx_symbols){0}, "", (mx_symbol **)out);
}

int MXShallowCopySymbol(SymbolHandle src, SymbolHandle *out) {
  MX_NEED_SYMBOL(src);
  MX_NEED(out);
  return as_draft(src) ? MXSymbolCopy(src, out) : MXSymbolCreateGroup(1, &src, out);
}

int MXSymbolRemoveAmpCast(SymbolHandle sym_handle, SymbolHandle *ret_sym_handle) {
  MX_NEED_SYMBOL(sym_handle);
  MX_NEED(ret_sym_handle);
  return mx_api_symbol_without_amp_casts(sym_handle, (mx_symbol **)ret_sym_handle);
}

int MXSymbolGrad(SymbolHandle sym, uint32_t num_wrt, const char **wrt, SymbolHandle *out) {
  MX_NEED_SYMBOL(sym);
  MX_NEED(out);
  MX_NEED_ITEMS(wrt, num_wrt);
  return mx_fail("a symbol's gradient is not a symbol: bind it, and call MXExecutorBackward");
}

int MXSymbolGetOutput(SymbolHandle symbol, uint32_t index, SymbolHandle *out) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out);
  return mx_api_symbol_output(symbol, (int)MX_MIN(index, INT32_MAX), (mx_symbol **)out);
}

int MXSymbolGetInternals(SymbolHandle symbol, SymbolHandle *out) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out);
  return mx_api_symbol_internals(symbol, (mx_symbol **)out);
}

int MXSymbolGetChildren(SymbolHandle symbol, SymbolHandle *out) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out);
  return mx_api_symbol_children(symbol, (mx_symbol **)out);
}

int MXSymbolCreateFromFile(const char *fname, SymbolHandle *out) {
  MX_NEED(fname, out);
  return mx_api_symbol_load(fname, (mx_symbol **)out);
}

int MXSymbolCreateFromJSON(const char *json, SymbolHandle *out) {
  MX_NEED(json, out);
  return mx_api_symbol_parse(json, (mx_symbol **)out);
}

int MXSymbolSaveToFile(SymbolHandle symbol, const char *fname) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(fname);
  return mx_api_symbol_save(symbol, fname);
}

int MXSymbolSaveToJSON(SymbolHandle symbol, const char **out_json) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out_json);
  char *json;
  MX_TRY(mx_api_symbol_format(symbol, &json));
  return mx_c_give_text(MX_C_TEXT, json, out_json);
}
