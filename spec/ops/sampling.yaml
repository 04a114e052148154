# Bilinear sampling, and the operators that warp images with it. The primitives take images as
# (batch, height, width, channels), and pixel (i, j) lies at y = i, x = j.

- defaults: {precision: float32}

- function: "in_wide_dtype(data: tensor) -> tensor"
  doc: The array in the dtype that arithmetic on it is done in, which coordinates need.
  body: cast_to(data, wide(data.dtype))

- function: "plane_of(name: string, shape: shape) -> shape"
  doc: The height and width of a batch of images.
  body: |
    require(len(shape) == 4, f"{name} has shape {shape}, but must be (batch, channels, height, width)")
    shape[2:]

- function: "as_pixel_rows(data: tensor) -> tensor"
  doc: A user's images in the primitives' layout, and in a wide dtype.
  body: |
    plane_of("data", data.shape)
    permute(in_wide_dtype(data), [0, 2, 3, 1])

- function: "as_channel_planes(values: tensor, dtype: dtype) -> tensor"
  doc: Values of shape (batch, height, width, channels) in the user's layout and dtype.
  body: cast_to(permute(values, [0, 3, 1, 2]), dtype)

- function: "counting_along(size: int, axis: int, ndim: int, dtype: dtype) -> tensor"
  doc: The numbers from 0 to size - 1, along one of `ndim` axes.
  body: along_axis(iota(size, dtype), axis, ndim)

- function: "sampled_shape(images: shape, cells: shape) -> shape"
  doc: The shape of the values of some cells.
  body: |
    require(len(images) == 4, f"images of shape {images} are not (batch, height, width, channels)")
    [*cells, images[3]]

- name: _interpolate
  doc: |
    Each channel's bilinear value at points, or its mean over a lattice of points in each region.
    A region starts at (y, x), and its extent is a height, a width and an angle in radians. A point
    that is NaN, or whose image is not in the batch, gives zero.
  private: true
  inputs: [data, image, y, x, extent if regions]
  params: &sampling
    regions: bool = False | Average over regions.
    ratio: int in 0..1024 = 0 | The points along each side of a region; if 0, its length rounded up.
    extend: bool = False | The edges continue for one pixel and then drop to zero, where otherwise they fade.
    slope_y: bool = False | Give the derivative along y.
    slope_x: bool = False | Give the derivative along x.
  accepts: floats
  dtypes: {image: int64}
  kernel: ref.interpolate
  gpu: [cuda.interpolate]
  deduce: &cells {y: image.shape, x: image.shape, extent: "[*image.shape, 3]"}
  shape: sampled_shape(data.shape, image.shape)
  grad:
    data: _interpolate_transposed(dy, image, y, x, extent, shape=data.shape, **params)
    y: zeros(y.shape, y.dtype) if slope_y else dot_channels(dy, _interpolate(data, image, y, x, extent, slope_y=True, **params))
    x: zeros(x.shape, x.dtype) if slope_x else dot_channels(dy, _interpolate(data, image, y, x, extent, slope_x=True, **params))
  domain: &around {y: [-1.5, 3.5], x: [-1.5, 3.5]}
  examples:
    - {data: [[[[2], [4]]]], image: [0, 0, 1], y: [0, 0, 0], x: [0.25, 1.5, 0], gives: [[2.5], [2], [0]]}
  cases:
    - {data: [2, 3, 4, 3], image: &images {values: [0, 1, 1, 0, -1, 1], dtype: int64}, y: [6], x: [6]}
    - {data: [2, 3, 4, 2], image: *images, y: [6], x: [6], extend: true, slope_x: true}
    - data: [2, 3, 4, 2]
      image: *images
      y: [6]
      x: [6]
      extent: &extents {values: [[1, 2, 0], [2.5, 1, 0.5], [0, 1, 0], [3, 3, -1], [1, 1, 0], [0.5, 40, 0]]}
      regions: true

- function: "dot_channels(first: tensor, second: tensor) -> tensor"
  doc: The sums of products along the last axis.
  body: view(sum_to(first * second, [*first.shape[:-1], 1]), first.shape[:-1])

- name: _interpolate_transposed
  doc: Spreads values over images of zeros; the transpose of _interpolate.
  private: true
  inputs: [data, image, y, x, extent if regions]
  params:
    <<: *sampling
    shape: shape in 0.. | The shape of the images.
  accepts: floats
  dtypes: {image: int64}
  kernel: ref.interpolate_transposed
  gpu: [cuda.interpolate_transposed]
  deduce: *cells
  shape: |
    require(data.shape == sampled_shape(shape, image.shape), f"data of shape {data.shape} does not suit {image.shape} cells in images of shape {shape}")
    shape
  grad:
    data: _interpolate(dy, image, y, x, extent, **params)
    y: zeros(y.shape, y.dtype) if slope_y else dot_channels(data, _interpolate(dy, image, y, x, extent, slope_y=True, **params))
    x: zeros(x.shape, x.dtype) if slope_x else dot_channels(data, _interpolate(dy, image, y, x, extent, slope_x=True, **params))
  domain: *around
  cases:
    - {data: [6, 3], image: *images, y: [6], x: [6], shape: [2, 3, 4, 3]}
    - {data: [6, 2], image: *images, y: [6], x: [6], extent: *extents, regions: true, ratio: 2, shape: [2, 3, 4, 2]}

