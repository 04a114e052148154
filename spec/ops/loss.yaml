# Losses, and the output layers: those give a prediction forwards, and backwards the gradient of a
# loss that is never computed, whatever gradient reaches them.

- defaults: {precision: float32}

- function: "class_indicator(label: tensor, shape: shape) -> tensor"
  doc: For scores of shape (samples, classes, positions), 1 at the class that each label names and 0 elsewhere.
  body: |
    classes = view(_arange(start=0, stop=shape[1], dtype=wide(label.dtype)), [1, shape[1], 1])
    named = trunc(cast_to(view(label, with_size(shape, 1, 1)), classes.dtype))
    cast_to(classes == named, label.dtype)

- function: "at_least_one(flags: tensor) -> tensor"
  doc: How many of the flags are set, or 1 if none is; in their wide dtype.
  body: _maximum_scalar(_sum(cast_to(flags, wide(flags.dtype)), shape=[1] * flags.ndim), scalar=1)

- function: "score_layout(shape: shape, multi_output: bool, preserve_shape: bool) -> shape"
  doc: The scores of SoftmaxOutput as (samples, classes, positions).
  body: |
    require(len(shape) >= 1 + multi_output, f"data has shape {shape}, which has too few axes")
    if multi_output:
        return [*shape[:2], prod(shape[2:])]
    [prod(shape[:-1]), shape[-1], 1] if preserve_shape else [shape[0], prod(shape[1:]), 1]

- name: SoftmaxOutput
  aliases: [Softmax]
  precision: loss
  doc: |
    The softmax, with the gradient of its cross-entropy: the probabilities less the targets. The
    label holds class indices, or the target probabilities if it has the shape of the data. The
    options for ignoring, smoothing and normalising apply to class indices only.
  inputs: [data, label]
  params:
    grad_scale: &grad_scale float = 1 | Multiplies the gradient.
    ignore_label: float = -1 | The label that use_ignore and `valid` leave out.
    multi_output: bool = False | The classes lie along axis 1, and each later position has a label. Unless normalization is `valid`, the gradient is also divided by the number of positions.
    use_ignore: bool = False | Give no gradient where the label is ignore_label.
    preserve_shape: bool = False | The classes lie along the last axis, rather than all axes after the first.
    normalization: batch/null/valid = null | Divide the gradient by the number of samples, by nothing, or by the number of labels other than ignore_label.
    out_grad: bool = False | Multiply the gradient by the one that reaches the output.
    smooth_alpha: float = 0 | The share of each target that is spread evenly over the other classes.
  accepts: floats
  deduce:
    data: output.shape
    output: data.shape
    label: "[output.shape[0], prod(output.shape[2:])] if multi_output else output.shape[:-1]"
  compose: |
    layout = score_layout(data.shape, multi_output, preserve_shape)
    fits = label.shape in (data.shape, data.shape[:-1]) or label.size == layout[0] * layout[2]
    require(fits, f"label has shape {label.shape}, which does not fit data of shape {data.shape}")
    view(_softmax(view(data, layout), axis=1), data.shape)
  grad:
    data: |
      if label.shape == data.shape:
          slope = (output - label) * grad_scale
          return slope * dy if out_grad else slope
      layout = score_layout(data.shape, multi_output, preserve_shape)
      require(label.size == layout[0] * layout[2], f"label has shape {label.shape}, for {layout[0]} samples; set preserve_shape for a softmax along the last axis of {data.shape}")
      target = class_indicator(label, layout)
      if smooth_alpha != 0:
          spread = smooth_alpha / max(layout[1] - 1, 1)
          target = target * (1 - smooth_alpha - spread) + spread
      slope = view(output, layout) - target
      counted = view(trunc(label) != trunc(ignore_label), with_size(layout, 1, 1))
      if use_ignore:
          slope = slope * counted
      if normalization == "valid":
          slope = slope * cast_to(grad_scale / at_least_one(counted), data.dtype)
      else:
          slope = slope * (grad_scale / (layout[2] * (layout[0] if normalization == "batch" else 1)))
      view(slope, data.shape) * dy if out_grad else view(slope, data.shape)
  domain: {label: {whole: [0, 2]}}
  checks: &output_layer {gradient: "It is that of the loss, not of the output."}
  examples: [{data: [[1, 3]], label: [1], gives: [[0.119203, 0.880797]]}]
  cases:
    - {data: [4, 3], label: [4]}
    - {data: [4, 3], label: [4], grad_scale: 2, normalization: batch, smooth_alpha: 0.2}
    - {data: [2, 3, 2], label: [2, 3, 2], grad_scale: 2}
    - {data: [2, 4, 3], label: [2, 4], preserve_shape: true, use_ignore: true, ignore_label: 1, normalization: valid}
    - {data: [2, 3, 2, 2], label: [2, 2, 2], multi_output: true, normalization: batch}
    - {data: [2, 3, 2, 2], label: [2, 4], multi_output: true, use_ignore: true, ignore_label: 0, normalization: valid}

- function: "regression_input(data: tensor, label: tensor) -> tensor"
  doc: The data, if the label has one target for each of its elements.
  body: |
    fits = label.size == data.size and label.shape[:1] == data.shape[:1]
    require(fits, f"label has shape {label.shape}, which does not fit data of shape {data.shape}")
    data

- macro: for_each_target(slope)
  doc: A regression's gradient, scaled and divided among the targets of a sample.
  body: slope * (grad_scale / prod(data.shape[1:]))

