"""Symbols of random arrays. The arguments are those of `mx.nd.random`, with symbols for arrays."""

from typing import Any, ClassVar

from _mxnet.symbol import _functions as ops
from _mxnet.symbol.random import *  # noqa: F403

from .._samplers import Samplers
from ..base import _Null
from .symbol import Symbol


class _SymbolSamplers(Samplers):
    operators: ClassVar[Any] = ops
    kind = Symbol


uniform = _SymbolSamplers.uniform  # type: ignore[assignment]
normal = _SymbolSamplers.normal  # type: ignore[assignment]
exponential = _SymbolSamplers.exponential  # type: ignore[assignment]
gamma = _SymbolSamplers.gamma  # type: ignore[assignment]
poisson = _SymbolSamplers.poisson  # type: ignore[assignment]
negative_binomial = _SymbolSamplers.negative_binomial  # type: ignore[assignment]
generalized_negative_binomial = _SymbolSamplers.generalized_negative_binomial  # type: ignore[assignment]
randn = _SymbolSamplers.randn
randint = _SymbolSamplers.randint  # type: ignore[assignment]
shuffle = _SymbolSamplers.shuffle


def multinomial(
    data: Symbol, shape: Any = _Null, get_prob: bool = True, dtype: Any = "int32", **kwargs: Any
) -> Symbol:
    """Positions along the last axis of `data`, and with `get_prob` their log-probabilities."""
    return ops._sample_multinomial(data, shape, get_prob, dtype, **kwargs)
