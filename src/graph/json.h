// Symbols as MXNet's JSON. Reads every generation since 0.8, and writes what 1.9.1 writes.
#pragma once

#include "graph/graph.h"

// A wrong graph is refused with the place or the node at fault. `np_shape` says that NumPy's shape
// rules are on, so that a file saved without them must have its unknown sizes rewritten.
mx_symbol *mx_symbol_parse(const char *text, bool np_shape);
mx_symbol *mx_symbol_load(const char *path, bool np_shape);

// The caller frees the text. `np_shape` is 0, or the scope of NumPy's shape rules to record.
char *mx_symbol_format(mx_symbol *symbol, int np_shape);
int mx_symbol_save(mx_symbol *symbol, int np_shape, const char *path);
