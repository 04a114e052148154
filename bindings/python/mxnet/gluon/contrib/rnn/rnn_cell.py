"""Variational dropout, the projected LSTM cell, and unrolling for any length."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from ...._recurrent import gates, sequences
from ...._recurrent.gates import Step
from ..._common import Tensor, require
from ...parameter import ParameterDict
from ...rnn import BidirectionalCell, ModifierCell
from ...rnn._base import Unrolled
from ...rnn._gated import GatedCell, Init

__all__ = ["LSTMPCell", "VariationalDropoutCell", "dynamic_unroll"]


def _drop_along(F: ModuleType, sequence: Tensor, rate: float, axis: int) -> Tensor:
    return F.Dropout(sequence, p=rate, axes=(axis,)) if rate else sequence


class VariationalDropoutCell(ModifierCell):
    """Dropout that drops the same elements at every step, until `reset` or the next `unroll`.

    Args:
        base_cell: The cell to wrap.
        drop_inputs: The rate for the inputs.
        drop_states: The rate for the first state.
        drop_outputs: The rate for the outputs.
    """

    def __init__(
        self,
        base_cell: Any,
        drop_inputs: float = 0.0,
        drop_states: float = 0.0,
        drop_outputs: float = 0.0,
    ) -> None:
        require(
            not (drop_states and isinstance(base_cell, BidirectionalCell)),
            "a BidirectionalCell takes no single steps: apply drop_states to its two cells",
        )
        super().__init__(base_cell)
        self.drop_inputs, self.drop_states, self.drop_outputs = (
            drop_inputs,
            drop_states,
            drop_outputs,
        )

    def _alias(self) -> str:
        return "vardrop"

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p_out = {self.drop_outputs}, p_state = {self.drop_states})"

    def reset(self) -> None:
        super().reset()
        self.drop_inputs_mask = self.drop_states_mask = self.drop_outputs_mask = None

    def _drop(self, F: ModuleType, values: Tensor, what: str) -> Tensor:
        rate, mask = getattr(self, f"drop_{what}"), f"drop_{what}_mask"
        if not rate:
            return values
        if getattr(self, mask) is None:
            setattr(self, mask, F.Dropout(F.ones_like(values), p=rate))
        return values * getattr(self, mask)

    def hybrid_forward(self, F: ModuleType, inputs: Tensor, states: Sequence[Tensor]) -> Step:
        if states:
            states = [self._drop(F, states[0], "states"), *states[1:]]
        output, following = self.base_cell(self._drop(F, inputs, "inputs"), states)
        return self._drop(F, output, "outputs"), following

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Tensor] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Tensor = None,
    ) -> Unrolled:
        if self.drop_states:
            return super().unroll(length, inputs, begin_state, layout, merge_outputs, valid_length)
        inputs, axis, states = self._start(length, inputs, begin_state, layout, True)
        F = sequences.module_of(inputs)
        inputs = _drop_along(F, inputs, self.drop_inputs, axis)
        outputs, states = self.base_cell.unroll(length, inputs, states, layout, True, valid_length)
        outputs = _drop_along(F, outputs, self.drop_outputs, axis)
        return sequences.arrange(length, outputs, axis, merge_outputs), states


class LSTMPCell(GatedCell):
    """An LSTM cell whose output is projected to `projection_size` by the weight `h2r_weight`.

    The other arguments are those of `gluon.rnn.RNNCell`.
    """

    _kind, _num_gates = "lstmp", 4

    def __init__(
        self,
        hidden_size: int,
        projection_size: int,
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        h2r_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._hidden_size, self._projection_size = hidden_size, projection_size
        self._state_shapes = [(projection_size,), (hidden_size,)]
        width = self._num_gates * hidden_size
        shapes = (width, input_size), (width, projection_size)
        self._add_weights(*shapes, i2h_weight_initializer, h2h_weight_initializer)
        self.h2r_weight = self._parameter(
            "h2r_weight", (projection_size, hidden_size), h2r_weight_initializer
        )
        self._add_biases(width, i2h_bias_initializer, h2h_bias_initializer)

    def _mapping(self) -> str:
        return f"{super()._mapping()} -> {self._projection_size}"

    def _next(self, F: ModuleType, i2h: Tensor, h2h: Tensor, states: Sequence[Tensor]) -> Step:
        return gates.lstm_step(
            F, i2h, h2h, states[1], self._step_name, F.tanh, output_name="hidden"
        )

    def hybrid_forward(  # type: ignore[override]
        self,
        F: ModuleType,
        inputs: Tensor,
        states: Sequence[Tensor],
        i2h_weight: Tensor,
        h2h_weight: Tensor,
        h2r_weight: Tensor,
        i2h_bias: Tensor,
        h2h_bias: Tensor,
    ) -> Step:
        weights = i2h_weight, h2h_weight, i2h_bias, h2h_bias
        hidden, (_, cell) = super().hybrid_forward(F, inputs, states, *weights)
        output = F.FullyConnected(
            hidden,
            h2r_weight,
            num_hidden=self._projection_size,
            no_bias=True,
            name=f"{self._step_name}out",
        )
        return output, [output, cell]


def dynamic_unroll(
    cell: Any,
    inputs: Tensor,
    begin_state: Sequence[Tensor],
    drop_inputs: float = 0,
    drop_outputs: float = 0,
    layout: str = "TNC",
    valid_length: Tensor = None,
) -> Unrolled:
    """Unroll `cell` with `contrib.foreach`, so that one graph serves any number of steps.

    `drop_inputs` and `drop_outputs` are rates of dropout that is the same at every step. The other
    arguments are those of a cell's `unroll`, and the outputs are merged.
    """
    axis = sequences.time_axis(layout)
    inputs = sequences.arrange(None, inputs, axis, True)
    F = sequences.module_of(inputs)
    inputs = _drop_along(
        F, F.swapaxes(inputs, dim1=0, dim2=axis) if axis else inputs, drop_inputs, 0
    )

    def counted_step(step: Tensor, carried: Sequence[Tensor]) -> Step:
        *states, remaining = carried
        output, following = cell(step, states)
        pairs = zip(following, states, strict=True)
        return output, [*(F.where(remaining > 0, *pair) for pair in pairs), remaining - 1]

    if valid_length is None:
        outputs, states = F.contrib.foreach(cell, inputs, list(begin_state))
    else:
        remaining = F.BlockGrad(F.cast(valid_length, dtype="float32"))
        outputs, (*states, _) = F.contrib.foreach(counted_step, inputs, [*begin_state, remaining])
        outputs = F.SequenceMask(outputs, valid_length, use_sequence_length=True)
    outputs = _drop_along(F, outputs, drop_outputs, 0)
    return F.swapaxes(outputs, dim1=0, dim2=axis) if axis else outputs, states
