# Samplers, and Dropout. A parameter outside its distribution's range is found by the kernel, so the
# error is raised when the result is read. No gradient flows to a distribution's parameters.

- name: _draw
  doc: Samples of a distribution, for each pair of its parameters.
  private: true
  inputs: [first, second]
  params:
    distribution: &distribution uniform/normal/exponential/gamma/poisson/negative_binomial/generalized_negative_binomial | The distribution. One with a single parameter ignores `second`.
    shape: shape in 0.. | The axes of each pair's samples, which follow those of the inputs.
    dtype: dtype | The output's dtype.
  accepts: floats
  dtypes: {first: float64, second: float64, output: dtype}
  kernel: ref.draw
  gpu: [cuda.draw]
  random: true
  shape: |
    require(first.shape == second.shape, f"the parameters have the shapes {first.shape} and {second.shape}, which must be equal")
    first.shape + shape
  grad: none
  cases:
    - {first: {values: [1, 2], dtype: float64}, second: {values: [3, 4], dtype: float64}, distribution: gamma, shape: [3], dtype: float32}

- name: _draw_plain
  doc: Samples of a distribution whose parameters are numbers, which a GPU need not wait to check.
  private: true
  params:
    distribution: *distribution
    first: float | The first parameter.
    second: float | The second parameter.
    shape: shape in 0.. | The output's shape.
    dtype: dtype | The output's dtype.
  accepts: floats
  dtypes: {output: dtype}
  kernel: ref.draw
  gpu: [cuda.draw_plain]
  random: true
  shape: shape
  cases: [{distribution: normal, first: 1, second: 2, shape: [2, 3], dtype: float32}]

- macro: real_or_default(dtype)
  doc: A sampler's dtype, which is float32 unless it is given.
  body: float32 if dtype is None else dtype

- macro: shape_or_default(shape)
  doc: A sampler's shape, which is (1,) unless it is given.
  body: "[1] if shape is None else or_one(shape)"

- function: "draw(distribution: string, first: float, second: float, shape: shape, dtype: dtype) -> tensor"
  doc: Samples for one pair of parameters. The shape and the dtype may be None.
  body: _draw_plain(distribution, first, second, shape_or_default(shape), real_or_default(dtype))

- function: "draw_each(distribution: string, first: tensor, second: tensor, shape: shape, dtype: dtype) -> tensor"
  doc: Samples for each element of two arrays of parameters. The dtype may be None.
  body: _draw(cast_to(first, float64), cast_to(second, float64), distribution, shape, real_or_default(dtype))

- name: _random_uniform
  aliases: [uniform, random_uniform]
  doc: Samples of the uniform distribution on [low, high).
  params:
    low: &uniform_low float = 0 | The least value.
    high: &uniform_high float = 1 | The bound that samples stay below.
    shape: &shape shape? in 0.. = None | The output's shape; that of `out`, or (1,), if None.
    ctx: &ctx device = "" | The output's device; the current one by default.
    dtype: &dtype dtype? = None | The output's float dtype; that of `out`, or float32, if None.
  dtypes: {output: real_or_default(dtype)}
  compose: draw("uniform", low, high, shape, dtype)
  examples: [{low: 2, high: 2, shape: [2], gives: [2, 2]}]
  cases: [{shape: [2, 3]}, {low: -1, high: 3, shape: [5], dtype: float64}]

- name: _random_uniform_like
  doc: Samples as from `_random_uniform`, with the input's shape and dtype.
  inputs: [data]
  params: {low: *uniform_low, high: *uniform_high}
  accepts: floats
  shape: same
  compose: draw("uniform", low, high, data.shape, data.dtype)
  grad: none
  cases: [{data: [2, 3], low: -1, high: 3}]

- name: _sample_uniform
  aliases: [sample_uniform]
  doc: Samples as from `_random_uniform`, for each element of low and high.
  inputs: [low, high]
  params: &each
    shape: shape in 0.. = () | The axes of each element's samples, which follow those of the inputs.
    dtype: dtype? = None | The output's float dtype; float32 if None.
  dtypes: {output: real_or_default(dtype)}
  deduce: {low: high.shape, high: low.shape}
  compose: draw_each("uniform", low, high, shape, dtype)
  checks: &no_gradient {gradient: No gradient flows to the parameters of a distribution.}
  domain: {low: [-2, 0], high: [1, 2]}
  cases: [{low: [2, 3], high: [2, 3]}, {low: [2], high: [2], shape: [3, 2], dtype: float64}]

- name: _random_normal
  aliases: [normal, random_normal]
  doc: Samples of the normal distribution.
  params:
    loc: &normal_loc float = 0 | The mean.
    scale: &normal_scale float = 1 | The standard deviation.
    shape: *shape
    ctx: *ctx
    dtype: *dtype
  dtypes: {output: real_or_default(dtype)}
  compose: draw("normal", loc, scale, shape, dtype)
  cases: [{shape: [2, 3]}, {loc: 1, scale: 2, shape: [5], dtype: float64}]

