# Decoding images, and changing their layout and size. An image is (height, width, channels), and a
# batch of them has one more axis in front. image_color.yaml has the changes of colour.

- function: "image_or_batch(data: tensor) -> tensor"
  doc: The data, if it has the axes of an image or of a batch.
  body: |
    require(data.ndim in (3, 4), f"an image has 3 axes and a batch has 4, but the shape is {data.shape}")
    data

- function: "one_image(data: tensor) -> tensor"
  doc: The data, if it has the axes of one image.
  body: |
    require(data.ndim == 3, f"an image is (height, width, channels), but the shape is {data.shape}")
    data

- function: "as_reals(data: tensor) -> tensor"
  doc: Pixels in float32, or in float64 if that is needed to hold them.
  body: cast_to(data, float64 if data.dtype in (float64, int32, int64) else float32)

- function: "within_range(pixels: tensor, dtype: dtype) -> tensor"
  doc: Real pixels, limited to what an 8-bit dtype holds.
  body: |
    if dtype == uint8:
        return clip(pixels, 0, 255)
    clip(pixels, -128, 127) if dtype == int8 else pixels

- function: "as_pixels(reals: tensor, dtype: dtype) -> tensor"
  doc: Undoes `as_reals`. Integers are truncated, and 8-bit ones saturate.
  body: cast_to(within_range(reals, dtype), dtype)

- function: "nearest_pixels(reals: tensor, dtype: dtype) -> tensor"
  doc: As `as_pixels`, but integers are rounded.
  body: as_pixels(round(reals) if wide(dtype) == int64 else reals, dtype)

- function: "one_real(value: float, dtype: dtype) -> tensor"
  doc: A vector of one number.
  body: _fill(shape=[1], dtype=dtype, value=value)

- function: "checked_image_size(height: int, width: int) -> shape"
  doc: Returns [height, width] if an image may have that size.

- name: _cvimdecode
  aliases: [_npi_cvimdecode]
  doc: |
    Decodes the bytes of an image file to uint8 (height, width, channels). An EXIF orientation is
    not applied. Truncated or corrupt data is an error.
  inputs: [buf]
  params:
    flag: int in -1..1 = 1 | 1 for three channels, 0 for grey, or -1 for the channels that are stored.
    to_rgb: bool = True | Put red first, rather than blue.
  dtypes: {buf: uint8, output: uint8}
  kernel: ref.decode_image
  dynamic: true
  shape: "[1, 1, 1]"
  grad: none
  examples: # "P5 2 1 255 " starts a grey image that is 2 wide and 1 high
    - {buf: [80, 53, 32, 50, 32, 49, 32, 50, 53, 53, 32, 7, 9], flag: 0, gives: [[[7], [9]]]}

- name: _cvimread
  aliases: [_npi_cvimread]
  doc: Reads an image file, and decodes it as `_cvimdecode` does.
  params:
    filename: string | The file's path.
    flag: int in -1..1 = 1 | 1 for three channels, 0 for grey, or -1 for the channels that are stored.
    to_rgb: bool = True | Put red first, rather than blue.
  dtypes: {output: uint8}
  kernel: ref.read_image
  dynamic: true
  shape: "[1, 1, 1]"

- name: _resize_images
  doc: OpenCV's resizing of an image or a batch, of uint8 or floats.
  private: true
  inputs: [data]
  params:
    height: int in 1.. | The output's height.
    width: int in 1.. | The output's width.
    interp: &interp int in 0..4 = 1 | 0 is nearest, 1 linear, 2 cubic, 3 by area and 4 Lanczos.
  accepts: numbers
  kernel: ref.resize_images
  shape: |
    require(data.ndim in (3, 4), f"an image has 3 axes and a batch has 4, but the shape is {data.shape}")
    checked_image_size(data.shape[-3], data.shape[-2])
    [*data.shape[:-3], *checked_image_size(height, width), data.shape[-1]]
  grad: none
  checks: &no_gradient {gradient: No gradient flows through OpenCV.}
  cases: [{data: {shape: [2, 4, 5, 3], dtype: float32}, height: 3, width: 7}]

