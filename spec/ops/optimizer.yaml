# Update rules. Each returns the new weight, so `out=weight` updates it in place, and changes the
# state arrays that it is given.

- macro: limited(value, limit)
  doc: The value clipped to plus or minus the limit, unless that is negative.
  body: limit if value > limit >= 0 else -limit if -value > limit >= 0 else value

- macro: clipped_gradient()
  doc: The rescaled gradient, clipped.
  body: limited(rescale_grad * grad, clip_gradient)

- macro: clip_then_decay(weight)
  doc: The clipped gradient, plus weight decay.
  body: clipped_gradient() + wd * weight

- macro: decay_then_clip(limit)
  doc: The rescaled gradient plus weight decay, clipped.
  body: limited(rescale_grad * grad + wd * weight, limit)

- macro: blended(average, value, keep)
  doc: The next value of a moving average.
  body: keep * average + (1 - keep) * value

- macro: sign_of(value)
  doc: One, zero or minus one.
  body: (value > 0) - (value < 0)

- name: sgd_update
  aliases: [_sparse_sgd_update]
  doc: A step of gradient descent. With g the rescaled and clipped gradient, gives weight - lr * (g + wd * weight).
  inputs: [weight, grad]
  params: &sgd_params
    lr: &lr float | The learning rate.
    wd: &wd float = 0 | Weight decay; this multiple of the weight is added to the gradient.
    rescale_grad: &rescale float = 1 | Multiplies the gradient first.
    clip_gradient: &clip float = -1 | Limits the size of each element of the gradient, unless negative.
    lazy_update: &lazy bool = True | Skip the rows that a sparse gradient lacks. A dense one lacks none.
  accepts: floats
  map: weight - lr * clip_then_decay(weight)
  grad: none
  lazy: lazy_update
  checks: &no_gradient {gradient: Updates are not differentiated.}
  examples: [{weight: [1, 2], grad: [10, -1], lr: 0.5, clip_gradient: 2, gives: [0, 2.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], <<: &decayed {lr: 0.1, wd: 0.2, rescale_grad: 0.5, clip_gradient: 0.4}}]

- name: sgd_mom_update
  aliases: [_sparse_sgd_mom_update]
  doc: Gradient descent with momentum. Sets mom to momentum * mom - lr * (g + wd * weight), and gives weight + mom.
  inputs: [weight, grad, mom]
  params: &sgd_mom_params
    lr: *lr
    momentum: &momentum float = 0 | The share of the last step that is kept.
    wd: *wd
    rescale_grad: *rescale
    clip_gradient: *clip
    lazy_update: *lazy
  accepts: floats
  mutates: [mom]
  map: |
    mom = momentum * mom - lr * clip_then_decay(weight)
    weight + mom
  grad: none
  lazy: lazy_update
  checks: *no_gradient
  examples: [{weight: [1], grad: [2], mom: [4], lr: 0.5, momentum: 0.5, gives: [2]}]
  cases: [{weight: [2, 3], grad: [2, 3], mom: [2, 3], momentum: 0.9, <<: *decayed}]

- name: adam_update
  aliases: [_sparse_adam_update]
  doc: |
    A step of Adam. Updates the moving averages of the gradient and of its square, and gives
    weight - lr * mean / (sqrt(var) + epsilon). The caller folds the bias correction into lr.
    Weight decay is added before clipping.
  inputs: [weight, grad, mean, var]
  params:
    lr: *lr
    beta1: &beta1 float = 0.9 | The share of the average gradient that is kept.
    beta2: &beta2 float = 0.999 | The share of the average squared gradient that is kept.
    epsilon: &epsilon float = 1e-8 | Keeps the divisor away from zero.
    wd: *wd
    rescale_grad: *rescale
    clip_gradient: *clip
    lazy_update: *lazy
  accepts: floats
  mutates: [mean, var]
  map: |
    slope = decay_then_clip(clip_gradient)
    mean = blended(mean, slope, beta1)
    var = blended(var, slope * slope, beta2)
    weight - lr * mean / (sqrt(var) + epsilon)
  grad: none
  lazy: lazy_update
  checks: *no_gradient
  domain: {var: [0.1, 2]}
  examples: [{weight: [1], grad: [2], mean: [0], var: [0], lr: 0.5, beta1: 0.5, beta2: 0.75, gives: [0.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], mean: [2, 3], var: [2, 3], <<: *decayed}]

