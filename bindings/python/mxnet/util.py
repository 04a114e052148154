"""Switches for NumPy's semantics, and access to the environment."""

import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from _mxnet import _capi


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


def use_np_shape(func: Any) -> Any:
    """Makes a function, or each method of a class, run under NumPy's shape rules."""
    if inspect.isclass(func):
        for name, member in inspect.getmembers(func, inspect.isfunction):
            if not isinstance(inspect.getattr_static(func, name), staticmethod):
                setattr(func, name, use_np_shape(member))
        return func
    if not callable(func):
        raise TypeError(f"use_np_shape decorates a function or a class, not {func!r}")
    return np_shape()(func)


def is_np_array() -> bool:
    """Whether Gluon works on `mx.np` arrays. The package has no `mx.np`, so it never does."""
    return False


def getenv(name: str) -> str | None:
    """An environment variable, or None."""
    return os.environ.get(name)


def setenv(name: str, value: str | None) -> None:
    """Sets an environment variable, or removes it if the value is None."""
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
