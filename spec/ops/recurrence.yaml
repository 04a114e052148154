# One direction of one recurrent layer. `driven` is the input's share of the gates for all steps,
# (steps, batch, gates * size), so a step costs one product with the recurrent weight. Each backward
# pass walks the steps once to find the gates' gradients, and gets the weight's from one product.
# The outputs hold all that it reads, which makes it differentiable in turn.

- function: "appended(list: tensors, item: tensor) -> tensors"
  doc: >
    `list + [item]` without the copy, for long loops. The formula must have built the list, and
    must not use it again.

- function: "step_of(sequence: tensor, step: int) -> tensor"
  doc: A view of one index of the first axis, without that axis.
  body: _view(sequence, shape=sequence.shape[1:], offset=step * prod(sequence.shape[1:]))

- function: "steps_of(sequence: tensor) -> tensors"
  doc: The matrix of each step. Unlike separate views, they share one gradient.
  body: |
    steps, batch, width = sequence.shape
    _cut(view(sequence, [steps * batch, width]), axis=0, sizes=ints(batch for step in range(steps)))

- function: "as_sequence(steps: tensors, backwards: bool) -> tensor"
  doc: Stacks the matrices of all steps, which may be listed from the last.
  body: |
    ordered = [steps[-1 - k] for k in range(len(steps))] if backwards else steps
    view(_join(ordered, axis=0), [len(steps), *steps[0].shape])

- function: "delayed(sequence: tensor, first: tensor) -> tensor"
  doc: What each step starts from, which is `first` and then all of the sequence but its last step.
  body: _join(view(first, [1, *first.shape]), slab(sequence, 0, 0, sequence.shape[0] - 1), axis=0)

