# Operators over many weights at once. An update takes each weight's arrays in turn, as its form in
# optimizer.yaml orders them, and gives the new weights.

- function: "checked_groups(arrays: int, size: int, groups: int, extra: int) -> int"
  doc: Returns `groups` if `arrays` is that many groups of `size`, and `extra` more.
  body: |
    wanted = groups * size + extra
    require(arrays == wanted, f"data holds {arrays} arrays, but {groups} weights need {wanted}")
    groups

- function: "checked_length(name: string, length: int, weights: int) -> int"
  doc: Returns `length` if it is the number of weights.
  body: |
    require(length == weights, f"{name} holds {length} values for {weights} weights")
    length

- macro: each_group(size, count, rates, extra)
  doc: The numbers of the weights, once the lists are known to have an item for each.
  body: |
    range(min(checked_groups(len(data), size, count, extra),
              min(checked_length("the list of learning rates", len(rates), count), checked_length("wds", len(wds), count))))

- macro: shape_in_group(size)
  doc: The shape of the weight that array `i` goes with.
  body: data[i - i % size].shape

- &multi_sgd
  name: multi_sgd_update
  doc: sgd_update for several pairs of weight and gradient.
  inputs: ["*data"]
  num_outputs: num_weights
  params:
    lrs: &lrs floats | The learning rate of each weight.
    wds: &wds floats | The weight decay of each weight.
    rescale_grad: &rescale float = 1 | Multiplies each gradient first.
    clip_gradient: &clip float = -1 | Limits the size of each element of a gradient, unless negative.
    num_weights: &num_weights int in 1.. = 1 | The number of weights.
  accepts: floats
  deduce: {data: shape_in_group(2)}
  compose: "[sgd_update(data[2 * k], data[2 * k + 1], lr=lrs[k], wd=wds[k], **params) for k in each_group(2, num_weights, lrs, 0)]"
  grad: none
  checks: &no_gradient {gradient: Updates are not differentiated.}
  examples: [{data: [[1], [2], [3], [4]], lrs: [0.5, 1], wds: [0, 0], num_weights: 2, gives: [[0], [-1]]}]
  cases:
    - data: [[2, 3], [2, 3], [4], [4]]
      <<: &two_weights {lrs: [0.1, 0.3], wds: [0.2, 0], rescale_grad: 0.5, clip_gradient: 0.4, num_weights: 2}

- &multi_sgd_mom
  <<: *multi_sgd
  name: multi_sgd_mom_update
  doc: sgd_mom_update for several groups of weight, gradient and momentum.
  params:
    lrs: *lrs
    wds: *wds
    momentum: &momentum float = 0 | The share of the last step that is kept.
    rescale_grad: *rescale
    clip_gradient: *clip
    num_weights: *num_weights
  mutates: [data]
  deduce: {data: shape_in_group(3)}
  compose: |
    [sgd_mom_update(data[3 * k], data[3 * k + 1], data[3 * k + 2], lr=lrs[k], wd=wds[k], **params)
     for k in each_group(3, num_weights, lrs, 0)]
  examples: [{data: [[1], [2], [4]], lrs: [0.5], wds: [0], momentum: 0.5, gives: [2]}]
  cases: [{data: [[2, 3], [2, 3], [2, 3], [4], [4], [4]], momentum: 0.9, <<: *two_weights}]

- <<: *multi_sgd
  name: multi_mp_sgd_update
  doc: mp_sgd_update for several groups of weight, gradient and float32 weight.
  dtypes: &mixed {data: any, output: any}
  mutates: [data]
  deduce: {data: shape_in_group(3)}
  compose: |
    [mp_sgd_update(data[3 * k], data[3 * k + 1], data[3 * k + 2], lr=lrs[k], wd=wds[k], **params)
     for k in each_group(3, num_weights, lrs, 0)]
  examples: []
  cases:
    - data: [&half {shape: [5], dtype: float16}, *half, &single {shape: [5], dtype: float32}, *half, *half, *single]
      <<: *two_weights

- <<: *multi_sgd_mom
  name: multi_mp_sgd_mom_update
  doc: mp_sgd_mom_update for several groups of weight, gradient, momentum and float32 weight.
  dtypes: *mixed
  deduce: {data: shape_in_group(4)}
  compose: |
    [mp_sgd_mom_update(data[4 * k], data[4 * k + 1], data[4 * k + 2], data[4 * k + 3], lr=lrs[k], wd=wds[k], **params)
     for k in each_group(4, num_weights, lrs, 0)]
  examples: []
  cases: [{data: [*half, *half, *single, *single, *half, *half, *single, *single], momentum: 0.9, <<: *two_weights}]

