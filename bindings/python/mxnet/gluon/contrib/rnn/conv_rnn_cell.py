"""Cells whose gates are convolutions of the input and of the state.

All take the same arguments. A size is one number, or one for each spatial axis.

- `input_shape`: the shape of one step's input, without the batch, in `conv_layout`.
- `hidden_channels`: the number of channels of a state.
- `i2h_kernel`, `i2h_pad`, `i2h_dilate`: the input's convolution, which gives the states their size.
- `h2h_kernel`, `h2h_dilate`: the state's convolution. Its kernel is odd, and it keeps the size.
- `conv_layout`: the layout of the inputs and states, with the channels second or last.
- The initializers and `activation` are those of `gluon.rnn.RNNCell`.
"""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from ...._recurrent import gates
from ...._recurrent.gates import Step
from ..._common import Tensor, require
from ...parameter import ParameterDict
from ...rnn._base import Activation
from ...rnn._gated import GatedCell, Init

__all__ = [
    "Conv1DGRUCell",
    "Conv1DLSTMCell",
    "Conv1DRNNCell",
    "Conv2DGRUCell",
    "Conv2DLSTMCell",
    "Conv2DRNNCell",
    "Conv3DGRUCell",
    "Conv3DLSTMCell",
    "Conv3DRNNCell",
]

Sizes = int | Sequence[int]


