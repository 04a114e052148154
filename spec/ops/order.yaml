# Finding extremes, and sorting. Among equal elements the earlier one always comes first.

- name: _extreme_index
  doc: The position of the first largest or smallest element along an axis, or of the first NaN.
  private: true
  inputs: [data]
  params:
    axis: int in 0.. | The axis to search, which the output keeps with size 1.
    smallest: bool = False | Look for the smallest element.
  dtypes: {output: int64}
  kernel: ref.extreme_index
  fast: [ref.extreme_positions]
  gpu: [cuda.extreme_index]
  shape: collapsed_nonempty(data.shape, [axis_in(axis, data.ndim)])
  grad: none
  examples: [{data: [[1, 7, 7], [4, .nan, 9]], axis: 1, gives: [[1], [1]]}]
  cases: [{data: [2, 3, 4], axis: 1}, {data: [2, 5], axis: 1, smallest: true}, {data: [2, 70], axis: 1}]

- function: "arg_extreme(data: tensor, axis: int, keepdims: bool, smallest: bool) -> tensor"
  doc: Positions of extremes in the input's dtype, along an axis or, if it is None, in the flat array.
  body: |
    if axis is None:
        axes = [k for k in range(data.ndim)]
        found = _extreme_index(view(data, [data.size]), axis=0, smallest=smallest)
    else:
        axes = [axis_in(axis, data.ndim)]
        found = _extreme_index(data, axis=axes[0], smallest=smallest)
    finish_reduction(view(cast_to(found, data.dtype), collapsed(data.shape, axes)), axes, keepdims)

- &extreme
  name: argmax
  precision: float32
  method: true
  doc: >
    The position of the first largest element, or of the first NaN. It has the input's dtype, so
    float32 holds it exactly up to 2^24, and float16 up to 2048.
  inputs: [data]
  params:
    axis: int? = None | The axis to search. None searches the flattened array.
    keepdims: bool = False | Keep the searched axes, with size 1.
  compose: arg_extreme(data, axis, keepdims, False)
  examples:
    - {data: [[1, 7, 7], [4, 2, 9]], axis: 1, gives: [1, 2]}
    - {data: [[1, 7, 7], [4, 2, 9]], gives: [5]}
  cases:
    - {data: [2, 3]}
    - {data: [2, 3], keepdims: true}
    - {data: [5], axis: 0}
    - {data: [2, 3, 4], axis: -2, keepdims: true}

- <<: *extreme
  name: argmin
  doc: The position of the first smallest element, or of the first NaN, in the input's dtype.
  compose: arg_extreme(data, axis, keepdims, True)
  examples: [{data: [[1, 7, 1], [4, 2, 9]], axis: 1, gives: [0, 1]}]

- name: argmax_channel
  precision: float32
  method: true
  doc: The position of the first largest element along axis 1.
  inputs: [data]
  compose: argmax(data, axis=1)
  examples: [{data: [[1, 7, 7], [4, 2, 9]], gives: [1, 2]}]
  cases: [{data: [2, 3]}, {data: [2, 3, 4]}]

- name: _rank
  doc: >
    The positions of the elements that come first when an axis is sorted. NaN is above every
    number, and the two zeros are equal.
  private: true
  inputs: [data]
  params:
    axis: int in 0.. | The axis to sort.
    count: int in 0.. | How many positions to give.
    descending: bool = False | Start from the largest element.
  dtypes: {output: int64}
  kernel: ref.rank
  gpu: [cuda.rank]
  shape: |
    length = data.shape[axis_in(axis, data.ndim)]
    require(count <= length, f"count is {count}, but the axis has {length} elements")
    with_size(data.shape, axis, count)
  grad: none
  examples: [{data: [2, .nan, 5, 2], axis: 0, count: 3, descending: true, gives: [1, 2, 0]}]
  cases: [{data: [2, 7, 3], axis: 1, count: 4}, {data: [2, 5], axis: 1, count: 5, descending: true}]

- function: "position_dtype(length: int, dtype: dtype) -> dtype"
  doc: The dtype, if it holds each position along an axis of the given length exactly.
  body: |
    most = 1 if dtype == bool else 127 if dtype == int8 else 255 if dtype == uint8 else length
    most = 256 if dtype == bfloat16 else 2048 if dtype == float16 else most
    most = 16777216 if dtype == float32 else 2147483647 if dtype == int32 else most
    require(length - 1 <= most, f"dtype {dtype} cannot hold each of {length} positions exactly")
    dtype

