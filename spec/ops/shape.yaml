# Operators that reshape, reorder, cut, join and repeat arrays.

- function: "with_axis(shape: shape, axis: int, size: int) -> shape"
  doc: The shape with a new axis before `axis`.
  body: "[*shape[:axis], size, *shape[axis:]]"

- function: "around_axis(shape: shape, axis: int) -> shape"
  doc: Three sizes, which are those of all axes before one, of that axis, and of all after it.
  body: "[prod(shape[:axis]), shape[axis], prod(shape[axis + 1:])]"

- function: "swapped_axes(ndim: int, first: int, second: int) -> shape"
  doc: The order of axes in which two have changed places.
  body: |
    first, second = axis_in(first, ndim), axis_in(second, ndim)
    [second if k == first else first if k == second else k for k in range(ndim)]

- function: "slab(data: tensor, axis: int, begin: int, size: int) -> tensor"
  doc: The part from `begin` along one axis; a view if its elements are consecutive.
  body: |
    shape, first = with_size(data.shape, axis, size), with_size([0] * data.ndim, axis, begin)
    if begin == 0 and shape == data.shape:
        return data
    if prod(shape[:axis]) == 1:
        return _view(data, shape=shape, offset=begin * prod(shape[axis + 1:]))
    _window(data, begin=first, step=[1] * data.ndim, shape=shape)

- function: "repeat_runs(data: tensor, run: int, times: int, shape: shape) -> tensor"
  doc: Repeats each run of so many consecutive elements, and gives the result a shape.
  body: |
    runs = data.size // max(run, 1)
    view(expand(view(data, [runs, 1, run]), [runs, times, run]), shape)

- function: "slice_steps(ndim: int, step: shape) -> shape"
  doc: A slice's step on each axis, with 1 for those left out.
  body: |
    require(len(step) <= ndim and 0 not in step, f"step {step} must have at most {ndim} items, none of them 0")
    [step[k] if k < len(step) and step[k] is not None else 1 for k in range(ndim)]

- function: "slice_bounds(whole: shape, bounds: shape, steps: shape, ends: bool) -> shape"
  doc: Where a slice begins, or ends, on each axis, by Python's rules.
  body: |
    require(len(bounds) <= len(whole), f"the bounds {bounds} have more axes than the shape {whole}")
    result = whole
    for k in range(len(whole)):
        backward = steps[k] < 0
        low, high = -backward, whole[k] - backward
        if k >= len(bounds) or bounds[k] is None:
            result[k] = low if backward == ends else high
        else:
            result[k] = max(low, min(high, bounds[k] + (whole[k] if bounds[k] < 0 else 0)))
    result

