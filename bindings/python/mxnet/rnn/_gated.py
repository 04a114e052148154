"""Symbolic cells with weights, dense and convolutional."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from .. import initializer, symbol
from .._recurrent import gates
from .._recurrent.gates import Step
from ..symbol import Symbol
from ._base import Activation, BaseRNNCell, RNNParams, StateInfo

_LEAKY_RELU = partial(symbol.LeakyReLU, act_type="leaky", slope=0.2)


class _GatedCell(BaseRNNCell):
    """A cell whose gates add a linear function of the input to one of the first state."""

    _mode: str
    _activation: Activation = "tanh"
    _layout = "NC"
    _state_shape: tuple[int, ...]

    def _add_variables(self, num_hidden: int, **inits: Any) -> None:
        self._num_hidden, self._state_shape = num_hidden, (0, num_hidden)
        self._iW, self._hW, self._iB, self._hB = (
            self.params.get(name, init=inits.get(name))
            for name in ("i2h_weight", "h2h_weight", "i2h_bias", "h2h_bias")
        )

    @property
    def _gate_names(self) -> Sequence[str]:
        return gates.GATE_NAMES[self._mode]

    @property
    def _num_gates(self) -> int:
        return len(self._gate_names)

    @property
    def state_info(self) -> StateInfo:
        count = 2 if self._mode == "lstm" else 1
        return [{"shape": self._state_shape, "__layout__": self._layout} for _ in range(count)]

    def _linear(self, source: str, x: Symbol, weight: Symbol, bias: Symbol, name: str) -> Symbol:
        """The share of all gates that comes from `source`, which is "i2h" or "h2h"."""
        width = self._num_gates * self._num_hidden
        return symbol.FullyConnected(x, weight, bias, num_hidden=width, name=name + source)

    def __call__(self, inputs: Symbol, states: Sequence[Symbol]) -> Step:
        self._counter += 1
        name, axis = f"{self._prefix}t{self._counter}_", self._layout.index("C")
        i2h = self._linear("i2h", inputs, self._iW, self._iB, name=name)
        h2h = self._linear("h2h", states[0], self._hW, self._hB, name=name)
        activate = partial(self._get_activation, activation=self._activation)
        if self._mode == "lstm":
            return gates.lstm_step(symbol, i2h, h2h, states[1], name, activate, axis=axis)
        if self._mode == "gru":
            return gates.gru_step(symbol, i2h, h2h, states[0], name, activate, axis)
        return gates.elman_step(symbol, i2h, h2h, name, activate)


class RNNCell(_GatedCell):
    """A plain cell with a state of size `num_hidden`. `activation` is a name or a function."""

    _mode = "rnn_tanh"

    def __init__(
        self,
        num_hidden: int,
        activation: Activation = "tanh",
        prefix: str = "rnn_",
        params: RNNParams | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._activation = activation
        self._add_variables(num_hidden)


class LSTMCell(_GatedCell):
    """An LSTM cell of size `num_hidden`, whose forget gate's bias starts at `forget_bias`."""

    _mode = "lstm"

    def __init__(
        self,
        num_hidden: int,
        prefix: str = "lstm_",
        params: RNNParams | None = None,
        forget_bias: float = 1.0,
    ) -> None:
        super().__init__(prefix, params)
        self._add_variables(num_hidden, i2h_bias=initializer.LSTMBias(forget_bias))


class GRUCell(_GatedCell):
    """A GRU cell with a state of size `num_hidden`."""

    _mode = "gru"

    def __init__(
        self, num_hidden: int, prefix: str = "gru_", params: RNNParams | None = None
    ) -> None:
        super().__init__(prefix, params)
        self._add_variables(num_hidden)


