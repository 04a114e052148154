"""Convolutions that learn where to read."""

from math import prod
from types import ModuleType
from typing import Any, ClassVar

from ..._common import InitializerLike, Tensor, require
from ...nn._windows import Sizes, WindowLayer
from ...nn.activations import optional_activation
from ...nn.conv_layers import describe_convolution
from ...parameter import Parameter, ParameterDict

__all__ = ["DeformableConvolution", "ModulatedDeformableConvolution"]


class _Deformable(WindowLayer):
    """A plain convolution predicts `_per_tap` numbers for each tap of the deformable one."""

    _layouts = ("NCHW",)
    _per_tap: ClassVar[int]

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes = (1, 1),
        strides: Sizes = (1, 1),
        padding: Sizes = (0, 0),
        dilation: Sizes = (1, 1),
        groups: int = 1,
        num_deformable_group: int = 1,
        layout: str = "NCHW",
        use_bias: bool = True,
        in_channels: int = 0,
        activation: str | None = None,
        weight_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike | None = "zeros",
        offset_weight_initializer: InitializerLike | None = "zeros",
        offset_bias_initializer: InitializerLike | None = "zeros",
        offset_use_bias: bool = True,
        op_name: str = "DeformableConvolution",
        adj: Sizes | None = None,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        layout = self._checked_layout(layout)
        require(adj is None, f"{type(self).__name__} has no output padding, but adj is {adj}")
        require(
            groups > 0 and channels % groups == 0 and in_channels % groups == 0,
            f"groups={groups} must divide both channels={channels} and in_channels={in_channels}",
        )
        self._channels, self._in_channels, self._op_name = channels, in_channels, op_name
        kernel = self._per_axis(layout, "kernel_size", kernel_size)
        window = {
            "kernel": kernel,
            "stride": self._per_axis(layout, "strides", strides),
            "dilate": self._per_axis(layout, "dilation", dilation),
            "pad": self._per_axis(layout, "padding", padding),
            "num_group": groups,
            "layout": layout,
        }
        taps = prod(kernel) * num_deformable_group
        predicted = self._per_tap * taps
        self.offset_split_index = 2 * taps
        self._kwargs_offset = {**window, "num_filter": predicted, "no_bias": not offset_use_bias}
        self._kwargs_deformable_conv = {
            **window,
            "num_filter": channels,
            "num_deformable_group": num_deformable_group,
            "no_bias": not use_bias,
        }

        def learned(name: str, init: InitializerLike | None, *shape: int) -> Parameter:
            return self.params.get(name, shape=shape, init=init, allow_deferred_init=True)

        each = (in_channels // groups, *kernel)
        self.offset_weight = learned("offset_weight", offset_weight_initializer, predicted, *each)
        self.offset_bias = (
            learned("offset_bias", offset_bias_initializer, predicted) if offset_use_bias else None
        )
        self.deformable_conv_weight = learned(
            "deformable_conv_weight", weight_initializer, channels, *each
        )
        self.deformable_conv_bias = (
            learned("deformable_conv_bias", bias_initializer, channels) if use_bias else None
        )
        with self.name_scope():
            self.act = optional_activation(activation)

    def __repr__(self) -> str:
        settings, shape = self._kwargs_deformable_conv, self.deformable_conv_weight.shape
        return describe_convolution(type(self).__name__, settings, shape, self.act)

    def _deformation(self, F: ModuleType, predicted: Tensor) -> list[Tensor]:
        """The operator's inputs between the data and the weight."""
        return [predicted]

    def hybrid_forward(
        self,
        F: ModuleType,
        x: Tensor,
        offset_weight: Tensor,
        deformable_conv_weight: Tensor,
        offset_bias: Tensor = None,
        deformable_conv_bias: Tensor = None,
    ) -> Tensor:
        def given(*inputs: Tensor) -> list[Tensor]:
            return [each for each in inputs if each is not None]

        predicted = F.Convolution(*given(x, offset_weight, offset_bias), **self._kwargs_offset)
        inputs = given(
            x, *self._deformation(F, predicted), deformable_conv_weight, deformable_conv_bias
        )
        y = getattr(F.contrib, self._op_name)(*inputs, name="fwd", **self._kwargs_deformable_conv)
        return y if self.act is None else self.act(y)


class DeformableConvolution(_Deformable):
    """A 2D convolution whose taps move by offsets that a second convolution predicts.

    The arguments that `nn.Conv2D` has mean the same, and both convolutions share the window.

    Args:
        num_deformable_group: The number of sets of input channels that have their own offsets.
        offset_weight_initializer: Initializes the weight that predicts the offsets.
        offset_bias_initializer: Initializes the bias of the offsets.
        offset_use_bias: Give the offsets a bias.
        op_name: The operator of `contrib` to call.
        adj: Must be None.
    """

    _per_tap = 2

    def _alias(self) -> str:
        return "deformable_conv"


class ModulatedDeformableConvolution(_Deformable):
    """A `DeformableConvolution` that also predicts a factor from 0 to 2 for each tap."""

    _per_tap = 3

    def __init__(
        self,
        channels: int,
        kernel_size: Sizes = (1, 1),
        strides: Sizes = (1, 1),
        padding: Sizes = (0, 0),
        dilation: Sizes = (1, 1),
        groups: int = 1,
        num_deformable_group: int = 1,
        layout: str = "NCHW",
        use_bias: bool = True,
        in_channels: int = 0,
        activation: str | None = None,
        weight_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike | None = "zeros",
        offset_weight_initializer: InitializerLike | None = "zeros",
        offset_bias_initializer: InitializerLike | None = "zeros",
        offset_use_bias: bool = True,
        op_name: str = "ModulatedDeformableConvolution",
        adj: Sizes | None = None,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        # Only the default of op_name differs from the base's signature.
        arguments: dict[str, Any] = dict(locals())
        del arguments["self"], arguments["__class__"]
        super().__init__(**arguments)

    def _alias(self) -> str:
        return "modulated_deformable_conv"

    def _deformation(self, F: ModuleType, predicted: Tensor) -> list[Tensor]:
        offsets = F.slice_axis(predicted, axis=1, begin=0, end=self.offset_split_index)
        factors = F.slice_axis(predicted, axis=1, begin=self.offset_split_index, end=None)
        return [offsets, F.sigmoid(factors) * 2]
