"""Functions that make arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from _mxnet import _capi

from .. import _dtypes
from ..base import integer_types
from ..context import Context, current_context
from .ndarray import NDArray, require_dense

__all__ = ["array", "empty"]


def empty(
    shape: int | Sequence[int],
    ctx: Context | None = None,
    dtype: Any = None,
    stype: str | None = None,
) -> NDArray:
    """An array whose elements are not set. The default dtype is float32."""
    require_dense(stype)
    device = ctx or current_context()
    sizes: Any = (shape,) if isinstance(shape, integer_types) else shape
    return _capi.array_new(sizes, _dtypes.code_of(dtype), device.device_typeid, device.device_id)


def array(source_array: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """A copy of an NDArray, a NumPy array or nested lists.

    The default dtype is that of an NDArray, and float32 for anything else.
    """
    if isinstance(source_array, NDArray):
        result = empty(source_array.shape, ctx, source_array.dtype if dtype is None else dtype)
        return source_array.copyto(result)
    wanted = _dtypes.to_numpy(dtype)
    if wanted == _dtypes.BFLOAT16 and getattr(source_array, "dtype", None) != wanted:
        return array(source_array, ctx).astype(wanted)
    values = np.asarray(source_array, wanted, order="C")
    result = empty(values.shape or (() if _capi.np_shape() else (1,)), ctx, wanted)
    _capi.array_write(result, values)
    return result
