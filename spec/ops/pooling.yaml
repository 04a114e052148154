# Pooling, over two closed sets of primitives: a window sum with its transpose, and a window maximum
# with the gather and scatter that follow its choices.

- function: "pooled_shape(data: shape, kernel: shape, stride: shape, pad: shape, convention: string, channels_last: bool) -> shape"
  doc: The shape of a pooling's output, once all its sizes are checked.
  body: |
    size = spatial_of(data, channels_last)
    fits = len(size) == len(kernel) == len(stride) == len(pad) and prod(kernel) > 0
    require(fits, f"kernel {kernel}, stride {stride} and pad {pad} must each have a value for each of the spatial axes {size}")
    result = size
    for k in range(len(size)):
        room = size[k] + 2 * pad[k] - (1 if convention == "same" else kernel[k])
        require(room >= 0, f"kernel {kernel} does not fit in {size} with pad {pad}")
        result[k] = (room + stride[k] - 1 if convention == "full" else room) // stride[k] + 1
    image_shape(data[0], channels_of(data, channels_last), result, channels_last)

- function: "resized(shape: shape, size: shape, channels_last: bool) -> shape"
  doc: The shape of a batch of images with other spatial sizes.
  body: |
    require(len(size) == len(spatial_of(shape, channels_last)), f"the sizes {size} do not suit the spatial axes of {shape}")
    image_shape(shape[0], channels_of(shape, channels_last), size, channels_last)

- name: _sum_pool
  doc: The sum or the mean of each window.
  private: true
  inputs: [data]
  params:
    <<: &windows
      kernel: shape in 1..1e18 | A window's size on each spatial axis.
      stride: shape in 1..2147483647 | The distance between windows.
      pad: shape in 0..2147483647 | The padding before and after each spatial axis.
      convention: valid/full/same = valid | Which windows there are, as for Pooling.
      channels_last: &channels_last bool = False | Images are (batch, spatial..., channels).
    divisor: &divisor one/padded/inside = one | Divide by nothing, by the window's size within the padding, or by its size within the image.
  accepts: numbers
  channels_last: follows
  kernel: ref.sum_pool
  fast: [cpu.pooling]
  gpu: [cudnn.pooling, cuda.pooling]
  shape: pooled_shape(data.shape, kernel, stride, pad, convention, channels_last)
  grad: {data: "_sum_pool_transposed(dy, size=spatial_of(data.shape, channels_last), **params)"}
  examples: [{data: [[[1, 2, 3]]], kernel: [2], stride: [1], pad: [0], gives: [[[3, 5]]]}]
  cases:
    - {data: [2, 9, 5], kernel: [3], stride: [2], pad: [1], divisor: inside}
    - {data: [1, 4, 3, 17], kernel: [3, 2], stride: [2, 1], pad: [1, 0], convention: full, divisor: padded, channels_last: true}

- name: _sum_pool_transposed
  doc: Spreads each element over its window; the transpose of _sum_pool.
  private: true
  inputs: [data]
  params:
    <<: *windows
    divisor: *divisor
    size: shape in 0.. | The output's spatial sizes.
  accepts: floats
  kernel: ref.sum_pool
  fast: [cpu.pooling]
  gpu: [cudnn.pooling, cuda.pooling]
  shape: |
    images = resized(data.shape, size, channels_last)
    wanted = pooled_shape(images, kernel, stride, pad, convention, channels_last)
    require(data.shape == wanted, f"data has shape {data.shape}, but must have {wanted} to give {images}")
    images
  grad: {data: "_sum_pool(dy, **params)"}
  examples: [{data: [[[1, 2]]], size: [3], kernel: [2], stride: [1], pad: [0], gives: [[[1, 3, 2]]]}]
  cases:
    - {data: [2, 9, 3], size: [5], kernel: [3], stride: [2], pad: [1], divisor: inside}
    - {data: [1, 3, 2, 17], size: [4, 3], kernel: [3, 2], stride: [2, 1], pad: [1, 0], convention: full, divisor: padded, channels_last: true}

