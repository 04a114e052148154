"""The base classes of cells."""

from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any, TypeAlias

from ... import ndarray as nd
from ..._recurrent import sequences
from ...ndarray import NDArray
from .._common import Tensor, require
from ..block import Block, HybridBlock
from ..parameter import ParameterDict

StateInfo: TypeAlias = list[dict[str, Any]]
Unrolled: TypeAlias = tuple[Any, list[Tensor]]
Activation: TypeAlias = str | Callable[..., Tensor]


def _cells_state_info(cells: Iterable[Any], batch_size: int) -> StateInfo:
    return [info for cell in cells for info in cell.state_info(batch_size)]


def _cells_begin_state(cells: Iterable[Any], *args: Any, **kwargs: Any) -> list[Tensor]:
    return [state for cell in cells for state in cell.begin_state(*args, **kwargs)]


def _format_sequence(
    length: int | None, inputs: Any, layout: str, merge: bool | None, in_layout: str | None = None
) -> tuple[Any, int, ModuleType, int]:
    """Return the sequence as `merge` asks, its axis of time, its `F`, and its batch size or 0."""
    axis, given_axis = sequences.time_axis(layout), sequences.time_axis(in_layout or layout)
    inputs = sequences.arrange(length, inputs, given_axis, merge)
    F, merged = sequences.module_of(inputs), sequences.is_merged(inputs)
    if merged and axis != given_axis:
        inputs = F.swapaxes(inputs, dim1=axis, dim2=given_axis)
    if F is not nd:
        return inputs, axis, F, 0
    return inputs, axis, F, inputs.shape[layout.find("N")] if merged else inputs[0].shape[0]


def _get_begin_state(
    cell: Any, F: ModuleType, begin_state: Any, inputs: Any, batch_size: int
) -> list[Tensor]:
    """Return `begin_state`, or else zeros that go with the inputs."""
    if begin_state is not None:
        return list(begin_state)
    first = inputs if sequences.is_merged(inputs) else inputs[0]
    if not isinstance(first, NDArray):
        return list(cell.begin_state(func=F.zeros, batch_size=batch_size))
    with first.context:
        states = cell.begin_state(func=F.zeros, batch_size=batch_size)
    return [state.astype(first.dtype, copy=False) for state in states]


def _mask_sequence_variable_length(
    F: ModuleType, data: Any, length: int, valid_length: Tensor, time_axis: int, merge: bool
) -> Any:
    return sequences.masked(length, data, valid_length, time_axis, merge)


class RecurrentCell(Block):
    """The base class of cells. `cell(inputs, states)` gives an output and the next states.

    A subclass defines that step and `state_info`. The arguments are those of `Block`.
    """

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        super().__init__(prefix=prefix, params=params)
        self._modified = False  # whether a ModifierCell owns this one
        self.reset()

    def reset(self) -> None:
        """Forget the sequence so far, here and in the cells below."""
        self._init_counter = self._counter = -1
        for child in self._children.values():
            if isinstance(child, RecurrentCell):
                child.reset()

    def state_info(self, batch_size: int = 0) -> StateInfo:
        """Return the `shape` and `__layout__` of each state."""
        raise NotImplementedError(f"{type(self).__name__} does not define state_info")

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., Tensor] = nd.zeros, **kwargs: Any
    ) -> list[Tensor]:
        """Make the first states by calling `func` with a name, a state's info and `kwargs`."""
        self._require_unmodified()
        states = []
        for info in self.state_info(batch_size):
            self._init_counter += 1
            name = f"{self._prefix}begin_state_{self._init_counter}"
            states.append(func(name=name, **{**(info or {}), **kwargs}))
        return states

    def _require_unmodified(self) -> None:
        require(not self._modified, f"'{self.name}' is inside a modifier cell: use that instead")

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Sequence[Tensor] | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Tensor = None,
    ) -> Unrolled:
        """Run over a sequence, and return the outputs and the final states.

        Args:
            length: The number of steps.
            inputs: One tensor in `layout`, or a list with one for each step.
            begin_state: The first states; zeros by default.
            layout: "NTC" for the batch first, or "TNC" for time first.
            merge_outputs: True for one tensor, False for a list, None for whichever is cheaper.
            valid_length: Each sample's number of steps. Its outputs are zero after those, and its
                final states are those of its last step.
        """
        inputs, axis, states = self._start(length, inputs, begin_state, layout, False)
        return sequences.unroll_steps(self, inputs, states, axis, merge_outputs, valid_length)

    def _start(
        self, length: int, inputs: Any, begin_state: Any, layout: str, merge: bool | None
    ) -> tuple[Any, int, list[Tensor]]:
        """Reset, and return the inputs as `merge` asks, their axis of time and the first states."""
        self.reset()
        inputs, axis, F, batch_size = _format_sequence(length, inputs, layout, merge)
        return inputs, axis, _get_begin_state(self, F, begin_state, inputs, batch_size)

    def _get_activation(
        self, F: ModuleType, inputs: Tensor, activation: Activation, **kwargs: Any
    ) -> Tensor:
        if isinstance(activation, str):
            return F.Activation(inputs, act_type=activation, **kwargs)
        return activation(inputs) if isinstance(activation, Block) else activation(inputs, **kwargs)

    def forward(self, inputs: Tensor, states: Sequence[Tensor]) -> Any:
        """Take one step, and return the output and the next states."""
        self._counter += 1
        return super().forward(inputs, states)


class HybridRecurrentCell(RecurrentCell, HybridBlock):
    """A cell whose step is `hybrid_forward(F, inputs, states)`, and can be hybridized."""
