"""The base classes of symbolic cells, and their variables."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any, TypeAlias

from .. import ndarray as nd
from .. import symbol
from .._recurrent import sequences
from .._recurrent.gates import Step
from ..ndarray import NDArray
from ..symbol import Symbol

Weights: TypeAlias = dict[str, NDArray]
Unrolled: TypeAlias = tuple[Any, list[Any]]
StateInfo: TypeAlias = list[dict[str, Any]]
Activation: TypeAlias = str | Callable[..., Symbol]


def _cells_unpack_weights(cells: Iterable["BaseRNNCell"], args: Weights) -> Weights:
    for cell in cells:
        args = cell.unpack_weights(args)
    return args


def _cells_pack_weights(cells: Iterable["BaseRNNCell"], args: Weights) -> Weights:
    for cell in cells:
        args = cell.pack_weights(args)
    return args


class RNNParams:
    """Variables by name, each name after `prefix`. Cells that are given the same one share them."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._params: dict[str, Symbol] = {}

    def get(self, name: str, **kwargs: Any) -> Symbol:
        """Return a variable, making it with the `kwargs` of `sym.var` if it is new."""
        name = self._prefix + name
        if name not in self._params:
            self._params[name] = symbol.var(name, **kwargs)
        return self._params[name]


class BaseRNNCell:
    """The base class of symbolic cells. A subclass defines `__call__` and `state_info`.

    Args:
        prefix: Starts the names of the cell's variables and symbols.
        params: Variables to share with other cells.
    """

    _num_hidden: int

    def __init__(self, prefix: str = "", params: RNNParams | None = None) -> None:
        self._own_params = params is None
        self._prefix, self._params = prefix, params or RNNParams(prefix)
        self._modified = False  # whether a ModifierCell owns this one
        self.reset()

    def reset(self) -> None:
        """Forget the sequence so far, before building another graph."""
        self._init_counter = self._counter = -1
        for cell in getattr(self, "_cells", ()):
            cell.reset()

    def __call__(self, inputs: Symbol, states: Sequence[Symbol]) -> Step:
        """Take one step, and return the output and the next states."""
        raise NotImplementedError(f"{type(self).__name__} cannot take a single step: call unroll")

    @property
    def params(self) -> RNNParams:
        """The cell's variables."""
        return self._params

    @property
    def state_info(self) -> StateInfo:
        """The `shape` and `__layout__` of each state, with 0 for the batch size."""
        raise NotImplementedError(f"{type(self).__name__} does not define state_info")

    @property
    def state_shape(self) -> list[tuple[int, ...]]:
        """The shape of each state."""
        return [info["shape"] for info in self.state_info]

    @property
    def _gate_names(self) -> Sequence[str]:
        return ()

    def _require_unmodified(self) -> None:
        if self._modified:
            raise AssertionError(
                f"the cell '{self._prefix}' is inside a modifier cell: use that instead"
            )

    def begin_state(
        self, func: Callable[..., Symbol] = symbol.zeros, **kwargs: Any
    ) -> list[Symbol]:
        """Make the first states by calling `func` with a name, a state's info and `kwargs`."""
        self._require_unmodified()
        first = self._init_counter + 1
        self._init_counter += len(self.state_info)
        return [
            func(name=f"{self._prefix}begin_state_{index}", **{**kwargs, **(info or {})})
            for index, info in enumerate(self.state_info, first)
        ]

    def _gate_groups(self) -> dict[str, list[str]]:
        """For each weight and bias, the names of its gates' parts."""
        return {
            f"{self._prefix}{source}_{role}": [
                f"{self._prefix}{source}{gate}_{role}" for gate in self._gate_names
            ]
            for source, role in product(("i2h", "h2h"), ("weight", "bias"))
            if self._gate_names
        }

    def unpack_weights(self, args: Weights) -> Weights:
        """Return a copy of `args` in which each gate has weights and biases of its own."""
        args = dict(args)
        for name, parts in self._gate_groups().items():
            whole = args.pop(name)
            rows = len(whole) // len(parts)
            args |= {part: whole[k * rows : (k + 1) * rows].copy() for k, part in enumerate(parts)}
        return args

    def pack_weights(self, args: Weights) -> Weights:
        """Undo `unpack_weights`."""
        args = dict(args)
        for name, parts in self._gate_groups().items():
            args[name] = nd.concat(*(args.pop(part) for part in parts), dim=0)
        return args

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Symbol] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Unrolled:
        """Run over a sequence, with the arguments and results of a Gluon cell's `unroll`."""
        inputs, axis, states = self._start(length, inputs, begin_state, layout, False)
        return sequences.unroll_steps(self, inputs, states, axis, merge_outputs)

    def _start(
        self, length: int, inputs: Any, begin_state: Any, layout: str, merge: bool | None
    ) -> tuple[Any, int, list[Symbol]]:
        """Reset, and return the inputs as `merge` asks, their axis of time and the first states."""
        self.reset()
        axis = sequences.time_axis(layout)
        states = self.begin_state() if begin_state is None else list(begin_state)
        return sequences.arrange(length, inputs, axis, merge), axis, states

    def _get_activation(self, inputs: Symbol, activation: Activation, **kwargs: Any) -> Symbol:
        if isinstance(activation, str):
            return symbol.Activation(inputs, act_type=activation, **kwargs)
        return activation(inputs, **kwargs)
