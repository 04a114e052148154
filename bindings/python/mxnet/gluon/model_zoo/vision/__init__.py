"""Image classifiers."""

from typing import Any

from ...block import HybridBlock
from . import resnet
from .resnet import *

_MODELS = {name: getattr(resnet, name) for name in resnet.__all__ if name.startswith("resnet")}


def get_model(name: str, **kwargs: Any) -> HybridBlock:
    """Return the model `name`, such as 'resnet50_v1', made with `kwargs` as by `get_resnet`."""
    if name.lower() not in _MODELS:
        raise ValueError(f"There is no model '{name}'. The models are {', '.join(_MODELS)}")
    return _MODELS[name.lower()](**kwargs)