- name: _random_normal_like
  doc: Samples as from `_random_normal`, with the input's shape and dtype.
  inputs: [data]
  params: {loc: *normal_loc, scale: *normal_scale}
  accepts: floats
  shape: same
  compose: draw("normal", loc, scale, data.shape, data.dtype)
  grad: none
  cases: [{data: [2, 3], loc: 1, scale: 2}]

- name: _sample_normal
  aliases: [sample_normal]
  doc: Samples as from `_random_normal`, for each element of mu and sigma.
  inputs: [mu, sigma]
  params: *each
  dtypes: {output: real_or_default(dtype)}
  deduce: {mu: sigma.shape, sigma: mu.shape}
  compose: draw_each("normal", mu, sigma, shape, dtype)
  checks: *no_gradient
  domain: {sigma: [0.5, 2]}
  cases: [{mu: [2, 3], sigma: [2, 3]}, {mu: [2], sigma: [2], shape: [3, 2], dtype: float64}]

- name: _random_exponential
  aliases: [random_exponential]
  doc: Samples of the exponential distribution.
  params:
    lam: &exponential_lam float = 1 | The rate, which is one over the mean.
    shape: *shape
    ctx: *ctx
    dtype: *dtype
  dtypes: {output: real_or_default(dtype)}
  compose: draw("exponential", lam, 0, shape, dtype)
  cases: [{shape: [2, 3]}, {lam: 2, shape: [5], dtype: float64}]

- name: _random_exponential_like
  doc: Samples as from `_random_exponential`, with the input's shape and dtype.
  inputs: [data]
  params: {lam: *exponential_lam}
  accepts: floats
  shape: same
  compose: draw("exponential", lam, 0, data.shape, data.dtype)
  grad: none
  cases: [{data: [2, 3], lam: 2}]

- name: _sample_exponential
  aliases: [sample_exponential]
  doc: Samples as from `_random_exponential`, for each element of lam.
  inputs: [lam]
  names_input: true
  params: *each
  dtypes: {output: real_or_default(dtype)}
  compose: draw_each("exponential", lam, lam, shape, dtype)
  checks: *no_gradient
  domain: {lam: [0.5, 2]}
  cases: [{lam: [2, 3]}, {lam: [2], shape: [3, 2], dtype: float64}]

- name: _random_gamma
  aliases: [random_gamma]
  doc: Samples of the gamma distribution.
  params:
    alpha: &gamma_alpha float = 1 | The shape parameter.
    beta: &gamma_beta float = 1 | The scale; the mean is alpha times beta.
    shape: *shape
    ctx: *ctx
    dtype: *dtype
  dtypes: {output: real_or_default(dtype)}
  compose: draw("gamma", alpha, beta, shape, dtype)
  cases: [{shape: [2, 3]}, {alpha: 0.5, beta: 2, shape: [5], dtype: float64}]

- name: _random_gamma_like
  doc: Samples as from `_random_gamma`, with the input's shape and dtype.
  inputs: [data]
  params: {alpha: *gamma_alpha, beta: *gamma_beta}
  accepts: floats
  shape: same
  compose: draw("gamma", alpha, beta, data.shape, data.dtype)
  grad: none
  cases: [{data: [2, 3], alpha: 0.5, beta: 2}]

- name: _sample_gamma
  aliases: [sample_gamma]
  doc: Samples as from `_random_gamma`, for each element of alpha and beta.
  inputs: [alpha, beta]
  params: *each
  dtypes: {output: real_or_default(dtype)}
  deduce: {alpha: beta.shape, beta: alpha.shape}
  compose: draw_each("gamma", alpha, beta, shape, dtype)
  checks: *no_gradient
  domain: {alpha: [0.5, 3], beta: [0.5, 2]}
  cases: [{alpha: [2, 3], beta: [2, 3]}, {alpha: [2], beta: [2], shape: [3, 2], dtype: float64}]

- name: _random_poisson
  aliases: [random_poisson]
  doc: Samples of the Poisson distribution.
  params:
    lam: &poisson_lam float = 1 | The mean.
    shape: *shape
    ctx: *ctx
    dtype: *dtype
  dtypes: {output: real_or_default(dtype)}
  compose: draw("poisson", lam, 0, shape, dtype)
  examples: [{lam: 0, shape: [2], gives: [0, 0]}]
  cases: [{shape: [2, 3]}, {lam: 12, shape: [5], dtype: float64}]

- name: _random_poisson_like
  doc: Samples as from `_random_poisson`, with the input's shape and dtype.
  inputs: [data]
  params: {lam: *poisson_lam}
  accepts: floats
  shape: same
  compose: draw("poisson", lam, 0, data.shape, data.dtype)
  grad: none
  cases: [{data: [2, 3], lam: 12}]

