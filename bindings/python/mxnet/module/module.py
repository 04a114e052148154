"""A symbol that is trained on one or more devices."""

import logging
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from .. import optimizer as opt
from ..context import cpu
from ..gluon._common import Contexts, FilePath, context_list, require
from ..io.base import DataDesc, Descs
from ..metric import EvalMetric
from ..ndarray import NDArray
from ..symbol import Symbol
from . import _slices
from ._checkpoint import GivenParams, Params, epoch_file, load_checkpoint, save_checkpoint
from ._host_params import HostParams, Init, check_extra
from ._updates import Learner
from .base_module import (
    DEFAULT_INIT,
    DEFAULT_OPTIMIZER_PARAMS,
    BaseModule,
    RowIds,
    _check_input_names,
    _parse_data_desc,
)
from .executor_group import DataParallelExecutorGroup, GradReq, Group2Ctxs

DEFAULT_CONTEXT = cpu()


class Module(BaseModule):
    """Runs a symbol. Each of its arguments that is not data, a label or a state is a parameter.

    Args:
        symbol: The graph.
        data_names: The arguments that take a batch's data.
        label_names: Those that take its labels.
        logger: Where progress goes.
        context: A device, or several among which each batch is divided.
        work_load_list: Each device's share of a batch; equal by default.
        fixed_param_names: Parameters that are not trained.
        state_names: Arguments that `set_states` fills and that persist between batches.
        group2ctxs: The contexts of the nodes by their `ctx_group`: a dict of a context or a list
            with one for each device, or a list with a dict for each device.
        compression_params: For the store's `set_gradient_compression`.
    """

    def __init__(
        self,
        symbol: Symbol,
        data_names: Sequence[str] | None = ("data",),
        label_names: Sequence[str] | None = ("softmax_label",),
        logger: Any = logging,
        context: Contexts = DEFAULT_CONTEXT,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Group2Ctxs = None,
        compression_params: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(logger)
        self._symbol = symbol
        self._context = context_list(context)
        count = len(self._context)
        self._work_load_list = [1] * count if work_load_list is None else work_load_list
        require(len(self._work_load_list) == count, f"work_load_list needs {count} loads")
        self._group2ctxs, self._compression_params = group2ctxs, compression_params
        self._data_names = _check_input_names(symbol, data_names, "data", True)
        self._label_names = _check_input_names(symbol, label_names, "label", False)
        self._state_names = _check_input_names(symbol, state_names, "state", True)
        self._fixed_param_names = _check_input_names(symbol, fixed_param_names, "fixed_param", True)
        inputs = {*self._data_names, *self._label_names, *self._state_names}
        self._param_names = [name for name in symbol.list_arguments() if name not in inputs]
        self._aux_names = symbol.list_auxiliary_states()
        self._output_names = symbol.list_outputs()
        self._host = HostParams({}, {})
        self._learner: Any = None
        self._preload_opt_states: str | None = None
        self._reset_bind()

    def _reset_bind(self) -> None:
        self.binded = False
        self._exec_group: Any = None

    @staticmethod
    def load(
        prefix: FilePath, epoch: int, load_optimizer_states: bool = False, **kwargs: Any
    ) -> "Module":
        """Make a module from a checkpoint. The optimizer's states are read by `init_optimizer`."""
        symbol, arg_params, aux_params = load_checkpoint(prefix, epoch)
        module = Module(symbol, **kwargs)
        module._preload(arg_params, aux_params)
        if load_optimizer_states:
            module._preload_opt_states = epoch_file(prefix, epoch, "states")
        return module

    def _preload(self, arg_params: GivenParams, aux_params: GivenParams) -> None:
        """Keep parameters for `bind` to copy."""
        self._host = HostParams(dict(arg_params or {}), dict(aux_params or {}))
        self.params_initialized = True

    def save_checkpoint(
        self,
        prefix: FilePath,
        epoch: int,
        save_optimizer_states: bool = False,
        remove_amp_cast: bool = True,
    ) -> None:
        """Write PREFIX-symbol.json, PREFIX-EPOCH.params and, if asked, PREFIX-EPOCH.states."""
        if save_optimizer_states:
            self._require_optimizer()
        save_checkpoint(prefix, epoch, self._symbol, *self.get_params(), remove_amp_cast)
        if save_optimizer_states:
            self.save_optimizer_states(fname := epoch_file(prefix, epoch, "states"))
            logging.info('Saved optimizer state to "%s"', fname)

    @property
    def data_names(self) -> list[str]:
        return self._data_names

    @property
    def label_names(self) -> list[str]:
        """The names of the labels."""
        return self._label_names

    @property
    def output_names(self) -> list[str]:
        return self._output_names

    @property
    def data_shapes(self) -> list[DataDesc]:
        self._require_bound()
        return self._exec_group.data_shapes

    @property
    def label_shapes(self) -> list[DataDesc] | None:
        self._require_bound()
        return self._exec_group.label_shapes

    @property
    def output_shapes(self) -> Descs:
        self._require_bound()
        return self._exec_group.get_output_shapes()

    # Programs written for MXNet reach for these private names.
    _data_shapes = property(lambda self: self.data_shapes if self.binded else None)
    _label_shapes = property(lambda self: self.label_shapes if self.binded else None)
    _optimizer = property(lambda self: self._learner and self._learner.optimizer)
    _updater = property(lambda self: self._learner and self._learner.updater)
    _kvstore = property(lambda self: self._learner and self._learner.store)
    _update_on_kvstore = property(lambda self: self._learner and self._learner.on_store)

    @property
    def _arg_params(self) -> Params:
        return self._host.args

    @_arg_params.setter
    def _arg_params(self, params: Params) -> None:
        self._host.args = params

    @property
    def _aux_params(self) -> Params:
        return self._host.aux

    @_aux_params.setter
    def _aux_params(self, params: Params) -> None:
        self._host.aux = params

    @property
    def _params_dirty(self) -> bool:
        return bool(self._host.stale)

    @_params_dirty.setter
    def _params_dirty(self, dirty: bool) -> None:
        self._host.stale = {*self._param_names, *self._aux_names} if dirty else set()

    @property
    def _total_exec_bytes(self) -> int:
        """The working memory that the executors have planned."""
        plans = [executor.debug_str() for executor in self._exec_group.execs] if self.binded else []
        return sum(int(size) for size in re.findall(r"Arena of (\d+) bytes", "".join(plans)))

    def _sync_params_from_devices(self) -> None:
        self._host.read(self._exec_group)

    def bind(
        self,
        data_shapes: Descs,
        label_shapes: Descs | None = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: "Module | None" = None,
        grad_req: GradReq = "write",
    ) -> None:
        if self._skips_bind(force_rebind):
            return
        require(for_training or not inputs_need_grad, "inputs_need_grad needs for_training")
        if shared_module is not None:
            self._check_can_share(shared_module)
        group = DataParallelExecutorGroup(
            self._symbol,
            self._context,
            self._work_load_list,
            *self._parse(data_shapes, label_shapes),
            self._param_names,
            for_training,
            inputs_need_grad,
            shared_group=shared_module._exec_group if shared_module else None,
            logger=self.logger,
            fixed_param_names=self._fixed_param_names,
            grad_req=grad_req,
            state_names=self._state_names,
            group2ctxs=self._group2ctxs,
        )
        if shared_module is not None:
            self._host, self.params_initialized = shared_module._host, True
            if shared_module.optimizer_initialized:
                self.borrow_optimizer(shared_module)
        else:
            host = HostParams.zeros_for(group)
            if self.params_initialized:
                host.adopt(group, *self.get_params())
            self._host = host
        self._exec_group, self._grad_req, self.binded = group, grad_req, True
        self.for_training, self.inputs_need_grad = for_training, inputs_need_grad
        self._label_descs = group.label_shapes or self._unbound_labels()

    def _parse(self, data_shapes: Descs, label_shapes: Descs | None) -> tuple[Descs, Descs | None]:
        """Refuses labels under a wrong name, which would leave the symbol's own as zeros."""
        arguments = set(self._symbol.list_arguments())
        given = {desc[0] for desc in label_shapes or ()}
        if (stray := given - arguments) and (unfed := arguments & set(self._label_names) - given):
            raise ValueError(f"the labels are named {sorted(stray)}, not {sorted(unfed)}")
        return _parse_data_desc(self._data_names, self._label_names, data_shapes, label_shapes)

    def _unbound_labels(self) -> list[DataDesc]:
        """Training uses a batch's labels even if `bind` was told of none."""
        wanted = self.for_training and set(self._label_names) <= set(self._exec_group.arg_names)
        return [DataDesc(name, ()) for name in self._label_names] if wanted else []

    def _check_can_share(self, other: "Module") -> None:
        require(isinstance(other, Module), f"shared_module must be a Module, not {type(other)}")
        other._require_params()
        require(len(other._context) >= len(self._context), "shared_module has too few contexts")
        offered = {*other._param_names, *other._aux_names}
        if lacking := [n for n in self._param_names + self._aux_names if n not in offered]:
            raise ValueError(f"the module that shares its parameters lacks {lacking}")

    def reshape(self, data_shapes: Descs, label_shapes: Descs | None = None) -> None:
        """Take inputs of other shapes from now on, keeping the parameters."""
        self._require_bound()
        self._exec_group.reshape(*self._parse(data_shapes, label_shapes))
        self._label_descs = self._exec_group.label_shapes or self._label_descs

    def get_params(self) -> tuple[Params, Params]:
        require(self.params_initialized, "the module has no parameters yet: call init_params first")
        if self.binded and self._host.stale:
            self._host.read(self._exec_group)
            if self._learner:
                self._learner.read_sparse(self._host.args)
        return self._host.args, self._host.aux

    def init_params(
        self,
        initializer: Init = DEFAULT_INIT,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        if self._skips_params(force_init):
            return
        self._require_bound()
        if not allow_extra:
            # Fine-tuning hands `fit` the whole of a larger network, and `fit` has no allow_extra.
            strict = initializer is None and allow_missing
            check_extra((arg_params, aux_params), (self._host.args, self._host.aux), strict)
        written = self._host.write(
            self._exec_group, initializer, arg_params, aux_params, allow_missing
        )
        if self._learner:
            self._learner.overwrite(written)
        self.params_initialized = True

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        self._require_params()
        if self._skips_optimizer(force_init):
            return
        if isinstance(optimizer, opt.Optimizer) and dict(optimizer_params or ()) not in (
            {},
            dict(DEFAULT_OPTIMIZER_PARAMS),
        ):
            warnings.warn("optimizer_params apply only to an optimizer's name", stacklevel=2)
        learner = Learner(
            self._exec_group,
            self.get_params()[0],
            kvstore,
            optimizer,
            dict(optimizer_params or ()),
            self._compression_params,
        )
        if self._preload_opt_states is not None:
            learner.load_states(self._preload_opt_states)
        self._learner, self.optimizer_initialized, self._preload_opt_states = learner, True, None
        if learner.store is not None and learner.store.num_workers > 1:
            self._params_dirty = True  # the devices now hold the first worker's values

    def borrow_optimizer(self, shared_module: "Module") -> None:
        """Use another module's optimizer, with its state for each parameter's name."""
        require(shared_module.optimizer_initialized, "shared_module has no optimizer")
        self._learner, self.optimizer_initialized = shared_module._learner, True

    def save_optimizer_states(self, fname: FilePath) -> None:
        """Write the optimizer's states, such as momenta. A failed save leaves the old file."""
        self._require_optimizer()
        self._learner.save_states(fname)

    def load_optimizer_states(self, fname: FilePath) -> None:
        """Take over the states that a module with the same devices and store has saved."""
        self._require_optimizer()
        self._learner.load_states(fname)

    def prepare(self, data_batch: Any, sparse_row_id_fn: RowIds = None) -> None:
        """Fetch from the store the rows that a batch needs of each row_sparse parameter.

        `sparse_row_id_fn` takes the batch, and gives an array of rows for each one's name.
        """
        self._require_bound()
        if sparse_row_id_fn is None:
            return
        if not self._update_on_kvstore:
            message = (
                "sparse_row_id_fn is not called: without updates in a store, all rows are here"
            )
            warnings.warn(message, stacklevel=2)
            return
        copies = self._exec_group._named_copies()[0]
        for name, rows in sparse_row_id_fn(data_batch).items():
            if name not in copies:
                raise ValueError(f"sparse_row_id_fn gives rows of {name!r}, which is no parameter")
            if copies[name][0].stype == "row_sparse":
                self._kvstore.row_sparse_pull(name, copies[name], row_ids=rows)
            else:
                warnings.warn(f"{name} is not row_sparse, so it has all its rows", stacklevel=2)

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self._require_params()
        group = self._exec_group
        data = _slices.describe(group.data_shapes, _slices.batch_values(data_batch, "data"))
        if len(data) < len(group.data_shapes):
            raise ValueError(f"the batch has {len(data)} arrays for the inputs {group.data_names}")
        labels = _slices.describe(self._label_descs, _slices.batch_values(data_batch, "label"))
        if data != group.data_shapes or labels != (group.label_shapes or [])[: len(labels)]:
            group.reshape(data, labels)
        group.forward(data_batch, is_train)
        if self.for_training if is_train is None else is_train:
            self._host.stale.update(self._aux_names)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        self._require_params()
        self._exec_group.backward(out_grads)

    def update(self) -> None:
        self._require_optimizer()
        require(self.for_training, "update needs a module that is bound with for_training=True")
        self._host.stale.update(self._param_names)
        self._learner.step(self._exec_group)

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return self._exec_group.get_outputs(merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return self._exec_group.get_input_grads(merge_multi_context)

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return self._exec_group.get_states(merge_multi_context)

    def set_states(self, states: Sequence[Any] | None = None, value: float | None = None) -> None:
        self._require_params()
        self._exec_group.set_states(states, value)

    def update_metric(self, eval_metric: EvalMetric, labels: Any, pre_sliced: bool = False) -> None:
        self._require_bound()
        self._exec_group.update_metric(eval_metric, labels, pre_sliced)

    def install_monitor(self, mon: Any) -> None:
        self._require_bound()
        self._exec_group.install_monitor(mon)
