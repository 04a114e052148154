"""Random sparse arrays to test with. They follow NumPy's global seed."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..context import Context
from ..ndarray import NDArray, sparse
from .reference import assign_each
from .tolerances import default_dtype

Modifier = Callable[[Any], Any] | None


def shuffle_csr_column_indices(csr: Any) -> None:
    """Shuffle the columns within each row of the SciPy matrix `csr`, in place."""
    for begin, end in zip(csr.indptr[:-1], csr.indptr[1:], strict=True):
        np.random.shuffle(csr.indices[begin:end])


def _uniform_places(rows: int, columns: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The number of values in each row, and their columns."""
    generator = np.random.default_rng(np.random.randint(2**31))
    places = np.sort(generator.choice(rows * columns, count, replace=False))
    return np.bincount(places // columns, minlength=rows), places % columns


def _power_law_places(rows: int, columns: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row fills its first columns: one, or twice those of the last row while values last."""
    if count < 2 * rows:
        raise ValueError(f"a power law over {rows} rows needs {2 * rows} values, not {count}")
    lengths, spare = np.ones(rows, np.int64), count - rows
    for row in range(1, rows):
        lengths[row] += min(spare, min(2 * lengths[row - 1], columns) - 1)
        spare -= lengths[row] - 1
    if spare:
        raise ValueError(f"a power law cannot place {count} values in {rows} by {columns}")
    return lengths, np.concatenate([np.arange(length) for length in lengths])


def rand_sparse_ndarray(
    shape: Sequence[int],
    stype: str,
    density: float | None = None,
    dtype: Any = None,
    distribution: str | None = None,
    data_init: float | None = None,
    rsp_indices: Any = None,
    modifier_func: Modifier = None,
    shuffle_csr_indices: bool = False,
    ctx: Context | None = None,
) -> tuple[NDArray, tuple[Any, ...]]:
    """Return a sparse array with values from 0 to 1, and its parts.

    Those are NumPy's (data, indices) for row_sparse, and NDArrays (indptr, indices, data) for csr.

    Args:
        density: The share of rows, or of a csr array's elements, that is stored; by default random.
        distribution: Where a csr array's values lie: "uniform", the default, or "powerlaw".
        data_init: A value for all that is stored.
        rsp_indices: The stored rows of a row_sparse array, in place of random ones.
        modifier_func: Is applied to each stored value.
        shuffle_csr_indices: Give the constructor each row's columns in a random order.
    """
    density = np.random.rand() if density is None else density
    allowed = {"row_sparse": ["uniform"], "csr": ["uniform", "powerlaw"]}.get(stype, [])
    if (distribution or "uniform") not in allowed or not 0 <= density <= 1:
        raise ValueError(f"cannot draw a {stype} array by {distribution} at a density of {density}")

    def draw(*sizes: int) -> np.ndarray:
        values = np.random.rand(*sizes) if data_init is None else np.full(sizes, data_init)
        return assign_each(values, modifier_func).astype(dtype or default_dtype())

    if stype == "row_sparse":
        chosen = np.flatnonzero(np.random.rand(shape[0]) < density)
        rows = chosen if rsp_indices is None else np.asarray(rsp_indices).astype(np.int64)
        values = draw(len(rows), *shape[1:])
        return sparse.row_sparse_array((values, rows), shape, ctx), (values, rows)
    place = _power_law_places if distribution == "powerlaw" else _uniform_places
    lengths, columns = place(shape[0], shape[1], round(density * shape[0] * shape[1]))
    if shuffle_csr_indices:
        row_of = np.repeat(np.arange(shape[0]), lengths)
        columns = columns[np.lexsort((np.random.rand(len(columns)), row_of))]
    parts = (draw(len(columns)), columns, np.concatenate([[0], np.cumsum(lengths)]))
    matrix: Any = sparse.csr_matrix(parts, shape, ctx)
    return matrix, (matrix.indptr, matrix.indices, matrix.data)


def create_sparse_array(
    shape: Sequence[int],
    stype: str,
    data_init: float | None = None,
    rsp_indices: Any = None,
    dtype: Any = None,
    modifier_func: Modifier = None,
    density: float = 0.5,
    shuffle_csr_indices: bool = False,
) -> NDArray:
    """Return the array of `rand_sparse_ndarray`. `rsp_indices` may be in any order."""
    rows = None if rsp_indices is None else np.sort(rsp_indices)
    return rand_sparse_ndarray(
        shape, stype, density, dtype, None, data_init, rows, modifier_func, shuffle_csr_indices
    )[0]


def create_sparse_array_zd(
    shape: Sequence[int],
    stype: str,
    density: float,
    data_init: float | None = None,
    rsp_indices: Any = None,
    dtype: Any = None,
    modifier_func: Modifier = None,
    shuffle_csr_indices: bool = False,
) -> NDArray:
    """Like `create_sparse_array`, but a row_sparse array has only the rows `rsp_indices`."""
    density = 0.0 if stype == "row_sparse" else density
    return create_sparse_array(
        shape, stype, data_init, rsp_indices, dtype, modifier_func, density, shuffle_csr_indices
    )
