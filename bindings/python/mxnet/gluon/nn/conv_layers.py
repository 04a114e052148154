"""Convolution, pooling and padding layers. Other keyword arguments are those of `Block`."""

from collections.abc import Sequence
from numbers import Integral
from types import ModuleType
from typing import Any

from ...base import MXNetError
from .._common import InitializerLike, Tensor, require
from ..block import HybridBlock
from ..parameter import ParameterDict
from ._windows import LAYOUTS_1D, LAYOUTS_2D, LAYOUTS_3D, Sizes, WindowLayer
from .activations import optional_activation
from .pool_layers import (
    AvgPool1D,
    AvgPool2D,
    AvgPool3D,
    GlobalAvgPool1D,
    GlobalAvgPool2D,
    GlobalAvgPool3D,
    GlobalMaxPool1D,
    GlobalMaxPool2D,
    GlobalMaxPool3D,
    MaxPool1D,
    MaxPool2D,
    MaxPool3D,
)

__all__ = [
    "AvgPool1D",
    "AvgPool2D",
    "AvgPool3D",
    "Conv1D",
    "Conv1DTranspose",
    "Conv2D",
    "Conv2DTranspose",
    "Conv3D",
    "Conv3DTranspose",
    "GlobalAvgPool1D",
    "GlobalAvgPool2D",
    "GlobalAvgPool3D",
    "GlobalMaxPool1D",
    "GlobalMaxPool2D",
    "GlobalMaxPool3D",
    "MaxPool1D",
    "MaxPool2D",
    "MaxPool3D",
    "ReflectionPad2D",
]


def describe_convolution(
    name: str, settings: dict[str, Any], shape: Sequence[int], act: HybridBlock | None
) -> str:
    """A layer's `repr`, from its operator's settings and its weight's shape."""
    parts = [
        (True, f"{shape[1] or None} -> {shape[0]}"),
        (True, f"kernel_size={settings['kernel']}, stride={settings['stride']}"),
        (any(settings["pad"]), f"padding={settings['pad']}"),
        (set(settings["dilate"]) != {1}, f"dilation={settings['dilate']}"),
        (settings["num_group"] != 1, f"groups={settings['num_group']}"),
        (settings["no_bias"], "bias=False"),
        (act is not None, repr(act)),
    ]
    return f"{name}({', '.join(text for shown, text in parts if shown)})"


