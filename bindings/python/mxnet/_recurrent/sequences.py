"""Running cells over sequences.

A sequence is either a list with a tensor for each step, or one merged tensor whose axis of time is
the place of "T" in a layout. Where `merge` is None, the form is left as it comes.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from .. import ndarray, symbol
from ..ndarray import NDArray
from ..symbol import Symbol
from .gates import Step, Tensor


def is_merged(sequence: Any) -> bool:
    return isinstance(sequence, NDArray | Symbol)


def module_of(sequence: Any) -> ModuleType:
    first = sequence if is_merged(sequence) else sequence[0]
    return symbol if isinstance(first, Symbol) else ndarray


def time_axis(layout: str) -> int:
    if "T" not in layout:
        raise ValueError(f"layout {layout!r} has no axis of time, T")
    return layout.index("T")


def arrange(length: int | None, sequence: Any, axis: int, merge: bool | None) -> Any:
    """Give a sequence of `length` steps the form that `merge` asks for."""
    if sequence is None:
        raise AssertionError("inputs must be a tensor or a list with one for each step, not None")
    F = module_of(sequence)
    if not is_merged(sequence):
        _check_length(length, len(sequence))
        return F.stack(*sequence, axis=axis) if merge else list(sequence)
    if merge is None or merge:
        return sequence
    if isinstance(sequence, NDArray):
        _check_length(length, sequence.shape[axis])
        length = sequence.shape[axis]
    elif len(sequence.list_outputs()) != 1:
        raise AssertionError("a group of symbols cannot be unrolled: pass list(inputs)")
    steps = F.split(sequence, axis=axis, num_outputs=length, squeeze_axis=True)
    return [steps] if length == 1 else list(steps)


def _check_length(expected: int | None, actual: int) -> None:
    if expected is not None and expected != actual:
        raise AssertionError(f"length is {expected}, but the inputs have {actual} steps")


def masked(length: int, sequence: Any, lengths: Tensor, axis: int, merge: bool) -> Any:
    """Set the steps beyond each sample's length to zero."""
    whole = arrange(length, sequence, axis, True)
    whole = module_of(whole).SequenceMask(whole, lengths, use_sequence_length=True, axis=axis)
    return arrange(length, whole, axis, merge)


def reversed_steps(steps: Sequence[Tensor], lengths: Tensor = None) -> list[Tensor]:
    """Reverse each sample within its length."""
    if lengths is None:
        return list(reversed(steps))
    whole = arrange(None, steps, 0, True)
    whole = module_of(whole).SequenceReverse(whole, lengths, use_sequence_length=True)
    return list(arrange(len(steps), whole, 0, False))


def combined(join: Callable[..., Tensor], first: Any, second: Any, length: int, axis: int) -> Any:
    """Apply `join` to two sequences, step by step or at once, in the form of the first."""
    second = arrange(length, second, axis, is_merged(first))
    if is_merged(first):
        return join(first, second)
    return [join(*pair) for pair in zip(first, second, strict=True)]


@contextmanager
def unmodified(cell: Any) -> Iterator[None]:
    """Let a modifier use the cell that it owns as if it were free."""
    cell._modified = False
    try:
        yield
    finally:
        cell._modified = True


def unroll_steps(
    cell: Any,
    steps: Sequence[Tensor],
    states: Sequence[Tensor],
    axis: int,
    merge: bool | None,
    lengths: Tensor = None,
) -> tuple[Any, list[Tensor]]:
    """Call the cell on each step. With `lengths`, the final states are each sample's own."""
    outputs, history = [], []
    for step in steps:
        output, states = cell(step, states)
        outputs.append(output)
        if lengths is not None:
            history.append(states)
    if lengths is None:
        return arrange(None, outputs, axis, merge), list(states)
    F = module_of(steps)
    finals = [
        F.SequenceLast(F.stack(*values, axis=0), lengths, use_sequence_length=True)
        for values in zip(*history, strict=True)
    ]
    return masked(len(steps), outputs, lengths, axis, merge is None or merge), finals


def _with_states(cells: Iterable[Any], states: Sequence[Tensor]) -> Iterator[tuple[Any, Any]]:
    """Pair each cell with its part of the states."""
    first = 0
    for cell in cells:
        info = cell.state_info
        count = len(info() if callable(info) else info)
        yield cell, states[first : first + count]
        first += count


def step_stack(cells: Iterable[Any], inputs: Tensor, states: Sequence[Tensor]) -> Step:
    """One step of cells that each take the output of the one before."""
    following: list[Tensor] = []
    for cell, own in _with_states(cells, states):
        inputs, own = cell(inputs, own)
        following += own
    return inputs, following


def unroll_stack(
    cells: Sequence[Any],
    length: int,
    inputs: Any,
    states: Sequence[Tensor],
    layout: str,
    merge: bool | None,
    **options: Any,
) -> tuple[Any, list[Tensor]]:
    """Unroll each cell on the outputs of the one before. `options` go to each `unroll`."""
    finals: list[Tensor] = []
    for count, (cell, own) in enumerate(_with_states(cells, states), 1):
        wanted = merge if count == len(cells) else None
        inputs, own = cell.unroll(
            length, inputs=inputs, begin_state=own, layout=layout, merge_outputs=wanted, **options
        )
        finals += own
    return inputs, finals


def unroll_both_ways(
    cells: Sequence[Any],
    steps: Sequence[Tensor],
    states: Sequence[Tensor],
    layout: str,
    merge: bool | None,
    name: str,
    **options: Any,
) -> tuple[Any, list[Tensor], list[Tensor]]:
    """Unroll one cell forwards and one backwards; give the joined outputs and each one's states."""
    (forward, forward_states), (backward, backward_states) = _with_states(cells, states)
    F, length, lengths = module_of(steps), len(steps), options.get("valid_length")
    ahead, forward_states = forward.unroll(length, steps, forward_states, layout, merge, **options)
    back, backward_states = backward.unroll(
        length, reversed_steps(steps, lengths), backward_states, layout, False, **options
    )
    back = reversed_steps(back, lengths)
    if is_merged(ahead):
        back = arrange(length, back, time_axis(layout), True)
        outputs = F.concat(ahead, back, dim=2, name=f"{name}out")
    else:
        pairs = enumerate(zip(ahead, back, strict=True))
        outputs = [F.concat(*pair, dim=1, name=f"{name}t{index}") for index, pair in pairs]
    return outputs, forward_states, backward_states