- name: _max_pool
  doc: |
    The largest element of each window, and the row-major position in its image of the first that
    is so large. A window with no element has the position -1.
  private: true
  inputs: [data]
  outputs: [output, positions]
  params: *windows
  accepts: numbers
  dtypes: {positions: int32}
  channels_last: follows
  kernel: ref.max_pool
  fast: [cpu.pooling]
  gpu: [cuda.pooling]
  shape: |
    size = spatial_of(data.shape, channels_last)
    require(prod(size) <= 2147483647, f"data has the spatial sizes {size}, but their product must be below 2^31")
    pooled_shape(data.shape, kernel, stride, pad, convention, channels_last)
  grad: {data: "_pool_scatter(dy, positions, size=spatial_of(data.shape, channels_last), **params)"}
  examples: [{data: [[[1, 3, 2, 0]]], kernel: [2], stride: [1], pad: [0], gives: [[[[3, 3, 2]]], [[[1, 1, 2]]]]}]
  cases:
    - {data: [2, 9, 5], kernel: [3], stride: [2], pad: [1]}
    - {data: [1, 4, 3, 17], kernel: [3, 2], stride: [2, 1], pad: [1, 0], convention: full, channels_last: true}

- name: _pool_gather
  doc: The elements at the given positions of each image and channel; zero for a position outside.
  private: true
  inputs: [data, positions]
  params: &selecting
    channels_last: *channels_last
    kernel: shape in 1..1e18 = () | With stride and pad, a hint that each position lies in its window of this size, as a maximum's does.
    stride: shape in 1..2147483647 = () | The distance between those windows.
    pad: shape in 0..2147483647 = () | The padding of those windows.
  accepts: numbers
  dtypes: {positions: int32}
  kernel: ref.pool_select
  gpu: [cuda.pool_select]
  shape: |
    wanted = resized(data.shape, spatial_of(positions.shape, channels_last), channels_last)
    require(positions.shape == wanted, f"positions has shape {positions.shape}, but must have {wanted} where data has {data.shape}")
    wanted
  grad: {data: "_pool_scatter(dy, positions, size=spatial_of(data.shape, channels_last), **params)"}
  cases:
    - {data: [1, 2, 3], positions: {values: [[[2, 2], [-1, 0]]], dtype: int32}}
    - {data: [1, 3, 2], positions: {values: [[[2, 1], [3, 1]]], dtype: int32}, channels_last: true}

- name: _pool_scatter
  doc: Adds each element at its position in an image of zeros; the transpose of _pool_gather.
  private: true
  inputs: [data, positions]
  params:
    size: shape in 0.. | The output's spatial sizes.
    <<: *selecting
  accepts: numbers
  dtypes: {positions: int32}
  kernel: ref.pool_select
  gpu: [cuda.pool_select]
  deduce: {positions: data.shape}
  shape: resized(data.shape, size, channels_last)
  grad: {data: "_pool_gather(dy, positions, **params)"}
  cases:
    - {data: [1, 2, 2], positions: {values: [[[2, 2], [-1, 0]]], dtype: int32}, size: [3]}
    - {data: [1, 2, 2], positions: {values: [[[2, 1], [3, 1]]], dtype: int32}, size: [3], channels_last: true}

