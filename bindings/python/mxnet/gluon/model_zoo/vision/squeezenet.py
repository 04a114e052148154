"""SqueezeNet 1.0 (Iandola et al. 2016), and 1.1, which pools earlier and so computes less."""

from typing import Any

from ... import nn
from ..._common import Contexts, FilePath, require
from ...block import HybridBlock
from ._parts import Classifier, chain, side_by_side, variant, with_weights

__all__ = ["SqueezeNet", "squeezenet1_0", "squeezenet1_1"]

# The stem's channels and kernel size, and the squeezed widths of the units after each pooling.
_VERSIONS = {
    "1.0": (96, 7, [(16, 16, 32), (32, 48, 48, 64), (64,)]),
    "1.1": (64, 3, [(16, 16), (32, 32), (48, 48, 64, 64)]),
}


def _rectified(channels: int, size: int) -> nn.HybridSequential:
    return chain(nn.Conv2D(channels, size, padding=size // 2), nn.Activation("relu"))


def _fire(squeezed: int) -> nn.HybridSequential:
    return chain(
        _rectified(squeezed, 1),
        side_by_side(_rectified(4 * squeezed, 1), _rectified(4 * squeezed, 3)),
    )


class SqueezeNet(Classifier):
    """A small network for 224x224 images. `version` is '1.0' or '1.1'."""

    def __init__(self, version: str, classes: int = 1000, **kwargs: Any) -> None:
        require(
            version in _VERSIONS, f"The SqueezeNet versions are '1.0' and '1.1', not {version!r}"
        )
        super().__init__(**kwargs)
        channels, size, stages = _VERSIONS[version]
        with self.name_scope():
            self.features = chain(nn.Conv2D(channels, size, 2), nn.Activation("relu"))
            for widths in stages:
                self.features.add(nn.MaxPool2D(3, 2, ceil_mode=True), *map(_fire, widths))
            self.features.add(nn.Dropout(0.5))
            self.output = _rectified(classes, 1)
            self.output.add(nn.AvgPool2D(13), nn.Flatten())


def get_squeezenet(
    version: str,
    pretrained: bool = False,
    ctx: Contexts | None = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> HybridBlock:
    """Return `SqueezeNet(version, **kwargs)`. The other arguments are those of `get_resnet`."""
    model = SqueezeNet(version, **kwargs)
    return with_weights(model, f"squeezenet{version}", pretrained, ctx, root)


squeezenet1_0 = variant("squeezenet1_0", get_squeezenet, "1.0")
squeezenet1_1 = variant("squeezenet1_1", get_squeezenet, "1.1")
