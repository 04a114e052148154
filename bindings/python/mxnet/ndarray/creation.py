"""Functions that make arrays. Their default dtype is float32."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from _mxnet import _capi
from _mxnet.ndarray import _functions as ops

from .. import _dtypes, _stypes
from ..base import integer_types
from ..context import Context, current_context

if TYPE_CHECKING:
    from .ndarray import NDArray

__all__ = ["arange", "array", "empty", "eye", "full", "linspace", "ones", "zeros"]


def _sizes(shape: int | Sequence[int]) -> Any:
    return (shape,) if isinstance(shape, integer_types) else shape


def _sparse(
    stype: str, shape: int | Sequence[int], ctx: Context | None, dtype: Any, parts: Sequence[Any]
) -> NDArray:
    device = ctx or current_context()
    place = device.device_typeid, device.device_id
    return _capi.sparse_new(
        _sizes(shape), _dtypes.code_of(dtype), *place, _stypes.code_of(stype), parts
    )


def _dtype_name(dtype: Any, out: NDArray | None = None) -> str:
    return _dtypes.name_of(dtype if out is None else out.dtype)


def empty(
    shape: int | Sequence[int],
    ctx: Context | None = None,
    dtype: Any = None,
    stype: str | None = None,
) -> NDArray:
    """An array whose elements are not set. A sparse one is all zeros."""
    if stype is not None and stype != "default":
        return _sparse(stype, shape, ctx, dtype, ())
    device = ctx or current_context()
    return _capi.array_new(
        _sizes(shape), _dtypes.code_of(dtype), device.device_typeid, device.device_id
    )


def array(source_array: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """A copy of an NDArray, a NumPy array, nested lists or a SciPy sparse matrix.

    A sparse source gives a sparse array. The default dtype is that of an NDArray or a SciPy matrix,
    and float32 for anything else.
    """
    if isinstance(source_array, _capi.ArrayHandle):
        source: Any = source_array
        dtype = source.dtype if dtype is None else dtype
        return source.copyto(empty(source.shape, ctx, dtype, source.stype))
    if hasattr(source_array, "tocsr"):
        from ._sparse_creation import array as from_scipy  # which imports this module

        return from_scipy(source_array, ctx, dtype)
    wanted = _dtypes.to_numpy(dtype)
    if wanted == _dtypes.BFLOAT16 and getattr(source_array, "dtype", None) != wanted:
        return array(source_array, ctx).astype(wanted)
    try:
        values = np.asarray(source_array, wanted, order="C")
    except ValueError as error:
        raise TypeError(f"this {type(source_array).__name__} is not an array: {error}") from None
    result = empty(values.shape, ctx, wanted)
    _capi.array_write(result, values)
    return result


def zeros(
    shape: int | Sequence[int],
    ctx: Context | None = None,
    dtype: Any = None,
    stype: str | None = None,
    **kwargs: Any,
) -> NDArray:
    """An array of zeros. With `out`, that array is filled and keeps its dtype."""
    if stype is not None and stype != "default":
        result = empty(shape, ctx, _dtype_name(dtype, kwargs.get("out")), stype)
        return ops._copy(result, **kwargs) if kwargs else result
    return ops._zeros(shape, ctx, _dtype_name(dtype, kwargs.get("out")), **kwargs)


def ones(
    shape: int | Sequence[int], ctx: Context | None = None, dtype: Any = None, **kwargs: Any
) -> NDArray:
    """An array of ones. With `out`, that array is filled and keeps its dtype."""
    return ops._ones(shape, ctx, _dtype_name(dtype, kwargs.get("out")), **kwargs)


def full(
    shape: int | Sequence[int],
    val: Any,
    ctx: Context | None = None,
    dtype: Any = np.float32,
    out: NDArray | None = None,
) -> NDArray:
    """An array filled with `val`, a number or an array that broadcasts to the shape."""
    result = ops._zeros(shape, ctx, _dtype_name(dtype)) if out is None else out
    result[:] = val
    return result


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: bool | None = None,
    ctx: Context | None = None,
    dtype: Any = np.float32,
) -> NDArray:
    """Evenly spaced numbers before `stop`, each `repeat` times; from 0 to `start` without `stop`.

    `infer_range` concerns symbols: an array has no graph to infer from.
    """
    return ops._arange(start, stop, step, repeat, False, ctx, _dtype_name(dtype))


def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    ctx: Context | None = None,
    dtype: Any = np.float32,
) -> NDArray:
    """`num` evenly spaced numbers from `start`; with `endpoint`, the last is `stop`."""
    return ops._linspace(start, stop, num, endpoint, ctx, _dtype_name(dtype))


def eye(
    N: int, M: int = 0, k: int = 0, ctx: Context | None = None, dtype: Any = None, **kwargs: Any
) -> NDArray:
    """A matrix of N rows and M columns (N for 0), with ones on the k-th diagonal above the main."""
    return ops._eye(N, M, k, ctx, _dtype_name(dtype, kwargs.get("out")), **kwargs)