- function: "slice_shape(whole: shape, begin: shape, end: shape, step: shape) -> shape"
  doc: The shape of a slice.
  body: |
    fits = len(begin) == len(end) and len(step) in (0, len(begin))
    require(fits, f"begin {begin}, end {end} and step {step} differ in length")
    steps = slice_steps(len(whole), step)
    first, last = slice_bounds(whole, begin, steps, False), slice_bounds(whole, end, steps, True)
    [max(0, -((first[k] - last[k]) // steps[k])) for k in range(len(whole))]

- function: "axis_bound(bound: int, fallback: int, ndim: int) -> int"
  doc: One end of a range of axes, which may be None or count from the end.
  body: |
    require(bound is None or -ndim <= bound <= ndim, f"the bound {bound} is outside an array of {ndim} axes")
    fallback if bound is None else bound + ndim if bound < 0 else bound

- function: "cut_pieces(data: tensor, axis: int, sizes: ints, squeeze_axis: bool) -> tensors"
  doc: Cuts along an axis into pieces of the given sizes, and may drop that axis.
  body: |
    pieces = _cut(data, axis=axis, sizes=sizes)
    if not squeeze_axis:
        return pieces
    require(all(ints(size == 1 for size in sizes)), f"squeeze_axis needs pieces of size 1, but axis {axis} of {data.shape} is cut into {len(sizes)}")
    [view(piece, or_one(without_axis(data.shape, axis))) for piece in pieces]

- function: "sliced_pieces(data: tensor, axis: int, starts: ints, squeeze_axis: bool) -> tensors"
  doc: The slices from each start to the next, by Python's rules, so they may be empty or overlap.
  body: |
    size = data.shape[axis]
    bounds = ints(max(0, min(size, start + size if start < 0 else start)) for start in starts) + [size]
    sizes = ints(max(0, bounds[k + 1] - bounds[k]) for k in range(len(starts)))
    if bounds[0] == 0 and sum(sizes) == size:
        return cut_pieces(data, axis, sizes, squeeze_axis)
    require(not squeeze_axis, "squeeze_axis needs indices that rise from 0")
    [slab(data, axis, bounds[k], sizes[k]) for k in range(len(starts))]

- name: _join
  doc: Joins arrays along an axis.
  private: true
  inputs: ["*data"]
  params:
    axis: int in 0.. | The axis.
  kernel: ref.join
  gpu: [ref.join]
  shape: |
    rest, total = with_size(data[0].shape, axis, 0), 0
    for piece in data:
        fits = piece.ndim == len(rest) and with_size(piece.shape, axis, 0) == rest
        require(fits, f"the shapes {data[0].shape} and {piece.shape} must differ only on axis {axis}")
        total += piece.shape[axis]
    with_size(rest, axis, total)
  grad: {data: "_cut(dy, axis=axis, sizes=ints(data[k].shape[axis] for k in range(len(data))))"}
  cases: [{data: [[2, 1, 3], [2, 4, 3]], axis: 1}, {data: [[2, 1], [2, 1], [2, 2]], axis: 1}]

- name: _cut
  doc: Cuts an array into pieces along an axis.
  private: true
  inputs: [data]
  params:
    axis: int in 0.. | The axis.
    sizes: ints in 0.. | The size of each piece.
  num_outputs: len(sizes)
  compose: |
    require(sum(sizes) == data.shape[axis], f"sizes add up to {sum(sizes)}, not to axis {axis} of {data.shape}")
    pieces, begin = [data][:0], 0
    for size in sizes:
        pieces = appended(pieces, slab(data, axis, begin, size))
        begin += size
    pieces
  grad: {data: "_join(dy, axis=axis)"}
  cases: [{data: [2, 5], axis: 1, sizes: [2, 3]}, {data: [4, 2], axis: 0, sizes: [1, 3]}]

- name: Reshape
  aliases: [reshape]
  doc: >
    The same elements in another shape. Among the sizes, 0 keeps an axis, -1 is worked out from the
    others, -2 keeps all remaining axes, -3 merges two axes, and -4 splits one into the next two sizes.
  method: reshape
  inputs: [data]
  params:
    shape: shape = () | The sizes and codes.
    reverse: bool = False | Match the codes to the axes from the right.
    target_shape: shape in 0.. = () | An older form of shape, in which 0 is worked out from the others.
    keep_highest: bool = False | With target_shape, keep the size of the first axis.
  compose: |
    if not shape and target_shape:
        codes = [size if size else -1 for size in target_shape]
        return view(data, decode_reshape(data.shape, with_size(codes, 0, 0) if keep_highest else codes, False))
    view(data, or_one(decode_reshape(data.shape, shape, reverse)))
  examples: [{data: [1, 2, 3, 4], shape: [2, -1], gives: [[1, 2], [3, 4]]}]
  cases:
    - {data: [2, 3, 4], shape: [0, -3]}
    - {data: [4, 3, 2], shape: [-4, 2, -1, -2]}
    - {data: [2, 3, 4], shape: [-1, 0], reverse: true}
    - {data: [2, 3, 4], target_shape: [7, 0, 2], keep_highest: true}

- name: Flatten
  aliases: [flatten, _npx_batch_flatten]
  doc: Merges all axes after the first.
  method: flatten
  quantized: {op: _contrib_quantized_flatten, inputs: [data]}
  inputs: [data]
  compose: view(data, [prod(data.shape[:1]), prod(data.shape[1:])])
  examples: [{data: [[[1, 2], [3, 4]]], gives: [[1, 2, 3, 4]]}]
  cases: [{data: [2, 3, 4]}, {data: [3]}]

- name: reshape_like
  aliases: [_npx_reshape_like]
  doc: Gives lhs the shape of rhs, or replaces a range of its axes by a range of those of rhs.
  method: true
  inputs: [lhs, rhs]
  params:
    lhs_begin: int? = None | The first axis to replace.
    lhs_end: int? = None | The axis after the last to replace.
    rhs_begin: int? = None | The first axis to take from rhs.
    rhs_end: int? = None | The axis after the last to take from rhs.
  dtypes: {rhs: any}
  compose: |
    begin, end = axis_bound(lhs_begin, 0, lhs.ndim), axis_bound(lhs_end, lhs.ndim, lhs.ndim)
    first, last = axis_bound(rhs_begin, 0, rhs.ndim), axis_bound(rhs_end, rhs.ndim, rhs.ndim)
    require(begin <= end and first <= last, f"the axes {begin} to {end} of lhs, or {first} to {last} of rhs, run backwards")
    view(lhs, lhs.shape[:begin] + rhs.shape[first:last] + lhs.shape[end:])
  grad: {lhs: "view(dy, lhs.shape)"}
  examples: [{lhs: [1, 2], rhs: [[0], [0]], gives: [[1], [2]]}]
  cases: [{lhs: [6], rhs: [3, 2]}, {lhs: [6, 2], rhs: [5, 3, 2], lhs_end: -1, rhs_begin: 1}]

- name: expand_dims
  aliases: [_npi_expand_dims]
  doc: Inserts an axis of size 1.
  method: true
  inputs: [data]
  params:
    axis: int | The new axis's place in the output.
  compose: view(data, with_axis(data.shape, axis_in(axis, data.ndim + 1), 1))
  deduce: {data: "without_axis(output.shape, axis_in(axis, output.ndim))"}
  examples: [{data: [1, 2], axis: 1, gives: [[1], [2]]}]
  cases: [{data: [2, 3], axis: 0}, {data: [2, 3], axis: -1}]

- name: squeeze
  doc: Removes axes of size 1.
  method: true
  inputs: [data]
  names_input: true
  params:
    axis: shape? = None | The axes to remove; None for all of size 1.
  compose: |
    if axis is None:
        return view(data, never_scalar([size for size in data.shape if size != 1]))
    dropped = [axis_in(each, data.ndim) for each in axis]
    kept = [data.shape[k] for k in range(data.ndim) if k not in dropped]
    fits = len(kept) + len(dropped) == data.ndim and all(data.shape[k] == 1 for k in dropped)
    require(fits, f"axis {axis} must name different axes of size 1 in {data.shape}")
    view(data, never_scalar(kept))
  examples: [{data: [[1], [2]], gives: [1, 2]}]
  cases: [{data: [1, 3, 1], axis: [-1]}, {data: [1, 1]}]

- name: transpose
  doc: Reorders the axes.
  method: true
  inputs: [data]
  params:
    axes: shape = () | For each axis of the output, the input's axis that it is. By default they are reversed.
  compose: |
    order = [axis_in(axis, data.ndim) for axis in axes] if axes else [data.ndim - 1 - k for k in range(data.ndim)]
    complete = len(order) == data.ndim and all(k in order for k in range(data.ndim))
    require(complete, f"axes {axes} are not an order of the axes of {data.shape}")
    permute(data, order)
  deduce:
    data: |
      shape = output.shape
      for k in range(output.ndim):
          shape[axes[k] if axes else -1 - k] = output.shape[k]
      shape
  examples: [{data: [[1, 2, 3], [4, 5, 6]], gives: [[1, 4], [2, 5], [3, 6]]}]
  cases: [{data: [2, 3, 4]}, {data: [2, 3, 4], axes: [1, 2, 0]}]

- name: SwapAxis
  aliases: [swapaxes, _npi_swapaxes]
  doc: Exchanges two axes.
  method: swapaxes
  inputs: [data]
  names_input: true
  params:
    dim1: int = 0 | One axis.
    dim2: int = 0 | The other.
  compose: permute(data, swapped_axes(data.ndim, dim1, dim2))
  deduce: {data: "[output.shape[k] for k in swapped_axes(output.ndim, dim1, dim2)]"}
  examples: [{data: [[1, 2]], dim2: 1, gives: [[1], [2]]}]
  cases: [{data: [2, 3, 4], dim1: -1, dim2: 0}]

- name: depth_to_space
  doc: Moves channels into square blocks of pixels, from (N, b * b * C, H, W) to (N, C, H * b, W * b).
  method: true
  inputs: [data]
  names_input: true
  params:
    block_size: int in 1.. | The side b of a block.
  compose: |
    side = block_size
    fits = data.ndim == 4 and data.shape[1] % (side * side) == 0
    require(fits, f"data must have 4 axes and channels divisible by the square of block_size {side}, but has shape {data.shape}")
    require(data.size > 0 or np_shape, f"data has the empty shape {data.shape}, which needs NumPy's shape rules")
    batch, channels, height, width = data.shape
    channels //= side * side
    blocks = permute(view(data, [batch, side, side, channels, height, width]), [0, 3, 4, 1, 5, 2])
    view(blocks, [batch, channels, height * side, width * side])
  examples: [{data: [[[[1]], [[2]], [[3]], [[4]]]], block_size: 2, gives: [[[[1, 2], [3, 4]]]]}]
  cases: [{data: [2, 8, 2, 3], block_size: 2}]

- name: space_to_depth
  doc: Moves square blocks of pixels into channels, from (N, C, H * b, W * b) to (N, b * b * C, H, W).
  method: true
  inputs: [data]
  names_input: true
  params:
    block_size: int in 1.. | The side b of a block.
  compose: |
    side = block_size
    fits = data.ndim == 4 and data.shape[2] % side == 0 and data.shape[3] % side == 0
    require(fits, f"data must have 4 axes, the last two divisible by block_size {side}, but has shape {data.shape}")
    require(data.size > 0 or np_shape, f"data has the empty shape {data.shape}, which needs NumPy's shape rules")
    batch, channels, height, width = data.shape[0], data.shape[1], data.shape[2] // side, data.shape[3] // side
    blocks = permute(view(data, [batch, channels, height, side, width, side]), [0, 3, 5, 1, 2, 4])
    view(blocks, [batch, side * side * channels, height, width])
  examples: [{data: [[[[1, 2], [3, 4]]]], block_size: 2, gives: [[[[1]], [[2]], [[3]], [[4]]]]}]
  cases: [{data: [2, 2, 4, 6], block_size: 2}]

- name: slice
  aliases: [_sparse_slice, crop, _npx_slice, _npi_slice]
  doc: The part `data[begin:end:step]` on each of the first axes, by Python's rules.
  method: true
  inputs: [data]
  params:
    begin: shape | The first index on each axis, or None.
    end: shape | The index to stop before on each axis, or None.
    step: shape = () | The distance between indices on each axis, or None.
  compose: |
    shape, steps = slice_shape(data.shape, begin, end, step), slice_steps(data.ndim, step)
    _window(data, begin=slice_bounds(data.shape, begin, steps, False), step=steps, shape=shape)
  sparse: |
    shape, steps = slice_shape(data.shape, begin, end, step), slice_steps(data.ndim, step)
    if data.stype == "csr" and steps == [1, 1]:
        first = slice_bounds(data.shape, begin, steps, False)
        csr_part(data, iota(shape[0], int64) + first[0], first[1], shape[1])
  examples: [{data: [[1, 2, 3], [4, 5, 6]], begin: [1, null], end: [2, null], step: [1, -2], gives: [[6, 4]]}]
  cases:
    - {data: [4, 5], begin: [1], end: [9]}
    - {data: [4, 5], begin: [-1, 0], end: [0, -1], step: [-1, 2]}

- name: _slice_assign
  aliases: [_crop_assign, _npi_slice_assign]
  doc: The array lhs with a slice replaced by rhs.
  inputs: [lhs, rhs]
  params:
    begin: shape | The first index on each axis, or None.
    end: shape | The index to stop before on each axis, or None.
    step: shape = () | The distance between indices on each axis, or None.
  compose: |
    steps = slice_steps(lhs.ndim, step)
    _window_put(lhs, rhs, begin=slice_bounds(lhs.shape, begin, steps, False), step=steps)
  deduce: {rhs: "slice_shape(lhs.shape, begin, end, step)"}
  examples: [{lhs: [1, 2, 3], rhs: [9], begin: [1], end: [2], gives: [1, 9, 3]}]
  cases: [{lhs: [4, 5], rhs: [2, 3], begin: [1, null], end: [3, null], step: [1, -2]}]

- name: _slice_assign_scalar
  aliases: [_crop_assign_scalar, _npi_slice_assign_scalar]
  doc: The input with a slice set to one value.
  inputs: [data]
  params:
    scalar: number = 0 | The value.
    begin: shape | The first index on each axis, or None.
    end: shape | The index to stop before on each axis, or None.
    step: shape = () | The distance between indices on each axis, or None.
  compose: |
    values = _fill(shape=slice_shape(data.shape, begin, end, step), dtype=data.dtype, value=scalar)
    _slice_assign(data, values, **params)
  shape: same
  examples: [{data: [1, 2, 3], scalar: 9, begin: [1], end: [3], gives: [1, 9, 9]}]
  cases: [{data: [4, 5], scalar: 2, begin: [1, 0], end: [3, 5], step: [1, 2]}]

- name: slice_axis
  doc: The part from begin to end along one axis. Negative bounds count from the end.
  method: true
  inputs: [data]
  params:
    axis: int | The axis.
    begin: int | The first index.
    end: int? | The index to stop before; None for the axis's size.
  compose: |
    axis = axis_in(axis, data.ndim)
    size = data.shape[axis]
    first = begin + size if begin < 0 else begin
    last = size if end is None else end + size if end < 0 else end
    require(0 <= first < last + np_shape and last <= size, f"begin {first} and end {last} select no part of axis {axis} of {data.shape}")
    slab(data, axis, first, last - first)
  examples: [{data: [[1, 2, 3], [4, 5, 6]], axis: 1, begin: 1, end: null, gives: [[2, 3], [5, 6]]}]
  cases: [{data: [4, 3], axis: 0, begin: 1, end: 3}, {data: [2, 5, 2], axis: -2, begin: -4, end: -1}]

- name: slice_like
  doc: The start of the input, cut to the sizes of another array.
  method: true
  inputs: [data, shape_like]
  params:
    axes: shape = () | The axes to cut, counted in data; by default all.
  dtypes: {shape_like: any}
  compose: |
    shape = data.shape if axes else shape_like.shape
    for each in axes:
        axis = axis_in(each, data.ndim)
        shape[axis] = shape_like.shape[axis_in(axis, shape_like.ndim)]
    fits = len(shape) == data.ndim and all(shape[k] <= data.shape[k] for k in range(data.ndim))
    require(fits, f"data of shape {data.shape} cannot be cut to {shape}")
    _constant_of(_window(data, begin=[0] * data.ndim, step=[1] * data.ndim, shape=shape), shape_like)
  examples: [{data: [1, 2, 3], shape_like: [0, 0], gives: [1, 2]}]
  cases: [{data: [3, 4], shape_like: [2, 3]}, {data: [3, 4, 5], shape_like: [2, 2], axes: [-2]}]

- name: Crop
  doc: Cuts a rectangle out of images of shape (N, C, H, W). A second input gives its height and width.
  inputs: ["*data"]
  count: num_args
  params:
    num_args: int in 1..2 | The number of inputs.
    offset: shape in 0.. = (0, 0) | The rectangle's first row and column.
    h_w: shape in 0.. = (0, 0) | Its height and width, if there is one input.
    center_crop: bool = False | Centre the rectangle, in place of the offset.
  compose: |
    image, model = data[0], data[-1]
    require(image.ndim == model.ndim == 4, f"data must have 4 axes, not the shapes {image.shape} and {model.shape}")
    size = h_w if len(data) == 1 else model.shape[2:]
    require(len(size) == len(offset) == 2 and all(size), f"h_w {size} needs two positive sizes, and offset {offset} two items")
    if center_crop:
        offset = [(image.shape[2 + k] - size[k]) // 2 for k in range(2)]
    _constant_of(_window(image, begin=[0, 0, *offset], step=[1] * 4, shape=image.shape[:2] + size), model)
  examples: [{data: [[[[[1, 2], [3, 4]]]]], offset: [1, 0], h_w: [1, 2], gives: [[[[3, 4]]]]}]
  cases:
    - {data: [[1, 2, 5, 5]], h_w: [2, 2], center_crop: true}
    - {data: [[1, 2, 5, 5], [1, 2, 2, 3]], offset: [1, 2]}

- name: reverse
  aliases: [flip]
  doc: Reverses the order of elements along some axes.
  method: flip
  inputs: [data]
  names_input: true
  params:
    axis: shape | The axes.
  compose: |
    flipped = [axis_in(each, data.ndim) for each in axis]
    first = [data.shape[k] - 1 if k in flipped else 0 for k in range(data.ndim)]
    _window(data, begin=first, step=[-1 if k in flipped else 1 for k in range(data.ndim)], shape=data.shape)
  shape: same
  grad: {data: "reverse(dy, axis=axis)"}
  examples: [{data: [[1, 2], [3, 4]], axis: [1], gives: [[2, 1], [4, 3]]}]
  cases: [{data: [2, 3, 4], axis: [0, 2]}]

- name: Concat
  aliases: [concat, _sparse_concat]
  doc: Joins arrays along an axis that they have.
  quantized: {op: _contrib_quantized_concat, inputs: [data]}
  inputs: ["*data"]
  count: num_args
  params:
    num_args: int in 1.. | The number of inputs.
    dim: int = 1 | The axis.
  compose: _join(data, axis=axis_in(dim, data[0].ndim))
  deduce: {data: "with_size(output.shape, dim, -1) if num_args > 1 else output.shape"}
  sparse: csr_stacked(data) if dim in (0, -2) else None
  examples: [{data: [[[1], [2]], [[3], [4]]], gives: [[1, 3], [2, 4]]}]
  cases: [{data: [[2, 3], [1, 3]], dim: 0}, {data: [[2, 1, 2], [2, 3, 2], [2, 2, 2]], dim: -2}]

- name: stack
  doc: Joins arrays of one shape along a new axis.
  inputs: ["*data"]
  count: num_args
  params:
    axis: int = 0 | The new axis's place in the output.
    num_args: int in 1.. | The number of inputs.
  compose: |
    axis = axis_in(axis, data[0].ndim + 1)
    for piece in data:
        require(piece.shape == data[0].shape, f"the shapes {data[0].shape} and {piece.shape} must be equal")
    _join([view(piece, with_axis(piece.shape, axis, 1)) for piece in data], axis=axis)
  deduce: {data: "without_axis(output.shape, axis_in(axis, output.ndim))"}
  examples: [{data: [[1, 2], [3, 4]], axis: 1, gives: [[1, 3], [2, 4]]}]
  cases: [{data: [[2, 3], [2, 3], [2, 3]]}, {data: [[2, 3], [2, 3]], axis: -1}]

- name: SliceChannel
  aliases: [split]
  doc: Cuts an array into equal pieces along an axis.
  method: split
  inputs: [data]
  names_input: true
  params:
    num_outputs: int in 1.. | The number of pieces.
    axis: int = 1 | The axis.
    squeeze_axis: bool = False | Remove the axis from the pieces, where it must have size 1.
  num_outputs: num_outputs
  compose: |
    axis = axis_in(axis, data.ndim)
    size = data.shape[axis] // num_outputs
    require(size * num_outputs == data.shape[axis], f"axis {axis} of {data.shape} does not divide into num_outputs={num_outputs} pieces")
    cut_pieces(data, axis, ints(size for k in range(num_outputs)), squeeze_axis)
  deduce:
    data: |
      piece = output[0].shape
      if squeeze_axis:
          return with_axis(piece, axis_in(axis, len(piece) + 1), num_outputs)
      with_size(piece, axis, piece[axis] * num_outputs)
  examples: [{data: [[1, 2], [3, 4]], num_outputs: 2, gives: [[[1], [3]], [[2], [4]]]}]
  cases: [{data: [4, 3], num_outputs: 2, axis: 0}, {data: [2, 3, 2], num_outputs: 3, squeeze_axis: true}]

- name: _split_v2
  aliases: [_npi_split]
  doc: Cuts an array along an axis, at given places or into a number of nearly equal pieces.
  inputs: [data]
  names_input: true
  params:
    indices: ints | Where each piece begins, starting with 0. Under NumPy's shape rules they are the bounds of Python's slices.
    axis: int = 1 | The axis.
    squeeze_axis: bool = False | Remove the axis from the pieces, where it must have size 1.
    sections: int in 0.. = 0 | The number of pieces, in place of indices. The first ones take any remainder.
  num_outputs: sections if sections else len(indices)
  compose: |
    axis = axis_in(axis, data.ndim)
    size = data.shape[axis]
    if sections:
        return cut_pieces(data, axis, ints(size // sections + (k < size % sections) for k in range(sections)), squeeze_axis)
    if np_shape:
        return sliced_pieces(data, axis, indices, squeeze_axis)
    require(indices[0] == 0, f"indices must start with 0, not {indices[0]}")
    bounds = indices + [size]
    for k in range(len(indices)):
        require(bounds[k] <= bounds[k + 1], f"indices must rise up to the axis's size {size}, but {bounds[k]} comes before {bounds[k + 1]}")
    cut_pieces(data, axis, ints(bounds[k + 1] - bounds[k] for k in range(len(indices))), squeeze_axis)
  examples: [{data: [1, 2, 3], indices: [0, 1], axis: 0, gives: [[1], [2, 3]]}]
  cases: [{data: [2, 5], indices: [], sections: 3}, {data: [5, 2, 2], indices: [0, 1, 3], axis: 0}]

- name: repeat
  aliases: [_np_repeat]
  doc: Repeats each element along an axis.
  method: true
  inputs: [data]
  names_input: true
  params:
    repeats: int in 0.. | How many times each element appears.
    axis: int? = None | The axis; None flattens the input first.
  compose: |
    if axis is None:
        return repeat_runs(data, 1, repeats, [data.size * repeats])
    axis = axis_in(axis, data.ndim)
    repeat_runs(data, prod(data.shape[axis + 1:]), repeats, with_size(data.shape, axis, data.shape[axis] * repeats))
  examples: [{data: [1, 2], repeats: 2, gives: [1, 1, 2, 2]}]
  cases: [{data: [2, 3], repeats: 2}, {data: [2, 3, 2], repeats: 3, axis: -2}]

- name: tile
  aliases: [_npi_tile]
  doc: Repeats the whole array along each axis.
  method: true
  inputs: [data]
  names_input: true
  params:
    reps: shape in 0.. | The number of copies along each axis. It is matched to the shape from the right.
  compose: |
    require(np_shape or all(reps), f"reps {reps} may hold 0 only under NumPy's shape rules")
    shape = [1] * (len(reps) - data.ndim) + data.shape
    data = view(data, shape)
    for k in range(1, len(reps) + 1):
        data = repeat_runs(data, prod(data.shape[-k:]), reps[-k], with_size(data.shape, -k, shape[-k] * reps[-k]))
    data
  examples: [{data: [1, 2], reps: [2, 2], gives: [[1, 2, 1, 2], [1, 2, 1, 2]]}]
  cases: [{data: [2, 3], reps: [2]}, {data: [2, 3], reps: [2, 3, 1]}]

- function: "pad_axis(data: tensor, axis: int, before: int, after: int, reflect: bool) -> tensor"
  doc: Extends one axis at both ends, with its mirror image or with its edges.
  body: |
    size = data.shape[axis]
    require(size > (max(before, after) if reflect else 0), f"axis {axis} of {data.shape} is too short to give padding of {before} and {after}")
    if reflect:
        head = reverse(slab(data, axis, 1, before), axis=axis)
        tail = reverse(slab(data, axis, size - 1 - after, after), axis=axis)
    else:
        head = expand(slab(data, axis, 0, 1), with_size(data.shape, axis, before))
        tail = expand(slab(data, axis, size - 1, 1), with_size(data.shape, axis, after))
    _join(head, data, tail, axis=axis)

- function: "constant_padded(data: tensor, before: shape, after: shape, value: number) -> tensor"
  doc: Extends each axis at both ends with one value.
  body: |
    shape = [before[k] + data.shape[k] + after[k] for k in range(data.ndim)]
    _window_put(_fill(shape=shape, dtype=data.dtype, value=value), data, begin=before, step=[1] * data.ndim)

- name: Pad
  aliases: [pad]
  doc: Extends each axis at both ends.
  method: pad
  inputs: [data]
  names_input: true
  params:
    mode: constant/edge/reflect | Pad with constant_value, the outermost elements, or a mirror image without those.
    pad_width: shape in 0.. | The number of elements before and after, for each axis in turn.
    constant_value: number = 0 | The value for the mode constant.
  compose: |
    require(len(pad_width) == 2 * data.ndim, f"pad_width {pad_width} needs two items for each axis of {data.shape}")
    before, after = [pad_width[2 * k] for k in range(data.ndim)], [pad_width[2 * k + 1] for k in range(data.ndim)]
    if mode == "constant":
        return constant_padded(data, before, after, constant_value)
    for k in range(data.ndim):
        if before[k] or after[k]:
            data = pad_axis(data, k, before[k], after[k], mode == "reflect")
    data
  examples: [{data: [[[[1, 2, 3]]]], mode: reflect, pad_width: [0, 0, 0, 0, 0, 0, 2, 1], gives: [[[[3, 2, 1, 2, 3, 2]]]]}]
  cases:
    - {data: [1, 2, 2, 3], mode: constant, pad_width: [0, 0, 0, 0, 1, 2, 0, 1], constant_value: 1.5}
    - {data: [1, 2, 2, 3], mode: edge, pad_width: [0, 0, 0, 0, 1, 2, 3, 0]}
    - {data: [1, 1, 2, 3, 4], mode: reflect, pad_width: [0, 0, 0, 0, 1, 1, 2, 0, 1, 3]}

- function: "stretch(data: tensor, axes: shape, sizes: shape) -> tensor"
  doc: Broadcasts some axes to the given sizes.
  body: |
    require(len(axes) == len(sizes), f"the axes {axes} and the sizes {sizes} differ in length")
    shape = data.shape
    for k in range(len(axes)):
        shape[axis_in(axes[k], data.ndim)] = sizes[k]
    expand(data, shape)

- name: broadcast_axis
  aliases: [broadcast_axes]
  doc: Broadcasts axes of size 1 to the given sizes.
  method: broadcast_axes
  inputs: [data]
  params:
    axis: shape = () | The axes.
    size: shape in 0.. = () | The new size of each.
  compose: stretch(data, axis, size)
  examples: [{data: [[1], [2]], axis: [1], size: [2], gives: [[1, 1], [2, 2]]}]
  cases: [{data: [1, 2, 1], axis: [0, 2], size: [2, 3]}]

- name: broadcast_to
  doc: Broadcasts axes of size 1 to a shape with as many axes.
  method: true
  inputs: [data]
  params:
    shape: shape in -1.. = () | The output's shape. A size of 0 or -1 keeps the input's.
  compose: |
    require(len(shape) == data.ndim, f"shape {shape} must have as many axes as data, of shape {data.shape}")
    expand(data, [data.shape[k] if shape[k] <= 0 else shape[k] for k in range(data.ndim)])
  examples: [{data: [[1, 2]], shape: [2, 0], gives: [[1, 2], [1, 2]]}]
  cases: [{data: [1, 2, 1], shape: [3, 2, 4]}]

- name: broadcast_like
  doc: Broadcasts lhs to the shape of rhs, or some of its axes to the sizes of some of those of rhs.
  method: true
  inputs: [lhs, rhs]
  params:
    lhs_axes: shape? = None | The axes to broadcast.
    rhs_axes: shape? = None | The axes of rhs that give their sizes.
  dtypes: {rhs: any}
  compose: |
    if lhs_axes is None and rhs_axes is None:
        require(lhs.ndim == rhs.ndim, f"lhs of shape {lhs.shape} must have as many axes as rhs, of shape {rhs.shape}")
        return expand(lhs, rhs.shape)
    require(len(lhs_axes) > 0 and len(rhs_axes) > 0, "lhs_axes and rhs_axes must both name axes, or both be None")
    stretch(lhs, lhs_axes, [rhs.shape[axis_in(axis, rhs.ndim)] for axis in rhs_axes])
  grad: {lhs: "sum_to(dy, lhs.shape)"}
  examples: [{lhs: [[1], [2]], rhs: [[0, 0], [0, 0]], gives: [[1, 1], [2, 2]]}]
  cases: [{lhs: [1, 3], rhs: [2, 3]}, {lhs: [1, 2, 1], rhs: [3, 4], lhs_axes: [0, -1], rhs_axes: [1, 0]}]

- name: _clip
  doc: Limits each element to a range whose ends fit the dtype's arithmetic.
  private: true
  inputs: [data]
  params:
    a_min: number | The lowest value.
    a_max: number | The highest value.
  map: a_max if data > a_max else a_min if data < a_min else data
  tuned: true
  grad: {data: dy if a_min <= data <= a_max else 0}
  cases: [{data: [3, 4], a_min: -1, a_max: 1}]

- macro: saturated(bound)
  doc: The bound, or the largest integer in place of a greater one.
  body: 9223372036854775807 if bound > 9223372036854775807 and wide(data.dtype) == int64 else bound

- name: clip
  aliases: [_sparse_clip]
  doc: Limits each element to a range. The gradient passes inside it and at its ends.
  method: true
  inputs: [data]
  params:
    a_min: number | The lowest value.
    a_max: number | The highest value.
  compose: _clip(data, a_min=saturated(a_min), a_max=saturated(a_max))
  shape: same
  sparse: with_values(data, clip(stored_values(data), **params)) if a_min <= 0 <= a_max else None
  examples: [{data: [0, 2, 4], a_min: 1, a_max: 3, gives: [1, 2, 3]}]
  cases: [{data: [3, 4], a_min: -0.5, a_max: 1}]

- name: shape_array
  aliases: [_npx_shape_array]
  doc: The input's shape, as an int64 array.
  method: true
  inputs: [data]
  dtypes: {output: int64}
  compose: |
    sizes = [_fill(shape=[1], dtype=int64, value=size) for size in data.shape]
    _join(sizes, axis=0) if sizes else zeros([0], int64)
  grad: none
  sparse: compose
  examples: [{data: [[1, 2, 3]], gives: [1, 3]}]
  cases: [{data: [2, 3, 4]}]

- name: size_array
  doc: The input's number of elements, as an int64 array of shape (1,).
  method: true
  inputs: [data]
  dtypes: {output: int64}
  compose: _fill(shape=[1], dtype=int64, value=data.size)
  grad: none
  sparse: compose
  examples: [{data: [[1, 2, 3]], gives: [3]}]
  cases: [{data: [2, 3, 4]}]

- name: _copyto
  doc: A copy of the input.
  inputs: [data]
  compose: _copy(data)
  shape: same
  sparse: compose
  examples: [{data: [1, 2], gives: [1, 2]}]
  cases: [{data: [2, 3]}]

- name: _grad_add
  doc: The sum of two gradients of one shape.
  inputs: [lhs, rhs]
  compose: elemwise_add(lhs, rhs)
  shape: same
  sparse: compose
  examples: [{lhs: [1, 2], rhs: [3, 4], gives: [4, 6]}]
  cases: [{lhs: [2, 3], rhs: [2, 3]}]

- name: _identity_with_attr_like_rhs
  doc: The array lhs, which must have the shape and dtype of rhs, in the storage type of rhs.
  inputs: [lhs, rhs]
  compose: stored_as(lhs, rhs.stype)
  shape: same
  grad: {lhs: dy}
  sparse: compose
  examples: [{lhs: [1, 2], rhs: [3, 4], gives: [1, 2]}]
  cases: [{lhs: [2, 3], rhs: [2, 3]}]
