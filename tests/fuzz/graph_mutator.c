// Changes to a graph that leave it JSON, and mostly a graph, so that they reach inference.
#include <jansson.h>

#include "fuzz.h"
#include "op/op.h"

static const char *const numbers[] = {"0",
                                      "1",
                                      "2",
                                      "3",
                                      "-1",
                                      "-2",
                                      "-3",
                                      "-4",
                                      "5",
                                      "16",
                                      "17",
                                      "0.5",
                                      "255",
                                      "4096",
                                      "2147483647",
                                      "4294967296",
                                      "4611686018427387904",
                                      "9223372036854775807",
                                      "-9223372036854775807",
                                      "nan",
                                      "inf",
                                      "None"};
static const char *const notes[] = {"__shape__", "__dtype__", "__storage_type__", "__init__",
                                    "weight_lr_mult"};

static size_t below(unsigned *state, size_t count) {
  return count ? (size_t)rand_r(state) % count : 0;
}

static json_t *any_item(unsigned *state, json_t *list) {
  return json_array_get(list, below(state, json_array_size(list)));
}

static const char *any_key(unsigned *state, json_t *object) {
  void *at = json_object_iter(object);
  for (size_t left = below(state, json_object_size(object)); left; left--)
    at = json_object_iter_next(object, at);
  return json_object_iter_key(at);
}

// Mostly one of the first few, which operators accept.
static const char *any_number(unsigned *state) {
  return numbers[below(state, below(state, 2) ? 5 : MX_COUNT(numbers))];
}

// A number, a list of them, or the old text with some bytes changed.
static json_t *new_text(unsigned *state, const char *old) {
  char text[512] = "(";
  size_t length = 1;
  old = old ? old : "";
  switch (below(state, *old ? 4 : 2)) {
  case 0:
    return json_string(any_number(state));
  case 1:
    for (size_t left = below(state, below(state, 8) ? 6 : 18); left; left--)
      length += snprintf(text + length, sizeof text - length, "%s,", any_number(state));
    return json_sprintf("%s)", text);
  case 2: { // one item of a list
    const char *item = old + below(state, strlen(old));
    item += strcspn(item, "-0123456789");
    return json_sprintf("%.*s%s%s", (int)(item - old), old, any_number(state),
                        item + strcspn(item, ",)]"));
  }
  default:
    length = MX_MIN(strlen(old), sizeof text);
    memcpy(text, old, length);
    return json_stringn(text, LLVMFuzzerMutate((uint8_t *)text, length, sizeof text));
  }
}

static void change_attribute(unsigned *state, json_t *node) {
  if (!json_object_get(node, "attrs"))
    json_object_set_new(node, "attrs", json_object());
  json_t *attributes = json_object_get(node, "attrs");
  const char *name = json_string_value(json_object_get(node, "op"));
  const mx_op *op = name ? mx_op_find(name) : NULL;
  const mx_param *param = op && op->param_count ? &op->params[below(state, op->param_count)] : NULL;
  const char *key = any_key(state, attributes);
  if (key && !below(state, 8)) {
    json_object_del(attributes, key);
  } else if (param && param->choices) {
    size_t count = 0;
    while (param->choices[count])
      count++;
    json_object_set_new(attributes, param->name, json_string(param->choices[below(state, count)]));
  } else {
    key = param ? param->name : key && below(state, 4) ? key : notes[below(state, MX_COUNT(notes))];
    json_object_set_new(attributes, key,
                        new_text(state, json_string_value(json_object_get(attributes, key))));
  }
}

static json_t *any_entry(unsigned *state, size_t nodes) {
  return json_pack("[ii]", (int)below(state, nodes), (int)below(state, below(state, 4)));
}

static void rewire(unsigned *state, json_t *entries, size_t nodes) {
  size_t place = below(state, json_array_size(entries)), way = below(state, 3);
  if (way != 0)
    json_array_remove(entries, place);
  if (way != 1)
    json_array_insert_new(entries, place, any_entry(state, nodes));
}

// A copy of a node, which reads one of the others and is a further output.
static void append_copy(unsigned *state, json_t *graph, json_t *node) {
  json_t *nodes = json_object_get(graph, "nodes"), *copy = json_deep_copy(node);
  json_t *inputs = json_object_get(copy, "inputs");
  size_t count = json_array_size(nodes);
  json_array_set_new(inputs, below(state, json_array_size(inputs)), any_entry(state, count));
  json_array_append_new(nodes, copy);
  json_array_append_new(json_object_get(graph, "heads"), json_pack("[ii]", (int)count, 0));
}

static void change_graph(unsigned *state, json_t *graph) {
  json_t *nodes = json_object_get(graph, "nodes");
  size_t count = json_array_size(nodes), index = below(state, count);
  json_t *node = json_array_get(nodes, index), *subgraphs = json_object_get(node, "subgraphs");
  if (subgraphs && below(state, 2)) {
    change_graph(state, any_item(state, subgraphs));
    return;
  }
  switch (below(state, 16)) {
  case 0:
    json_object_set_new(node, "op", json_string(mx_ops[below(state, mx_op_count)]->name));
    json_object_del(node, "attrs");
    break;
  case 1:
    rewire(state, json_object_get(node, "inputs"), index);
    break;
  case 2:
    rewire(state, json_object_get(graph, "heads"), count);
    break;
  case 3:
    append_copy(state, graph, node);
    break;
  case 4:
    json_object_set_new(node, "control_deps", json_pack("[i]", (int)below(state, count)));
    break;
  case 5: // of the graph, it may be the version
    node = below(state, 2) ? node : graph;
    json_object_del(node, any_key(state, node));
    break;
  default:
    change_attribute(state, node);
  }
}

size_t fuzz_mutate_graph(char *data, size_t size, size_t room, unsigned seed) {
  json_t *graph = json_loadb(data, size, 0, NULL);
  if (!graph)
    return 0;
  change_graph(&seed, graph);
  size_t length = json_dumpb(graph, NULL, 0, JSON_COMPACT);
  length = length <= room ? json_dumpb(graph, data, room, JSON_COMPACT) : 0;
  json_decref(graph);
  return length;
}
