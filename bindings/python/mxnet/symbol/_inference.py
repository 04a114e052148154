"""The arguments and results of `infer_shape` and `infer_type`."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from _mxnet import _capi

from .. import _dtypes
from ..base import MXNetError

if TYPE_CHECKING:
    from .symbol import Symbol

Inferred = tuple[Any, Any, Any]


def _infer(
    symbol: Symbol,
    what: str,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    run: Callable[[list[Any]], tuple[Sequence[Any], Sequence[Any], bool]],
    partial: bool,
) -> Inferred:
    """`run` takes a value or None for each variable."""
    names, arguments = symbol.list_inputs(), symbol.list_arguments()
    if args and kwargs:
        raise ValueError(f"give the known {what}s either in order or by name, not both ways")
    if unknown := set(kwargs) - set(names):
        raise MXNetError(f"the graph has no input {min(unknown)!r}; it has {', '.join(names)}")
    if len(args) > len(arguments):
        raise MXNetError(f"the graph has {len(arguments)} arguments, not {len(args)}")
    known = kwargs or dict(zip(arguments, args, strict=False))
    inputs, outputs, complete = run([known.get(name) for name in names])
    if complete or partial:
        of_arguments, of_states = symbol._split_inputs(inputs)
        return of_arguments, list(outputs), of_states
    missing = [
        f"{name}: {value}"
        for name, value in zip(names, inputs, strict=True)
        if value is None or (what == "shape" and min(value, default=0) <= 0)
    ]
    warnings.warn(
        f"cannot infer every {what}; give those of {', '.join(missing[:10])}", stacklevel=4
    )
    return None, None, None


def shapes(
    symbol: Symbol, args: Sequence[Any], kwargs: Mapping[str, Any], partial: bool
) -> Inferred:
    def run(known: list[Any]) -> tuple[Sequence[Any], Sequence[Any], bool]:
        for shape in known:
            if not isinstance(shape, tuple | None):
                raise TypeError(f"a shape must be a tuple, not {shape!r}")
        return _capi.symbol_infer_shapes(symbol._handle, known)

    return _infer(symbol, "shape", args, kwargs, run, partial)


def dtypes(
    symbol: Symbol, args: Sequence[Any], kwargs: Mapping[str, Any], partial: bool
) -> Inferred:
    def run(known: list[Any]) -> tuple[Sequence[Any], Sequence[Any], bool]:
        codes = [-1 if dtype is None else _dtypes.code_of(dtype) for dtype in known]
        inputs, outputs, complete = _capi.symbol_infer_dtypes(symbol._handle, codes)
        to_dtype = _dtypes.BY_CODE.get
        return list(map(to_dtype, inputs)), list(map(to_dtype, outputs)), complete

    return _infer(symbol, "dtype", args, kwargs, run, partial)
