# The primitives under the quantized operators. They know nothing of ranges: each scale is a float32
# array, so that a plan folds those that calibration has fixed.

- function: "is_signed_byte(name: string, data: tensor) -> bool"
  doc: >
    Whether the array is not uint8. Any dtype but that and int8 is refused, except by inference,
    which tries shapes on other dtypes.

- function: "one_float(value: float) -> tensor"
  doc: A float32 array of one element.
  body: _fill(shape=[1], dtype=float32, value=value)

- defaults: {private: true, grad: none}

- name: _rescale
  doc: >
    data * scale + addend * addend_scale + shift, computed in float32, and at least `lowest`. An
    integer output is rounded to the nearest, ties to even, and saturates; NaN becomes 0. `scale` and
    `shift` both have one element, or both have one for each channel.
  inputs: [data, addend if summed, scale, addend_scale if summed, shift if shifted]
  params:
    dtype: dtype | The output's dtype.
    summed: &summed bool = False | There is an addend, of the output's shape.
    shifted: bool = False | There is a shift.
    lowest: float? = None | The least value of the output.
    channels_last: &channels_last bool = False | Images are (batch, spatial..., channels).
  dtypes: {data: any, addend: any, scale: float32, addend_scale: float32, shift: float32, output: dtype}
  channels_last: follows
  kernel: ref.rescale
  deduce: {addend: data.shape, addend_scale: "[1]", shift: scale.shape}
  shape: |
    require(scale.size == 1 or scale.size == channels_of(data.shape, channels_last), f"scale of shape {scale.shape} does not suit data of shape {data.shape}")
    data.shape
  examples: [{data: [0.25, 0.75, 100, -100], scale: [2], dtype: int8, gives: [0, 2, 127, -128]}]
  cases:
    - {data: {shape: [2, 3, 4], dtype: int8}, scale: {values: [3, 50, 70]}, shift: {values: [1, 2, 3]}, shifted: true, dtype: uint8}
    - {data: {shape: [2, 4, 3], dtype: int32}, scale: {values: [3, 50, 70]}, channels_last: true, lowest: 0, dtype: float32}
    - {data: {shape: [67], dtype: uint8}, addend: {shape: [67], dtype: int8}, scale: {values: [3]}, addend_scale: {values: [0.5]}, summed: true, dtype: int32}

- name: _fold_norm
  doc: >
    The factor and the term to which a fixed batch norm of x + bias comes down. The factor is rounded
    once, from float64.
  inputs: [gamma, beta, mean, variance, bias if biased]
  outputs: [factor, term]
  params:
    eps: float in 0.. | Added to the variance.
    fix_gamma: bool = False | Take gamma to be 1.
    biased: bool = False | There is a bias.
  accepts: floats
  kernel: ref.fold_norm
  shape: same
  domain: {variance: [0.5, 2]}
  checks: {gradient: It serves only prediction.}
  examples: [{gamma: {values: [6], dtype: float32}, beta: [1], mean: [2], variance: [3], eps: 1, gives: [[3], [-5]]}]
  cases: [{gamma: {shape: [67], dtype: float32}, beta: [67], mean: [67], variance: [67], bias: [67], eps: 0.01, biased: true, fix_gamma: true}]

- name: _int8_pool
  doc: The maximum, or else the rounded mean, of each window of int8 or uint8 images.
  inputs: [data]
  params:
    kernel: shape in 1..1e18 | A window's size on each spatial axis.
    stride: &stride shape in 1..2147483647 | The distance between windows.
    pad: &pad shape in 0..2147483647 | The padding before and after each spatial axis.
    convention: valid/full/same = valid | Which windows there are, as for Pooling.
    reduction: max/padded/inside = max | The maximum, or the mean over the window within the padding or within the image.
    channels_last: *channels_last
  accepts: integers
  channels_last: prefers
  kernel: ref.int8_pool
  shape: |
    is_signed_byte("data", data)
    pooled_shape(data.shape, kernel, stride, pad, convention, channels_last)
  examples: [{data: {values: [[[1, 2, 3]]], dtype: int8}, kernel: [2], stride: [1], pad: [0], reduction: inside, gives: [[[2, 2]]]}]
  cases:
    - {data: {shape: [2, 4, 3, 67], dtype: int8}, kernel: [3, 2], stride: [2, 1], pad: [1, 0], convention: full, channels_last: true}
    - {data: {shape: [2, 3, 5], dtype: uint8}, kernel: [3], stride: [2], pad: [1], reduction: padded}

