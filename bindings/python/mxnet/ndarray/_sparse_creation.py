"""Functions that make sparse arrays. Their dtype is by default the source's, or else float32."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from _mxnet import _capi

from .. import _dtypes
from ..context import Context, cpu
from . import creation

if TYPE_CHECKING:
    from .ndarray import NDArray

__all__ = ["array", "csr_matrix", "empty", "row_sparse_array", "zeros"]

Shape = Sequence[int]


def zeros(
    stype: str, shape: int | Shape, ctx: Context | None = None, dtype: Any = None, **kwargs: Any
) -> NDArray:
    """An array of zeros in a storage type."""
    return creation.zeros(shape, ctx, dtype, stype, **kwargs)


def empty(stype: str, shape: int | Shape, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """An array in a storage type. A sparse one is all zeros."""
    return creation.empty(shape, ctx, dtype, stype)


def array(source_array: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """A copy of a sparse NDArray or of a SciPy sparse matrix."""
    if hasattr(source_array, "tocsr"):
        matrix = source_array.tocsr(copy=True)
        matrix.check_format()  # SciPy's next step trusts the indices
        matrix.sum_duplicates()
        return _of_parts(
            "csr", (matrix.data, matrix.indices, matrix.indptr), matrix.shape, ctx, dtype
        )
    if getattr(source_array, "stype", "default") == "default":
        raise ValueError(f"{type(source_array).__name__} is not sparse; use csr_matrix or tostype")
    return creation.array(source_array, ctx, dtype)


def csr_matrix(
    arg1: Any, shape: Shape | None = None, ctx: Context | None = None, dtype: Any = None
) -> NDArray:
    """A CSRNDArray.

    Args:
        arg1: A dense or csr array, or a SciPy matrix; or a shape, for zeros; or the parts `(data,
            indices, indptr)`; or `(data, (rows, columns))`, in which a repeated place adds up.
            Indices outside the shape, and a column that a row of the parts repeats, are refused.
        shape: By default the smallest that holds the indices.
    """
    if isinstance(arg1, tuple) and len(arg1) == 3:
        if shape is None:
            shape = (len(arg1[2]) - 1, _extent(arg1[1]))
        return _of_parts("csr", arg1, shape, ctx, dtype)
    if isinstance(arg1, tuple) and len(arg1) == 2 and isinstance(arg1[1], tuple):
        import scipy.sparse

        values, rows, columns = (np.asarray(each) for each in (arg1[0], *arg1[1]))
        dtype = _dtype_of(arg1[0], dtype)
        wide = values.astype(np.float32) if values.dtype == np.float16 else values
        places = (rows.astype(np.int64), columns.astype(np.int64))
        return array(scipy.sparse.coo_matrix((wide, places), shape=shape), ctx, dtype)
    return _of_whole("csr", arg1, shape, ctx, dtype)


def row_sparse_array(
    arg1: Any, shape: Shape | None = None, ctx: Context | None = None, dtype: Any = None
) -> NDArray:
    """A RowSparseNDArray.

    Args:
        arg1: A dense or row_sparse array; or a shape, for zeros; or the parts `(data, indices)`.
            Indices that do not ascend, or are outside the shape, are refused.
        shape: By default the smallest that holds the indices.
    """
    if not isinstance(arg1, tuple) or len(arg1) != 2 or isinstance(arg1[0], int | np.integer):
        return _of_whole("row_sparse", arg1, shape, ctx, dtype)
    if shape is None:
        shape = (_extent(arg1[1]), *np.shape(arg1[0])[1:])
    return _of_parts("row_sparse", arg1, shape, ctx, dtype)


def _dtype_of(source: Any, dtype: Any) -> Any:
    return getattr(source, "dtype", np.float32) if dtype is None else dtype


def _extent(indices: Any) -> int:
    if not len(indices):
        raise ValueError("the shape must be given where there are no indices")
    return int(np.max(np.asarray(indices))) + 1


def _as_indices(source: Any) -> Any:
    """Floats stay floats, so that the library sees a fraction."""
    if isinstance(source, _capi.ArrayHandle):
        return source
    given = np.asarray(source)
    return creation.array(given, cpu(), np.float64 if given.dtype.kind == "f" else np.int64)


def _of_parts(
    stype: str, parts: Sequence[Any], shape: Shape, ctx: Context | None, dtype: Any
) -> NDArray:
    dtype = _dtype_of(parts[0], dtype)
    values = parts[0]
    if not isinstance(values, _capi.ArrayHandle):
        values = creation.array(values, cpu(), dtype)
    return creation._sparse(stype, shape, ctx, dtype, [values, *map(_as_indices, parts[1:])])


def _of_whole(
    stype: str, source: Any, shape: Shape | None, ctx: Context | None, dtype: Any
) -> NDArray:
    if isinstance(source, tuple):
        if not all(isinstance(size, int | np.integer) for size in source):
            raise ValueError(f"a tuple of {len(source)} arrays is not the parts of a {stype} array")
        result = creation.empty(source, ctx, dtype, stype)
    else:
        result = creation.array(source, ctx, _dtypes.name_of(_dtype_of(source, dtype)))
        result = result if result.stype == stype else result.tostype(stype)
    if shape is not None and tuple(shape) != result.shape:
        raise ValueError(f"the shape {tuple(shape)} is not that of the source, {result.shape}")
    return result
