"""Checks the distributed stores from the inside: every worker runs all the checks."""

import os
import time

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd
from numpy.testing import assert_allclose, assert_array_equal


def pulled(store, key, shape, dtype="float32"):
    out = nd.empty(shape, dtype=dtype)
    store.pull(key, out)
    return out.asnumpy()


def refusal(call, *arguments):
    try:
        call(*arguments)
    except Exception as error:
        return str(error)
    raise AssertionError("the call was not refused")


def check_sums_of_every_dtype():
    for name in ("dist", "dist_device_sync", "dist_sync_device"):
        store = mx.kv.create(name)
        rank, size = store.rank, store.num_workers
        dtypes = ["float16", "float32", "float64", "uint8", "int8", "int32", "int64"]
        store.init(dtypes, [nd.full((2, 3), 7 + rank, dtype=each) for each in dtypes])
        assert all((pulled(store, each, (2, 3), each) == 7).all() for each in dtypes)
        values = [[nd.full((2, 3), rank + 1, mx.cpu(i), t) for i in (0, 1)] for t in dtypes]
        store.pushpull(dtypes, values)
        assert all((each[1].asnumpy() == size * (size + 1)).all() for each in values)
    store.push("int64", nd.array(np.full((2, 3), 2**53 + 1), dtype="int64"))
    assert (pulled(store, "int64", (2, 3), "int64") == size * (2**53 + 1)).all()


def check_differences_are_named_and_the_store_goes_on():
    store = mx.kv.create("dist_sync")
    odd, last = store.rank == store.num_workers - 1, store.num_workers - 1
    words = refusal(store.init, 5, nd.ones(3 if odd else 2))
    assert f"of shape (2,), but rank {last} initializes key 5 as float32 of shape (3,)" in words
    store.init([1, 2], [nd.ones(2), nd.ones(2)])
    assert f"rank {last} pushes key 2" in refusal(store.push, 2 if odd else 1, nd.ones(2))
    assert "as float64" in refusal(store.push, 1, nd.ones(2, dtype="float64" if odd else "float32"))
    assert "but the array has (3,)" in refusal(store.push, 1, nd.ones(3 if odd else 2))
    assert "is at a barrier" in refusal(
        store._barrier if odd else lambda: store.push(1, nd.ones(2))
    )
    assert "dist_async" in refusal(mx.kv.create, "dist_async" if odd else "dist_sync")
    assert_array_equal(pulled(store, 1, 2), 1)
    store.push(1, nd.ones(2))
    assert_array_equal(pulled(store, 1, 2), store.num_workers)


def check_compression_against_numpy():
    for name in ("dist_sync", "dist_async"):
        store = mx.kv.create(name)
        store.set_gradient_compression({"type": "2bit", "threshold": 0.75})
        store._set_updater(lambda key, pushed, stored: stored.__iadd__(pushed))
        store.init(0, nd.zeros(40001))
        rng = np.random.default_rng(0)
        residuals, expected = np.zeros((store.num_workers, 40001), np.float32), 0
        for _ in range(3):
            gradients = rng.normal(size=residuals.shape).astype(np.float32)
            store.push(0, nd.array(gradients[store.rank]))
            residuals += gradients
            sent = np.float32(0.75) * np.sign(residuals) * (abs(residuals) >= 0.75)
            residuals -= sent
            expected += sent.sum(axis=0)
        assert 3 * 10001 <= store.traffic["bytes"] < 3 * 10200
        store._barrier()
        assert_array_equal(pulled(store, 0, 40001), expected)


def check_shards():
    store = mx.kv.create("dist_async")
    rank, size, served = store.rank, store.num_workers, set()
    keys = list(range(2 * size))
    store.init(keys, [nd.full(4, 10 * key + rank) for key in keys])
    assert "needs an optimizer" in refusal(store.push, 0, nd.ones(4))
    store._barrier()

    def update(key, pushed, stored):
        if pushed[0].asscalar() < 0:
            raise ValueError("negative")
        served.add(key)
        stored += pushed

    store._set_updater(update)
    for _ in range(rank + 1):  # each at its own pace
        store.push(keys, [nd.ones(4)] * len(keys))
    assert refusal(store.push, (rank + 1) % size, -nd.ones(4))
    store._barrier()
    assert len(served) == 2
    for key in keys:
        assert_array_equal(pulled(store, key, 4), 10 * key + size * (size + 1) // 2)


def linear_model(kvstore, **options):
    param = gluon.Parameter("w", shape=(3,), init="zeros")
    other = gluon.Parameter("x", shape=(3,), init="zeros")
    for each in (param, other):
        each.initialize()
    trainer = gluon.Trainer([param, other], "sgd", {"learning_rate": 1}, kvstore, **options)
    return param, other, trainer


def backward(*params):
    with autograd.record():
        total = nd.add_n(*(param.data().sum() for param in params))
    total.backward()


def check_uneven_steps():
    """Workers differ in their batch sizes, in what they reach, and in their backward passes."""
    for on_store in (True, False):
        store = mx.kv.create("dist_sync")
        rank, size = store.rank, store.num_workers
        param, other, trainer = linear_model(store, update_on_kvstore=on_store)
        for step in range(5):
            if rank == step % size:
                backward(param, other)
            backward(param)
            trainer.step(2 * rank + 1, ignore_stale_grad=True)  # the mean is `size`
        assert_allclose(param.data().asnumpy(), -5, rtol=1e-6)
        assert_allclose(other.data().asnumpy(), -5 / size, rtol=1e-6)
        param.set_data(nd.ones(3))
        for _ in range(2):
            backward(param, other)
            trainer.step(size)
        assert_allclose(param.data().asnumpy(), -1, rtol=1e-6)
        if rank == 0:  # starts buckets that no push will ever finish
            backward(param, other)


def check_forked_loaders():
    store = mx.kv.create("dist_sync")
    store.init(0, nd.zeros(2))
    for batch in gluon.data.DataLoader(np.ones(4, np.float32), 2, num_workers=2):
        store.push(0, batch)
    assert_array_equal(pulled(store, 0, 2), store.num_workers)
    if (child := os.fork()) == 0:
        os._exit("forked child" not in refusal(store._barrier))
    assert os.waitpid(child, 0)[1] == 0


def check_waiting_sleeps():
    store = mx.kv.create("dist_sync")
    if store.rank == 0:
        time.sleep(1)
    start = time.process_time()
    store._barrier()
    assert time.process_time() - start < 0.5


def check_shards_outlive_their_workers():
    """It comes last: the others drop their trainers and end, while one goes on."""
    param, other, trainer = linear_model("dist_async")
    trainer.optimizer.rescale_grad = 1
    trainer._prepare()
    assert "before the first step" in refusal(param.set_data, nd.ones(3))
    if trainer._kvstore.rank == trainer._kvstore.num_workers - 1:
        time.sleep(0.5)
        for _ in range(4):
            backward(param, other)
            trainer.step(1)
        assert_array_equal(param.data().asnumpy(), -4)
        print("all checks passed")


if __name__ == "__main__":
    for check in [value for name, value in globals().items() if name.startswith("check_")]:
        check()
