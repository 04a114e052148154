# Operators on batches of sequences, and for attention over them.

- name: SequenceMask
  aliases: [_npx_sequence_mask]
  doc: Replaces the steps beyond the end of each sequence. The first two axes are time and batch.
  inputs: [data, sequence_length if use_sequence_length]
  params:
    use_sequence_length: bool = False | Take the lengths. Without them the output is the input.
    value: float = 0 | What the replaced steps hold.
    axis: int in 0..1 = 0 | The axis of time.
  accepts: numbers
  dtypes: {sequence_length: any}
  deduce:
    sequence_length: |
      require(data.ndim > 1, f"data of shape {data.shape} lacks an axis of time or of batch")
      [data.shape[1 - axis]]
  compose: |
    require(data.ndim > 1, f"data of shape {data.shape} lacks an axis of time or of batch")
    if not use_sequence_length:
        return _copy(data)
    steps = along_axis(iota(data.shape[axis], int64), axis, data.ndim)
    lengths = along_axis(cast_to(sequence_length, int64), 1 - axis, data.ndim)
    data if cast_to(steps < lengths, data.dtype) else _fill(shape=[1], value=value, dtype=data.dtype)
  domain: {sequence_length: {whole: [0, 3]}}
  examples:
    - {data: [[1, 2], [3, 4], [5, 6]], sequence_length: [1, 2], use_sequence_length: true, gives: [[1, 2], [0, 4], [0, 0]]}
  cases:
    - {data: [3, 2]}
    - {data: [3, 4, 2], sequence_length: [4], use_sequence_length: true, value: -1}
    - {data: [4, 3, 2], sequence_length: [4], use_sequence_length: true, axis: 1}

- name: _contrib_div_sqrt_dim
  doc: Divides by the square root of the size of the last axis.
  inputs: [data]
  accepts: floats
  shape: same
  compose: |
    require(data.ndim > 0, "data must have at least one axis")
    data / sqrt(float(data.shape[-1]))
  examples: [{data: [[2, 4, 6, 8]], gives: [[1, 2, 3, 4]]}]
  cases: [{data: [2, 3, 5]}]
