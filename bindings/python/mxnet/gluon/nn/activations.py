"""Activation functions as layers. Other keyword arguments are those of `Block`."""

from types import ModuleType
from typing import Any

from ... import initializer
from .._common import InitializerLike, Tensor, require
from ..block import HybridBlock

__all__ = ["ELU", "GELU", "SELU", "Activation", "LeakyReLU", "PReLU", "Swish"]

_INITIAL_SLOPE = initializer.Constant(0.25)


class Activation(HybridBlock):
    """Applies the function `activation`: 'relu', 'sigmoid', 'tanh', 'softrelu' or 'softsign'."""

    def __init__(self, activation: str, **kwargs: Any) -> None:
        self._act_type = activation
        super().__init__(**kwargs)

    def _alias(self) -> str:
        return self._act_type

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._act_type})"

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.Activation(x, act_type=self._act_type, name="fwd")


def optional_activation(name: str | None) -> Activation | None:
    """Return the child layer for the `activation` argument of a dense or convolution layer."""
    return None if name is None else Activation(name, prefix=f"{name}_")


class LeakyReLU(HybridBlock):
    """Multiplies negative inputs by `alpha`, which must not be negative."""

    def __init__(self, alpha: float, **kwargs: Any) -> None:
        require(alpha >= 0, f"LeakyReLU needs alpha >= 0, not {alpha}")
        super().__init__(**kwargs)
        self._alpha = alpha

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._alpha})"

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.LeakyReLU(x, act_type="leaky", slope=self._alpha, name="fwd")


class PReLU(HybridBlock):
    """Multiplies negative inputs by a learned slope.

    Args:
        alpha_initializer: Initializes the slope. 0.25 by default.
        in_channels: The size of axis 1 for a slope per channel, or 1 for a single slope.
    """

    def __init__(
        self,
        alpha_initializer: InitializerLike = _INITIAL_SLOPE,
        in_channels: int = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.alpha = self.params.get("alpha", shape=(in_channels,), init=alpha_initializer)

    def hybrid_forward(self, F: ModuleType, x: Tensor, alpha: Tensor) -> Tensor:
        return F.LeakyReLU(x, gamma=alpha, act_type="prelu", name="fwd")


class ELU(HybridBlock):
    """Maps negative inputs to `alpha * (exp(x) - 1)`."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._alpha = alpha

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.LeakyReLU(x, act_type="elu", slope=self._alpha)


class SELU(HybridBlock):
    """An ELU scaled so that activations keep zero mean and unit variance."""

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.LeakyReLU(x, act_type="selu", name="fwd")


class GELU(HybridBlock):
    """Multiplies `x` by the standard normal distribution function at `x`."""

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return F.LeakyReLU(x, act_type="gelu", name="fwd")


class Swish(HybridBlock):
    """Computes `x * sigmoid(beta * x)`."""

    def __init__(self, beta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._beta = beta

    def hybrid_forward(self, F: ModuleType, x: Tensor) -> Tensor:
        return x * F.sigmoid(x * self._beta, name="fwd")
