"""Metrics that compare predicted numbers with true ones."""

import math

import numpy as np

from ..ndarray import NDArray
from .base import Arrays, EvalMetric, Names, alias, check_label_shapes, pairs, register


def _as_columns(array: NDArray) -> np.ndarray:
    """Make a vector a column, so that shapes (n,) and (n, 1) do not broadcast to (n, n)."""
    values = array.asnumpy().astype(np.float64)
    return values[:, None] if values.ndim == 1 else values


class _ErrorMetric(EvalMetric):
    """The mean over batches, whatever their size, of a measure of each batch's errors."""

    def _measure(self, errors: np.ndarray) -> float:
        raise NotImplementedError

    def update(self, labels: Arrays, preds: Arrays) -> None:
        for label, pred in pairs(labels, preds):
            self._add(self._measure(_as_columns(label) - _as_columns(pred)), 1)


@register
class MAE(_ErrorMetric):
    """Each batch's mean absolute error, averaged. The arguments are those of `EvalMetric`."""

    def __init__(
        self, name: str = "mae", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names, has_global_stats=True)

    def _measure(self, errors: np.ndarray) -> float:
        return float(np.abs(errors).mean())


@register
class MSE(_ErrorMetric):
    """Each batch's mean squared error, averaged. The arguments are those of `EvalMetric`."""

    def __init__(
        self, name: str = "mse", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names, has_global_stats=True)

    def _measure(self, errors: np.ndarray) -> float:
        return float(np.square(errors).mean())


@register
class RMSE(_ErrorMetric):
    """Each batch's root mean squared error, averaged. The arguments are those of `EvalMetric`."""

    def __init__(
        self, name: str = "rmse", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names, has_global_stats=True)

    def _measure(self, errors: np.ndarray) -> float:
        return math.sqrt(np.square(errors).mean())


class _Moments:
    """Means and centered products of two series, merged by batch so that nothing large cancels."""

    def __init__(self) -> None:
        self.count = 0
        self.means = np.zeros(2)
        self.products = np.zeros((2, 2))

    def add(self, series: np.ndarray) -> None:
        """Take in `series`, of shape (2, samples)."""
        size, means = series.shape[1], series.mean(axis=1)
        centered, shift = series - means[:, None], means - self.means
        share = size / (self.count + size)
        self.products += centered @ centered.T + np.outer(shift, shift) * self.count * share
        self.means += shift * share
        self.count += size

    def correlation(self) -> float:
        spread = math.sqrt(self.products[0, 0] * self.products[1, 1])
        return float(self.products[0, 1] / spread) if spread else math.nan


@register
@alias("pearsonr")
class PearsonCorrelation(EvalMetric):
    """The linear correlation of predictions with labels of the same shape.

    With `average` "macro" the value is the mean of each batch's correlation; with "micro", the
    correlation of all samples together. The other arguments are those of `EvalMetric`.
    """

    def __init__(
        self,
        name: str = "pearsonr",
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        if average not in ("macro", "micro"):
            raise ValueError(f"average must be 'macro' or 'micro', not {average!r}")
        self.average = average
        super().__init__(name, output_names, label_names, average=average, has_global_stats=True)

    def reset(self) -> None:
        super().reset()
        self._local, self._global = _Moments(), _Moments()

    def reset_local(self) -> None:
        super().reset_local()
        self._local = _Moments()

    def update(self, labels: Arrays, preds: Arrays) -> None:
        for label, pred in pairs(labels, preds):
            check_label_shapes(label, pred, shape=True)
            series = np.array([label.asnumpy().ravel(), pred.asnumpy().ravel()], np.float64)
            if self.average == "macro":
                batch = _Moments()
                batch.add(series)
                self._add(batch.correlation(), 1)
            else:
                self._local.add(series)
                self._global.add(series)
                self.num_inst, self.global_num_inst = self._local.count, self._global.count
                self.sum_metric = self._local.correlation() * self.num_inst
                self.global_sum_metric = self._global.correlation() * self.global_num_inst
