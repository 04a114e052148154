# Convolution and its transpose, over three primitives whose gradients are each other. A primitive's
# weight is always (filters, channels / groups, kernel...).

- function: "per_axis(name: string, given: shape, count: int, fallback: int) -> shape"
  doc: A parameter with a value for each of `count` spatial axes; `fallback` on all if it is empty.
  body: |
    require(len(given) in (0, count), f"{name} {given} must have a value for each of {count} spatial axes")
    given if given else [fallback] * count

- function: "spatial_of(shape: shape, channels_last: bool) -> shape"
  doc: The sizes of the spatial axes of a batch of images.
  body: |
    require(3 <= len(shape) <= 5, f"data of shape {shape} must have batch, channel and 1 to 3 spatial axes")
    shape[1:-1] if channels_last else shape[2:]

- function: "channels_of(shape: shape, channels_last: bool) -> int"
  doc: The size of the channel axis.
  body: |
    require(len(shape) >= 2, f"data of shape {shape} has no channel axis")
    shape[-1] if channels_last else shape[1]

- function: "image_shape(batch: int, channels: int, spatial: shape, channels_last: bool) -> shape"
  doc: The shape of a batch of images.
  body: "[batch, *spatial, channels] if channels_last else [batch, channels, *spatial]"

- function: "channel_shape(shape: shape, channels_last: bool) -> shape"
  doc: The shape in which one value for each channel broadcasts to `shape`.
  body: image_shape(1, channels_of(shape, channels_last), [1] * (len(shape) - 2), channels_last)

- function: "sum_by_channel(data: tensor, channels_last: bool) -> tensor"
  doc: A vector of each channel's sum.
  body: view(sum_to(data, channel_shape(data.shape, channels_last)), [channels_of(data.shape, channels_last)])

- function: "is_channels_last(layout: string, shape: shape) -> bool"
  doc: Whether a layout, which must suit data of this shape, ends with the channels.
  body: |
    if layout is None:
        return False
    ndim = 3 if layout in ("NCW", "NWC") else 4 if layout in ("NCHW", "NHWC") else 5
    require(len(shape) == ndim, f"layout {layout} does not suit data of shape {shape}")
    layout in ("NWC", "NHWC", "NDHWC")

- function: "per_group(name: string, count: int, groups: int) -> int"
  doc: Each group's share of the channels or filters.
  body: |
    require(count % groups == 0, f"num_group {groups} does not divide {name}, {count}")
    count // groups

- function: "convolved(size: shape, kernel: shape, stride: shape, dilate: shape, pad: shape) -> shape"
  doc: The spatial sizes after a convolution.
  body: |
    fits = len(size) == len(kernel) == len(stride) == len(dilate) == len(pad)
    require(fits, f"kernel {kernel}, stride {stride}, dilate {dilate} and pad {pad} must each have a value for each of the spatial axes {size}")
    result = size
    for k in range(len(size)):
        room = size[k] + 2 * pad[k] - dilate[k] * (kernel[k] - 1) - 1
        require(kernel[k] > 0 and room >= 0, f"kernel {kernel} with dilate {dilate} does not fit in {size} with pad {pad}")
        result[k] = room // stride[k] + 1
    result

- function: "convolution_shape(data: shape, weight: shape, stride: shape, dilate: shape, pad: shape, groups: int, channels_last: bool) -> shape"
  doc: The shape of a convolution's output, once all its sizes are checked.
  body: |
    size = spatial_of(data, channels_last)
    share = per_group("the number of channels", channels_of(data, channels_last), groups)
    require(len(weight) == len(data) and weight[1] == share, f"a weight of shape {weight} in {groups} groups does not suit data of shape {data}")
    per_group("the number of filters", weight[0], groups)
    image_shape(data[0], weight[0], convolved(size, weight[2:], stride, dilate, pad), channels_last)

- function: "weight_shape(data: shape, outer: int, inner: int, kernel: shape, channels_last: bool) -> shape"
  doc: The shape of a user's weight, which has the layout of the data.
  body: |
    require(len(kernel) == len(spatial_of(data, channels_last)), f"kernel {kernel} must have a size for each spatial axis of data of shape {data}")
    image_shape(outer, inner, kernel, channels_last)

- function: "channels_second(weight: tensor, channels_last: bool) -> tensor"
  doc: A user's weight in the primitives' layout.
  body: |
    if not channels_last:
        return weight
    permute(weight, [0, weight.ndim - 1] + [axis for axis in range(1, weight.ndim - 1)])

