"""Threads that share a network, and threads that each train their own."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon, nd
from mxnet.gluon import nn
from numpy.testing import assert_allclose

THREADS = 6


@pytest.fixture(autouse=True)
def switching_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def together(job):
    start = threading.Barrier(THREADS)

    def run(thread):
        start.wait()
        return job(thread)

    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(run, range(THREADS)))


def network(hybrid, initializer):
    net = nn.HybridSequential()
    with net.name_scope():
        net.add(nn.Conv2D(4, 3), nn.BatchNorm(), nn.GlobalAvgPool2D(), nn.Dense(3))
    net.initialize(initializer)
    net.hybridize(hybrid)
    return net


def batch(thread):
    return nd.array(np.random.default_rng(thread).normal(size=(2 + thread, 3, 8, 8)))


@pytest.mark.parametrize("hybrid", [False, True])
def test_even_the_first_calls_of_a_network_may_come_at_once(hybrid):
    for _ in range(10):
        net = network(hybrid, mx.init.Xavier())
        results = together(lambda thread, net=net: net(batch(thread)).asnumpy())
        for thread, result in enumerate(results):
            assert_allclose(result, net(batch(thread)).asnumpy(), rtol=1e-6)


@pytest.mark.parametrize("hybrid", [False, True])
def test_threads_train_their_own_networks(hybrid):
    def train(thread):
        net = network(hybrid, mx.init.Constant(0.1))
        trainer = gluon.Trainer(net.collect_params(), "sgd", {"momentum": 0.9})
        for _ in range(5):
            with autograd.record():
                loss = (net(batch(thread)) - 1).square()
            loss.backward()
            trainer.step(2)
        return loss.asnumpy()

    for thread, result in enumerate(together(train)):
        assert_allclose(result, train(thread), rtol=1e-6)


def test_the_passes_of_a_shared_executor_take_turns():
    executor = mx.sym.sin(mx.sym.cos(mx.sym.var("x"))).bind(mx.cpu(), [nd.zeros(3)])
    seen = []

    def note_thread(*_):
        seen.append(threading.get_ident())
        time.sleep(0.001)  # lets the others run

    executor.set_monitor_callback(note_thread)
    together(lambda _: executor.forward())
    assert len(seen) == 2 * THREADS and seen[::2] == seen[1::2]