- name: mp_sgd_update
  doc: sgd_update on a float32 copy of the weight, which it updates. Gives that in the weight's dtype.
  inputs: [weight, grad, weight32]
  params: *sgd_params
  accepts: floats
  dtypes: {weight32: float32}
  mutates: [weight32]
  map: |
    weight32 = weight32 - lr * clip_then_decay(weight32)
    weight32
  grad: none
  checks: *no_gradient
  examples: [{weight: [1], grad: [2], weight32: [1], lr: 0.25, gives: [0.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], weight32: [2, 3], <<: *decayed}]

- name: mp_sgd_mom_update
  doc: sgd_mom_update on a float32 copy of the weight, which it updates. Gives that in the weight's dtype.
  inputs: [weight, grad, mom, weight32]
  params: *sgd_mom_params
  accepts: floats
  dtypes: {mom: float32, weight32: float32}
  mutates: [mom, weight32]
  map: |
    mom = momentum * mom - lr * clip_then_decay(weight32)
    weight32 = weight32 + mom
    weight32
  grad: none
  checks: *no_gradient
  examples: [{weight: [1], grad: [2], mom: [4], weight32: [1], lr: 0.5, momentum: 0.5, gives: [2]}]
  cases: [{weight: [2, 3], grad: [2, 3], mom: [2, 3], weight32: [2, 3], momentum: 0.9, <<: *decayed}]

- name: nag_mom_update
  doc: |
    Gradient descent with Nesterov's momentum. With step = lr * (g + wd * weight), sets mom to
    momentum * mom - step, and gives weight + momentum * mom - step.
  inputs: [weight, grad, mom]
  params: &nag_params {lr: *lr, momentum: *momentum, wd: *wd, rescale_grad: *rescale, clip_gradient: *clip}
  accepts: floats
  mutates: [mom]
  map: |
    step = lr * clip_then_decay(weight)
    mom = momentum * mom - step
    weight + momentum * mom - step
  grad: none
  checks: *no_gradient
  examples: [{weight: [1], grad: [2], mom: [4], lr: 0.5, momentum: 0.5, gives: [0.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], mom: [2, 3], momentum: 0.9, <<: *decayed}]

- name: mp_nag_mom_update
  doc: nag_mom_update on a float32 copy of the weight, which it updates. Gives that in the weight's dtype.
  inputs: [weight, grad, mom, weight32]
  params: *nag_params
  accepts: floats
  dtypes: {mom: float32, weight32: float32}
  mutates: [mom, weight32]
  map: |
    step = lr * clip_then_decay(weight32)
    mom = momentum * mom - step
    weight32 = weight32 + momentum * mom - step
    weight32
  grad: none
  checks: *no_gradient
  examples: [{weight: [1], grad: [2], mom: [4], weight32: [1], lr: 0.5, momentum: 0.5, gives: [0.5]}]
  cases:
    - &mp_nag_case {weight: [2, 3], grad: [2, 3], mom: [2, 3], weight32: [2, 3], momentum: 0.9, <<: *decayed, wd: 0}
    - {<<: *mp_nag_case, wd: 0.2, checks: {parity: MXNet 1.9.1 decays the new weight into mom.}}

- name: signsgd_update
  doc: Steps against the sign of the gradient. Gives weight - lr * (sign(g) + wd * weight).
  inputs: [weight, grad]
  params: {lr: *lr, wd: *wd, rescale_grad: *rescale, clip_gradient: *clip}
  accepts: floats
  map: weight - lr * (sign_of(clipped_gradient()) + wd * weight)
  grad: none
  checks: *no_gradient
  examples: [{weight: [1, 1], grad: [7, -7], lr: 0.5, gives: [0.5, 1.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], <<: *decayed}]

