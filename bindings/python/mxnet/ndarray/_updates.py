"""AdamW and LAMB for `nd.contrib`: the operators, taking a list for each kind of array."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _internal
from .creation import array
from .ndarray import NDArray

__all__ = [
    "adamw_update",
    "mp_adamw_update",
    "multi_adamw_update",
    "multi_lamb_update",
    "multi_mp_adamw_update",
    "multi_mp_lamb_update",
]

Arrays = Sequence[NDArray]
Numbers = Sequence[float]


def _scale_beside(weight: NDArray, scale: NDArray | float) -> NDArray:
    """The gradient's scale as an array on the weight's device."""
    if isinstance(scale, NDArray):
        return scale if scale.context == weight.context else scale.as_in_context(weight.context)
    return array([scale], ctx=weight.context)


def _grouped(*kinds: Arrays) -> list[NDArray]:
    """Each weight's arrays in turn."""
    return [each for group in zip(*kinds, strict=True) for each in group]


def adamw_update(
    weight: NDArray,
    grad: NDArray,
    mean: NDArray,
    var: NDArray,
    rescale_grad: NDArray | float,
    lr: float,
    eta: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0,
    clip_gradient: float = -1,
    out: NDArray | None = None,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    """A step of Adam with decoupled weight decay; none if `rescale_grad` is 0 or not finite."""
    arrays = (weight, grad, mean, var, _scale_beside(weight, rescale_grad))
    return _internal._adamw_update(
        *arrays, lr, beta1, beta2, epsilon, wd, eta, clip_gradient, out, name, **kwargs
    )


def mp_adamw_update(
    weight: NDArray,
    grad: NDArray,
    mean: NDArray,
    var: NDArray,
    weight32: NDArray,
    rescale_grad: NDArray | float,
    lr: float,
    eta: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0,
    clip_gradient: float = -1,
    out: NDArray | None = None,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    """`adamw_update` on a float32 copy of the weight."""
    arrays = (weight, grad, mean, var, weight32, _scale_beside(weight, rescale_grad))
    return _internal._mp_adamw_update(
        *arrays, lr, beta1, beta2, epsilon, wd, eta, clip_gradient, out, name, **kwargs
    )


def multi_adamw_update(
    weights: Arrays,
    grads: Arrays,
    mean: Arrays,
    var: Arrays,
    rescale_grad: NDArray | float,
    lrs: Numbers,
    wds: Numbers,
    etas: Numbers,
    out: Arrays | None = None,
    name: str | None = None,
    size: int = 0,
    **kwargs: Any,
) -> Any:
    """`adamw_update` for several weights. `size` is their number; they are counted if it is 0."""
    kwargs.update(lrs=lrs, wds=wds, etas=etas, num_weights=size or len(weights))
    arrays = [*_grouped(weights, grads, mean, var), _scale_beside(weights[0], rescale_grad)]
    return _internal._multi_adamw_update(*arrays, out=out, name=name, **kwargs)


def multi_mp_adamw_update(
    weights: Arrays,
    grads: Arrays,
    mean: Arrays,
    var: Arrays,
    weights32: Arrays,
    rescale_grad: NDArray | float,
    lrs: Numbers,
    wds: Numbers,
    etas: Numbers,
    out: Arrays | None = None,
    name: str | None = None,
    size: int = 0,
    **kwargs: Any,
) -> Any:
    """`multi_adamw_update` on float32 copies of the weights."""
    kwargs.update(lrs=lrs, wds=wds, etas=etas, num_weights=size or len(weights))
    arrays = _grouped(weights, grads, mean, var, weights32)
    scale = _scale_beside(weights[0], rescale_grad)
    return _internal._multi_mp_adamw_update(*arrays, scale, out=out, name=name, **kwargs)


def multi_lamb_update(
    weights: Arrays,
    grads: Arrays,
    mean: Arrays,
    var: Arrays,
    step_count: Sequence[int],
    lrs: Numbers,
    wds: Numbers,
    out: Arrays | None = None,
    num_tensors: int = 0,
    **kwargs: Any,
) -> Any:
    """A step of LAMB for several weights. They are counted if `num_tensors` is 0."""
    kwargs.update(learning_rates=lrs, wds=wds, step_count=step_count, out=out)
    arrays = _grouped(weights, grads, mean, var)
    return _internal._multi_lamb_update(*arrays, num_tensors=num_tensors or len(weights), **kwargs)


def multi_mp_lamb_update(
    weights: Arrays,
    grads: Arrays,
    mean: Arrays,
    var: Arrays,
    weights32: Arrays,
    step_count: Sequence[int],
    lrs: Numbers,
    wds: Numbers,
    out: Arrays | None = None,
    num_tensors: int = 0,
    **kwargs: Any,
) -> Any:
    """`multi_lamb_update` on float32 copies of the weights."""
    kwargs.update(learning_rates=lrs, wds=wds, step_count=step_count, out=out)
    arrays, count = _grouped(weights, grads, mean, var, weights32), num_tensors or len(weights)
    return _internal._multi_mp_lamb_update(*arrays, num_tensors=count, **kwargs)
