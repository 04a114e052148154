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
