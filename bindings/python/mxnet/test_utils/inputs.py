"""Shapes and arrays to test with. The random ones follow NumPy's global seed."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import ndarray as nd
from ..context import Context
from ..ndarray import NDArray
from .sparse_inputs import rand_sparse_ndarray
from .tolerances import default_dtype


def rand_shape_nd(num_dim: int, dim: int = 10, allow_zero_size: bool = False) -> tuple[int, ...]:
    """Return `num_dim` random sizes up to `dim`, from 1 or, with `allow_zero_size`, from 0."""
    return _rand_shape([dim] * num_dim, allow_zero_size)


def rand_shape_2d(dim0: int = 10, dim1: int = 10, allow_zero_size: bool = False) -> tuple[int, ...]:
    """Like `rand_shape_nd`, for two axes with the largest sizes `dim0` and `dim1`."""
    return _rand_shape([dim0, dim1], allow_zero_size)


def rand_shape_3d(
    dim0: int = 10, dim1: int = 10, dim2: int = 10, allow_zero_size: bool = False
) -> tuple[int, ...]:
    """Like `rand_shape_nd`, for three axes with the largest sizes `dim0`, `dim1` and `dim2`."""
    return _rand_shape([dim0, dim1, dim2], allow_zero_size)


def _rand_shape(limits: Sequence[int], allow_zero_size: bool) -> tuple[int, ...]:
    return tuple(np.random.randint(0 if allow_zero_size else 1, limit + 1) for limit in limits)


def rand_coord_2d(x_low: int, x_high: int, y_low: int, y_high: int) -> tuple[int, int]:
    """Return random integers (x, y), each from its low bound to just under its high one."""
    return np.random.randint(x_low, x_high), np.random.randint(y_low, y_high)


def random_arrays(*shapes: Sequence[int]) -> Any:
    """Return a standard normal float32 NumPy array of each shape: a list, unless there is one."""
    arrays: list[np.ndarray] = [
        np.asarray(np.random.standard_normal(shape), default_dtype()) for shape in shapes
    ]
    return arrays[0] if len(arrays) == 1 else arrays


def random_uniform_arrays(
    *shapes: Sequence[int], low: float = 0.0, high: float = 1.0, dtype: DTypeLike = np.float32
) -> list[np.ndarray]:
    """Return a list of NumPy arrays of `shapes` and `dtype`, uniform between `low` and `high`."""
    return [np.asarray(np.random.uniform(low, high, shape), dtype) for shape in shapes]


def random_sample(population: Sequence[Any], k: int) -> list[Any]:
    """Return `k` members of `population`, drawn without replacement."""
    if not 0 <= k <= len(population):
        raise AssertionError(f"cannot draw {k} of {len(population)}")
    return [population[index] for index in np.random.permutation(len(population))[:k]]


def rand_ndarray(
    shape: Sequence[int],
    stype: str = "default",
    density: float | None = None,
    dtype: Any = None,
    modifier_func: Callable[[Any], Any] | None = None,
    shuffle_csr_indices: bool = False,
    distribution: str | None = None,
    ctx: Context | None = None,
) -> NDArray:
    """Return a standard normal NDArray of `shape` and `dtype` on the device `ctx`.

    For a sparse `stype` it is the array of `rand_sparse_ndarray`, which takes the other arguments.
    As in MXNet, they have no bearing on a dense array.
    """
    if stype != "default":
        return rand_sparse_ndarray(
            shape,
            stype,
            density,
            dtype,
            distribution,
            None,
            None,
            modifier_func,
            shuffle_csr_indices,
            ctx,
        )[0]
    return nd.array(random_arrays(shape), ctx=ctx, dtype=dtype or default_dtype())


def create_vector(size: int, dtype: Any = np.int64) -> NDArray:
    """Return the NDArray 0, 1, ... `size` - 1, in `dtype`."""
    return nd.arange(0, size, dtype=dtype)


def create_2d_tensor(rows: int, columns: int, dtype: Any = np.int64) -> NDArray:
    """Return an NDArray of `rows` by `columns` in `dtype`, in which each row holds its index."""
    return nd.broadcast_to(create_vector(rows, dtype).reshape((rows, 1)), shape=(rows, columns))


def get_identity_mat(size: int) -> NDArray:
    """Return the identity matrix with `size` rows."""
    return nd.eye(size)


def get_identity_mat_batch(size: int) -> NDArray:
    """Return two identity matrices, as an NDArray of shape (2, `size`, `size`)."""
    return nd.stack(nd.eye(size), nd.eye(size))


def new_orthonormal_matrix_2d(n: int) -> np.ndarray:
    """Return a random orthonormal matrix with `n` rows."""
    return np.linalg.qr(np.random.standard_normal((n, n)))[0]


def _rand_eigenvalues(n: int) -> np.ndarray:
    return np.random.uniform(1, 10, n) * np.random.choice([-1, 1], n)


def new_sym_matrix_with_real_eigvals_2d(n: int) -> np.ndarray:
    """Return a random symmetric matrix with `n` rows, whose eigenvalues have sizes from 1 to 10."""
    basis = new_orthonormal_matrix_2d(n)
    matrix = basis * _rand_eigenvalues(n) @ basis.T
    return (matrix + matrix.T) / 2  # symmetric to the last bit


def new_matrix_with_real_eigvals_2d(n: int) -> np.ndarray:
    """Return a random matrix with `n` rows, whose eigenvalues are real, of sizes from 1 to 10."""
    # Singular values from 1 to 2 keep the eigenvectors well conditioned.
    basis = new_orthonormal_matrix_2d(n) * np.random.uniform(1, 2, n) @ new_orthonormal_matrix_2d(n)
    return basis * _rand_eigenvalues(n) @ np.linalg.inv(basis)


def new_matrix_with_real_eigvals_nd(shape: Sequence[int]) -> np.ndarray:
    """Return an array of `shape` (..., n, n) full of `new_matrix_with_real_eigvals_2d`."""
    return _batch_of(new_matrix_with_real_eigvals_2d, shape)


def new_sym_matrix_with_real_eigvals_nd(shape: Sequence[int]) -> np.ndarray:
    """Return an array of `shape` (..., n, n) full of `new_sym_matrix_with_real_eigvals_2d`."""
    return _batch_of(new_sym_matrix_with_real_eigvals_2d, shape)


def _batch_of(make_matrix: Callable[[int], np.ndarray], shape: Sequence[int]) -> np.ndarray:
    return np.reshape([make_matrix(shape[-1]) for _ in range(math.prod(shape[:-2]))], shape)
