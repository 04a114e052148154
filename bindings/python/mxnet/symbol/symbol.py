"""The symbol class."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

from _mxnet import _capi
from _mxnet.symbol import _functions as ops
from _mxnet.symbol.methods import Methods

from .. import base
from ..base import NotImplementedForSymbol, _LentHandle
from ..name import NameManager
from . import _inference
from ._arithmetic import Arithmetic
from ._binding import Binding
from ._partitioning import Partitioning


def _needs_array(name: str, alias: str | None = None) -> Callable[..., NoReturn]:
    def method(self: Symbol, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedForSymbol(method, alias)

    method.__name__ = name
    return method


class Symbol(Arithmetic, Binding, Partitioning, Methods):
    """One or more outputs of a graph. Make one with `var`, an operator, `Group` or `load`."""

    __array_priority__ = 1000.0  # so that NumPy's scalars leave arithmetic to this class
    _is_numpy = False

    def __init__(self, handle: object) -> None:
        """Takes over a handle that the C API gave, or shares that of another symbol."""
        if isinstance(handle, ctypes.c_void_p):
            handle = _capi.symbol_at(handle.value or 0, isinstance(handle, _LentHandle))
        self._handle = handle

    @property
    def handle(self) -> ctypes.c_void_p:
        """The symbol's SymbolHandle, for the C API. It stays the symbol's to free."""
        return _LentHandle(_capi.address_of(self._handle), self._handle)

    @property
    def name(self) -> Any:
        """The node's name; None for a group of several nodes."""
        return _capi.symbol_name(self._handle)

    def __repr__(self) -> str:
        if self.name is None:
            return f"<{type(self).__name__} group [{', '.join(each.name for each in self)}]>"
        return f"<{type(self).__name__} {self.name}>"

    def _repr_svg_(self) -> str | None:
        """The picture that a notebook shows."""
        from ..visualization._picture import picture  # which imports this module

        return picture(self)

    def __len__(self) -> int:
        return _capi.symbol_count_outputs(self._handle)

    def __iter__(self) -> Iterator[Symbol]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int | str | slice) -> Symbol:
        """The output with this position or name, or a group of those in a slice."""
        if isinstance(index, slice):
            members = [self[each]._handle for each in range(len(self))[index]]
            return Symbol(_capi.symbol_group(members))
        if isinstance(index, str):
            found = [k for k, name in enumerate(self.list_outputs()) if name == index]
            if len(found) != 1:
                raise ValueError(f"{len(found)} outputs are named {index!r}")
            index = found[0]
        return Symbol(_capi.symbol_output(self._handle, range(len(self))[index]))

    def __call__(self, *args: Symbol, name: str | None = None, **kwargs: Symbol) -> Symbol:
        """A copy in which variables are replaced by symbols, given by name or in order."""
        result = Symbol(self._handle)
        result._compose(*args, name=name, **kwargs)
        return result

    def _compose(self, *args: Symbol, name: str | None = None, **kwargs: Symbol) -> None:
        if args and kwargs:
            raise TypeError("give the replacements either in order or by name, not both ways")
        names = list(kwargs) or self.list_arguments()[: len(args)]
        replacements = [*args, *kwargs.values()]
        if not all(isinstance(each, Symbol) for each in replacements):
            raise TypeError("a variable can be replaced only by a Symbol")
        handles = [each._handle for each in replacements]
        name = name and NameManager.current.get(name, "")
        self._handle = _capi.symbol_copy(self._handle, names, handles, name or "")

    def __copy__(self) -> Symbol:
        return self()

    def __deepcopy__(self, memo: Any) -> Symbol:
        return self()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None,), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        return {"handle": self.tojson(remove_amp_cast=False)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._handle = _capi.symbol_parse(state["handle"])

    def attr(self, key: str) -> str | None:
        """An attribute of the node, or None."""
        return _capi.symbol_attribute(self._handle, key)

    def list_attr(self, recursive: bool = False) -> dict[str, str]:
        """The attributes of the node. `attr_dict` gives those of all nodes."""
        if recursive:
            raise DeprecationWarning("list_attr cannot be recursive; use attr_dict")
        triples = _capi.symbol_attributes(self._handle, False)
        return dict(zip(triples[1::3], triples[2::3], strict=True))

    def attr_dict(self) -> dict[str, dict[str, str]]:
        """The attributes of each node that has any, by the node's name."""
        triples = iter(_capi.symbol_attributes(self._handle, True))
        nodes: dict[str, dict[str, str]] = {}
        for name, key, value in zip(triples, triples, triples, strict=True):
            nodes.setdefault(name, {})[key] = value
        return nodes

    def _set_attr(self, **kwargs: str) -> None:
        for key, value in kwargs.items():
            if not isinstance(value, str):
                raise ValueError(f"the attribute {key} must be a string, not {value!r}")
            _capi.symbol_set_attribute(self._handle, key, value)

    def get_internals(self) -> Symbol:
        """A group of the outputs of all nodes."""
        return Symbol(_capi.symbol_internals(self._handle))

    def get_children(self) -> Symbol | None:
        """A group of the node's inputs; None for a variable."""
        children = Symbol(_capi.symbol_children(self._handle))
        return children if len(children) else None

    def list_outputs(self) -> list[str]:
        """The names of the outputs."""
        return _capi.symbol_outputs(self._handle)

    def list_inputs(self) -> list[str]:
        """The names of all variables: the arguments and the auxiliary states."""
        return _capi.symbol_inputs(self._handle, True, True)

    def list_arguments(self) -> list[str]:
        """The names of the variables that operators only read."""
        return _capi.symbol_inputs(self._handle, True, False)

    def list_auxiliary_states(self) -> list[str]:
        """The names of the variables that operators update, such as BatchNorm's statistics."""
        return _capi.symbol_inputs(self._handle, False, True)

    def _split_inputs(self, items: Iterable[Any]) -> tuple[list[Any], list[Any]]:
        """An item for each variable, as those of the arguments and of the auxiliary states."""
        parts: tuple[list[Any], list[Any]] = [], []
        for mark, item in zip(_capi.symbol_auxiliary_marks(self._handle), items, strict=True):
            parts[mark].append(item)
        return parts

    def _join_inputs(self, of_arguments: Iterable[Any], of_states: Iterable[Any]) -> list[Any]:
        parts = iter(of_arguments), iter(of_states)
        return [next(parts[mark]) for mark in _capi.symbol_auxiliary_marks(self._handle)]

    def infer_shape(self, /, *args: Any, **kwargs: Any) -> _inference.Inferred:
        """The shapes of the arguments, the outputs and the auxiliary states, from those given.

        A size of 0 is unknown. If any shape stays unknown, it warns and gives three Nones.
        """
        return _inference.shapes(self, args, kwargs, partial=False)

    def infer_shape_partial(self, /, *args: Any, **kwargs: Any) -> _inference.Inferred:
        """As `infer_shape`, with 0 for each size and () for each shape that stays unknown."""
        return _inference.shapes(self, args, kwargs, partial=True)

    def infer_type(self, /, *args: Any, **kwargs: Any) -> _inference.Inferred:
        """As `infer_shape`, for dtypes."""
        return _inference.dtypes(self, args, kwargs, partial=False)

    def infer_type_partial(self, /, *args: Any, **kwargs: Any) -> _inference.Inferred:
        """As `infer_type`, with None for each dtype that stays unknown."""
        return _inference.dtypes(self, args, kwargs, partial=True)

    def _to_save(self, remove_amp_cast: bool) -> object:
        return _capi.symbol_without_amp_casts(self._handle) if remove_amp_cast else self._handle

    def tojson(self, remove_amp_cast: bool = True) -> str:
        """The graph as JSON, by default without the casts of mixed precision."""
        return _capi.symbol_format(self._to_save(remove_amp_cast))

    def save(self, fname: str | os.PathLike[str], remove_amp_cast: bool = True) -> None:
        """Saves what `tojson` gives. A failed save leaves the old file."""
        _capi.symbol_save(self._to_save(remove_amp_cast), os.fspath(fname))

    def debug_str(self) -> str:
        """The nodes, with their inputs and attributes, as text."""
        text = ctypes.c_char_p()
        base.check_call(base._LIB.MXSymbolPrint(self.handle, ctypes.byref(text)))
        return base.py_str(text.value or b"")

    def _gen_atomic_symbol(self) -> Symbol:
        """The same operator and parameters, on no inputs yet."""
        made = ctypes.c_void_p()
        base.check_call(base._LIB.MXGenAtomicSymbolFromSymbol(self.handle, ctypes.byref(made)))
        return Symbol(made)

    def gradient(self, wrt: Iterable[str]) -> NoReturn:
        """Raises MXNetError, as in MXNet."""
        raise base.MXNetError("a symbol's gradient is not a symbol: bind it, and call backward")

    def as_nd_ndarray(self) -> Symbol:
        """The symbol itself."""
        return self

    def as_np_ndarray(self) -> Any:
        """The same graph, as a symbol of `mx.sym.np`."""
        from ..numpy._symbol import _Symbol  # which imports this module

        return _Symbol(self._handle)

    # These take the `inplace` of NDArray's methods, so that one `hybrid_forward` serves both. It
    # only says whether to share memory, which a graph decides for itself.

    def flatten(self, inplace: bool = False, **kwargs: Any) -> Symbol:
        """Merges all axes after the first."""
        return ops.flatten(self, **kwargs)

    def expand_dims(self, axis: int, inplace: bool = False, **kwargs: Any) -> Symbol:
        """Inserts an axis of size 1."""
        return ops.expand_dims(self, axis, **kwargs)

    def squeeze(self, axis: Any = None, inplace: bool = False, **kwargs: Any) -> Symbol:
        """Removes some axes of size 1, or all."""
        return ops.squeeze(self, axis, **kwargs)

    astype: Any = ops.cast

    __bool__ = _needs_array("__bool__", "bool")
    __iadd__ = _needs_array("__iadd__", "+=")
    __isub__ = _needs_array("__isub__", "-=")
    __imul__ = _needs_array("__imul__", "*=")
    __itruediv__ = _needs_array("__itruediv__", "/=")
    as_in_context = _needs_array("as_in_context")
    asnumpy = _needs_array("asnumpy")
    asscalar = _needs_array("asscalar")
    backward = _needs_array("backward")
    copy = _needs_array("copy")
    detach = _needs_array("detach")
    wait_to_read = _needs_array("wait_to_read")


def __getattr__(name: str) -> Any:
    """Programs also import the package's functions from here, though those need this module."""
    from . import functions

    if name not in functions.__all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(functions, name)
