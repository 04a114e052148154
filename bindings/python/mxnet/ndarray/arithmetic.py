"""Elementwise functions of two operands, each an array or a number. Arrays broadcast."""

import operator
from collections.abc import Callable
from typing import Any

from _mxnet import _capi
from _mxnet.ndarray import _functions as ops

from ..base import integer_types, numeric_types

__all__ = [
    "add",
    "divide",
    "equal",
    "greater",
    "greater_equal",
    "lesser",
    "lesser_equal",
    "logical_and",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "modulo",
    "multiply",
    "not_equal",
    "power",
    "subtract",
    "true_divide",
]


def _has_array(lhs: Any, rhs: Any) -> bool:
    for operand in (lhs, rhs):
        if not isinstance(operand, (_capi.ArrayHandle, *numeric_types)):
            raise TypeError(f"type {type(operand)} not supported in arithmetic with an NDArray")
    return isinstance(lhs, _capi.ArrayHandle) or isinstance(rhs, _capi.ArrayHandle)


def _apply(operation: Callable[[Any, Any], Any], lhs: Any, rhs: Any) -> Any:
    """One of Python's operators; comparing two numbers gives 1 or 0."""
    on_numbers = not _has_array(lhs, rhs)
    result = operation(lhs, rhs)
    return int(result) if on_numbers and isinstance(result, bool) else result


def _symmetric(name: str, on_numbers: Callable[[Any, Any], Any], lhs: Any, rhs: Any) -> Any:
    """An operation for which Python has no operator, and whose operands may change places."""
    if not _has_array(lhs, rhs):
        return on_numbers(lhs, rhs)
    data, other = (rhs, lhs) if isinstance(lhs, numeric_types) else (lhs, rhs)
    if isinstance(other, numeric_types):
        return getattr(ops, f"_{name}_scalar")(data, other, isinstance(other, integer_types))
    return getattr(ops, f"broadcast_{name}")(data, other)


def add(lhs: Any, rhs: Any) -> Any:
    """The sum."""
    return _apply(operator.add, lhs, rhs)


def subtract(lhs: Any, rhs: Any) -> Any:
    """The difference."""
    return _apply(operator.sub, lhs, rhs)


def multiply(lhs: Any, rhs: Any) -> Any:
    """The product."""
    return _apply(operator.mul, lhs, rhs)


def divide(lhs: Any, rhs: Any) -> Any:
    """The quotient."""
    return _apply(operator.truediv, lhs, rhs)


true_divide = divide


def modulo(lhs: Any, rhs: Any) -> Any:
    """The remainder, with the sign of rhs."""
    return _apply(operator.mod, lhs, rhs)


def power(base: Any, exp: Any) -> Any:
    """The base to the power of the exponent."""
    return _apply(operator.pow, base, exp)


def maximum(lhs: Any, rhs: Any) -> Any:
    """The larger."""
    return _symmetric("maximum", max, lhs, rhs)


def minimum(lhs: Any, rhs: Any) -> Any:
    """The smaller."""
    return _symmetric("minimum", min, lhs, rhs)


def equal(lhs: Any, rhs: Any) -> Any:
    """1 where lhs == rhs, and 0 elsewhere."""
    return _apply(operator.eq, lhs, rhs)


def not_equal(lhs: Any, rhs: Any) -> Any:
    """1 where lhs != rhs, and 0 elsewhere."""
    return _apply(operator.ne, lhs, rhs)


def greater(lhs: Any, rhs: Any) -> Any:
    """1 where lhs > rhs, and 0 elsewhere."""
    return _apply(operator.gt, lhs, rhs)


def greater_equal(lhs: Any, rhs: Any) -> Any:
    """1 where lhs >= rhs, and 0 elsewhere."""
    return _apply(operator.ge, lhs, rhs)


def lesser(lhs: Any, rhs: Any) -> Any:
    """1 where lhs < rhs, and 0 elsewhere."""
    return _apply(operator.lt, lhs, rhs)


def lesser_equal(lhs: Any, rhs: Any) -> Any:
    """1 where lhs <= rhs, and 0 elsewhere."""
    return _apply(operator.le, lhs, rhs)


def logical_and(lhs: Any, rhs: Any) -> Any:
    """1 where both are not zero, and 0 elsewhere."""
    return _symmetric("logical_and", lambda x, y: int(bool(x and y)), lhs, rhs)


def logical_or(lhs: Any, rhs: Any) -> Any:
    """1 where either is not zero, and 0 elsewhere."""
    return _symmetric("logical_or", lambda x, y: int(bool(x or y)), lhs, rhs)


def logical_xor(lhs: Any, rhs: Any) -> Any:
    """1 where exactly one is not zero, and 0 elsewhere."""
    return _symmetric("logical_xor", lambda x, y: int(bool(x) != bool(y)), lhs, rhs)
