# The two products of multi-head attention, on projections of the shape (steps, batch, width). The
# last axis holds each head in turn, and a head holds its parts in turn: query, key, value.

- function: "head_width(name: string, shape: shape, heads: int, parts: int) -> int"
  doc: The size of one part of one head.
  body: |
    fits = len(shape) == 3 and shape[2] % (heads * parts) == 0
    require(fits, f"{name} has shape {shape}, but must be (steps, batch, width), with a width that is a multiple of {parts} times heads={heads}")
    shape[2] // (heads * parts)

- function: "head_part(name: string, data: tensor, heads: int, parts: int, part: int) -> tensor"
  doc: One part of every head, as (batch * heads, steps, size).
  body: |
    size = head_width(name, data.shape, heads, parts)
    by_head = view(data, [data.shape[0], data.shape[1] * heads, parts * size])
    permute(slab(by_head, 2, part * size, size), [1, 0, 2])

- function: "as_head_part(data: tensor, shape: shape, parts: int, part: int) -> tensor"
  doc: The transpose of head_part, for an array of `shape`.
  body: |
    by_head = zeros([shape[0], data.shape[0], parts * data.shape[2]], data.dtype)
    view(_window_put(by_head, permute(data, [1, 0, 2]), begin=[0, 0, part * data.shape[2]], step=[1, 1, 1]), shape)

- function: "scores_shape(queries: shape, keys: shape, heads: int, query_parts: int, key_parts: int) -> shape"
  doc: The shape of the scores, once all sizes are checked.
  body: |
    same = head_width("queries", queries, heads, query_parts) == head_width("keys", keys, heads, key_parts)
    require(same and queries[1] == keys[1], f"queries of shape {queries} and keys of shape {keys} differ in their batch or in a head's size")
    [queries[1] * heads, queries[0], keys[0]]

- name: _head_scores
  doc: >
    The product of each query and each key of a head, over the root of their size. A query is a
    head's first part, and a key its last but one.
  private: true
  inputs: [queries, keys]
  params:
    <<: &heads
      heads: int in 1.. | The number of heads.
    query_parts: int in 1..3 | The parts of a head in `queries`.
    key_parts: int in 2..3 | The parts of a head in `keys`.
  accepts: floats
  fast: [cpu.head_scores]
  shape: scores_shape(queries.shape, keys.shape, heads, query_parts, key_parts)
  compose: |
    scores_shape(queries.shape, keys.shape, heads, query_parts, key_parts)
    scaled = _contrib_div_sqrt_dim(head_part("queries", queries, heads, query_parts, 0))
    _matmul(scaled, head_part("keys", keys, heads, key_parts, key_parts - 2), transpose_b=True)
  grad:
    queries: |
      sums = _matmul(dy, head_part("keys", keys, heads, key_parts, key_parts - 2))
      as_head_part(_contrib_div_sqrt_dim(sums), queries.shape, query_parts, 0)
    keys: |
      sums = _matmul(dy, head_part("queries", queries, heads, query_parts, 0), transpose_a=True)
      as_head_part(_contrib_div_sqrt_dim(sums), keys.shape, key_parts, key_parts - 2)
  cases: [{queries: [3, 2, 24], keys: [4, 2, 16], heads: 2, query_parts: 3, key_parts: 2}]

- function: "sums_shape(attention: shape, values: shape, heads: int, parts: int) -> shape"
  doc: The shape of the weighted sums, once all sizes are checked.
  body: |
    size = head_width("values", values, heads, parts)
    fits = len(attention) == 3 and attention[0] == values[1] * heads and attention[2] == values[0]
    require(fits, f"attention has shape {attention}, but must be ({values[1] * heads}, queries, {values[0]})")
    [attention[1], values[1], heads * size]

