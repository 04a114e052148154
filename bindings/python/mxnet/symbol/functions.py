"""The functions of `mx.sym` that are not operators."""

from __future__ import annotations

import builtins
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from _mxnet import _capi
from _mxnet.symbol import _functions as ops

from .. import _dtypes, _stypes
from ..base import _Null, numeric_types
from ._compose import flat_attributes
from .symbol import Symbol

__all__ = [
    "Group",
    "Variable",
    "arange",
    "eye",
    "full",
    "histogram",
    "hypot",
    "linspace",
    "load",
    "load_json",
    "maximum",
    "minimum",
    "ones",
    "pow",
    "power",
    "split_v2",
    "var",
    "zeros",
]


def var(
    name: str,
    attr: Mapping[str, str] | None = None,
    shape: Sequence[int] | None = None,
    lr_mult: float | None = None,
    wd_mult: float | None = None,
    dtype: Any = None,
    init: Any = None,
    stype: str | None = None,
    **kwargs: Any,
) -> Symbol:
    """An input of a graph.

    `shape`, `dtype` and the storage type `stype` serve inference. `lr_mult` and `wd_mult` scale
    the learning rate and the weight decay, and `init` is the initializer. Other keywords must be
    spelled `__key__`.
    """
    if not isinstance(name, str):
        raise TypeError(f"the name of a variable must be a string, not {name!r}")
    for key in kwargs:
        if not (key.startswith("__") and key.endswith("__")):
            raise ValueError(f"the attribute {key} must be spelled __{key}__")
    known = {
        "__shape__": shape,
        "__lr_mult__": lr_mult,
        "__wd_mult__": wd_mult,
        "__dtype__": None if dtype is None else _dtypes.code_of(dtype),
        "__init__": init if isinstance(init, str | None) else init.dumps(),
        "__storage_type__": None if stype is None else _stypes.code_of(stype),
    }
    given = {key: value for key, value in known.items() if value is not None}
    return Symbol(_capi.symbol_variable(name, flat_attributes(attr, given | kwargs)))


Variable = var


def Group(symbols: Sequence[Symbol], create_fn: Callable[[object], Symbol] = Symbol) -> Symbol:
    """One symbol with the outputs of all the symbols."""
    if len(symbols) == 0 or not all(isinstance(each, Symbol) for each in symbols):
        raise TypeError("a group needs a list of one or more symbols")
    return create_fn(_capi.symbol_group([each._handle for each in symbols]))


def load(fname: str | os.PathLike[str]) -> Symbol:
    """The graph in a JSON file."""
    return Symbol(_capi.symbol_load(os.fspath(fname)))


def load_json(json_str: str) -> Symbol:
    """The graph that `Symbol.tojson` wrote."""
    return Symbol(_capi.symbol_parse(json_str))


def _symmetric(left: Any, right: Any, *forms: Callable[..., Any]) -> Any:
    on_symbols, with_number, on_numbers = forms
    if isinstance(left, Symbol) and isinstance(right, Symbol):
        return on_symbols(left, right)
    if isinstance(right, Symbol):
        left, right = right, left
    if not isinstance(right, numeric_types) or not isinstance(left, (Symbol, *numeric_types)):
        raise TypeError(f"expected symbols or numbers, not {type(left)} and {type(right)}")
    return with_number(left, scalar=right) if isinstance(left, Symbol) else on_numbers(left, right)


def maximum(left: Any, right: Any) -> Any:
    """The larger of two symbols or numbers."""
    return _symmetric(left, right, ops._Maximum, ops._MaximumScalar, builtins.max)


def minimum(left: Any, right: Any) -> Any:
    """The smaller of two symbols or numbers."""
    return _symmetric(left, right, ops._Minimum, ops._MinimumScalar, builtins.min)


def hypot(left: Any, right: Any) -> Any:
    """The hypotenuse for two sides, which are symbols or numbers."""
    return _symmetric(left, right, ops._Hypot, ops._HypotScalar, np.hypot)


def power(base: Any, exp: Any) -> Any:
    """`base ** exp`, for symbols or numbers."""
    return operator.pow(base, exp)


pow = power


def zeros(shape: Any, dtype: Any = None, **kwargs: Any) -> Symbol:
    """Zeros. A size of 0 is left for inference to fill in."""
    return ops._zeros(shape=shape, dtype=_dtypes.name_of(dtype), **kwargs)


def ones(shape: Any, dtype: Any = None, **kwargs: Any) -> Symbol:
    """Ones. A size of 0 is left for inference to fill in."""
    return ops._ones(shape=shape, dtype=_dtypes.name_of(dtype), **kwargs)


def full(shape: Any, val: float, dtype: Any = None, **kwargs: Any) -> Symbol:
    """`val` in every element."""
    return ops._full(shape=shape, dtype=_dtypes.name_of(dtype), value=val, **kwargs)


def eye(N: int, M: int = 0, k: int = 0, dtype: Any = None, **kwargs: Any) -> Symbol:
    """N rows of M columns (N if M is 0), with ones on the diagonal `k` above the main one."""
    return ops._eye(N, M, k, dtype=_dtypes.name_of(dtype), **kwargs)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: bool = False,
    name: str | None = None,
    dtype: Any = None,
) -> Symbol:
    """The numbers from `start` up to `stop`, or from 0 up to `start`, each `repeat` times.

    With `infer_range` and no `stop`, they begin at `start`, and the graph gives their count.
    """
    dtype = _dtypes.name_of(dtype)
    return ops._arange(start, stop, step, repeat, infer_range, name=name, dtype=dtype)


def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    name: str | None = None,
    dtype: Any = None,
) -> Symbol:
    """`num` evenly spaced numbers from `start` to `stop`, which `endpoint` includes."""
    dtype = _dtypes.name_of(dtype)
    return ops._linspace(start=start, stop=stop, num=num, endpoint=endpoint, name=name, dtype=dtype)


def histogram(
    a: Symbol, bins: int | Symbol = 10, range: Sequence[float] | None = None, **kwargs: Any
) -> Symbol:
    """The counts and the edges of `bins`: a symbol of edges, or a number of bins over `range`."""
    if isinstance(bins, Symbol):
        return ops._histogram(a, bins, **kwargs)
    if range is None:
        raise ValueError("a number of bins needs a range")
    return ops._histogram(a, bin_cnt=bins, range=range, **kwargs)


def split_v2(
    ary: Symbol, indices_or_sections: int | Sequence[int], axis: int = 0, squeeze_axis: bool = False
) -> Symbol:
    """Splits an axis into a number of equal sections, or before each of the indices."""
    if isinstance(indices_or_sections, int):
        return ops._split_v2(ary, (), axis, squeeze_axis, indices_or_sections)
    return ops._split_v2(ary, (0, *indices_or_sections), axis, squeeze_axis, _Null)


Symbol.split_v2 = split_v2  # type: ignore[attr-defined]
