# NumPy's operators that add and remove slices along an axis: padding, insertion, deletion and
# the removal of duplicates.

- function: "integers_in(text: string) -> ints"
  doc: The integers of a text such as "((1, 2), (3, 4))", in order.

- function: "padded_by_index(data: tensor, axis: int, before: int, after: int, mode: string) -> tensor"
  doc: Extends an axis with its own elements, in the mode edge, wrap, reflect or symmetric.
  body: |
    size = data.shape[axis]
    places = _sequence(size=before + size + after, dtype=int64, start=-before)
    if mode in ("edge", "wrap") or size == 1:
        return take(data, places, axis=axis, mode="wrap") if mode == "wrap" else take(data, places, axis=axis)
    period = 2 * size - 2 * (mode == "reflect")
    forwards = places % period
    take(data, broadcast_minimum(forwards, period - (mode == "symmetric") - forwards), axis=axis)

- function: "padded_by_statistic(data: tensor, axis: int, before: int, after: int, mode: string) -> tensor"
  doc: Extends each line along an axis with its maximum or minimum.
  body: |
    shape = with_size(data.shape, axis, 1)
    value = _max(data, shape=shape) if mode == "maximum" else _min(data, shape=shape)
    _join(expand(value, with_size(shape, axis, before)), data, expand(value, with_size(shape, axis, after)), axis=axis)

- name: _npi_pad
  doc: Extends each axis in turn at both ends, by any amount.
  inputs: [data]
  params:
    pad_width: string | The number of elements before and after, as in "((1, 2), (3, 4))". One pair, or one number, serves all axes.
    mode: >
      constant/edge/maximum/minimum/reflect/symmetric/wrap = constant | Pad with constant_value, the outermost
      elements, each line's largest or smallest, a mirror image without or with the outermost, or the other end.
    constant_value: number = 0 | The value for the mode constant.
    reflect_type: even/ = even | Mirror images are not negated.
  compose: |
    widths = integers_in(pad_width)
    require(len(widths) in (1, 2, 2 * data.ndim), f"pad_width {pad_width} needs a pair for each axis of {data.shape}")
    require(all(ints(width >= 0 for width in widths)), f"pad_width {pad_width} has a negative width")
    before = [widths[2 * k % len(widths)] for k in range(data.ndim)]
    after = [widths[(2 * k + 1) % len(widths)] for k in range(data.ndim)]
    if mode == "constant":
        return constant_padded(data, before, after, constant_value)
    for k in range(data.ndim):
        if before[k] or after[k]:
            require(data.shape[k] > 0, f"axis {k} of {data.shape} is empty, so only the mode constant can pad it")
            if mode in ("maximum", "minimum"):
                data = padded_by_statistic(data, k, before[k], after[k], mode)
            else:
                data = padded_by_index(data, k, before[k], after[k], mode)
    data
  examples: [{data: [[1, 2, 3]], pad_width: "((0, 0), (2, 1))", mode: reflect, gives: [[3, 2, 1, 2, 3, 2]]}]
  cases:
    - {data: [2, 3], pad_width: &widths "((1, 2), (4, 0))", constant_value: 1}
    - {data: [2, 3], pad_width: *widths, mode: edge}
    - {data: [2, 3], pad_width: *widths, mode: reflect}
    - {data: [2, 3], pad_width: *widths, mode: symmetric}
    - {data: [2, 3], pad_width: "((0, 0), (1, 2))", mode: maximum}
    - {data: [2, 3], pad_width: "(1, 4)", mode: wrap, checks: {parity: MXNet 1.9.1 lacks this mode.}}

- function: "slice_places(size: int, start: int, stop: int, step: int) -> tensor"
  doc: The int64 indices that a slice selects from an axis.
  body: |
    steps = slice_steps(1, [step])
    first = slice_bounds([size], [start], steps, False)[0]
    _sequence(size=slice_shape([size], [start], [stop], [step])[0], dtype=int64, start=first, step=steps[0])

- function: "values_for(arr: tensor, values: tensor, val: number) -> tensor"
  doc: The values, or else the number, in the dtype of `arr` and with as many axes.
  body: with_rank(_fill(shape=[], dtype=arr.dtype, value=val) if values is None else cast_to(values, arr.dtype), arr.ndim)

