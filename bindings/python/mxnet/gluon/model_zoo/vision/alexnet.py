"""AlexNet, in the single-tower form of Krizhevsky (2014)."""

from typing import Any

from ... import nn
from ..._common import Contexts, FilePath
from ...block import HybridBlock
from ._parts import Classifier, chain, with_weights

__all__ = ["AlexNet", "alexnet"]

# Channels, kernel size, stride and padding of the convolutions between one pooling and the next.
_STAGES = (
    [(64, 11, 4, 2)],
    [(192, 5, 1, 2)],
    [(384, 3, 1, 1), (256, 3, 1, 1), (256, 3, 1, 1)],
)


class AlexNet(Classifier):
    """Five convolutions and three dense layers, the last with `classes` outputs."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain()
            for stage in _STAGES:
                self.features.add(*(nn.Conv2D(*sizes, activation="relu") for sizes in stage))
                self.features.add(nn.MaxPool2D(3, 2))
            self.features.add(nn.Flatten())
            for _ in range(2):
                self.features.add(nn.Dense(4096, "relu"), nn.Dropout(0.5))
            self.output = nn.Dense(classes)


def alexnet(
    pretrained: bool = False,
    ctx: Contexts | None = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> HybridBlock:
    """Return `AlexNet(**kwargs)`. The other arguments are those of `get_resnet`."""
    return with_weights(AlexNet(**kwargs), "alexnet", pretrained, ctx, root)
