"""The handlers that do an estimator's work: updates, metrics, validation, logs and stopping."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ....base import _as_list
from ....metric import EvalMetric, Loss
from ._checkpoints import CheckpointHandler
from ._events import (
    BatchBegin,
    BatchEnd,
    EpochBegin,
    EpochEnd,
    EventHandler,
    Handlers,
    TrainBegin,
    TrainEnd,
    _check_event_handlers,  # noqa: F401
    is_due,
)
from ._monitoring import Monitoring
from .utils import Metrics, _check_metrics

if TYPE_CHECKING:
    from .estimator import Estimator

__all__ = [
    "BatchBegin",
    "BatchEnd",
    "CheckpointHandler",
    "EarlyStoppingHandler",
    "EpochBegin",
    "EpochEnd",
    "EventHandler",
    "GradientUpdateHandler",
    "LoggingHandler",
    "MetricHandler",
    "StoppingHandler",
    "TrainBegin",
    "TrainEnd",
    "ValidationHandler",
]


class StoppingHandler(TrainBegin, BatchEnd, EpochEnd):
    """Ends the training after `max_epoch` epochs or `max_batch` batches.

    A limit that is None is the estimator's.
    """

    def __init__(self, max_epoch: int | None = None, max_batch: int | None = None) -> None:
        self.max_epoch, self.max_batch = self._given_limits = max_epoch, max_batch
        self.current_epoch = self.current_batch = 0
        self.stop_training = False

    def train_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        epochs, batches = self._given_limits
        self.max_epoch = epochs or estimator.max_epoch
        self.max_batch = batches or estimator.max_batch
        self.current_epoch = self.current_batch = 0
        self.stop_training = False

    def batch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> bool:
        self.current_batch += 1
        self.stop_training |= self.current_batch >= (self.max_batch or math.inf)
        return self.stop_training

    def epoch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> bool:
        self.current_epoch += 1
        self.stop_training |= self.current_epoch >= (self.max_epoch or math.inf)
        return self.stop_training


class GradientUpdateHandler(BatchEnd):
    """Takes a step of the trainer after each batch, by default before any other handler runs."""

    def __init__(self, priority: float = -2000) -> None:
        self.priority = priority

    def batch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        estimator.trainer.step(sum(loss.shape[0] for loss in _as_list(kwargs["loss"])))


class MetricHandler(EpochBegin, BatchEnd):
    """Resets `metrics` before each epoch, and updates them after each batch."""

    def __init__(self, metrics: Metrics, priority: float = -1000) -> None:
        self.metrics = _check_metrics(metrics)
        self.priority = priority

    def epoch_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        for metric in self.metrics:
            metric.reset()

    def batch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        for metric in self.metrics:
            metric.update(kwargs["label"], kwargs["loss" if isinstance(metric, Loss) else "pred"])


class ValidationHandler(TrainBegin, BatchEnd, EpochEnd):
    """Evaluates the network at intervals.

    Args:
        val_data: The DataLoader to evaluate on.
        eval_fn: Takes the keywords of `Estimator.evaluate`.
        epoch_period: Evaluate after every so many epochs, or None.
        batch_period: Evaluate after every so many batches, or None.
        priority: The default comes before the handlers that read the validation metrics.
        event_handlers: The handlers for `eval_fn`.
    """

    def __init__(
        self,
        val_data: Any,
        eval_fn: Callable[..., Any],
        epoch_period: int | None = 1,
        batch_period: int | None = None,
        priority: float = -1000,
        event_handlers: Handlers = None,
    ) -> None:
        self.val_data = val_data
        self.eval_fn = eval_fn
        self.epoch_period = epoch_period
        self.batch_period = batch_period
        self.priority = priority
        self.event_handlers = event_handlers
        self.current_epoch = self.current_batch = 0

    def train_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        self.current_epoch = self.current_batch = 0

    def batch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        self.current_batch += 1
        if is_due(self.current_batch, self.batch_period):
            self._validate(estimator)

    def epoch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        self.current_epoch += 1
        if is_due(self.current_epoch, self.epoch_period):
            self._validate(estimator)

    def _validate(self, estimator: Estimator) -> None:
        axis, handlers = estimator.batch_axis, self.event_handlers
        self.eval_fn(val_data=self.val_data, batch_axis=axis, event_handlers=handlers)


class LoggingHandler(TrainBegin, TrainEnd, EpochBegin, EpochEnd, BatchBegin, BatchEnd):
    """Writes the progress and `metrics` to the estimator's logger, by default after all others.

    It does so after each epoch, and also every `log_interval` batches if that is a number.
    """

    def __init__(
        self, log_interval: int | str = "epoch", metrics: Metrics = None, priority: float = math.inf
    ) -> None:
        if log_interval != "epoch" and not (isinstance(log_interval, int) and log_interval > 0):
            raise ValueError(f"log_interval must be 'epoch' or above 0, not {log_interval!r}")
        self.log_interval = log_interval
        self.metrics = _check_metrics(metrics)
        self.priority = priority
        self._restart()

    def _restart(self) -> None:
        self.current_epoch = self.batch_index = self.processed_samples = 0
        self.log_interval_time = 0.0

    def _log(self, estimator: Estimator, heading: str) -> None:
        values = ", ".join("{}: {:.4f}".format(*metric.get()) for metric in self.metrics)
        estimator.logger.info(f"{heading} {values}".rstrip(", "))

    def train_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        self._restart()
        self.train_start = time.time()
        epochs, trainer = estimator.max_epoch, estimator.trainer
        estimator.logger.info(
            "Training begin: %s of %s, learning rate %.4f",
            f"{epochs} epochs" if epochs else f"{estimator.max_batch} batches",
            type(trainer.optimizer).__name__,
            trainer.learning_rate,
        )

    def train_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        seconds = time.time() - self.train_start
        self._log(estimator, f"Train finished: {self.current_epoch} epochs in {seconds:.0f}s,")

    def epoch_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        self.epoch_start = time.time()
        if self.metrics and not any("training" in metric.name for metric in self.metrics):
            estimator.logger.info("Validation Begin")
        else:
            epoch, rate = self.current_epoch, estimator.trainer.learning_rate
            estimator.logger.info("[Epoch %d] Begin, current learning rate: %.4f", epoch, rate)

    def epoch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        seconds = time.time() - self.epoch_start
        self._log(estimator, f"[Epoch {self.current_epoch}] Finished in {seconds:.3f}s,")
        self.current_epoch += 1
        self.batch_index = 0

    def batch_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        self.batch_start = time.time()

    def batch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        if isinstance(self.log_interval, int):
            self.processed_samples += kwargs["batch"][0].shape[0]
            self.log_interval_time += time.time() - self.batch_start
            if is_due(self.batch_index, self.log_interval):
                self._log(
                    estimator,
                    f"[Epoch {self.current_epoch}][Batch {self.batch_index}]"
                    f"[Samples {self.processed_samples}] "
                    f"time/interval: {self.log_interval_time:.3f}s",
                )
                self.log_interval_time = 0.0
        self.batch_index += 1


class EarlyStoppingHandler(Monitoring, TrainBegin, EpochEnd, TrainEnd):
    """Ends the training when a metric stops improving.

    Args:
        monitor: One of the estimator's metrics.
        min_delta: A change must be greater than this to count as an improvement.
        patience: Stop after so many epochs in a row without one; 0 acts as 1.
        mode: Whether the best is the "min" or the "max". "auto" goes by the metric's name.
        baseline: The value that the first improvement must beat.
    """

    def __init__(
        self,
        monitor: EvalMetric,
        min_delta: float = 0,
        patience: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
    ) -> None:
        self._watch(monitor, mode)
        self.min_delta = min_delta if self._worst < 0 else -min_delta
        self.patience = patience
        self.baseline = baseline
        self._restart()

    def _restart(self) -> None:
        self.wait = self.stopped_epoch = self.current_epoch = 0
        self.stop_training = False
        self.best = self._worst if self.baseline is None else self.baseline

    def train_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        self._restart()

    def epoch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> bool:
        value = self._monitored_value()
        if value is not None and self.monitor_op(value - self.min_delta, self.best):
            self.best, self.wait = value, 0
        elif value is not None:
            self.wait += 1
            if self.wait >= self.patience:
                self.stopped_epoch, self.stop_training = self.current_epoch, True
        self.current_epoch += 1
        return self.stop_training

    def train_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        if self.stop_training:
            epoch, name = self.stopped_epoch, self.monitor.name
            estimator.logger.info("[Epoch %d] Stopped early: %s no longer improves", epoch, name)
