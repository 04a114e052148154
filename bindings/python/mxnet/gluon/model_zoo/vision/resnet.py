"""Residual networks: version 1 (He et al. 2015) and the pre-activation version 2 (2016)."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from ... import nn
from ..._common import Contexts, FilePath, Tensor, require
from ...block import HybridBlock
from ._parts import Classifier, variant, with_weights

__all__ = [
    "BasicBlockV1",
    "BasicBlockV2",
    "BottleneckV1",
    "BottleneckV2",
    "ResNetV1",
    "ResNetV2",
    "get_resnet",
    "resnet18_v1",
    "resnet18_v2",
    "resnet34_v1",
    "resnet34_v2",
    "resnet50_v1",
    "resnet50_v2",
    "resnet101_v1",
    "resnet101_v2",
    "resnet152_v1",
    "resnet152_v2",
]


def _conv(
    channels: int, size: int, stride: int = 1, in_channels: int = 0, bias: bool = False
) -> nn.Conv2D:
    return nn.Conv2D(channels, size, stride, size // 2, use_bias=bias, in_channels=in_channels)


def _normalized(*convolutions: nn.Conv2D) -> nn.HybridSequential:
    """Chain convolutions, with a BatchNorm after each and a ReLU between them."""
    chain = nn.HybridSequential(prefix="")
    for convolution in convolutions:
        if len(chain):
            chain.add(nn.Activation("relu"))
        chain.add(convolution, nn.BatchNorm())
    return chain


class _Unit(HybridBlock):
    def __init__(
        self,
        channels: int,
        stride: int,
        downsample: bool = False,
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        """Make a residual unit.

        Args:
            channels: The number of output channels.
            stride: The factor by which height and width shrink.
            downsample: Put a 1x1 convolution on the shortcut, as a change of shape needs.
            in_channels: The number of input channels, or 0 to take it from the first batch.
        """
        super().__init__(**kwargs)
        self._add_body(self._convolutions(channels, stride, in_channels))
        self.downsample = (
            self._shortcut(_conv(channels, 1, stride, in_channels)) if downsample else None
        )

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[nn.Conv2D]:
        return [_conv(channels, 3, stride, in_channels), _conv(channels, 3, 1, channels)]

    def _add_body(self, convolutions: list[nn.Conv2D]) -> None:
        raise NotImplementedError

    def _shortcut(self, projection: nn.Conv2D) -> HybridBlock:
        return projection


class BasicBlockV1(_Unit):
    """Two 3x3 convolutions beside a shortcut, with a ReLU after their sum."""

    def _add_body(self, convolutions: list[nn.Conv2D]) -> None:
        self.body = _normalized(*convolutions)

    def _shortcut(self, projection: nn.Conv2D) -> HybridBlock:
        return _normalized(projection)

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        y = self.body(x) + (x if self.downsample is None else self.downsample(x))
        return F.Activation(y, act_type="relu")


class BottleneckV1(BasicBlockV1):
    """The unit of the deeper version 1 networks: a 3x3 convolution on a quarter of the channels."""

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[nn.Conv2D]:
        narrow = channels // 4
        return [
            _conv(narrow, 1, stride, bias=True),
            _conv(narrow, 3, 1, narrow),
            _conv(channels, 1, bias=True),
        ]


class BasicBlockV2(_Unit):
    """Two 3x3 convolutions beside a shortcut, each with BatchNorm and ReLU before it."""

    def _add_body(self, convolutions: list[nn.Conv2D]) -> None:
        self._depth = len(convolutions)
        for number, convolution in enumerate(convolutions, 1):
            setattr(self, f"bn{number}", nn.BatchNorm())
            setattr(self, f"conv{number}", convolution)

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        shortcut = x
        for number in range(1, self._depth + 1):
            x = F.Activation(getattr(self, f"bn{number}")(x), act_type="relu")
            if number == 1 and self.downsample is not None:
                shortcut = self.downsample(x)
            x = getattr(self, f"conv{number}")(x)
        return x + shortcut


class BottleneckV2(BasicBlockV2):
    """The unit of the deeper version 2 networks: a 3x3 convolution on a quarter of the channels."""

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[nn.Conv2D]:
        narrow = channels // 4
        return [_conv(narrow, 1), _conv(narrow, 3, stride, narrow), _conv(channels, 1)]


class _ResNet(Classifier):
    _preactivated = False

    def __init__(
        self,
        block: Callable[..., HybridBlock],
        layers: Sequence[int],
        channels: Sequence[int],
        classes: int = 1000,
        thumbnail: bool = False,
        **kwargs: Any,
    ) -> None:
        """Make a network of stages, each but the first of which halves height and width.

        Args:
            block: The class of the residual units.
            layers: The number of units in each stage.
            channels: The width of the stem, followed by that of each stage.
            classes: The number of outputs.
            thumbnail: Use a stem that keeps the resolution, for small images.
        """
        require(
            len(channels) == len(layers) + 1,
            f"channels {channels} must be one longer than layers {layers}",
        )
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = features = nn.HybridSequential(prefix="")
            if self._preactivated:
                features.add(nn.BatchNorm(scale=False, center=False))
            if thumbnail:
                features.add(_conv(channels[0], 3))
            else:
                features.add(_conv(channels[0], 7, 2), nn.BatchNorm(), nn.Activation("relu"))
                features.add(nn.MaxPool2D(3, strides=2, padding=1))
            for number, units in enumerate(layers, 1):
                features.add(_stage(block, number, units, channels[number - 1], channels[number]))
            if self._preactivated:
                features.add(nn.BatchNorm(), nn.Activation("relu"))
                features.add(nn.GlobalAvgPool2D(), nn.Flatten())
            else:
                features.add(nn.GlobalAvgPool2D())
            self.output = nn.Dense(classes, in_units=channels[-1])


def _stage(
    block: Callable[..., HybridBlock], number: int, units: int, in_channels: int, channels: int
) -> nn.HybridSequential:
    stage = nn.HybridSequential(prefix=f"stage{number}_")
    stride = 1 if number == 1 else 2
    with stage.name_scope():
        for _ in range(units):
            reshapes = stride != 1 or channels != in_channels
            stage.add(block(channels, stride, reshapes, in_channels=in_channels, prefix=""))
            stride, in_channels = 1, channels
    return stage


class ResNetV1(_ResNet):
    """A classifier of `BasicBlockV1` or `BottleneckV1` units: `features`, then `output`."""


class ResNetV2(_ResNet):
    """A classifier of `BasicBlockV2` or `BottleneckV2` units: `features`, then `output`."""

    _preactivated = True


_VERSIONS = {1: (ResNetV1, BasicBlockV1, BottleneckV1), 2: (ResNetV2, BasicBlockV2, BottleneckV2)}
_UNITS_BY_DEPTH = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}


def get_resnet(
    version: int,
    num_layers: int,
    pretrained: bool = False,
    ctx: Contexts | None = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> HybridBlock:
    """Return one of the standard ResNets.

    Args:
        version: 1 or 2.
        num_layers: 18, 34, 50, 101 or 152.
        pretrained: Load ImageNet weights, from the file that `get_model_file` names.
        ctx: The context or contexts to load them on. The CPU by default.
        root: The folder that holds the file.
        kwargs: `classes`, `thumbnail`, `prefix` or `params`, as for `ResNetV1`.
    """
    require(version in _VERSIONS, f"The ResNet versions are 1 and 2, not {version}")
    require(
        num_layers in _UNITS_BY_DEPTH,
        f"The ResNet depths are {list(_UNITS_BY_DEPTH)}, not {num_layers}",
    )
    network, basic, bottleneck = _VERSIONS[version]
    block, width = (basic, 64) if num_layers < 50 else (bottleneck, 256)
    channels = [64, width, 2 * width, 4 * width, 8 * width]
    model = network(block, _UNITS_BY_DEPTH[num_layers], channels, **kwargs)
    return with_weights(model, f"resnet{num_layers}_v{version}", pretrained, ctx, root)


resnet18_v1 = variant("resnet18_v1", get_resnet, 1, 18)
resnet34_v1 = variant("resnet34_v1", get_resnet, 1, 34)
resnet50_v1 = variant("resnet50_v1", get_resnet, 1, 50)
resnet101_v1 = variant("resnet101_v1", get_resnet, 1, 101)
resnet152_v1 = variant("resnet152_v1", get_resnet, 1, 152)
resnet18_v2 = variant("resnet18_v2", get_resnet, 2, 18)
resnet34_v2 = variant("resnet34_v2", get_resnet, 2, 34)
resnet50_v2 = variant("resnet50_v2", get_resnet, 2, 50)
resnet101_v2 = variant("resnet101_v2", get_resnet, 2, 101)
resnet152_v2 = variant("resnet152_v2", get_resnet, 2, 152)
