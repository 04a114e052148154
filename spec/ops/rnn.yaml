# Stacks of recurrent layers, and operators on sequences of different lengths.

- function: "checked_lengths(lengths: tensor, steps: int) -> tensor"
  doc: The lengths as int64. One that is negative or above `steps` is an IndexError.
  body: view(_gather(view(iota(steps + 1, int64), [1, steps + 1, 1]), view(lengths, [1, lengths.size, 1])), lengths.shape)

- function: "steps_at(data: tensor, positions: tensor) -> tensor"
  doc: For data of shape (steps, batch, ...), the steps at int64 positions of shape (count, batch).
  body: |
    steps, batch = data.shape[:2]
    rows = positions * batch + iota(batch, int64)
    taken = _gather(view(data, [1, steps * batch, prod(data.shape[2:])]), view(rows, [1, rows.size, 1]))
    view(taken, with_size(data.shape, 0, positions.shape[0]))

- function: "batch_of(data: tensor, axis: int) -> int"
  doc: The number of sequences, where `axis` is that of time.
  body: |
    require(data.ndim > 1, f"data of shape {data.shape} lacks an axis of time or of batch")
    data.shape[1 - axis]

- function: "time_first(data: tensor, axis: int) -> tensor"
  doc: Exchanges the axis of time with the first.
  body: permute(data, swapped_axes(data.ndim, 0, axis))

- name: SequenceLast
  doc: The last step of each sequence. The first two axes are time and batch.
  inputs: [data, sequence_length if use_sequence_length]
  params:
    use_sequence_length: bool = False | Take the lengths, each at least 1. Without them all steps count.
    axis: int in 0..1 = 0 | The axis of time.
  accepts: numbers
  dtypes: {sequence_length: any}
  deduce: {sequence_length: "[batch_of(data, axis)]"}
  compose: |
    batch, steps = batch_of(data, axis), data.shape[axis]
    require(steps > 0, f"data of shape {data.shape} has no step")
    if not use_sequence_length:
        return view(slab(data, axis, steps - 1, 1), without_axis(data.shape, axis))
    last = checked_lengths(cast_to(sequence_length, int64) - 1, steps - 1)
    view(steps_at(time_first(data, axis), view(last, [1, batch])), without_axis(data.shape, axis))
  domain: {sequence_length: {whole: [1, 3]}}
  examples:
    - {data: [[1, 2], [3, 4], [5, 6]], sequence_length: [1, 2], use_sequence_length: true, gives: [1, 4]}
  cases:
    - {data: [3, 2, 2]}
    - {data: [3, 4, 2], sequence_length: [4], use_sequence_length: true}
    - {data: [4, 3, 2, 2], sequence_length: [4], use_sequence_length: true, axis: 1}

- name: SequenceReverse
  doc: Reverses each sequence, and leaves the steps beyond its end in place. The first two axes are time and batch.
  inputs: [data, sequence_length if use_sequence_length]
  params:
    use_sequence_length: bool = False | Take the lengths. Without them all steps count.
    axis: int in 0..1 = 0 | The axis of time.
  accepts: numbers
  dtypes: {sequence_length: any}
  deduce: {data: output.shape, sequence_length: "[batch_of(data, axis)]"}
  compose: |
    batch, steps = batch_of(data, axis), data.shape[axis]
    if not use_sequence_length:
        return reverse(data, axis=axis)
    lengths, own = view(checked_lengths(sequence_length, steps), [1, batch]), view(iota(steps, int64), [steps, 1])
    time_first(steps_at(time_first(data, axis), lengths - 1 - own if own < lengths else own), axis)
  domain: {sequence_length: {whole: [1, 3]}}
  examples:
    - {data: [[1, 2], [3, 4], [5, 6]], sequence_length: [2, 3], use_sequence_length: true, gives: [[3, 6], [1, 4], [5, 2]]}
  cases:
    - {data: [3, 2, 2]}
    - {data: [3, 4, 2], sequence_length: [4], use_sequence_length: true}
    - {data: [4, 3, 2], sequence_length: [4], use_sequence_length: true, axis: 1}

- name: _rnn_param_concat
  aliases: [_npi_rnn_param_concat]
  doc: Concat for the parameters of RNN. Inference shares what the output leaves over among the inputs of unknown size.
  inputs: ["*data"]
  count: num_args
  params:
    num_args: int in 1.. | The number of inputs.
    dim: int = 1 | The axis.
  compose: _join(data, axis=axis_in(dim, data[0].ndim))
  deduce: {data: "with_size(output.shape, dim, -1)"}
  examples: [{data: [[1, 2], [3]], dim: 0, gives: [1, 2, 3]}]
  cases: [{data: [[6], [4], [2]], dim: 0}, {data: [[2, 1], [2, 3]]}]

- macro: rnn_gate_width()
  doc: The size of all gates together.
  body: state_size * (4 if mode == "lstm" else 3 if mode == "gru" else 1)

- macro: rnn_output_size()
  doc: The size of the state that a layer shows.
  body: state_size if projection_size is None else projection_size

