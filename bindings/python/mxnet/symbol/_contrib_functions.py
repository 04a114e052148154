"""The functions of `sym.contrib` that prepare the inputs of operators: AdamW, and sampling."""

from typing import Any

from .._zipfian import draw_candidates
from . import _internal, op
from .symbol import Symbol

__all__ = ["adamw_update", "mp_adamw_update", "rand_zipfian"]


def rand_zipfian(
    true_classes: Symbol, num_sampled: int, range_max: int
) -> tuple[Symbol, Symbol, Symbol]:
    """Draws classes as `nd.contrib.rand_zipfian` does, and gives the same three results."""
    return draw_candidates(op, true_classes, num_sampled, range_max)


def _as_symbol(scale: Symbol | float) -> Any:
    return scale if isinstance(scale, Symbol) else _internal._full(shape=(1,), value=scale)


def adamw_update(
    weight: Symbol,
    grad: Symbol,
    mean: Symbol,
    var: Symbol,
    rescale_grad: Symbol | float,
    lr: float,
    eta: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0,
    clip_gradient: float = -1,
    out: None = None,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    """The node that does `nd.contrib.adamw_update`."""
    inputs = (weight, grad, mean, var, _as_symbol(rescale_grad))
    rates = (lr, beta1, beta2, epsilon, wd, eta, clip_gradient)
    return _internal._adamw_update(*inputs, *rates, name=name, out=out, **kwargs)


def mp_adamw_update(
    weight: Symbol,
    grad: Symbol,
    mean: Symbol,
    var: Symbol,
    weight32: Symbol,
    rescale_grad: Symbol | float,
    lr: float,
    eta: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0,
    clip_gradient: float = -1,
    out: None = None,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    """The node that does `nd.contrib.mp_adamw_update`."""
    inputs = (weight, grad, mean, var, weight32, _as_symbol(rescale_grad))
    rates = (lr, beta1, beta2, epsilon, wd, eta, clip_gradient)
    return _internal._mp_adamw_update(*inputs, *rates, name=name, out=out, **kwargs)
