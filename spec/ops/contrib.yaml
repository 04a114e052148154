# The operators of `contrib` that belong to no larger family.

- name: _contrib_quadratic
  doc: Gives a data^2 + b data + c.
  inputs: [data]
  names_input: true
  params:
    a: float = 0 | The factor of the square.
    b: float = 0 | The factor of the input.
    c: float = 0 | The constant.
  accepts: numbers
  map: (a * data + b) * data + c
  grad: {data: dy * (2 * a * data + b)}
  sparse: keeps_zeros
  examples: [{data: [0, 1, 2], a: 1, b: 2, c: 3, gives: [3, 6, 11]}]

- name: _apart
  doc: 1 where a is not close to b. Integers that differ may be equal as floats, which `same` tells.
  private: true
  inputs: [a, b, same]
  params: &tolerances
    rtol: float = 1e-5 | The relative tolerance.
    atol: float = 1e-8 | The absolute tolerance.
    equal_nan: bool = True | Take two NaNs to be close.
  accepts: floats
  map: |
    gap = abs(a - b) + (a == b)
    not (same or (equal_nan and a != a and b != b) or (gap <= atol + rtol * abs(b) and gap < inf))
  grad: none
  examples: [{a: [1, 1, 1], b: [1, 1, 2], same: [1, 0, 0], gives: [0, 1, 1]}]

- name: _contrib_allclose
  doc: >
    Gives 1 if no element of a is further than atol + rtol |b| from that of b, and 0 otherwise. An
    infinity is close only to itself.
  inputs: [a, b]
  params: *tolerances
  dtypes: {output: uint8}
  deduce: {a: b.shape, b: a.shape}
  compose: |
    apart = _apart(cast_to(a, float64), cast_to(b, float64), cast_to(a == b, float64), **params)
    view(cast_to(_sum(apart, shape=[1] * a.ndim) == 0, uint8), [])
  grad: none
  cases:
    - {a: [2, 3], b: [2, 3]}
    - {a: [4], b: [4], atol: 5}
    - {a: {values: [1, 100]}, b: {values: [1, 104]}, rtol: 0.0625, equal_nan: false}

- name: _contrib_count_sketch
  precision: float32
  doc: >
    Shortens the last axis to out_dim: element k is multiplied by s[0, k] and added at the position
    h[0, k]. A position outside the output is an error.
  inputs: [data, h, s]
  params:
    out_dim: int in 1.. | The size of the output's last axis.
    processing_batch_size: int = 32 | A tuning hint that has no effect.
  accepts: floats
  dtypes: {h: any}
  deduce: {h: &row "[1, *data.shape[-1:]]", s: *row}
  compose: |
    require(data.ndim > 0, "data needs at least one axis")
    line = [1, h.size, 1]
    signed = view(data, [prod(data.shape[:-1]), h.size, 1]) * view(s, line)
    view(_scatter_add(signed, view(h, line), size=out_dim), [*data.shape[:-1], out_dim])
  domain: {h: {whole: [0, 2]}}
  examples: [{data: [[1, 2, 3]], h: [[1, 0, 1]], s: [[1, 1, -1]], out_dim: 2, gives: [[2, -2]]}]
  cases: [{data: [2, 5], h: [1, 5], s: [1, 5], out_dim: 3}, {data: [2, 1, 2, 4], h: [1, 4], s: [1, 4], out_dim: 4}]

- name: _contrib_fft
  precision: float32
  doc: >
    The discrete Fourier transform along the last axis, which doubles in size: each real part is
    followed by its imaginary part.
  inputs: [data]
  params: &fourier
    compute_size: int = 128 | A tuning hint that has no effect.
  accepts: floats
  kernel: ref.fourier
  shape: |
    require(data.ndim > 0, "data needs at least one axis")
    [*data.shape[:-1], 2 * data.shape[-1]]
  grad: {data: _contrib_ifft(dy)}
  examples: [{data: [[1, 2, 3, 4]], gives: [[10, 0, -2, 2, -2, 0, -2, -2]]}]
  cases: [{data: [2, 8]}, {data: [2, 1, 2, 5]}]

