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
  shape: collapsed_nonempty(data.shape, [axis_in(axis, data.ndim)])
  grad: none
  examples: [{data: [[1, 7, 7], [4, .nan, 9]], axis: 1, gives: [[1], [1]]}]
  cases: [{data: [2, 3, 4], axis: 1}, {data: [2, 5], axis: 1, smallest: true}]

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
  method: true
  doc: The position of the first largest element along axis 1.
  inputs: [data]
  compose: argmax(data, axis=1)
  examples: [{data: [[1, 7, 7], [4, 2, 9]], gives: [1, 2]}]
  cases: [{data: [2, 3]}, {data: [2, 3, 4]}]
