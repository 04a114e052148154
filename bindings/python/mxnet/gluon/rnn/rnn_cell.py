"""Cells with weights, and cells that stack or change other cells."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NoReturn

from ... import ndarray as nd
from ..._recurrent import gates, sequences
from ..._recurrent.gates import Step
from .._common import Tensor, require
from ..parameter import ParameterDict
from ..utils import _indent
from ._base import (
    Activation,
    HybridRecurrentCell,
    RecurrentCell,
    StateInfo,
    Unrolled,
    _cells_begin_state,
    _cells_state_info,
    _format_sequence,  # noqa: F401
    _get_begin_state,  # noqa: F401
    _mask_sequence_variable_length,  # noqa: F401
)
from ._gated import GatedCell, Init

__all__ = [
    "BidirectionalCell",
    "DropoutCell",
    "GRUCell",
    "HybridRecurrentCell",
    "HybridSequentialRNNCell",
    "LSTMCell",
    "ModifierCell",
    "RNNCell",
    "RecurrentCell",
    "ResidualCell",
    "SequentialRNNCell",
    "ZoneoutCell",
]


class RNNCell(GatedCell):
    """A plain cell, whose state is the activation of linear functions of the input and the state.

    Args:
        hidden_size: The size of the state, which is also the output.
        activation: A name that `Activation` takes, a block or a function.
        i2h_weight_initializer: Initializes the input's weight.
        h2h_weight_initializer: Initializes the state's weight.
        i2h_bias_initializer: Initializes the input's bias.
        h2h_bias_initializer: Initializes the state's bias.
        input_size: The size of the input, or 0 to take it from the first batch.
    """

    _kind, _num_gates = "rnn", 1

    def __init__(
        self,
        hidden_size: int,
        activation: Activation = "tanh",
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._activation = activation
        self._state_shapes = [(hidden_size,)]
        self._add_dense_parameters(
            hidden_size,
            input_size,
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._mapping()}, {self._activation})"

    def _next(self, F: ModuleType, i2h: Tensor, h2h: Tensor, states: Sequence[Tensor]) -> Step:
        return gates.elman_step(F, i2h, h2h, self._step_name, self._activator(F, self._activation))


class LSTMCell(GatedCell):
    """An LSTM cell, with the equations of `nd.RNN`. Its states are the output and the cell.

    `activation` takes the place of tanh, and `recurrent_activation` that of the sigmoid. The other
    arguments are those of `RNNCell`.
    """

    _kind, _num_gates = "lstm", 4

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
        activation: Activation = "tanh",
        recurrent_activation: Activation = "sigmoid",
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._activation, self._recurrent_activation = activation, recurrent_activation
        self._state_shapes = [(hidden_size,)] * 2
        self._add_dense_parameters(
            hidden_size,
            input_size,
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )

    def _next(self, F: ModuleType, i2h: Tensor, h2h: Tensor, states: Sequence[Tensor]) -> Step:
        activate = self._activator(F, self._activation)
        gate = self._activator(F, self._recurrent_activation)
        return gates.lstm_step(F, i2h, h2h, states[1], self._step_name, activate, gate)


class GRUCell(GatedCell):
    """A gated recurrent unit, with the equations of `nd.RNN` and the arguments of `RNNCell`."""

    _kind, _num_gates = "gru", 3

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._state_shapes = [(hidden_size,)]
        self._add_dense_parameters(
            hidden_size,
            input_size,
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )

    def _next(self, F: ModuleType, i2h: Tensor, h2h: Tensor, states: Sequence[Tensor]) -> Step:
        return gates.gru_step(F, i2h, h2h, states[0], self._step_name, F.tanh)


class _CellGroup(RecurrentCell):
    """A cell whose states are those of its children, one after another."""

    @property
    def _cells(self) -> list[Any]:
        return list(self._children.values())

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return _cells_state_info(self._cells, batch_size)

    def begin_state(self, *args: Any, **kwargs: Any) -> list[Tensor]:
        self._require_unmodified()
        return _cells_begin_state(self._cells, *args, **kwargs)


class _CellStack(_CellGroup):
    def __repr__(self) -> str:
        lines = (f"({name}): {_indent(repr(cell), 2)}" for name, cell in self._children.items())
        return "{}(\n{}\n)".format(type(self).__name__, "\n".join(lines))

    def add(self, cell: RecurrentCell) -> None:
        """Put a cell on top of the stack."""
        self.register_child(cell)

    def __getitem__(self, i: int) -> Any:
        return self._cells[i]

    def __len__(self) -> int:
        return len(self._children)

    def __call__(self, inputs: Tensor, states: Sequence[Tensor]) -> Step:
        """Take one step in each cell."""
        self._counter += 1
        return sequences.step_stack(self._cells, inputs, states)

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Tensor] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Tensor = None,
    ) -> Unrolled:
        inputs, _, states = self._start(length, inputs, begin_state, layout, None)
        return sequences.unroll_stack(
            self._cells, length, inputs, states, layout, merge_outputs, valid_length=valid_length
        )


class SequentialRNNCell(_CellStack):
    """Runs the cells given to `add` in order, each on the output of the one before."""


class HybridSequentialRNNCell(_CellStack, HybridRecurrentCell):
    """A `SequentialRNNCell` of hybrid cells, which can be part of a HybridBlock."""

    def hybrid_forward(self, F: ModuleType, inputs: Tensor, states: Sequence[Tensor]) -> Step:
        return self(inputs, states)


class DropoutCell(HybridRecurrentCell):
    """Applies dropout to its input, and has no state.

    Args:
        rate: The chance that an element is dropped.
        axes: The axes along which elements are dropped together.
    """

    def __init__(
        self,
        rate: float,
        axes: Sequence[int] = (),
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        require(0 <= rate <= 1, f"rate must be from 0 to 1, not {rate}")
        self._rate, self._axes = rate, axes

    def _alias(self) -> str:
        return "dropout"

    def __repr__(self) -> str:
        return f"{type(self).__name__}(rate={self._rate}, axes={self._axes})"

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return []

    def hybrid_forward(self, F: ModuleType, inputs: Tensor, states: Sequence[Tensor]) -> Step:
        if self._rate:
            inputs = F.Dropout(inputs, p=self._rate, axes=self._axes, name=f"t{self._counter}_fwd")
        return inputs, list(states)

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Tensor] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Tensor = None,
    ) -> Unrolled:
        inputs, axis, states = self._start(length, inputs, begin_state, layout, merge_outputs)
        if not sequences.is_merged(inputs):
            return super().unroll(length, inputs, states, layout, merge_outputs, valid_length)
        if valid_length is not None:
            inputs = sequences.masked(length, inputs, valid_length, axis, True)
        return self.hybrid_forward(sequences.module_of(inputs), inputs, states)


class ModifierCell(HybridRecurrentCell):
    """The base class of cells that change `base_cell`, which is then used only through them."""

    def __init__(self, base_cell: Any) -> None:
        require(not base_cell._modified, f"'{base_cell.name}' already has a modifier")
        super().__init__(prefix=base_cell.prefix + self._alias())
        self.base_cell = base_cell
        base_cell._modified = True

    @property
    def params(self) -> ParameterDict:
        """The parameters of `base_cell`."""
        return self.base_cell.params

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_cell})"

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return self.base_cell.state_info(batch_size)

    def begin_state(  # type: ignore[override]
        self, func: Callable[..., Tensor] = nd.zeros, **kwargs: Any
    ) -> list[Tensor]:
        """Make the first states of `base_cell`. Give `batch_size` by name."""
        self._require_unmodified()
        with sequences.unmodified(self.base_cell):
            return self.base_cell.begin_state(func=func, **kwargs)


class ZoneoutCell(ModifierCell):
    """In training, keeps random elements of the previous output and states in place of new ones.

    Args:
        base_cell: A cell that can take single steps.
        zoneout_outputs: The chance that an element of the output is kept.
        zoneout_states: The same for the states.
    """

    def __init__(
        self, base_cell: Any, zoneout_outputs: float = 0.0, zoneout_states: float = 0.0
    ) -> None:
        require(
            not isinstance(base_cell, BidirectionalCell),
            "a BidirectionalCell takes no single steps: apply zoneout to its two cells",
        )
        super().__init__(base_cell)
        self.zoneout_outputs, self.zoneout_states = zoneout_outputs, zoneout_states

    def _alias(self) -> str:
        return "zoneout"

    def __repr__(self) -> str:
        rates = f"p_out={self.zoneout_outputs}, p_state={self.zoneout_states}"
        return f"{type(self).__name__}({rates}, {self.base_cell})"

    def reset(self) -> None:
        super().reset()
        self._prev_output = None

    def hybrid_forward(self, F: ModuleType, inputs: Tensor, states: Sequence[Tensor]) -> Step:
        step, rates = self.base_cell(inputs, states), (self.zoneout_outputs, self.zoneout_states)
        self._prev_output, states = gates.zone_out(F, step, self._prev_output, states, *rates)
        return self._prev_output, states


class ResidualCell(ModifierCell):
    """Adds the input to the output of `base_cell`."""

    def hybrid_forward(self, F: ModuleType, inputs: Tensor, states: Sequence[Tensor]) -> Step:
        output, following = self.base_cell(inputs, states)
        return F.elemwise_add(output, inputs, name=f"t{self._counter}_fwd"), following

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Tensor] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Tensor = None,
    ) -> Unrolled:
        self.reset()
        with sequences.unmodified(self.base_cell):
            outputs, states = self.base_cell.unroll(
                length, inputs, begin_state, layout, merge_outputs, valid_length
            )
        axis, add = sequences.time_axis(layout), sequences.module_of(outputs).elemwise_add
        if valid_length is not None:
            inputs = sequences.masked(length, inputs, valid_length, axis, True)
        return sequences.combined(add, outputs, inputs, length, axis), states


class BidirectionalCell(_CellGroup, HybridRecurrentCell):
    """Runs `l_cell` forwards and `r_cell` backwards, and joins their outputs. It can only unroll.

    `output_prefix` starts the names of the outputs' symbols.
    """

    def __init__(self, l_cell: Any, r_cell: Any, output_prefix: str = "bi_") -> None:
        super().__init__(prefix="")
        self.register_child(l_cell, "l_cell")
        self.register_child(r_cell, "r_cell")
        self._output_prefix = output_prefix

    def __repr__(self) -> str:
        return "{}(forward={}, backward={})".format(type(self).__name__, *self._cells)

    def __call__(self, inputs: Tensor, states: Sequence[Tensor]) -> NoReturn:
        raise NotImplementedError("a BidirectionalCell needs the whole sequence: call unroll")

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Tensor] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Tensor = None,
    ) -> Unrolled:
        steps, _, states = self._start(length, inputs, begin_state, layout, False)
        outputs, ahead, back = sequences.unroll_both_ways(
            self._cells,
            steps,
            states,
            layout,
            merge_outputs,
            self._output_prefix,
            valid_length=valid_length,
        )
        return outputs, ahead + back
