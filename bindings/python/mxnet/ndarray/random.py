"""Random arrays.

A distribution's parameters are all numbers or all arrays of one shape. Numbers give samples of the
given `shape`, (1,) by default, on the device `ctx`. Arrays give such samples for each of their
elements, on their own device, so the result has their axes and then those of `shape`. The `dtype`
is float32 by default. A parameter that is out of range raises when the result is read.
"""

from typing import Any

from _mxnet.ndarray import _functions as ops
from _mxnet.ndarray.random import (
    exponential_like,
    gamma_like,
    generalized_negative_binomial_like,
    negative_binomial_like,
    normal_like,
    poisson_like,
    uniform_like,
)

from .._samplers import Samplers
from ..base import _Null
from ..context import Context
from .ndarray import NDArray

__all__ = [
    "exponential",
    "exponential_like",
    "gamma",
    "gamma_like",
    "generalized_negative_binomial",
    "generalized_negative_binomial_like",
    "multinomial",
    "negative_binomial",
    "negative_binomial_like",
    "normal",
    "normal_like",
    "poisson",
    "poisson_like",
    "randint",
    "randn",
    "shuffle",
    "uniform",
    "uniform_like",
]

_samplers = Samplers(ops, NDArray)


def uniform(
    low: float | NDArray = 0,
    high: float | NDArray = 1,
    shape: Any = _Null,
    dtype: Any = _Null,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> Any:
    """Uniform samples from `low` up to, but not including, `high`."""
    return _samplers.draw(
        "uniform", [low, high], shape=shape, dtype=dtype, ctx=ctx, out=out, **kwargs
    )


def normal(
    loc: float | NDArray = 0,
    scale: float | NDArray = 1,
    shape: Any = _Null,
    dtype: Any = _Null,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> Any:
    """Normal samples with the mean `loc` and the standard deviation `scale`."""
    return _samplers.draw(
        "normal", [loc, scale], shape=shape, dtype=dtype, ctx=ctx, out=out, **kwargs
    )


def exponential(
    scale: float | NDArray = 1,
    shape: Any = _Null,
    dtype: Any = _Null,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> Any:
    """Exponential samples with the mean `scale`."""
    return _samplers.draw(
        "exponential", [1.0 / scale], shape=shape, dtype=dtype, ctx=ctx, out=out, **kwargs
    )


def gamma(
    alpha: float | NDArray = 1,
    beta: float | NDArray = 1,
    shape: Any = _Null,
    dtype: Any = _Null,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> Any:
    """Gamma samples with the shape parameter `alpha` and the scale `beta`."""
    return _samplers.draw(
        "gamma", [alpha, beta], shape=shape, dtype=dtype, ctx=ctx, out=out, **kwargs
    )


def poisson(
    lam: float | NDArray = 1,
    shape: Any = _Null,
    dtype: Any = _Null,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> Any:
    """Poisson samples with the mean `lam`."""
    return _samplers.draw("poisson", [lam], shape=shape, dtype=dtype, ctx=ctx, out=out, **kwargs)


def negative_binomial(
    k: float | NDArray = 1,
    p: float | NDArray = 1,
    shape: Any = _Null,
    dtype: Any = _Null,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> Any:
    """Counts of the failures before `k` successes, each of which has the chance `p`."""
    return _samplers.draw(
        "negative_binomial", [k, p], shape=shape, dtype=dtype, ctx=ctx, out=out, **kwargs
    )


def generalized_negative_binomial(
    mu: float | NDArray = 1,
    alpha: float | NDArray = 1,
    shape: Any = _Null,
    dtype: Any = _Null,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> Any:
    """Counts with the mean `mu` and the variance `mu + alpha * mu**2`."""
    return _samplers.draw(
        "generalized_negative_binomial",
        [mu, alpha],
        shape=shape,
        dtype=dtype,
        ctx=ctx,
        out=out,
        **kwargs,
    )


def randn(*shape: int, **kwargs: Any) -> Any:
    """Normal samples, with the sizes as separate arguments. The keywords are those of `normal`."""
    return _samplers.randn(shape, **kwargs)


def randint(
    low: int,
    high: int,
    shape: Any = _Null,
    dtype: Any = _Null,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> Any:
    """Integers from `low` up to, but not including, `high`; int32 by default, or int64."""
    return ops._random_randint(low, high, shape, ctx, dtype, out=out, **kwargs)


def multinomial(
    data: NDArray,
    shape: Any = _Null,
    get_prob: bool = False,
    out: Any = None,
    dtype: Any = "int32",
    **kwargs: Any,
) -> Any:
    """Positions along the last axis of `data`, which holds their probabilities.

    With `get_prob` the result is a list: the positions, and their log-probabilities.
    """
    return ops._sample_multinomial(data, shape, get_prob, dtype, out=out, **kwargs)


def shuffle(data: NDArray, **kwargs: Any) -> Any:
    """A copy with the first axis in a random order. Pass `out=data` to shuffle in place."""
    return ops._shuffle(data, **kwargs)