- &regression
  name: LinearRegressionOutput
  precision: loss
  aliases: [_sparse_LinearRegressionOutput]
  doc: The input, with the gradient of half the squared error, averaged over the targets of each sample.
  inputs: [data, label]
  params:
    grad_scale: *grad_scale
  accepts: floats
  deduce:
    data: output.shape
    output: data.shape
    label: output.shape[:1] if output.shape[1:] == [1] else output.shape
  compose: regression_input(data, label)
  grad: {data: "for_each_target(output - view(label, data.shape))"}
  checks: *output_layer
  examples: [{data: [0, 1], label: [1, 1], gives: [0, 1]}]
  cases: [{data: [4, 3], label: [4, 3], grad_scale: 2}, {data: [4, 1], label: [4]}]

- <<: *regression
  name: MAERegressionOutput
  aliases: [_sparse_MAERegressionOutput]
  doc: The input, with the gradient of the absolute error, averaged over the targets of each sample.
  grad: {data: "for_each_target((output > view(label, data.shape)) * 2 - 1)"}

- <<: *regression
  name: LogisticRegressionOutput
  aliases: [_sparse_LogisticRegressionOutput]
  doc: The sigmoid, with the gradient of its cross-entropy, averaged over the targets of each sample.
  compose: sigmoid(regression_input(data, label))
  examples: [{data: [0, 1], label: [1, 1], gives: [0.5, 0.731059]}]

- name: SVMOutput
  doc: |
    The input, with the gradient of the one-against-all hinge loss. The score of the labelled class
    should be above the margin, and the others below minus the margin.
  inputs: [data, label]
  params:
    margin: float = 1 | How far from zero a score must be to cost nothing.
    regularization_coefficient: float = 1 | Multiplies the gradient.
    use_linear: bool = False | Use the hinge itself, rather than its square.
  accepts: floats
  deduce: {data: output.shape, label: "data.shape[:-1]"}
  compose: |
    require(data.ndim >= 2, f"data has shape {data.shape}, but needs at least 2 axes")
    data
  grad:
    data: |
      side = view(class_indicator(label, [label.size, data.shape[-1], 1]), data.shape) * 2 - 1
      shortfall = margin - side * output
      side * (shortfall > 0 if use_linear else 2 * relu(shortfall)) * -regularization_coefficient
  domain: {label: {whole: [0, 2]}}
  checks: *output_layer
  examples: [{data: [[1, 3]], label: [1], gives: [[1, 3]]}]
  cases:
    - {data: [4, 3], label: [4], margin: 0.5, regularization_coefficient: 2}
    - {data: [4, 3], label: [4], use_linear: true}

- name: MakeLoss
  precision: loss
  doc: The input, marked as a loss. Its gradient is a constant.
  inputs: [data]
  names_input: true
  params:
    grad_scale: float = 1 | The gradient, before normalisation.
    valid_thresh: float = 0 | Elements above this count as valid.
    normalization: batch/null/valid = null | Divide the gradient by the size of axis 0, by nothing, or by the number of valid elements.
  accepts: floats
  shape: same
  compose: data
  grad:
    data: |
      if normalization == "valid":
          return expand(cast_to(grad_scale / at_least_one(output > valid_thresh), data.dtype), data.shape)
      samples = prod(data.shape[:1]) if normalization == "batch" else 1
      _fill(shape=data.shape, dtype=data.dtype, value=grad_scale / samples)
  checks: *output_layer
  examples: [{data: [1, 2], gives: [1, 2]}]
  cases:
    - {data: [2, 3], grad_scale: 3}
    - {data: [2, 3], normalization: batch}
    - {data: [2, 3], normalization: valid, valid_thresh: -0.5}

- name: make_loss
  aliases: [_sparse_make_loss]
  doc: The input, marked as a loss. Its gradient is 1.
  inputs: [data]
  outputs: [loss]
  shape: same
  compose: data
  grad: {data: "ones(data.shape, data.dtype)"}
  sparse: compose
  checks: *output_layer
  examples: [{data: [1, 2], gives: [1, 2]}]
  cases: [{data: [2, 3]}]

- name: smooth_l1
  aliases: [_npx_smooth_l1]
  doc: With s the square of `scalar`, gives s * x * x / 2 where abs(x) < 1 / s, and abs(x) - 0.5 / s elsewhere.
  inputs: [data]
  params:
    scalar: float = 1 | The larger it is, the narrower the quadratic part.
  map: |
    curvature = scalar * scalar
    abs(data) - 0.5 / curvature if abs(data) * curvature > 1 else 0.5 * curvature * data * data
  grad: {data: "dy * ((data > 0) - (data < 0) if abs(data) * (scalar * scalar) > 1 else data * (scalar * scalar))"}
  examples: [{data: [-2, 0.5], gives: [1.5, 0.125]}]
  cases: [{data: [3, 4]}, {data: [3, 4], scalar: 0.9}]

- name: softmax_cross_entropy
  doc: The cross-entropy of each row's softmax with its class index, summed over the rows.
  inputs: [data, label]
  accepts: floats
  deduce:
    label: |
      require(data.ndim == 2, f"data has shape {data.shape}, but needs 2 axes")
      data.shape[:1]
  compose: |
    chosen = pick(_softmax(data, axis=1, logarithm=True), label, axis=1)
    -_sum(chosen, shape=[1])
  domain: {label: {whole: [0, 2]}}
  examples: [{data: [[1, 3], [0, 0]], label: [1, 0], gives: [0.820075]}]
  cases: [{data: [4, 3], label: [4]}]