- name: signum_update
  doc: Keeps in mom a moving average of -(g + wd * weight), and steps by lr times its sign.
  inputs: [weight, grad, mom]
  params:
    <<: *nag_params
    wd_lh: float = 0 | Weight decay that acts on the weight itself, and not through the average.
  accepts: floats
  mutates: [mom]
  map: |
    mom = blended(mom, -clip_then_decay(weight), momentum)
    weight + lr * (sign_of(mom) - wd_lh * weight)
  grad: none
  checks: *no_gradient
  examples: [{weight: [1], grad: [2], mom: [4], lr: 0.5, momentum: 0.5, gives: [1.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], mom: [2, 3], momentum: 0.6, wd_lh: 0.3, <<: *decayed}]

- name: rmsprop_update
  doc: Keeps in n a moving average of the squared gradient, and gives weight - lr * g / sqrt(n + epsilon).
  inputs: [weight, grad, n]
  params:
    lr: *lr
    gamma1: &gamma1 float = 0.95 | The share of a moving average that is kept.
    epsilon: *epsilon
    wd: *wd
    rescale_grad: *rescale
    clip_gradient: *clip
    clip_weights: &clip_weights float = -1 | Limits the size of each element of the result, unless negative.
  accepts: floats
  mutates: [n]
  map: |
    slope = decay_then_clip(clip_gradient)
    n = blended(n, slope * slope, gamma1)
    moved = weight - lr * slope / sqrt(n + epsilon)
    limited(moved, clip_weights)
  grad: none
  checks: *no_gradient
  domain: {n: [0.1, 2]}
  examples: [{weight: [1], grad: [2], n: [0], lr: 0.25, gamma1: 0.75, gives: [0.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], n: [2, 3], clip_weights: 1, <<: *decayed}]

- name: rmspropalex_update
  doc: |
    Centred RMSProp with momentum. g and n are moving averages of the gradient and of its square,
    so n - g * g estimates its variance. delta is the step, which is added to the weight.
  inputs: [weight, grad, n, g, delta]
  params:
    lr: *lr
    gamma1: *gamma1
    gamma2: float = 0.9 | The share of the last step that is kept.
    epsilon: *epsilon
    wd: *wd
    rescale_grad: *rescale
    clip_gradient: *clip
    clip_weights: *clip_weights
  accepts: floats
  mutates: [n, g, delta]
  map: |
    slope = decay_then_clip(clip_gradient)
    n = blended(n, slope * slope, gamma1)
    g = blended(g, slope, gamma1)
    delta = gamma2 * delta - lr * slope / sqrt(n - g * g + epsilon)
    limited(weight + delta, clip_weights)
  grad: none
  checks: *no_gradient
  domain: {n: [1.5, 3], g: [-1, 1]}
  examples: [{weight: [1], grad: [2], n: [0], g: [0], delta: [0], lr: 0.25, gamma1: 0.5, gives: [0.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], n: [2, 3], g: [2, 3], delta: [2, 3], clip_weights: 1, <<: *decayed}]

