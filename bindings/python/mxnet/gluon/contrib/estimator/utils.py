"""Checks of the metrics that an estimator and its handlers are given."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from ....base import _as_list
from ....metric import CompositeEvalMetric, EvalMetric

Metrics: TypeAlias = EvalMetric | Sequence[EvalMetric] | None


def _check_metrics(metrics: Metrics) -> list[EvalMetric]:
    """Return the metrics as a new list, with each composite replaced by its parts."""
    flat = []
    for metric in [] if metrics is None else _as_list(metrics):
        if isinstance(metric, CompositeEvalMetric):
            flat += _check_metrics(metric.metrics)
        elif isinstance(metric, EvalMetric):
            flat.append(metric)
        else:
            raise ValueError(f"a metric must be an mxnet.metric.EvalMetric, not {metric!r}")
    return flat


def _check_handler_metric_ref(handler: Any, known_metrics: Sequence[EvalMetric]) -> None:
    """Refuse a handler whose `*metric*` or `*monitor*` attributes hold any other metric."""
    for name, value in vars(handler).items():
        if "metric" not in name and "monitor" not in name:
            continue
        for metric in _as_list(value):
            if isinstance(metric, EvalMetric) and metric not in known_metrics:
                raise ValueError(
                    f"{type(handler).__name__}.{name} holds the metric {metric.name!r}, which the "
                    "estimator does not update: take one of its train_metrics or val_metrics"
                )