class _Conv(WindowLayer):
    """Calls the operator `op_name`. `adj` is the output padding of a Deconvolution."""

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes,
        padding: Sizes,
        dilation: Sizes,
        groups: int,
        layout: str | None,
        in_channels: int = 0,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike | None = "zeros",
        op_name: str = "Convolution",
        adj: Sizes | None = None,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        layout = self._checked_layout(layout)
        if groups < 1 or channels % groups or in_channels % groups:
            raise MXNetError(
                f"{type(self).__name__}: groups={groups} must divide both channels={channels} "
                f"and in_channels={in_channels}"
            )
        self._channels = channels
        self._in_channels = in_channels
        self._op_name = op_name
        self._kwargs: dict[str, Any] = {
            "kernel": self._per_axis(layout, "kernel_size", kernel_size),
            "stride": self._per_axis(layout, "strides", strides),
            "dilate": self._per_axis(layout, "dilation", dilation),
            "pad": self._per_axis(layout, "padding", padding),
            "num_filter": channels,
            "num_group": groups,
            "no_bias": not use_bias,
            "layout": layout,
        }
        if adj is not None:
            self._kwargs["adj"] = self._per_axis(layout, "output_padding", adj)
        self.weight = self.params.get(
            "weight", shape=self._weight_shape(), init=weight_initializer, allow_deferred_init=True
        )
        self.bias = (
            self.params.get(
                "bias", shape=(channels,), init=bias_initializer, allow_deferred_init=True
            )
            if use_bias
            else None
        )
        with self.name_scope():
            self.act = optional_activation(activation)

    def _weight_shape(self) -> tuple[int, ...]:
        """The weight follows the layout, with one side's channels as N and a group's as C."""
        whole, grouped = self._channels, self._in_channels
        if self._op_name == "Deconvolution":
            whole, grouped = grouped, whole
        shape = [whole, *self._kwargs["kernel"]]
        shape.insert(self._kwargs["layout"].index("C"), grouped // self._kwargs["num_group"])
        return tuple(shape)

    def _alias(self) -> str:
        return "conv"

    def __repr__(self) -> str:
        return describe_convolution(type(self).__name__, self._kwargs, self.weight.shape, self.act)

    def hybrid_forward(
        self, F: ModuleType, x: Tensor, weight: Tensor, bias: Tensor = None
    ) -> Tensor:
        inputs = (x, weight) if bias is None else (x, weight, bias)
        y = getattr(F, self._op_name)(*inputs, name="fwd", **self._kwargs)
        return y if self.act is None else self.act(y)


class _PlainConv(_Conv):
    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        layout: str | None = None,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike | None = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        """Each size is one integer, or one for each spatial axis.

        Args:
            channels: The number of output channels.
            kernel_size: The size of the window.
            strides: The step between windows.
            padding: Zeros added on both sides of the input.
            dilation: The step between the window's elements.
            groups: Cuts the input and output channels into groups that are not connected.
            layout: The order of the axes. Channels come before the spatial axes by default.
            activation: A name that `Activation` takes, or None.
            use_bias: Whether to add a bias.
            weight_initializer: Initializes the weight.
            bias_initializer: Initializes the bias.
            in_channels: The number of input channels, or 0 to take it from the first batch.
        """
        window = (kernel_size, strides, padding, dilation)
        weights = (use_bias, weight_initializer, bias_initializer)
        super().__init__(
            channels, *window, groups, layout, in_channels, activation, *weights, **kwargs
        )


class _TransposedConv(_Conv):
    def __init__(
        self,
        channels: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        layout: str | None = None,
        activation: str | None = None,
        use_bias: bool = True,
        weight_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike | None = "zeros",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        """The arguments describe the convolution that is transposed, as for `Conv2D`.

        `padding` is therefore cut from both sides of the output. `output_padding` is added to one
        side, to choose among the sizes that a strided convolution maps to the same size.
        """
        window = (kernel_size, strides, padding, dilation)
        weights = (use_bias, weight_initializer, bias_initializer)
        kwargs.update(op_name="Deconvolution", adj=output_padding)
        super().__init__(
            channels, *window, groups, layout, in_channels, activation, *weights, **kwargs
        )


class Conv1D(_PlainConv):
    """Convolves an input of shape (batch, channels, width)."""

    _layouts = LAYOUTS_1D[:1]


class Conv2D(_PlainConv):
    """Convolves an input of shape (batch, channels, height, width)."""

    _layouts = LAYOUTS_2D


class Conv3D(_PlainConv):
    """Convolves an input of shape (batch, channels, depth, height, width)."""

    _layouts = LAYOUTS_3D


class Conv1DTranspose(_TransposedConv):
    """The transpose of `Conv1D`, which enlarges its input by the strides."""

    _layouts = LAYOUTS_1D[:1]


class Conv2DTranspose(_TransposedConv):
    """The transpose of `Conv2D`, which enlarges its input by the strides."""

    _layouts = LAYOUTS_2D


class Conv3DTranspose(_TransposedConv):
    """The transpose of `Conv3D`, which enlarges its input by the strides."""

    _layouts = LAYOUTS_3D


class ReflectionPad2D(HybridBlock):
    """Pads a (batch, channels, height, width) input by mirroring it at its edges.

    `padding` is one width for all four edges, or eight: before and after each axis.
    """

    def __init__(self, padding: int | Sequence[int] = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        widths: Any = (0,) * 4 + (int(padding),) * 4 if isinstance(padding, Integral) else padding
        require(len(widths) == 8, f"ReflectionPad2D needs one width or eight, not {padding}")
        self._padding = tuple(widths)

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.pad(x, mode="reflect", pad_width=self._padding)