- macro: rnn_state_shape(size)
  doc: The shape of the states of all layers and directions.
  body: "[num_layers * (1 + bidirectional), batch_of(data, 0), size]"

- function: "rnn_piece_sizes(data: tensor, layers: int, directions: int, gates: int, shown: int, projection: int) -> ints"
  doc: >
    The sizes of the packed parameters' pieces: three weights for each layer and direction, of which
    the projection may be empty, and then two biases for each.
  body: |
    require(data.ndim == 3, f"data has shape {data.shape}, but needs the axes time, batch and features")
    count = layers * directions
    ints(gates if k >= 3 * count else projection if k % 3 == 2 else gates * shown if k % 3 == 1
         else gates * (data.shape[2] if k < 3 * directions else directions * shown) for k in range(5 * count))

- macro: rnn_pieces()
  doc: rnn_piece_sizes, for the parameters of RNN.
  body: >
    rnn_piece_sizes(data, num_layers, 1 + bidirectional, rnn_gate_width(), rnn_output_size(),
    0 if projection_size is None else projection_size * state_size)

- function: "final_state(states: tensor, first: tensor, lengths: tensor) -> tensor"
  doc: The state after each sequence's last step, as (1, batch, size). The lengths may be absent.
  body: |
    if lengths is None:
        return slab(states, 0, states.shape[0] - 1, 1)
    steps_at(_join(view(first, [1, *first.shape]), states, axis=0), view(lengths, [1, lengths.size]))

- function: "reversed_steps(data: tensor, lengths: tensor) -> tensor"
  doc: SequenceReverse, with lengths that may be absent.
  body: SequenceReverse(data, lengths, use_sequence_length=lengths is not None)

- function: "masked_steps(data: tensor, lengths: tensor, value: float) -> tensor"
  doc: SequenceMask, with lengths that may be absent.
  body: data if lengths is None else SequenceMask(data, lengths, use_sequence_length=True, value=value)

