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
  examples: [{weight: [1, 2], grad: [10, -1], lr: 0.5, clip_gradient: 2, gives: [0, 2.5]}]
  cases: [{weight: [2, 3], grad: [2, 3], lr: 0.1, wd: 0.2, rescale_grad: 0.5, clip_gradient: 0.4}]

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
  examples: [{weight: [1], grad: [2], mom: [4], lr: 0.5, momentum: 0.5, gives: [2]}]
  cases:
    - {weight: [2, 3], grad: [2, 3], mom: [2, 3], lr: 0.1, momentum: 0.9, wd: 0.2, rescale_grad: 0.5, clip_gradient: 0.4}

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
  domain: {var: [0.1, 2]}
  examples: [{weight: [1], grad: [2], mean: [0], var: [0], lr: 0.5, beta1: 0.5, beta2: 0.75, gives: [0.5]}]
  cases:
    - {weight: [2, 3], grad: [2, 3], mean: [2, 3], var: [2, 3], lr: 0.1, wd: 0.2, rescale_grad: 0.5, clip_gradient: 0.4}
