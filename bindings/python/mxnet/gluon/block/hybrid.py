"""HybridBlock: one definition that runs imperatively, builds a symbol, or runs as a graph."""

import os
import warnings
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from _mxnet import _capi

from ... import ndarray as nd
from ... import symbol
from ..._numpy_mode import like
from ...context import Context, current_context
from ...ndarray import NDArray
from ...symbol import Symbol
from .._common import DType, FilePath, Tensor, require
from ..parameter import DeferredInitializationError, Parameter, ParameterDict
from ..utils import _brief_print_list, shape_is_known
from .base import Block
from .nesting import (
    SINGLE,
    Format,
    _flatten,
    _regroup,
    are_arrays,
    group,
    require_one_kind,
    same_arguments,
    tensors_in,
)


class HybridBlock(Block):
    """A block that `hybridize` can compile to a graph.

    A subclass defines `hybrid_forward(F, x, ...)` with the operators of `F`, which is
    `mxnet.ndarray` or `mxnet.symbol`. Its children must be HybridBlocks too. The arguments are
    those of `Block`.
    """

    _backend: tuple[str, dict[str, Any]] | None = None  # and its options

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        super().__init__(prefix=prefix, params=params)
        self._active = False
        self._flags: list[tuple[str, Any]] = []
        # Empty, or (input variables, output symbol).
        self._cached_graph: tuple[Any, ...] = ()
        self._in_format: Format = None
        self._out_format: Format = None
        self._cached_op: Any = None
        # For each input of the cached op: (True, position in the call) or (False, parameter).
        self._cached_op_args: list[tuple[bool, Any]] = []
        self._op_hook: tuple[Callable[..., Any], bool] | None = None

    def __getstate__(self) -> dict[str, Any]:
        # A copy traces its own graph, which then uses the copied parameters' variables.
        return {**vars(self), "_cached_op": None, "_cached_graph": ()}

    def _clear_cached_op(self) -> None:
        self._cached_graph = ()
        self._cached_op = None

    def register_child(self, block: Block, name: str | None = None) -> None:
        """Make the HybridBlock `block` a child under `name`, which is its position by default."""
        if not isinstance(block, HybridBlock):
            raise ValueError(
                f"The children of a HybridBlock must be HybridBlocks, and {type(block).__name__} "
                "is not. In place of Sequential, use HybridSequential"
            )
        super().register_child(block, name)
        self._clear_cached_op()

    def hybridize(
        self,
        active: bool = True,
        backend: str | None = None,
        clear: bool = True,
        static_alloc: bool = False,
        static_shape: bool = False,
        inline_limit: int = 2,
        forward_bulk_size: int | None = None,
        backward_bulk_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        """Trace the block into a graph at its next call, and run that graph from then on.

        Args:
            active: False returns to imperative execution.
            backend: Partitions the graph, as in `Symbol.optimize_for`; 'MKLDNN' is for prediction.
            clear: Discard a graph that was traced earlier.
            static_alloc: A hint to keep the graph's memory between calls.
            static_shape: A hint that input shapes will not change.
            inline_limit: A hint: the most operators that autograd records one by one.
            forward_bulk_size: A hint: how many forward operators to schedule together.
            backward_bulk_size: The same for the backward pass.
            kwargs: The backend's options, singly or as the dict `backend_opts`.
        """
        options = {**(kwargs.pop("backend_opts", None) or {}), **kwargs}
        if backend is not None:  # A wrong name or option fails here, not at the next call.
            symbol.var("probe").optimize_for(backend, **options)
        elif options:
            raise ValueError(f"hybridize has no options {list(options)} without a backend")
        self._backend = None if backend is None else (backend, options)
        hints: dict[str, Any] = {
            "static_alloc": static_alloc,
            "static_shape": static_shape,
            "inline_limit": inline_limit,
            "forward_bulk_size": forward_bulk_size,
            "backward_bulk_size": backward_bulk_size,
        }
        hints = {name: value for name, value in hints.items() if value is not None}
        self._active = active
        self._flags = list(hints.items())
        self._cached_op = None
        if clear:
            self._clear_cached_op()
        if active and (self._forward_hooks or self._forward_pre_hooks):
            warnings.warn(
                f"'{self.name}' has forward hooks: inside a hybridized parent they run only once, "
                "on symbols",
                stacklevel=2,
            )
        super().hybridize(active, **hints)

    def register_op_hook(self, callback: Callable[..., Any], monitor_all: bool = False) -> None:
        self._op_hook = (callback, monitor_all)
        self._cached_op = None
        super().register_op_hook(callback, monitor_all)

    def optimize_for(
        self,
        x: Tensor,
        *args: Any,
        backend: str | None = None,
        clear: bool = False,
        static_alloc: bool = False,
        static_shape: bool = False,
        inline_limit: int = 2,
        forward_bulk_size: int | None = None,
        backward_bulk_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        """Hybridize for `backend`, and partition at once, so that `export` can follow.

        `x` and `args` are example inputs. The other arguments are those of `hybridize`; unless
        `clear`, the backend works on what an earlier one has left.
        """
        if backend is None:
            raise ValueError("optimize_for needs a backend, such as 'MKLDNN'")
        hints = static_alloc, static_shape, inline_limit, forward_bulk_size, backward_bulk_size
        self.hybridize(True, backend, clear, *hints, **kwargs)
        inputs = (x, *args)
        on_arrays = isinstance(self._tensors_of_one_kind(inputs)[0], NDArray)
        self._build_cache(*inputs)
        if on_arrays:
            params = [slot for is_input, slot in self._cached_op_args if not is_input]
            self._finish_deferred_init(params, inputs)

    def cast(self, dtype: DType) -> None:
        """Convert the whole tree's parameters to `dtype`."""
        self._clear_cached_op()
        super().cast(dtype)

    def hybrid_forward(self, F: ModuleType, x: Tensor, /, *args: Any, **kwargs: Any) -> Any:
        """Compute the output with the operators of `F`. Subclasses define it.

        The block's own parameters arrive as keyword arguments, named after their attributes.
        """
        raise NotImplementedError(f"{type(self).__name__} does not define hybrid_forward")

    def forward(self, x: Any, *args: Any) -> Any:
        """Run on arrays, or build a symbol from symbols. Inputs may be nested in lists."""
        inputs = (x, *args)
        first = x
        if not are_arrays(inputs):
            first = self._tensors_of_one_kind(inputs)[0]
            if isinstance(first, Symbol):
                return self._build_symbol(inputs)
        if self._active:
            return self._call_cached_op(*inputs)
        ctx = first.context
        if ctx == current_context():
            return self._run_imperatively(inputs, ctx)
        with ctx:
            return self._run_imperatively(inputs, ctx)

    def _tensors_of_one_kind(self, inputs: Sequence[Any]) -> list[Tensor]:
        tensors = tensors_in(inputs)
        if len({isinstance(tensor, Symbol) for tensor in tensors}) != 1:
            raise ValueError(
                f"'{self.name}' needs either NDArrays or Symbols among its inputs, but got "
                f"{[type(value).__name__ for value in tensors or inputs]}"
            )
        return tensors

    def _build_symbol(self, inputs: Sequence[Any]) -> Any:
        variables = {name: param.var() for name, param in self._reg_params.items()}
        with self.name_scope():
            return self.hybrid_forward(symbol, *inputs, **variables)

    def _run_imperatively(self, inputs: Sequence[Any], ctx: Context) -> Any:
        try:
            values = {name: param.data(ctx) for name, param in self._reg_params.items()}
        except DeferredInitializationError:
            self._finish_deferred_init(list(self._reg_params.values()), inputs)
            values = {name: param.data(ctx) for name, param in self._reg_params.items()}
        outputs = self.hybrid_forward(nd, *inputs, **values)
        if isinstance(outputs, list | tuple):
            require_one_kind(tensors_in(outputs))
        return outputs

    def _finish_deferred_init(self, params: list[Parameter], inputs: Sequence[Any]) -> None:
        waiting = [param for param in params if param._deferred_init]
        if not all(shape_is_known(param.shape) for param in waiting):
            try:
                self.infer_shape(*inputs)
            except Exception as error:
                raise ValueError(
                    f"The shapes of the parameters of '{self.name}' cannot be inferred: {error}"
                ) from error
        for param in waiting:
            param._finish_deferred_init()

    def _get_graph(self, *args: Any) -> tuple[Any, ...]:
        """Return the input variables and the output symbol, tracing them on first use."""
        if not self._cached_graph:
            leaves, in_format = _flatten(args, "input")
            given = [leaf for leaf in leaves if leaf is not None]
            count = len(given)
            names = ["data"] if count == 1 else [f"data{index}" for index in range(count)]
            variables = [like(leaf, symbol.var(n)) for leaf, n in zip(given, names, strict=True)]
            outputs, out_format = _flatten(
                self._build_symbol(_regroup(variables, in_format)), "output"
            )
            graph = group([output for output in outputs if output is not None])
            self._in_format, self._out_format = in_format, out_format
            self._cached_graph = (variables, graph)
        return self._cached_graph

    def _graph_inputs(self, args: Sequence[Any]) -> list[Tensor]:
        """Return the tensors in `args`, one for each input variable of the traced graph."""
        leaves, in_format = _flatten(args, "input")
        if in_format != self._in_format and not same_arguments(in_format, self._in_format):
            raise ValueError(
                f"'{self.name}' was traced with inputs nested as {self._in_format} and is now "
                f"called with {in_format} (0 is an array, -1 is None)"
            )
        return [leaf for leaf in leaves if leaf is not None]

    def _build_cache(self, *args: Any) -> None:
        variables, graph = self._get_graph(*args)
        if self._backend:
            graph = graph.optimize_for(self._backend[0], **self._backend[1])
            self._cached_graph = (variables, graph)
        sources: dict[str, tuple[bool, Any]] = {
            name: (False, param) for name, param in self.collect_params().items()
        }
        sources |= {variable.name: (True, index) for index, variable in enumerate(variables)}
        names = graph.list_inputs()
        unknown = [name for name in names if name not in sources]
        require(
            not unknown,
            f"The graph of '{self.name}' needs {_brief_print_list(unknown)}, which are neither "
            "its inputs nor its parameters",
        )
        used = set(names)
        if unused := [name for name in sources if name not in used]:
            warnings.warn(
                f"The output of '{self.name}' does not depend on {_brief_print_list(unused)}",
                stacklevel=5,
            )
        slots = [sources[name] for name in names]
        flags = [
            ("data_indices", [i for i, (is_input, _) in enumerate(slots) if is_input]),
            ("param_indices", [i for i, (is_input, _) in enumerate(slots) if not is_input]),
            *self._flags,
        ]
        self._cached_op_args = slots
        self._cached_op = nd.CachedOp(graph, flags)
        if self._op_hook:
            callback, monitor_all = self._op_hook
            self._cached_op._register_op_hook(callback, monitor_all)

    def _call_cached_op(self, *args: Any) -> Any:
        if self._cached_op is None:
            self._build_cache(*args)
        arrays: Sequence[NDArray] = args
        if self._in_format != [SINGLE] * len(args) or not are_arrays(args):
            arrays = self._graph_inputs(args)
        ctx = arrays[0].context
        for array in arrays[1:]:
            if _capi.array_device(array) != (ctx.device_typeid, ctx.device_id):
                raise ValueError(
                    f"The inputs of the hybridized block '{self.name}' must share one context, "
                    f"but are on {ctx} and {array.context}"
                )
        slots = self._cached_op_args
        try:
            values = [arrays[s] if is_input else s.data(ctx) for is_input, s in slots]
        except DeferredInitializationError:
            self._finish_deferred_init([s for is_input, s in slots if not is_input], args)
            values = [arrays[s] if is_input else s.data(ctx) for is_input, s in slots]
        outputs = self._cached_op(*values)
        if isinstance(outputs, NDArray):
            if self._out_format == SINGLE:
                return outputs
            outputs = [outputs]
        return _regroup(outputs, self._out_format)

    def _infer(self, method: str, attribute: str, args: Sequence[Any]) -> dict[Parameter, Any]:
        """Return what the graph's inference `method` finds for each parameter that it uses."""
        variables, graph = self._get_graph(*args)
        arguments, states = graph.list_arguments(), graph.list_auxiliary_states()
        given = {
            variable.name: getattr(array, attribute)
            for variable, array in zip(variables, self._graph_inputs(args), strict=True)
            if variable.name in arguments
        }
        of_arguments, _, of_states = getattr(graph, method)(**given)
        found = dict(zip(arguments + states, [*of_arguments, *of_states], strict=True))
        params = self.collect_params().items()
        return {param: found[name] for name, param in params if found.get(name)}

    def infer_shape(self, *args: Any) -> None:
        """Complete the parameters' shapes from the example inputs `args`."""
        for param, shape in self._infer("infer_shape_partial", "shape", args).items():
            param.shape = shape

    def infer_type(self, *args: Any) -> None:
        """Set the parameters' dtypes from the example inputs `args`."""
        for param, dtype in self._infer("infer_type_partial", "dtype", args).items():
            param.dtype = dtype

    def export(self, path: FilePath, epoch: int = 0, remove_amp_cast: bool = True) -> None:
        """Write the graph and the parameters, for `SymbolBlock.imports` or another language.

        The block must have been hybridized and called.

        Args:
            path: The files are `path-symbol.json` and `path-NNNN.params`.
            epoch: The number NNNN.
            remove_amp_cast: Leave mixed-precision casts out of the graph.
        """
        if not self._cached_graph:
            raise RuntimeError(
                f"'{self.name}' has no graph to export: call hybridize(), then run it once"
            )
        graph = self._cached_graph[1]
        roles = dict.fromkeys(graph.list_arguments(), "arg")
        roles |= dict.fromkeys(graph.list_auxiliary_states(), "aux")
        params = self.collect_params().items()
        arrays = {f"{roles[name]}:{name}": p._reduce() for name, p in params if name in roles}
        # The arrays are likelier to fail, and then an older export must stay a matching pair.
        nd.save(f"{os.fspath(path)}-{epoch:04d}.params", arrays)
        graph.save(f"{os.fspath(path)}-symbol.json", remove_amp_cast=remove_amp_cast)

    def _graph_description(self) -> dict[str, Any]:
        if not (self._active and self._cached_graph):
            return {"hybridized": False}
        variables, graph = self._cached_graph
        return {
            "in_format": self._in_format,
            "out_format": self._out_format,
            "inputs": [variable.tojson() for variable in variables],
            "symbol": graph.tojson(),
            "hybridized": True,
        }
