import json
import math

import numpy as np
import pytest
from mxnet import metric, nd

SCORES = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0.5, 0.1, 0.4], [0.2, 0.5, 0.3]]
CLASSES = [0, 1, 1, 1]
LOG_LOSS = -math.log(0.7 * 0.3 * 0.1 * 0.5) / 4
NO, YES = [1, 0], [0, 1]
# Two true positives, one false positive, two false negatives and one true negative.
BINARY = [1, 1, 0, 1, 1, 0], [YES, YES, YES, NO, NO, NO]


def feed(gauge, labels, preds):
    gauge.update([nd.array(labels)], [nd.array(preds)])
    return gauge.get()[1]


@pytest.mark.parametrize(
    ("name", "options", "labels", "preds", "value"),
    [
        ("acc", {}, CLASSES, SCORES, 0.5),
        ("acc", {}, CLASSES, [0, 1, 1, 2], 0.75),
        ("acc", {"axis": 0}, CLASSES, np.transpose(SCORES), 0.5),
        ("top_k_acc", {"top_k": 2}, CLASSES, SCORES, 0.75),
        ("top_k_acc", {"top_k": 5}, CLASSES, SCORES, 1),
        ("ce", {}, CLASSES, SCORES, LOG_LOSS),
        ("nll_loss", {"eps": 0.5}, [1], [[1, 0]], math.log(2)),
        ("perplexity", {"ignore_label": None}, CLASSES, SCORES, math.exp(LOG_LOSS)),
        ("perplexity", {"ignore_label": 1}, [[0, 1], [1, 1]], SCORES, 1 / 0.7),
        ("perplexity", {"ignore_label": 1, "axis": 0}, CLASSES, np.transpose(SCORES), 1 / 0.7),
        ("f1", {}, *BINARY, 4 / 7),
        ("f1", {"average": "micro"}, [0, 0], [NO, NO], 0),
        ("mcc", {}, [1, 1, 0], [YES, NO, NO], 0.5),
        ("pcc", {}, [1, 1, 0], [YES, NO, NO], 0.5),
        ("pcc", {}, [0, 1, 2, 2], [0, 1, 2, 1], 0.7),
        ("mae", {}, [1, 2], [[2], [5]], 2),
        ("mse", {}, [1, 2], [2, 5], 5),
        ("rmse", {}, [1, 2], [2, 5], math.sqrt(5)),
        ("pearsonr", {}, [1, 2, 3], [1, 3, 2], 0.5),
        ("loss", {}, [0], [[1, 2], [3, 6]], 3),
    ],
)
def test_worked_values(name, options, labels, preds, value):
    gauge = metric.create(name, **options)
    assert math.isnan(gauge.get()[1])
    assert feed(gauge, labels, preds) == pytest.approx(value)

    gauge.reset_local()
    assert math.isnan(gauge.get()[1])
    assert gauge.get_global()[1] == pytest.approx(value)
    gauge.reset()
    assert math.isnan(gauge.get_global()[1])

    rebuilt = metric.create(json.dumps(gauge.get_config()))
    assert rebuilt.get_config() == gauge.get_config()
    assert feed(rebuilt, labels, preds) == pytest.approx(value)


def test_macro_averages_batches_and_micro_pools_them():
    macro, micro = metric.F1(), metric.F1(average="micro")
    for gauge in (macro, micro):
        feed(gauge, *BINARY)
    assert feed(macro, [1], [YES]) == pytest.approx((4 / 7 + 1) / 2)
    assert feed(micro, [1], [YES]) == pytest.approx(6 / 9)
    assert (micro.metrics.precision, micro.metrics.recall) == (3 / 4, 3 / 5)


def test_micro_correlation_survives_a_large_offset():
    series = (np.random.default_rng(0).normal(size=(2, 30)) + 1e5).astype(np.float32)
    gauge = metric.PearsonCorrelation(average="micro")
    feed(gauge, *series[:, :7])
    gauge.reset_local()
    feed(gauge, *series[:, 7:12])
    assert feed(gauge, *series[:, 12:]) == pytest.approx(np.corrcoef(series[:, 7:])[0, 1])
    assert gauge.get_global()[1] == pytest.approx(np.corrcoef(series)[0, 1])


def test_float16_scores_of_many_classes():
    scores = np.zeros((1, 3000))
    scores[0, 2049] = 1
    gauge = metric.Accuracy()
    gauge.update(nd.array([2049]), nd.array(scores, dtype="float16"))
    assert gauge.get() == ("accuracy", 1)


def test_composite_routes_by_name():
    both = metric.create([metric.MAE(output_names=["b"], label_names=["y"]), ["loss"]])
    both.update_dict({"y": nd.array([1])}, {"a": nd.array([2]), "b": nd.array([4])})
    assert both.get() == (["mae", "loss"], [3, 3])
    assert str(both) == "EvalMetric: {'mae': 3.0, 'loss': 3.0}"
    assert metric.create(both.get_config()).get_metric(0).output_names == ["b"]
    with pytest.raises(ValueError, match="no metric 2"):
        both.get_metric(2)


def test_custom_functions():
    def misses(label, pred):
        return (label != pred).sum(), label.size

    gauge = metric.np(misses, allow_extra_outputs=True)
    gauge.update([nd.array([1, 2])], [nd.array([1, 3]), nd.array([0])])
    assert gauge.get() == ("misses", 0.5)
    anonymous = metric.create(lambda label, pred: pred.max())
    assert (feed(anonymous, [0], [4]), anonymous.name) == (4, "custom(<lambda>)")


def test_a_subclass_with_local_totals_only():
    class Count(metric.EvalMetric):
        def update(self, labels, preds):
            self.sum_metric += preds[0].size
            self.num_inst += 1

    gauge = Count("count")
    feed(gauge, [0], [1, 2, 3])
    assert gauge.get_global_name_value() == [("count", 3)]


@pytest.mark.parametrize(
    ("gauge", "labels", "preds", "error", "cause"),
    [
        (metric.Accuracy(), [0], SCORES, ValueError, "length 1, but the predictions 4"),
        (metric.F1(), [0, 1, 2], [NO] * 3, ValueError, "two classes"),
        (metric.PCC(), [-1], [NO], ValueError, "from 0 up"),
        (metric.CrossEntropy(), [0], SCORES, AssertionError, "1 labels"),
        (metric.Perplexity(None), [0], SCORES, AssertionError, "do not fit"),
        (metric.PearsonCorrelation(), [0, 1], [[0], [1]], ValueError, "shape"),
    ],
)
def test_a_bad_batch_is_named_and_not_counted(gauge, labels, preds, error, cause):
    with pytest.raises(error, match=cause):
        feed(gauge, labels, preds)
    assert gauge.num_inst == 0