- name: _sample_poisson
  aliases: [sample_poisson]
  doc: Samples as from `_random_poisson`, for each element of lam.
  inputs: [lam]
  names_input: true
  params: *each
  dtypes: {output: real_or_default(dtype)}
  compose: draw_each("poisson", lam, lam, shape, dtype)
  checks: *no_gradient
  domain: {lam: [0.5, 20]}
  cases: [{lam: [2, 3]}, {lam: [2], shape: [3, 2], dtype: float64}]

- name: _random_negative_binomial
  aliases: [random_negative_binomial]
  doc: Samples of the number of failures before the k-th success.
  params:
    k: &negative_binomial_k int = 1 | The number of successes.
    p: &negative_binomial_p float = 1 | The chance that a trial succeeds.
    shape: *shape
    ctx: *ctx
    dtype: *dtype
  dtypes: {output: real_or_default(dtype)}
  compose: draw("negative_binomial", k, p, shape, dtype)
  examples: [{k: 3, p: 1, shape: [2], gives: [0, 0]}]
  cases: [{shape: [2, 3]}, {k: 3, p: 0.4, shape: [5], dtype: float64}]

- name: _random_negative_binomial_like
  doc: Samples as from `_random_negative_binomial`, with the input's shape and dtype.
  inputs: [data]
  params: {k: *negative_binomial_k, p: *negative_binomial_p}
  accepts: floats
  shape: same
  compose: draw("negative_binomial", k, p, data.shape, data.dtype)
  grad: none
  cases: [{data: [2, 3], k: 3, p: 0.4}]

- name: _sample_negative_binomial
  aliases: [sample_negative_binomial]
  doc: Samples as from `_random_negative_binomial`, for each element of k and p.
  inputs: [k, p]
  params: *each
  dtypes: {output: real_or_default(dtype)}
  deduce: {k: p.shape, p: k.shape}
  compose: draw_each("negative_binomial", k, p, shape, dtype)
  checks: *no_gradient
  domain: {k: {whole: [1, 4]}, p: [0.2, 0.9]}
  cases: [{k: [2, 3], p: [2, 3]}, {k: [2], p: [2], shape: [3, 2], dtype: float64}]

- name: _random_generalized_negative_binomial
  aliases: [random_generalized_negative_binomial]
  doc: Samples of a Poisson distribution whose rate has a gamma distribution.
  params:
    mu: &generalized_negative_binomial_mu float = 1 | The mean.
    alpha: &generalized_negative_binomial_alpha float = 1 | The dispersion; the variance is mu + alpha mu^2.
    shape: *shape
    ctx: *ctx
    dtype: *dtype
  dtypes: {output: real_or_default(dtype)}
  compose: draw("generalized_negative_binomial", mu, alpha, shape, dtype)
  examples: [{mu: 0, alpha: 1, shape: [2], gives: [0, 0]}]
  cases: [{shape: [2, 3]}, {mu: 2, alpha: 0.3, shape: [5], dtype: float64}]

- name: _random_generalized_negative_binomial_like
  doc: Samples as from `_random_generalized_negative_binomial`, with the input's shape and dtype.
  inputs: [data]
  params: {mu: *generalized_negative_binomial_mu, alpha: *generalized_negative_binomial_alpha}
  accepts: floats
  shape: same
  compose: draw("generalized_negative_binomial", mu, alpha, data.shape, data.dtype)
  grad: none
  cases: [{data: [2, 3], mu: 2, alpha: 0.3}]

- name: _sample_generalized_negative_binomial
  aliases: [sample_generalized_negative_binomial]
  doc: Samples as from `_random_generalized_negative_binomial`, for each element of mu and alpha.
  inputs: [mu, alpha]
  params: *each
  dtypes: {output: real_or_default(dtype)}
  deduce: {mu: alpha.shape, alpha: mu.shape}
  compose: draw_each("generalized_negative_binomial", mu, alpha, shape, dtype)
  checks: *no_gradient
  domain: {mu: [0.5, 3], alpha: [0.1, 1]}
  cases: [{mu: [2, 3], alpha: [2, 3]}, {mu: [2], alpha: [2], shape: [3, 2], dtype: float64}]

- name: _random_randint
  aliases: [random_randint, _npi_random_randint]
  doc: Integers drawn evenly from [low, high).
  params:
    low: int | The least value.
    high: int | The bound that samples stay below.
    shape: *shape
    ctx: *ctx
    dtype: dtype? = None | int32 or int64; that of `out`, or int32, if None.
  accepts: integers
  dtypes: {output: int32 if dtype is None else dtype}
  kernel: ref.randint
  gpu: [cuda.randint]
  random: true
  shape: shape_or_default(shape)
  examples: [{low: 4, high: 5, shape: [2], gives: [4, 4]}]
  cases: [{low: -3, high: 9, shape: [2, 3]}, {low: 0, high: 1099511627776, shape: [4], dtype: int64}]