- &loaded_sgd
  name: _loaded_sgd_update
  doc: sgd_update, with the learning rate and the weight decay in arrays of one element.
  private: true
  inputs: [weight, grad, lr, wd]
  params: {rescale_grad: *rescale, clip_gradient: *clip}
  accepts: floats
  dtypes: {lr: any, wd: any}
  deduce: &loaded_shapes {grad: weight.shape, lr: "[1]", wd: "[1]"}
  shape: broadcast
  map: weight - lr * clip_then_decay(weight)
  grad: none
  checks: *no_gradient
  cases: [&loaded_case {weight: [5], grad: [5], lr: [1], wd: [1]}]

- &loaded_sgd_mom
  <<: *loaded_sgd
  name: _loaded_sgd_mom_update
  doc: sgd_mom_update, with the learning rate and the weight decay in arrays of one element.
  inputs: [weight, grad, mom, lr, wd]
  params: {momentum: *momentum, rescale_grad: *rescale, clip_gradient: *clip}
  deduce: {<<: *loaded_shapes, mom: weight.shape}
  mutates: [mom]
  map: |
    mom = momentum * mom - lr * clip_then_decay(weight)
    weight + mom
  cases: [{<<: *loaded_case, mom: [5], momentum: 0.9}]

- <<: *loaded_sgd
  name: _loaded_mp_sgd_update
  doc: mp_sgd_update, with the learning rate and the weight decay in arrays of one element.
  inputs: [weight, grad, weight32, lr, wd]
  dtypes: {weight32: float32, lr: any, wd: any}
  deduce: {<<: *loaded_shapes, weight32: weight.shape}
  mutates: [weight32]
  map: |
    weight32 = weight32 - lr * clip_then_decay(weight32)
    weight32
  cases: [{<<: *loaded_case, weight32: [5]}]

- <<: *loaded_sgd_mom
  name: _loaded_mp_sgd_mom_update
  doc: mp_sgd_mom_update, with the learning rate and the weight decay in arrays of one element.
  inputs: [weight, grad, mom, weight32, lr, wd]
  dtypes: {mom: float32, weight32: float32, lr: any, wd: any}
  deduce: {<<: *loaded_shapes, mom: weight.shape, weight32: weight.shape}
  mutates: [mom, weight32]
  map: |
    mom = momentum * mom - lr * clip_then_decay(weight32)
    weight32 = weight32 + mom
    weight32
  cases: [{<<: *loaded_case, mom: [5], weight32: [5], momentum: 0.9}]

- macro: loaded(position)
  doc: Element `k` of the learning rates (-2) or the weight decays (-1).
  body: _view(data[position], shape=[1], offset=k)

- macro: each_loaded_group(size)
  doc: The numbers of the weights, whose groups are followed by two arrays.
  body: range(checked_groups(len(data), size, num_weights, 2))

- macro: shape_in_loaded_group(size)
  doc: The shape of array `i`, where two vectors follow the groups.
  body: "[num_weights] if i >= len(data) - 2 else shape_in_group(size)"

- &preloaded
  name: preloaded_multi_sgd_update
  doc: multi_sgd_update, with the learning rates and the weight decays as the last two arrays.
  inputs: ["*data"]
  num_outputs: num_weights
  params: {rescale_grad: *rescale, clip_gradient: *clip, num_weights: *num_weights}
  dtypes: *mixed
  deduce: {data: shape_in_loaded_group(2)}
  compose: "[_loaded_sgd_update(data[2 * k], data[2 * k + 1], loaded(-2), loaded(-1), **params) for k in each_loaded_group(2)]"
  grad: none
  checks: *no_gradient
  examples: [{data: [[1], [2], [0.25], [0]], gives: [0.5]}]
  cases:
    - data: [[2, 3], [2, 3], [4], [4], &pair {shape: [2], dtype: float32}, *pair]
      <<: &two_loaded {rescale_grad: 0.5, clip_gradient: 0.4, num_weights: 2}

- &preloaded_mom
  <<: *preloaded
  name: preloaded_multi_sgd_mom_update
  doc: multi_sgd_mom_update, with the learning rates and the weight decays as the last two arrays.
  params: {momentum: *momentum, rescale_grad: *rescale, clip_gradient: *clip, num_weights: *num_weights}
  mutates: [data]
  deduce: {data: shape_in_loaded_group(3)}
  compose: |
    [_loaded_sgd_mom_update(data[3 * k], data[3 * k + 1], data[3 * k + 2], loaded(-2), loaded(-1), **params)
     for k in each_loaded_group(3)]
  examples: []
  cases: [{data: [[2, 3], [2, 3], [2, 3], [4], [4], [4], *pair, *pair], momentum: 0.9, <<: *two_loaded}]

