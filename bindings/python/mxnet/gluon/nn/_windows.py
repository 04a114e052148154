"""What convolution and pooling layers share: layouts, and sizes given for each spatial axis."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, TypeAlias

from .._common import require
from ..block import HybridBlock

Sizes: TypeAlias = int | Sequence[int]

# The first of each pair is the default.
LAYOUTS_1D = ("NCW", "NWC")
LAYOUTS_2D = ("NCHW", "NHWC")
LAYOUTS_3D = ("NCDHW", "NDHWC")


class WindowLayer(HybridBlock):
    """A layer that slides a window over the spatial axes of one of its `_layouts`."""

    _layouts: ClassVar[tuple[str, ...]] = LAYOUTS_1D + LAYOUTS_2D + LAYOUTS_3D

    def _checked_layout(self, layout: str | None) -> str:
        layout = layout or self._layouts[0]
        require(
            layout in self._layouts,
            f"{type(self).__name__} takes the layouts {self._layouts}, not {layout!r}",
        )
        return layout

    def _per_axis(self, layout: str, argument: str, sizes: Any) -> tuple[int, ...]:
        rank = len(layout) - 2
        if isinstance(sizes, Integral):
            return (int(sizes),) * rank
        require(
            hasattr(sizes, "__len__") and len(sizes) == rank,
            f"{type(self).__name__} needs one integer or {rank} for {argument}, not {sizes!r}",
        )
        return tuple(int(size) if isinstance(size, Integral) else size for size in sizes)
