"""The loops that train and evaluate a network."""

import copy
import logging
import string
import sys
import warnings
from typing import Any

from .... import metric
from ....context import Context, cpu, gpu, num_gpus
from ....initializer import Initializer
from ..._common import Contexts, context_list, require
from ...block import Block
from ...data import DataLoader
from ...loss import Loss, SoftmaxCrossEntropyLoss
from ...trainer import Trainer
from ._events import (
    BatchBegin,
    BatchEnd,
    EpochBegin,
    EpochEnd,
    EventHandler,
    Handlers,
    TrainBegin,
    TrainEnd,
    _check_event_handlers,
)
from .batch_processor import BatchProcessor
from .event_handler import (
    GradientUpdateHandler,
    LoggingHandler,
    MetricHandler,
    StoppingHandler,
    ValidationHandler,
)
from .utils import Metrics, _check_handler_metric_ref, _check_metrics

__all__ = ["Estimator"]

_EVENTS = {
    "train_begin": TrainBegin,
    "epoch_begin": EpochBegin,
    "batch_begin": BatchBegin,
    "batch_end": BatchEnd,
    "epoch_end": EpochEnd,
    "train_end": TrainEnd,
}


def _checked(name: str, value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be of the class {kind.__name__}, not {type(value).__name__}")
    return value


def _devices(context: Contexts | None) -> list[Context]:
    gpus = num_gpus()
    if context is None:
        if gpus > 1:
            warnings.warn(f"Using gpu(0) alone of {gpus} GPUs: give a context", stacklevel=3)
        return [gpu(0) if gpus else cpu()]
    devices = context_list(context)
    for device in devices:
        present = device.device_type != "gpu" or device.device_id < gpus
        require(present, f"{device} is not available: there are {gpus} GPUs")
    return devices


class Estimator:
    """Trains and evaluates a network.

    Args:
        net: The network.
        loss: What training minimizes.
        train_metrics: Updated in training. By default the loss, and with a softmax cross-entropy
            the accuracy too. "training " is put before their names.
        val_metrics: Updated in evaluation, by default copies of the training metrics.
            "validation " is put before their names.
        initializer: Initializes the network's parameters, unless they all are already.
        trainer: Updates the parameters. By default SGD with a learning rate of 0.001.
        context: The devices to split each batch over. By default the first GPU, or else the CPU.
        val_net: The network for evaluation, if it differs. It should share parameters with `net`.
        val_loss: The loss for evaluation, if it differs.
        batch_processor: Replaces the work that is done on each batch.

    Attributes:
        logger: Where the handlers log; at first the standard output.
    """

    def __init__(
        self,
        net: Block,
        loss: Loss,
        train_metrics: Metrics = None,
        val_metrics: Metrics = None,
        initializer: Initializer | None = None,
        trainer: Trainer | None = None,
        context: Contexts | None = None,
        val_net: Block | None = None,
        val_loss: Loss | None = None,
        batch_processor: BatchProcessor | None = None,
    ) -> None:
        self.net = net
        self.val_net = net if val_net is None else val_net
        self.loss = _checked("loss", loss, Loss)
        self.val_loss = loss if val_loss is None else _checked("val_loss", val_loss, Loss)
        processor = BatchProcessor() if batch_processor is None else batch_processor
        self.batch_processor = _checked("batch_processor", processor, BatchProcessor)
        self.logger = logging.Logger("Estimator", logging.INFO)
        self.logger.addHandler(logging.StreamHandler(sys.stdout))
        self.context = _devices(context)
        self.max_epoch: int | None = None
        self.max_batch: int | None = None
        self.batch_axis = 0

        self._train_metrics = _check_metrics(train_metrics) or self._default_metrics()
        self._val_metrics = _check_metrics(val_metrics) or copy.deepcopy(self._train_metrics)
        for each in self._train_metrics:
            each.name = f"training {each.name}"
        for each in self._val_metrics:
            each.name = f"validation {each.name}"

        self._initialize(initializer)
        if trainer is None:
            warnings.warn("No trainer specified: using SGD at a rate of 0.001", stacklevel=2)
            trainer = Trainer(net.collect_params(), "sgd", {"learning_rate": 0.001})
        self.trainer: Trainer = _checked("trainer", trainer, Trainer)

    @property
    def train_metrics(self) -> list[metric.EvalMetric]:
        """The metrics of the current or latest epoch of training."""
        return self._train_metrics

    @property
    def val_metrics(self) -> list[metric.EvalMetric]:
        """The metrics of the latest evaluation."""
        return self._val_metrics

    def _default_metrics(self) -> list[metric.EvalMetric]:
        loss = metric.Loss(self.loss.name.rstrip(string.digits))
        classifies = isinstance(self.loss, SoftmaxCrossEntropyLoss)
        return [metric.Accuracy(), loss] if classifies else [loss]

    def _is_initialized(self) -> bool:
        params = self.net.collect_params().values()
        return all(param._data is not None or param._deferred_init for param in params)

    def _initialize(self, initializer: Initializer | None) -> None:
        if self._is_initialized():
            if initializer is not None:
                message = "Network already fully initialized, so the initializer is not used"
                warnings.warn(message, stacklevel=3)
        elif initializer is None:
            self.net.initialize(ctx=self.context)
        else:
            self.net.initialize(_checked("initializer", initializer, Initializer), self.context)

    def fit(
        self,
        train_data: DataLoader,
        val_data: DataLoader | None = None,
        epochs: int | None = None,
        event_handlers: Handlers = None,
        batches: int | None = None,
        batch_axis: int = 0,
    ) -> None:
        """Train for a number either of `epochs` or of `batches`.

        Handlers that update the parameters and the metrics, evaluate on `val_data` and log are
        added to `event_handlers`, unless it has one of that class. Batches are split over the
        devices along `batch_axis`.
        """
        _checked("train_data", train_data, DataLoader)
        if bool(epochs) == bool(batches) or (epochs or batches or 0) < 0:
            raise ValueError(f"give one positive limit, not {epochs=} and {batches=}")
        self.max_epoch, self.max_batch, self.batch_axis = epochs, batches, batch_axis
        handlers = self._prepare_default_handlers(val_data, event_handlers)

        self._announce("train_begin", handlers)
        while True:
            self._announce("epoch_begin", handlers)
            is_empty = True
            for batch in train_data:
                is_empty = False
                if self._process(self.batch_processor.fit_batch, batch, batch_axis, handlers):
                    break
            if is_empty and batches:
                raise ValueError(f"train_data is empty, so it cannot give {batches} batches")
            if self._announce("epoch_end", handlers):
                break
        self._announce("train_end", handlers)

    def evaluate(
        self, val_data: DataLoader, batch_axis: int = 0, event_handlers: Handlers = None
    ) -> None:
        """Compute `val_metrics` over `val_data`. The arguments are as for `fit`."""
        _checked("val_data", val_data, DataLoader)
        handlers = self._prepare_default_validation_handlers(event_handlers)
        for each in self.val_metrics:
            each.reset()
        self._announce("epoch_begin", handlers)
        for batch in val_data:
            self._process(self.batch_processor.evaluate_batch, batch, batch_axis, handlers)
        self._announce("epoch_end", handlers)

    def _process(self, step: Any, batch: Any, axis: int, handlers: list[EventHandler]) -> bool:
        self._announce("batch_begin", handlers, batch=batch)
        _, label, pred, loss = step(self, batch, axis)
        return self._announce("batch_end", handlers, batch=batch, pred=pred, label=label, loss=loss)

    def _announce(self, event: str, handlers: list[EventHandler], **details: Any) -> bool:
        """Call every handler of the event, and tell whether any asks to stop."""
        listeners = dict(zip(_EVENTS, self._categorize_handlers(handlers), strict=True))[event]
        answers = [getattr(handler, event)(self, **details) for handler in listeners]
        return any(answers)

    def _categorize_handlers(self, event_handlers: list[EventHandler]) -> list[list[EventHandler]]:
        """Return the handlers of each of the six events, from `train_begin` to `train_end`."""
        return [[h for h in event_handlers if isinstance(h, kind)] for kind in _EVENTS.values()]

    def _prepare_default_handlers(
        self, val_data: DataLoader | None, event_handlers: Handlers
    ) -> list[EventHandler]:
        defaults = [
            GradientUpdateHandler(),
            MetricHandler(self.train_metrics),
            LoggingHandler(metrics=self.train_metrics),
        ]
        if val_data is not None:
            defaults.append(
                ValidationHandler(_checked("val_data", val_data, DataLoader), self.evaluate)
            )
        # Last of its priority, since a resumed checkpoint lowers the limits that it reads.
        return self._arranged([*_check_event_handlers(event_handlers), StoppingHandler()], defaults)

    def _prepare_default_validation_handlers(self, event_handlers: Handlers) -> list[EventHandler]:
        defaults = [MetricHandler(self.val_metrics), LoggingHandler(metrics=self.val_metrics)]
        return self._arranged(_check_event_handlers(event_handlers), defaults)

    def _arranged(self, given: list[EventHandler], defaults: list[Any]) -> list[EventHandler]:
        """Return the handlers and the defaults that they do not replace, in running order."""
        added = [new for new in defaults if not any(isinstance(old, type(new)) for old in given)]
        # A MetricHandler of the caller's may update metrics that the estimator does not have.
        updated = [m for each in given if isinstance(each, MetricHandler) for m in each.metrics]
        for handler in given:
            _check_handler_metric_ref(handler, self.train_metrics + self.val_metrics + updated)
        return sorted(given + added, key=lambda handler: getattr(handler, "priority", 0))
