"""Image classifiers."""

from collections.abc import Callable
from typing import Any

from ...block import HybridBlock
from . import densenet, inception, mobilenet, resnet, squeezenet, vgg
from .alexnet import AlexNet, alexnet
from .densenet import *
from .inception import *
from .mobilenet import *
from .resnet import *
from .squeezenet import *
from .vgg import *

_MODELS: dict[str, Callable[..., HybridBlock]] = {
    "alexnet": alexnet,
    "inceptionv3": inception.inception_v3,
    "squeezenet1.0": squeezenet.squeezenet1_0,
    "squeezenet1.1": squeezenet.squeezenet1_1,
    "mobilenet0.25": mobilenet.mobilenet0_25,
    "mobilenet0.5": mobilenet.mobilenet0_5,
    "mobilenet0.75": mobilenet.mobilenet0_75,
    "mobilenet1.0": mobilenet.mobilenet1_0,
    "mobilenetv2_0.25": mobilenet.mobilenet_v2_0_25,
    "mobilenetv2_0.5": mobilenet.mobilenet_v2_0_5,
    "mobilenetv2_0.75": mobilenet.mobilenet_v2_0_75,
    "mobilenetv2_1.0": mobilenet.mobilenet_v2_1_0,
} | {
    name: getattr(family, name)
    for family in (densenet, resnet, vgg)
    for name in family.__all__
    if name.startswith(("densenet", "resnet", "vgg"))
}


def get_model(name: str, **kwargs: Any) -> HybridBlock:
    """Return the model `name`, such as 'resnet50_v1' or 'mobilenetv2_0.5'.

    All models take `classes`, and `pretrained`, `ctx` and `root` as `get_resnet` does.
    """
    if name.lower() not in _MODELS:
        raise ValueError(f"There is no model '{name}'. The models are {', '.join(sorted(_MODELS))}")
    return _MODELS[name.lower()](**kwargs)
