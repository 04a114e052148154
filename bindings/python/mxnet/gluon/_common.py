"""Types and checks that all of Gluon shares."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from ..context import Context
from ..initializer import Initializer

# An NDArray when `F` is `mxnet.ndarray` and a Symbol when it is `mxnet.symbol`. A union cannot
# express that all the values in one call are of the same kind.
Tensor: TypeAlias = Any
DType: TypeAlias = Any
Contexts: TypeAlias = Context | Sequence[Context]
InitializerLike: TypeAlias = Initializer | str
FilePath: TypeAlias = str | os.PathLike[str]


def require(condition: object, message: str) -> None:
    """Raise AssertionError, which MXNet programs catch for bad arguments, even under `-O`."""
    if not condition:
        raise AssertionError(message)


def context_list(ctx: Contexts) -> list[Context]:
    """Return one context, or several, as a new list."""
    contexts = [ctx] if isinstance(ctx, Context) else list(ctx)
    if not contexts or not all(isinstance(each, Context) for each in contexts):
        raise ValueError(f"ctx must be a Context or a non-empty list of them, not {ctx!r}")
    return contexts
