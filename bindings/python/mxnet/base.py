"""Errors and small utilities that the whole package shares."""

import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

string_types = (str,)
integer_types = (int, np.integer)
numeric_types = (float, int, np.generic)


class MXNetError(RuntimeError):
    """An error that the library reports."""


class NotImplementedForSymbol(MXNetError):
    """A method of NDArray was called on a Symbol, as happens in a hybridized block."""

    def __init__(self, function: Callable[..., Any], alias: str | None, *args: Any) -> None:
        operator = f" (the operator {alias})" if alias else ""
        super().__init__(f"{function.__name__}{operator} works on an NDArray, not on a Symbol")
        self.function, self.alias = function.__name__, alias


class _NullType:
    """The default of an operator's parameters: the operator then uses its own."""

    def __repr__(self) -> str:
        return "_Null"

    def __reduce__(self) -> str:
        return "_Null"


_Null: Any = _NullType()

_BUILTIN_ERRORS = {
    kind.__name__: kind
    for kind in (ValueError, TypeError, IndexError, AttributeError, NotImplementedError)
}


@functools.cache
def _also_mxnet_error(kind: type[Exception]) -> type[MXNetError]:
    def reduce(error: Exception) -> tuple[Any, ...]:
        return _error_for, (f"{kind.__name__}: {error}",)

    bases = (kind, MXNetError)
    return type(kind.__name__, bases, {"__module__": __name__, "__reduce__": reduce})


def _error_for(message: str) -> MXNetError:
    """The exception for a message of the library. "ValueError: ..." is a ValueError as well."""
    prefix, _, rest = message.partition(": ")
    if prefix in _BUILTIN_ERRORS:
        return _also_mxnet_error(_BUILTIN_ERRORS[prefix])(rest)
    return MXNetError(message)


def _as_list(obj: Any) -> Any:
    return obj if isinstance(obj, list | tuple) else [obj]


class classproperty:
    """A read-only attribute of a class that is computed at each use."""

    def __init__(self, getter: Callable[[Any], Any]) -> None:
        self._getter = getter

    def __get__(self, instance: Any, owner: type) -> Any:
        return self._getter(owner)


def data_dir_default() -> str:
    """The folder for datasets and models, unless MXNET_HOME names another."""
    return os.path.join(os.path.expanduser("~"), ".mxnet")


def data_dir() -> str:
    """The folder for datasets and models."""
    return os.environ.get("MXNET_HOME", data_dir_default())
