"""One weight: its value and gradient on each device."""

import os
import threading
import warnings
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from ... import autograd, initializer, symbol
from ... import ndarray as nd
from ..._numpy_mode import for_mode, numpy
from ...base import MXNetError
from ...context import Context, cpu, current_context
from ...ndarray import NDArray
from ...symbol import Symbol
from ...util import is_np_array, is_np_shape
from .._common import Contexts, DType, InitializerLike, context_list, require
from ..utils import shape_is_known

_first_call = threading.RLock()  # threads that share a new network must agree on its values
os.register_at_fork(after_in_child=lambda: globals().update(_first_call=threading.RLock()))


class DeferredInitializationError(MXNetError):
    """A parameter was read before the first forward pass gave it a shape."""


class Parameter:
    """A weight of a block, with one copy of its value and gradient on each context.

    Args:
        name: The name in graphs and exported files.
        grad_req: 'write' replaces the gradient in each backward pass, 'add' accumulates it until
            `zero_grad`, and 'null' keeps none.
        shape: The sizes, with 0 for one that is not known yet.
        dtype: The element type.
        lr_mult: A factor on the optimizer's learning rate.
        wd_mult: A factor on the optimizer's weight decay.
        init: An initializer or its name. It wins over the one given for the whole network.
        allow_deferred_init: Let `initialize` wait for a forward pass to complete the shape.
        differentiable: If false, `grad_req` stays 'null' whatever is assigned to it.
        stype: The value's storage. A 'row_sparse' value lives in a Trainer's store, from which
            `row_sparse_data` fetches the rows that a batch needs.
        grad_stype: The gradient's storage. With 'row_sparse', updates touch only its rows.
    """

    _holds_numpy = False  # whether it was made or initialized under `npx.set_np`

    def __init__(
        self,
        name: str,
        grad_req: str = "write",
        shape: int | Sequence[int] | None = None,
        dtype: DType = np.float32,
        lr_mult: float = 1.0,
        wd_mult: float = 1.0,
        init: InitializerLike | None = None,
        allow_deferred_init: bool = False,
        differentiable: bool = True,
        stype: str = "default",
        grad_stype: str = "default",
    ) -> None:
        for argument, given in (("stype", stype), ("grad_stype", grad_stype)):
            require(
                given in ("default", "row_sparse", "csr"),
                f"Parameter '{name}': {argument}={given!r} is no storage type",
            )
        self.name = name
        self.lr_mult = lr_mult
        self.wd_mult = wd_mult
        self.init = init
        self._shape: tuple[int, ...] | None = None
        self._dtype = dtype
        self._stype = stype
        self._grad_stype = grad_stype
        self._differentiable = differentiable
        self._allow_deferred_init = allow_deferred_init
        self._var: Symbol | None = None
        self._holds_numpy = is_np_array()
        # The three lists run in parallel.
        self._ctx_list: list[Context] = []
        self._data: list[NDArray] | None = None
        self._grad: list[NDArray] | None = None
        # Empty, or (initializer, contexts, default initializer, value or None).
        self._deferred_init: tuple[Any, ...] = ()
        self._trainer_ref: Callable[[], Any] | None = None
        self._grad_req = "null"
        self.grad_req = grad_req
        if shape is not None:
            self.shape = shape

    def __repr__(self) -> str:
        return f"Parameter {self.name} (shape={self.shape}, dtype={self.dtype})"

    def __getstate__(self) -> dict[str, Any]:
        if self._trainer:
            self._trainer._take_back(self)
        return {**vars(self), "_trainer_ref": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A copied or unpickled array has lost its link to its gradient.
        vars(self).update(state)
        if self._data is not None and self._grad is not None:
            autograd.mark_variables(self._data, self._grad, self._grad_req)

    @property
    def _trainer(self) -> Any:
        """The latest Trainer that was given this parameter, while it lives."""
        return self._trainer_ref and self._trainer_ref()

    def _set_trainer(self, trainer: Any) -> None:
        old = self._trainer
        if self._stype == "default":
            self._trainer_ref = None if trainer is None else weakref.ref(trainer)
            return
        if old and trainer and old is not trainer:
            raise RuntimeError(
                f"Parameter '{self.name}' is sparse, so it lives in one Trainer's store, and "
                "cannot be given to another"
            )
        if old:
            old._take_back(self)
        self._trainer_ref = None if trainer is None else lambda: trainer  # which has its value

    def _announce_new_value(self) -> None:
        """Call before the value changes."""
        if trainer := self._trainer:
            trainer._expect_new_value(self)

    @property
    def grad_req(self) -> str:
        """How backward passes treat the gradient. Changing it discards the gradient."""
        return self._grad_req

    @grad_req.setter
    def grad_req(self, req: str) -> None:
        require(
            req in ("write", "add", "null"),
            f"Parameter '{self.name}': grad_req must be 'write', 'add' or 'null', not {req!r}",
        )
        if not self._differentiable or req == self._grad_req:
            return
        self._grad_req = req
        if self._data is not None:
            if req == "null":
                self._data = [array.detach() for array in self._data]
            self._init_grad()

    @property
    def dtype(self) -> DType:
        """The element type. Assigning to it casts the parameter."""
        return self._dtype

    @dtype.setter
    def dtype(self, dtype: DType) -> None:
        self.cast(dtype)

    @property
    def shape(self) -> Any:
        """The sizes as a tuple, or None. Assignment may only fill in unknown sizes.

        An unknown size reads as 0, or as -1 under NumPy's shape rules.
        """
        if self._shape and is_np_shape():
            return tuple(size or -1 for size in self._shape)
        return self._shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        self._shape = self._merged_shape(shape)

    def _merged_shape(self, shape: Any) -> tuple[int, ...]:
        new = (int(shape),) if np.isscalar(shape) else tuple(map(int, shape))  # type: ignore[arg-type]
        if not self._shape:
            return new
        pairs = list(zip(self._shape, new, strict=False))
        require(
            len(new) == len(self._shape) and all(a == b or min(a, b) <= 0 for a, b in pairs),
            f"Parameter '{self.name}' has the shape {self._shape}, which does not fit {new}",
        )
        return tuple(max(pair) for pair in pairs)

    def initialize(
        self,
        init: InitializerLike | None = None,
        ctx: Contexts | None = None,
        default_init: InitializerLike | None = None,
        force_reinit: bool = False,
    ) -> None:
        """Give the parameter its first value, now or as soon as its shape is known.

        Args:
            init: The initializer to use, in place of the parameter's own.
            ctx: The context or contexts to keep copies on. The current context by default.
            default_init: Used when there is no other initializer. `Uniform()` by default.
            force_reinit: Replace an existing value, which is otherwise kept with a warning.
        """
        if self._data is not None and not force_reinit:
            warnings.warn(
                f"Parameter '{self.name}' is already initialized and keeps its value: "
                "pass force_reinit=True to replace it",
                stacklevel=2,
            )
            return
        known = shape_is_known(self.shape)
        if not known and not self._allow_deferred_init:
            raise ValueError(
                f"Parameter '{self.name}' cannot be initialized with the shape {self._shape}: "
                "give every size, or allow_deferred_init=True"
            )
        contexts = context_list(current_context() if ctx is None else ctx)
        default_init = default_init or initializer.Uniform()
        self._deferred_init = (init or self.init or default_init, contexts, default_init, None)
        if known:
            self._finish_deferred_init()

    def _finish_deferred_init(self) -> None:
        with _first_call:
            if self._deferred_init:
                self._init_deferred()

    def _init_deferred(self) -> None:
        init, contexts, default_init, value = self._deferred_init
        require(
            shape_is_known(self.shape),
            f"Parameter '{self.name}' has the incomplete shape {self._shape}, and the inputs do "
            "not determine it: give the layer in_units or in_channels",
        )
        with autograd.pause():
            if value is None:
                value = self._of_own_kind(nd.zeros(self.shape, ctx=cpu(), dtype=self._dtype))
                description = initializer.InitDesc(self.name, {"__init__": init})
                initializer.create(default_init)(description, value)
            self._init_impl(value.astype(self._dtype, copy=False), contexts)

    def _of_own_kind(self, tensors: Any) -> Any:
        return numpy(tensors) if self._holds_numpy or is_np_array() else tensors

    def _init_impl(self, data: NDArray, ctx_list: Sequence[Context]) -> None:
        """Replace the arrays with copies of `data` on `ctx_list`."""
        self._announce_new_value()
        with autograd.pause():
            self._holds_numpy |= is_np_array()
            data = data.as_nd_ndarray()
            if data.stype != self._stype:
                data = data.tostype(self._stype)
            self._data = self._of_own_kind([data.copyto(ctx) for ctx in ctx_list])
        self._ctx_list = list(ctx_list)
        self._deferred_init = ()
        self._init_grad()

    def _init_grad(self) -> None:
        if self._grad_req == "null":
            self._grad = None
            return
        arrays = self._copies()
        zeros = [nd.zeros(a.shape, a.context, a.dtype, stype=self._grad_stype) for a in arrays]
        self._grad = numpy(zeros) if self._holds_numpy else zeros
        autograd.mark_variables(arrays, zeros, self._grad_req)

    def _check_loadable(
        self, data: NDArray, ctx: Contexts | None, cast_dtype: bool, dtype_source: str
    ) -> None:
        """Raise whatever `_load_init` would, changing nothing."""
        require(
            dtype_source in ("current", "saved"),
            f"dtype_source must be 'current' or 'saved', not {dtype_source!r}",
        )
        self._merged_shape(data.shape)
        require(
            cast_dtype or np.dtype(self._dtype) == data.dtype,
            f"Parameter '{self.name}' is {np.dtype(self._dtype)} but was saved as "
            f"{np.dtype(data.dtype)}: pass cast_dtype=True to convert",
        )
        if ctx is not None and (self._data is not None or self._deferred_init):
            require(
                set(context_list(ctx)) == set(self.list_ctx()),
                f"Parameter '{self.name}' was initialized on {self.list_ctx()} and cannot be "
                f"loaded on {ctx}: move it with reset_ctx",
            )

    def _load_init(
        self,
        data: NDArray,
        ctx: Contexts | None,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Take a saved value, whether or not the parameter is initialized."""
        self._check_loadable(data, ctx, cast_dtype, dtype_source)
        self.shape = data.shape
        if np.dtype(self._dtype) != data.dtype:
            if dtype_source == "saved":
                self.cast(data.dtype)
            else:
                data = data.astype(self._dtype)
        if self._data is not None:
            self.set_data(data)
        elif self._deferred_init:
            self._init_impl(data, self.list_ctx())
        else:
            self._init_impl(data, context_list(cpu() if ctx is None else ctx))

    def _reduce(self) -> NDArray:
        """Return a new array on the CPU: the mean of the copies, whose statistics may differ."""
        arrays = self._copies()
        with autograd.pause():
            if self._stype != "default" and self._trainer and self._trainer._store_has(self):
                whole = nd.zeros(arrays[0].shape, cpu(), self._dtype, stype=self._stype)
                self._trainer._kvstore.pull(self._trainer._index_of[self], whole, 0, False)
                return whole
            if len(arrays) == 1 or self._stype != "default" or np.dtype(self._dtype).kind != "f":
                return arrays[0].copyto(cpu())
            return nd.add_n(*(array.as_in_context(cpu()) for array in arrays)) / len(arrays)

    def reset_ctx(self, ctx: Contexts | None) -> None:
        """Move the parameter to the context or contexts `ctx`, discarding its gradient."""
        contexts = context_list(current_context() if ctx is None else ctx)
        if self._data is not None:
            self._init_impl(self._reduce(), contexts)
        elif self._deferred_init:
            init, _, default_init, value = self._deferred_init
            self._deferred_init = (init, contexts, default_init, value)
        else:
            raise ValueError(f"Parameter '{self.name}' is not initialized, so it cannot be moved")

    def set_data(self, data: Any) -> None:
        """Copy the NDArray or NumPy array `data` into the parameter on every context."""
        require(
            self._data is not None or self._deferred_init,
            f"Parameter '{self.name}' must be initialized before set_data",
        )
        self.shape = data.shape
        with autograd.pause():
            if self._data is None:
                value = nd.array(data, ctx=cpu(), dtype=self._dtype)
                self._deferred_init = (*self._deferred_init[:3], value)
            else:
                self._announce_new_value()
                for array in self._data:
                    array[:] = data

    def _raise_uninitialized(self) -> NoReturn:
        if self._deferred_init:
            raise DeferredInitializationError(
                f"Parameter '{self.name}' has not been initialized yet: it waits for a forward "
                "pass to give its shape. Run one batch, or give the layer in_units or in_channels"
            )
        raise RuntimeError(
            f"Parameter '{self.name}' has not been initialized: call initialize() on its block, "
            "or load its value"
        )

    def _position(self, ctx: Context | None) -> int:
        """Return which copy serves `ctx`. Pinned and shared memory use the CPU's copy."""
        if ctx is None:
            if len(self._ctx_list) == 1:
                return 0
            ctx = current_context()
        try:
            return self._ctx_list.index(ctx)
        except ValueError:
            if ctx.device_type.startswith("cpu") and cpu(ctx.device_id) in self._ctx_list:
                return self._ctx_list.index(cpu(ctx.device_id))
            raise RuntimeError(
                f"Parameter '{self.name}' was not initialized on {ctx}, only on {self._ctx_list}"
            ) from None

    def data(self, ctx: Context | None = None) -> NDArray:
        """Return the value on `ctx`: by default the only copy, or the current context's."""
        if ctx is not None and self._data and self._stype == "default":
            first = self._ctx_list[0]  # every forward pass asks, mostly for this one
            if ctx.device_typeid == first.device_typeid and ctx.device_id == first.device_id:
                return self._data[0]
        return self.list_data()[self._position(ctx)]

    def list_data(self) -> list[NDArray]:
        """Return the value on each context, in the order of `list_ctx`."""
        if self._stype != "default":
            raise RuntimeError(f"Parameter '{self.name}' is {self._stype}: use row_sparse_data()")
        return self._copies()

    def _copies(self) -> list[NDArray]:
        if self._data is None:
            self._raise_uninitialized()
        return self._data

    def grad(self, ctx: Context | None = None) -> NDArray:
        """Return the gradient on `ctx`, which is chosen as in `data`."""
        return self.list_grad()[self._position(ctx)]

    def list_grad(self) -> list[NDArray]:
        """Return the gradient on each context, in the order of `list_ctx`."""
        if self._grad is not None:
            return self._grad
        if self._data is None:
            self._raise_uninitialized()
        raise RuntimeError(f"Parameter '{self.name}' has no gradient, as its grad_req is 'null'")

    def list_ctx(self) -> list[Context]:
        """Return the contexts that hold the parameter, or will once its shape is known."""
        if self._data is not None:
            return self._ctx_list
        if not self._deferred_init:
            self._raise_uninitialized()
        return self._deferred_init[1]

    def _with_rows(self, row_id: NDArray, everywhere: bool) -> list[NDArray]:
        if self._stype != "row_sparse":
            raise RuntimeError(f"Parameter '{self.name}' is not row_sparse: use data()")
        if not isinstance(row_id, NDArray):
            raise TypeError(f"row_id must be an NDArray, not {type(row_id)}")
        if not self._trainer:
            raise RuntimeError(f"Parameter '{self.name}' serves rows only once a Trainer has it")
        arrays = self._copies()
        if not everywhere:
            arrays = [arrays[self._position(row_id.context)]]
        self._trainer._row_sparse_pull(self, arrays, row_id)
        return arrays

    def row_sparse_data(self, row_id: NDArray) -> NDArray:
        """Return a row_sparse parameter on the context of `row_id`, holding just those rows."""
        return self._with_rows(row_id, everywhere=False)[0]

    def list_row_sparse_data(self, row_id: NDArray) -> list[NDArray]:
        """Return a row_sparse parameter on each context, holding just the rows `row_id`."""
        return self._with_rows(row_id, everywhere=True)

    def zero_grad(self) -> None:
        """Set the gradient, if there is one, to zero on every context."""
        with autograd.pause():
            for gradient in self._grad or ():
                gradient[:] = 0 if gradient.stype == "default" else gradient.zeros_like()

    def var(self) -> Symbol:
        """Return the variable that stands for this parameter in graphs."""
        if self._var is None:
            self._var = symbol.var(
                self.name,
                shape=self.shape,
                dtype=self._dtype,
                lr_mult=self.lr_mult,
                wd_mult=self.wd_mult,
                init=self._graph_initializer(),
                stype=self._stype,
            )
        return self._of_own_kind(self._var)

    def _graph_initializer(self) -> InitializerLike | None:
        return self.init

    def cast(self, dtype: DType) -> None:
        """Convert the value and the gradient to `dtype`."""
        if self._data is not None:
            self._announce_new_value()
            with autograd.pause():
                self._data = [array.astype(dtype) for array in self._data]
                if self._grad is not None:
                    self._grad = [gradient.astype(dtype) for gradient in self._grad]
                    autograd.mark_variables(self._data, self._grad, self._grad_req)
        self._dtype = dtype
        self._var = None


class Constant(Parameter):
    """A parameter called `name` that holds the array or array-like `value` and is never trained."""

    def __init__(self, name: str, value: Any) -> None:
        self.value = for_mode(value if isinstance(value, NDArray) else nd.array(value))
        super().__init__(
            name,
            grad_req="null",
            shape=self.value.shape,
            dtype=self.value.dtype,
            init=initializer.Constant(self.value),
            differentiable=False,
        )

    def __repr__(self) -> str:
        return f"Constant {self.name} (shape={self.shape}, dtype={self.dtype})"

    def _graph_initializer(self) -> None:
        """Keep the value out of the graph's JSON: it is saved with the other parameters."""