- name: BilinearSampler
  doc: |
    Reads images of shape (batch, channels, height, width) at the points of a grid, interpolating
    between pixels. The grid is (batch, 2, rows, columns), with x before y; -1 is the middle of the
    first pixel and 1 that of the last. Beyond the edges are zeros, and a point that is NaN gives zero.
  inputs: [data, grid]
  params:
    cudnn_off: &cudnn_off bool? = None | A tuning hint that has no effect.
  accepts: floats
  compose: |
    size = plane_of("data", data.shape)
    fits = grid.ndim == 4 and grid.shape[:2] == [data.shape[0], 2]
    require(fits, f"grid has shape {grid.shape}, but must be (batch, 2, rows, columns) where data has {data.shape}")
    cells = [grid.shape[0], *grid.shape[2:]]
    places = in_wide_dtype(grid) + 1
    x = view(slab(places, 1, 0, 1), cells) * ((size[1] - 1) / 2)
    y = view(slab(places, 1, 1, 1), cells) * ((size[0] - 1) / 2)
    image = expand(counting_along(cells[0], 0, 3, int64), cells)
    as_channel_planes(_interpolate(as_pixel_rows(data), image, y, x), data.dtype)
  domain: {grid: [-1.4, 1.4]}
  examples: [{data: [[[[1, 3], [5, 7]]]], grid: [[[[0, 1, 2]], [[0, -1, -1]]]], gives: [[[[4, 3, 1.5]]]]}]
  cases: [{data: [2, 3, 4, 5], grid: [2, 2, 3, 4]}]

- function: "across_image(size: int, dtype: dtype) -> tensor"
  doc: Evenly spaced numbers from -1 to 1.
  body: _sequence(size=size, dtype=dtype, start=-1, step=2 / max(size - 1, 1))

- name: GridGenerator
  doc: |
    Makes a grid for BilinearSampler. Under `affine` the data is (batch, 6): two rows of three
    numbers, which take the output's (x, y, 1) to the x and the y that it reads. Under `warp` it is
    a flow of shape (batch, 2, height, width), in pixels, with x before y.
  inputs: [data]
  names_input: true
  params:
    transform_type: affine/warp | The meaning of the data.
    target_shape: shape in 0.. = (0, 0) | The height and width of an affine grid. A flow has its own.
  accepts: floats
  compose: |
    real = in_wide_dtype(data)
    if transform_type == "warp":
        size = plane_of("data", data.shape)
        require(data.shape[1] == 2, f"a flow of shape {data.shape} must have 2 channels")
        x = slab(real, 1, 0, 1) * (2 / max(size[1] - 1, 1)) + across_image(size[1], real.dtype)
        y = slab(real, 1, 1, 1) * (2 / max(size[0] - 1, 1)) + view(across_image(size[0], real.dtype), [size[0], 1])
        return cast_to(_join(x, y, axis=1), data.dtype)
    require(data.ndim == 2 and data.shape[1] == 6, f"affine transforms of shape {data.shape} must be (batch, 6)")
    require(len(target_shape) == 2 and all(target_shape), f"target_shape {target_shape} must be a positive height and width")
    rows = view(real, [data.shape[0], 2, 1, 3])
    from_x = slab(rows, 3, 0, 1) * across_image(target_shape[1], real.dtype) + slab(rows, 3, 2, 1)
    from_y = slab(rows, 3, 1, 1) * view(across_image(target_shape[0], real.dtype), [target_shape[0], 1])
    cast_to(from_x + from_y, data.dtype)
  examples:
    - {data: [[1, 0, 0.5, 0, 2, 0]], transform_type: affine, target_shape: [2, 2], gives: [[[[-0.5, 1.5], [-0.5, 1.5]], [[-2, -2], [2, 2]]]]}
  cases:
    - {data: [2, 6], transform_type: affine, target_shape: [3, 4]}
    - {data: [2, 2, 3, 4], transform_type: warp}

- name: SpatialTransformer
  doc: Applies an affine transform to each image, as GridGenerator followed by BilinearSampler does.
  inputs: [data, loc]
  params:
    target_shape: shape in 0.. = (0, 0) | The output's height and width, which must be given.
    transform_type: affine/ | The kind of transform.
    sampler_type: bilinear/ | The kind of interpolation.
    cudnn_off: *cudnn_off
  accepts: floats
  deduce: {loc: "[data.shape[0], 6]"}
  compose: |
    grid = GridGenerator(in_wide_dtype(loc), transform_type="affine", target_shape=target_shape)
    cast_to(BilinearSampler(in_wide_dtype(data), grid), data.dtype)
  domain: {loc: [-0.7, 0.7]}
  examples:
    - {data: [[[[1, 2], [3, 4]]]], loc: [[-1, 0, 0, 0, 1, 0]], target_shape: [2, 3], transform_type: affine, sampler_type: bilinear, gives: [[[[2, 1.5, 1], [4, 3.5, 3]]]]}
  cases:
    - {data: [2, 3, 4, 5], loc: [2, 6], target_shape: [3, 4], transform_type: affine, sampler_type: bilinear}
