# Changes to the colours of one RGB or grey image. They are worked out on its planes, which are
# (channels, pixels) in a real dtype. An amount is an array of one element.

- function: "planes_of(data: tensor) -> tensor"
  doc: The planes of an image.
  body: |
    channels = one_image(data).shape[2]
    require(channels in (1, 3), f"an image must have 1 or 3 channels, but the shape is {data.shape}")
    as_reals(permute(view(data, [data.size // channels, channels]), [1, 0]))

- function: "image_of(planes: tensor, like: tensor) -> tensor"
  doc: Undoes `planes_of`.
  body: view(permute(as_pixels(planes, like.dtype), [1, 0]), like.shape)

- function: "draw_amount(low: float, high: float, dtype: dtype) -> tensor"
  doc: An amount from a uniform distribution.
  body: |
    require(low <= high, f"min_factor {low} is above max_factor {high}")
    draw("uniform", low, high, [1], dtype)

- function: "luma_of(planes: tensor) -> tensor"
  doc: The grey level of each pixel, by the weights of ITU-R BT.601.
  body: |
    if planes.shape[0] == 1:
        return planes
    0.299 * slab(planes, 0, 0, 1) + 0.587 * slab(planes, 0, 1, 1) + 0.114 * slab(planes, 0, 2, 1)

- function: "with_contrast(planes: tensor, factor: tensor) -> tensor"
  doc: Scales each pixel's distance from the mean grey level.
  body: planes * factor + mean_over(luma_of(planes), [0, 1]) * (1 - factor)

- function: "with_saturation(planes: tensor, factor: tensor) -> tensor"
  doc: Scales each pixel's distance from its own grey level.
  body: planes if planes.shape[0] == 1 else planes * factor + luma_of(planes) * (1 - factor)

- function: "with_hue_turned(planes: tensor, turns: tensor) -> tensor"
  doc: Moves each pixel around the colour wheel. Its highest and lowest channels keep their values.
  body: |
    if planes.shape[0] == 1:
        return planes
    red, green, blue = [slab(planes, 0, k, 1) for k in range(3)]
    high = broadcast_maximum(red, broadcast_maximum(green, blue))
    chroma = high - broadcast_minimum(red, broadcast_minimum(green, blue))
    # In sixths of a turn, red is at 0, green at 2 and blue at 4.
    hue = blue - red + 2 * chroma if high == green else red - green + 4 * chroma
    hue = (green - blue if high == red else hue) / (chroma + (chroma == 0)) + 6 * turns
    offset = hue - view(2 * iota(3, planes.dtype), [3, 1])
    distance = abs(offset - 6 * floor(offset / 6 + 0.5))
    high - chroma * clip(distance - 1, 0, 1)

- function: "with_lighting(data: tensor, amounts: tensor) -> tensor"
  doc: An image plus three amounts of the principal components of ImageNet's colours.
  body: |
    planes = planes_of(data)
    if planes.shape[0] == 1:
        return data
    amounts = cast_to(amounts, planes.dtype)
    first, second, third = slab(amounts, 0, 0, 1) * 55.46, slab(amounts, 0, 1, 1) * 4.794, slab(amounts, 0, 2, 1) * 1.148
    red = -0.5675 * first + 0.7192 * second + 0.4009 * third
    green = -0.5808 * first - 0.0045 * second - 0.814 * third
    blue = -0.5836 * first - 0.6948 * second + 0.4203 * third
    image_of(planes + view(_join(red, green, blue, axis=0), [3, 1]), data)

- &adjustment
  name: _image_random_brightness
  aliases: [_npx__image_random_brightness]
  doc: Multiplies an image by a random factor.
  inputs: [data]
  params:
    min_factor: float in 0.. | The least factor.
    max_factor: float in 0.. | The greatest factor.
  accepts: numbers
  shape: same
  compose: |
    pixels = as_reals(one_image(data))
    as_pixels(pixels * draw_amount(min_factor, max_factor, pixels.dtype), data.dtype)
  checks: {gradient_parity: 1.9.1 passes the gradient through unchanged}
  examples: [{data: {values: [[[10, 100, 200]]], dtype: uint8}, min_factor: 1.5, max_factor: 1.5, gives: [[[15, 150, 255]]]}]
  domain: {data: [0, 100]}
  cases:
    - {data: [2, 3, 3], min_factor: 0.7, max_factor: 0.7}
    - {data: [2, 3, 1], min_factor: 0.5, max_factor: 1.5}

- <<: *adjustment
  name: _image_random_contrast
  aliases: [_npx__image_random_contrast]
  doc: Scales each pixel's distance from the image's mean grey level by a random factor.
  compose: |
    planes = planes_of(data)
    image_of(with_contrast(planes, draw_amount(min_factor, max_factor, planes.dtype)), data)
  examples: [{data: [[[10], [30]]], min_factor: 0.5, max_factor: 0.5, gives: [[[15], [25]]]}]

- <<: *adjustment
  name: _image_random_saturation
  aliases: [_npx__image_random_saturation]
  doc: Scales each pixel's distance from its own grey level by a random factor.
  compose: |
    planes = planes_of(data)
    image_of(with_saturation(planes, draw_amount(min_factor, max_factor, planes.dtype)), data)
  checks: {parity: 1.9.1 takes the grey level from the blue channel alone}
  examples: [{data: [[[100, 0, 0]]], min_factor: 0, max_factor: 0, gives: [[[29.9, 29.9, 29.9]]]}]

- <<: *adjustment
  name: _image_random_hue
  aliases: [_npx__image_random_hue]
  doc: Moves an image's colours around the colour wheel by a random number of whole turns; 1 changes nothing.
  compose: |
    planes = planes_of(data)
    turns = draw_amount(min_factor, max_factor, planes.dtype)
    image_of(with_hue_turned(planes, turns - round(turns)), data)
  examples: [{data: [[[200, 100, 50]]], min_factor: 0.5, max_factor: 0.5, gives: [[[50, 150, 200]]]}]
  cases:
    - {data: [4, 5, 3], min_factor: 0.7, max_factor: 0.7}
    - {data: [2, 3, 3], min_factor: 0.9, max_factor: 1.1}

- function: "with_factors(planes: tensor, factors: tensor, used: shape, dtype: dtype) -> tensor"
  doc: Applies those of three factors, for brightness, contrast and saturation, that `used` marks.
  body: |
    if used[0]:
        planes = within_range(planes * slab(factors, 0, 0, 1), dtype)
    if used[1]:
        planes = within_range(with_contrast(planes, slab(factors, 0, 1, 1)), dtype)
    within_range(with_saturation(planes, slab(factors, 0, 2, 1)), dtype) if used[2] else planes

- name: _image_random_color_jitter
  aliases: [_npx__image_random_color_jitter]
  doc: Changes an image's brightness, contrast, saturation and hue by random amounts.
  inputs: [data]
  params:
    brightness: float in 0.. | How far the factor for brightness may be from 1.
    contrast: float in 0.. | How far the factor for contrast may be from 1.
    saturation: float in 0.. | How far the factor for saturation may be from 1.
    hue: float in 0.. | How many turns of the colour wheel the hue may move either way.
  accepts: numbers
  shape: same
  compose: |
    planes = planes_of(data)
    spreads = [one_real(brightness, planes.dtype), one_real(contrast, planes.dtype), one_real(saturation, planes.dtype)]
    factors = 1 + _join(spreads, axis=0) * draw("uniform", -1, 1, [3], planes.dtype)
    used = [brightness > 0, contrast > 0, saturation > 0]
    if hue > 0:
        # The order is random. The three factors commute, so only their side of the hue matters.
        early = draw("uniform", 0, 1, [3], planes.dtype) < draw_amount(0, 1, planes.dtype)
        planes = with_factors(planes, factors if early else 1, used, data.dtype)
        planes = with_hue_turned(planes, draw_amount(-hue, hue, planes.dtype))
        factors = 1 if early else factors
    image_of(with_factors(planes, factors, used, data.dtype), data)
  domain: {data: [0, 100]}
  cases:
    - {data: [2, 3, 3], brightness: 0.4, contrast: 0.3, saturation: 0.2, hue: 0.1}
    - {data: [2, 3, 1], brightness: 0, contrast: 0.3, saturation: 0, hue: 0}

- name: _image_adjust_lighting
  aliases: [_npx__image_adjust_lighting]
  doc: Adds multiples of the principal components of ImageNet's colours, as AlexNet did. Grey images stay as they are.
  inputs: [data]
  params:
    alpha: floats | The amount of each of the three components.
  accepts: numbers
  shape: same
  compose: |
    require(len(alpha) == 3, f"alpha must have 3 values, not {len(alpha)}")
    with_lighting(data, _join([one_real(each, float64) for each in alpha], axis=0))
  examples: [{data: [[[0, 0, 0]]], alpha: [0, 0, 1], gives: [[[0.4602332, -0.934472, 0.4825044]]]}]
  domain: {data: [0, 100]}
  cases: [{data: [2, 3, 3], alpha: [0.1, -0.5, 2]}]

- name: _image_random_lighting
  aliases: [_npx__image_random_lighting]
  doc: As `_image_adjust_lighting`, with amounts from a normal distribution.
  inputs: [data]
  params:
    alpha_std: float in 0.. = 0.05 | The standard deviation of the amounts.
  accepts: numbers
  shape: same
  compose: with_lighting(data, alpha_std * draw("normal", 0, 1, [3], float32))
  domain: {data: [0, 100]}
  cases: [{data: [2, 3, 3]}]
