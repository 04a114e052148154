"""Following one metric, to tell when it improves."""

import math
import warnings
from typing import Any

import numpy as np

from ....metric import EvalMetric

_RISING_METRICS = ("acc", "f1", "mcc", "pcc", "pearson")


class Monitoring:
    """A part of the handlers that keep the `best` value of the metric `monitor`."""

    monitor: Any
    best: float

    def _watch(self, monitor: Any, mode: str) -> None:
        if not isinstance(monitor, EvalMetric):
            raise ValueError(
                f"{type(self).__name__} needs as its monitor one of the estimator's train_metrics "
                f"or val_metrics, not {monitor!r}"
            )
        if mode not in ("auto", "min", "max"):
            message = f"mode {mode!r} is not 'auto', 'min' or 'max', and is taken as 'auto'"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        if mode not in ("min", "max"):
            name = monitor.name.lower()
            mode = "max" if any(word in name for word in _RISING_METRICS) else "min"
        self.monitor = monitor
        self.monitor_op = np.greater if mode == "max" else np.less
        self.best = self._worst = -math.inf if mode == "max" else math.inf

    def _monitored_value(self) -> float | None:
        """Return the metric's value, or None and a warning if it has none."""
        name, value = self.monitor.get()
        if not math.isnan(value):
            return value
        message = f"{name} is NaN: {type(self).__name__} needs a metric that the estimator updates"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        return None