- name: _contrib_ifft
  doc: >
    The real part of the inverse Fourier transform of pairs as `contrib.fft` gives them. It is not
    divided by their number.
  inputs: [data]
  params: *fourier
  accepts: floats
  kernel: ref.fourier
  shape: |
    require(data.ndim > 0 and data.shape[-1] % 2 == 0, f"the last axis of data, of shape {data.shape}, must hold pairs of a real and an imaginary part")
    [*data.shape[:-1], data.shape[-1] // 2]
  grad: {data: _contrib_fft(dy)}
  examples: [{data: [[10, 0, -2, 2, -2, 0, -2, -2]], gives: [[4, 8, 12, 16]]}]
  cases: [{data: [2, 8]}, {data: [2, 1, 2, 10]}]

- name: _marked_recurrence
  doc: >
    Keeps a value for each mark of each row, from `start`. Each step gives the value of its mark,
    and then replaces it with value * decay + term. The second output has the values at the end.
  private: true
  inputs: [decay, term, marks, start]
  outputs: [output, final]
  params:
    reverse: bool = False | Take the steps from the last to the first.
  accepts: floats
  dtypes: {marks: int64}
  kernel: ref.marked_recurrence
  shape: |
    fits = decay.ndim == start.ndim == 2 and decay.shape == term.shape == marks.shape and decay.shape[0] == start.shape[0]
    require(fits, f"decay {decay.shape}, term {term.shape} and marks {marks.shape} must be (rows, steps), and start {start.shape} (rows, marks)")
    decay.shape, start.shape
  grad:
    let: later, first = _marked_recurrence(decay, dy, marks, d_final, reverse=not reverse)
    decay: later * output
    term: later
    start: first
  domain: {marks: {whole: [0, 2]}}
  cases: [{decay: [2, 6], term: [2, 6], marks: [2, 6], start: [2, 3]}]

- function: "of_each_mark(values: tensor, marks: tensor) -> tensor"
  doc: For marks of the shape (rows, steps), their elements of `values`, which is (marks,) or (rows, marks).
  body: |
    rows = marks.shape[0]
    table = expand(values, [rows, values.shape[-1]])
    view(_gather(view(table, [*table.shape, 1]), view(marks, [*marks.shape, 1])), marks.shape)

- name: _contrib_hawkesll
  precision: float32
  doc: |
    The log-likelihood of sequences of events under independent Hawkes processes, one for each mark,
    and their state at max_time. The intensity of a mark is lda + alpha * beta * state. Its state
    decays at the rate beta, and rises by 1 at each of its events.

    lda and state are (sequences, marks), and alpha and beta (marks,). lags, the times between
    events, and marks are (sequences, steps). valid_length and max_time are (sequences,).
  inputs: [lda, alpha, beta, state, lags, marks, valid_length, max_time]
  outputs: [output, out_state]
  accepts: floats
  dtypes: {marks: int32, valid_length: any}
  deduce:
    alpha: &each_mark lda.shape[-1:]
    beta: *each_mark
    state: lda.shape
    marks: lags.shape
    valid_length: &each_sequence lda.shape[:1]
    max_time: *each_sequence
  compose: |
    fits = lda.ndim == lags.ndim == 2 and lda.shape[0] == lags.shape[0]
    require(fits, f"lda {lda.shape} must be (sequences, marks), and lags {lags.shape} (sequences, steps)")
    dtype, each = lda.dtype, [lda.shape[0], 1]
    counted = cast_to(iota(lags.shape[1], float64) < view(cast_to(valid_length, float64), each), int64)
    valid, kinds = cast_to(counted, dtype), cast_to(marks, int64) * counted
    waits = lags if valid else zeros([1], dtype)
    before, total = _marked_recurrence(ones(lags.shape, dtype), waits, zeros(lags.shape, int64), zeros(each, dtype))
    times = before + waits
    previous, last = _marked_recurrence(1 - valid, times * valid, kinds, zeros(lda.shape, dtype))

    # From one event of a mark to its next.
    weight, rate = of_each_mark(alpha, kinds), of_each_mark(beta, kinds)
    decay = exp(-rate * (times - previous) * valid)
    excited, final = _marked_recurrence(decay, valid, kinds, state)
    intensity = of_each_mark(lda, kinds) + weight * rate * excited * decay
    events = log(intensity if valid else ones([1], dtype)) - weight * excited * (1 - decay)

    # From the last event of each mark to the end.
    end = view(max_time, each)
    left = final * exp(-beta * (end - last))
    likelihood = _sum(events, shape=each) - _sum(lda * end + alpha * (final - left), shape=each)
    view(likelihood, each[:1]), left
  domain:
    lda: [0.5, 2]
    alpha: [0.1, 0.6]
    beta: [0.5, 2]
    state: [0.1, 1]
    lags: [0.1, 0.5]
    marks: {whole: [0, 2]}
    valid_length: {whole: [2, 5]}
    max_time: [2.5, 3]
  checks: {gradient_parity: "MXNet 1.9.1 differentiates only the likelihood, and only for lda, alpha and beta."}
  cases: [{lda: [4, 3], alpha: [3], beta: [3], state: [4, 3], lags: [4, 5], marks: [4, 5], valid_length: [4], max_time: [4]}]

- name: _accumulate
  doc: Adds to a total in place, and gives the result.
  private: true
  inputs: [total, term]
  accepts: floats
  mutates: [total]
  map: |
    total = total + term
    total
  grad: none
  checks: &no_gradient {gradient: Updates are not differentiated.}
  examples: [{total: [4], term: [1], gives: [5]}]

- name: _contrib_group_adagrad_update
  doc: >
    A step of AdaGrad with one rate for each row. With g the rescaled and clipped gradient, adds the
    mean of each row's squares to history, and gives weight - lr * g / sqrt(history + epsilon).
  inputs: [weight, grad, history]
  params:
    lr: float | The learning rate.
    rescale_grad: float = 1 | Multiplies the gradient first.
    clip_gradient: float = -1 | Limits the size of each element of the gradient, unless negative.
    epsilon: float = 1e-5 | Added under the root.
  accepts: floats
  mutates: [history]
  deduce: {grad: weight.shape, weight: grad.shape}
  compose: |
    fits = weight.ndim > 0 and history.shape[:1] == weight.shape[:1] and history.size == weight.shape[0]
    require(fits, f"history of shape {history.shape} must have one element for each row of weight, of shape {weight.shape}")
    slope = grad * rescale_grad
    if clip_gradient >= 0:
        slope = clip(slope, a_min=-clip_gradient, a_max=clip_gradient)
    squares = mean_over(square(slope), [k for k in range(1, weight.ndim)])
    total = _accumulate(history, view(cast_to(squares, history.dtype), history.shape))
    weight - slope * along_axis(lr / sqrt(total + epsilon), 0, weight.ndim)
  grad: none
  lazy: "True"
  checks: *no_gradient
  domain: {history: [0.5, 2]}
  examples: [{weight: [[1, 2]], grad: [[1, -1]], history: [[3]], lr: 2, epsilon: 0, gives: [[0, 3]]}]
  cases: [{weight: [3, 4], grad: [3, 4], history: [3, 1], lr: 0.1, rescale_grad: 0.5, clip_gradient: 0.4}, {weight: [2, 3], grad: [2, 3], history: [2], lr: 0.5}]
