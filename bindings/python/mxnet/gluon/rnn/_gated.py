"""The base class of cells with weights."""

from collections.abc import Sequence
from functools import partial
from types import ModuleType

from ..._recurrent.gates import Activate, Step
from .._common import InitializerLike, Tensor
from ..parameter import Parameter
from ._base import Activation, HybridRecurrentCell, StateInfo

Init = InitializerLike | None


class GatedCell(HybridRecurrentCell):
    """A cell whose gates add a linear function of the input to one of the first state."""

    _kind: str  # the word in default prefixes
    _num_gates: int
    _state_layout = "NC"
    _state_shapes: Sequence[tuple[int, ...]]  # without the batch

    def _alias(self) -> str:
        return self._kind

    def _parameter(self, name: str, shape: tuple[int, ...], init: Init) -> Parameter:
        return self.params.get(name, shape=shape, init=init, allow_deferred_init=True)

    def _add_weights(
        self, i2h: tuple[int, ...], h2h: tuple[int, ...], i2h_init: Init, h2h_init: Init
    ) -> None:
        self.i2h_weight = self._parameter("i2h_weight", i2h, i2h_init)
        self.h2h_weight = self._parameter("h2h_weight", h2h, h2h_init)

    def _add_dense_parameters(self, hidden_size: int, input_size: int, *inits: Init) -> None:
        """`inits` are those of the two weights and then of the two biases."""
        self._hidden_size, self._input_size = hidden_size, input_size
        width = self._num_gates * hidden_size
        self._add_weights((width, input_size), (width, hidden_size), *inits[:2])
        self._add_biases(width, *inits[2:])

    def _add_biases(self, width: int, i2h_init: Init, h2h_init: Init) -> None:
        self.i2h_bias = self._parameter("i2h_bias", (width,), i2h_init)
        self.h2h_bias = self._parameter("h2h_bias", (width,), h2h_init)

    def state_info(self, batch_size: int = 0) -> StateInfo:
        return [
            {"shape": (batch_size, *shape), "__layout__": self._state_layout}
            for shape in self._state_shapes
        ]

    @property
    def _step_name(self) -> str:
        return f"t{self._counter}_"

    def _activator(self, F: ModuleType, activation: Activation) -> Activate:
        return partial(self._get_activation, F, activation=activation)

    def _linear(
        self, F: ModuleType, source: str, x: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        """The share of all gates that comes from `source`, which is "i2h" or "h2h"."""
        width = self.i2h_bias.shape[0]
        return F.FullyConnected(x, weight, bias, num_hidden=width, name=self._step_name + source)

    def _next(self, F: ModuleType, i2h: Tensor, h2h: Tensor, states: Sequence[Tensor]) -> Step:
        """Finish a step from the two shares of the gates."""
        raise NotImplementedError

    def hybrid_forward(
        self,
        F: ModuleType,
        inputs: Tensor,
        states: Sequence[Tensor],
        i2h_weight: Tensor,
        h2h_weight: Tensor,
        i2h_bias: Tensor,
        h2h_bias: Tensor,
    ) -> Step:
        i2h = self._linear(F, "i2h", inputs, i2h_weight, i2h_bias)
        return self._next(F, i2h, self._linear(F, "h2h", states[0], h2h_weight, h2h_bias), states)

    def _mapping(self) -> str:
        width, input_size = self.i2h_weight.shape
        return f"{input_size or None} -> {width}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._mapping()})"