- name: Pooling
  aliases: [_npx_pooling]
  doc: |
    Reduces each window of each channel of a batch of images with one to three spatial axes.
  names_input: true

    An axis of size n becomes (n + 2 pad - kernel) / stride + 1, rounded down under `valid` and up
    under `full`. Under `same`, which is for a maximum over one axis without padding, it becomes
    n / stride rounded up, and the last windows hang over the end.

    Padding never wins a maximum, and NaN always does. A window that holds no element gives zero,
    except that a maximum of floats gives the lowest finite value. Averages of integers are truncated.
  quantized:
    op: _contrib_quantized_pooling
    inputs: [data]
    when: >
      (pool_type == "max" or pool_type == "avg") and pooling_convention != "same"
      and len(kernel) != 1 and (layout is None or layout == "NCHW" or layout == "NCDHW")
  inputs: [data]
  params:
    kernel: shape in 0..1e18 = () | A window's size on each spatial axis.
    pool_type: avg/lp/max/sum = max | The reduction. `lp` is the p-th root of the sum of p-th powers.
    global_pool: bool = False | Use one window for the whole image, in place of kernel, stride, pad and pooling_convention.
    cudnn_off: bool = False | A tuning hint that has no effect; MXNET_CUDNN_OFF=1 turns cuDNN off.
    pooling_convention: full/same/valid = valid | How the number of windows is rounded.
    stride: shape in 0..2147483647 = () | The distance between windows on each spatial axis; 1 if empty.
    pad: shape in 0..2147483647 = () | The padding at both ends of each spatial axis; none if empty.
    p_value: int? = None | The power for `lp`, which is 1, 2 or 3.
    count_include_pad: bool? = None | Whether `avg` counts padding, as it does if None. What `full` adds beyond the padding never counts.
    layout: NCDHW/NCHW/NCW/NDHWC/NHWC/NWC? = None | The order of the axes; channels come second if None.
  accepts: numbers
  compose: |
    last = is_channels_last(layout, data.shape)
    size = spatial_of(data.shape, last)
    convention = "valid" if global_pool else pooling_convention
    if convention == "same":
        require(pool_type == "max" and len(size) == 1, f"pooling_convention same is for pool_type max over one axis, not {pool_type} over {size}")
        require(not any(pad), f"pooling_convention same takes no padding, but pad is {pad}")
    kernel = size if global_pool else kernel
    stride = per_axis("stride", [] if global_pool else stride, len(size), 1)
    pad = per_axis("pad", pad if any(pad) and not global_pool else [], len(size), 0)
    require(all(kernel) and all(stride), f"kernel {kernel} and stride {stride} must be positive")
    if pool_type == "max":
        return _max_pool(data, convention=convention, channels_last=last, **params)[0]
    if pool_type == "avg":
        divisor = "padded" if count_include_pad is None or count_include_pad else "inside"
        return _sum_pool(data, convention=convention, channels_last=last, divisor=divisor, **params)
    if pool_type == "lp":
        require(p_value is not None, "pool_type lp needs a p_value")
        require(1 <= p_value <= 3, f"p_value must be 1, 2 or 3, not {p_value}")
    if pool_type == "sum" or p_value == 1:
        return _sum_pool(data, convention=convention, channels_last=last, **params)
    real = cast_to(data, float64 if wide(data.dtype) == int64 else wide(data.dtype))
    powers = square(real) if p_value == 2 else square(real) * real
    total = _sum_pool(powers, convention=convention, channels_last=last, **params)
    # A root is infinitely steep at zero, where the gradient is taken to be zero.
    is_zero = total == 0
    root = sqrt(total + is_zero) if p_value == 2 else cbrt(total + is_zero)
    cast_to(root * (1 - is_zero), data.dtype)
  examples:
    - data: [[[1, 2, 3, 4, 5]]]
      kernel: [2]
      stride: [2]
      gives: [[[2, 4]]]
      checks: &float32_maximum
        parity: In prediction mode MXNet 1.9.1 sends the gradient of a float32 maximum to the wrong elements.
    - {data: [[[1, 2, 3, 4, 5]]], kernel: [2], stride: [2], pool_type: avg, pooling_convention: full, gives: [[[1.5, 3.5, 5]]]}
  cases:
    - {data: [2, 3, 5, 4], kernel: [3, 2], stride: [2, 1], pad: [1, 0], checks: *float32_maximum}
    - {data: {shape: [2, 3, 5, 4], dtype: float64}, kernel: [3, 2], stride: [2, 1], pad: [1, 0]}
    - {data: {shape: [2, 2, 7], dtype: float64}, kernel: [2], stride: [2], pooling_convention: full}
    - {data: [2, 2, 7], kernel: [3], stride: [2], pad: [0, 0, 0], pooling_convention: same}
    - {data: [1, 2, 6, 5], kernel: [3, 3], stride: [2, 2], pad: [1, 1], pool_type: avg, pooling_convention: full}
    - {data: [1, 2, 5, 4], kernel: [3, 2], pad: [1, 1], pool_type: avg, count_include_pad: false}
    - {data: [1, 2, 3, 4, 3], kernel: [2, 2, 2], stride: [1, 2, 1], pool_type: sum}
    - {data: [2, 2, 4, 3], kernel: [2, 2], pool_type: lp, p_value: 2}
    - {data: [2, 3, 3, 2], global_pool: true, pool_type: avg}
    - {data: [2, 4, 3, 2], kernel: [2, 2], layout: NHWC}
