"""Executors: graphs that are bound to arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from _mxnet import _capi

from .base import MXNetError
from .context import Context
from .ndarray import NDArray
from .ndarray._shown import Shown

if TYPE_CHECKING:
    from .symbol import Symbol


def _by_name(names: Sequence[str], arrays: Sequence[Any]) -> dict[str, Any]:
    named = dict(zip(names, arrays, strict=True))
    if len(named) != len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"the name {repeated!r} is used twice, so use the lists of arrays")
    return named


class Executor:
    """A graph with arrays for its variables, their gradients and its outputs.

    `Symbol.bind` and `Symbol.simple_bind` make one. `arg_arrays`, `grad_arrays` and `aux_arrays`
    follow `list_arguments` and `list_auxiliary_states`. Write into those arrays: replacing one in
    its list does not change what is bound. One thread at a time may run an executor.
    """

    def __init__(
        self,
        handle: object,
        symbol: Symbol,
        ctx: Context,
        grad_req: Any,
        group2ctx: Mapping[str, Context] | None,
    ) -> None:
        self._handle = handle
        self._symbol = symbol
        self._ctx = ctx
        self._grad_req = grad_req
        self._group2ctx = group2ctx
        self._monitor: tuple[Callable[[bytes, NDArray], Any], bool] | None = None
        self.outputs: list[NDArray] = _capi.executor_outputs(handle)
        self.arg_arrays, self.aux_arrays = symbol._split_inputs(_capi.executor_values(handle))
        self.grad_arrays, _ = symbol._split_inputs(_capi.executor_gradients(handle))

    @cached_property
    def arg_dict(self) -> dict[str, NDArray]:
        """The arguments by name."""
        return _by_name(self._symbol.list_arguments(), self.arg_arrays)

    @cached_property
    def grad_dict(self) -> dict[str, Any]:
        """The gradients by their arguments' names; None where there is none."""
        return _by_name(self._symbol.list_arguments(), self.grad_arrays)

    @cached_property
    def aux_dict(self) -> dict[str, NDArray]:
        """The auxiliary states by name."""
        return _by_name(self._symbol.list_auxiliary_states(), self.aux_arrays)

    @property
    def output_dict(self) -> dict[str, NDArray]:
        """The outputs by name."""
        return _by_name(self._symbol.list_outputs(), self.outputs)

    def forward(self, is_train: bool = False, **kwargs: Any) -> list[NDArray]:
        """Copies `kwargs` into the arguments of those names, and computes `outputs`.

        The next pass overwrites the outputs, so copy those that must last.
        """
        for name, array in kwargs.items():
            if not isinstance(array, NDArray | np.ndarray):
                raise ValueError(f"{name} must be an NDArray or a NumPy array, not {type(array)}")
            if name not in self.arg_dict:
                raise TypeError(f"the graph has no argument {name!r}")
            if array.shape != self.arg_dict[name].shape:
                raise ValueError(
                    f"{name} is bound with shape {self.arg_dict[name].shape}, not {array.shape}"
                )
            self.arg_dict[name][:] = array
        if _capi.executor_forward(self._handle, is_train):
            self.outputs = _capi.executor_outputs(self._handle)
        return self.outputs

    def backward(self, out_grads: Any = None, is_train: bool = True) -> None:
        """Fills `grad_arrays` with the gradients of the latest forward pass.

        `out_grads` is an array, a list, or a dictionary by the outputs' names; one that is left out
        is ones. Unless `is_train`, batch norms count as using their moving statistics even if that
        pass was one of training.
        """
        if isinstance(out_grads, Mapping):
            out_grads = [out_grads[name] for name in self._symbol.list_outputs()]
        given = [out_grads] if isinstance(out_grads, NDArray) else list(out_grads or ())
        backward = _capi.executor_backward if is_train else _capi.executor_backward_frozen
        backward(self._handle, given + [None] * (len(self.outputs) - len(given)))

    def set_monitor_callback(
        self, callback: Callable[[bytes, NDArray], Any], monitor_all: bool = False
    ) -> None:
        """Calls `callback(name, array)` for each node's outputs, or its inputs too, in `forward`.

        After a training pass, `backward` shows the gradients of each node's inputs. The graph then
        runs node by node, which is slower.
        """
        self._monitor = callback, monitor_all
        _capi.executor_set_monitor(
            self._handle, lambda name, _, array: callback(name.encode(), Shown(array)), monitor_all
        )
        self._monitor = callback, monitor_all

    def copy_params_from(
        self,
        arg_params: Mapping[str, NDArray],
        aux_params: Mapping[str, NDArray] | None = None,
        allow_extra_params: bool = False,
    ) -> None:
        """Copies arrays into the arguments and auxiliary states of the same names."""
        for given, bound in ((arg_params, self.arg_dict), (aux_params or {}, self.aux_dict)):
            for name, array in given.items():
                if name in bound:
                    array.copyto(bound[name])
                elif not allow_extra_params:
                    raise ValueError(f"{name!r} is not among {', '.join(bound)}")

    def reshape(
        self, partial_shaping: bool = False, allow_up_sizing: bool = False, **kwargs: Any
    ) -> Executor:
        """An executor for the shapes in `kwargs`, which shares this one's memory where it fits.

        `partial_shaping` lets other variables change their shapes too. `allow_up_sizing` lets them
        grow, into new arrays of zeros. The new executor has this one's monitor.
        """
        names = self._symbol.list_inputs()
        if unknown := set(kwargs) - set(names):
            raise MXNetError(f"the graph has no input {min(unknown)!r}; it has {', '.join(names)}")
        shapes = [kwargs.get(name) for name in names]
        handle = _capi.executor_reshape(self._handle, shapes, partial_shaping, allow_up_sizing)
        reshaped = Executor(handle, self._symbol, self._ctx, self._grad_req, self._group2ctx)
        if self._monitor:
            reshaped.set_monitor_callback(*self._monitor)
        return reshaped

    def get_optimized_symbol(self) -> Symbol:
        """The graph with each repeated computation merged into one node."""
        return type(self._symbol)(_capi.executor_graph(self._handle))

    def debug_str(self) -> str:
        """The planned steps, and the memory that they share."""
        return _capi.executor_describe(self._handle)
