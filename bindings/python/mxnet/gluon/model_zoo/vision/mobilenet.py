"""MobileNet version 1 (Howard et al. 2017) and version 2 (Sandler et al. 2018)."""

from types import ModuleType
from typing import Any

from ... import nn
from ..._common import Contexts, FilePath, Tensor
from ...block import HybridBlock
from ._parts import Classifier, chain, variant, with_weights

__all__ = [
    "MobileNet",
    "MobileNetV2",
    "get_mobilenet",
    "get_mobilenet_v2",
    "mobilenet0_5",
    "mobilenet0_25",
    "mobilenet0_75",
    "mobilenet1_0",
    "mobilenet_v2_0_5",
    "mobilenet_v2_0_25",
    "mobilenet_v2_0_75",
    "mobilenet_v2_1_0",
]

# Each stage's channels, its number of units, and the stride of the first of them.
_STAGES_V1 = ((64, 1, 1), (128, 2, 2), (256, 2, 2), (512, 6, 2), (1024, 2, 2))
_STAGES_V2 = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))


def _units(stages: tuple[tuple[int, int, int], ...], multiplier: float) -> list[tuple[int, int]]:
    """Return the output channels and the stride of each unit."""
    return [
        (int(channels * multiplier), 1 if index else stride)
        for channels, count, stride in stages
        for index in range(count)
    ]


def _normalized(
    channels: int, size: int = 1, stride: int = 1, groups: int = 1
) -> list[HybridBlock]:
    convolution = nn.Conv2D(channels, size, stride, size // 2, groups=groups, use_bias=False)
    return [convolution, nn.BatchNorm()]


class RELU6(HybridBlock):
    """Limits its input to the range from 0 to 6."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.clip(x, a_min=0, a_max=6, name="relu6")


class LinearBottleneck(HybridBlock):
    """The unit of version 2: widen, convolve each channel alone, and narrow with no activation.

    Args:
        in_channels: The number of input channels.
        channels: The number of output channels.
        t: The width inside the unit, as a multiple of `in_channels`.
        stride: The factor by which height and width shrink. If the shape is kept, the input is
            added to the output.
    """

    def __init__(self, in_channels: int, channels: int, t: int, stride: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.use_shortcut = (in_channels, stride) == (channels, 1)
        wide = t * in_channels
        with self.name_scope():
            self.out = nn.HybridSequential()
            self.out.add(*_normalized(wide), RELU6())
            self.out.add(*_normalized(wide, 3, stride, groups=wide), RELU6())
            self.out.add(*_normalized(channels))

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.elemwise_add(self.out(x), x) if self.use_shortcut else self.out(x)


class MobileNet(Classifier):
    """A network of depthwise separable convolutions, whose widths `multiplier` scales."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width = int(32 * multiplier)
        with self.name_scope():
            self.features = features = chain(*_normalized(width, 3, 2), nn.Activation("relu"))
            for channels, stride in _units(_STAGES_V1, multiplier):
                features.add(*_normalized(width, 3, stride, groups=width), nn.Activation("relu"))
                features.add(*_normalized(channels), nn.Activation("relu"))
                width = channels
            features.add(nn.GlobalAvgPool2D(), nn.Flatten())
            self.output = nn.Dense(classes)


class MobileNetV2(Classifier):
    """A network of `LinearBottleneck` units, whose widths `multiplier` scales."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width = int(32 * multiplier)
        with self.name_scope():
            self.features = features = nn.HybridSequential(prefix="features_")
            self.output = nn.HybridSequential(prefix="output_")
        with features.name_scope():
            features.add(*_normalized(width, 3, 2), RELU6())
            for index, (channels, stride) in enumerate(_units(_STAGES_V2, multiplier)):
                features.add(LinearBottleneck(width, channels, 6 if index else 1, stride))
                width = channels
            features.add(*_normalized(int(1280 * max(multiplier, 1))), RELU6())
            features.add(nn.GlobalAvgPool2D())
        with self.output.name_scope():
            self.output.add(nn.Conv2D(classes, 1, use_bias=False, prefix="pred_"), nn.Flatten())


def get_mobilenet(
    multiplier: float,
    pretrained: bool = False,
    ctx: Contexts | None = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> HybridBlock:
    """Return `MobileNet(multiplier, **kwargs)`. The other arguments are those of `get_resnet`.

    There are pretrained weights for the multipliers 0.25, 0.5, 0.75 and 1.
    """
    model = MobileNet(multiplier, **kwargs)
    return with_weights(model, f"mobilenet{float(multiplier)}", pretrained, ctx, root)


def get_mobilenet_v2(
    multiplier: float,
    pretrained: bool = False,
    ctx: Contexts | None = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> HybridBlock:
    """Return `MobileNetV2(multiplier, **kwargs)`, as `get_mobilenet` does version 1."""
    model = MobileNetV2(multiplier, **kwargs)
    return with_weights(model, f"mobilenetv2_{float(multiplier)}", pretrained, ctx, root)


mobilenet1_0 = variant("mobilenet1_0", get_mobilenet, 1.0)
mobilenet0_75 = variant("mobilenet0_75", get_mobilenet, 0.75)
mobilenet0_5 = variant("mobilenet0_5", get_mobilenet, 0.5)
mobilenet0_25 = variant("mobilenet0_25", get_mobilenet, 0.25)
mobilenet_v2_1_0 = variant("mobilenet_v2_1_0", get_mobilenet_v2, 1.0)
mobilenet_v2_0_75 = variant("mobilenet_v2_0_75", get_mobilenet_v2, 0.75)
mobilenet_v2_0_5 = variant("mobilenet_v2_0_5", get_mobilenet_v2, 0.5)
mobilenet_v2_0_25 = variant("mobilenet_v2_0_25", get_mobilenet_v2, 0.25)
