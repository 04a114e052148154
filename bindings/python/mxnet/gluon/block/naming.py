"""Prefixes for new blocks. They end up in parameter files, so the rules are MXNet's exactly."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from ...name import NameManager, Prefix
from ..parameter import ParameterDict

if TYPE_CHECKING:
    from .base import Block

_parent: "ContextVar[Block | None]" = ContextVar("parent", default=None)


@contextmanager
def scope_of(block: "Block") -> Iterator[None]:
    """Name new blocks and symbols after `block`. One made with prefix='' leaves the scope as is."""
    if block._empty_prefix:
        yield
        return
    token = _parent.set(block)
    try:
        with Prefix(block.prefix):
            yield
    finally:
        _parent.reset(token)


def name_new_block(
    prefix: str | None, shared: ParameterDict | None, hint: str
) -> tuple[str, ParameterDict]:
    """Return a new block's full prefix and its empty ParameterDict.

    With no `prefix`, blocks of each `hint` are numbered within their parent, or else globally.
    """
    parent = _parent.get()
    if parent is None:
        if prefix is None:
            prefix = NameManager.current.get(None, hint) + "_"
        params = ParameterDict(prefix)
    else:
        if prefix is None:
            prefix = f"{hint}{parent._name_counts[hint]}_"
            parent._name_counts[hint] += 1
        params = ParameterDict(parent.params.prefix + prefix, parent.params._shared)
        prefix = parent.prefix + prefix
    return prefix, params if shared is None else ParameterDict(shared.prefix, shared)
