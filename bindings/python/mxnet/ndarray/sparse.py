"""Sparse arrays, the functions that make them, and the operators that have a sparse form."""

from __future__ import annotations

import builtins
from typing import Any, NoReturn

import numpy as np
from _mxnet import _capi
from _mxnet.ndarray import _functions as ops
from _mxnet.ndarray.sparse import *  # noqa: F403
from _mxnet.ndarray.sparse import retain

from .. import _dtypes
from ..base import NotSupportedForSparseNDArray, _error_for, _Null, integer_types, numeric_types
from . import arithmetic, indexing
from ._invoke import plain
from ._sparse_creation import *  # noqa: F403
from .ndarray import NDArray

_VALUES, _INDICES, _INDPTR = range(3)


def _alike(lhs: Any, rhs: Any) -> bool:
    return isinstance(lhs, NDArray) and isinstance(rhs, NDArray) and lhs.shape == rhs.shape


def add(lhs: Any, rhs: Any) -> Any:
    """The sum of arrays or numbers. Arrays of one shape and storage type keep that type."""
    return ops.elemwise_add(lhs, rhs) if _alike(lhs, rhs) else arithmetic.add(lhs, rhs)


def subtract(lhs: Any, rhs: Any) -> Any:
    """The difference, with the storage type that `add` gives."""
    return ops.elemwise_sub(lhs, rhs) if _alike(lhs, rhs) else arithmetic.subtract(lhs, rhs)


def multiply(lhs: Any, rhs: Any) -> Any:
    """The product. That of a sparse array and a dense one of its shape is sparse."""
    return ops.elemwise_mul(lhs, rhs) if _alike(lhs, rhs) else arithmetic.multiply(lhs, rhs)


def divide(lhs: Any, rhs: Any) -> Any:
    """The quotient. It is dense for arrays of one shape."""
    return ops.elemwise_div(lhs, rhs) if _alike(lhs, rhs) else arithmetic.divide(lhs, rhs)


def _sparse_operator(name: str, operator: Any, in_place: bool = False) -> Any:
    """A method that takes the sparse form of an operator if the shapes are equal."""
    general = getattr(NDArray, name)

    def method(self: NDArray, other: Any) -> Any:
        if _alike(self, other):
            return operator(self, other, out=self if in_place else None)
        return general(self, other)

    return method


class BaseSparseNDArray(NDArray):
    """What the sparse arrays share. They have no views, and are only ever written whole."""

    __slots__ = ()
    _aux_parts: tuple[int, ...] = ()  # in the order of MXNet's index arrays

    __add__ = _sparse_operator("__add__", ops.elemwise_add)
    __sub__ = _sparse_operator("__sub__", ops.elemwise_sub)
    __mul__ = _sparse_operator("__mul__", ops.elemwise_mul)
    __iadd__ = _sparse_operator("__iadd__", ops.elemwise_add, in_place=True)
    __isub__ = _sparse_operator("__isub__", ops.elemwise_sub, in_place=True)
    __imul__ = _sparse_operator("__imul__", ops.elemwise_mul, in_place=True)

    def __repr__(self) -> str:
        return f"\n<{type(self).__name__} {'x'.join(map(str, self.shape))} @{self.context}>"

    def __setitem__(self, key: Any, value: Any) -> None:
        if not (isinstance(key, builtins.slice) and key == builtins.slice(None)):
            raise ValueError(f"a {type(self).__name__} is assigned whole, by [:], not at {key!r}")
        if isinstance(value, numeric_types) and value == 0:
            ops.zeros_like(self, out=self)
        else:
            indexing.write(self, key, value)

    @property
    def data(self) -> NDArray:
        """A copy of the stored values."""
        return _capi.sparse_part(self, _VALUES)

    @property
    def indices(self) -> NDArray:
        """A copy of the stored rows' numbers, or of a csr array's columns, as int64."""
        return _capi.sparse_part(self, _INDICES)

    def _data(self) -> NDArray:
        return self.data

    def _aux_data(self, i: int) -> NDArray:
        return _capi.sparse_part(self, self._aux_parts[i])

    def _aux_type(self, i: int) -> Any:
        return self._aux_types[i]

    @property
    def _aux_types(self) -> list[Any]:
        return [np.int64] * self._num_aux

    @property
    def _num_aux(self) -> int:
        return len(self._aux_parts)

    def check_format(self, full_check: bool = True) -> None:
        """Raises MXNetError unless the indices are sound. `full_check` is a hint."""
        _capi.sparse_check(self)

    def astype(self, dtype: Any, copy: bool = True) -> NDArray:
        """The array in another dtype and the same storage type."""
        if not copy and _dtypes.code_of(dtype) == _capi.array_dtype(self):
            return self
        return ops._converted(self, self.stype, _dtypes.name_of(dtype))

    def reshape(self, *shape: Any, **kwargs: Any) -> NoReturn:
        """Raises NotSupportedForSparseNDArray."""
        raise NotSupportedForSparseNDArray(self.reshape, None)


class CSRNDArray(BaseSparseNDArray):
    """A matrix in compressed sparse rows. Make one with `csr_matrix`.

    Row i has the values `data[indptr[i]:indptr[i + 1]]`, in the ascending columns that the same
    part of `indices` gives.
    """

    __slots__ = ()
    stype = "csr"
    _aux_parts = (_INDPTR, _INDICES)

    def __reduce__(self) -> tuple[Any, ...]:
        return CSRNDArray, (None,), self.__getstate__()

    @property
    def indptr(self) -> NDArray:
        """A copy of where each row starts among the values, and where the last one ends."""
        return _capi.sparse_part(self, _INDPTR)

    def __getitem__(self, key: Any) -> NDArray:
        """A copy of one row, as a matrix, or of consecutive rows."""
        rows = range(self.shape[0])
        if isinstance(key, integer_types):
            if not -len(rows) <= key < len(rows):
                raise IndexError(f"row {key} is outside a matrix of shape {self.shape}")
            return ops.slice(self, rows[key], rows[key] + 1)
        if not isinstance(key, builtins.slice) or key.step not in (None, 1):
            raise ValueError(f"a CSRNDArray is indexed by a row or consecutive rows, not {key!r}")
        if key.start is None and key.stop is None:
            return self
        return ops.slice(self, (key.start,), (key.stop,))

    def asscipy(self) -> Any:
        """A copy, as a `scipy.sparse.csr_matrix`."""
        import scipy.sparse

        parts = tuple(part.asnumpy() for part in (self.data, self.indices, self.indptr))
        return scipy.sparse.csr_matrix(parts, shape=self.shape)


class RowSparseNDArray(BaseSparseNDArray):
    """An array of which only some rows are stored. Make one with `row_sparse_array`.

    Row `indices[k]` is `data[k]`, the indices ascend, and the other rows are zero.
    """

    __slots__ = ()
    stype = "row_sparse"
    _aux_parts = (_INDICES,)
    retain = retain

    def __reduce__(self) -> tuple[Any, ...]:
        return RowSparseNDArray, (None,), self.__getstate__()

    def __getitem__(self, key: Any) -> NDArray:
        if not (isinstance(key, builtins.slice) and key == builtins.slice(None)):
            raise ValueError(f"a RowSparseNDArray is indexed only by [:], not {key!r}; use retain")
        return self


_capi.connect(NDArray, _Null, plain, _error_for, (RowSparseNDArray, CSRNDArray))
