"""Pooling layers. Other keyword arguments are those of `Block`.

The windowed layers differ in whether `layout` or `ceil_mode` comes first, as MXNet's do.
"""

from types import ModuleType
from typing import Any, ClassVar

from .._common import Tensor
from ._windows import LAYOUTS_1D, LAYOUTS_2D, LAYOUTS_3D, Sizes, WindowLayer


class _Pooling(WindowLayer):
    """Calls the Pooling operator."""

    def __init__(
        self,
        pool_size: Sizes,
        strides: Sizes | None,
        padding: Sizes,
        ceil_mode: bool,
        global_pool: bool,
        pool_type: str,
        layout: str | None,
        count_include_pad: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        layout = self._checked_layout(layout)
        self._kwargs: dict[str, Any] = {
            "kernel": self._per_axis(layout, "pool_size", pool_size),
            "stride": self._per_axis(layout, "strides", pool_size if strides is None else strides),
            "pad": self._per_axis(layout, "padding", padding),
            "global_pool": global_pool,
            "pool_type": pool_type,
            "layout": layout,
            "pooling_convention": "full" if ceil_mode else "valid",
        }
        if count_include_pad is not None:
            self._kwargs["count_include_pad"] = count_include_pad

    def _alias(self) -> str:
        return "pool"

    def __repr__(self) -> str:
        settings = self._kwargs
        return (
            f"{type(self).__name__}(size={settings['kernel']}, stride={settings['stride']}, "
            f"padding={settings['pad']}, ceil_mode={settings['pooling_convention'] == 'full'}, "
            f"global_pool={settings['global_pool']}, pool_type={settings['pool_type']}, "
            f"layout={settings['layout']})"
        )

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.Pooling(x, name="fwd", **self._kwargs)


class _MaxPool(_Pooling):
    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        layout: str | None = None,
        ceil_mode: bool = False,
        **kwargs: Any,
    ) -> None:
        """Each size is one integer, or one for each spatial axis.

        Args:
            pool_size: The size of the window.
            strides: The step between windows. `pool_size` by default.
            padding: Added on both sides of the input.
            layout: The order of the axes. Channels come before the spatial axes by default.
            ceil_mode: Keep a last window that overhangs the input.
        """
        super().__init__(pool_size, strides, padding, ceil_mode, False, "max", layout, **kwargs)


class _AvgPool(_Pooling):
    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        layout: str | None = None,
        count_include_pad: bool = True,
        **kwargs: Any,
    ) -> None:
        """With `count_include_pad`, padding counts as zeros. The rest is as for `MaxPool2D`."""
        super().__init__(
            pool_size,
            strides,
            padding,
            ceil_mode,
            False,
            "avg",
            layout,
            count_include_pad,
            **kwargs,
        )


class _GlobalPool(_Pooling):
    _pool_type: ClassVar[str]

    def __init__(self, layout: str | None = None, **kwargs: Any) -> None:
        """`layout` is the order of the axes. Channels come before the spatial axes by default."""
        super().__init__(1, None, 0, True, True, self._pool_type, layout, **kwargs)


class MaxPool1D(_MaxPool):
    """Takes the maximum of each window of a (batch, channels, width) input."""

    _layouts = LAYOUTS_1D


class MaxPool2D(_MaxPool):
    """Takes the maximum of each window of a (batch, channels, height, width) input."""

    _layouts = LAYOUTS_2D


class MaxPool3D(_MaxPool):
    """Takes the maximum of each window of a (batch, channels, depth, height, width) input."""

    _layouts = LAYOUTS_3D

    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        layout: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(pool_size, strides, padding, layout, ceil_mode, **kwargs)


class AvgPool1D(_AvgPool):
    """Takes the mean of each window of a (batch, channels, width) input."""

    _layouts = LAYOUTS_1D

    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Sizes = 0,
        layout: str | None = None,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            pool_size, strides, padding, ceil_mode, layout, count_include_pad, **kwargs
        )


class AvgPool2D(_AvgPool):
    """Takes the mean of each window of a (batch, channels, height, width) input."""

    _layouts = LAYOUTS_2D


class AvgPool3D(_AvgPool):
    """Takes the mean of each window of a (batch, channels, depth, height, width) input."""

    _layouts = LAYOUTS_3D


class GlobalMaxPool1D(_GlobalPool):
    """Reduces each channel's width to one maximum, keeping the axes."""

    _layouts = LAYOUTS_1D
    _pool_type = "max"


class GlobalMaxPool2D(_GlobalPool):
    """Reduces each channel's height and width to one maximum, keeping the axes."""

    _layouts = LAYOUTS_2D
    _pool_type = "max"


class GlobalMaxPool3D(_GlobalPool):
    """Reduces each channel's depth, height and width to one maximum, keeping the axes."""

    _layouts = LAYOUTS_3D
    _pool_type = "max"


class GlobalAvgPool1D(_GlobalPool):
    """Reduces each channel's width to one mean, keeping the axes."""

    _layouts = LAYOUTS_1D
    _pool_type = "avg"


class GlobalAvgPool2D(_GlobalPool):
    """Reduces each channel's height and width to one mean, keeping the axes."""

    _layouts = LAYOUTS_2D
    _pool_type = "avg"


class GlobalAvgPool3D(_GlobalPool):
    """Reduces each channel's depth, height and width to one mean, keeping the axes."""

    _layouts = LAYOUTS_3D
    _pool_type = "avg"