- name: RNN
  aliases: [_npx_rnn]
  precision: narrow
  doc: |
    A stack of recurrent layers, on data of shape (steps, batch, features). With x the input's and h
    the previous state's product with its weight, each plus its bias, the next state is:

    - `rnn_relu`, `rnn_tanh`: the activation of x + h.
    - `lstm`: sigmoid(o) * tanh(c), where x + h is cut into i, f, g and o, and the cell c becomes
      sigmoid(f) * c + sigmoid(i) * tanh(g).
    - `gru`: (1 - z) * tanh(x3 + r * h3) + z * state, where x and h are cut in three, r is
      sigmoid(x1 + h1) and z is sigmoid(x2 + h2).

    `parameters` is one vector. It holds the input's, the state's and the projection's weight for
    each layer and direction in turn, and then the two biases of each. States have the shape
    (layers * directions, batch, size). Beyond a sequence's length the output is zero.
  quantized:
    op: _contrib_quantized_rnn
    inputs: [data]
    gives: floats
    saves_time: true
    when: mode == "lstm" and projection_size is None and lstm_state_clip_min is None and not use_sequence_length
  inputs: [data, parameters, state, state_cell if mode == "lstm", sequence_length if use_sequence_length]
  outputs: [output, state_output, statecell_output]
  visible: 1 if not state_outputs else 3 if mode == "lstm" else 2
  params:
    state_size: int in 1.. | The size of a state, or of an LSTM's cell.
    num_layers: int in 1..100000 | The number of layers.
    bidirectional: bool = False | Each layer also runs backwards, and joins the two outputs.
    mode: gru/lstm/rnn_relu/rnn_tanh | The kind of layer.
    p: float in 0..1 = 0 | In training, the dropout between layers.
    state_outputs: bool = False | Also give the final states, and an LSTM's final cells.
    projection_size: int? in 1.. = None | The size to which an LSTM projects its state.
    lstm_state_clip_min: float? = None | The least value of an LSTM's cell.
    lstm_state_clip_max: float? = None | The greatest value of an LSTM's cell. Give both bounds or neither.
    lstm_state_clip_nan: bool = False | Clipping turns NaN into the least value.
    use_sequence_length: bool = False | Take the length of each sequence.
  accepts: floats
  dtypes: {sequence_length: any}
  deduce:
    parameters: "[sum(rnn_pieces())]"
    state: rnn_state_shape(rnn_output_size())
    state_cell: rnn_state_shape(state_size)
    sequence_length: "[batch_of(data, 0)]"
  compose: |
    low, high, dtype = lstm_state_clip_min, lstm_state_clip_max, data.dtype
    require(mode == "lstm" or projection_size is None, f"projection_size needs mode lstm, not {mode}")
    require((low is None) == (high is None), "lstm_state_clip_min and lstm_state_clip_max must be given together")
    require(low is None or mode == "lstm", f"lstm_state_clip_min and lstm_state_clip_max need mode lstm, not {mode}")
    require(low is None or low <= high, f"lstm_state_clip_min {low} is above lstm_state_clip_max {high}")
    steps, batch, directions = data.shape[0], data.shape[1], 1 + bidirectional
    width, shown = rnn_gate_width(), rnn_output_size()
    cell = state_cell if mode == "lstm" else state
    if steps == 0:
        return zeros([0, batch, directions * shown], dtype), state, cell
    lengths = sequence_length
    if use_sequence_length:
        lengths = checked_lengths(sequence_length, steps)
    pieces = _cut(cast_to(parameters, wide(dtype)), axis=0, sizes=rnn_pieces())
    first_states, first_cells = steps_of(cast_to(state, wide(dtype))), steps_of(cast_to(cell, wide(dtype)))
    last_states, last_cells = [state][:0], [state][:0]
    signal = masked_steps(cast_to(data, wide(dtype)), lengths, 0)
    for layer in range(num_layers):
        source, sides = Dropout(signal, p=p) if layer else signal, [state][:0]
        for side in range(directions):
            k = layer * directions + side
            weight, first = view(pieces[3 * k + 1], [width, shown]), first_states[k]
            bias_at = 3 * num_layers * directions + 2 * k
            bias = pieces[bias_at] if mode == "gru" else pieces[bias_at] + pieces[bias_at + 1]
            driven = FullyConnected(reversed_steps(source, lengths) if side else source,
                                    view(pieces[3 * k], [width, source.shape[2]]), bias, num_hidden=width, flatten=False)
            if mode == "gru":
                states = _gru_steps(driven, weight, pieces[bias_at + 1], first)[0]
            elif mode == "rnn_tanh":
                states = _elman_steps(driven, weight, first, act_type="tanh")
            elif mode == "rnn_relu":
                # Left to run on beyond its length, an unbounded state could overflow.
                states = _elman_steps(masked_steps(driven, lengths, -inf), weight, first, act_type="relu")
            else:
                if projection_size is None:
                    run = _lstm_steps(driven, weight, first, first_cells[k], low=low, high=high, clip_nan=lstm_state_clip_nan)
                else:
                    run = _lstm_steps(driven, weight, first, first_cells[k], view(pieces[3 * k + 2], [shown, state_size]),
                                      projects=True, low=low, high=high, clip_nan=lstm_state_clip_nan)
                states = run[0]
                last_cells = appended(last_cells, final_state(run[1], first_cells[k], lengths))
            last_states = appended(last_states, final_state(states, first, lengths))
            sides = appended(sides, reversed_steps(states, lengths) if side else states)
        signal = masked_steps(_join(sides, axis=2) if bidirectional else sides[0], lengths, 0)
    last = cast_to(_join(last_states, axis=0), dtype)
    cast_to(signal, dtype), last, cast_to(_join(last_cells, axis=0), dtype) if last_cells else last
  domain: {parameters: [-0.7, 0.7], sequence_length: {whole: [0, 3]}}
  examples:
    - {data: [[[1]], [[2]], [[3]]], parameters: [1, 2, 0, 0], state: [[[0]]], state_size: 1, num_layers: 1, mode: rnn_relu, gives: [[[1]], [[4]], [[11]]]}
  cases:
    - {data: [3, 2, 4], parameters: [27], state: [1, 2, 3], state_size: 3, num_layers: 1, mode: rnn_relu}
    - {data: [3, 2, 3], parameters: [60], state: [4, 2, 2], state_size: 2, num_layers: 2, bidirectional: true, mode: rnn_tanh, state_outputs: true}
    - {data: [3, 2, 3], parameters: [78], state: [2, 2, 2], state_size: 2, num_layers: 2, mode: gru, state_outputs: true}
    - {data: [1, 2, 3], parameters: [84], state: [2, 2, 2], state_size: 2, num_layers: 1, bidirectional: true, mode: gru}
    - {data: [3, 2, 3], parameters: [240], state: [4, 2, 2], state_cell: [4, 2, 2], state_size: 2, num_layers: 2, bidirectional: true, mode: lstm, state_outputs: true}
    - {data: [3, 2, 3], parameters: [104], state: [2, 2, 2], state_cell: [2, 2, 2], state_size: 2, num_layers: 2, mode: lstm, p: 0.4, checks: {parity: MXNet 1.9.1 also drops while it records in prediction mode.}}
    - {data: [3, 2, 3], parameters: [168], state: [2, 2, 2], state_cell: [2, 2, 3], state_size: 3, num_layers: 2, mode: lstm, projection_size: 2, state_outputs: true}
    - {data: [3, 2, 3], parameters: [56], state: [1, 2, 2], state_cell: [1, 2, 2], state_size: 2, num_layers: 1, mode: lstm, lstm_state_clip_min: -0.5, lstm_state_clip_max: 0.5, lstm_state_clip_nan: true, state_outputs: true}
    - {data: [3, 4, 3], parameters: [112], state: [2, 4, 2], state_cell: [2, 4, 2], sequence_length: [4], state_size: 2, num_layers: 1, bidirectional: true, mode: lstm, use_sequence_length: true, state_outputs: true}
    - {data: [3, 4, 3], parameters: [26], state: [2, 4, 2], sequence_length: [4], state_size: 2, num_layers: 2, mode: rnn_relu, use_sequence_length: true, state_outputs: true}