- name: _draw_category
  doc: For each row of weights, positions in it that are drawn in proportion to them.
  private: true
  inputs: [data]
  params:
    count: int in 0.. | The number of samples for each row.
  accepts: numbers
  dtypes: {output: int64}
  kernel: ref.draw_category
  gpu: [cuda.draw_category]
  random: true
  shape: |
    require(data.ndim == 2 and data.shape[1] > 0, f"data of shape {data.shape} is not rows of one or more weights")
    [data.shape[0], count]
  grad: none
  domain: {data: [1, 3]}
  examples: [{data: [[0, 2, 0], [0, 0, 1]], count: 2, gives: [[1, 1], [2, 2]]}]
  cases: [{data: [2, 3], count: 4}]

- name: _sample_multinomial
  aliases: [sample_multinomial]
  doc: >
    Draws positions along the last axis, which holds their probabilities. If those do not add up to
    one, positions are drawn in proportion to them.
  inputs: [data]
  params:
    shape: shape in 0.. = () | The axes of each distribution's samples, which replace the last axis.
    get_prob: bool = False | Also give the logarithm of each chosen element, through which gradients flow.
    dtype: dtype = int32 | The dtype of the positions, which must hold each of them exactly.
  accepts: floats
  outputs: [output, log_probability]
  num_outputs: 2 if get_prob else 1
  dtypes: {output: dtype}
  compose: |
    require(data.ndim > 0, f"data needs an axis of probabilities")
    rows, length = prod(data.shape[:-1]), data.shape[-1]
    exact = position_dtype(length, dtype)
    chosen = _draw_category(view(data, [rows, length]), count=prod(shape))
    result = never_scalar(data.shape[:-1] + shape)
    samples = view(cast_to(chosen, exact), result)
    if not get_prob:
        return [samples]
    chances = _gather(view(data, [rows, length, 1]), view(chosen, [*chosen.shape, 1]), mode="clip")
    [samples, view(log(chances), result)]
  domain: {data: [0.2, 0.4]}
  examples: [{data: [[0, 1, 0], [0, 0, 1]], gives: [1, 2]}]
  cases: [{data: [6]}, {data: [2, 6], shape: [3, 2], get_prob: true}, {data: [2, 1, 6], shape: 3, dtype: uint8}]

- name: _shuffle
  aliases: [shuffle, _npi_shuffle]
  doc: The input with its first axis in a random order.
  inputs: [data]
  shape: same
  compose: |
    require(data.ndim > 0, f"data needs an axis to shuffle")
    length = data.shape[0]
    keys = _random_randint(low=0, high=9223372036854775807, shape=[length], dtype=int64)
    take(data, _rank(keys, axis=0, count=length))
  examples: [{data: [[1, 2]], gives: [[1, 2]]}]
  cases: [{data: [5]}, {data: [4, 3]}]

- name: _dropout_mask
  doc: Elements that are 0 with probability p, and 1 / (1 - p) otherwise.
  private: true
  params:
    p: float in 0..1 | The chance of a zero.
    shape: shape in 0.. | The output's shape.
    dtype: dtype | The output's dtype.
  accepts: floats
  dtypes: {output: dtype}
  kernel: ref.dropout_mask
  gpu: [cuda.dropout_mask]
  random: true
  shape: shape
  examples: [{p: 0, shape: [2], dtype: float32, gives: [1, 1]}]
  cases: [{p: 0.3, shape: [2, 3], dtype: float64}]

- name: Dropout
  aliases: [_npx_dropout]
  doc: >
    In training, zeroes each element with probability p and divides the rest by 1 - p, which keeps
    the expected value. Otherwise it passes the input on.
  inputs: [data]
  names_input: true
  params:
    p: float in 0..1 = 0.5 | The chance that an element is zeroed.
    mode: always/training = training | With `always`, elements are dropped outside training too.
    axes: shape = () | The axes along which elements are dropped or kept together.
    cudnn_off: bool? = False | A tuning hint for GPUs, which does not change the distribution.
  accepts: floats
  shape: same
  compose: |
    shape = collapsed(data.shape, [axis_in(axis, data.ndim) for axis in axes])
    if p == 0 or not (training or mode == "always"):
        return data
    data * _dropout_mask(p=p, shape=shape, dtype=data.dtype)
  examples:
    - {data: [1, 2], p: 0, mode: always, gives: [1, 2]}
  cases: [{data: [2, 3], p: 0}, {data: [4, 5], p: 0.3}, {data: [2, 3, 4], axes: [0, 2], mode: always}]
