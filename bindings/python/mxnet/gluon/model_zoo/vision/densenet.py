"""Densely connected networks with bottlenecks and compression (Huang et al. 2016)."""

from collections.abc import Sequence
from typing import Any

from ... import nn
from ..._common import Contexts, FilePath
from ...block import HybridBlock
from ...contrib.nn import Identity
from ._parts import Classifier, chain, side_by_side, variant, with_weights

__all__ = ["DenseNet", "densenet121", "densenet161", "densenet169", "densenet201"]

# The first three arguments of `DenseNet`.
_SIZES_BY_DEPTH = {
    121: (64, 32, (6, 12, 24, 16)),
    161: (96, 48, (6, 12, 36, 24)),
    169: (64, 32, (6, 12, 32, 32)),
    201: (64, 32, (6, 12, 48, 32)),
}


def _activation() -> list[HybridBlock]:
    return [nn.BatchNorm(), nn.Activation("relu")]


def _preactivated(channels: int, size: int) -> list[HybridBlock]:
    return [*_activation(), nn.Conv2D(channels, size, padding=size // 2, use_bias=False)]


def _stage(number: int, units: int, bottleneck: int, growth: int, dropout: float) -> HybridBlock:
    """Return units that each append `growth` channels to their input."""
    stage = nn.HybridSequential(prefix=f"stage{number}_")
    with stage.name_scope():
        for _ in range(units):
            appended = chain(*_preactivated(bottleneck, 1), *_preactivated(growth, 3))
            if dropout:
                appended.add(nn.Dropout(dropout))
            stage.add(side_by_side(Identity(), appended))
    return stage


class DenseNet(Classifier):
    """A network for 224x224 images, whose units see the outputs of all before them in a stage.

    Args:
        num_init_features: The number of channels that the stem makes.
        growth_rate: The number of channels that each unit adds.
        block_config: The number of units in each stage.
        bn_size: The width of a unit's 1x1 convolution, as a multiple of `growth_rate`.
        dropout: The rate of dropout on what each unit adds.
        classes: The number of outputs.
    """

    def __init__(
        self,
        num_init_features: int,
        growth_rate: int,
        block_config: Sequence[int],
        bn_size: int = 4,
        dropout: float = 0,
        classes: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        channels = num_init_features
        with self.name_scope():
            self.features = features = chain(nn.Conv2D(channels, 7, 2, 3, use_bias=False))
            features.add(*_activation(), nn.MaxPool2D(3, 2, 1))
            for number, units in enumerate(block_config, 1):
                if number > 1:
                    channels //= 2
                    features.add(chain(*_preactivated(channels, 1), nn.AvgPool2D(2)))
                features.add(_stage(number, units, bn_size * growth_rate, growth_rate, dropout))
                channels += units * growth_rate
            features.add(*_activation(), nn.AvgPool2D(7), nn.Flatten())
            self.output = nn.Dense(classes)


def get_densenet(
    num_layers: int,
    pretrained: bool = False,
    ctx: Contexts | None = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> HybridBlock:
    """Return the DenseNet of 121, 161, 169 or 201 layers.

    `kwargs` go to `DenseNet`. The other arguments are those of `get_resnet`.
    """
    if num_layers not in _SIZES_BY_DEPTH:
        raise KeyError(f"The DenseNet depths are {list(_SIZES_BY_DEPTH)}, not {num_layers}")
    model = DenseNet(*_SIZES_BY_DEPTH[num_layers], **kwargs)
    return with_weights(model, f"densenet{num_layers}", pretrained, ctx, root)


densenet121 = variant("densenet121", get_densenet, 121)
densenet161 = variant("densenet161", get_densenet, 161)
densenet169 = variant("densenet169", get_densenet, 169)
densenet201 = variant("densenet201", get_densenet, 201)