class _BaseConvRNNCell(GatedCell):
    _num_states = 1

    def _build(
        self,
        dims: int,
        input_shape: Sequence[int],
        channels: int,
        windows: Sequence[Any],
        weight_inits: tuple[Init, Init],
        bias_inits: tuple[Init, Init],
        layout: str,
        activation: Activation,
    ) -> None:
        sizes = [tuple(each) if isinstance(each, Sequence) else (each,) * dims for each in windows]
        require(
            all(len(each) == dims for each in sizes) and len(input_shape) == dims + 1,
            f"kernels, pads and dilations need {dims} sizes and input_shape {dims + 1}, "
            f"not {windows} and {input_shape}",
        )
        self._channel_axis = layout.find("C")
        require(
            len(layout) == dims + 2 and self._channel_axis in (1, dims + 1),
            f"conv_layout needs {dims + 2} axes, with C second or last, not {layout!r}",
        )
        i2h_kernel, h2h_kernel, i2h_pad, i2h_dilate, h2h_dilate = sizes
        h2h_pad = gates.same_padding(h2h_kernel, h2h_dilate)
        self._windows = {
            "i2h": {"kernel": i2h_kernel, "pad": i2h_pad, "dilate": i2h_dilate},
            "h2h": {"kernel": h2h_kernel, "pad": h2h_pad, "dilate": h2h_dilate},
        }
        self._hidden_channels, self._state_layout = channels, layout
        self._activation = activation

        at = self._channel_axis - 1  # in a shape without the batch

        def with_channels(space: Sequence[int], count: int) -> tuple[int, ...]:
            return (*space[:at], count, *space[at:])

        space = [*input_shape[:at], *input_shape[at + 1 :]]
        axes = zip(space, i2h_kernel, i2h_pad, i2h_dilate, strict=True)
        space = [size and size + 2 * pad - gap * (kernel - 1) for size, kernel, pad, gap in axes]
        self._state_shapes = [with_channels(space, channels)] * self._num_states
        width = self._num_gates * channels
        i2h_shape = (width, *with_channels(i2h_kernel, input_shape[at]))
        self._add_weights(i2h_shape, (width, *with_channels(h2h_kernel, channels)), *weight_inits)
        self._add_biases(width, *bias_inits)

    def __repr__(self) -> str:
        shape = self.i2h_weight.shape
        mapping = f"{shape[self._channel_axis] or None} -> {shape[0]}"
        return f"{type(self).__name__}({mapping}, {self._activation}, {self._state_layout})"

    def _linear(
        self, F: ModuleType, source: str, x: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        return F.Convolution(
            x,
            weight,
            bias,
            num_filter=self._num_gates * self._hidden_channels,
            layout=self._state_layout,
            name=self._step_name + source,
            **self._windows[source],
        )


class _Conv1DCell(_BaseConvRNNCell):
    def __init__(
        self,
        input_shape: Sequence[int],
        hidden_channels: int,
        i2h_kernel: Sizes,
        h2h_kernel: Sizes,
        i2h_pad: Sizes = (0,),
        i2h_dilate: Sizes = (1,),
        h2h_dilate: Sizes = (1,),
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        conv_layout: str = "NCW",
        activation: Activation = "tanh",
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        windows = i2h_kernel, h2h_kernel, i2h_pad, i2h_dilate, h2h_dilate
        weights, biases = (
            (i2h_weight_initializer, h2h_weight_initializer),
            (i2h_bias_initializer, h2h_bias_initializer),
        )
        self._build(
            1, input_shape, hidden_channels, windows, weights, biases, conv_layout, activation
        )


class _Conv2DCell(_BaseConvRNNCell):
    def __init__(
        self,
        input_shape: Sequence[int],
        hidden_channels: int,
        i2h_kernel: Sizes,
        h2h_kernel: Sizes,
        i2h_pad: Sizes = (0, 0),
        i2h_dilate: Sizes = (1, 1),
        h2h_dilate: Sizes = (1, 1),
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        conv_layout: str = "NCHW",
        activation: Activation = "tanh",
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        windows = i2h_kernel, h2h_kernel, i2h_pad, i2h_dilate, h2h_dilate
        weights, biases = (
            (i2h_weight_initializer, h2h_weight_initializer),
            (i2h_bias_initializer, h2h_bias_initializer),
        )
        self._build(
            2, input_shape, hidden_channels, windows, weights, biases, conv_layout, activation
        )


class _Conv3DCell(_BaseConvRNNCell):
    def __init__(
        self,
        input_shape: Sequence[int],
        hidden_channels: int,
        i2h_kernel: Sizes,
        h2h_kernel: Sizes,
        i2h_pad: Sizes = (0, 0, 0),
        i2h_dilate: Sizes = (1, 1, 1),
        h2h_dilate: Sizes = (1, 1, 1),
        i2h_weight_initializer: Init = None,
        h2h_weight_initializer: Init = None,
        i2h_bias_initializer: Init = "zeros",
        h2h_bias_initializer: Init = "zeros",
        conv_layout: str = "NCDHW",
        activation: Activation = "tanh",
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        windows = i2h_kernel, h2h_kernel, i2h_pad, i2h_dilate, h2h_dilate
        weights, biases = (
            (i2h_weight_initializer, h2h_weight_initializer),
            (i2h_bias_initializer, h2h_bias_initializer),
        )
        self._build(
            3, input_shape, hidden_channels, windows, weights, biases, conv_layout, activation
        )


class _ConvRNNCell(_BaseConvRNNCell):
    _kind, _num_gates = "conv_rnn", 1

    def _next(self, F: ModuleType, i2h: Tensor, h2h: Tensor, states: Sequence[Tensor]) -> Step:
        return gates.elman_step(F, i2h, h2h, self._step_name, self._activator(F, self._activation))


class _ConvLSTMCell(_BaseConvRNNCell):
    _kind, _num_gates, _num_states = "conv_lstm", 4, 2

    def _next(self, F: ModuleType, i2h: Tensor, h2h: Tensor, states: Sequence[Tensor]) -> Step:
        activate, axis = self._activator(F, self._activation), self._channel_axis
        return gates.lstm_step(F, i2h, h2h, states[1], self._step_name, activate, axis=axis)


class _ConvGRUCell(_BaseConvRNNCell):
    _kind, _num_gates = "conv_gru", 3

    def _next(self, F: ModuleType, i2h: Tensor, h2h: Tensor, states: Sequence[Tensor]) -> Step:
        activate, axis = self._activator(F, self._activation), self._channel_axis
        return gates.gru_step(F, i2h, h2h, states[0], self._step_name, activate, axis)


class Conv1DRNNCell(_Conv1DCell, _ConvRNNCell):
    """A plain cell on sequences. The module lists the arguments."""


class Conv2DRNNCell(_Conv2DCell, _ConvRNNCell):
    """A plain cell on images. The module lists the arguments."""


class Conv3DRNNCell(_Conv3DCell, _ConvRNNCell):
    """A plain cell on volumes. The module lists the arguments."""


class Conv1DLSTMCell(_Conv1DCell, _ConvLSTMCell):
    """An LSTM cell on sequences. The module lists the arguments."""


class Conv2DLSTMCell(_Conv2DCell, _ConvLSTMCell):
    """An LSTM cell on images. The module lists the arguments."""


class Conv3DLSTMCell(_Conv3DCell, _ConvLSTMCell):
    """An LSTM cell on volumes. The module lists the arguments."""


class Conv1DGRUCell(_Conv1DCell, _ConvGRUCell):
    """A GRU cell on sequences. The module lists the arguments."""


class Conv2DGRUCell(_Conv2DCell, _ConvGRUCell):
    """A GRU cell on images. The module lists the arguments."""


class Conv3DGRUCell(_Conv3DCell, _ConvGRUCell):
    """A GRU cell on volumes. The module lists the arguments."""