- <<: *preloaded
  name: preloaded_multi_mp_sgd_update
  doc: multi_mp_sgd_update, with the learning rates and the weight decays as the last two arrays.
  mutates: [data]
  deduce: {data: shape_in_loaded_group(3)}
  compose: |
    [_loaded_mp_sgd_update(data[3 * k], data[3 * k + 1], data[3 * k + 2], loaded(-2), loaded(-1), **params)
     for k in each_loaded_group(3)]
  examples: []
  cases: [{data: [*half, *half, *single, *half, *half, *single, *pair, *pair], <<: *two_loaded}]

- <<: *preloaded_mom
  name: preloaded_multi_mp_sgd_mom_update
  doc: multi_mp_sgd_mom_update, with the learning rates and the weight decays as the last two arrays.
  deduce: {data: shape_in_loaded_group(4)}
  compose: |
    [_loaded_mp_sgd_mom_update(data[4 * k], data[4 * k + 1], data[4 * k + 2], data[4 * k + 3], loaded(-2), loaded(-1), **params)
     for k in each_loaded_group(4)]
  cases: [{data: [*half, *half, *single, *single, *half, *half, *single, *single, *pair, *pair], momentum: 0.9, <<: *two_loaded}]

- &multi_adamw
  name: _multi_adamw_update
  doc: _adamw_update for several groups of weight, gradient, mean and variance. The last array is rescale_grad.
  inputs: ["*data"]
  num_outputs: num_weights
  params:
    lrs: *lrs
    beta1: &beta1 float = 0.9 | The share of each average gradient that is kept.
    beta2: &beta2 float = 0.999 | The share of each average squared gradient that is kept.
    epsilon: float = 1e-8 | Keeps the divisor away from zero.
    wds: *wds
    etas: floats | For each weight, what multiplies its whole step.
    clip_gradient: *clip
    num_weights: *num_weights
  dtypes: *mixed
  mutates: [data]
  deduce: {data: "[1] if i == len(data) - 1 else shape_in_group(4)"}
  compose: |
    checked_length("etas", len(etas), num_weights)
    [_adamw_update(data[4 * k], data[4 * k + 1], data[4 * k + 2], data[4 * k + 3], data[-1],
                   lr=lrs[k], wd=wds[k], eta=etas[k], **params)
     for k in each_group(4, num_weights, lrs, 1)]
  grad: none
  checks: *no_gradient
  domain: &positive {data: [0.1, 2]}
  cases:
    - data: [[2, 3], [2, 3], [2, 3], [2, 3], [4], [4], [4], [4], &scale {shape: [1], dtype: float32}]
      <<: &two_adamw {lrs: [0.1, 0.3], wds: [0.2, 0], etas: [1, 0.5], clip_gradient: 0.9, num_weights: 2}

- <<: *multi_adamw
  name: _multi_mp_adamw_update
  doc: _multi_adamw_update, with a float32 weight at the end of each group.
  deduce: {data: "[1] if i == len(data) - 1 else shape_in_group(5)"}
  compose: |
    checked_length("etas", len(etas), num_weights)
    [_mp_adamw_update(data[5 * k], data[5 * k + 1], data[5 * k + 2], data[5 * k + 3], data[5 * k + 4], data[-1],
                      lr=lrs[k], wd=wds[k], eta=etas[k], **params)
     for k in each_group(5, num_weights, lrs, 1)]
  cases:
    - data: [*half, *half, *single, *single, *single, *half, *half, *single, *single, *single, *scale]
      <<: *two_adamw

- function: "whole_norm(data: tensor) -> tensor"
  doc: The Euclidean norm of all elements, in an array of shape (1,).
  body: _norm(view(data, [data.size]), shape=[1])

