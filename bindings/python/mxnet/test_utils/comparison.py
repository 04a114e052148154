"""Comparisons of arrays, which may be NDArrays, NumPy arrays or numbers.

`a` is close to `b` where `|a - b| <= atol + rtol * |b|`. A tolerance is a number, a dict by dtype,
or None for the dtype's default.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..ndarray import NDArray
from ..symbol import Symbol
from .tolerances import Tolerance, get_etol, get_tols


def to_numpy(value: Any) -> np.ndarray:
    """Return `value` as a NumPy array."""
    return value.asnumpy() if isinstance(value, NDArray) else np.asarray(value)


def _differing(
    a: np.ndarray, b: np.ndarray, rtol: float, atol: float, equal_nan: bool
) -> np.ndarray:
    if rtol == atol == 0 and a.dtype.kind in "biu" and b.dtype.kind in "biu":
        return np.asarray(a != b)  # isclose would round large integers through floats
    return ~np.asarray(np.isclose(a, b, rtol, atol, equal_nan))


def same(a: Any, b: Any) -> bool:
    """Tell whether `a` and `b` have the same shape and exactly the same values."""
    return np.array_equal(to_numpy(a), to_numpy(b))


def checkShapes(a: Any, b: Any) -> None:
    """Raise AssertionError unless the arrays `a` and `b` have the same shape."""
    if a.shape != b.shape:
        raise AssertionError(f"the shapes {a.shape} and {b.shape} differ")


def almost_equal(
    a: Any,
    b: Any,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    equal_nan: bool = False,
    use_broadcast: bool = True,
) -> bool:
    """Tell whether `a` is close to `b` everywhere. See `assert_almost_equal` for the arguments."""
    a, b = to_numpy(a), to_numpy(b)
    if not use_broadcast:
        checkShapes(a, b)
    return not _differing(a, b, *get_tols(a, b, rtol, atol), equal_nan).any()


def locationError(
    a: Any, b: Any, index: tuple[int, ...], names: Sequence[str], maxError: bool = False
) -> str:
    """Describe the elements of `a` and `b`, called `names`, at `index`; `maxError` if the worst."""
    place = "worst at" if maxError else "at"
    return f"{place} {index}: {names[0]}={a[index]!s}, {names[1]}={b[index]!s}"


def assert_almost_equal(
    a: Any,
    b: Any,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    names: Sequence[str] = ("a", "b"),
    equal_nan: bool = False,
    use_broadcast: bool = True,
    mismatches: tuple[int, int] = (10, 10),
) -> None:
    """Raise AssertionError unless `|a - b| <= atol + rtol * |b|` everywhere.

    Args:
        a: The result.
        b: What it should be.
        rtol: The relative tolerance: a number, a dict by dtype, or None for the dtype's default.
        atol: The absolute tolerance, likewise.
        names: What the message calls `a` and `b`.
        equal_nan: Count NaN as equal to NaN.
        use_broadcast: Allow shapes that differ but broadcast.
        mismatches: The message lists as many of the worst elements as the first of these numbers.
            The second is a limit on searching, of no use here, where all are counted.
    """
    a, b = to_numpy(a), to_numpy(b)
    if not use_broadcast:
        checkShapes(a, b)
    assert_almost_equal_with_err(a, b, rtol, atol, 0, names, equal_nan, mismatches)


def assert_almost_equal_with_err(
    a: Any,
    b: Any,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    etol: float | None = None,
    names: Sequence[str] = ("a", "b"),
    equal_nan: bool = False,
    mismatches: tuple[int, int] = (10, 10),
) -> None:
    """Like `assert_almost_equal`, but allow the share `etol` of the elements to differ."""
    a, b = np.broadcast_arrays(to_numpy(a), to_numpy(b))
    rtol, atol = get_tols(a, b, rtol, atol)
    differing = _differing(a, b, rtol, atol, equal_nan)
    count = np.count_nonzero(differing)
    if count <= get_etol(etol) * differing.size:
        return
    wide_a, wide_b = a[differing].astype(np.float64), b[differing].astype(np.float64)
    with np.errstate(all="ignore"):
        excess = np.abs(wide_a - wide_b) / (atol + rtol * np.abs(wide_b))
    worst = np.argwhere(differing)[np.argsort(excess)[::-1][: mismatches[0]]]
    lines = [f"{count} of {differing.size} elements differ beyond rtol={rtol}, atol={atol}"]
    for rank, index in enumerate(worst.tolist()):
        lines.append(locationError(a, b, tuple(index), names, maxError=rank == 0))
    raise AssertionError("\n  ".join(lines))


def assert_allclose(
    a: Any, b: Any, rtol: Tolerance = 1e-07, atol: Tolerance = 0, equal_nan: bool = True
) -> None:
    """`assert_almost_equal`, with the defaults of NumPy's function of this name."""
    assert_almost_equal(a, b, rtol, atol, equal_nan=equal_nan)


def assert_almost_equal_ignore_nan(
    a: Any,
    b: Any,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    names: Sequence[str] = ("a", "b"),
) -> None:
    """Like `assert_almost_equal`, but pass over the places where either side is NaN."""
    a, b = to_numpy(a), to_numpy(b)
    skipped = np.isnan(a) | np.isnan(b)
    assert_almost_equal(np.where(skipped, 0, a), np.where(skipped, 0, b), rtol, atol, names)


def compare_ndarray_tuple(t1: Any, t2: Any, rtol: Tolerance = None, atol: Tolerance = None) -> None:
    """Assert that two arrays, or nested tuples of them, are close. None matches anything."""
    if t1 is None or t2 is None:
        return
    if isinstance(t1, tuple):
        for first, second in zip(t1, t2, strict=False):
            compare_ndarray_tuple(first, second, rtol, atol)
    else:
        assert_almost_equal(t1, t2, rtol, atol)


def same_array(array1: NDArray, array2: NDArray) -> bool:
    """Tell whether two NDArrays are the same memory, by writing to one and then restoring it."""
    original = array1.copy()
    shared = True
    for probe in (0, 1):
        array1[:] = probe
        shared = shared and same(array1, array2)
    array1[:] = original
    return shared


def same_symbol_structure(sym1: Symbol, sym2: Symbol) -> bool:
    """Tell whether two symbols have the same operators in the same order, whatever their names."""
    first, second = ([node["op"] for node in json.loads(s.tojson())["nodes"]] for s in (sym1, sym2))
    return first == second
