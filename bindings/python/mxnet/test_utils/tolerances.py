"""How close two results must be, by dtype."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

# One bound, bounds by dtype, or None for the default.
Tolerance: TypeAlias = float | Mapping[np.dtype, float] | None

_EXACT_DTYPES = ("bool", "int8", "uint8", "int32", "uint32", "int64", "uint64")
_FLOAT64 = np.dtype(np.float64)


def _by_float_dtype(*values: float) -> dict[np.dtype, float]:
    return dict(zip(map(np.dtype, ("float16", "float32", "float64")), values, strict=True))


def _exact() -> dict[np.dtype, float]:
    return dict.fromkeys(map(np.dtype, _EXACT_DTYPES), 0)


def default_dtype() -> type:
    """Return the dtype in which checks run unless told otherwise."""
    return np.float32


def default_rtols() -> dict[np.dtype, float]:
    """Return the relative tolerance of each dtype."""
    return _by_float_dtype(1e-2, 1e-4, 1e-5) | _exact()


def default_atols() -> dict[np.dtype, float]:
    """Return the absolute tolerance of each dtype."""
    return _by_float_dtype(1e-1, 1e-3, 1e-20) | _exact()


def default_numeric_eps() -> dict[np.dtype, float]:
    """Return each dtype's step for finite differences: a power of two, to add without rounding."""
    return _by_float_dtype(2**-6, 2**-9, 2**-14)


def effective_dtype(dat: Any) -> np.dtype:
    """Return the dtype whose precision the array or number `dat` has."""
    return np.dtype(dat.dtype) if hasattr(dat, "dtype") else np.asarray(dat).dtype


def get_tolerance(dat: Any, tol: Tolerance, default_tol: Mapping[np.dtype, float]) -> float:
    """Return `tol` if it is a number, else the entry for `dat`'s dtype in it or `default_tol`."""
    if tol is not None and not isinstance(tol, Mapping):
        return tol
    return {**default_tol, **(tol or {})}[effective_dtype(dat)]


def get_tols(x: Any, y: Any, rtol: Tolerance, atol: Tolerance) -> tuple[float, float]:
    """Resolve `rtol` and `atol` for comparing `x` with `y`. The less precise of them decides."""
    return (
        max(get_tolerance(side, rtol, default_rtols()) for side in (x, y)),
        max(get_tolerance(side, atol, default_atols()) for side in (x, y)),
    )


def get_atol(atol: float | None = None, dtype: DTypeLike = _FLOAT64) -> float:
    """Return `atol`, or if it is None the absolute tolerance of `dtype`."""
    return default_atols()[np.dtype(dtype)] if atol is None else atol


def get_rtol(rtol: float | None = None, dtype: DTypeLike = _FLOAT64) -> float:
    """Return `rtol`, or if it is None the relative tolerance of `dtype`."""
    return default_rtols()[np.dtype(dtype)] if rtol is None else rtol


def get_etol(etol: float | None = None) -> float:
    """Return `etol`, the share of elements that may differ, or 0 if it is None."""
    return etol or 0
