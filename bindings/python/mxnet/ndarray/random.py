"""Random arrays.

A distribution's parameters are all numbers or all arrays of one shape. Numbers give samples of the
given `shape`, (1,) by default, on the device `ctx`. Arrays give such samples for each of their
elements, on their own device, so the result has their axes and then those of `shape`. The `dtype`
is float32 by default. A parameter that is out of range raises when the result is read.
"""

from typing import Any, ClassVar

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


class _ArraySamplers(Samplers):
    operators: ClassVar[Any] = ops
    kind = NDArray


uniform = _ArraySamplers.uniform
normal = _ArraySamplers.normal
exponential = _ArraySamplers.exponential
gamma = _ArraySamplers.gamma
poisson = _ArraySamplers.poisson
negative_binomial = _ArraySamplers.negative_binomial
generalized_negative_binomial = _ArraySamplers.generalized_negative_binomial
randn = _ArraySamplers.randn
randint = _ArraySamplers.randint
shuffle = _ArraySamplers.shuffle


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
