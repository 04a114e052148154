"""Settings that a `with` block changes for the current thread."""

import threading
from collections.abc import Callable
from typing import Any


class Current(threading.local):
    """`value` is the innermost setting of this thread."""

    def __init__(self, make_default: Callable[[], Any]) -> None:
        self.value = make_default()
        self._outer: list[Any] = []

    def enter(self, value: Any) -> None:
        self._outer.append(self.value)
        self.value = value

    def leave(self) -> None:
        self.value = self._outer.pop()


class Scoped(type):
    """Makes a class's `current` this thread's innermost instance, to read and to assign."""

    _current: Current

    @property
    def current(cls) -> Any:
        return cls._current.value

    @current.setter
    def current(cls, value: Any) -> None:
        cls._current.value = value
