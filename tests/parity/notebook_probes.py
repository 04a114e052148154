"""mx.notebook in a real fit. Only 1.9.1's Python has pandas and Bokeh."""

from types import SimpleNamespace
from unittest import mock

import mxnet as mx
import numpy as np
from mxnet.notebook import callback


def fit(*listeners):
    """Three epochs of four batches, on points that their sign separates."""
    points = np.linspace(-1, 1, 16)[np.arange(16) * 5 % 16, None]
    batches = mx.io.NDArrayIter(points, points[:, 0] > 0, 4)
    scores = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2)
    mx.mod.Module(mx.sym.SoftmaxOutput(scores, name="softmax")).fit(
        batches, batches, num_epoch=3, **callback.args_wrapper(*listeners)
    )


def columns():
    logger = callback.PandasLogger(4, frequent=2)
    metric = mx.metric.Accuracy()
    for count in range(4):
        metric.update([mx.nd.array([1, count % 2])], [mx.nd.array([[0, 1], [0, 1]])])
        logger.train_cb(SimpleNamespace(epoch=0, nbatch=count, eval_metric=metric))
    logger.eval_cb(SimpleNamespace(epoch=0, nbatch=count, eval_metric=metric))
    logger.epoch_cb()
    names = {name: sorted(table) for name, table in logger.all_dataframes.items()}
    return names, list(logger.train_df["accuracy"]), list(logger.eval_df["accuracy"])


def rows_of_a_fit():
    logger = callback.PandasLogger(4, frequent=2)
    fit(logger)
    return len(logger.train_df), len(logger.eval_df), len(logger.epoch_df)


def points_drawn():
    """The length of each line, and how often the notebook was told to redraw."""
    with mock.patch("bokeh.plotting.show"), mock.patch("bokeh.io.push_notebook") as push:
        curve, series = callback.LiveLearningCurve("accuracy", 1e9, 2), callback.LiveTimeSeries()
        fit(curve)
        series.update_chart_data(0.5)
    lines = [*curve.fig.renderers, *series.fig.renderers]
    return [len(line.data_source.data["value"]) for line in lines], push.call_count
