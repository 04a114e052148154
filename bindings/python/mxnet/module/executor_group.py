"""One symbol bound on several devices, each of which runs its slice of a batch."""

import logging
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

from .. import ndarray as nd
from ..base import MXNetError, _as_list
from ..context import Context, cpu
from ..executor import Executor
from ..gluon._common import require
from ..io.base import DataDesc, Descs, as_descs
from ..metric import EvalMetric
from ..ndarray import NDArray
from ..symbol import Symbol
from . import _slices
from ._checkpoint import GivenParams, Params

GradReq: TypeAlias = str | Sequence[str] | Mapping[str, str]
Group2Ctxs: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Context]] | None


class DataParallelExecutorGroup:
    """An executor for each context, in `execs`.

    `param_arrays`, `grad_arrays`, `aux_arrays`, `state_arrays` and `input_grad_arrays` hold, for
    each name, a list of the executors' arrays. In `data_arrays` and `label_arrays` each array is
    paired with its slice of the batch. Arguments that are not listed here are those of `Module`.

    Args:
        workload: Each context's share of a batch.
        param_names: The arguments that are trained, or could be.
        shared_group: A group whose parameters and memory this one uses.
    """

    def __init__(
        self,
        symbol: Symbol,
        contexts: Sequence[Context],
        workload: Sequence[float],
        data_shapes: Descs,
        label_shapes: Descs | None,
        param_names: Sequence[str],
        for_training: bool,
        inputs_need_grad: bool,
        shared_group: "DataParallelExecutorGroup | None" = None,
        logger: Any = logging,
        fixed_param_names: Sequence[str] | None = None,
        grad_req: GradReq = "write",
        state_names: Sequence[str] | None = None,
        group2ctxs: Group2Ctxs = None,
    ) -> None:
        require(len(workload) == len(contexts), f"{workload} is not one load for each context")
        self.symbol, self.contexts, self.workload = symbol, contexts, workload
        self.for_training, self.inputs_need_grad = for_training, inputs_need_grad
        self.logger = logger
        self.arg_names, self.aux_names = symbol.list_arguments(), symbol.list_auxiliary_states()
        self.param_names = list(param_names)
        self.fixed_param_names = list(fixed_param_names or ())
        self.state_names = list(state_names or ())
        self.output_names = symbol.list_outputs()
        self.num_outputs = len(self.output_names)
        self.output_layouts = [DataDesc.get_batch_axis(each.attr("__layout__")) for each in symbol]
        self.group2ctxs = _prepare_group2ctxs(group2ctxs, len(contexts))
        self.grad_req = self._requests(grad_req, [desc[0] for desc in data_shapes])
        self.shared_data_arrays: list[Params] = (
            shared_group.shared_data_arrays if shared_group else [{} for _ in contexts]
        )
        # These outlast a reshape without labels, since a metric may still be given some.
        self.label_names: list[str] = []
        self.label_layouts: list[int] = []
        self._monitors: list[Any] = []
        self.execs: list[Executor] = []
        self.bind_exec(data_shapes, label_shapes, shared_group)

    def _requests(self, grad_req: GradReq, data_names: Sequence[str]) -> dict[str, str]:
        requests = dict.fromkeys(self.arg_names, "null")
        if not self.for_training:
            return requests
        if isinstance(grad_req, list | tuple):
            require(len(grad_req) == len(requests), f"grad_req needs one of each: {self.arg_names}")
            return dict(zip(requests, grad_req, strict=True))
        if not isinstance(grad_req, str | Mapping):
            raise ValueError(f"grad_req must be a string, a list or a dict, not {grad_req!r}")
        wanted = set(self.param_names).difference(self.fixed_param_names)
        wanted.update(data_names if self.inputs_need_grad else ())
        default, own = (grad_req, {}) if isinstance(grad_req, str) else ("write", grad_req)
        return {name: own.get(name, default if name in wanted else "null") for name in requests}

    def _divide(self, descs: Sequence[DataDesc]) -> tuple[int | None, list[slice]]:
        """The batch size, if any input has a batch axis, and each context's slice."""
        axes = map(_slices.batch_axis, descs)
        sizes = {d.name: d.shape[axis] for d, axis in zip(descs, axes, strict=True) if axis >= 0}
        if not sizes:
            return None, [slice(None)] * len(self.contexts)
        batch_size = next(iter(sizes.values()))
        require(
            len(self.contexts) == 1 or len(set(sizes.values())) == 1,
            f"inputs that are divided among contexts need the same batch size, but have {sizes}",
        )
        return batch_size, _slices._split_input_slice(batch_size, self.workload)

    def decide_slices(self, data_shapes: Descs) -> list[int]:
        """Set `batch_size` and `slices` for these inputs, and return each one's batch axis."""
        descs = as_descs(data_shapes)
        self.batch_size, self.slices = self._divide(descs)
        return [_slices.batch_axis(desc) for desc in descs]

    def bind_exec(
        self,
        data_shapes: Descs,
        label_shapes: Descs | None,
        shared_group: "DataParallelExecutorGroup | None" = None,
        reshape: bool = False,
    ) -> None:
        """Make the executors, anew or by reshaping the first ones. A failure changes nothing."""
        data, labels = as_descs(data_shapes), as_descs(label_shapes)
        # A label that the symbol does not read still reaches the metrics.
        inputs = data + [desc for desc in labels if desc.name in self.arg_names]
        _, slices = self._divide(data + labels)
        execs = []
        for index, part in enumerate(slices):
            shapes = {desc.name: _part_shape(desc, part) for desc in inputs}
            if reshape:
                execs.append(self._reshaped(self._default_execs[index], shapes))
            else:
                dtypes = {desc.name: desc.dtype for desc in inputs}
                execs.append(self._bound(index, shapes, dtypes, shared_group))

        for monitor in self._monitors:
            monitor.exes = [each for each in monitor.exes if each not in self.execs]
            for executor in execs:
                monitor.install(executor)
        self.execs = execs
        if not reshape:
            self._default_execs: list[Executor] = execs
        axes = self.decide_slices(data + labels)
        self.data_shapes, self.label_shapes = data, labels or None
        self.data_names, self.data_layouts = [desc.name for desc in data], axes[: len(data)]
        if labels:
            self.label_names, self.label_layouts = [d.name for d in labels], axes[len(data) :]
        self._collect_arrays()

    def _bound(
        self,
        index: int,
        shapes: Mapping[str, Any],
        dtypes: dict[str, Any],
        shared_group: "DataParallelExecutorGroup | None",
    ) -> Executor:
        return self.symbol.simple_bind(
            self.contexts[index],
            grad_req=self.grad_req,
            type_dict=dtypes,
            group2ctx=self.group2ctxs[index],
            shared_arg_names=self.param_names,
            shared_exec=shared_group.execs[index] if shared_group else None,
            shared_buffer=self.shared_data_arrays[index],
            **shapes,
        )

    def _reshaped(self, old: Executor, shapes: Mapping[str, Any]) -> Executor:
        # States and absent labels follow the batch, but a parameter would lose its values.
        new = old.reshape(partial_shaping=True, allow_up_sizing=True, **shapes)
        before, after = old.arg_dict | old.aux_dict, new.arg_dict | new.aux_dict
        for name in self.param_names + self.aux_names:
            if before[name].shape != after[name].shape:
                raise MXNetError(
                    f"the shapes {shapes} would change the parameter {name} "
                    f"from {before[name].shape} to {after[name].shape}"
                )
        return new

    def _collect_arrays(self) -> None:
        args = [executor.arg_dict for executor in self.execs]
        grads = [executor.grad_dict for executor in self.execs]

        def copies(dicts: Sequence[Any], names: Sequence[str]) -> Any:
            return [[arrays.get(name) for arrays in dicts] for name in names]

        def with_slices(names: Sequence[str]) -> Any:
            return [list(zip(self.slices, each, strict=True)) for each in copies(args, names)]

        self.data_arrays = with_slices(self.data_names)
        self.label_arrays = with_slices(self.label_names) if self.label_shapes else None
        self.param_arrays = copies(args, self.param_names)
        self.state_arrays = copies(args, self.state_names)
        self.aux_arrays = copies([executor.aux_dict for executor in self.execs], self.aux_names)
        self.grad_arrays: Any = copies(grads, self.param_names) if self.for_training else None
        input_grads = copies(grads, self.data_names)
        self.input_grad_arrays: Any = input_grads if self.inputs_need_grad else None

    def reshape(self, data_shapes: Descs, label_shapes: Descs | None) -> None:
        """Take inputs of other shapes from now on, keeping the parameters."""
        if as_descs(data_shapes) != self.data_shapes or (
            as_descs(label_shapes) != as_descs(self.label_shapes)
        ):
            self.bind_exec(data_shapes, label_shapes, reshape=True)

    def set_params(
        self, arg_params: GivenParams, aux_params: GivenParams, allow_extra: bool = False
    ) -> None:
        """Copy parameters to every device. An unknown name is an error unless `allow_extra`."""
        for executor in self.execs:
            executor.copy_params_from(arg_params or {}, aux_params, allow_extra)

    def get_params(self, arg_params: Params, aux_params: Params) -> None:
        """Write the mean of each parameter's copies into the array of its name, or a new one."""
        for params, bound in zip((arg_params, aux_params), self._named_copies(), strict=True):
            for name, copies in bound.items():
                mean = _mean(copies)
                if name in params:
                    mean.copyto(params[name])
                else:
                    params[name] = mean.astype(copies[0].dtype).as_in_context(cpu())

    def _named_copies(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The devices' copies of each parameter, and of each auxiliary state."""
        return (
            dict(zip(self.param_names, self.param_arrays, strict=True)),
            dict(zip(self.aux_names, self.aux_arrays, strict=True)),
        )

    def load_data_batch(self, data_batch: Any) -> None:
        """Copy a batch, or a list with one for each context, to the executors."""
        data = _slices.batch_values(data_batch, "data")
        if len(data) < len(self.data_names):
            raise ValueError(f"the batch has {len(data)} arrays for the inputs {self.data_names}")
        labels = _slices.batch_values(data_batch, "label")
        label_arrays = self.label_arrays or ()
        for name, value, axis, targets in (
            *zip(self.data_names, data, self.data_layouts, self.data_arrays, strict=False),
            *zip(self.label_names, labels, self.label_layouts, label_arrays, strict=False),
        ):
            if targets[0][1] is not None:
                parts = self._split(name, value, axis, self.slices)
                _slices.copy_parts(name, parts, [target for _, target in targets])

    def _split(self, name: str, value: Any, axis: int, slices: Sequence[slice]) -> Sequence[Any]:
        """As `_slices.split`, but refuses an array that the slices do not cover."""
        if len(slices) > 1 and axis >= 0 and isinstance(value, NDArray):
            size = slices[-1].stop
            if value.shape[axis : axis + 1] != (size,):
                raise ValueError(f"{name} has shape {value.shape}, but needs {size} on axis {axis}")
        return _slices.split(value, axis, slices)

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        """Run a batch. By default that is in training mode if the group is for training."""
        self.load_data_batch(data_batch)
        for executor in self.execs:
            executor.forward(is_train=self.for_training if is_train is None else is_train)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        """Compute the gradients. Outputs that are losses need no `out_grads`."""
        require(self.for_training, "backward needs a module that is bound with for_training=True")
        heads = [] if out_grads is None else _as_list(out_grads)
        if len(heads) > self.num_outputs:
            raise ValueError(f"{len(heads)} gradients are given for {self.num_outputs} outputs")
        parts = [
            self._split(f"the gradient of {name}", head, axis, _extents(outputs, axis))
            for head, name, axis, outputs in zip(
                heads, self.output_names, self.output_layouts, self._outputs(), strict=False
            )
        ]
        for index, executor in enumerate(self.execs):
            own = [each[index].as_in_context(self.contexts[index]) for each in parts]
            executor.backward(own or None)

    def _outputs(self) -> list[list[NDArray]]:
        return [list(each) for each in zip(*(e.outputs for e in self.execs), strict=True)]

    def get_output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        """The name and the shape of each output, for a whole batch."""
        outputs = zip(self.output_names, self._outputs(), self.output_layouts, strict=False)
        return [(name, _slices.joined_shape(parts, axis)) for name, parts, axis in outputs]

    def get_outputs(
        self, merge_multi_context: bool = True, begin: int = 0, end: int | None = None
    ) -> list[Any]:
        """The outputs from `begin` to `end`, joined or as a list of parts each."""
        outputs, axes = self._outputs()[begin:end], self.output_layouts[begin:end]
        return list(map(_slices.merge, outputs, axes)) if merge_multi_context else outputs

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        """The gradients of the data, joined or as a list of parts each."""
        require(self.inputs_need_grad, "the module must be bound with inputs_need_grad=True")
        if not merge_multi_context:
            return self.input_grad_arrays
        return [
            # An input that every device reads whole has a share of its gradient on each.
            _sum(parts) if axis < 0 else _slices.merge(parts, axis)
            for parts, axis in zip(self.input_grad_arrays, self.data_layouts, strict=True)
        ]

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        """The states, joined along their first axis or as a list of parts each."""
        if not merge_multi_context:
            return self.state_arrays
        return [_slices.merge(parts, 0) for parts in self.state_arrays]

    def set_states(self, states: Sequence[Any] | None = None, value: float | None = None) -> None:
        """Copy `states`, in either form of `get_states`, or else fill all states with `value`."""
        require((states is None) != (value is None), "give either states or value")
        if states is None:
            for parts in self.state_arrays:
                for part in parts:
                    part[:] = value
            return
        if len(states) < len(self.state_names):
            raise ValueError(f"{len(states)} arrays are given for the states {self.state_names}")
        for name, state, parts in zip(self.state_names, states, self.state_arrays, strict=False):
            _slices.copy_parts(name, self._split(name, state, 0, _extents(parts, 0)), parts)

    def update_metric(
        self, eval_metric: EvalMetric, labels: Sequence[Any] | None, pre_sliced: bool = False
    ) -> None:
        """Give a metric each device's outputs. `pre_sliced` labels are a list for each device."""
        given = list(zip(*labels, strict=True)) if labels and pre_sliced else labels or ()
        names = self.label_names or [f"label{index}" for index in range(len(given))]
        axes = self.label_layouts or [0] * len(given)
        parts = {
            name: self._split(name, label, axis, self.slices)
            for name, label, axis in zip(names, given, axes, strict=False)
        }
        for index, executor in enumerate(self.execs):
            eval_metric.update_dict(
                {name: each[index] for name, each in parts.items()},
                dict(zip(self.output_names, executor.outputs, strict=True)),
            )

    def install_monitor(self, mon: Any) -> None:
        """Let a monitor watch the executors, and those that later replace them."""
        if mon not in self._monitors:
            self._monitors.append(mon)
            for executor in self.execs:
                mon.install(executor)


def _part_shape(desc: DataDesc, part: slice) -> tuple[int, ...]:
    axis = _slices.batch_axis(desc)
    return _slices.resized(desc.shape, axis, part.stop - part.start if axis >= 0 else 0)


def _extents(parts: Sequence[NDArray], axis: int) -> list[slice]:
    """Where each part lies in the joined array, which may have several rows for each sample."""
    if axis < 0 or len(parts) == 1:
        return [slice(None)] * len(parts)
    edges = accumulate((part.shape[axis] for part in parts), initial=0)
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _sum(copies: Sequence[NDArray]) -> NDArray:
    if len(copies) == 1:
        return copies[0]
    return nd.add_n(*(each.as_in_context(copies[0].context) for each in copies))


def _mean(copies: Sequence[NDArray]) -> NDArray:
    """Summed in float64, so that equal copies come back as they are and narrow types fit."""
    if len(copies) == 1:
        return copies[0]
    return _sum([each.astype("float64") for each in copies]) / len(copies)


def _prepare_group2ctxs(group2ctxs: Group2Ctxs, ctx_len: int) -> list[Any]:
    """The contexts of the named groups, for each executor."""
    if group2ctxs is None:
        return [None] * ctx_len
    if not isinstance(group2ctxs, Mapping):
        require(len(group2ctxs) == ctx_len, f"group2ctxs must list {ctx_len} dicts, one a context")
        return list(group2ctxs)
    choices = {group: _as_list(contexts) for group, contexts in group2ctxs.items()}
    for group, contexts in choices.items():
        require(len(contexts) in (1, ctx_len), f"group {group!r} needs 1 or {ctx_len} contexts")
    return [
        {group: contexts[index % len(contexts)] for group, contexts in choices.items()}
        for index in range(ctx_len)
    ]