- name: ftrl_update
  aliases: [_sparse_ftrl_update]
  doc: |
    Follow the regularised leader, in its proximal form. n sums the squared gradients, and z the
    gradients corrected for the changing rate. The weight is zero where abs(z) is at most lamda1.
  inputs: [weight, grad, z, n]
  params:
    lr: *lr
    lamda1: float = 0.01 | The strength of the L1 penalty.
    beta: float = 1 | Added to sqrt(n) in the divisor of the rate.
    wd: float = 0 | The strength of the L2 penalty.
    rescale_grad: *rescale
    clip_gradient: *clip
  accepts: floats
  mutates: [z, n]
  map: |
    slope = clipped_gradient()
    earlier = sqrt(n)
    n = n + slope * slope
    z = z + slope - (sqrt(n) - earlier) * weight / lr
    0 if abs(z) <= lamda1 else (sign_of(z) * lamda1 - z) / ((beta + sqrt(n)) / lr + wd)
  grad: none
  lazy: weight.stype == "row_sparse"
  checks: *no_gradient
  domain: {n: [0.1, 2]}
  examples: [{weight: [0], grad: [3], z: [0], n: [0], lr: 1, lamda1: 1, gives: [-0.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], z: [2, 3], n: [2, 3], lamda1: 0.7, beta: 0.5, <<: *decayed}]

- name: _sparse_adagrad_update
  doc: A step of AdaGrad. With g the rescaled and clipped gradient, adds g * g to history, and gives weight - lr * g / sqrt(history + epsilon).
  inputs: [weight, grad, history]
  params:
    lr: *lr
    epsilon: float = 1e-7 | Added under the root.
    wd: float in 0..0 = 0 | There is no weight decay.
    rescale_grad: *rescale
    clip_gradient: *clip
  accepts: floats
  mutates: [history]
  map: |
    slope = clipped_gradient()
    history = history + slope * slope
    weight - lr * slope / sqrt(history + epsilon)
  lazy: "True"
  grad: none
  checks: {<<: *no_gradient, parity: MXNet 1.9.1 takes no dense gradient here.}
  domain: {history: [0.1, 2]}
  examples: [{weight: [1], grad: [3], history: [16], lr: 5, epsilon: 0, gives: [-2]}]

- name: ftml_update
  doc: Follow the moving leader. v is a moving average of the squared gradient; the result is -z / d.
  inputs: [weight, grad, d, v, z]
  params:
    lr: *lr
    beta1: float = 0.6 | The share of z that is kept.
    beta2: *beta2
    epsilon: *epsilon
    t: &step int in 1.. | The number of this update, from 1.
    wd: *wd
    rescale_grad: *rescale
    clip_grad: *clip
  accepts: floats
  mutates: [d, v, z]
  map: |
    slope = decay_then_clip(clip_grad)
    v = blended(v, slope * slope, beta2)
    earlier = d
    d = (1 - beta1 ** t) / lr * (sqrt(v / (1 - beta2 ** t)) + epsilon)
    z = blended(z, slope, beta1) - (d - beta1 * earlier) * weight
    -z / d
  grad: none
  checks: *no_gradient
  domain: {v: [0.1, 2]}
  examples: [{weight: [1], grad: [2], d: [0], v: [0], z: [0], lr: 0.25, beta2: 0.5, t: 1, gives: [0.75]}]
  cases:
    - {weight: [2, 3], grad: [2, 3], d: [2, 3], v: [2, 3], z: [2, 3], lr: 0.1, beta2: 0.9, t: 3, wd: 0.2, rescale_grad: 0.5, clip_grad: 0.4}

- macro: usable(scale)
  doc: Whether a gradient's scale is finite and not zero.
  body: 0 < abs(scale) < inf

- macro: adamw_result(weight)
  doc: The weight after a step of AdamW, given the new averages.
  body: weight - eta * (lr * mean / (sqrt(var) + epsilon) + wd * weight) if usable(rescale_grad) else weight

