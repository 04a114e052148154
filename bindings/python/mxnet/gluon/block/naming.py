"""Prefixes for new blocks. They end up in parameter files, so the rules are MXNet's exactly."""

from typing import Any, Self

from ..._scope import Current
from ...name import NameManager, Prefix
from ..parameter import ParameterDict


class _BlockScope:
    """Names new blocks and symbols after a block. One with prefix='' leaves the scope as it is."""

    _current = Current(lambda: None)  # the parent of new blocks

    def __init__(self, block: Any) -> None:
        self._block = block

    def __enter__(self) -> Self:
        if not self._block._empty_prefix:
            self._current.enter(self._block)
            NameManager._current.enter(Prefix(self._block.prefix))
        return self

    def __exit__(self, *exception: Any) -> None:
        if not self._block._empty_prefix:
            NameManager._current.leave()
            self._current.leave()

    @classmethod
    def create(
        cls, prefix: str | None, params: ParameterDict | None, hint: str
    ) -> tuple[str, ParameterDict]:
        """Return a new block's full prefix and its empty ParameterDict, which shares `params`.

        With no `prefix`, blocks of each `hint` are numbered within their parent, or else globally.
        """
        parent = cls._current.value
        if parent is None:
            if prefix is None:
                prefix = NameManager.current.get(None, hint) + "_"
            own = ParameterDict(prefix)
        else:
            if prefix is None:
                prefix = f"{hint}{parent._name_counts[hint]}_"
                parent._name_counts[hint] += 1
            own = ParameterDict(parent.params.prefix + prefix, parent.params._shared)
            prefix = parent.prefix + prefix
        return prefix, own if params is None else ParameterDict(params.prefix, params)
