"""Checkpoints, and `FeedForward`, the interface that came before `Module`."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from . import metric
from .callback import LogValidationMetricsCallback
from .context import cpu
from .executor_manager import _check_arguments
from .gluon._common import Contexts, FilePath, context_list, require
from .io import DataBatch, DataIter, NDArrayIter
from .module import BaseModule, BucketingModule, Module
from .module._checkpoint import GivenParams, load_checkpoint, load_params, save_checkpoint
from .module._host_params import Init, check_extra
from .module._updates import (
    _create_kvstore,
    _initialize_kvstore,
    _update_params,
    _update_params_on_kvstore,
)
from .module.base_module import DEFAULT_INIT, BatchEndParam, Callbacks, _multiple_callbacks
from .ndarray import NDArray
from .symbol import Symbol

__all__ = [
    "BatchEndParam",
    "FeedForward",
    "_create_kvstore",
    "_initialize_kvstore",
    "_update_params",
    "_update_params_on_kvstore",
    "load_checkpoint",
    "load_params",
    "save_checkpoint",
]

_LOG_VALIDATION = LogValidationMetricsCallback()


def _with_input_names(symbol: Symbol, source: Any) -> tuple[Symbol, list[str], list[str]]:
    """Data is what an iterator or a batch describes. A label that it lacks is known by its name."""
    data = [desc[0] for desc in source.provide_data]
    labels = [desc[0] for desc in getattr(source, "provide_label", None) or ()]
    others = [name for name in symbol.list_arguments() if name not in data]
    labels = [name for name in others if name in labels or name.endswith("label")]
    return symbol, data, labels


class _BucketsOfNamedInputs(BucketingModule):
    """Takes the names of a bucket's inputs from its first batch: there may be one for each step."""

    def __init__(self, sym_gen: Callable[[Any], Symbol], data: Any, **options: Any) -> None:
        self._source = data
        super().__init__(
            lambda key: _with_input_names(sym_gen(key), self._source),
            data.default_bucket_key,
            **options,
        )

    def _switch_for(self, data_batch: Any) -> None:
        self._source = data_batch
        super()._switch_for(data_batch)


