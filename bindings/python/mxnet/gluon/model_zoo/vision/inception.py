"""Inception version 3 (Szegedy et al. 2015)."""

from collections.abc import Callable
from typing import Any

from ... import nn
from ..._common import Contexts, FilePath
from ...block import HybridBlock
from ._parts import Classifier, chain, side_by_side, with_weights

__all__ = ["Inception3", "inception_v3"]


def _unit(
    channels: int, kernel: tuple[int, int], stride: int = 1, padding: tuple[int, int] = (0, 0)
) -> HybridBlock:
    convolution = nn.Conv2D(channels, kernel, stride, padding, use_bias=False)
    return chain(convolution, nn.BatchNorm(epsilon=0.001), nn.Activation("relu"))


def _same(channels: int, height: int = 1, width: int = 1) -> HybridBlock:
    """Return a convolution that keeps the image's size."""
    return _unit(channels, (height, width), padding=(height // 2, width // 2))


def _halving(channels: int) -> HybridBlock:
    return _unit(channels, (3, 3), stride=2)


def _smoothed(channels: int) -> HybridBlock:
    return chain(nn.AvgPool2D(3, 1, 1), _same(channels))


def _forked(*stem: HybridBlock) -> HybridBlock:
    return chain(chain(*stem), side_by_side(chain(_same(384, 1, 3)), chain(_same(384, 3, 1))))


# The branches of each module, named after the size of its grid when the image is 299x299.


def _grid_35(pooled: int) -> list[HybridBlock]:
    return [
        chain(_same(64)),
        chain(_same(48), _same(64, 5, 5)),
        chain(_same(64), _same(96, 3, 3), _same(96, 3, 3)),
        _smoothed(pooled),
    ]


def _grid_35_to_17() -> list[HybridBlock]:
    return [
        chain(_halving(384)),
        chain(_same(64), _same(96, 3, 3), _halving(96)),
        chain(nn.MaxPool2D(3, 2)),
    ]


def _grid_17(inner: int) -> list[HybridBlock]:
    def factored(*kernels: tuple[int, int]) -> HybridBlock:
        narrow = [_same(inner, *kernel) for kernel in [(1, 1), *kernels[:-1]]]
        return chain(*narrow, _same(192, *kernels[-1]))

    row, column = (1, 7), (7, 1)
    return [
        chain(_same(192)),
        factored(row, column),
        factored(column, row, column, row),
        _smoothed(192),
    ]


def _grid_17_to_8() -> list[HybridBlock]:
    return [
        chain(_same(192), _halving(320)),
        chain(_same(192), _same(192, 1, 7), _same(192, 7, 1), _halving(192)),
        chain(nn.MaxPool2D(3, 2)),
    ]


def _grid_8() -> list[HybridBlock]:
    return [
        chain(_same(320)),
        _forked(_same(384)),
        _forked(_same(448), _same(384, 3, 3)),
        _smoothed(192),
    ]


def _module(prefix: str, branches: Callable[..., list[HybridBlock]], *widths: int) -> HybridBlock:
    module = side_by_side(prefix=prefix)
    with module.name_scope():
        module.add(*branches(*widths))
    return module


def make_aux(classes: int) -> nn.HybridSequential:
    """Return the auxiliary classifier, which takes the features of the 17x17 grid."""
    return chain(
        nn.AvgPool2D(5, 3), _same(128), _unit(768, (5, 5)), nn.Flatten(), nn.Dense(classes)
    )


class Inception3(Classifier):
    """A network for 299x299 images, with `classes` outputs and no auxiliary classifier."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = features = chain()
            features.add(_halving(32), _unit(32, (3, 3)), _same(64, 3, 3), nn.MaxPool2D(3, 2))
            features.add(_same(80), _unit(192, (3, 3)), nn.MaxPool2D(3, 2))
            for number, pooled in enumerate((32, 64, 64), 1):
                features.add(_module(f"A{number}_", _grid_35, pooled))
            features.add(_module("B_", _grid_35_to_17))
            for number, inner in enumerate((128, 160, 160, 192), 1):
                features.add(_module(f"C{number}_", _grid_17, inner))
            features.add(_module("D_", _grid_17_to_8))
            features.add(_module("E1_", _grid_8), _module("E2_", _grid_8))
            features.add(nn.AvgPool2D(8), nn.Dropout(0.5))
            self.output = nn.Dense(classes)


def inception_v3(
    pretrained: bool = False,
    ctx: Contexts | None = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> HybridBlock:
    """Return `Inception3(**kwargs)`. The other arguments are those of `get_resnet`."""
    return with_weights(Inception3(**kwargs), "inceptionv3", pretrained, ctx, root)
