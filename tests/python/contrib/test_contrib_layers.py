"""gluon.contrib.nn, the interval sampler, and the small modules of mx.contrib."""

import itertools
import math
import sys
from types import SimpleNamespace

import mxnet as mx
import numpy as np
import pytest
from mxnet.contrib import autograd as old_autograd
from mxnet.gluon import nn
from mxnet.gluon.contrib import nn as layers
from mxnet.gluon.contrib.data import IntervalSampler


@pytest.mark.parametrize("kind", [layers.Concurrent, layers.HybridConcurrent])
def test_concurrent_joins_its_branches(kind):
    net = kind(axis=0)
    net.add(layers.Identity(), nn.HybridLambda("negative"), nn.HybridLambda("square"))
    if kind is layers.HybridConcurrent:
        net.hybridize()
    x = mx.nd.array([[1, 2]])
    assert net(x).asnumpy().tolist() == [[1, 2], [-1, -2], [1, 4]]
    assert net[1:](x).asnumpy().tolist() == [[-1, -2], [1, 4]]


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("factors", [(3,), (2, 3), (2, 3, 4)])
def test_pixel_shuffle_interleaves_channels(factors, hybrid):
    rank, count = len(factors), math.prod(factors)
    layer = getattr(layers, f"PixelShuffle{rank}D")(factors if rank > 1 else factors[0])
    layer.hybridize(hybrid)
    x = np.random.rand(2, 2 * count, *(4, 3, 2)[:rank]).astype("float32")
    y = layer(mx.nd.array(x)).asnumpy()
    for number, offsets in enumerate(itertools.product(*map(range, factors))):
        grid = [slice(start, None, step) for start, step in zip(offsets, factors, strict=True)]
        np.testing.assert_array_equal(y[(..., *grid)], x[:, number::count])


def test_pixel_shuffle_refuses_bad_factors_and_channels():
    assert repr(layers.PixelShuffle2D(2)) == "PixelShuffle2D((2, 2))"
    for factor in (0, (1, 2, 3)):
        with pytest.raises(AssertionError, match="factor"):
            layers.PixelShuffle2D(factor)
    with pytest.raises(mx.MXNetError):
        layers.PixelShuffle2D(2)(mx.nd.ones((1, 6, 2, 2)))


@pytest.mark.parametrize("hybrid", [False, True])
def test_sync_batch_norm_on_one_device_is_batch_norm(hybrid):
    x = mx.nd.random.normal(2, 3, (4, 3, 2, 2))
    results = []
    for layer in (layers.SyncBatchNorm(num_devices=1), nn.BatchNorm()):
        layer.initialize()
        layer.hybridize(hybrid)
        with mx.autograd.record():
            y = layer(x)
        y.backward(x)
        results.append([y, layer.gamma.grad(), layer.running_var.data()])
    for ours, plain in zip(*results, strict=True):
        np.testing.assert_allclose(ours.asnumpy(), plain.asnumpy(), rtol=1e-5, atol=1e-6)


def test_interval_sampler():
    assert list(IntervalSampler(7, 3)) == [0, 3, 6, 1, 4, 2, 5]
    once = IntervalSampler(7, 3, rollover=False)
    assert (list(once), len(once)) == ([0, 3, 6], 3)
    with pytest.raises(AssertionError, match="interval"):
        IntervalSampler(7, 0)


def test_old_autograd_differentiates_chosen_arguments():
    a, b = mx.nd.array([1, 2]), mx.nd.array([3, 4])
    gradients, result = old_autograd.grad_and_loss(lambda a, b: a * b)(a, b)
    assert [each.asnumpy().tolist() for each in (*gradients, result)] == [[3, 4], [1, 2], [3, 8]]
    (gradient,) = old_autograd.grad(lambda n, x: x**n, argnum=1)(3, a)
    assert gradient.asnumpy().tolist() == [3, 12]


def test_old_autograd_has_one_switch():
    with old_autograd.train_section():
        with old_autograd.test_section():
            assert not mx.autograd.is_recording() and not mx.autograd.is_training()
        assert mx.autograd.is_recording() and mx.autograd.is_training()
        assert old_autograd.set_is_training(False)
        assert not mx.autograd.is_training()


def test_contrib_has_the_operators():
    assert mx.contrib.nd.box_nms is mx.nd.contrib.box_nms
    assert mx.contrib.sym.MultiBoxPrior is mx.sym.contrib.MultiBoxPrior


def test_tensorboard_callback_writes_each_metric(monkeypatch):
    written = []
    writer = SimpleNamespace(add_scalar=lambda *args, **kwargs: written.append((*args, kwargs)))
    monkeypatch.setitem(sys.modules, "mxboard", SimpleNamespace(SummaryWriter=lambda _: writer))
    metric = mx.metric.MAE()
    metric.update([mx.nd.array([1])], [mx.nd.array([3])])
    callback = mx.contrib.tensorboard.LogMetricsCallback("logs", prefix="train")
    callback(SimpleNamespace(epoch=4, eval_metric=metric))
    assert written == [("train-mae", 2, {"global_step": 4})]
