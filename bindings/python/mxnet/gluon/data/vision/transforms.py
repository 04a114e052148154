"""Transforms of one image or a batch, for `Dataset.transform_first`."""

from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from ..._common import DType, Tensor
from ...block import Block, HybridBlock
from ...nn import Lambda, Sequential
from ..dataset import maps_image_batches


class Compose(Sequential):
    """Applies `transforms`, which are blocks or functions, in order."""

    def __init__(self, transforms: Iterable[Callable[[Any], Any]]) -> None:
        super().__init__()
        self.add(*(step if isinstance(step, Block) else Lambda(step) for step in transforms))

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        """Hybridize each transform, with the arguments of `HybridBlock.hybridize`."""
        Block.hybridize(self, active, **kwargs)

    def _maps_batches(self) -> bool:
        return all(map(maps_image_batches, self))


class Cast(HybridBlock):
    """Converts to `dtype`."""

    def __init__(self, dtype: DType = "float32") -> None:
        super().__init__()
        self._dtype = dtype

    def _maps_batches(self) -> bool:
        return True

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.cast(x, dtype=self._dtype)


class ToTensor(HybridBlock):
    """Turns (height, width, channels) in 0 to 255 into float32 (channels, height, width) in 0 to 1.

    A batch axis may come first.
    """

    def __init__(self) -> None:
        super().__init__()

    def _maps_batches(self) -> bool:
        return True

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        # Counting axes from the end serves both ranks, and a symbol does not know its own.
        channels_first = F.swapaxes(F.swapaxes(x, dim1=-1, dim2=-2), dim1=-2, dim2=-3)
        return F.cast(channels_first, dtype="float32") / 255


class Normalize(HybridBlock):
    """Computes `(x - mean) / std` on a (channels, height, width) image or a batch of them.

    `mean` and `std` are each one number, or one for each channel.
    """

    def __init__(
        self, mean: float | Sequence[float] = 0.0, std: float | Sequence[float] = 1.0
    ) -> None:
        super().__init__()
        self._mean = mean
        self._std = std
        if 1 != np.size(mean) != np.size(std) != 1:
            raise ValueError(f"mean {mean} and std {std} are for different numbers of channels")

    def _maps_batches(self) -> bool:
        return True

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        moments = [(float(mean), float(std)) for mean, std in np.broadcast(self._mean, self._std)]
        if len(moments) == 1:
            return (x - moments[0][0]) / moments[0][1]
        # squeeze_axis makes any other number of channels an error.
        planes = F.split(x, num_outputs=len(moments), axis=-3, squeeze_axis=True)
        return F.stack(
            *((planes[i] - mean) / std for i, (mean, std) in enumerate(moments)), axis=-3
        )
