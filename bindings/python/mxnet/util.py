"""Switches for NumPy's semantics, and access to the environment."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import ContextDecorator, contextmanager
from typing import Any, Self

from _mxnet import _capi

from ._scope import Current


def is_np_shape() -> bool:
    """Whether () is the shape of a scalar and 0 the size of an empty axis, rather than unknowns."""
    return bool(_capi.np_shape())


def set_np_shape(active: bool) -> bool:
    """Turns NumPy's shape rules on or off for this thread, and returns the previous setting."""
    previous = is_np_shape()
    _capi.set_np_shape(int(active))
    return previous


@contextmanager
def np_shape(active: bool = True) -> Iterator[None]:
    """Sets NumPy's shape rules inside a `with` block."""
    previous = set_np_shape(active)
    try:
        yield
    finally:
        set_np_shape(previous)


def _decorate(func: Any, scope: Callable[[], Any]) -> Any:
    if inspect.isclass(func):
        for name, member in inspect.getmembers(func, inspect.isfunction):
            if not isinstance(inspect.getattr_static(func, name), staticmethod):
                setattr(func, name, _decorate(member, scope))
        return func
    if not callable(func):
        raise TypeError(f"only a function or a class can be decorated, not {func!r}")
    return scope()(func)


def use_np_shape(func: Any) -> Any:
    """Makes a function, or each method of a class, run under NumPy's shape rules."""
    return _decorate(func, np_shape)


class _NumpyArrayScope(ContextDecorator):
    def __init__(self, is_np_array: bool) -> None:
        self._is_np_array = is_np_array

    def __enter__(self) -> Self:
        _array_scopes.enter(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _array_scopes.leave()


_array_scopes = Current(lambda: _NumpyArrayScope(False))


def np_array(active: bool = True) -> _NumpyArrayScope:
    """Sets `is_np_array` inside a `with` block."""
    return _NumpyArrayScope(active)


def is_np_array() -> bool:
    """Whether this thread asks Gluon for `mx.np` arrays. There are none, so blocks refuse that."""
    return bool(_array_scopes.value._is_np_array)


def use_np_array(func: Any) -> Any:
    """Makes a function, or each method of a class, run under `np_array`."""
    return _decorate(func, np_array)


def use_np(func: Any) -> Any:
    """Both `use_np_shape` and `use_np_array`."""
    return use_np_shape(use_np_array(func))


def getenv(name: str) -> str | None:
    """An environment variable, or None."""
    return os.environ.get(name)


def setenv(name: str, value: str | None) -> None:
    """Sets an environment variable, or removes it if the value is None."""
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