- &adamw
  name: _adamw_update
  doc: |
    Adam with decoupled weight decay: weight - eta * (lr * mean / (sqrt(var) + epsilon) + wd * weight).
    rescale_grad is an array of one element; if that is zero or not finite, nothing changes.
  inputs: [weight, grad, mean, var, rescale_grad]
  params:
    lr: *lr
    beta1: *beta1
    beta2: *beta2
    epsilon: *epsilon
    wd: float = 0 | Weight decay; this multiple of the weight is added to the step.
    eta: float | Multiplies the whole step, as a schedule does.
    clip_gradient: *clip
  accepts: floats
  dtypes: {rescale_grad: any}
  deduce: {grad: weight.shape, mean: weight.shape, var: weight.shape, rescale_grad: "[1]"}
  mutates: [mean, var]
  shape: broadcast
  map: |
    slope = clipped_gradient()
    mean = blended(mean, slope, beta1) if usable(rescale_grad) else mean
    var = blended(var, slope * slope, beta2) if usable(rescale_grad) else var
    adamw_result(weight)
  grad: none
  checks: *no_gradient
  domain: {var: [0.1, 2]}
  examples:
    - {weight: [1], grad: [2], mean: [0], var: [0], rescale_grad: [1], lr: 0.25, eta: 1, beta1: 0.5, beta2: 0.75, wd: 0.25, gives: [0.5]}
  cases:
    - &adamw_case {weight: [2, 3], grad: [2, 3], mean: [2, 3], var: [2, 3], rescale_grad: [1], lr: 0.1, eta: 0.7, wd: 0.2, clip_gradient: 0.4}

- <<: *adamw
  name: _mp_adamw_update
  doc: _adamw_update on a float32 copy of the weight, which it updates. Gives that in the weight's dtype.
  inputs: [weight, grad, mean, var, weight32, rescale_grad]
  dtypes: {mean: float32, var: float32, weight32: float32, rescale_grad: any}
  deduce: {grad: weight.shape, mean: weight.shape, var: weight.shape, weight32: weight.shape, rescale_grad: "[1]"}
  mutates: [mean, var, weight32]
  map: |
    slope = clipped_gradient()
    mean = blended(mean, slope, beta1) if usable(rescale_grad) else mean
    var = blended(var, slope * slope, beta2) if usable(rescale_grad) else var
    weight32 = adamw_result(weight32)
    weight32
  examples: []
  cases: [{<<: *adamw_case, weight32: [2, 3]}]

- macro: unbiased(average, keep)
  doc: A moving average that began at zero, corrected for that if bias_correction is set.
  body: average / (1 - bias_correction * keep ** t)

- macro: lamb_direction(weight)
  doc: The direction of a step of LAMB, given the new averages.
  body: unbiased(mean, beta1) / (sqrt(unbiased(var, beta2)) + epsilon) + wd * weight

- &lamb_direction
  name: lamb_update_phase1
  doc: |
    The first half of LAMB. Updates the moving averages as Adam does, and gives the direction
    mean / (sqrt(var) + epsilon) + wd * weight.
  inputs: [weight, grad, mean, var]
  params:
    beta1: *beta1
    beta2: *beta2
    epsilon: &lamb_epsilon float = 1e-6 | Keeps the divisor away from zero.
    t: *step
    bias_correction: &bias_correction bool = True | Correct the averages for having begun at zero.
    wd: float | Weight decay; this multiple of the weight is added to the direction.
    rescale_grad: *rescale
    clip_gradient: *clip
  accepts: floats
  mutates: [mean, var]
  map: |
    slope = clipped_gradient()
    mean = blended(mean, slope, beta1)
    var = blended(var, slope * slope, beta2)
    lamb_direction(weight)
  grad: none
  checks: *no_gradient
  domain: {var: [0.1, 2]}
  examples: [{weight: [1], grad: [2], mean: [0], var: [0], beta2: 0.5, t: 1, wd: 0.5, gives: [1.5]}]
  cases:
    - &lamb_case {weight: [2, 3], grad: [2, 3], mean: [2, 3], var: [2, 3], beta2: 0.9, t: 3, wd: 0.2, rescale_grad: 0.5, clip_gradient: 0.4}
    - {<<: *lamb_case, bias_correction: false}

- <<: *lamb_direction
  name: mp_lamb_update_phase1
  doc: lamb_update_phase1 on a float32 copy of the weight. The direction is float32.
  inputs: [weight, grad, mean, var, weight32]
  dtypes: {mean: float32, var: float32, weight32: float32, output: float32}
  map: |
    slope = clipped_gradient()
    mean = blended(mean, slope, beta1)
    var = blended(var, slope * slope, beta2)
    lamb_direction(weight32)
  examples: []
  cases: [{<<: *lamb_case, weight: {shape: [2, 3], dtype: float16}, weight32: [2, 3]}]

