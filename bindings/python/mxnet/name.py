"""Default names for the nodes of a graph."""

from __future__ import annotations

from collections import Counter
from typing import Any, ClassVar

from ._scope import Current, Scoped


class NameManager(metaclass=Scoped):
    """Numbers unnamed nodes by kind: `convolution0`, `convolution1`. Use it in a `with` block."""

    _current: ClassVar[Current]

    def __init__(self) -> None:
        self._counter: Counter[str] = Counter()

    def get(self, name: str | None, hint: str) -> str:
        """`name` if there is one, or else the hint with its next number."""
        if name:
            return name
        self._counter[hint] += 1
        return f"{hint}{self._counter[hint] - 1}"

    def __enter__(self) -> NameManager:
        NameManager._current.enter(self)
        return self

    def __exit__(self, *exception: Any) -> None:
        NameManager._current.leave()


class Prefix(NameManager):
    """Puts a prefix before the name of every node made in its `with` block."""

    def __init__(self, prefix: str) -> None:
        super().__init__()
        self._prefix = prefix

    def get(self, name: str | None, hint: str) -> str:
        return self._prefix + super().get(name, hint)


NameManager._current = Current(NameManager)