- function: "resize_images(data: tensor, height: int, width: int, interp: int) -> tensor"
  doc: Resizes an image or a batch of any dtype.
  body: |
    if data.dtype == uint8:
        return _resize_images(data, height, width, interp)
    nearest_pixels(_resize_images(as_reals(data), height, width, interp), data.dtype)

- name: _cvimresize
  aliases: [_npi_cvimresize]
  doc: Resizes an image with OpenCV.
  inputs: [src]
  params:
    w: int in 1.. | The output's width.
    h: int in 1.. | The output's height.
    interp: *interp
  accepts: numbers
  compose: resize_images(one_image(src), h, w, interp)
  checks: *no_gradient
  examples: [{src: [[[0], [4]]], w: 4, h: 1, gives: [[[0], [1], [3], [4]]]}]
  cases:
    - {src: [4, 5, 3], w: 7, h: 3, interp: 0}
    - {src: {shape: [4, 5, 1], dtype: float32}, w: 3, h: 6, interp: 4}

- name: _image_resize
  aliases: [_npx__image_resize]
  doc: Resizes an image or a batch with OpenCV.
  inputs: [data]
  params:
    size: shape in 1.. = () | (width, height), or one size for both.
    keep_ratio: bool = False | One size is that of the shorter side, and the other follows from it.
    interp: *interp
  accepts: numbers
  compose: |
    require(len(size) in (1, 2), f"size must be one number or (width, height), not {size}")
    rows, columns = checked_image_size(image_or_batch(data).shape[-3], data.shape[-2])
    if len(size) == 2 or not keep_ratio:
        return resize_images(data, size[-1], size[0], interp)
    shorter = min(rows, columns)
    resize_images(data, rows * size[0] // shorter, columns * size[0] // shorter, interp)
  checks: *no_gradient
  examples: [{data: [[[1], [2]]], size: [2], keep_ratio: true, interp: 0, gives: [[[1], [1], [2], [2]], [[1], [1], [2], [2]]]}]
  cases:
    - {data: [4, 6, 3], size: [3, 2], interp: 0}
    - {data: {shape: [2, 7, 5, 3], dtype: float32}, size: [4], keep_ratio: true}
    - {data: {shape: [6, 9, 1], dtype: float32}, size: [3], interp: 3}
    - {data: {shape: [3, 4, 3], dtype: float64}, size: [6, 5], interp: 2}

- function: "border_positions(size: int, before: int, after: int, kind: int) -> tensor"
  doc: For each place along an axis with a border of OpenCV's type 1 to 4, the pixel that it shows.
  body: |
    places = _sequence(size=before + size + after, dtype=int64, start=-before)
    if kind == 1 or size == 1:
        return clip(places, 0, size - 1)
    if kind == 3:
        return places % size
    edge_twice = int(kind == 2)
    period = 2 * (size - 1 + edge_twice)
    places = places % period
    places if places < size else period - edge_twice - places

- name: _cvcopyMakeBorder
  doc: Puts a border around an image.
  inputs: [src]
  params:
    top: int in 0.. | The rows to add above.
    bot: int in 0.. | The rows to add below.
    left: int in 0.. | The columns to add on the left.
    right: int in 0.. | The columns to add on the right.
    type: int in 0..20 = 0 | 0 is a colour, 1 repeats the edge, 2 mirrors, 3 wraps around, and 4 mirrors without repeating the edge. OpenCV's BORDER_ISOLATED, 16, may be added, and always holds.
    value: float = 0 | The border's value in every channel, unless `values` is given.
    values: floats = () | The border's value in each channel; 0 in those that are left out.
  accepts: numbers
  compose: |
    rows, columns = checked_image_size(one_image(src).shape[0], src.shape[1])
    shape = [*checked_image_size(top + rows + bot, left + columns + right), src.shape[2]]
    kind = type % 16
    require(kind <= 4, f"type must be from 0 to 4, not {type}")
    if kind != 0:
        taller = take(src, border_positions(rows, top, bot, kind), axis=0)
        return take(taller, border_positions(columns, left, right, kind), axis=1)
    rest = 0.0 if values else value
    color = [one_real(values[k] if k < len(values) else rest, float64) for k in range(shape[2])]
    canvas = expand(expand(nearest_pixels(_join(color, axis=0), src.dtype), shape[1:]), shape)
    _window_put(canvas, src, begin=[top, left, 0], step=[1, 1, 1])
  examples:
    - {src: [[[1], [2]]], top: 0, bot: 0, left: 1, right: 2, value: 9, gives: [[[9], [1], [2], [9], [9]]]}
    - {src: [[[1], [2]]], top: 0, bot: 0, left: 1, right: 2, type: 2, gives: [[[1], [1], [2], [2], [1]]]}
  cases:
    - {src: [2, 3, 3], top: 1, bot: 2, left: 0, right: 1, values: [1, 2]}
    - {src: [2, 3, 3], top: 1, bot: 2, left: 3, right: 1, type: 1}
    - {src: [2, 3, 1], top: 5, bot: 2, left: 7, right: 8, type: 2}
    - {src: [2, 3, 3], top: 3, bot: 0, left: 4, right: 5, type: 3}
    - {src: [1, 3, 3], top: 2, bot: 1, left: 7, right: 6, type: 4}

- name: _image_crop
  aliases: [_npx__image_crop]
  doc: Cuts a rectangle out of an image, or out of each in a batch.
  inputs: [data]
  params:
    x: int in 0.. | The first column.
    y: int in 0.. | The first row.
    width: int in 1.. | The number of columns.
    height: int in 1.. | The number of rows.
  compose: |
    inside = y + height <= image_or_batch(data).shape[-3] and x + width <= data.shape[-2]
    require(inside, f"{width} columns and {height} rows from x={x}, y={y} leave an image of shape {data.shape}")
    slab(slab(data, data.ndim - 3, y, height), data.ndim - 2, x, width)
  examples: [{data: [[[1], [2]], [[3], [4]]], x: 1, y: 0, width: 1, height: 2, gives: [[[2]], [[4]]]}]
  cases:
    - {data: [4, 5, 3], x: 1, y: 2, width: 3, height: 2}
    - {data: [2, 4, 5, 1], x: 0, y: 1, width: 5, height: 2}

- name: _image_flip_left_right
  aliases: [_npx__image_flip_left_right]
  doc: Mirrors an image, or each in a batch, from left to right.
  inputs: [data]
  shape: same
  compose: reverse(image_or_batch(data), axis=-2)
  checks: &passed_through {gradient_parity: 1.9.1 passes the gradient through unchanged}
  examples: [{data: [[[1], [2]]], gives: [[[2], [1]]]}]
  cases: [{data: [3, 4, 3]}]

- name: _image_flip_top_bottom
  aliases: [_npx__image_flip_top_bottom]
  doc: Turns an image, or each in a batch, upside down.
  inputs: [data]
  shape: same
  compose: reverse(image_or_batch(data), axis=-3)
  checks: *passed_through
  examples: [{data: [[[1]], [[2]]], gives: [[[2]], [[1]]]}]
  cases: [{data: [4, 3, 3]}]

- function: "flipped_or_not(data: tensor, axis: int) -> tensor"
  doc: One image, reversed along an axis half of the time.
  body: |
    heads = cast_to(draw("uniform", 0, 1, [1], float32) < 0.5, int64)
    own = iota(one_image(data).shape[axis], int64)
    take(data, own.size - 1 - own if heads else own, axis=axis) if data.size else data

- name: _image_random_flip_left_right
  aliases: [_npx__image_random_flip_left_right]
  doc: Mirrors an image from left to right, half of the time.
  inputs: [data]
  shape: same
  compose: flipped_or_not(data, 1)
  checks: &by_chance {parity: The two libraries draw other numbers.}
  cases: [{data: [3, 4, 3]}]

- name: _image_random_flip_top_bottom
  aliases: [_npx__image_random_flip_top_bottom]
  doc: Turns an image upside down, half of the time.
  inputs: [data]
  shape: same
  compose: flipped_or_not(data, 0)
  checks: *by_chance
  cases: [{data: [4, 3, 3]}]

- name: _image_to_tensor
  aliases: [_npx__image_to_tensor]
  doc: |
    Turns (height, width, channels) from 0 to 255 into float32 (channels, height, width) from 0 to
    1. A batch axis may come first.
  inputs: [data]
  names_input: true
  dtypes: {output: float32}
  compose: |
    axes = [2, 0, 1] if image_or_batch(data).ndim == 3 else [0, 3, 1, 2]
    cast_to(permute(data, axes), float32) / 255
  examples: [{data: [[[0, 51, 255]]], gives: [[[0]], [[0.2]], [[1]]]}]
  domain: {data: [0, 100]}
  cases: [{data: [2, 4, 3]}, {data: [2, 3, 4, 1]}]

- function: "for_planes(name: string, values: floats, neutral: float, planes: tensor) -> tensor"
  doc: |
    One value, or one for each channel, shaped to broadcast to channels-first images. The default,
    which is four neutral values, suits any number of channels.
  body: |
    if len(values) == 4 and all(each == neutral for each in values):
        return one_real(neutral, planes.dtype)
    require(len(values) in (1, planes.shape[-3]), f"{name} has {len(values)} values for {planes.shape[-3]} channels")
    view(_join([one_real(each, planes.dtype) for each in values], axis=0), [len(values), 1, 1])

- name: _image_normalize
  aliases: [_npx__image_normalize]
  doc: Computes (data - mean) / std on (channels, height, width), which a batch axis may precede.
  inputs: [data]
  names_input: true
  params:
    mean: floats = (0, 0, 0, 0) | One value, or one for each channel.
    std: floats = (1, 1, 1, 1) | One value, or one for each channel.
  accepts: numbers
  shape: same
  compose: |
    planes = as_reals(image_or_batch(data))
    as_pixels((planes - for_planes("mean", mean, 0, planes)) / for_planes("std", std, 1, planes), data.dtype)
  examples: [{data: [[[1]], [[4]], [[9]]], mean: [0, 1, 3], std: [2], gives: [[[0.5]], [[1.5]], [[3]]]}]
  cases:
    - {data: [3, 2, 4], mean: [0.5, -1, 0], std: [2, 0.5, 1]}
    - {data: [2, 1, 3, 2], mean: [1], std: [4]}

- name: _between
  doc: The point that lies a share of the way from one value to another.
  private: true
  inputs: [first, second, share]
  accepts: floats
  map: first * (1 - share) + second * share
  shape: broadcast
  grad: {first: dy * (1 - share), second: dy * share, share: dy * (second - first)}
  examples: [{first: [2], second: [6], share: [0.25], gives: [3]}]

- function: "stretch_linearly(data: tensor, axis: int, size: int, align_corners: bool) -> tensor"
  doc: Gives one axis another size, by linear interpolation.
  body: |
    old = data.shape[axis]
    if size == old:
        return data
    step = old / size
    start = (step - 1) / 2
    if align_corners or size == 1:
        start, step = 0.0, (old - 1) / max(size - 1, 1)
    places = clip(_sequence(size=size, dtype=float64, start=start, step=step), 0, old - 1)
    share = along_axis(cast_to(places - floor(places), data.dtype), axis, data.ndim)
    _between(take(data, places, axis=axis), take(data, ceil(places), axis=axis), share)

- function: "resized_side(mode: string, old: int, given: int, scale: float) -> int"
  doc: One side of BilinearResize2D's output, in any mode but `like`.
  body: |
    odd = old % 2
    if mode == "size":
        return given if scale is None else int(old * scale + 1e-6)
    if mode == "odd_scale":
        require(scale is not None, "the mode odd_scale needs scale_height and scale_width")
        return int((old - odd) * scale + 1e-6) + odd
    step = odd if mode in ("to_even_down", "to_even_up") else 1 - odd
    old + step if mode in ("to_even_up", "to_odd_up") else old - step

- name: _contrib_BilinearResize2D
  doc: Resizes (batch, channels, height, width) by bilinear interpolation, with a gradient.
  inputs: [data, like if mode == "like"]
  params:
    height: int in 1..10000 = 1 | The output's height in the mode `size`, unless there is a scale.
    width: int in 1..10000 = 1 | The output's width, likewise.
    scale_height: float? = None | What multiplies the height, in the modes `size` and `odd_scale`.
    scale_width: float? = None | What multiplies the width, likewise.
    mode: like/odd_scale/size/to_even_down/to_even_up/to_odd_down/to_odd_up = size | `like` takes the size of that input. `odd_scale` scales an odd side n as (n - 1) * scale + 1. The `to_` modes add or drop one pixel where needed.
    align_corners: bool = True | Match the centres of the corner pixels, rather than their outer edges.
  accepts: floats
  compose: |
    require(data.ndim == 4 and all(data.shape[2:]), f"data must be (batch, channels, height, width), not {data.shape}")
    size = [resized_side(mode, data.shape[2], height, scale_height), resized_side(mode, data.shape[3], width, scale_width)]
    if mode == "like":
        size = like.shape[2:]
    require(len(size) == 2 and size[0] > 0 and size[1] > 0, f"the output cannot have the height and width {size}")
    wider = stretch_linearly(as_reals(data), 3, size[1], align_corners)
    result = cast_to(stretch_linearly(wider, 2, size[0], align_corners), data.dtype)
    _constant_of(result, like) if mode == "like" else result
  examples: [{data: [[[[0, 3]]]], width: 4, gives: [[[[0, 1, 2, 3]]]]}]
  cases:
    - {data: [2, 2, 3, 4], height: 5, width: 3}
    - {data: [1, 2, 5, 4], height: 3, width: 7, align_corners: false}
    - {data: [1, 2, 5, 5], scale_height: 1.5, scale_width: 0.6}
    - {data: [1, 1, 3, 4], scale_height: 2, scale_width: 2, mode: odd_scale}
    - {data: [1, 2, 3, 4], like: [1, 1, 4, 2], mode: like}
    - {data: [1, 1, 3, 4], mode: to_even_down}
    - {data: [1, 1, 3, 4], mode: to_odd_up}

- name: _rotate_images
  doc: |
    Turns each image of (batch, channels, height, width) anticlockwise about its centre, with
    bilinear interpolation. What lies outside the image is 0.
  private: true
  inputs: [data, degrees]
  params:
    zoom: none/in/out = none | Scale each image until no outside shows (in), or until all of it does (out).
  accepts: floats
  compose: |
    fits = data.ndim == 4 and degrees.shape == data.shape[:1]
    require(fits, f"images of shape {data.shape} need one angle each, not {degrees.shape}")
    count, channels, rows, columns = data.shape
    angle = view(as_reals(degrees), [count, 1, 1, 1]) * (pi / 180)
    cosine, sine = cos(angle), sin(angle)
    if zoom != "none":
        scale = abs(cosine) + abs(sine) * max(rows / columns, columns / rows)
        scale = scale if zoom == "out" else 1 / scale
        cosine, sine = cosine * scale, sine * scale
    across = iota(columns, angle.dtype) - (columns - 1) / 2
    down = view(iota(rows, angle.dtype), [rows, 1]) - (rows - 1) / 2
    x = across * cosine - down * sine + (columns - 1) / 2
    y = across * sine + down * cosine + (rows - 1) / 2
    planes = view(as_reals(data), [count * channels, rows * columns, 1])
    total = zeros([1], angle.dtype)
    for corner in range(4):
        column, row = floor(x) + corner % 2, floor(y) + corner // 2
        inside = 0 <= column and column < columns and 0 <= row and row < rows
        index = expand(cast_to(row, int64) * columns + cast_to(column, int64), data.shape)
        pixels = view(_gather(planes, view(index, planes.shape), mode="clip"), data.shape)
        total = total + pixels * ((1 - abs(x - column)) * (1 - abs(y - row)) * inside)
    cast_to(total, data.dtype)
  examples: [{data: [[[[1, 2], [3, 4]]]], degrees: [90], gives: [[[[2, 4], [1, 3]]]]}]
  domain: {degrees: [10, 80]}
  cases:
    - {data: [2, 2, 3, 4], degrees: [2]}
    - {data: [1, 1, 4, 3], degrees: [1], zoom: in}
    - {data: [1, 3, 4, 4], degrees: [1], zoom: out}
