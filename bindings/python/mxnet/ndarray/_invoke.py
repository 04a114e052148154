"""What the generated operator functions call."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _dtypes
from ..base import MXNetError, _Null
from ..context import Context, current_context


def plain(value: Any) -> Any:
    """A parameter's value as None, a number, a string or a tuple of those."""
    if value is None or value is _Null or isinstance(value, bool | int | float | str):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple | range):
        return tuple(plain(item) for item in value)
    if isinstance(value, type | np.dtype):
        return _dtypes.name_of(value)
    return repr(value)  # a Context; the library refuses anything else, and names the parameter


def current_device(ctx: Context | str | None) -> str:
    return str(current_context() if ctx is None or ctx is _Null else ctx)


def refuse(function: Callable[..., Any], kwargs: dict[str, Any]) -> None:
    """Raises for keywords that an operator does not have, except a symbol's attributes."""
    if unknown := [key for key in kwargs if key != "attr" and not key[:2] == key[-2:] == "__"]:
        known = ", ".join(list(inspect.signature(function).parameters)[:-1])
        raise MXNetError(f"{function.__name__} has no parameter {unknown[0]!r}; it takes {known}")
