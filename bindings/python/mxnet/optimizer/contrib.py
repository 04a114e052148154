"""Optimizers that `mx.optimizer` offers only under `contrib`."""

from typing import Any

from .. import ndarray as nd
from ..ndarray import NDArray
from .base import Index, Optimizer, register

__all__ = ["GroupAdaGrad"]


@register
class GroupAdaGrad(Optimizer):
    """AdaGrad with one rate for each row of a matrix, such as an embedding. It has no weight decay.

    Args:
        eps: Added under the root.
        kwargs: The arguments of `Optimizer`.
    """

    def __init__(self, eps: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.float_stable_eps = eps

    def create_state(self, index: Index, weight: NDArray) -> Any:
        if weight.ndim != 2:
            raise ValueError(f"GroupAdaGrad updates matrices, not a weight of shape {weight.shape}")
        return nd.zeros((weight.shape[0], 1), weight.context, weight.dtype, weight.stype)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, _ = self._begin_step(index)
        if wd:
            raise ValueError(f"GroupAdaGrad has no weight decay, but wd is {wd}")
        options: dict[str, Any] = {"epsilon": self.float_stable_eps, **self._gradient_options()}
        nd.contrib.group_adagrad_update(weight, grad, state, lr=lr, out=weight, **options)
