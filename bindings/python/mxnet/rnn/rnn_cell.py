"""Symbolic cells: the fused one, and those that stack or change other cells."""

from collections.abc import Callable, Sequence
from typing import Any

from .. import initializer, symbol
from .. import ndarray as nd
from .._recurrent import gates, sequences
from .._recurrent.gates import Step
from .._recurrent.packing import Packing
from ..symbol import Symbol
from ._base import (
    BaseRNNCell,
    RNNParams,
    StateInfo,
    Unrolled,
    Weights,
    _cells_pack_weights,
    _cells_unpack_weights,
)
from ._gated import (
    BaseConvRNNCell,
    ConvGRUCell,
    ConvLSTMCell,
    ConvRNNCell,
    GRUCell,
    LSTMCell,
    RNNCell,
)

__all__ = [
    "BaseConvRNNCell",
    "BaseRNNCell",
    "BidirectionalCell",
    "ConvGRUCell",
    "ConvLSTMCell",
    "ConvRNNCell",
    "DropoutCell",
    "FusedRNNCell",
    "GRUCell",
    "LSTMCell",
    "ModifierCell",
    "RNNCell",
    "RNNParams",
    "ResidualCell",
    "SequentialRNNCell",
    "ZoneoutCell",
]


class FusedRNNCell(BaseRNNCell):
    """A stack of layers in one RNN operator, with one vector of parameters. It can only unroll.

    Args:
        num_hidden: The size of a state.
        num_layers: The number of layers.
        mode: "lstm", "gru", "rnn_relu" or "rnn_tanh".
        bidirectional: Also run backwards, which doubles the size of the output.
        dropout: The dropout between layers.
        get_next_state: Whether `unroll` gives the final states, or an empty list.
        forget_bias: The first value of an LSTM's two forget biases.
    """

    def __init__(
        self,
        num_hidden: int,
        num_layers: int = 1,
        mode: str = "lstm",
        bidirectional: bool = False,
        dropout: float = 0.0,
        get_next_state: bool = False,
        forget_bias: float = 1.0,
        prefix: str | None = None,
        params: RNNParams | None = None,
    ) -> None:
        super().__init__(f"{mode}_" if prefix is None else prefix, params)
        self._packing = Packing(mode, num_hidden, num_layers, bidirectional)
        self._num_hidden, self._num_layers, self._mode = num_hidden, num_layers, mode
        self._bidirectional, self._dropout = bidirectional, dropout
        self._get_next_state = get_next_state
        init = initializer.FusedRNN(None, num_hidden, num_layers, mode, bidirectional, forget_bias)
        self._parameter = self.params.get("parameters", init=init)

    @property
    def state_info(self) -> StateInfo:
        shape = (self._num_layers * (1 + self._bidirectional), 0, self._num_hidden)
        return [{"shape": shape, "__layout__": "LNC"} for _ in range(1 + (self._mode == "lstm"))]

    @property
    def _gate_names(self) -> Sequence[str]:
        return gates.GATE_NAMES[self._mode]

    def unpack_weights(self, args: Weights) -> Weights:
        args = dict(args)
        pieces = self._packing.views(args.pop(self._parameter.name))
        return args | {self._prefix + name: piece.copy() for name, piece in pieces.items()}

    def pack_weights(self, args: Weights) -> Weights:
        args, pieces = dict(args), []
        input_size = args[f"{self._prefix}l0_i2h{self._gate_names[0]}_weight"].shape[1]
        for name, shape in self._packing.shapes(input_size).items():
            piece = args.pop(self._prefix + name)
            if piece.shape != shape:
                raise ValueError(f"{self._prefix}{name} has shape {piece.shape}, but needs {shape}")
            pieces.append(piece.reshape(-1))
        return args | {self._parameter.name: nd.concat(*pieces, dim=0)}

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Symbol] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Unrolled:
        inputs, axis, states = self._start(length, inputs, begin_state, layout, True)
        results = symbol.RNN(
            symbol.swapaxes(inputs, dim1=0, dim2=axis) if axis else inputs,
            self._parameter,
            states[0],
            states[1] if len(states) > 1 else None,
            state_size=self._num_hidden,
            num_layers=self._num_layers,
            bidirectional=self._bidirectional,
            mode=self._mode,
            p=self._dropout,
            state_outputs=self._get_next_state,
            name=f"{self._prefix}rnn",
        )
        outputs, *finals = results
        if axis:
            outputs = symbol.swapaxes(outputs, dim1=0, dim2=axis)
        return sequences.arrange(length, outputs, axis, merge_outputs), finals

    def _plain_cell(self, prefix: str) -> BaseRNNCell:
        if self._mode.startswith("rnn_"):
            return RNNCell(self._num_hidden, self._mode.removeprefix("rnn_"), prefix)
        return (LSTMCell if self._mode == "lstm" else GRUCell)(self._num_hidden, prefix)

    def unfuse(self) -> "SequentialRNNCell":
        """Return a stack that can take single steps, whose unpacked weights have the same names."""
        stack, prefix = SequentialRNNCell(), self._prefix
        for layer in range(self._num_layers):
            if layer and self._dropout:
                stack.add(DropoutCell(self._dropout, f"{prefix}_dropout{layer - 1}_"))
            cell = self._plain_cell(f"{prefix}l{layer}_")
            if self._bidirectional:
                backward = self._plain_cell(f"{prefix}r{layer}_")
                cell = BidirectionalCell(cell, backward, output_prefix=f"{prefix}bi_l{layer}_")
            stack.add(cell)
        return stack


