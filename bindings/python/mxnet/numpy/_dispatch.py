"""NumPy's dispatch protocols, through which `numpy.sum(array)` reaches `mx.np.sum`."""

import functools
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as onp

from .. import numpy as np
from ..numpy_dispatch_protocol import _NUMPY_ARRAY_FUNCTION_LIST, _NUMPY_ARRAY_UFUNC_LIST
from . import fallback
from ._apply import Array

_TUPLES_SINCE_NUMPY_2 = {"atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "meshgrid"}


@functools.cache
def _own_names() -> dict[Callable[..., Any], str]:
    names = _NUMPY_ARRAY_FUNCTION_LIST + _NUMPY_ARRAY_UFUNC_LIST
    return {attrgetter(name)(onp): name for name in names}


def array_function(
    self: Any, func: Callable[..., Any], types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if not all(issubclass(kind, Array | onp.ndarray) for kind in types):
        return NotImplemented
    if func not in _own_names() or isinstance(kwargs.get("out"), onp.ndarray):
        return fallback.call(func, args, kwargs)
    name = _own_names()[func]
    result = attrgetter(name)(np)(*args, **kwargs)
    gives_several = name in _TUPLES_SINCE_NUMPY_2 and isinstance(result, list)
    return type(onp.broadcast_arrays(0))(result) if gives_several else result


def array_ufunc(self: Any, ufunc: onp.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    if method != "__call__":
        return fallback.call(getattr(ufunc, method), inputs, kwargs)
    out = kwargs.get("out", (None,))[0]
    if ufunc not in _own_names() or kwargs.keys() - {"out"} or not isinstance(out, Array | None):
        return fallback.call(ufunc, inputs, kwargs)
    # NumPy's comparisons hand over their own scalars as arrays.
    operands = [x[()] if type(x) is onp.ndarray and not x.shape else x for x in inputs]
    return getattr(np, _own_names()[ufunc])(*operands, out=out)
