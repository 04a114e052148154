"""Metrics that compare predicted classes with true ones."""

import math

import numpy as np

from .. import ndarray as nd
from .base import Arrays, EvalMetric, Names, alias, check_label_shapes, pairs, register


def _classes(array: nd.NDArray) -> np.ndarray:
    return array.asnumpy().astype(np.int64).ravel()


@register
@alias("acc")
class Accuracy(EvalMetric):
    """The share of samples whose class is predicted correctly.

    Predictions are scores along `axis`, or classes if they have the labels' shape. The other
    arguments are those of `EvalMetric`.
    """

    def __init__(
        self,
        axis: int = 1,
        name: str = "accuracy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, axis=axis, has_global_stats=True)
        self.axis = axis

    def update(self, labels: Arrays, preds: Arrays) -> None:
        for label, pred in pairs(labels, preds):
            chosen = pred if pred.shape == label.shape else _best_class(pred, self.axis)
            truth, guess = check_label_shapes(_classes(label), _classes(chosen))
            self._add(int(np.count_nonzero(truth == guess)), len(truth))


def _best_class(scores: nd.NDArray, axis: int) -> nd.NDArray:
    # The index comes in the scores' dtype, and float16 cannot count past 2048.
    wide = scores if scores.dtype in (np.float32, np.float64) else scores.astype(np.float32)
    return nd.argmax(wide, axis=axis)


@register
@alias("top_k_accuracy", "top_k_acc")
class TopKAccuracy(EvalMetric):
    """The share of samples whose class is among the `top_k` (2 or more) with the highest scores.

    Predictions have the shape (samples, classes). `top_k` is appended to `name`. The other
    arguments are those of `EvalMetric`.
    """

    def __init__(
        self,
        top_k: int = 1,
        name: str = "top_k_accuracy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        if top_k < 2:
            raise AssertionError(f"top_k must be 2 or more, not {top_k}; Accuracy is the top 1")
        name = f"{name.removesuffix(f'_{top_k}')}_{top_k}"  # a saved config has the suffix already
        super().__init__(name, output_names, label_names, top_k=top_k, has_global_stats=True)
        self.top_k = top_k

    def update(self, labels: Arrays, preds: Arrays) -> None:
        for label, pred in pairs(labels, preds):
            if pred.ndim != 2:
                raise AssertionError(f"{self.name} needs (samples, classes), not {pred.shape}")
            truth, scores = check_label_shapes(_classes(label), pred.asnumpy())
            count = min(self.top_k, scores.shape[1])
            best = np.argpartition(scores, -count)[:, -count:]
            self._add(int(np.count_nonzero(best == truth[:, None])), len(truth))


class _BinaryCounts:
    """The four outcomes of a yes-or-no prediction, and the scores that follow from them."""

    def __init__(self) -> None:
        self.true_positives = self.false_positives = 0
        self.true_negatives = self.false_negatives = 0

    def add(self, truth: np.ndarray, guess: np.ndarray) -> None:
        self.true_positives += int(np.count_nonzero(truth & guess))
        self.false_positives += int(np.count_nonzero(~truth & guess))
        self.true_negatives += int(np.count_nonzero(~truth & ~guess))
        self.false_negatives += int(np.count_nonzero(truth & ~guess))

    @property
    def total_examples(self) -> int:
        right = self.true_positives + self.true_negatives
        return right + self.false_positives + self.false_negatives

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_positives, 1)

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_negatives, 1)

    @property
    def fscore(self) -> float:
        precision, recall = self.precision, self.recall
        return 2 * precision * recall / (precision + recall) if self.true_positives else 0.0

    def matthewscc(self) -> float:
        tp, fp = self.true_positives, self.false_positives
        tn, fn = self.true_negatives, self.false_negatives
        margins = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
        return (tp * tn - fp * fn) / math.sqrt(margins) if margins else 0.0


