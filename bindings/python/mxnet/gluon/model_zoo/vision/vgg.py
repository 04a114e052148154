"""The VGG networks (Simonyan and Zisserman 2014)."""

from collections.abc import Sequence
from typing import Any

from ....initializer import Xavier
from ... import nn
from ..._common import Contexts, FilePath, require
from ...block import HybridBlock
from ._parts import Classifier, chain, variant, with_weights

__all__ = [
    "VGG",
    "get_vgg",
    "vgg11",
    "vgg11_bn",
    "vgg13",
    "vgg13_bn",
    "vgg16",
    "vgg16_bn",
    "vgg19",
    "vgg19_bn",
]

_CONVOLUTIONS_BY_DEPTH = {
    11: (1, 1, 2, 2, 2),
    13: (2, 2, 2, 2, 2),
    16: (2, 2, 3, 3, 3),
    19: (2, 2, 4, 4, 4),
}


class VGG(Classifier):
    """Stages of 3x3 convolutions, each of which ends by halving the image, then dense layers.

    Args:
        layers: The number of convolutions in each stage.
        filters: The number of channels in each stage.
        classes: The number of outputs.
        batch_norm: Put a BatchNorm after each convolution.
    """

    def __init__(
        self,
        layers: Sequence[int],
        filters: Sequence[int],
        classes: int = 1000,
        batch_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        require(
            len(layers) == len(filters), f"layers {layers} and filters {filters} differ in length"
        )
        super().__init__(**kwargs)
        by_fan_out = Xavier("gaussian", "out", 2)
        with self.name_scope():
            self.features = features = chain()
            for count, channels in zip(layers, filters, strict=True):
                for _ in range(count):
                    features.add(nn.Conv2D(channels, 3, padding=1, weight_initializer=by_fan_out))
                    if batch_norm:
                        features.add(nn.BatchNorm())
                    features.add(nn.Activation("relu"))
                features.add(nn.MaxPool2D(2))
            for _ in range(2):
                features.add(nn.Dense(4096, "relu", weight_initializer="normal"), nn.Dropout(0.5))
            self.output = nn.Dense(classes, weight_initializer="normal")


def get_vgg(
    num_layers: int,
    pretrained: bool = False,
    ctx: Contexts | None = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> HybridBlock:
    """Return the VGG of 11, 13, 16 or 19 layers.

    `kwargs` go to `VGG`. The other arguments are those of `get_resnet`.
    """
    if num_layers not in _CONVOLUTIONS_BY_DEPTH:
        raise KeyError(f"The VGG depths are {list(_CONVOLUTIONS_BY_DEPTH)}, not {num_layers}")
    model = VGG(_CONVOLUTIONS_BY_DEPTH[num_layers], (64, 128, 256, 512, 512), **kwargs)
    name = f"vgg{num_layers}_bn" if kwargs.get("batch_norm") else f"vgg{num_layers}"
    return with_weights(model, name, pretrained, ctx, root)


vgg11 = variant("vgg11", get_vgg, 11)
vgg13 = variant("vgg13", get_vgg, 13)
vgg16 = variant("vgg16", get_vgg, 16)
vgg19 = variant("vgg19", get_vgg, 19)
vgg11_bn = variant("vgg11_bn", get_vgg, 11, batch_norm=True)
vgg13_bn = variant("vgg13_bn", get_vgg, 13, batch_norm=True)
vgg16_bn = variant("vgg16_bn", get_vgg, 16, batch_norm=True)
vgg19_bn = variant("vgg19_bn", get_vgg, 19, batch_norm=True)