class _CellGroup(BaseRNNCell):
    """A cell whose states and variables are those of other cells, one after another."""

    def __init__(self, params: RNNParams | None = None) -> None:
        super().__init__("", params)
        self._cells: list[BaseRNNCell] = []

    def _adopt(self, cell: BaseRNNCell) -> None:
        if not self._own_params:
            if not cell._own_params:
                raise AssertionError("give params to a group of cells or to its cells, not to both")
            cell.params._params.update(self.params._params)
        self.params._params.update(cell.params._params)
        self._cells.append(cell)

    @property
    def state_info(self) -> StateInfo:
        return [info for cell in self._cells for info in cell.state_info]

    def begin_state(self, *args: Any, **kwargs: Any) -> list[Symbol]:
        self._require_unmodified()
        return [state for cell in self._cells for state in cell.begin_state(*args, **kwargs)]

    def unpack_weights(self, args: Weights) -> Weights:
        return _cells_unpack_weights(self._cells, args)

    def pack_weights(self, args: Weights) -> Weights:
        return _cells_pack_weights(self._cells, args)


class SequentialRNNCell(_CellGroup):
    """Runs the cells given to `add` in order, each on the output of the one before."""

    def add(self, cell: BaseRNNCell) -> None:
        """Put a cell on top of the stack."""
        self._adopt(cell)

    def __call__(self, inputs: Symbol, states: Sequence[Symbol]) -> Step:
        self._counter += 1
        return sequences.step_stack(self._cells, inputs, states)

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Symbol] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Unrolled:
        inputs, _, states = self._start(length, inputs, begin_state, layout, None)
        return sequences.unroll_stack(self._cells, length, inputs, states, layout, merge_outputs)


class BidirectionalCell(_CellGroup):
    """Runs `l_cell` forwards and `r_cell` backwards, and joins their outputs. It can only unroll.

    Its final states are two lists, one for each cell. `output_prefix` starts its outputs' names.
    """

    def __init__(
        self,
        l_cell: BaseRNNCell,
        r_cell: BaseRNNCell,
        params: RNNParams | None = None,
        output_prefix: str = "bi_",
    ) -> None:
        super().__init__(params)
        self._output_prefix = output_prefix
        self._adopt(l_cell)
        self._adopt(r_cell)

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Symbol] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Unrolled:
        steps, _, states = self._start(length, inputs, begin_state, layout, False)
        outputs, *finals = sequences.unroll_both_ways(
            self._cells, steps, states, layout, merge_outputs, self._output_prefix
        )
        return outputs, finals


