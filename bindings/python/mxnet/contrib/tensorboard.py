"""Metrics for TensorBoard, written through the `mxboard` package."""

import importlib
from typing import Any


class LogMetricsCallback:
    """A callback for `Module.fit` that writes each metric as a scalar, with the epoch as its step.

    Args:
        logging_dir: The folder for the event files.
        prefix: Put before each metric's name, with a hyphen.
    """

    def __init__(self, logging_dir: str, prefix: str | None = None) -> None:
        self.prefix = prefix
        self.summary_writer = importlib.import_module("mxboard").SummaryWriter(logging_dir)

    def __call__(self, param: Any) -> None:
        if param.eval_metric is None:
            return
        for name, value in param.eval_metric.get_name_value():
            tag = name if self.prefix is None else f"{self.prefix}-{name}"
            self.summary_writer.add_scalar(tag, value, global_step=param.epoch)
