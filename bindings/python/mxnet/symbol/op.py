"""The operators."""

from typing import Any

from _mxnet.symbol.op import *  # noqa: F403


def Custom(*data: Any, **kwargs: Any) -> Any:
    """The operator that was registered as `op_type`, with `mx.operator.register`.

    Its inputs, and then its auxiliary states, go in order or by name. It gets the other keyword
    arguments as strings.
    """
    from .._custom import on_symbols  # which imports this package

    return on_symbols(*data, **kwargs)
