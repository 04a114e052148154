"""Attributes for all the nodes that are made in a block."""

from __future__ import annotations

from collections import Counter
from typing import Any, ClassVar

from ._scope import Current, Scoped


class AttrScope(metaclass=Scoped):
    """Gives its keyword arguments, which are strings, to each symbol made in its `with` block."""

    _current: ClassVar[Current]
    _subgraph_names: ClassVar[Counter[str]] = Counter()  # numbers the bodies of control flow

    def __init__(self, **kwargs: str) -> None:
        for key, value in kwargs.items():
            if not isinstance(value, str):
                raise ValueError(f"the attribute {key} must be a string, not {value!r}")
        self._attr = kwargs

    def get(self, attr: dict[str, str] | None) -> dict[str, str]:
        """The scope's attributes, overridden by `attr`."""
        return self._attr | (attr or {})

    def __enter__(self) -> AttrScope:
        self._attr = AttrScope._current.value.get(self._attr)
        AttrScope._current.enter(self)
        return self

    def __exit__(self, *exception: Any) -> None:
        AttrScope._current.leave()


AttrScope._current = Current(AttrScope)
