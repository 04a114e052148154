"""The interface of modules, and the loops for training and prediction that are built on it."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import metric
from .. import ndarray as nd
from ..base import _as_list
from ..gluon._common import FilePath, require
from ..initializer import Uniform
from ..io.base import DataBatch, DataDesc, DataIter, Descs, as_descs
from ..metric import EvalMetric
from ..ndarray import NDArray
from ..symbol import Symbol
from ._checkpoint import GivenParams, Params, read_params, write_params
from ._host_params import Init
from .executor_group import GradReq

Callbacks: TypeAlias = Callable[..., Any] | Sequence[Callable[..., Any]] | None
RowIds: TypeAlias = Callable[[DataBatch], Any] | None

DEFAULT_INIT = Uniform(0.01)
DEFAULT_OPTIMIZER_PARAMS = (("learning_rate", 0.01),)


class BatchEndParam(NamedTuple):
    """What a callback is told after a batch. `locals` holds the variables of the loop."""

    epoch: int
    nbatch: int
    eval_metric: Any
    locals: Any


def _multiple_callbacks(callbacks: Callbacks, *args: Any, **kwargs: Any) -> None:
    for callback in () if callbacks is None else _as_list(callbacks):
        callback(*args, **kwargs)


def _complain(message: str, throw: bool) -> None:
    if throw:
        raise ValueError(message)
    warnings.warn(message, stacklevel=4)


def _check_input_names(
    symbol: Symbol, names: Sequence[str] | None, typename: str, throw: bool
) -> list[str]:
    """Return `names` as a list. Raise or warn if one is not an argument of the symbol."""
    names = [names] if isinstance(names, str) else list(names or ())
    arguments = symbol.list_arguments()
    if unknown := [name for name in names if name not in arguments]:
        likely = [a for a in arguments if not a.endswith(("_weight", "_bias", "_gamma", "_beta"))]
        message = f"{typename}_names has {unknown}, which the symbol lacks; its inputs are {likely}"
        _complain(message, throw)
    return names


def _parse_data_desc(
    data_names: Sequence[str],
    label_names: Sequence[str],
    data_shapes: Descs,
    label_shapes: Descs | None,
) -> tuple[list[DataDesc], list[DataDesc] | None]:
    """Check shapes against the names that a module expects. Wrong labels only draw a warning."""
    data, labels = as_descs(data_shapes), as_descs(label_shapes)
    for kind, names, descs in (("data", data_names, data), ("label", label_names, labels)):
        given = [desc.name for desc in descs]
        if sorted(given) != sorted(names) and (descs or kind == "data"):
            _complain(f"{kind}_shapes has {given}, but {kind}_names is {names}", kind == "data")
    return data, labels or None


class BaseModule:
    """A computation that goes through `bind`, `init_params` and `init_optimizer`, in that order.

    A subclass defines the steps, and gets `fit`, `score` and `predict`. Progress goes to `logger`.
    """

    def __init__(self, logger: Any = logging) -> None:
        self.logger = logger
        self.binded = False
        self.for_training = False
        self.inputs_need_grad = False
        self.params_initialized = False
        self.optimizer_initialized = False
        self._symbol: Any = None

    def _require_bound(self) -> None:
        require(self.binded, "the module is not bound: call bind first")

    def _require_params(self) -> None:
        self._require_bound()
        require(self.params_initialized, "the module has no parameters yet: call init_params first")

    def _require_optimizer(self) -> None:
        self._require_params()
        require(self.optimizer_initialized, "there is no optimizer: call init_optimizer first")

    def _skips_bind(self, force_rebind: bool) -> bool:
        if skips := self.binded and not force_rebind:
            self.logger.warning("The module keeps its binding, since force_rebind is off")
        return skips

    def _skips_params(self, force_init: bool) -> bool:
        if skips := self.params_initialized and not force_init:
            warnings.warn("the module keeps its parameters, since force_init is off", stacklevel=3)
        return skips

    def _skips_optimizer(self, force_init: bool) -> bool:
        if skips := self.optimizer_initialized and not force_init:
            self.logger.warning("The module keeps its optimizer, since force_init is off")
        return skips

    def _undefined(self, name: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} does not define {name}")

    def forward_backward(self, data_batch: Any) -> None:
        """Compute the gradients for a batch."""
        self.forward(data_batch, is_train=True)
        self.backward()

    def _measure(self, eval_metric: EvalMetric, data_batch: Any) -> None:
        if isinstance(data_batch, list):
            self.update_metric(eval_metric, [each.label for each in data_batch], pre_sliced=True)
        else:
            self.update_metric(eval_metric, data_batch.label)

    def _evaluate(
        self, eval_data: DataIter, num_batch: int | None, reset: bool, sparse_row_id_fn: RowIds
    ) -> Iterator[tuple[int, Any]]:
        """Yield each batch with its number, once it has run in prediction mode."""
        self._require_params()
        if reset:
            eval_data.reset()
        for nbatch, batch in enumerate(islice(eval_data, num_batch)):
            self.prepare(batch, sparse_row_id_fn=sparse_row_id_fn)
            self.forward(batch, is_train=False)
            yield nbatch, batch

    def score(
        self,
        eval_data: DataIter,
        eval_metric: Any,
        num_batch: int | None = None,
        batch_end_callback: Callbacks = None,
        score_end_callback: Callbacks = None,
        reset: bool = True,
        epoch: int = 0,
        sparse_row_id_fn: RowIds = None,
    ) -> list[tuple[str, Any]]:
        """Return the (name, value) pairs of a metric over all batches, or `num_batch` of them.

        Samples that pad a batch are counted too. The callbacks get a `BatchEndParam` that carries
        `epoch`. Without `reset`, the iterator goes on from where it is.
        """
        eval_metric = metric.create(eval_metric)
        eval_metric.reset()
        count = 0
        for nbatch, eval_batch in self._evaluate(eval_data, num_batch, reset, sparse_row_id_fn):
            self._measure(eval_metric, eval_batch)
            _multiple_callbacks(
                batch_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals())
            )
            count += 1
        _multiple_callbacks(score_end_callback, BatchEndParam(epoch, count, eval_metric, locals()))
        return eval_metric.get_name_value()

    def iter_predict(
        self,
        eval_data: DataIter,
        num_batch: int | None = None,
        reset: bool = True,
        sparse_row_id_fn: RowIds = None,
    ) -> Iterator[tuple[list[NDArray], int, DataBatch]]:
        """Yield (outputs, number, batch) for each batch. The outputs lose their last `pad` rows."""
        for nbatch, batch in self._evaluate(eval_data, num_batch, reset, sparse_row_id_fn):
            pad = getattr(batch, "pad", None)
            outputs = [(each[:-pad] if pad else each).copy() for each in self.get_outputs()]
            yield outputs, nbatch, batch

    def predict(
        self,
        eval_data: Any,
        num_batch: int | None = None,
        merge_batches: bool = True,
        reset: bool = True,
        always_output_list: bool = False,
        sparse_row_id_fn: RowIds = None,
    ) -> Any:
        """Return the outputs for an iterator's batches, or the first output for one array.

        With `merge_batches`, each output is joined along its first axis, and a lone output is not
        put in a list unless `always_output_list`. Otherwise each batch has a list of outputs.
        """
        if isinstance(eval_data, np.ndarray):
            eval_data = nd.array(eval_data)
        if isinstance(eval_data, NDArray):
            self.forward(DataBatch([eval_data]), is_train=False)
            outputs = self.get_outputs()
            return [each.copy() for each in outputs] if always_output_list else outputs[0].copy()
        if not isinstance(eval_data, DataIter):
            raise ValueError(f"eval_data must be an array or a DataIter, not {type(eval_data)}")
        results = self.iter_predict(eval_data, num_batch, reset, sparse_row_id_fn)
        batches = [outputs for outputs, _, _ in results]
        if not merge_batches:
            return batches
        merged = [nd.concatenate(parts, always_copy=False) for parts in zip(*batches, strict=True)]
        return merged[0] if len(merged) == 1 and not always_output_list else merged

    def _begin_epoch(self, epoch: int, train_data: DataIter) -> None:
        """What a subclass does before each epoch of `fit`."""

    def fit(
        self,
        train_data: DataIter,
        eval_data: DataIter | None = None,
        eval_metric: Any = "acc",
        epoch_end_callback: Callbacks = None,
        batch_end_callback: Callbacks = None,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        eval_end_callback: Callbacks = None,
        eval_batch_end_callback: Callbacks = None,
        initializer: Init = DEFAULT_INIT,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_missing: bool = False,
        force_rebind: bool = False,
        force_init: bool = False,
        begin_epoch: int = 0,
        num_epoch: int | None = None,
        validation_metric: Any = None,
        monitor: Any = None,
        sparse_row_id_fn: RowIds = None,
    ) -> None:
        """Bind, initialize and train. Arguments that are not listed here go to those steps.

        Args:
            train_data: The batches of an epoch. It is reset after each.
            eval_data: Scored after each epoch.
            eval_metric: What to measure in training, as `metric.create` takes it.
            epoch_end_callback: Called with (epoch, symbol, arg_params, aux_params).
            batch_end_callback: Called with a `BatchEndParam` after each training batch.
            eval_end_callback: The same, after scoring.
            eval_batch_end_callback: The same, after each batch that is scored.
            begin_epoch: The number of the first epoch.
            num_epoch: The number of the epoch before which training stops.
            validation_metric: What to measure in scoring; `eval_metric` by default.
            monitor: A `Monitor`, whose findings are logged.
        """
        if num_epoch is None:
            raise AssertionError("fit needs num_epoch")
        self.bind(
            data_shapes=train_data.provide_data,
            label_shapes=train_data.provide_label,
            for_training=True,
            force_rebind=force_rebind,
        )
        if monitor is not None:
            self.install_monitor(monitor)
        self.init_params(
            initializer=initializer,
            arg_params=arg_params,
            aux_params=aux_params,
            allow_missing=allow_missing,
            force_init=force_init,
        )
        self.init_optimizer(kvstore=kvstore, optimizer=optimizer, optimizer_params=optimizer_params)
        validation_metric = eval_metric if validation_metric is None else validation_metric
        eval_metric = metric.create(eval_metric)

        # Callbacks look these variables up by name, so the loop stays in one function.
        for epoch in range(begin_epoch, num_epoch):
            tic = time.time()
            eval_metric.reset()
            self._begin_epoch(epoch, train_data)
            data_iter = iter(train_data)
            next_data_batch = next(data_iter, None)
            if next_data_batch is None:
                raise ValueError(f"train_data has no batch for epoch {epoch}: it may need a reset")
            if sparse_row_id_fn is not None:
                self.prepare(next_data_batch, sparse_row_id_fn=sparse_row_id_fn)
            nbatch, end_of_batch = 0, False
            while not end_of_batch:
                data_batch = next_data_batch
                if monitor is not None:
                    monitor.tic()
                self.forward_backward(data_batch)
                self.update()
                self._measure(eval_metric, data_batch)
                next_data_batch = next(data_iter, None)
                end_of_batch = next_data_batch is None
                if end_of_batch:  # read before a callback can reset the metric
                    results = eval_metric.get_global_name_value()
                else:
                    self.prepare(next_data_batch, sparse_row_id_fn=sparse_row_id_fn)
                if monitor is not None:
                    monitor.toc_print()
                _multiple_callbacks(
                    batch_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals())
                )
                nbatch += 1
            for name, value in results:
                self.logger.info("Epoch[%d] Train-%s=%f", epoch, name, value)
            self.logger.info("Epoch[%d] Time cost=%.3f", epoch, time.time() - tic)

            # This gives every device the mean of the auxiliary states.
            arg_params, aux_params = self.get_params()
            self.set_params(arg_params, aux_params)
            _multiple_callbacks(epoch_end_callback, epoch, self.symbol, arg_params, aux_params)
            if eval_data is not None:
                results = self.score(
                    eval_data,
                    validation_metric,
                    batch_end_callback=eval_batch_end_callback,
                    score_end_callback=eval_end_callback,
                    epoch=epoch,
                )
                for name, value in results:
                    self.logger.info("Epoch[%d] Validation-%s=%f", epoch, name, value)
            train_data.reset()

    @property
    def symbol(self) -> Any:
        """The symbol that the module runs; None if there is no single one."""
        return self._symbol

    @property
    def data_names(self) -> Sequence[str]:
        """The names of the inputs."""
        raise self._undefined("data_names")

    @property
    def output_names(self) -> Sequence[str]:
        """The names of the outputs."""
        raise self._undefined("output_names")

    @property
    def data_shapes(self) -> Descs:
        """The names and shapes of the inputs, once bound."""
        raise self._undefined("data_shapes")

    @property
    def label_shapes(self) -> Descs | None:
        """The names and shapes of the labels; None if the module is bound without any."""
        raise self._undefined("label_shapes")

    @property
    def output_shapes(self) -> Descs:
        """The names and shapes of the outputs, once bound."""
        raise self._undefined("output_shapes")

    def bind(
        self,
        data_shapes: Descs,
        label_shapes: Descs | None = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: Any = None,
        grad_req: GradReq = "write",
    ) -> None:
        """Allocate what it takes to run batches of some shape.

        Args:
            data_shapes: A `DataDesc` or a (name, shape) for each input, in a batch's order.
            label_shapes: The same for the labels.
            for_training: Allow backward passes.
            inputs_need_grad: Compute the gradients of the inputs too.
            force_rebind: Bind even if the module is bound. It keeps its parameters.
            shared_module: A bound module whose parameters and optimizer this one uses.
            grad_req: 'write', 'add' or 'null', or a list or dict of these for the arguments.
        """
        raise self._undefined("bind")

    def init_params(
        self,
        initializer: Init = DEFAULT_INIT,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        """Give the parameters their values.

        Args:
            initializer: Fills the parameters that are not given. With None they stay as they are.
            arg_params: Values to copy to the arguments.
            aux_params: Values to copy to the auxiliary states.
            allow_missing: Accept dicts that lack some of the parameters.
            force_init: Act even if the parameters have values.
            allow_extra: Do not complain of names that are not parameters.
        """
        raise self._undefined("init_params")

    def set_params(
        self,
        arg_params: GivenParams,
        aux_params: GivenParams,
        allow_missing: bool = False,
        force_init: bool = True,
        allow_extra: bool = False,
    ) -> None:
        """Like `init_params`, with no initializer."""
        self.init_params(
            initializer=None,
            arg_params=arg_params,
            aux_params=aux_params,
            allow_missing=allow_missing,
            force_init=force_init,
            allow_extra=allow_extra,
        )

    def get_params(self) -> tuple[Params, Params]:
        """Return the arguments and the auxiliary states, in arrays that later calls overwrite."""
        raise self._undefined("get_params")

    def save_params(self, fname: FilePath) -> None:
        """Write the parameters to a file. A failed save leaves the old one."""
        write_params(fname, *self.get_params())

    def load_params(self, fname: FilePath) -> None:
        """Take the parameters from a file that `save_params` or a checkpoint wrote."""
        self.set_params(*read_params(fname))

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        """Choose how `update` works.

        Args:
            kvstore: The store that sums the devices' gradients, or its kind. With None, each
                device learns from its own.
            optimizer: An `Optimizer` or its name.
            optimizer_params: The arguments that go with a name. `rescale_grad` defaults to
                1 / batch size.
            force_init: Act even if there is an optimizer.
        """
        raise self._undefined("init_optimizer")

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        """Return the inputs that persist between batches, in the form of `get_outputs`."""
        self._require_params()
        return []

    def set_states(self, states: Sequence[Any] | None = None, value: float | None = None) -> None:
        """Copy `states` to the inputs that persist between batches, or fill them with `value`."""
        self._require_params()
        require(not states and not value, f"{type(self).__name__} has no states")

    def install_monitor(self, mon: Any) -> None:
        """Let a `Monitor` watch the executors."""
        raise self._undefined("install_monitor")

    def prepare(self, data_batch: Any, sparse_row_id_fn: RowIds = None) -> None:
        """Get ready for a batch that will run soon. `sparse_row_id_fn` draws a warning."""
        if sparse_row_id_fn is not None:
            warnings.warn("sparse_row_id_fn is not called by this kind of module", stacklevel=2)

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        """Run a batch of any shape; in training mode by default if bound for training."""
        raise self._undefined("forward")

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        """Compute the latest batch's gradients. Outputs that are losses need no `out_grads`."""
        raise self._undefined("backward")

    def update(self) -> None:
        """Change the parameters by one step of the optimizer."""
        raise self._undefined("update")

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        """Return the outputs, which the next batch may overwrite.

        Without `merge_multi_context`, each is a list of the devices' parts.
        """
        raise self._undefined("get_outputs")

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        """Return the gradients of the inputs, in the form of `get_outputs`."""
        raise self._undefined("get_input_grads")

    def update_metric(self, eval_metric: EvalMetric, labels: Any, pre_sliced: bool = False) -> None:
        """Give a metric the latest outputs. `pre_sliced` labels are a list for each device."""
        raise self._undefined("update_metric")