- name: _head_sums
  doc: The weighted sums of each head's values, which are its last part, as (steps, batch, heads * size).
  private: true
  inputs: [attention, values]
  params:
    <<: *heads
    parts: int in 1..3 | The parts of a head in `values`.
  accepts: floats
  fast: [cpu.head_sums]
  shape: sums_shape(attention.shape, values.shape, heads, parts)
  compose: |
    shape = sums_shape(attention.shape, values.shape, heads, parts)
    view(permute(_matmul(attention, head_part("values", values, heads, parts, parts - 1)), [1, 0, 2]), shape)
  grad:
    let: by_head = head_part("dy", dy, heads, 1, 0)
    attention: _matmul(by_head, head_part("values", values, heads, parts, parts - 1), transpose_b=True)
    values: as_head_part(_matmul(attention, by_head, transpose_a=True), values.shape, parts, parts - 1)
  cases: [{attention: [4, 3, 5], values: [5, 2, 16], heads: 2, parts: 2}]

- name: _contrib_interleaved_matmul_selfatt_qk
  doc: >
    The scores of self-attention, as (batch * heads, steps, steps): the product of each query and
    each key, over the root of their size. The input is (steps, batch, heads * 3 * size).
  inputs: [queries_keys_values]
  names_input: true
  params: *heads
  accepts: floats
  compose: |
    head_width("queries_keys_values", queries_keys_values.shape, heads, 3)
    _head_scores(queries_keys_values, queries_keys_values, heads=heads, query_parts=3, key_parts=3)
  examples: [{queries_keys_values: [[[1, 2, 0]], [[3, 4, 0]]], heads: 1, gives: [[[2, 4], [6, 12]]]}]
  cases: [{queries_keys_values: [3, 2, 24], heads: 2}]

- name: _contrib_interleaved_matmul_selfatt_valatt
  doc: >
    The values of self-attention, summed with the weights in `attention`, which is
    (batch * heads, steps, steps). The output is (steps, batch, heads * size).
  inputs: [queries_keys_values, attention]
  params: *heads
  accepts: floats
  deduce:
    attention: |
      shape = queries_keys_values.shape
      head_width("queries_keys_values", shape, heads, 3)
      [shape[1] * heads, shape[0], shape[0]]
  compose: _head_sums(attention, queries_keys_values, heads=heads, parts=3)
  examples: [{queries_keys_values: [[[0, 0, 2]], [[0, 0, 4]]], attention: [[[1, 0], [0.5, 0.5]]], heads: 1, gives: [[[2]], [[3]]]}]
  cases: [{queries_keys_values: [3, 2, 24], attention: [4, 3, 3], heads: 2}]

- name: _contrib_interleaved_matmul_encdec_qk
  doc: >
    The scores of attention from one sequence to another, as (batch * heads, queries, keys). The
    inputs are (queries, batch, heads * size) and (keys, batch, heads * 2 * size).
  inputs: [queries, keys_values]
  params: *heads
  accepts: floats
  deduce:
    keys_values: |
      size = head_width("queries", queries.shape, heads, 1)
      [-1, queries.shape[1], 2 * heads * size]
  compose: _head_scores(queries, keys_values, heads=heads, query_parts=1, key_parts=2)
  examples: [{queries: [[[3]]], keys_values: [[[1, 0]], [[2, 0]]], heads: 1, gives: [[[3, 6]]]}]
  cases: [{queries: [3, 2, 8], keys_values: [5, 2, 16], heads: 2}]

- name: _contrib_interleaved_matmul_encdec_valatt
  doc: >
    The values of another sequence, summed with the weights in `attention`, which is
    (batch * heads, queries, keys). The output is (queries, batch, heads * size).
  inputs: [keys_values, attention]
  params: *heads
  accepts: floats
  compose: _head_sums(attention, keys_values, heads=heads, parts=2)
  examples: [{keys_values: [[[0, 2]], [[0, 4]]], attention: [[[0.5, 0.5]]], heads: 1, gives: [[[3]]]}]
  cases: [{keys_values: [5, 2, 16], attention: [4, 3, 5], heads: 2}]
