# Products of int8 matrices under the names of the intgemm library. A prepared weight is the plain
# row-major matrix, of any size, and so is the same on every processor.

- function: "bytes_up_to(data: tensor, peak: tensor) -> tensor"
  doc: The int8 levels from -127 to 127, where 127 stands for `peak`.
  body: _rescale(data, None, levels_per_unit(127, peak), dtype=int8, lowest=-127)

- defaults:
    precision: any
    checks: {gradient: Rounding has no useful derivative., parity: The wheel of MXNet 1.9.1 is built without intgemm.}

- name: _contrib_intgemm_maxabsolute
  aliases: [_npx_intgemm_maxabsolute]
  doc: The largest magnitude in the array, as an array of one element.
  inputs: [data]
  dtypes: {data: float32, output: float32}
  compose: |
    low, high = extremes_of(data)
    range_peak(low, high)
  examples: [{data: [[1, -3], [2, 0]], gives: [3]}]
  cases: [{data: [3, 67]}]

- name: _contrib_intgemm_prepare_data
  aliases: [_npx_intgemm_prepare_data]
  doc: Quantizes to int8, so that maxabs becomes 127. Levels stop at -127 and 127.
  inputs: [data, maxabs]
  dtypes: {data: float32, maxabs: float32, output: int8}
  deduce: {data: output.shape, maxabs: "[1]"}
  compose: bytes_up_to(data, maxabs)
  examples: [{data: [-3, 0.5, 2], maxabs: [2], gives: [-127, 32, 127]}]
  cases: [{data: [3, 67], maxabs: {values: [1.5]}}]

- name: _contrib_intgemm_prepare_weight
  aliases: [_npx_intgemm_prepare_weight]
  doc: Makes the weight of intgemm_fully_connected, quantizing it as intgemm_prepare_data does.
  inputs: [weight, maxabs unless already_quantized]
  params:
    already_quantized: bool = False | The weight is int8, and there is no maxabs.
  dtypes: {weight: int8 if already_quantized else float32, maxabs: float32, output: int8}
  deduce: {weight: output.shape, maxabs: "[1]"}
  compose: weight if already_quantized else bytes_up_to(weight, maxabs)
  examples: [{weight: [[-3, 0.5, 2]], maxabs: [2], gives: [[-127, 32, 127]]}]
  cases: [{weight: [8, 64], maxabs: {values: [1.5]}}, {weight: [8, 64], already_quantized: true}]

- name: _contrib_intgemm_take_weight
  aliases: [_npx_intgemm_take_weight]
  doc: The prepared weight that holds the given rows of another. An index outside it is an error.
  inputs: [weight, indices]
  dtypes: {weight: int8, indices: int32, output: int8}
  compose: |
    require(weight.ndim >= 2, f"weight has shape {weight.shape}, but must be a matrix")
    rows = _gather(view(weight, [1, prod(weight.shape[:-1]), weight.shape[-1]]), view(indices, [1, indices.size, 1]))
    view(rows, [indices.size, weight.shape[-1]])
  domain: {indices: {whole: [0, 7]}}
  examples: [{weight: [[1, 2], [3, 4]], indices: [1, 1, 0], gives: [[3, 4], [3, 4], [1, 2]]}]
  cases: [{weight: [8, 64], indices: [8]}]

- name: _contrib_intgemm_fully_connected
  aliases: [_npx_intgemm_fully_connected]
  doc: >
    FullyConnected with a prepared weight. The data is int8, or float32, which is quantized by its own
    largest magnitude. A float32 output is the sums times `scaling` and times the step of the data's
    levels, if they were made here. The bias has the output's dtype, and is added last.
  inputs: [data, weight, scaling if out_type == "float32", bias unless no_bias]
  params:
    num_hidden: int in 1.. | Width of the output.
    no_bias: bool = False | Leave the bias out.
    flatten: bool = True | A row is all axes after the first. If false, it is the last axis.
    out_type: float32/int32 = float32 | The output's dtype.
  accepts: numbers
  dtypes: {weight: int8, scaling: float32, bias: &out_type int32 if out_type == "int32" else float32, output: *out_type}
  deduce: {weight: dense_weight_shape(), scaling: "[1]", bias: "output.shape[-1:]", output: "(data.shape[:1] if flatten else data.shape[:-1]) + [num_hidden]"}
  compose: |
    require(data.dtype in (int8, float32), f"data has dtype {data.dtype}, but must have int8 or float32")
    levels, scale = data, one_float(1)
    if data.dtype == float32:
        peak = _contrib_intgemm_maxabsolute(data)
        levels, scale = bytes_up_to(data, peak), levels_per_unit(127, peak)
    real = out_type == "float32"
    sums = _int8_convolution_last(
        rows_as_image(levels, flatten), None, view(weight, [*weight.shape, 1]), None, None, None, scale, None, scaling,
        scaled=real, dtype=float32 if real else int32, stride=[1], dilate=[1], pad=[0])[0]
    if not no_bias:
        require(bias.shape in ([num_hidden], [num_hidden, 1]), f"bias has shape {bias.shape}, but must have ({num_hidden},)")
        sums = sums + view(bias, [num_hidden])
    as_layer_output(sums, data, flatten)
  domain: {data: {whole: [-127, 127]}, weight: {whole: [-127, 127]}}
  examples: [{data: {values: [[1, 2]], dtype: int8}, weight: [[1, 10]], scaling: [0.5], bias: [1], num_hidden: 1, gives: [[11.5]]}]
  cases:
    - {data: {shape: [3, 64], dtype: float32}, weight: [8, 64], scaling: {values: [0.01]}, bias: [8], num_hidden: 8}
    - {data: {shape: [2, 3, 64], dtype: int8}, weight: [8, 64], num_hidden: 8, no_bias: true, flatten: false, out_type: int32}
