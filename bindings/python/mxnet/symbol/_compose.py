"""What the generated operator functions call."""

from collections.abc import Mapping, Sequence
from typing import Any

from _mxnet import _capi

from ..attribute import AttrScope
from ..base import _Null
from ..name import NameManager
from ..ndarray._invoke import plain


def flat_attributes(attr: Mapping[str, str] | None, values: Mapping[str, Any]) -> list[str]:
    """The scope's attributes, `attr` and `values`, as keys and texts by turns."""
    given = {key: plain(value) for key, value in values.items() if value is not _Null}
    return [str(each) for pair in (AttrScope.current.get(attr) | given).items() for each in pair]


def compose(
    op: int,
    hint: str,
    inputs: Sequence[Any],
    params: dict[str, Any],
    name: str | None,
    attr: Mapping[str, str] | None,
    kwargs: dict[str, Any],
) -> Any:
    """A new node. Symbols among `kwargs` are further variadic inputs, such as `arg0`."""
    from .symbol import Symbol  # which imports the generated functions, and so this module

    named = [key for key, value in kwargs.items() if isinstance(value, Symbol)]
    named.sort(key=lambda key: (len(key), key))
    inputs = [*inputs, *(kwargs.pop(key) for key in named)]
    for each in inputs:
        if not isinstance(each, Symbol | None):
            raise TypeError(f"the inputs of {hint} must be symbols, not {type(each)}")
    handles = [None if each is None else each._handle for each in inputs]
    name = NameManager.current.get(name, hint)
    attributes = flat_attributes(attr, params | kwargs)
    return Symbol(_capi.symbol_apply(op, name, attributes, handles))