class BaseConvRNNCell(_GatedCell):
    """The base class of cells whose gates are convolutions.

    `input_shape` is that of one step, batch included, in `conv_layout`, and `num_hidden` the number
    of channels of a state. The `i2h` arguments describe the input's convolution, which gives the
    states their size, and the `h2h` ones the state's, whose kernel must be odd.
    """

    def __init__(
        self,
        input_shape: Sequence[int],
        num_hidden: int,
        h2h_kernel: Sequence[int],
        h2h_dilate: Sequence[int],
        i2h_kernel: Sequence[int],
        i2h_stride: Sequence[int],
        i2h_pad: Sequence[int],
        i2h_dilate: Sequence[int],
        i2h_weight_initializer: Any,
        h2h_weight_initializer: Any,
        i2h_bias_initializer: Any,
        h2h_bias_initializer: Any,
        activation: Activation,
        prefix: str = "",
        params: RNNParams | None = None,
        conv_layout: str = "NCHW",
    ) -> None:
        super().__init__(prefix, params)
        self._activation, self._layout = activation, conv_layout
        h2h_pad = gates.same_padding(h2h_kernel, h2h_dilate)
        self._windows: dict[str, dict[str, Any]] = {
            "i2h": {
                "kernel": i2h_kernel,
                "stride": i2h_stride,
                "pad": i2h_pad,
                "dilate": i2h_dilate,
            },
            "h2h": {"kernel": h2h_kernel, "pad": h2h_pad, "dilate": h2h_dilate},
        }
        self._add_variables(
            num_hidden,
            i2h_weight=i2h_weight_initializer,
            h2h_weight=h2h_weight_initializer,
            i2h_bias=i2h_bias_initializer,
            h2h_bias=h2h_bias_initializer,
        )
        probe = self._convolve("i2h", num_hidden, symbol.var("data"), name="probe")
        _, (shape,), _ = probe.infer_shape_partial(data=input_shape)
        self._state_shape = (0, *shape[1:])

    def _convolve(self, source: str, filters: int, x: Symbol, **others: Any) -> Symbol:
        window = self._windows[source]
        return symbol.Convolution(x, num_filter=filters, layout=self._layout, **window, **others)

    def _linear(self, source: str, x: Symbol, weight: Symbol, bias: Symbol, name: str) -> Symbol:
        width = self._num_gates * self._num_hidden
        return self._convolve(source, width, x, weight=weight, bias=bias, name=name + source)


def _conv_constructor(default_prefix: str) -> Any:
    """The constructors of the convolutional cells differ only in this default."""

    def __init__(
        self: BaseConvRNNCell,
        input_shape: Sequence[int],
        num_hidden: int,
        h2h_kernel: Sequence[int] = (3, 3),
        h2h_dilate: Sequence[int] = (1, 1),
        i2h_kernel: Sequence[int] = (3, 3),
        i2h_stride: Sequence[int] = (1, 1),
        i2h_pad: Sequence[int] = (1, 1),
        i2h_dilate: Sequence[int] = (1, 1),
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        activation: Activation = _LEAKY_RELU,
        prefix: str = default_prefix,
        params: RNNParams | None = None,
        conv_layout: str = "NCHW",
    ) -> None:
        windows = h2h_kernel, h2h_dilate, i2h_kernel, i2h_stride, i2h_pad, i2h_dilate
        weights = i2h_weight_initializer, h2h_weight_initializer
        biases = i2h_bias_initializer, h2h_bias_initializer
        BaseConvRNNCell.__init__(
            self,
            input_shape,
            num_hidden,
            *windows,
            *weights,
            *biases,
            activation,
            prefix,
            params,
            conv_layout,
        )

    return __init__


class ConvRNNCell(BaseConvRNNCell):
    """A plain cell on images, with the arguments of `BaseConvRNNCell`."""

    _mode = "rnn_tanh"
    __init__ = _conv_constructor("ConvRNN_")


class ConvLSTMCell(BaseConvRNNCell):
    """An LSTM cell on images, with the arguments of `BaseConvRNNCell`."""

    _mode = "lstm"
    __init__ = _conv_constructor("ConvLSTM_")


class ConvGRUCell(BaseConvRNNCell):
    """A GRU cell on images, with the arguments of `BaseConvRNNCell`."""

    _mode = "gru"
    __init__ = _conv_constructor("ConvGRU_")
