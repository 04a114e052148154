"""Small networks and data for the tests of modules."""

import mxnet as mx
import numpy as np

CPUS = [mx.cpu(0), mx.cpu(1), mx.cpu(2)]


def classifier(batch_norm=False):
    hidden = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=5, name="hidden")
    if batch_norm:
        hidden = mx.sym.BatchNorm(hidden, name="norm")
    scores = mx.sym.FullyConnected(mx.sym.tanh(hidden), num_hidden=3, name="scores")
    return mx.sym.SoftmaxOutput(scores, name="softmax")


def samples(count=24):
    """Three classes that a line can tell apart."""
    labels = np.arange(count) % 3
    noise = np.random.default_rng(0).normal(0, 0.2, (count, 4))
    return (2 * np.eye(3, 4)[labels] + noise).astype("float32"), labels.astype("float32")


def batches(size=6, count=24):
    return mx.io.NDArrayIter(*samples(count), size)


def ready(symbol=None, bind=None, **options):
    """A module that is bound, with the same parameters at each call."""
    module = mx.mod.Module(classifier() if symbol is None else symbol, **options)
    module.bind(batches().provide_data, batches().provide_label, **bind or {})
    mx.random.seed(1)
    module.init_params(mx.init.Xavier())
    return module


def values(module):
    args, aux = module.get_params()
    return {name: array.asnumpy() for name, array in (args | aux).items()}


def assert_same_values(actual, expected):
    assert actual.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_allclose(actual[name], array, rtol=1e-5, atol=1e-6, err_msg=name)


def step(module, batch):
    module.forward_backward(batch)
    module.update()
