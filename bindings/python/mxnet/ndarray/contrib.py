"""The operators whose full names start with `_contrib_`, and tests for special values."""

from _mxnet.ndarray.contrib import *  # noqa: F403

from ._candidates import *  # noqa: F403
from ._control_flow import *  # noqa: F403
from ._updates import *  # noqa: F403
from .ndarray import NDArray


def isnan(data: NDArray) -> NDArray:
    """1 where the element is NaN and 0 elsewhere, in the input's dtype."""
    return data != data


def isinf(data: NDArray) -> NDArray:
    """1 where the element is infinite and 0 elsewhere, in the input's dtype."""
    return (1 - isfinite(data)) - isnan(data)


def isfinite(data: NDArray) -> NDArray:
    """1 where the element is neither infinite nor NaN and 0 elsewhere, in the input's dtype."""
    return data - data == 0
