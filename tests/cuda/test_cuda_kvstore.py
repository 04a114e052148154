"""Stores whose values are on several GPUs. Run as a program, this file is one of two workers."""

import subprocess
import sys

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon, nd

FEATURES = mx.runtime.Features()
pytestmark = pytest.mark.skipif(mx.context.num_gpus() < 2, reason="it needs two GPUs")
needs_nccl = pytest.mark.skipif(not FEATURES.is_enabled("NCCL"), reason="this build has no NCCL")
GPUS = [mx.gpu(1), mx.gpu(0)]


@pytest.mark.parametrize("name", ["local", "device", pytest.param("nccl", marks=needs_nccl)])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_sums_wait_for_each_gpu(name, dtype):
    store = mx.kv.create(name)
    store.init("w", nd.zeros(5, GPUS[1], dtype))
    values = [nd.arange(5, ctx=gpu, dtype=dtype) * (k + 1) for k, gpu in enumerate(GPUS)]
    outs = [nd.empty(5, gpu, dtype) for gpu in GPUS]
    store.pushpull("w", values, outs)
    for value in values:
        value[:] = 0
    assert all(out.asnumpy().tolist() == [0, 3, 6, 9, 12] for out in outs)


def test_compression_keeps_a_residual_on_each_gpu():
    store = mx.kv.create("device")
    store.set_gradient_compression({"type": "2bit", "threshold": 1})
    store.init(0, nd.zeros(2, GPUS[0]))
    values, out = [nd.array([0.75, -2], GPUS[0]), nd.array([0.25, -1], GPUS[1])], nd.empty(2)
    for expected in ([0, -2], [1, -2]):
        store.pushpull(0, values, out)
        assert out.asnumpy().tolist() == expected


def trained(kvstore, contexts, rows):
    mx.random.seed(0)
    net = gluon.nn.Dense(3, in_units=4)
    net.initialize(ctx=contexts)
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.1}, kvstore)
    for step in range(3):
        batch = np.random.default_rng(step).normal(size=(8, 4))[rows]
        with autograd.record():
            losses = [
                net(x).square() for x in gluon.utils.split_and_load(nd.array(batch), contexts)
            ]
        autograd.backward(losses)
        trainer.step(8)
    return net.weight.data(contexts[0]).asnumpy()


def assert_trains_as_the_cpu(kvstore, contexts, rows=slice(None)):
    expected = trained(None, [mx.cpu()], slice(None))
    np.testing.assert_allclose(trained(kvstore, contexts, rows), expected, rtol=1e-4, atol=1e-6)


@needs_nccl
def test_a_trainer_on_nccl():
    assert_trains_as_the_cpu("nccl", GPUS)


@needs_nccl
@pytest.mark.skipif(not FEATURES.is_enabled("DIST_KVSTORE"), reason="this build has no MPI")
def test_two_workers_with_a_gpu_each():
    subprocess.run(["mpiexec", "-n", "2", sys.executable, __file__], check=True, timeout=200)


if __name__ == "__main__":
    for name in ("dist_device_sync", "dist_sync"):
        store = mx.kv.create(name)
        assert_trains_as_the_cpu(store, [mx.gpu(store.rank)], slice(store.rank, None, 2))
    with pytest.raises(mx.MXNetError, match="a GPU of its own"):
        trained("dist_device_sync", [mx.gpu(0)], slice(None))