- macro: trust_ratio(norm)
  doc: The weight's norm over the direction's, or 1 if either is zero.
  body: 1 if norm == 0 or r2 == 0 else norm / r2

- macro: bounded_norm()
  doc: The weight's norm, within whichever bounds are not negative.
  body: upper_bound if r1 > upper_bound >= 0 else lower_bound if r1 < lower_bound >= 0 else r1

- &lamb_step
  name: lamb_update_phase2
  doc: |
    The second half of LAMB. r1 and r2 hold the norms of the weight and of the direction g. Gives
    weight - lr * r1 / r2 * g, where the ratio is 1 if either norm is zero.
  inputs: [weight, g, r1, r2]
  params:
    lr: *lr
    lower_bound: &lower_bound float = -1 | The least that the weight's norm counts as, unless negative.
    upper_bound: &upper_bound float = -1 | The most that the weight's norm counts as, unless negative.
  accepts: floats
  deduce: {g: weight.shape, r1: "[1]", r2: "[1]"}
  shape: broadcast
  map: weight - lr * trust_ratio(bounded_norm()) * g
  grad: none
  checks: *no_gradient
  domain: {r1: [1, 2], r2: [1, 2]}
  examples: [{weight: [3, 4], g: [0, 2], r1: [5], r2: [2], lr: 0.2, gives: [3, 3]}]
  cases:
    - &lamb_step_case {weight: [2, 3], g: [2, 3], r1: [1], r2: [1], lr: 0.1, upper_bound: 0.5}
    - {<<: *lamb_step_case, lower_bound: 3, upper_bound: -1}

- <<: *lamb_step
  name: mp_lamb_update_phase2
  doc: lamb_update_phase2 on a float32 copy of the weight, which it updates. Gives that in the weight's dtype.
  inputs: [weight, g, r1, r2, weight32]
  dtypes: {g: float32, r1: float32, r2: float32, weight32: float32}
  deduce: {g: weight.shape, r1: "[1]", r2: "[1]", weight32: weight.shape}
  mutates: [weight32]
  map: |
    weight32 = weight32 - lr * trust_ratio(bounded_norm()) * g
    weight32
  checks: {<<: *no_gradient, parity: MXNet 1.9.1 leaves weight32 as it was.}
  examples: []
  cases: [{<<: *lamb_step_case, weight32: [2, 3]}]

- name: multi_lars
  doc: |
    The learning rates of LARS, from the squared norms of each layer's weight and gradient:
    lrs * eta * w / (g * rescale_grad + wds * w + eps) with the norms w and g, or lrs if either is zero.
  inputs: [lrs, weights_sum_sq, grads_sum_sq, wds]
  params:
    eta: float | The trust coefficient.
    eps: float | Keeps the divisor away from zero.
    rescale_grad: float = 1 | Multiplies the gradient's norm.
  accepts: floats
  map: |
    norm = sqrt(weights_sum_sq)
    trust = eta * norm / (sqrt(grads_sum_sq) * rescale_grad + wds * norm + eps)
    lrs * trust if norm > 0 and grads_sum_sq > 0 else lrs
  grad: none
  checks: *no_gradient
  domain: {weights_sum_sq: [0.1, 2], grads_sum_sq: [0.1, 2], wds: [0, 1]}
  examples: [{lrs: [1, 1], weights_sum_sq: [4, 0], grads_sum_sq: [16, 1], wds: [0, 0], eta: 1, eps: 0, gives: [0.5, 1]}]
  cases: [{lrs: [3], weights_sum_sq: [3], grads_sum_sq: [3], wds: [3], eta: 0.5, eps: 0.01, rescale_grad: 2}]
