"""Broadcasting arrays against each other."""

from typing import Any

from _mxnet.numpy import ops

from ._arguments import listed

__all__ = ["broadcast_arrays"]


def broadcast_arrays(*args: Any) -> list[Any]:
    """A copy of each array, broadcast to the shape that they have in common."""
    return listed(ops._npi_broadcast_arrays(*args)) if args else []
