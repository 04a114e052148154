"""Python's operators on symbols. Two symbols must have one shape: they do not broadcast."""

from collections.abc import Callable
from typing import Any

from _mxnet.symbol import _functions as ops

from ..base import numeric_types


def _method(
    with_symbol: Callable[..., Any] | None, with_number: Callable[..., Any]
) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if with_symbol and isinstance(other, Arithmetic):
            return with_symbol(self, other)
        if isinstance(other, numeric_types):
            return with_number(self, scalar=other)
        raise TypeError(f"type {type(other)} not supported in arithmetic with a Symbol")

    return method


class Arithmetic:
    """The aliases are chosen for the names that they give to nodes."""

    __slots__ = ()

    __add__ = __radd__ = _method(ops._Plus, ops._PlusScalar)
    __sub__ = _method(ops._Minus, ops._MinusScalar)
    __rsub__ = _method(None, ops._RMinusScalar)
    __mul__ = __rmul__ = _method(ops._Mul, ops._MulScalar)
    __truediv__ = _method(ops._Div, ops._DivScalar)
    __rtruediv__ = _method(None, ops._RDivScalar)
    __mod__ = _method(ops._Mod, ops._ModScalar)
    __rmod__ = _method(None, ops._RModScalar)
    __pow__ = _method(ops._Power, ops._PowerScalar)
    __rpow__ = _method(None, ops._RPowerScalar)
    __eq__ = _method(ops._equal, ops._equal_scalar)
    __ne__ = _method(ops._not_equal, ops._not_equal_scalar)
    __gt__ = _method(ops._greater, ops._greater_scalar)
    __ge__ = _method(ops._greater_equal, ops._greater_equal_scalar)
    __lt__ = _method(ops._lesser, ops._lesser_scalar)
    __le__ = _method(ops._lesser_equal, ops._lesser_equal_scalar)
    __hash__ = object.__hash__

    def __neg__(self) -> Any:
        return self * -1.0

    def __abs__(self: Any) -> Any:
        return ops.abs(self)
