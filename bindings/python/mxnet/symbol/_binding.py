"""The methods that make executors."""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from _mxnet import _capi

from .. import _dtypes, _stypes
from ..base import MXNetError
from ..context import Context, current_context
from ..executor import Executor
from ..ndarray.ndarray import NDArray

if TYPE_CHECKING:
    from .symbol import Symbol

_REQUESTS = {"null": 0, "write": 1, "add": 3}
_GRADIENT = "grad of "  # starts the key of a gradient in a shared buffer

Arrays = Sequence[Any] | Mapping[str, Any]


def _in_order(what: str, given: Arrays, names: Sequence[str], complete: bool) -> list[Any]:
    if isinstance(given, Mapping):
        if complete and (missing := [name for name in names if name not in given]):
            raise ValueError(f"{what} has no array for {missing[0]}")
        return [given.get(name) for name in names]
    if not isinstance(given, list | tuple):
        raise TypeError(f"{what} must be a list or a dictionary, not {type(given)}")
    if len(given) != len(names):
        raise ValueError(f"{what} has {len(given)} items, where the graph has {len(names)}")
    if complete and any(each is None for each in given):
        raise TypeError(f"{what} holds None in place of an array")
    return list(given)


def _requests(grad_req: Any, names: Sequence[str]) -> list[int]:
    listed = [grad_req] * len(names) if isinstance(grad_req, str) else grad_req
    words = [word or "null" for word in _in_order("grad_req", listed, names, False)]
    if unknown := set(words) - set(_REQUESTS):
        raise ValueError(f"grad_req must be null, write or add, not {min(unknown)!r}")
    return [_REQUESTS[word] for word in words]


def _placement(ctx: Context, group2ctx: Mapping[str, Context] | None) -> tuple[int, int, list[str]]:
    if not isinstance(ctx, Context):
        raise TypeError(f"ctx must be a Context, not {ctx!r}")
    groups = [str(text) for pair in (group2ctx or {}).items() for text in pair]
    return ctx.device_typeid, ctx.device_id, groups


class Binding:
    """The part of `Symbol` that runs graphs."""

    __slots__ = ()

    def bind(
        self,
        ctx: Context,
        args: Arrays,
        args_grad: Arrays | None = None,
        grad_req: Any = "write",
        aux_states: Arrays | None = None,
        group2ctx: Mapping[str, Context] | None = None,
        shared_exec: Executor | None = None,
    ) -> Executor:
        """An executor on the given arrays, which are lists in order or dictionaries by name.

        `grad_req` is write, add or null: one word, a list or a dictionary. An argument without an
        array in `args_grad` gets no gradient. `group2ctx` places the nodes by their `ctx_group`.
        `shared_exec` is a hint: all executors take their working memory from one pool.
        """
        symbol = cast("Symbol", self)
        names = symbol.list_arguments()
        arguments = _in_order("args", args, names, True)
        states = _in_order("aux_states", aux_states or [], symbol.list_auxiliary_states(), True)
        gradients = _in_order("args_grad", args_grad or {}, names, False)
        requests = [
            0 if gradient is None else request
            for gradient, request in zip(gradients, _requests(grad_req, names), strict=True)
        ]
        handle = _capi.executor_bind(
            symbol._handle,
            *_placement(ctx, group2ctx),
            symbol._join_inputs(requests, [0] * len(states)),
            symbol._join_inputs(arguments, states),
            symbol._join_inputs(gradients, [None] * len(states)),
            *((), (), (), (), ()),
        )
        executor = Executor(handle, symbol, ctx, grad_req, group2ctx)
        executor.arg_arrays, executor.aux_arrays = arguments, states
        executor.grad_arrays = gradients
        return executor

    def simple_bind(
        self,
        ctx: Context,
        grad_req: Any = "write",
        type_dict: Mapping[str, Any] | None = None,
        stype_dict: Mapping[str, str] | None = None,
        group2ctx: Mapping[str, Context] | None = None,
        shared_arg_names: Sequence[str] | None = None,
        shared_exec: Executor | None = None,
        shared_buffer: MutableMapping[str, NDArray] | None = None,
        **kwargs: Any,
    ) -> Executor:
        """An executor on new arrays of zeros, whose shapes follow from those in `kwargs`.

        The auxiliary states and the arguments in `shared_arg_names` are those of `shared_exec`.
        Other arguments use the memory in `shared_buffer` where it fits, and add theirs where not.
        Storage types are those of `stype_dict` or else of the variables, and those of the outputs
        and the gradients follow. The remaining arguments are `bind`'s.
        """
        symbol = cast("Symbol", self)
        names = symbol.list_inputs()
        requests = _requests(grad_req, symbol.list_arguments())
        dtypes = {name: _dtypes.code_of(dtype) for name, dtype in (type_dict or {}).items()}
        values: dict[str, Any] = {}
        gradients: dict[str, Any] = {}
        if shared_exec:
            shared = set(shared_arg_names or ()) & set(shared_exec.arg_dict)
            values = {name: shared_exec.arg_dict[name] for name in shared} | shared_exec.aux_dict
            gradients = {name: shared_exec.grad_dict[name] for name in shared}
        spares = shared_buffer or {}
        try:
            handle = _capi.executor_bind(
                symbol._handle,
                *_placement(ctx, group2ctx),
                symbol._join_inputs(requests, [0] * (len(names) - len(requests))),
                [values.get(name) for name in names],
                [gradients.get(name) for name in names],
                [kwargs.get(name) for name in names],
                [dtypes.get(name, -1) for name in names],
                [_stypes.code_of((stype_dict or {}).get(name)) for name in names],
                [spares.get(name) for name in names],
                [spares.get(_GRADIENT + name) for name in names],
            )
        except MXNetError as error:
            error.add_note(f"simple_bind was given the shapes {kwargs}")
            raise
        executor = Executor(handle, symbol, ctx, grad_req, group2ctx)
        if shared_buffer is not None:
            _keep_larger(shared_buffer, executor, set(shared_arg_names or ()))
        return executor

    def eval(self, ctx: Context | None = None, **kwargs: NDArray) -> list[NDArray]:
        """The outputs for the arguments in `kwargs`."""
        return self.bind(ctx or current_context(), kwargs).forward()


def _keep_larger(buffer: MutableMapping[str, NDArray], executor: Executor, skip: set[str]) -> None:
    for prefix, arrays in (("", executor.arg_dict), (_GRADIENT, executor.grad_dict)):
        for name, array in arrays.items():
            kept = buffer.get(prefix + name)
            if array is not None and name not in skip and (kept is None or kept.size < array.size):
                buffer[prefix + name] = array