class _BinaryMetric(EvalMetric):
    """A score of `_BinaryCounts`, averaged over batches or taken over all samples at once."""

    def __init__(self, name: str, output_names: Names, label_names: Names, average: str) -> None:
        if average not in ("macro", "micro"):
            raise ValueError(f"average is 'macro' or 'micro', not {average!r}")
        self.average = average
        super().__init__(name, output_names, label_names, average=average, has_global_stats=True)

    def _score(self, counts: _BinaryCounts) -> float:
        raise NotImplementedError

    def reset(self) -> None:
        super().reset()
        self.metrics, self._global_counts = _BinaryCounts(), _BinaryCounts()

    def reset_local(self) -> None:
        super().reset_local()
        self.metrics = _BinaryCounts()

    def update(self, labels: Arrays, preds: Arrays) -> None:
        batch = _BinaryCounts()
        tallies = [batch] if self.average == "macro" else [self.metrics, self._global_counts]
        for label, pred in pairs(labels, preds):
            truth, guess = check_label_shapes(_classes(label), pred.asnumpy().argmax(1).ravel())
            if len(found := np.unique(truth)) > 2:
                raise ValueError(f"{self.name} is for two classes, but the labels hold {found}")
            for tally in tallies:
                tally.add(truth == 1, guess == 1)
        if self.average == "macro":
            self._add(self._score(batch), 1)
        else:
            self.num_inst = self.metrics.total_examples
            self.sum_metric = self._score(self.metrics) * self.num_inst
            self.global_num_inst = self._global_counts.total_examples
            self.global_sum_metric = self._score(self._global_counts) * self.global_num_inst


@register
class F1(_BinaryMetric):
    """The harmonic mean of precision and recall, for two classes of which 1 is the positive.

    Predictions have the shape (samples, 2). With `average` "macro" the value is the mean of each
    batch's score; with "micro", the score of all samples together. The other arguments are those
    of `EvalMetric`.
    """

    def __init__(
        self,
        name: str = "f1",
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        super().__init__(name, output_names, label_names, average)

    def _score(self, counts: _BinaryCounts) -> float:
        return counts.fscore


@register
class MCC(_BinaryMetric):
    """Matthews's correlation of predicted and true classes, of which there are two.

    It runs from -1 to 1, and is 0 where either side has only one class. The arguments are those
    of `F1`.
    """

    def __init__(
        self,
        name: str = "mcc",
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        super().__init__(name, output_names, label_names, average)

    def _score(self, counts: _BinaryCounts) -> float:
        return counts.matthewscc()


@register
class PCC(EvalMetric):
    """Matthews's correlation extended to any number of classes, over all samples together.

    It is NaN where either side has only one class. Predictions are scores along axis 1, or classes
    if they have the labels' shape. The arguments are those of `EvalMetric`.
    """

    def __init__(
        self,
        name: str = "pcc",
        output_names: Names = None,
        label_names: Names = None,
        has_global_stats: bool = True,
    ) -> None:
        self.k = 2  # the number of classes met so far
        super().__init__(name, output_names, label_names, has_global_stats=has_global_stats)

    def reset(self) -> None:
        super().reset()
        # The local and global confusion matrices, indexed by [predicted, true].
        self.lcm, self.gcm = np.zeros((self.k, self.k)), np.zeros((self.k, self.k))

    def reset_local(self) -> None:
        super().reset_local()
        self.lcm = np.zeros_like(self.gcm)

    def update(self, labels: Arrays, preds: Arrays) -> None:
        for label, pred in pairs(labels, preds):
            chosen = pred if pred.shape == label.shape else _best_class(pred, axis=1)
            cells = np.stack(check_label_shapes(_classes(label), _classes(chosen))[::-1])
            if cells.min(initial=0) < 0:
                raise ValueError(f"{self.name} needs classes from 0 up, but met {cells.min()}")
            if (extra := int(cells.max(initial=0)) + 1 - self.k) > 0:
                self.lcm, self.gcm = np.pad(self.lcm, (0, extra)), np.pad(self.gcm, (0, extra))
                self.k += extra
            np.add.at(self.lcm, tuple(cells), 1)
            np.add.at(self.gcm, tuple(cells), 1)
        self.num_inst += 1
        self.global_num_inst += 1
        self.sum_metric = _confusion_correlation(self.lcm) * self.num_inst
        self.global_sum_metric = _confusion_correlation(self.gcm) * self.global_num_inst


def _confusion_correlation(confusion: np.ndarray) -> float:
    """Gorodkin's R_K statistic."""
    total, predicted, actual = confusion.sum(), confusion.sum(axis=1), confusion.sum(axis=0)
    variances = (predicted @ (total - predicted)) * (actual @ (total - actual))
    covariance = total * confusion.trace() - predicted @ actual
    return float(covariance / math.sqrt(variances)) if variances else math.nan