- &multi_lamb
  name: _multi_lamb_update
  doc: Both halves of LAMB, for several groups of weight, gradient, mean and variance.
  inputs: ["*data"]
  num_outputs: num_tensors
  params:
    learning_rates: *lrs
    beta1: *beta1
    beta2: *beta2
    epsilon: float = 1e-6 | Keeps the divisor away from zero.
    wds: *wds
    rescale_grad: *rescale
    lower_bound: float = -1 | The least that a weight's norm counts as, unless negative.
    upper_bound: float = -1 | The most that a weight's norm counts as, unless negative.
    clip_gradient: *clip
    bias_correction: bool = True | Correct the averages for having begun at zero.
    step_count: ints in 1.. | For each weight, the number of this update, from 1.
    num_tensors: *num_weights
  accepts: floats
  mutates: [data]
  deduce: {data: shape_in_group(4)}
  compose: |
    checked_length("step_count", len(step_count), num_tensors)
    results = data[:0]
    for k in each_group(4, num_tensors, learning_rates, 0):
        weight, gradient, mean, var = data[4 * k:4 * k + 4]
        direction = lamb_update_phase1(weight, gradient, mean, var, t=step_count[k], wd=wds[k], **params)
        norms = [whole_norm(weight), whole_norm(direction)]
        results += [lamb_update_phase2(weight, direction, norms[0], norms[1], lr=learning_rates[k], **params)]
    results
  grad: none
  checks: *no_gradient
  domain: *positive
  cases:
    - data: [[2, 3], [2, 3], [2, 3], [2, 3], [4], [4], [4], [4]]
      <<: &two_lamb {learning_rates: [0.1, 0.3], wds: [0.2, 0], beta2: 0.9, step_count: [1, 4], upper_bound: 2.5, clip_gradient: 0.9, num_tensors: 2}

- <<: *multi_lamb
  name: _multi_mp_lamb_update
  doc: _multi_lamb_update, with a float32 weight at the end of each group.
  dtypes: *mixed
  deduce: {data: shape_in_group(5)}
  compose: |
    checked_length("step_count", len(step_count), num_tensors)
    results = data[:0]
    for k in each_group(5, num_tensors, learning_rates, 0):
        weight, gradient, mean, var, master = data[5 * k:5 * k + 5]
        direction = mp_lamb_update_phase1(weight, gradient, mean, var, master, t=step_count[k], wd=wds[k], **params)
        norms = [whole_norm(master), whole_norm(direction)]
        results += [mp_lamb_update_phase2(weight, direction, norms[0], norms[1], master, lr=learning_rates[k], **params)]
    results
  cases: [{data: [*half, *half, *single, *single, *single, *half, *half, *single, *single, *single], <<: *two_lamb}]

- name: multi_sum_sq
  doc: The sum of the squares of each array, in one float32 vector.
  inputs: ["*data"]
  params:
    num_arrays: int in 1.. | The number of arrays; counted if left out.
  count: num_arrays
  accepts: floats
  dtypes: {output: float32}
  compose: |
    norms = [whole_norm(cast_to(array, wide(array.dtype))) for array in data]
    cast_to(square(Concat(*norms, dim=0)), float32)
  grad: none
  checks: *no_gradient
  examples: [{data: [[3, 4], [2]], gives: [25, 4]}]
  cases: [{data: [[2, 3], [4]]}]

- name: _not_finite
  doc: 1 where the input is infinite or NaN, and 0 elsewhere.
  private: true
  inputs: [data]
  dtypes: {output: float32}
  map: not abs(data) < inf
  grad: none
  checks: *no_gradient
  examples: [{data: [1, .inf, .nan], gives: [0, 1, 1]}]

- name: all_finite
  doc: A vector holding 1 if no element is infinite or NaN, and 0 otherwise.
  inputs: [data]
  names_input: true
  params:
    init_output: &init_output bool = True | Must be true, since an operator cannot read `out`. Multiply the results of several calls instead.
  dtypes: {output: float32}
  compose: |
    require(init_output, "init_output=False is not supported; multiply the results of several calls instead")
    _sum(_not_finite(view(data, [data.size])), shape=[1]) == 0
  grad: none
  checks: *no_gradient
  examples: [{data: [1, 2], gives: [1]}, {data: [1, .inf], gives: [0]}]
  cases: [{data: [2, 3]}]

- name: multi_all_finite
  doc: A vector holding 1 if no element of any array is infinite or NaN, and 0 otherwise.
  inputs: ["*data"]
  params:
    num_arrays: int in 1.. = 1 | The number of arrays; counted if left out.
    init_output: *init_output
  count: num_arrays
  dtypes: {data: any, output: float32}
  compose: |
    finite = all_finite(data[0], **params)
    for array in data[1:]:
        finite = finite * all_finite(array)
    finite
  grad: none
  checks: *no_gradient
  examples: [{data: [[1, 2], [.nan]], num_arrays: 2, gives: [0]}]
  cases: [{data: [[2, 3], [4]], num_arrays: 2}]

- name: reset_arrays
  doc: Fills each array with zeros, in place. It gives no result.
  inputs: ["*data"]
  visible: 0
  params:
    num_arrays: int in 1.. | The number of arrays; counted if left out.
  count: num_arrays
  dtypes: {data: any, output: bool}
  mutates: [data]
  kernel: ref.reset
  gpu: [cuda.reset]
  shape: "[1]"
  grad: none
  checks: *no_gradient
  cases: [{data: [[2, 3], [4]]}]
