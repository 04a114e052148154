"""What the classifiers share.

In all of them, attribute names and the nesting of containers fix the keys in parameter files, and
the order in which layers are made fixes the parameters' own names.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ... import nn
from ..._common import Contexts, FilePath, Tensor
from ...block import HybridBlock
from ...contrib.nn import HybridConcurrent
from ..model_store import get_model_file


class Classifier(HybridBlock):
    """A network from images of shape (batch, 3, height, width) to scores, (batch, classes)."""

    features: nn.HybridSequential
    output: Any

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return self.output(self.features(x))


def chain(*layers: HybridBlock) -> nn.HybridSequential:
    """Return a block that runs `layers` in order, and adds nothing to their names."""
    block = nn.HybridSequential(prefix="")
    block.add(*layers)
    return block


def side_by_side(*branches: HybridBlock, prefix: str = "") -> HybridConcurrent:
    """Return a block that gives its input to each branch, and joins their outputs' channels."""
    block = HybridConcurrent(axis=1, prefix=prefix)
    block.add(*branches)
    return block


def with_weights(
    model: HybridBlock, name: str, pretrained: bool, ctx: Contexts | None, root: FilePath | None
) -> HybridBlock:
    """Return `model`, holding the stored weights of the model `name` if `pretrained`."""
    if pretrained:
        model.load_parameters(get_model_file(name, root), ctx=ctx)
    return model


def variant(
    name: str, family: Callable[..., HybridBlock], *arguments: Any, **presets: Any
) -> Callable[..., HybridBlock]:
    """Return a function called `name` that is `family` with some arguments filled in."""

    def make(**kwargs: Any) -> HybridBlock:
        return family(*arguments, **presets | kwargs)

    make.__name__ = make.__qualname__ = name
    make.__module__ = family.__module__
    make.__doc__ = f"Return the network {name}. `{family.__name__}` has the arguments."
    return make