- function: "inserted(arr: tensor, places: tensor, values: tensor, axis: int) -> tensor"
  doc: >
    Puts slices of `values` before the int64 places, which count from 0. A single place takes them
    all. Slices for one place keep their order.
  body: |
    count = values.shape[axis] if places.size == 1 else places.size
    keys = _join(expand(flattened(places), [count]), iota(arr.shape[axis], int64), axis=0)
    both = _join(expand(values, with_size(arr.shape, axis, count)), arr, axis=axis)
    take(both, _rank(keys, axis=0, count=keys.size), axis=axis)

- macro: edited(arr, axis)
  doc: The array to edit, which is flattened if there is no axis.
  body: flattened(arr) if axis is None else arr

- macro: edited_axis(arr, axis)
  doc: The axis of that array.
  body: 0 if axis is None else axis_in(axis, arr.ndim)

- name: _npi_insert_scalar
  doc: Inserts slices before the index int_ind. They run along the first axis of `values`.
  inputs: [arr, values if val is None]
  params: &insertion
    val: number? = None | One value to insert, in place of `values`.
    start: &start int? = None | The start of a slice of indices.
    stop: &stop int? = None | Its end.
    step: &step int? = None | Its step.
    int_ind: &index int? = None | One index, which may count from the end.
    axis: &axis int? = None | The axis. None flattens the array first.
  dtypes: {values: any}
  compose: |
    require(int_ind is not None and start is None and stop is None and step is None, "needs int_ind, and takes no slice")
    whole, along = edited(arr, axis), edited_axis(arr, axis)
    size = whole.shape[along]
    require(-size <= int_ind <= size, f"IndexError: index {int_ind} is out of range for axis {along} of size {size}")
    place = int_ind + size if int_ind < 0 else int_ind
    block = _np_moveaxis(values_for(whole, values, val), source=0, destination=along)
    block = expand(block, with_size(whole.shape, along, block.shape[along]))
    _join(slab(whole, along, 0, place), block, slab(whole, along, place, size - place), axis=along)
  examples: [{arr: [1, 2, 3], val: 9, int_ind: -1, gives: [1, 2, 9, 3]}]
  cases: [{arr: [3, 2], values: [2, 3], int_ind: 1, axis: 1}, {arr: [3, 2], values: [2], int_ind: 6}]

- name: _npi_insert_slice
  doc: Inserts a slice of `values` before each index from start to stop by step.
  inputs: [arr, values if val is None]
  params: *insertion
  dtypes: {values: any}
  compose: |
    require(int_ind is None, "takes a slice, not int_ind")
    whole, along = edited(arr, axis), edited_axis(arr, axis)
    inserted(whole, slice_places(whole.shape[along], start, stop, step), values_for(whole, values, val), along)
  examples: [{arr: [1, 2, 3], values: [8, 9], step: -2, gives: [9, 1, 2, 8, 3]}]
  cases: [{arr: [3, 2], values: [3, 1], start: 0, stop: 3, step: 1, axis: 1}]

- name: _npi_insert_tensor
  doc: Inserts a slice of `values` before each index in obj. An index outside the axis is an error.
  inputs: [arr, values if val is None, obj]
  params: *insertion
  dtypes: {values: any, obj: any}
  compose: |
    require(int_ind is None and start is None and stop is None and step is None, "takes its indices only from obj")
    require(obj.ndim <= 1 and obj.dtype != bool, f"obj must be an index or a vector of them, not {obj.dtype} of shape {obj.shape}")
    whole, along = edited(arr, axis), edited_axis(arr, axis)
    block, index = values_for(whole, values, val), cast_to(obj, int64)
    if obj.ndim == 0:
        block = _np_moveaxis(block, source=0, destination=along)
    # The place after the last is a place too, but negative indices do not count it.
    inserted(whole, _checked_index(index - (index < 0), size=whole.shape[along] + 1, axis=along), block, along)
  examples: [{arr: [1, 2], values: [8, 9], obj: {values: [2, -2], dtype: int64}, gives: [9, 1, 2, 8]}]
  cases: [{arr: [3, 2], values: [1, 2], obj: {values: [3, 1, 1], dtype: int64}, axis: 0}]

