"""Callbacks for `fit`: checkpoints after an epoch, and reports after a batch.

The reports keep MXNet's format, since scripts parse it.
"""

import logging
import math
import time
from collections.abc import Callable
from typing import Any

from .gluon._common import FilePath
from .module._checkpoint import GivenParams, save_checkpoint
from .module.base_module import BatchEndParam


def _positive(name: str, value: float) -> None:
    if value <= 0:
        raise ValueError(f"{name} must be positive, not {value}")


def module_checkpoint(
    mod: Any, prefix: FilePath, period: int = 1, save_optimizer_states: bool = False
) -> Callable[..., None]:
    """An epoch callback that has `mod` save itself every `period` epochs, numbered from 1."""
    period = max(int(period), 1)
    # A BucketingModule saves no states, and its third argument means something else.
    options = {"save_optimizer_states": True} if save_optimizer_states else {}

    def save(iter_no: int, sym: Any = None, arg: Any = None, aux: Any = None) -> None:
        if (iter_no + 1) % period == 0:
            mod.save_checkpoint(prefix, iter_no + 1, **options)

    return save


def do_checkpoint(prefix: FilePath, period: int = 1) -> Callable[..., None]:
    """An epoch callback that saves a checkpoint every `period` epochs, numbered from 1."""
    period = max(int(period), 1)

    def save(iter_no: int, sym: Any, arg: GivenParams, aux: GivenParams) -> None:
        if (iter_no + 1) % period == 0:
            save_checkpoint(prefix, iter_no + 1, sym, arg, aux)

    return save


def log_train_metric(period: int, auto_reset: bool = False) -> Callable[[BatchEndParam], None]:
    """A batch callback that logs the metric every `period` batches, and may then restart it."""
    _positive("period", period)

    def report(param: BatchEndParam) -> None:
        if param.eval_metric is None or param.nbatch % period:
            return
        for name, value in param.eval_metric.get_name_value():
            logging.info("Iter[%d] Batch[%d] Train-%s=%f", param.epoch, param.nbatch, name, value)
        if auto_reset:
            param.eval_metric.reset_local()

    return report


class Speedometer:
    """Logs the samples a second and the metric every `frequent` batches.

    With `auto_reset`, the metric covers the batches since the report before.
    """

    def __init__(self, batch_size: int, frequent: int = 50, auto_reset: bool = True) -> None:
        _positive("frequent", frequent)
        self.batch_size, self.frequent, self.auto_reset = batch_size, frequent, auto_reset
        self.init = False  # whether the clock runs
        self.tic = 0.0
        self.last_count = self._count_at_tic = 0

    def __call__(self, param: BatchEndParam) -> None:
        count = param.nbatch
        starts = not self.init or count <= self.last_count
        self.init, self.last_count = True, count
        if not starts:
            if count % self.frequent:
                return
            seconds = time.time() - self.tic
            samples = (count - self._count_at_tic) * self.batch_size
            self._report(param, samples / seconds if seconds > 0 else math.inf)
        self.tic, self._count_at_tic = time.time(), count

    def _report(self, param: BatchEndParam, speed: float) -> None:
        epoch, count, metric = param.epoch, param.nbatch, param.eval_metric
        if metric is None:
            logging.info("Iter[%d] Batch [%d]\tSpeed: %.2f samples/sec", epoch, count, speed)
            return
        values = "".join(f"\t{name}={value:f}" for name, value in metric.get_name_value())
        first = count - self.frequent if self.auto_reset else 0
        logging.info(
            "Epoch[%d] Batch [%d-%d]\tSpeed: %.2f samples/sec%s", epoch, first, count, speed, values
        )
        if self.auto_reset:
            metric.reset_local()


class ProgressBar:
    """Logs a bar of `length` characters that fills over `total` batches."""

    def __init__(self, total: int, length: int = 80) -> None:
        _positive("total", total)
        self.total, self.bar_len = total, length

    def __call__(self, param: BatchEndParam) -> None:
        bar = "=" * round(self.bar_len * param.nbatch / self.total)
        percent = math.ceil(100 * param.nbatch / self.total)
        logging.info("[%s] %d%%\r", bar.ljust(self.bar_len, "-"), percent)


class LogValidationMetricsCallback:
    """Logs the metric at the end of scoring."""

    def __call__(self, param: BatchEndParam) -> None:
        for name, value in param.eval_metric.get_name_value() if param.eval_metric else ():
            logging.info("Epoch[%d] Validation-%s=%f", param.epoch, name, value)
