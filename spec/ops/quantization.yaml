# Conversions between real numbers and quantized arrays. A quantized array comes with a range, two
# float32 arrays of one element. Level 0 stands for 0, and the dtype's top for the range's peak, which
# is the larger magnitude of its ends. As in MXNet, the top is 127.5 or 255.5 for some operators and
# 127 or 255 for others.

- function: "range_peak(low: tensor, high: tensor) -> tensor"
  doc: The larger magnitude of a range's ends.
  body: |
    require(low.size == 1 and high.size == 1, f"the ends of a range have shapes {low.shape} and {high.shape}, but must each be one number")
    broadcast_maximum(abs(view(low, [1])), abs(view(high, [1])))

- function: "top_level(dtype: dtype) -> float"
  doc: The largest number of int8, uint8 or int32.
  body: 255.0 if dtype == uint8 else 2147483647.0 if dtype == int32 else 127.0

- function: "levels_per_unit(top: float, peak: tensor) -> tensor"
  doc: The scale that takes `peak` to `top`. It stays finite for an empty range.
  body: top / peak if peak else 2147483647

- function: "range_scale(dtype: dtype, low: tensor, high: tensor) -> tensor"
  doc: The number of levels that stand for 1, where the range reaches half a level past the top.
  body: levels_per_unit(top_level(dtype) + 0.5, range_peak(low, high))

- function: "product_peak(lhs: dtype, lhs_peak: tensor, rhs: dtype, rhs_peak: tensor) -> tensor"
  doc: The peak of the int32 range in which sums of products of two arrays' levels lie.
  body: (lhs_peak / top_level(lhs)) * (rhs_peak / top_level(rhs)) * top_level(int32)

- function: "is_calibrated(low: float, high: float) -> bool"
  doc: Whether min_calib_range and max_calib_range are given.
  body: |
    require((low is None) == (high is None), "min_calib_range and max_calib_range must be given together")
    require(low is None or -3.4e38 <= low <= high <= 3.4e38, f"min_calib_range {low} and max_calib_range {high} must be finite, and in that order")
    low is not None

- function: "extremes_of(data: tensor) -> tensors"
  doc: The least and the greatest element, in float32; zeros if there is none.
  body: |
    if data.size == 0:
        return one_float(0), one_float(0)
    low, high = _min(data, shape=[1] * data.ndim), _max(data, shape=[1] * data.ndim)
    cast_to(view(low, [1]), float32), cast_to(view(high, [1]), float32)

- function: "with_range(levels: tensor, low: tensor, high: tensor) -> tensors"
  doc: The three outputs of a quantized operator. All are recorded if the levels are.
  body: levels, _constant_of(low, levels), _constant_of(high, levels)

- macro: calibrated()
  doc: Whether the operator has a range from calibration.
  body: is_calibrated(min_calib_range, max_calib_range)

- macro: calibrated_range()
  doc: That range.
  body: "[one_float(min_calib_range), one_float(max_calib_range)]"

- macro: chosen_byte()
  doc: The dtype that out_type stands for.
  body: uint8 if out_type == "uint8" or (out_type == "auto" and min_calib_range is not None and min_calib_range >= 0) else int8

- defaults:
    precision: any
    checks: {gradient: Rounding has no useful derivative., gradient_parity: A range that is passed on has a gradient here.}

- name: _contrib_quantize
  doc: >
    Turns real numbers into levels, and gives those with their range. The larger magnitude of
    min_range and max_range becomes 127 in int8, or 255 in uint8, where negative numbers become 0.
  inputs: [data, min_range, max_range]
  outputs: &numbered [output0, output1, output2]
  params:
    out_type: int8/uint8 = uint8 | The dtype of the levels.
  dtypes: {data: float32, min_range: float32, max_range: float32, output0: int8 if out_type == "int8" else uint8, output1: float32, output2: float32}
  deduce: {data: output0.shape, min_range: "[1]", max_range: "[1]"}
  compose: |
    peak = range_peak(min_range, max_range)
    if out_type == "uint8":
        return with_range(_rescale(data, None, levels_per_unit(255, peak), dtype=uint8), min_range, max_range)
    with_range(_rescale(data, None, levels_per_unit(127, peak), dtype=int8, lowest=-127), -peak, peak)
  examples: [{data: [-1, 0, 1], min_range: [-1], max_range: [1], out_type: int8, gives: [[-127, 0, 127], [-1], [1]]}]
  cases:
    - {data: [2, 3, 4], min_range: {values: [-2]}, max_range: {values: [1]}, out_type: int8}
    - {data: [67], min_range: {values: [0]}, max_range: {values: [1.5]}}

