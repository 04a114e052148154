"""A checkpoint of the C training API predicts the same, and trains on the same, in 1.9.1."""

import c_train
import fit_probes as probes
import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose

BATCH = 8


def network():
    net = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, no_bias=True)
    net = mx.sym.tanh(mx.sym.BatchNorm(net, fix_gamma=False))
    return mx.sym.SoftmaxOutput(mx.sym.FullyConnected(net, num_hidden=3), name="softmax")


@pytest.mark.parametrize("devices", [1, 2])
@pytest.mark.parametrize(
    ("optimizer", "options"),
    [("sgd", {"learning_rate": 0.1, "momentum": 0.9, "wd": 0.01}), ("adam", {"wd": 0.01})],
    ids=["sgd", "adam"],
)
def test_checkpoint_goes_on_in_module(oracle, optimizer, options, devices, tmp_path):
    mx.random.seed(0)
    random, prefix = np.random.default_rng(0), str(tmp_path / "net")
    samples = random.normal(size=(29, 2, 5, 5)).astype("f4"), random.integers(3, size=29)
    batches = c_train.Batches(samples, batch_size=BATCH)
    model = c_train.Model(network(), context=",".join(f"cpu({i})" for i in range(devices)))
    model.fit(batches, c_train.Optimizer(optimizer, **options), num_epoch=1, checkpoint=prefix)
    theirs = oracle.ask(probes.predict_from, prefix, 1, samples, BATCH)
    assert_allclose(model.predict(batches)["softmax_output"], theirs, atol=1e-5)

    oracle.ask(probes.fit_from, prefix, 1, samples, BATCH, devices, optimizer, options)
    model.fit(batches, c_train.Optimizer(optimizer, **options), begin_epoch=1, num_epoch=2)
    actual, expected = model.get("params"), c_train.Model(prefix, 2).get("params")
    assert actual.keys() == expected.keys()
    for name, value in expected.items():
        assert_allclose(actual[name], value, atol=1e-5, err_msg=name)