- &convolution
  name: _int8_convolution_last
  doc: |
    Convolves channels-last int8 or uint8 images with int8 filters, and sums exactly, in int32.

    With `weights` given, the weight is those filters, and the bias is in the unit of the sums.
    Otherwise both are real numbers. Each filter is multiplied by its `step` and its `factor`, and
    then scaled so that the largest magnitude, of that filter or of the whole weight, is 127.5, and
    rounded. The bias is rounded to the unit of the sums. `peak` is the largest magnitude of all.

    Unless `scaled`, the output stays in the unit of the sums, which must be one for all filters.
    Each scale is the number of levels that stand for 1. The addend is added before the ReLU.
  inputs:
    - data
    - addend if summed
    - weight
    - step if stepped
    - factor if factored
    - bias if biased
    - data_scale
    - addend_scale if summed
    - output_scale if scaled
  outputs: [output, peak]
  params: &convolving
    stride: *stride
    dilate: shape in 1..2147483647 | The distance between the taps of a window.
    pad: *pad
    groups: int in 1.. = 1 | The number of separate sets of channels and filters.
    weights: given/whole/by_filter = given | How the weight becomes int8.
    dtype: dtype = int32 | The output's dtype.
    summed: *summed
    stepped: bool = False | Each filter has a step, as one that a file holds in int8 does.
    factored: bool = False | Each filter has a factor, which folds a batch norm in.
    biased: bool = False | There is a bias.
    scaled: bool = False | There is an output scale.
    relu: bool = False | Negative results become zero.
  accepts: integers
  dtypes:
    addend: any
    weight: any
    step: float32
    factor: float32
    bias: float32
    data_scale: float32
    addend_scale: float32
    output_scale: float32
    output: dtype
    peak: float32
  kernel: ref.int8_convolution
  fast: [onednn.int8_convolution]
  inplace: addend
  deduce: {step: "weight.shape[:1]", factor: "weight.shape[:1]", bias: "weight.shape[:1]", data_scale: "[1]", addend_scale: "[1]", output_scale: "[1]"}
  shape: |
    is_signed_byte("data", data)
    if weights == "given":
        require(is_signed_byte("weight", weight) and not stepped and not factored, "weights given needs an int8 weight, without step or factor")
    require(scaled or weights != "by_filter", "weights by_filter needs an output scale")
    shape = convolution_shape(data.shape, weight.shape, stride, dilate, pad, groups, True)
    require(not summed or addend.shape == shape, f"addend has shape {addend.shape}, but must have {shape}")
    shape, [1]
  domain: {data: {whole: [-128, 255]}, addend: {whole: [-128, 255]}}
  examples:
    - data: {values: [[[1], [2], [3]]], dtype: uint8}
      weight: {values: [[[1, 10]]], dtype: int8}
      data_scale: [1]
      stride: [1]
      dilate: [1]
      pad: [0]
      gives: [[[[21], [32]]], [10]]
  cases:
    - data: {shape: [2, 5, 4, 6], dtype: int8}
      weight: {shape: [4, 3, 2, 3], dtype: float32}
      factor: {values: [1, -2, 0.5, 0]}
      bias: {values: [1, -2, 0.5, 0.3]}
      data_scale: {values: [60]}
      output_scale: {values: [9]}
      <<: {stride: [2, 1], dilate: [1, 2], pad: [0, 1], groups: 2, weights: by_filter, factored: true, biased: true, scaled: true, dtype: int8}
    - data: {shape: [1, 5, 19], dtype: uint8}
      addend: {shape: [1, 5, 19], dtype: int8}
      weight: {shape: [19, 1, 3], dtype: float32}
      data_scale: {values: [60]}
      addend_scale: {values: [20]}
      <<: {stride: [1], dilate: [1], pad: [1], groups: 19, weights: whole, summed: true, relu: true}

- <<: *convolution
  name: _int8_convolution
  doc: _int8_convolution_last, on images of either layout.
  params:
    <<: *convolving
    channels_last: *channels_last
  channels_last: prefers
  kernel: null
  fast: null
  inplace: null
  shape: null
  compose: |
    if channels_last:
        return _int8_convolution_last(data, addend, weight, step, factor, bias, data_scale, addend_scale, output_scale, **params)
    spatial_of(data.shape, False)
    order = [0] + [axis for axis in range(2, data.ndim)] + [1]
    if summed:
        require(addend.ndim == data.ndim, f"addend has shape {addend.shape}, but must have {data.ndim} axes")
        addend = permute(addend, order)
    results = _int8_convolution_last(permute(data, order), addend, weight, step, factor, bias, data_scale, addend_scale, output_scale, **params)
    channels_second(results[0], True), results[1]
  examples: []
  cases:
    - data: {shape: [2, 3, 4, 5], dtype: uint8}
      weight: {shape: [2, 3, 2, 2], dtype: int8}
      data_scale: {values: [1]}
      <<: {stride: [1, 2], dilate: [1, 1], pad: [1, 0]}
