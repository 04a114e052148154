"""Grids of coordinates."""

from typing import Any

from ._errors import error
from ._rearranging import reshape
from .stride_tricks import broadcast_arrays

__all__ = ["meshgrid"]


def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> list[Any]:
    """For each vector of coordinates, an array that holds them at every point of their grid.

    With the indexing "ij" each vector runs along the axis of its place; "xy" exchanges the first
    two. With `sparse` the other axes have size 1. `copy` is only a hint: results are always copies.
    """
    if indexing not in ("xy", "ij"):
        raise error(ValueError, f"indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    lines = [
        reshape(values, [-1 if other == axis else 1 for other in range(len(xi))])
        for values, axis in zip(xi, axes, strict=True)
    ]
    return lines if sparse else broadcast_arrays(*lines)
