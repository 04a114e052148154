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

Function = Callable[..., Any]


def _has_array(lhs: Any, rhs: Any) -> bool:
    """Whether either operand is an array. Raises if one is neither an array nor a number."""
    for operand in (lhs, rhs):
        if not isinstance(operand, (_capi.ArrayHandle, *numeric_types)):
            raise TypeError(f"type {type(operand)} not supported in arithmetic with an NDArray")
    return isinstance(lhs, _capi.ArrayHandle) or isinstance(rhs, _capi.ArrayHandle)


def _through_operator(name: str, operation: Callable[[Any, Any], Any], doc: str) -> Function:
    """The function for one of Python's operators. Comparing two numbers gives 1 or 0."""

    def function(lhs: Any, rhs: Any) -> Any:
        on_numbers = not _has_array(lhs, rhs)
        result = operation(lhs, rhs)
        return int(result) if on_numbers and isinstance(result, bool) else result

    return _named(function, name, doc)


def _symmetric(name: str, on_numbers: Callable[[Any, Any], Any], doc: str) -> Function:
    """The function for an operation that has no operator, and whose operands may change places."""
    with_array, with_number = getattr(ops, f"broadcast_{name}"), getattr(ops, f"_{name}_scalar")

    def function(lhs: Any, rhs: Any) -> Any:
        if not _has_array(lhs, rhs):
            return on_numbers(lhs, rhs)
        data, other = (rhs, lhs) if isinstance(lhs, numeric_types) else (lhs, rhs)
        if isinstance(other, numeric_types):
            return with_number(data, other, isinstance(other, integer_types))
        return with_array(data, other)

    return _named(function, name, doc)


def _named(function: Function, name: str, doc: str) -> Function:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


add = _through_operator("add", operator.add, "The sum.")
subtract = _through_operator("subtract", operator.sub, "The difference.")
multiply = _through_operator("multiply", operator.mul, "The product.")
divide = true_divide = _through_operator("divide", operator.truediv, "The quotient.")
modulo = _through_operator("modulo", operator.mod, "The remainder, with the sign of rhs.")
_power = _through_operator("power", operator.pow, "The power.")
maximum = _symmetric("maximum", max, "The larger.")
minimum = _symmetric("minimum", min, "The smaller.")

equal = _through_operator("equal", operator.eq, "1 where lhs == rhs, else 0.")
not_equal = _through_operator("not_equal", operator.ne, "1 where lhs != rhs, else 0.")
greater = _through_operator("greater", operator.gt, "1 where lhs > rhs, else 0.")
greater_equal = _through_operator("greater_equal", operator.ge, "1 where lhs >= rhs, else 0.")
lesser = _through_operator("lesser", operator.lt, "1 where lhs < rhs, else 0.")
lesser_equal = _through_operator("lesser_equal", operator.le, "1 where lhs <= rhs, else 0.")

logical_and = _symmetric("logical_and", lambda x, y: int(all((x, y))), "1 where neither is 0.")
logical_or = _symmetric("logical_or", lambda x, y: int(any((x, y))), "1 unless both are 0.")
logical_xor = _symmetric(
    "logical_xor", lambda x, y: int(bool(x) ^ bool(y)), "1 where only one is 0."
)


def power(base: Any, exp: Any) -> Any:
    """The base to the power of the exponent."""
    return _power(base, exp)