- function: "positions_as(positions: tensor, length: int, dtype: dtype) -> tensor"
  doc: Converts positions along an axis of the given length, if the dtype holds them all exactly.
  body: cast_to(positions, position_dtype(length, dtype))

- name: topk
  aliases: [_npx_topk]
  method: true
  precision: float32
  doc: The k largest or smallest elements along an axis, in order. NaN is above every number.
  inputs: [data]
  params:
    axis: &axis int? = -1 | The axis to sort along. None sorts the flattened array.
    k: int = 1 | How many elements to choose; all of them if it is below 1.
    ret_typ: both/indices/mask/value = indices | Give the values and their positions, the positions, the input's shape with 1 at the chosen elements and 0 elsewhere, or the values.
    is_ascend: bool = False | Choose the smallest elements.
    dtype: &dtype dtype = float32 | The dtype of the positions, which must hold each of them exactly.
  outputs: [output, indices]
  num_outputs: 2 if ret_typ == "both" else 1
  dtypes: {output: dtype if ret_typ == "indices" else T, indices: dtype}
  compose: |
    lines = view(data, [data.size]) if axis is None else data
    along = 0 if axis is None else axis_in(axis, data.ndim)
    length = lines.shape[along]
    require(k <= length, f"k is {k}, but data of shape {data.shape} has {length} elements to choose from")
    chosen = _rank(lines, axis=along, count=k if k > 0 else length, descending=not is_ascend)
    if ret_typ == "indices":
        return [positions_as(chosen, length, dtype)]
    index = view(chosen, around_axis(chosen.shape, along))
    if ret_typ == "mask":
        mask = _scatter_add(ones(index.shape, data.dtype), index, size=length, mode="clip")
        return [_constant_of(view(mask, data.shape), data)]
    values = view(_gather(view(lines, around_axis(lines.shape, along)), index, mode="clip"), chosen.shape)
    [values] if ret_typ == "value" else [values, positions_as(chosen, length, dtype)]
  examples:
    - {data: [[3, 9, 4], [8, 1, 8]], k: 2, gives: [[1, 2], [0, 2]]}
    - {data: [[3, 9, 4], [8, 1, 8]], k: 2, ret_typ: value, is_ascend: true, gives: [[3, 4], [1, 8]]}
    - {data: [[3, 9, 4], [8, 1, 8]], axis: 0, ret_typ: mask, gives: [[0, 1, 0], [1, 0, 1]]}
  cases:
    - {data: [2, 5], k: 0, dtype: int32}
    - {data: [2, 5, 3], axis: 1, k: 2, ret_typ: value}
    - {data: [4, 3], axis: 0, k: 3, ret_typ: both, is_ascend: true}
    - {data: [2, 3], axis: null, k: 4, ret_typ: both, dtype: int64}
    - {data: [2, 3], axis: null, k: 2, ret_typ: mask}

- name: sort
  aliases: [_npi_sort]
  method: true
  doc: The elements in order along an axis. NaN is above every number.
  inputs: [data]
  params:
    axis: *axis
    is_ascend: &is_ascend bool = True | Start from the smallest element.
  compose: topk(data, k=0, ret_typ="value", **params)[0]
  examples: [{data: [[3, 9, 4], [8, 1, 8]], gives: [[3, 4, 9], [1, 8, 8]]}]
  cases: &sorts [{data: [2, 5]}, {data: [3, 4, 2], axis: 1, is_ascend: false}, {data: [2, 3], axis: null}]

- name: argsort
  aliases: [_npi_argsort]
  method: true
  precision: float32
  doc: The positions that sort an axis. Equal elements keep their order, and NaN is above every number.
  inputs: [data]
  params: {axis: *axis, is_ascend: *is_ascend, dtype: *dtype}
  dtypes: {output: dtype}
  compose: topk(data, k=0, ret_typ="indices", **params)[0]
  examples: [{data: [[3, 9, 4], [8, 1, 8]], gives: [[0, 2, 1], [1, 0, 2]]}]
  cases: *sorts
