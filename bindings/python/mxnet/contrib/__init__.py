"""What MXNet offers beside its main interfaces."""

import importlib as _importlib
import typing as _typing

from . import autograd, io, ndarray, onnx, symbol, tensorboard, text
from . import ndarray as nd
from . import symbol as sym

_ON_DEMAND = {"amp": "amp", "quantization": "quantization", "quant": "quantization"}


def __getattr__(name: str) -> _typing.Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _importlib.import_module(f".{_ON_DEMAND[name]}", __name__)
