"""Functions that give an array's elements another shape or order, or repeat them."""

from typing import Any

import numpy as onp
from _mxnet.numpy import ops

from .. import numpy as np
from ._apply import is_number, is_symbol, operand
from ._arguments import axis_size, index_array, integer, integers, is_sequence, optional_integers
from ._errors import error

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "broadcast_to",
    "copy",
    "expand_dims",
    "flip",
    "fliplr",
    "flipud",
    "moveaxis",
    "ravel",
    "repeat",
    "reshape",
    "resize",
    "roll",
    "rot90",
    "squeeze",
    "swapaxes",
    "tile",
    "transpose",
]


def copy(a: Any, out: Any = None) -> Any:
    """An array with the same elements in memory of its own."""
    return ops._np_copy(a, out=out)


def reshape(a: Any, newshape: Any, order: str = "C", out: Any = None) -> Any:
    """The elements in another shape, of which one size may be -1.

    With the order "F" they are read and placed with the first index changing fastest.
    """
    order = "C" if order in ("A", None) else order
    return ops._np_reshape(a, integers(newshape, "newshape"), order, out=out)


def ravel(x: Any, order: str = "C") -> Any:
    """The elements along one axis."""
    return reshape(x, -1, "C" if order == "K" else order)


def resize(a: Any, new_shape: Any) -> Any:
    """An array of any shape, filled with the elements over and over; zeros if there are none."""
    return ops._npi_resize(a, integers(new_shape, "new_shape"))


def transpose(a: Any, axes: Any = None) -> Any:
    """The array with its axes in the given order; by default reversed."""
    return ops._np_transpose(a, optional_integers(axes, "axes"))


def swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    """The array with two axes exchanged."""
    return ops._npi_swapaxes(a, axis1, axis2)


def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    """The array with some axes in new places. The others keep their order."""
    return ops._np_moveaxis(a, integers(source, "source"), integers(destination, "destination"))


def squeeze(a: Any, axis: Any = None, out: Any = None) -> Any:
    """The array without the given axes of size 1; by default without all of them."""
    return ops._np_squeeze(a, optional_integers(axis, "axis"), out=out)


def expand_dims(a: Any, axis: Any) -> Any:
    """The array with an axis of size 1 at each given place of the result."""
    if not is_sequence(axis):
        return ops._npi_expand_dims(a, axis)
    places = integers(axis, "axis")
    for _ in places:
        a = ops._npi_expand_dims(a, 0)
    return moveaxis(a, range(len(places)), places)


def atleast_1d(*arys: Any) -> Any:
    """Each array with at least one axis. Several give a list."""
    return ops._np_atleast_1d(*arys) if arys else []


def atleast_2d(*arys: Any) -> Any:
    """Each array with at least two axes; a vector becomes a row. Several give a list."""
    return ops._np_atleast_2d(*arys) if arys else []


def atleast_3d(*arys: Any) -> Any:
    """Each array with at least three axes: (N,) becomes (1, N, 1), and (M, N) becomes (M, N, 1)."""
    return ops._np_atleast_3d(*arys) if arys else []


def broadcast_to(array: Any, shape: Any) -> Any:
    """A copy that is broadcast to a shape. A size of -2 keeps the array's own."""
    if is_number(array):
        return np.full(shape, array)
    return ops._npi_broadcast_to(array, integers(shape, "shape"))


def flip(m: Any, axis: Any = None, out: Any = None) -> Any:
    """The elements in reverse order along the given axes; by default along all."""
    return ops._npi_flip(m, optional_integers(axis, "axis"), out=out)


def flipud(m: Any) -> Any:
    """The elements in reverse order along the first axis."""
    return flip(m, 0)


def fliplr(m: Any) -> Any:
    """The elements in reverse order along the second axis."""
    return flip(m, 1)


def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    """The array after `k` quarter turns, from the first of two axes towards the second."""
    return ops._npi_rot90(m, k, integers(axes, "axes"))


def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    """The elements moved along axes, or along the flattened array, and round its ends."""
    return ops._np_roll(a, integers(shift, "shift"), optional_integers(axis, "axis"))


def tile(A: Any, reps: Any) -> Any:
    """So many copies of the array along each axis, counted from the last."""
    return ops._npi_tile(A, integers(reps, "reps"))


def repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
    """Each slice along an axis, or each element, several times in a row.

    `repeats` is one count, or a count for each slice.
    """
    if not is_sequence(repeats):
        return ops._np_repeat(a, integer(repeats, "repeats"), axis)
    counts = integers(repeats, "repeats")
    if len(counts) == 1:
        return ops._np_repeat(a, counts[0], axis)
    if is_symbol(a):
        raise error(TypeError, "a symbol is repeated by one count, not by a count for each slice")
    lines, along = (ravel(a), 0) if axis is None else (operand(a), axis)
    size = axis_size(lines, along)
    if len(counts) != size or min(counts, default=0) < 0:
        raise error(ValueError, f"repeats must be {size} counts, none of them negative")
    places = onp.repeat(onp.arange(size), onp.array(counts, dtype=onp.int64))
    return ops._npi_take(lines, index_array(places, lines), along)