- name: _convolution
  doc: Correlates images with filters, and adds a bias to each filter's output.
  private: true
  inputs: [data, weight, bias if biased]
  params:
    <<: &geometry
      stride: shape in 1..2147483647 | The distance between windows on each spatial axis.
      dilate: shape in 1..2147483647 | The distance between the taps of a window.
      pad: shape in 0..2147483647 | The zeros before and after each spatial axis.
      groups: int in 1.. = 1 | The number of separate sets of channels and filters.
      channels_last: bool = False | Images are (batch, spatial..., channels).
    biased: bool = False | There is a bias.
  accepts: floats
  channels_last: prefers
  kernel: ref.convolution
  fast: [cpu.convolution, onednn.convolution, blas.convolution]
  gpu: [cudnn.convolution, cuda.convolution]
  deduce: {bias: "weight.shape[:1]"}
  shape: convolution_shape(data.shape, weight.shape, stride, dilate, pad, groups, channels_last)
  grad:
    data: _convolution_transposed(dy, weight, size=spatial_of(data.shape, channels_last), **params)
    weight: _convolution_weight(data, dy, kernel=weight.shape[2:], **params)
    bias: sum_by_channel(dy, channels_last)
  examples: [{data: [[[1, 2, 3]]], weight: [[[1, 10]]], stride: [1], dilate: [1], pad: [0], gives: [[[21, 32]]]}]
  cases:
    - {data: [2, 4, 5], weight: [6, 2, 2], bias: [6], biased: true, stride: [2], dilate: [2], pad: [1], groups: 2}
    - {data: [2, 4, 3, 2], weight: [3, 2, 2, 3], stride: [1, 2], dilate: [1, 1], pad: [0, 1], channels_last: true}

- name: _convolution_transposed
  doc: The transpose of a convolution as a function of its images.
  private: true
  inputs: [data, weight]
  params:
    <<: *geometry
    size: shape in 0.. | The spatial sizes of the convolution's images, and so of the output.
  accepts: floats
  channels_last: prefers
  kernel: ref.convolution
  fast: [cpu.convolution, onednn.convolution, blas.convolution]
  gpu: [cudnn.convolution, cuda.convolution]
  shape: |
    images = image_shape(data.shape[0], weight.shape[1] * groups, size, channels_last)
    wanted = convolution_shape(images, weight.shape, stride, dilate, pad, groups, channels_last)
    require(data.shape == wanted, f"data has shape {data.shape}, but must have {wanted} to give {images}")
    images
  grad:
    data: _convolution(dy, weight, **params)
    weight: _convolution_weight(dy, data, kernel=weight.shape[2:], **params)
  examples: [{data: [[[1, 2]]], weight: [[[1, 10]]], size: [3], stride: [1], dilate: [1], pad: [0], gives: [[[1, 12, 20]]]}]
  cases:
    - {data: [2, 6, 3], weight: [6, 2, 2], size: [6], stride: [2], dilate: [2], pad: [1], groups: 2}
    - {data: [2, 3, 2, 3], weight: [3, 2, 2, 3], size: [4, 3], stride: [1, 2], dilate: [1, 1], pad: [0, 1], channels_last: true}

