"""Operators written in Python, for `mx.nd.Custom` and `mx.sym.Custom`."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeVar

from . import _custom, base
from .base import NDArrayHandle as NDArrayHandle  # programs get it by `import *` from here
from .context import Context
from .ndarray import NDArray
from .symbol import Symbol

Arrays = list[NDArray]
Prop = TypeVar("Prop", bound="type[CustomOpProp]")


class CustomOp:
    """A custom operator's computation. What `forward` keeps on `self` is there in `backward`."""

    def forward(
        self, is_train: bool, req: list[str], in_data: Arrays, out_data: Arrays, aux: Arrays
    ) -> None:
        """Fill `out_data`, with `assign`."""

    def backward(
        self,
        req: list[str],
        out_grad: Arrays,
        in_data: Arrays,
        out_data: Arrays,
        in_grad: Arrays,
        aux: Arrays,
    ) -> None:
        """Fill `in_grad`, which starts as zeros, with `assign`."""

    def assign(self, dst: NDArray, req: str, src: Any) -> None:
        """Writes or adds `src` into `dst`, as `req` says."""
        if req in ("write", "inplace"):
            dst[:] = src
        elif req == "add":
            dst[:] += src
        elif req != "null":
            raise ValueError(f"req must be write, inplace, add or null, not {req!r}")


class CustomOpProp:
    """Describes a custom operator. Register a subclass, whose arguments arrive as strings.

    `need_top_grad` and `declare_backward_dependency` are hints: `backward` is given everything.
    """

    def __init__(self, need_top_grad: bool = True) -> None:
        self.need_top_grad_ = need_top_grad

    def list_arguments(self) -> list[str]:
        """The names of the inputs."""
        return ["data"]

    def list_outputs(self) -> list[str]:
        """The names of the outputs."""
        return ["output"]

    def list_auxiliary_states(self) -> list[str]:
        """The names of the arrays that it keeps up to date and that have no gradient."""
        return []

    def infer_shape(self, in_shape: list[Any]) -> tuple[Sequence[Any], ...]:
        """The shapes of the inputs, outputs and auxiliary states. By default, the first input's."""
        return in_shape, [in_shape[0]] * len(self.list_outputs()), []

    def infer_type(self, in_type: list[Any]) -> tuple[Sequence[Any], ...]:
        """The same for dtypes, where None is unknown."""
        lists = (self.list_outputs(), self.list_auxiliary_states())
        return in_type, *([in_type[0]] * len(names) for names in lists)

    def infer_storage_type(self, in_stype: list[str]) -> tuple[Sequence[str], ...]:
        """The same for storage types, which the inputs are converted to; dense by default."""
        lists = (in_stype, self.list_outputs(), self.list_auxiliary_states())
        return tuple(["default"] * len(names) for names in lists)

    def infer_storage_type_backward(
        self,
        ograd_stype: list[str],
        in_stype: list[str],
        out_stype: list[str],
        igrad_stype: list[str],
        aux_stype: list[str],
    ) -> tuple[Sequence[str], ...]:
        """The storage types of the arguments of `backward`."""
        lists = (ograd_stype, in_stype, out_stype, igrad_stype, aux_stype)
        return tuple(["default"] * len(each) for each in lists)

    def declare_backward_dependency(
        self, out_grad: list[int], in_data: list[int], out_data: list[int]
    ) -> list[int]:
        """Those of the given ids whose arrays `backward` reads."""
        return [*(out_grad if self.need_top_grad_ else ()), *in_data, *out_data]

    def create_operator(self, ctx: Context, in_shapes: list[Any], in_dtypes: list[Any]) -> CustomOp:
        """The computation for inputs of these shapes and dtypes."""
        return CustomOp()


def register(reg_name: str) -> Callable[[Prop], Prop]:
    """A decorator that makes a subclass of CustomOpProp the operator with this `op_type`."""

    def keep(prop_cls: Prop) -> Prop:
        _custom.registered[reg_name] = prop_cls
        return prop_cls

    return keep


