"""Functions that put an operator's arguments in NumPy's form, or in an older one of MXNet's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from _mxnet import _capi
from _mxnet.ndarray import _functions as ops

from ..base import integer_types

if TYPE_CHECKING:
    from .ndarray import NDArray

__all__ = ["concatenate", "histogram", "moveaxis", "onehot_encode", "split_v2"]


def _distinct_axes(axes: int | Sequence[int], ndim: int, name: str) -> list[int]:
    given = np.atleast_1d(axes).tolist()
    found = [axis % ndim for axis in given if -ndim <= axis < ndim]
    if len(set(found)) != len(given):
        raise ValueError(f"{name} {axes} must name different axes of an array of {ndim}")
    return found


def moveaxis(
    tensor: NDArray, source: int | Sequence[int], destination: int | Sequence[int]
) -> NDArray:
    """A copy in which some axes have new places, and the others keep their order."""
    moved = _distinct_axes(source, tensor.ndim, "source")
    places = _distinct_axes(destination, tensor.ndim, "destination")
    if len(moved) != len(places):
        raise ValueError(f"source {source} and destination {destination} differ in length")
    arrivals = dict(zip(places, moved, strict=True))
    others = (axis for axis in range(tensor.ndim) if axis not in moved)
    order = [arrivals[place] if place in arrivals else next(others) for place in range(tensor.ndim)]
    return ops.transpose(tensor, order)


def concatenate(arrays: Sequence[NDArray], axis: int = 0, always_copy: bool = True) -> NDArray:
    """Joins arrays along an axis. Without `always_copy`, a lone array is returned itself."""
    if len(arrays) == 1 and not always_copy:
        return arrays[0]
    return ops.Concat(*(each.as_in_context(arrays[0].context) for each in arrays), dim=axis)


def split_v2(
    ary: NDArray,
    indices_or_sections: int | Sequence[int],
    axis: int = 0,
    squeeze_axis: bool = False,
) -> Any:
    """Cuts an array along an axis, into a number of equal pieces or before each of some indices."""
    if isinstance(indices_or_sections, tuple | list):
        return ops._split_v2(ary, (0, *indices_or_sections), axis, squeeze_axis)
    if not isinstance(indices_or_sections, integer_types):
        raise ValueError(f"indices_or_sections is {indices_or_sections!r}, not an int or a tuple")
    count = int(indices_or_sections)
    if count < 1 or ary.shape[axis] % count:
        raise ValueError(f"axis {axis} of {ary.shape} does not divide into {count} equal pieces")
    return ops._split_v2(ary, (), axis, squeeze_axis, count)


def onehot_encode(indices: NDArray, out: NDArray) -> NDArray:
    """Fills the matrix `out` with zeros, and a one in each row at that row's index."""
    return ops._onehot_encode(indices, out, out=out)


def histogram(a: NDArray, bins: Any = 10, range: tuple[float, float] | None = None) -> Any:
    """The number of elements in each bin, and the bins' edges.

    `bins` is an array of edges, or a number of equal bins over `range`. Without a range they
    span the data, and both results are float32; otherwise the counts are int64.
    """
    if isinstance(bins, _capi.ArrayHandle):
        return ops._histogram(a, cast("NDArray", bins))
    if not isinstance(bins, integer_types):
        raise ValueError(f"bins is {bins!r}, not an int or an NDArray")
    if range is not None:
        return ops._histogram(a, bin_cnt=int(bins), range=range)
    span = (a.min().asscalar(), a.max().asscalar())
    results = ops._histogram(a.astype(np.float64), bin_cnt=int(bins), range=span)
    return tuple(each.astype(np.float32) for each in results)