- name: _npi_delete
  doc: >
    Removes the slices at int_ind, at the indices from start to stop by step, or at those in obj.
    There, negative indices and those past the end remove nothing, and booleans mark each slice.
  inputs: [arr, obj if int_ind is None and step is None]
  params: {start: *start, stop: *stop, step: *step, int_ind: *index, axis: *axis}
  dtypes: {obj: any}
  dynamic: true
  compose: |
    require(step is None or int_ind is None, "takes either a slice or int_ind")
    require(step is not None or (start is None and stop is None), "a slice needs its step")
    whole, along = edited(arr, axis), edited_axis(arr, axis)
    size = whole.shape[along]
    if int_ind is not None:
        require(-size <= int_ind < size, f"IndexError: index {int_ind} is out of range for axis {along} of size {size}")
        place = int_ind % size
        return _join(slab(whole, along, 0, place), slab(whole, along, place + 1, size - place - 1), axis=along)
    if obj is not None and obj.dtype == bool:
        require(obj.shape == [size], f"a mask of shape {obj.shape} does not fit axis {along} of {whole.shape}")
        return take(whole, _nonzero(not obj), axis=along)
    places = slice_places(size, start, stop, step) if obj is None else cast_to(obj, int64)
    # An extra mark at each end takes the indices that are out of range.
    index = view(places + 1, [1, places.size, 1])
    marks = slab(flattened(_scatter_add(ones(index.shape, int64), index, size=size + 2, mode="clip")), 0, 1, size)
    kept = _rank(marks, axis=0, count=size - places.size) if obj is None else _nonzero(cast_to(marks == 0, bool))
    take(whole, kept, axis=along)
  examples: [{arr: [1, 2, 3], int_ind: -2, gives: [1, 3]}]
  cases:
    - {arr: [5, 2], start: -1, step: -2, axis: 0}
    - {arr: [2, 3], obj: {values: [4, 0, 4, 9], dtype: int64}}

- function: "sorted_order_of_rows(rows: tensor) -> tensor"
  doc: The positions of a matrix's rows in dictionary order. Equal rows keep their order.
  body: |
    count, width = rows.shape
    # All the positions. Inference stops at this call, before the loop.
    order = _nonzero(ones([count], bool))
    for done in range(width):
        column = flattened(slab(rows, 1, width - 1 - done, 1))
        order = take(order, _rank(take(column, order), axis=0, count=count)) if done else _rank(column, axis=0, count=count)
    order

- function: "differs_from_previous(rows: tensor, equal_nan: bool) -> tensor"
  doc: For each row of a matrix, an int64 that is 1 if it is the first or is not the same as the one before.
  body: |
    count = rows.shape[0]
    if count <= 1:
        return ones([count], int64)
    later, earlier = slab(rows, 0, 1, count - 1), slab(rows, 0, 0, count - 1)
    changes = later != earlier
    if equal_nan:
        changes = changes and (earlier == earlier)
    _join(ones([1], int64), flattened(_sum(cast_to(changes, int64), shape=[count - 1, 1]) > 0), axis=0)

- name: _npi_unique
  doc: >
    The distinct elements, or slices along an axis, in order. Among elements all NaNs count as one.
    The other outputs that are asked for follow, in the order of the parameters.
  inputs: [data]
  params:
    return_index: bool = False | Give the position at which each first appears.
    return_inverse: bool = False | Give, for each of the input's, its position among the distinct ones.
    return_counts: bool = False | Give how often each appears.
    axis: *axis
  outputs: [output, positions]
  num_outputs: 1 + return_index + return_inverse + return_counts
  dtypes: {positions: int64}
  dynamic: true
  compose: |
    whole, along = edited(data, axis), edited_axis(data, axis)
    count = whole.shape[along]
    rows = view(permute(whole, moved_axis(whole.ndim, along, 0)), [count, prod(without_axis(whole.shape, along))])
    order = sorted_order_of_rows(rows)
    begins = differs_from_previous(take(rows, order), whole.ndim == 1)
    starts = _nonzero(cast_to(begins, bool))
    first = take(order, starts)
    results = [take(whole, first, axis=along)]
    if return_index:
        results += [first]
    if return_inverse:
        each = [1, count, 1]
        results += [flattened(_scatter_add(view(_np_cumsum(begins) - 1, each), view(order, each), size=count, mode="clip"))]
    if return_counts:
        bounds = _join(starts, _fill(shape=[1], dtype=int64, value=count), axis=0)
        results += [slab(bounds, 0, 1, starts.size) - starts]
    results
  grad: none
  domain: {data: {whole: [0, 1]}}
  examples:
    - {data: [3, 1, 3], return_index: true, return_inverse: true, return_counts: true, gives: [[1, 3], [1, 0], [1, 0, 1], [1, 2]]}
  cases: [{data: [3, 4]}, {data: [2, 7], axis: 1, return_inverse: true, return_counts: true}]