- name: _convolution_weight
  doc: The transpose of a convolution as a function of its weight, applied to `head`.
  private: true
  inputs: [data, head]
  params:
    <<: *geometry
    kernel: shape in 1.. | The spatial sizes of the weight.
  accepts: floats
  kernel: ref.convolution
  fast: [cpu.convolution_weight, onednn.convolution, blas.convolution]
  gpu: [cudnn.convolution, cuda.convolution]
  shape: |
    weight = [channels_of(head.shape, channels_last), channels_of(data.shape, channels_last) // groups, *kernel]
    wanted = convolution_shape(data.shape, weight, stride, dilate, pad, groups, channels_last)
    require(head.shape == wanted, f"head has shape {head.shape}, but must have {wanted} where data has {data.shape}")
    weight
  grad:
    data: _convolution_transposed(head, dy, size=spatial_of(data.shape, channels_last), **params)
    head: _convolution(data, dy, **params)
  examples: [{data: [[[1, 2, 3]]], head: [[[1, 10]]], kernel: [2], stride: [1], dilate: [1], pad: [0], gives: [[[21, 32]]]}]
  cases:
    - {data: [2, 4, 5], head: [2, 6, 3], kernel: [2], stride: [2], dilate: [2], pad: [1], groups: 2}
    - {data: [2, 4, 3, 2], head: [2, 3, 2, 3], kernel: [2, 3], stride: [1, 2], dilate: [1, 1], pad: [0, 1], channels_last: true}

- name: Convolution
  aliases: [_npx_convolution]
  precision: narrow
  doc: |
    Slides filters over a batch of images with one to three spatial axes, without flipping them.

    By default data is (batch, channels, spatial...) and the weight is (num_filter,
    channels / num_group, kernel...). A layout that ends in C moves the second axis of both, and of
    the output, to the end. An axis of size n becomes (n + 2 pad - dilate (kernel - 1) - 1) // stride + 1.
  quantized:
    op: _contrib_quantized_conv
    inputs: [data]
    weights: [weight, bias]
    gives: sums
    saves_time: true
    when: len(kernel) > 1 and layout != "NHWC" and layout != "NDHWC"
  inputs: [data, weight, bias unless no_bias]
  params:
    kernel: &kernel shape in 1..2147483647 | A filter's size on each spatial axis.
    stride: shape in 1..2147483647 = () | The distance between windows on each spatial axis; 1 if empty.
    dilate: &dilate shape in 1..2147483647 = () | The distance between a filter's taps on each spatial axis; 1 if empty.
    pad: shape in 0..2147483647 = () | The zeros added at both ends of each spatial axis; none if empty.
    num_filter: &num_filter int in 1.. | The number of channels in the output.
    num_group: &num_group int in 1.. = 1 | Splits the input's and the output's channels into this many sets, and connects only matching sets.
    workspace: int in 0.. = 1024 | A tuning hint, in megabytes, that has no effect.
    no_bias: bool = False | Leave the bias out.
    cudnn_tune: &cudnn_tune fastest/limited_workspace/off? = None | A tuning hint that has no effect; MXNET_CUDNN_AUTOTUNE_DEFAULT sets the tuning.
    cudnn_off: &cudnn_off bool = False | A tuning hint that has no effect; MXNET_CUDNN_OFF=1 turns cuDNN off.
    layout: &layout NCDHW/NCHW/NCW/NDHWC/NHWC? = None | The order of the axes; channels come second if None.
  accepts: floats
  deduce:
    data: |
      size = spatial_of(output.shape, is_channels_last(layout, output.shape))
      for k in range(len(size)):
          reach = (dilate[k] if dilate else 1) * (kernel[k] - 1) - 2 * (pad[k] if pad else 0)
          size[k] = -1 if stride and stride[k] > 1 else size[k] + reach
      image_shape(output.shape[0], -1, size, is_channels_last(layout, output.shape))
    weight: |
      last = is_channels_last(layout, data.shape)
      share = per_group("the number of channels", channels_of(data.shape, last), num_group)
      weight_shape(data.shape, num_filter, share, kernel, last)
    bias: "[num_filter]"
  compose: |
    last = is_channels_last(layout, data.shape)
    _convolution(
        data, channels_second(weight, last), bias, biased=not no_bias, groups=num_group, channels_last=last,
        stride=per_axis("stride", stride, len(kernel), 1),
        dilate=per_axis("dilate", dilate, len(kernel), 1),
        pad=per_axis("pad", pad, len(kernel), 0))
  examples:
    - {data: [[[1, 2, 3, 4]]], weight: [[[1, 10]]], bias: [0.5], kernel: [2], num_filter: 1, gives: [[[21.5, 32.5, 43.5]]]}
  cases:
    - {data: [2, 3, 7], weight: [4, 3, 3], bias: [4], kernel: [3], num_filter: 4, stride: [2], pad: [1]}
    - {data: [2, 2, 5, 4], weight: [3, 2, 3, 2], bias: [3], kernel: [3, 2], num_filter: 3}
    - {data: [1, 4, 6, 5], weight: [6, 2, 2, 2], kernel: [2, 2], num_filter: 6, num_group: 2, no_bias: true, dilate: [2, 1], stride: [1, 2], pad: [1, 0]}
    - {data: [1, 2, 3, 4, 3], weight: [2, 2, 2, 2, 2], bias: [2], kernel: [2, 2, 2], num_filter: 2, pad: [0, 1, 0], layout: NCDHW}
    - data: [2, 4, 3, 2]
      weight: [3, 2, 2, 2]
      bias: [3]
      kernel: [2, 2]
      num_filter: 3
      layout: NHWC
      checks: &gpu_only {parity: MXNet 1.9.1 computes this layout only on a GPU.}

- name: Deconvolution
  aliases: [_npx_deconvolution]
  precision: narrow
  doc: |
    The transpose of a convolution: each input element adds a scaled filter to the output.

    By default data is (batch, channels, spatial...) and the weight is (channels,
    num_filter / num_group, kernel...). A layout that ends in C moves the second axis of both, and of
    the output, to the end. An axis of size n becomes stride (n - 1) + dilate (kernel - 1) + 1 - 2 pad + adj.
  inputs: [data, weight, bias unless no_bias]
  params:
    kernel: *kernel
    stride: shape in 1..2147483647 = () | The distance in the output between neighbours of the input; 1 if empty.
    dilate: *dilate
    pad: shape in 0..2147483647 = () | The elements cut from both ends of each spatial axis of the output; none if empty.
    adj: shape in 0.. = () | The elements put back at the far end of each spatial axis, fewer than the stride; none if empty.
    target_shape: shape in 0.. = () | The output's spatial sizes. Unless empty or all zeros, it decides pad and adj.
    num_filter: *num_filter
    num_group: *num_group
    workspace: int in 0.. = 512 | A tuning hint, in megabytes, that has no effect.
    no_bias: bool = True | Leave the bias out.
    cudnn_tune: *cudnn_tune
    cudnn_off: *cudnn_off
    layout: *layout
  accepts: floats
  deduce:
    weight: |
      last = is_channels_last(layout, data.shape)
      share = per_group("num_filter", num_filter, num_group)
      weight_shape(data.shape, channels_of(data.shape, last), share, kernel, last)
    bias: "[num_filter]"
  compose: |
    last = is_channels_last(layout, data.shape)
    size = spatial_of(data.shape, last)
    stride = per_axis("stride", stride, len(size), 1)
    dilate = per_axis("dilate", dilate, len(size), 1)
    targeted = any(target_shape)
    target_shape = per_axis("target_shape", target_shape if targeted else [], len(size), 0)
    pad = per_axis("pad", pad, len(size), 0)
    adj = per_axis("adj", adj, len(size), 0)
    for k in range(len(size)):
        whole = stride[k] * (size[k] - 1) + dilate[k] * (kernel[k] - 1) + 1
        if targeted:
            excess = whole - target_shape[k]
            require(excess >= 0, f"target_shape {target_shape} exceeds {whole}, the most that spatial axis {k} can give")
            pad[k] = (excess + 1) // 2
            adj[k] = excess % 2
        require(adj[k] < stride[k], f"adj {adj} must be less than stride {stride}")
        size[k] = whole - 2 * pad[k] + adj[k]
        require(size[k] >= 0, f"pad {pad} cuts more than the {whole} elements of spatial axis {k}")
    result = _convolution_transposed(
        data, channels_second(weight, last), size=size, stride=stride, dilate=dilate, pad=pad,
        groups=num_group, channels_last=last)
    result if no_bias else result + view(bias, channel_shape(result.shape, last))
  examples:
    - {data: [[[1, 10]]], weight: [[[1, 2, 3]]], kernel: [3], stride: [2], num_filter: 1, gives: [[[1, 2, 13, 20, 30]]]}
  cases:
    - {data: [2, 3, 4], weight: [3, 2, 3], kernel: [3], num_filter: 2, stride: [2], pad: [1], adj: [1]}
    - {data: [2, 4, 3, 2], weight: [4, 3, 2, 2], bias: [6], kernel: [2, 2], num_filter: 6, num_group: 2, no_bias: false, dilate: [2, 1]}
    - {data: [1, 2, 3, 3], weight: [2, 2, 3, 3], kernel: [3, 3], num_filter: 2, stride: [2, 2], target_shape: [6, 5]}
    - {data: [1, 2, 2, 3, 2], weight: [2, 1, 2, 2, 2], kernel: [2, 2, 2], num_filter: 1, stride: [1, 2, 1]}
    - {data: [2, 3, 2, 2], weight: [2, 2, 2, 3], bias: [3], kernel: [2, 2], num_filter: 3, no_bias: false, layout: NHWC, checks: *gpu_only}