class FeedForward:
    """A network with its parameters, which fits and predicts on arrays or iterators.

    Args:
        symbol: The network, or a function that gives one for a batch's `bucket_key`.
        ctx: The devices to train on. The first one predicts.
        num_epoch: The number of the epoch before which training stops.
        epoch_size: The batches in an epoch; by default one pass over the data.
        optimizer: An `Optimizer` or its name.
        initializer: Fills the parameters that are not given.
        numpy_batch_size: The batch size for data that comes as an array.
        arg_params: Values of the arguments.
        aux_params: Values of the auxiliary states.
        allow_extra_params: Drop the values that the network has no use for.
        begin_epoch: The number of the first epoch.
        kwargs: The arguments that go with the optimizer's name.
    """

    def __init__(
        self,
        symbol: Any,
        ctx: Contexts | None = None,
        num_epoch: int | None = None,
        epoch_size: int | None = None,
        optimizer: Any = "sgd",
        initializer: Init = DEFAULT_INIT,
        numpy_batch_size: int = 128,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_extra_params: bool = False,
        begin_epoch: int = 0,
        **kwargs: Any,
    ) -> None:
        warnings.warn("FeedForward is deprecated: use Module", DeprecationWarning, stacklevel=2)
        require(callable(symbol), f"symbol must be a Symbol or a function, not {type(symbol)}")
        self.symbol: Any = None
        self.sym_gen: Any = None if isinstance(symbol, Symbol) else symbol
        self.ctx = context_list(cpu() if ctx is None else ctx)
        self.begin_epoch, self.num_epoch, self.epoch_size = begin_epoch, num_epoch, epoch_size
        self.optimizer, self.kwargs, self.initializer = optimizer, kwargs, initializer
        self.numpy_batch_size, self.allow_extra_params = numpy_batch_size, allow_extra_params
        self.arg_params, self.aux_params = arg_params, aux_params
        if self.sym_gen is None:
            self._take_symbol(symbol)

    def _take_symbol(self, symbol: Symbol) -> None:
        _check_arguments(symbol)
        self.symbol = symbol
        if self.allow_extra_params:
            names = set(symbol.list_inputs())
            self.arg_params, self.aux_params = (
                params and {name: array for name, array in params.items() if name in names}
                for params in (self.arg_params, self.aux_params)
            )

    def _init_iter(self, X: Any, y: Any, is_train: bool) -> DataIter:
        if isinstance(X, DataIter):
            require(y is None, "an iterator brings its own labels, so y must be None")
            return X
        if not isinstance(X, np.ndarray | NDArray):
            raise TypeError(f"X must be an array or a DataIter, not {type(X)}")
        if y is None and is_train:
            raise ValueError("training on an array X needs the labels y")
        y = np.zeros(len(X)) if y is None else y
        if not isinstance(y, np.ndarray | NDArray):
            raise TypeError(f"y must be an array, not {type(y)}")
        if y.shape not in ((len(X),), (len(X), 1)):
            raise ValueError(f"y has shape {y.shape}, but needs a label for each of {len(X)} rows")
        ending = "roll_over" if is_train else "pad"
        size = min(len(X), self.numpy_batch_size)
        return NDArrayIter(X, y.reshape(-1), size, shuffle=is_train, last_batch_handle=ending)

    def _init_eval_iter(self, eval_data: Any) -> DataIter | None:
        if eval_data is None or isinstance(eval_data, DataIter):
            return eval_data
        if not isinstance(eval_data, list | tuple) or len(eval_data) != 2:
            raise TypeError("eval_data must be a DataIter or a pair of data and labels")
        X, y = (np.array(each) if isinstance(each, list) else each for each in eval_data)
        return self._init_iter(X, y, is_train=True)

    def _bound(self, data: Any, for_training: bool, **options: Any) -> BaseModule:
        """A module for the batches of `data`."""
        module: BaseModule
        if self.sym_gen is None:
            module = Module(*_with_input_names(self.symbol, data), **options)
        else:
            module = _BucketsOfNamedInputs(self.sym_gen, data, **options)
            self._take_symbol(module.symbol)
        module.bind(data.provide_data, data.provide_label if for_training else None, for_training)
        return module

    def _predictions(
        self, X: Any, num_batch: int | None, reset: bool
    ) -> Iterator[tuple[BaseModule, DataBatch]]:
        """Yield each batch with the module that has just run it."""
        require(self.arg_params is not None, "there are no parameters: call fit, or load a model")
        data = self._init_iter(X, None, is_train=False)
        if reset:
            data.reset()
        module = self._bound(data, False, context=self.ctx[0])
        known = self.symbol.list_arguments(), self.symbol.list_auxiliary_states()
        check_extra((self.arg_params, self.aux_params), known, strict=True)
        module.set_params(self.arg_params, self.aux_params, allow_extra=True)
        for batch in islice(data, num_batch):
            module.forward(batch, is_train=False)
            yield module, batch

    def predict(
        self, X: Any, num_batch: int | None = None, return_data: bool = False, reset: bool = True
    ) -> Any:
        """The outputs for `X`, as a NumPy array or a list of several, without the padding.

        With `return_data` it is the triple of outputs, data and labels.
        """
        outputs, data, labels = [], [], []
        for module, batch in self._predictions(X, num_batch, reset):
            outputs.append(_unpadded(module.get_outputs(), batch))
            if return_data:
                data.append(_unpadded(batch.data, batch))
                labels.append(_unpadded(batch.label or (), batch))
        return tuple(map(_joined, (outputs, data, labels))) if return_data else _joined(outputs)

    def score(
        self,
        X: Any,
        eval_metric: Any = "acc",
        num_batch: int | None = None,
        batch_end_callback: Callbacks = None,
        reset: bool = True,
    ) -> Any:
        """The value of a metric over the batches of an iterator, padding included."""
        eval_metric = metric.create(eval_metric)
        eval_metric.reset()
        for nbatch, (module, batch) in enumerate(self._predictions(X, num_batch, reset)):
            eval_metric.update(batch.label, module.get_outputs())
            _multiple_callbacks(batch_end_callback, BatchEndParam(0, nbatch, eval_metric, locals()))
        return eval_metric.get()[1]

    def fit(
        self,
        X: Any,
        y: Any = None,
        eval_data: Any = None,
        eval_metric: Any = "acc",
        epoch_end_callback: Callbacks = None,
        batch_end_callback: Callbacks = None,
        kvstore: Any = "local",
        logger: Any = None,
        work_load_list: Sequence[float] | None = None,
        monitor: Any = None,
        eval_end_callback: Callbacks = _LOG_VALIDATION,
        eval_batch_end_callback: Callbacks = None,
    ) -> None:
        """Train on an iterator, or on the array `X` with the labels `y`, shuffled.

        `eval_data` is an iterator or a pair of arrays. The rest is as in `Module.fit`, except that
        training batches are numbered from 1.
        """
        if self.num_epoch is None:
            raise ValueError("training needs num_epoch")
        train_data = self._init_iter(X, y, is_train=True)
        eval_data = self._init_eval_iter(eval_data)
        eval_metric, logger = metric.create(eval_metric), logger or logging
        logger.info("Start training with %s", self.ctx)
        options = {"context": self.ctx, "work_load_list": work_load_list, "logger": logger}
        module = self._bound(train_data, True, **options)
        if monitor is not None:
            module.install_monitor(monitor)
        module.init_params(
            self.initializer, self.arg_params, self.aux_params, allow_missing=True, allow_extra=True
        )
        module.init_optimizer(kvstore, self.optimizer, self.kwargs)
        self.arg_params, self.aux_params = module.get_params()

        train_data.reset()
        for epoch in range(self.begin_epoch, self.num_epoch):
            tic = time.time()
            eval_metric.reset()
            for nbatch, data_batch in enumerate(self._epoch(train_data, epoch, logger), 1):
                if monitor is not None:
                    monitor.tic()
                module.forward_backward(data_batch)
                module.update()
                if monitor is not None:
                    monitor.toc_print()
                module.update_metric(eval_metric, data_batch.label)
                _multiple_callbacks(
                    batch_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals())
                )
            logger.info("Epoch[%d] Time cost=%.3f", epoch, time.time() - tic)
            _multiple_callbacks(epoch_end_callback, epoch, self.symbol, *module.get_params())
            if eval_data is not None:
                module.score(
                    eval_data,
                    eval_metric,
                    batch_end_callback=eval_batch_end_callback,
                    score_end_callback=eval_end_callback,
                    epoch=epoch,
                )
                eval_data.reset()

    def _epoch(self, data: DataIter, epoch: int, logger: Any) -> Iterator[DataBatch]:
        """One pass over the data, or else `epoch_size` batches from where the last epoch ended."""
        count, restarted = 0, False
        while True:
            before = count
            for batch in data:
                yield batch
                count += 1
                if count == self.epoch_size:
                    return
            if count == before and (restarted or self.epoch_size is None):
                raise ValueError(f"the training data has no batch for epoch {epoch}")
            logger.info("Epoch[%d] Resetting Data Iterator", epoch)
            data.reset()
            restarted = True
            if self.epoch_size is None:
                return

    def save(
        self, prefix: FilePath, epoch: int | None = None, remove_amp_cast: bool = True
    ) -> None:
        """Write a checkpoint, numbered `num_epoch` by default."""
        epoch = self.num_epoch if epoch is None else epoch
        if epoch is None:
            raise AssertionError("saving needs an epoch, since there is no num_epoch")
        require(self.arg_params is not None, "there are no parameters: call fit, or load a model")
        save_checkpoint(
            prefix, epoch, self.symbol, self.arg_params, self.aux_params, remove_amp_cast
        )

    @staticmethod
    def load(
        prefix: FilePath, epoch: int, ctx: Contexts | None = None, **kwargs: Any
    ) -> "FeedForward":
        """Make a model from a checkpoint. Its training goes on from `epoch`."""
        symbol, args, aux = load_checkpoint(prefix, epoch)
        return FeedForward(
            symbol, ctx, arg_params=args, aux_params=aux, begin_epoch=epoch, **kwargs
        )

    @staticmethod
    def create(
        symbol: Any,
        X: Any,
        y: Any = None,
        ctx: Contexts | None = None,
        num_epoch: int | None = None,
        epoch_size: int | None = None,
        optimizer: Any = "sgd",
        initializer: Init = DEFAULT_INIT,
        eval_data: Any = None,
        eval_metric: Any = "acc",
        epoch_end_callback: Callbacks = None,
        batch_end_callback: Callbacks = None,
        kvstore: Any = "local",
        logger: Any = None,
        work_load_list: Sequence[float] | None = None,
        eval_end_callback: Callbacks = _LOG_VALIDATION,
        eval_batch_end_callback: Callbacks = None,
        **kwargs: Any,
    ) -> "FeedForward":
        """Make a model and `fit` it."""
        model = FeedForward(symbol, ctx, num_epoch, epoch_size, optimizer, initializer, **kwargs)
        model.fit(
            X,
            y,
            eval_data,
            eval_metric,
            epoch_end_callback,
            batch_end_callback,
            kvstore,
            logger,
            work_load_list,
            eval_end_callback=eval_end_callback,
            eval_batch_end_callback=eval_batch_end_callback,
        )
        return model


def _unpadded(arrays: Sequence[NDArray], batch: DataBatch) -> list[np.ndarray[Any, Any]]:
    return [array.asnumpy()[: -(batch.pad or 0) or None] for array in arrays]


def _joined(batches: Sequence[Sequence[np.ndarray[Any, Any]]]) -> Any:
    joined = [np.concatenate(parts) for parts in zip(*batches, strict=True)]
    return joined[0] if len(joined) == 1 else joined
