"""Plain NumPy computations from which tests build their expected values."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def assign_each(the_input: np.ndarray, function: Callable[[Any], Any] | None) -> np.ndarray:
    """Return `function` of each element of `the_input` as float64, or a copy if it is None."""
    if function is None:
        return np.array(the_input)
    return np.vectorize(function, otypes=[np.float64])(the_input)


def assign_each2(
    input1: np.ndarray, input2: np.ndarray, function: Callable[[Any, Any], Any] | None
) -> np.ndarray:
    """Like `assign_each`, for a `function` of matching elements of `input1` and `input2`."""
    if function is None:
        return np.array(input1)
    if input1.shape != input2.shape:
        raise AssertionError(f"cannot pair the elements of {input1.shape} and {input2.shape}")
    return np.vectorize(function, otypes=[np.float64])(input1, input2)


def np_reduce(
    dat: np.ndarray,
    axis: int | Sequence[int] | None,
    keepdims: bool,
    numpy_reduce_func: Callable[..., Any],
) -> Any:
    """Reduce `dat` over `axis` (None for all) with a function that takes one axis at a time.

    With `keepdims`, the reduced axes stay, with size 1.
    """
    listed = range(dat.ndim) if axis is None else np.atleast_1d(axis).tolist()
    axes = sorted(each + dat.ndim if each < 0 else each for each in listed)
    for each in reversed(axes):
        dat = numpy_reduce_func(dat, axis=each)
    return np.expand_dims(dat, tuple(axes)) if keepdims else dat


def collapse_sum_like(a: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Sum `a` down to `shape`: the gradient of broadcasting from `shape` to the shape of `a`."""
    if len(shape) > a.ndim:
        raise AssertionError(f"{tuple(shape)} does not broadcast to {a.shape}")
    if a.size == 0:
        return np.zeros(shape, a.dtype)
    padded = (1,) * (a.ndim - len(shape)) + tuple(shape)
    stretched = tuple(axis for axis, size in enumerate(padded) if size != a.shape[axis])
    return a.sum(axis=stretched).reshape(shape)
