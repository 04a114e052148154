"""The older interface to gradients, in which one switch sets both recording and training."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from .. import autograd
from ..autograd import Arrays, HeadGradients, mark_variables
from ..base import _as_list
from ..ndarray import NDArray


def set_is_training(is_train: bool) -> bool:
    """Turn recording and training mode on or off, and return whether it was recording."""
    autograd.set_training(is_train)
    return autograd.set_recording(is_train)


class TrainingStateScope(autograd._RecordingStateScope):
    """Sets recording and training mode to `enter_state` inside a `with` block."""

    def __init__(self, enter_state: bool) -> None:
        super().__init__(enter_state, enter_state)


def train_section() -> TrainingStateScope:
    """A `with` block that is recorded, in training mode."""
    return TrainingStateScope(True)


def test_section() -> TrainingStateScope:
    """A `with` block that is not recorded, in prediction mode."""
    return TrainingStateScope(False)


def backward(outputs: Arrays, out_grads: HeadGradients = None, retain_graph: bool = False) -> None:
    """Fill the gradients of the marked variables, as `mxnet.autograd.backward` does."""
    autograd.backward(outputs, out_grads, retain_graph)


def compute_gradient(outputs: Arrays) -> None:
    """`backward`, with ones as the outputs' gradients."""
    backward(outputs)


def grad_and_loss(
    func: Callable[..., Arrays], argnum: int | Sequence[int] | None = None
) -> Callable[..., tuple[list[NDArray], Arrays]]:
    """Wrap `func` to return a list of gradients and its own result.

    The gradients are for the arguments at the positions `argnum`, by default all.
    """

    @functools.wraps(func)
    def differentiated(*args: Any) -> tuple[list[NDArray], Arrays]:
        variables = list(args) if argnum is None else [args[i] for i in _as_list(argnum)]
        for variable in variables:
            if not isinstance(variable, NDArray):
                raise AssertionError(f"only an NDArray has a gradient, not {variable!r}")
        gradients = [variable.zeros_like() for variable in variables]
        mark_variables(variables, gradients)
        with train_section():
            result = func(*args)
        backward(result)
        return gradients, result

    return differentiated


def grad(
    func: Callable[..., Arrays], argnum: int | Sequence[int] | None = None
) -> Callable[..., list[NDArray]]:
    """As `grad_and_loss`, but the wrapper returns only the gradients."""
    both = grad_and_loss(func, argnum)
    return functools.wraps(func)(lambda *args: both(*args)[0])