- function: "gates_of(joined: tensor, count: int) -> tensors"
  doc: Cuts the last axis into equal parts.
  body: _cut(joined, axis=joined.ndim - 1, sizes=ints(joined.shape[-1] // count for k in range(count)))

- function: "step_rows(sequence: tensor) -> tensor"
  doc: A sequence as one matrix, with a row for each step of each sample.
  body: view(sequence, [sequence.shape[0] * sequence.shape[1], sequence.shape[2]])

- function: "weight_gradient(d_products: tensor, factors: tensor) -> tensor"
  doc: The gradient of a weight that multiplied `factors` at each step.
  body: _matmul(step_rows(d_products), step_rows(factors), transpose_a=True)

- function: "gate_rows(driven: tensor, count: int) -> int"
  doc: The size of one of so many gates.
  body: |
    fits = driven.ndim == 3 and driven.shape[0] > 0 and driven.shape[2] % count == 0
    require(fits, f"driven has shape {driven.shape}, but needs at least one step, a batch and {count} gates")
    driven.shape[2] // count

- name: _elman_steps
  doc: The states of a plain recurrent layer.
  private: true
  inputs: [driven, weight, state]
  params:
    act_type: relu/tanh | The activation.
  accepts: floats
  deduce:
    weight: "[gate_rows(driven, 1)] * 2"
    state: driven.shape[1:]
  shape: driven.shape
  compose: |
    states = [state][:0]
    for step in range(driven.shape[0]):
        state = Activation(step_of(driven, step) + _matmul(state, weight, transpose_b=True), act_type=act_type)
        states = appended(states, state)
    as_sequence(states, False)
  grad:
    let: |
      slopes = steps_of(output > 0 if act_type == "relu" else 1 - square(output))
      heads, d_steps, d_previous = steps_of(dy), [dy][:0], zeros(state.shape, dy.dtype)
      for back in range(1, len(heads) + 1):
          d_steps = appended(d_steps, (heads[-back] + d_previous) * slopes[-back])
          d_previous = _matmul(d_steps[-1], weight)
      d_driven = as_sequence(d_steps, True)
    driven: d_driven
    weight: weight_gradient(d_driven, delayed(output, state))
    state: d_previous
  cases:
    - {driven: [3, 2, 4], weight: [4, 4], state: [2, 4], act_type: tanh}
    - {driven: [2, 1, 3], weight: [3, 3], state: [1, 3], act_type: relu}

- macro: logistic(x)
  doc: The sigmoid, for maps.
  body: 1 / (1 + exp(-x))

- macro: logistic_slope(x)
  doc: The derivative of the sigmoid.
  body: sigmoid(x) * sigmoid(-x)

- name: _lstm_memory
  doc: An LSTM's next cell, from its gates before their activations.
  private: true
  inputs: [admit, keep, fresh, cell]
  accepts: floats
  map: logistic(keep) * cell + logistic(admit) * tanh(fresh)
  grad:
    admit: dy * logistic_slope(admit) * tanh(fresh)
    keep: dy * logistic_slope(keep) * cell
    fresh: dy * sigmoid(admit) * (1 - square(tanh(fresh)))
    cell: dy * sigmoid(keep)
  examples: [{admit: [0], keep: [0], fresh: [100], cell: [4], gives: [2.5]}]

- name: _lstm_exposed
  doc: What an LSTM shows of its cell, from its output gate before the activation.
  private: true
  inputs: [show, cell]
  accepts: floats
  map: logistic(show) * tanh(cell)
  grad:
    show: dy * logistic_slope(show) * tanh(cell)
    cell: dy * sigmoid(show) * (1 - square(tanh(cell)))
  examples: [{show: [0], cell: [100], gives: [0.5]}]

- name: _lstm_steps
  doc: The states and cells of an LSTM layer, and its gates before their activations.
  private: true
  inputs: [driven, weight, state, cell, projection if projects]
  outputs: [output, cells, gates]
  params:
    projects: bool = False | Multiply each state by the transposed projection.
    low: float? = None | The least value of a cell.
    high: float? = None | The greatest value of a cell, given together with `low`.
    clip_nan: bool = False | Clipping turns NaN into `low`.
  accepts: floats
  deduce:
    cell: "[driven.shape[1], gate_rows(driven, 4)]"
    state: "[driven.shape[1], -1 if projects else gate_rows(driven, 4)]"
    weight: "[4 * gate_rows(driven, 4), state.shape[-1]]"
    projection: "[state.shape[-1], gate_rows(driven, 4)]"
  shape: "[driven.shape[0], *state.shape], [driven.shape[0], *cell.shape], driven.shape"
  compose: |
    states, memories, sums = [state][:0], [state][:0], [state][:0]
    for step in range(driven.shape[0]):
        sums = appended(sums, step_of(driven, step) + _matmul(state, weight, transpose_b=True))
        admit, keep, fresh, show = gates_of(sums[-1], 4)
        cell = _lstm_memory(admit, keep, fresh, cell)
        if low is not None:
            cell = _clip(cell, a_min=low, a_max=high)
            if clip_nan:
                cell = cell if cell == cell else _fill(shape=[1], value=low, dtype=cell.dtype)
        state = _lstm_exposed(show, cell)
        if projects:
            state = _matmul(state, projection, transpose_b=True)
        states, memories = appended(states, state), appended(memories, cell)
    as_sequence(states, False), as_sequence(memories, False), as_sequence(sums, False)
  grad:
    let: |
      # The derivatives within a step do not depend on later steps, so all are found at once.
      admit, keep, fresh, show = gates_of(gates, 4)
      admit, keep, fresh, show = sigmoid(admit), sigmoid(keep), tanh(fresh), sigmoid(show)
      squashed = tanh(cells)
      exposed, admitted = show * squashed, admit * fresh
      gate_slopes = steps_of(_join(admitted * (1 - admit), delayed(cells, cell) * keep * (1 - keep),
                                   admit - admitted * fresh, exposed * (1 - show), axis=2))
      cell_slopes, kept = steps_of(show - exposed * squashed), steps_of(keep)
      heads, cell_heads = steps_of(dy), steps_of(d_cells)
      gate_heads = [dy][:0] if d_gates is None else steps_of(d_gates)
      unclipped = [dy][:0] if low is None else steps_of((cells > low) * (cells < high))
      d_states, d_steps = [dy][:0], [dy][:0]
      d_previous, d_memory = zeros(state.shape, dy.dtype), zeros(cell.shape, dy.dtype)
      for back in range(1, len(heads) + 1):
          d_states = appended(d_states, heads[-back] + d_previous)
          d_exposed = _matmul(d_states[-1], projection) if projects else d_states[-1]
          d_memory = _scale_shift(d_exposed, cell_slopes[-back], d_memory + cell_heads[-back])
          if unclipped:
              d_memory = d_memory * unclipped[-back]
          d_step = _join(d_memory, d_memory, d_memory, d_exposed, axis=1) * gate_slopes[-back]
          d_steps = appended(d_steps, d_step + gate_heads[-back] if gate_heads else d_step)
          d_previous, d_memory = _matmul(d_steps[-1], weight), d_memory * kept[-back]
      d_driven = as_sequence(d_steps, True)
    driven: d_driven
    weight: weight_gradient(d_driven, delayed(output, state))
    state: d_previous
    cell: d_memory
    projection: weight_gradient(as_sequence(d_states, True), exposed)
  cases:
    - {driven: [3, 2, 12], weight: [12, 3], state: [2, 3], cell: [2, 3]}
    - {driven: [3, 2, 12], weight: [12, 2], state: [2, 2], cell: [2, 3], projection: [2, 3], projects: true, low: -0.5, high: 0.75}

- name: _gru_state
  doc: A GRU's next state, from its gates before their activations and the two shares of its candidate.
  private: true
  inputs: [reset, keep, from_input, from_state, state]
  accepts: floats
  map: |
    fresh = tanh(from_input + logistic(reset) * from_state)
    fresh + logistic(keep) * (state - fresh)
  grad:
    let: |
      fresh = tanh(from_input + sigmoid(reset) * from_state)
      d_fresh = dy * sigmoid(-keep) * (1 - square(fresh))
    reset: d_fresh * from_state * logistic_slope(reset)
    keep: dy * (state - fresh) * logistic_slope(keep)
    from_input: d_fresh
    from_state: d_fresh * sigmoid(reset)
    state: dy * sigmoid(keep)
  examples: [{reset: [0], keep: [0], from_input: [1], from_state: [-2], state: [4], gives: [2]}]

- name: _gru_steps
  doc: The states of a GRU layer, and the previous state's share of the gates, with its bias.
  private: true
  inputs: [driven, weight, bias, state]
  outputs: [output, echoes]
  accepts: floats
  deduce:
    weight: "[3 * gate_rows(driven, 3), gate_rows(driven, 3)]"
    bias: "[3 * gate_rows(driven, 3)]"
    state: "[driven.shape[1], gate_rows(driven, 3)]"
  shape: "[driven.shape[0], *state.shape], driven.shape"
  compose: |
    states, products, size = [state][:0], [state][:0], state.shape[1]
    for step in range(driven.shape[0]):
        given, echo = step_of(driven, step), _matmul(state, weight, transpose_b=True) + bias
        both = given + echo
        state = _gru_state(slab(both, 1, 0, size), slab(both, 1, size, size), slab(given, 1, 2 * size, size),
                           slab(echo, 1, 2 * size, size), state)
        states, products = appended(states, state), appended(products, echo)
    as_sequence(states, False), as_sequence(products, False)
  grad:
    let: |
      given, echo, previous = gates_of(driven, 3), gates_of(echoes, 3), delayed(output, state)
      reset, keep = sigmoid(given[0] + echo[0]), sigmoid(given[1] + echo[1])
      fresh = tanh(given[2] + reset * echo[2])
      fresh_slope, keep_slope = (1 - keep) * (1 - square(fresh)), (previous - fresh) * keep * (1 - keep)
      reset_slope = fresh_slope * echo[2] * reset * (1 - reset)
      echo_slopes = steps_of(_join(reset_slope, keep_slope, fresh_slope * reset, axis=2))
      heads, kept = steps_of(dy), steps_of(keep)
      echo_heads = [dy][:0] if d_echoes is None else steps_of(d_echoes)
      d_states, d_steps, d_previous = [dy][:0], [dy][:0], zeros(state.shape, dy.dtype)
      for back in range(1, len(heads) + 1):
          d_now = heads[-back] + d_previous
          d_step = _join(d_now, d_now, d_now, axis=1) * echo_slopes[-back]
          d_states = appended(d_states, d_now)
          d_steps = appended(d_steps, d_step + echo_heads[-back] if echo_heads else d_step)
          d_previous = _scale_shift(d_now, kept[-back], _matmul(d_steps[-1], weight))
      d_all, d_products = as_sequence(d_states, True), as_sequence(d_steps, True)
    driven: _join(d_all * reset_slope, d_all * keep_slope, d_all * fresh_slope, axis=2)
    weight: weight_gradient(d_products, previous)
    bias: sum_to(d_products, bias.shape)
    state: d_previous
  cases: [{driven: [3, 2, 12], weight: [12, 4], bias: [12], state: [2, 4]}]