- name: _contrib_quantize_v2
  doc: >
    Turns real numbers into levels, and gives those with their range: the calibrated one, or else
    that of the data. Its larger magnitude becomes 127.5 in int8 or 255.5 in uint8, and levels stop at
    -127, 127 and 255. Under `auto`, which quantized graphs use, they reach -128, as in MXNet. Data that
    already has the dtype is passed on.
  inputs: [data]
  names_input: true
  outputs: *numbered
  params: &choosing
    out_type: auto/int8/uint8 = int8 | The dtype of the levels. `auto` is uint8 if min_calib_range is not negative, and otherwise int8.
    min_calib_range: &min_calib_range float? = None | The least real number that calibration expects.
    max_calib_range: &max_calib_range float? = None | The greatest real number that calibration expects.
  accepts: numbers
  dtypes: {output0: chosen_byte(), output1: float32, output2: float32}
  deduce: {data: output0.shape}
  compose: |
    dtype = chosen_byte()
    if data.dtype == dtype and not calibrated():
        return data, one_float(0 if dtype == uint8 else -127.5), one_float(top_level(dtype) + 0.5)
    low, high = calibrated_range() if calibrated() else extremes_of(data)
    if data.dtype == dtype:
        return data, low, high
    levels = _rescale(data, None, range_scale(dtype, low, high), dtype=dtype, lowest=-128 if out_type == "auto" else -127)
    peak = range_peak(low, high)
    with_range(levels, low, high) if dtype == uint8 else with_range(levels, -peak, peak)
  examples:
    - {data: [-0.5, 0, 2], gives: [[-32, 0, 127], [-2], [2]]}
    - data: [-1, 0, 1]
      gives: [[-127, 0, 127], [-1], [1]]
      checks: {parity: MXNet 1.9.1 on a CPU gives -128 for the bottom of the range.}
  cases:
    - {data: {shape: [2, 3, 4], dtype: float32}, min_calib_range: -2.5, max_calib_range: 1}
    - {data: {shape: [67], dtype: float32}, out_type: auto, min_calib_range: 0, max_calib_range: 1.5}
    - {data: {shape: [2, 3], dtype: float32}, out_type: uint8}
    - {data: {shape: [2, 3], dtype: int8}}

- name: _contrib_quantize_asym
  doc: >
    Turns real numbers into the uint8 levels data * scale + shift, which take the calibrated range, or
    else that of the data, to 0..255. It also gives scale and shift. uint8 data is passed on, and int8
    data is shifted by 128.
  inputs: [data]
  outputs: [output, scale, shift]
  params: {min_calib_range: *min_calib_range, max_calib_range: *max_calib_range}
  accepts: numbers
  dtypes: {output: uint8, scale: float32, shift: float32}
  deduce: {data: output.shape}
  compose: |
    scale, shift = one_float(1), one_float(128 if data.dtype == int8 else 0)
    if data.dtype not in (int8, uint8):
        low, high = calibrated_range() if calibrated() else extremes_of(data)
        scale = 255 / (high - low) if high - low else 1
        shift = 255 - high * scale
    with_range(_rescale(data, None, scale, None, shift, shifted=True, dtype=uint8), scale, shift)
  examples: [{data: [-1, 0, 4], gives: [[0, 51, 255], [51], [51]]}]
  cases:
    - {data: {shape: [2, 3, 4], dtype: float32}}
    - {data: {shape: [2, 3, 4], dtype: float32}, min_calib_range: -2, max_calib_range: 3}

- name: _contrib_dequantize
  doc: The real numbers that int8, uint8 or int32 levels stand for. It undoes quantize_v2.
  inputs: [data, min_range, max_range]
  params:
    out_type: float32/ = float32 | The output's dtype.
  accepts: integers
  dtypes: {min_range: float32, max_range: float32, output: float32}
  deduce: {data: output.shape, min_range: "[1]", max_range: "[1]"}
  compose: |
    if data.dtype != int32:
        is_signed_byte("data", data)
    _rescale(data, None, range_peak(min_range, max_range) / (top_level(data.dtype) + 0.5), dtype=float32)
  domain: {data: {whole: [-128, 255]}}
  examples: [{data: {values: [-51, 0, 102], dtype: int8}, min_range: [-2.5], max_range: [2.5], gives: [-1, 0, 2]}]
  cases:
    - {data: {shape: [2, 3, 4], dtype: int8}, min_range: {values: [-2]}, max_range: {values: [1]}}
    - {data: {shape: [67], dtype: uint8}, min_range: {values: [0]}, max_range: {values: [3]}}

- name: _contrib_requantize
  doc: >
    Narrows int32 levels to int8 or uint8, and gives those with their range. Its top, 127 or 255,
    stands for the larger magnitude of the calibrated range, or else for that of the data.
  inputs: [data, min_range, max_range]
  outputs: *numbered
  params: *choosing
  dtypes: {data: int32, min_range: float32, max_range: float32, output0: chosen_byte(), output1: float32, output2: float32}
  deduce: {data: output0.shape, min_range: "[1]", max_range: "[1]"}
  compose: |
    dtype, step = chosen_byte(), range_peak(min_range, max_range) / top_level(int32)
    low, high = calibrated_range() if calibrated() else extremes_of(data)
    peak = range_peak(low, high) if calibrated() else range_peak(low, high) * step
    levels = _rescale(data, None, step * levels_per_unit(top_level(dtype), peak), dtype=dtype)
    with_range(levels, one_float(0) if dtype == uint8 else -peak, peak)
  domain: {data: {whole: [-100000, 100000]}}
  examples: [{data: [-1024, 0, 256], min_range: [-2097152], max_range: [2097152], gives: [[-127, 0, 32], [-1], [1]]}]
  cases:
    - {data: [2, 3, 4], min_range: {values: [-2000]}, max_range: {values: [1000]}}
    - {data: [67], min_range: {values: [-2000]}, max_range: {values: [2000]}, out_type: auto, min_calib_range: 0, max_calib_range: 0.05}
