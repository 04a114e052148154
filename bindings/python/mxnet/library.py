"""MXNet's C++ plug-ins, which cannot be loaded."""

import os
from typing import NoReturn

from .base import MXNetError


def load(path: str | os.PathLike[str], verbose: bool = True) -> NoReturn:
    """Raises MXNetError: a plug-in is built on MXNet's C++ classes."""
    raise MXNetError(
        f"cannot load {os.fspath(path)}: C++ plug-ins are not supported; "
        "write the operator as an mx.operator.CustomOp, or as an entry of the spec"
    )
