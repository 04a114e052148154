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

- function: "attention_scores(queries: tensor, keys: tensor) -> tensor"
  doc: The scaled product of each query and each key of a head.
  body: _matmul(_contrib_div_sqrt_dim(queries), keys, transpose_b=True)

- function: "attended(attention: tensor, values: tensor, heads: int) -> tensor"
  doc: The weighted sums of each head's values, as (steps, batch, heads * size).
  body: |
    fits = attention.ndim == 3 and [attention.shape[0], attention.shape[2]] == values.shape[:2]
    require(fits, f"attention has shape {attention.shape}, but must be ({values.shape[0]}, queries, {values.shape[1]})")
    sums = permute(_matmul(attention, values), [1, 0, 2])
    view(sums, [sums.shape[0], sums.shape[1] // heads, heads * sums.shape[2]])

- name: _contrib_interleaved_matmul_selfatt_qk
  doc: >
    The scores of self-attention, as (batch * heads, steps, steps): the product of each query and
    each key, over the root of their size. The input is (steps, batch, heads * 3 * size).
  inputs: [queries_keys_values]
  params: &heads
    heads: int in 1.. | The number of heads.
  accepts: floats
  compose: |
    queries = head_part("queries_keys_values", queries_keys_values, heads, 3, 0)
    attention_scores(queries, head_part("queries_keys_values", queries_keys_values, heads, 3, 1))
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
  compose: attended(attention, head_part("queries_keys_values", queries_keys_values, heads, 3, 2), heads)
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
  compose: attention_scores(head_part("queries", queries, heads, 1, 0), head_part("keys_values", keys_values, heads, 2, 0))
  examples: [{queries: [[[3]]], keys_values: [[[1, 0]], [[2, 0]]], heads: 1, gives: [[[3, 6]]]}]
  cases: [{queries: [3, 2, 8], keys_values: [5, 2, 16], heads: 2}]

- name: _contrib_interleaved_matmul_encdec_valatt
  doc: >
    The values of another sequence, summed with the weights in `attention`, which is
    (batch * heads, queries, keys). The output is (queries, batch, heads * size).
  inputs: [keys_values, attention]
  params: *heads
  accepts: floats
  compose: attended(attention, head_part("keys_values", keys_values, heads, 2, 1), heads)
  examples: [{keys_values: [[[0, 2]], [[0, 4]]], attention: [[[0.5, 0.5]]], heads: 1, gives: [[[3]]]}]
  cases: [{keys_values: [5, 2, 16], attention: [4, 3, 5], heads: 2}]
