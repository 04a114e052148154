"""Saving a training run, and taking it up again."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ....metric import EvalMetric
from ..._common import FilePath, require
from ._events import BatchEnd, EpochEnd, TrainBegin, is_due
from ._monitoring import Monitoring

if TYPE_CHECKING:
    from .estimator import Estimator


class CheckpointHandler(Monitoring, TrainBegin, BatchEnd, EpochEnd):
    """Saves the parameters and the trainer as `PREFIX-epochEbatchB.params` and `.states`.

    The graph of a hybridized network goes to `PREFIX-symbol.json`.

    Args:
        model_dir: The folder for the files, made if need be.
        model_prefix: The start of their names.
        monitor: The metric that `save_best` follows.
        verbose: Log each save if positive.
        save_best: Keep the checkpoint with the best `monitor` as `PREFIX-best` too.
        mode: Whether the best is the "min" or the "max". "auto" goes by the metric's name.
        epoch_period: Save after every so many epochs, or None.
        batch_period: Save after every so many batches, or None.
        max_checkpoints: How many of this run's checkpoints to keep, beside the best.
        resume_from_checkpoint: Load the latest checkpoint in the folder, if there is one, and train
            only for the epochs or batches that it lacks.
    """

    def __init__(
        self,
        model_dir: FilePath,
        model_prefix: str = "model",
        monitor: EvalMetric | None = None,
        verbose: int = 0,
        save_best: bool = False,
        mode: str = "auto",
        epoch_period: int | None = 1,
        batch_period: int | None = None,
        max_checkpoints: int = 5,
        resume_from_checkpoint: bool = False,
    ) -> None:
        self.monitor = monitor
        if save_best:
            self._watch(monitor, mode)
        os.makedirs(model_dir, exist_ok=True)
        self.model_dir = model_dir
        self.model_prefix = model_prefix
        self.verbose = verbose
        self.save_best = save_best
        self.epoch_period = epoch_period
        self.batch_period = batch_period
        self.max_checkpoints = max_checkpoints
        self.resume_from_checkpoint = resume_from_checkpoint
        self.saved_checkpoints: list[str] = []
        self._restart()

    def _restart(self) -> None:
        self.current_epoch = self.current_batch = 0
        self._earlier_epochs = self._earlier_batches = 0
        if self.save_best:
            self.best = self._worst

    def train_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        self._restart()
        if self.resume_from_checkpoint:
            self._resume(estimator)

    def batch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        if self.current_batch == 0:
            self._save_symbol(estimator)
        if is_due(self.current_batch + 1, self.batch_period):
            self._save_checkpoint(estimator)
        self.current_batch += 1

    def epoch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        if is_due(self.current_epoch + 1, self.epoch_period):
            self._save_checkpoint(estimator)
        self.current_epoch += 1

    def _paths(self, name: str) -> list[str]:
        return [os.path.join(self.model_dir, f"{name}.{kind}") for kind in ("params", "states")]

    def _save_symbol(self, estimator: Estimator) -> None:
        if graph := getattr(estimator.net, "_cached_graph", None):
            graph[1].save(os.path.join(self.model_dir, f"{self.model_prefix}-symbol.json"))
        else:
            estimator.logger.info("The network is not hybridized, so its graph is not saved")

    def _save(self, estimator: Estimator, name: str) -> None:
        params, states = self._paths(name)
        estimator.net.save_parameters(params)
        estimator.trainer.save_states(states)
        if self.verbose > 0:
            estimator.logger.info("[Epoch %d] Saved %s", self.current_epoch, params)

    def _save_checkpoint(self, estimator: Estimator) -> None:
        epoch = self._earlier_epochs + self.current_epoch
        batch = self._earlier_batches + self.current_batch
        name = f"{self.model_prefix}-epoch{epoch}batch{batch}"
        self._save(estimator, name)
        # A second run of this handler writes the same names again.
        self.saved_checkpoints = [*(old for old in self.saved_checkpoints if old != name), name]
        if len(self.saved_checkpoints) > self.max_checkpoints:
            for path in self._paths(self.saved_checkpoints.pop(0)):
                Path(path).unlink(missing_ok=True)

        value = self._monitored_value() if self.save_best else None
        if value is not None and self.monitor_op(value, self.best):
            self._save(estimator, f"{self.model_prefix}-best")
            self.best = value

    def _latest(self) -> tuple[int, int] | None:
        """Return the epoch and batch of the latest checkpoint in the folder."""
        pattern = re.compile(re.escape(self.model_prefix) + r"-epoch(\d+)batch(\d+)\.params")
        matches = filter(None, map(pattern.fullmatch, os.listdir(self.model_dir)))
        return max(((int(match[1]), int(match[2])) for match in matches), default=None)

    def _resume(self, estimator: Estimator) -> None:
        if estimator.max_batch:
            require(self.batch_period, "resuming a fit of so many batches needs a batch_period")
        else:
            require(self.epoch_period, "resuming a fit of so many epochs needs an epoch_period")
        latest = self._latest()
        if latest is None:
            estimator.logger.info("%s has no checkpoint to resume from", self.model_dir)
            return

        epoch, batch = self.trained_epoch, self.trained_batch = latest
        name = f"{self.model_prefix}-epoch{epoch}batch{batch}"
        # A name has the index of the batch if saved after a batch, and the count after an epoch.
        self._earlier_epochs = epoch + 1
        self._earlier_batches = batch + 1 if estimator.max_batch else batch
        limit, done = ("max_batch", batch + 1) if estimator.max_batch else ("max_epoch", epoch + 1)
        remaining = getattr(estimator, limit) - done
        if remaining <= 0:
            raise ValueError(f"the checkpoint {name} has already reached the estimator's {limit}")
        params, states = self._paths(name)
        require(os.path.exists(states), f"cannot resume from {params}: {states} is missing")
        estimator.net.load_parameters(params, ctx=estimator.context)
        estimator.trainer.load_states(states)
        setattr(estimator, limit, remaining)
        estimator.logger.info("Resumed from %s", params)