class PythonOp:
    """The older form of a custom operator: one object that describes and computes it."""

    _numbers = count()
    _takes_numpy = False

    def __init__(self, need_top_grad: bool = True) -> None:
        self.need_top_grad_ = need_top_grad

    def __call__(self, *args: Any, **kwargs: Any) -> Symbol:
        return self.get_symbol(*args, **kwargs)

    def get_symbol(self, *args: Any, **kwargs: Any) -> Symbol:
        """A node of this operator. It can be saved, but loads only in this process."""
        op_type = f"{type(self).__name__}-{next(self._numbers)}"
        register(op_type)(type(op_type, (_Adapter,), {"older": self}))
        return _custom.on_symbols(*args, op_type=op_type, **kwargs)

    def forward(self, in_data: list[Any], out_data: list[Any]) -> None:
        """Fill `out_data`. By default, with the input."""
        out_data[0][:] = in_data[0]

    def backward(
        self, out_grad: list[Any], in_data: list[Any], out_data: list[Any], in_grad: list[Any]
    ) -> None:
        """Fill `in_grad`. By default, with ones."""
        in_grad[0][:] = 1

    def infer_shape(self, in_shape: list[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
        """The shapes of the inputs and of the outputs."""
        return in_shape, [in_shape[0]]

    def list_arguments(self) -> list[str]:
        """The names of the inputs."""
        return ["data"]

    def list_outputs(self) -> list[str]:
        """The names of the outputs."""
        return ["output"]

    def need_top_grad(self) -> bool:
        """Whether `backward` reads `out_grad`."""
        return self.need_top_grad_


class NumpyOp(PythonOp):
    """A PythonOp that works on NumPy's arrays."""

    _takes_numpy = True


class NDArrayOp(PythonOp):
    """A PythonOp that works on NDArrays."""

    declare_backward_dependency = CustomOpProp.declare_backward_dependency


class _Adapter(CustomOpProp, CustomOp):
    """Runs a PythonOp."""

    older: PythonOp

    def list_arguments(self) -> list[str]:
        return self.older.list_arguments()

    def list_outputs(self) -> list[str]:
        return self.older.list_outputs()

    def infer_shape(self, in_shape: list[Any]) -> tuple[Sequence[Any], ...]:
        return self.older.infer_shape(in_shape)

    def infer_type(self, in_type: list[Any]) -> tuple[Sequence[Any], ...]:
        return [in_type[0]] * len(in_type), [in_type[0]] * len(self.list_outputs())

    def create_operator(self, ctx: Context, in_shapes: list[Any], in_dtypes: list[Any]) -> CustomOp:
        return self

    def _call(self, method: Callable[..., None], **lists: Arrays) -> None:
        """The last of the lists is the one that the method fills."""
        if not self.older._takes_numpy:
            method(**lists)
            return
        copies = {name: [each.asnumpy() for each in arrays] for name, arrays in lists.items()}
        method(**copies)
        filled = list(lists)[-1]
        for array, values in zip(lists[filled], copies[filled], strict=True):
            array[:] = values

    def forward(self, is_train: Any, req: Any, in_data: Any, out_data: Any, aux: Any) -> None:
        self._call(self.older.forward, in_data=in_data, out_data=out_data)

    def backward(
        self, req: Any, out_grad: Any, in_data: Any, out_data: Any, in_grad: Any, aux: Any
    ) -> None:
        lists = {"out_grad": out_grad, "in_data": in_data, "out_data": out_data, "in_grad": in_grad}
        self._call(self.older.backward, **lists)


class OperatorArguments(NamedTuple):
    """The inputs and parameters of an operator."""

    narg: int
    names: list[str]
    types: list[str]


def get_all_registered_operators() -> list[str]:
    """The names of the library's operators, with their aliases."""
    size, names = ctypes.c_uint(), ctypes.POINTER(ctypes.c_char_p)()
    base.check_call(base._LIB.MXListAllOpNames(ctypes.byref(size), ctypes.byref(names)))
    return [name.decode() for name in names[: size.value]]


def get_operator_arguments(op_name: str) -> OperatorArguments:
    """The names and types of an operator's inputs and parameters."""
    op, size, unused = ctypes.c_void_p(), ctypes.c_uint(), ctypes.byref(ctypes.c_void_p())
    names, types = (ctypes.POINTER(ctypes.c_char_p)() for _ in range(2))
    base.check_call(base._LIB.NNGetOpHandle(base.c_str(op_name), ctypes.byref(op)))
    wanted = map(ctypes.byref, (size, names, types))
    base.check_call(
        base._LIB.MXSymbolGetAtomicSymbolInfo(op, unused, unused, *wanted, *[unused] * 3)
    )
    listed = ([text.decode() for text in each[: size.value]] for each in (names, types))
    return OperatorArguments(size.value, *listed)