class DropoutCell(BaseRNNCell):
    """Drops each element of its input with the chance `dropout`, and has no state."""

    def __init__(
        self, dropout: float, prefix: str = "dropout_", params: RNNParams | None = None
    ) -> None:
        super().__init__(prefix, params)
        self.dropout = dropout

    @property
    def state_info(self) -> StateInfo:
        return []

    def __call__(self, inputs: Symbol, states: Sequence[Symbol]) -> Step:
        return symbol.Dropout(inputs, p=self.dropout) if self.dropout else inputs, list(states)

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Symbol] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Unrolled:
        inputs, _, states = self._start(length, inputs, begin_state, layout, merge_outputs)
        if sequences.is_merged(inputs):
            return self(inputs, states)
        return super().unroll(length, inputs, states, layout, merge_outputs)


class ModifierCell(BaseRNNCell):
    """The base class of cells that change `base_cell`, which is then used only through them."""

    def __init__(self, base_cell: BaseRNNCell) -> None:
        super().__init__(params=base_cell.params)
        self._own_params = base_cell._own_params
        self.base_cell = base_cell
        base_cell._modified = True

    @property
    def state_info(self) -> StateInfo:
        return self.base_cell.state_info

    def begin_state(  # type: ignore[override]
        self, init_sym: Callable[..., Symbol] = symbol.zeros, **kwargs: Any
    ) -> list[Symbol]:
        """Make the first states of `base_cell`, with `init_sym` as its `func`."""
        self._require_unmodified()
        with sequences.unmodified(self.base_cell):
            return self.base_cell.begin_state(**{"func": init_sym, **kwargs})

    def unpack_weights(self, args: Weights) -> Weights:
        return self.base_cell.unpack_weights(args)

    def pack_weights(self, args: Weights) -> Weights:
        return self.base_cell.pack_weights(args)


class ZoneoutCell(ModifierCell):
    """The symbolic form of `gluon.rnn.ZoneoutCell`."""

    def __init__(
        self, base_cell: BaseRNNCell, zoneout_outputs: float = 0.0, zoneout_states: float = 0.0
    ) -> None:
        if isinstance(base_cell, FusedRNNCell | BidirectionalCell):
            raise AssertionError(
                f"zoneout needs single steps, which a {type(base_cell).__name__} cannot take"
            )
        super().__init__(base_cell)
        self.zoneout_outputs, self.zoneout_states = zoneout_outputs, zoneout_states

    def reset(self) -> None:
        super().reset()
        self.prev_output = None

    def __call__(self, inputs: Symbol, states: Sequence[Symbol]) -> Step:
        rates = self.zoneout_outputs, self.zoneout_states
        step = gates.zone_out(
            symbol, self.base_cell(inputs, states), self.prev_output, states, *rates
        )
        self.prev_output = step[0]
        return step


def _plus_residual(output: Symbol, inputs: Symbol) -> Symbol:
    return symbol.elemwise_add(output, inputs, name=f"{output.name}_plus_residual")


class ResidualCell(ModifierCell):
    """Adds the input to the output of `base_cell`."""

    def __call__(self, inputs: Symbol, states: Sequence[Symbol]) -> Step:
        output, following = self.base_cell(inputs, states)
        return _plus_residual(output, inputs), following

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Symbol] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Unrolled:
        self.reset()
        with sequences.unmodified(self.base_cell):
            outputs, states = self.base_cell.unroll(
                length, inputs, begin_state, layout, merge_outputs
            )
        axis = sequences.time_axis(layout)
        return sequences.combined(_plus_residual, outputs, inputs, length, axis), states
