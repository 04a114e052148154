"""Questions about index keys, for libraries that index arrays of their own as MXNet does."""

from collections.abc import Sequence
from typing import Any

import numpy as np

__all__ = [
    "check_boolean_array_dimension",
    "get_indexing_dispatch_code",
    "get_oshape_of_gather_nd_op",
    "indexing_key_expand_implicit_axes",
]

_BASIC, _ADVANCED = 0, 1
_NO_BOOLEAN = -1


def check_boolean_array_dimension(
    array_shape: Sequence[int], axis: int, bool_shape: Sequence[int]
) -> None:
    """Raises IndexError unless a mask of `bool_shape` fits the array's axes from `axis` on."""
    covered = tuple(array_shape[axis : axis + len(bool_shape)])
    if covered != tuple(bool_shape):
        raise IndexError(f"a mask of shape {bool_shape} does not fit {covered} at axis {axis}")


def indexing_key_expand_implicit_axes(
    key: Any, shape: Sequence[int]
) -> tuple[tuple[Any, ...], int]:
    """The key with `:` for each axis that it leaves out, and without its booleans.

    The second result is 1 if those are all true, 0 if any is false, and -1 if there are none.
    """
    given = key if isinstance(key, tuple) else (key,)
    booleans = [item for item in given if isinstance(item, bool)]
    items = [item for item in given if not isinstance(item, bool)]
    ellipses = [place for place, item in enumerate(items) if item is ...]
    if len(ellipses) > 1:
        raise IndexError("a key may have only one ellipsis")
    gap = ellipses[0] if ellipses else len(items)
    named = sum(item is not None and item is not ... for item in items)
    items[gap : gap + 1] = [slice(None)] * (len(shape) - named)
    return tuple(items), int(all(booleans)) if booleans else _NO_BOOLEAN


def get_indexing_dispatch_code(key: tuple[Any, ...]) -> int:
    """0 for a key of integers, slices and None; 1 for one that has an array or a sequence."""
    if not isinstance(key, tuple):
        raise AssertionError(f"the key must be a tuple, not {key!r}")
    for item in key:
        if item is None or isinstance(item, int | np.integer | slice):
            continue
        if isinstance(item, list | tuple | range) or hasattr(item, "shape"):
            return _ADVANCED
        raise ValueError(f"an array cannot be indexed by {item!r}")
    return _BASIC


def get_oshape_of_gather_nd_op(dshape: Sequence[int], ishape: Sequence[int]) -> tuple[int, ...]:
    """The shape that `gather_nd` gives for data of `dshape` and indices of `ishape`."""
    return (*ishape[1:], *dshape[ishape[0] :])
