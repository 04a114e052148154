import gc
import pickle
import weakref

import mxnet as mx
import numpy as np
import pytest
from mxnet import kvstore, nd


def full(value, device=0, dtype="float32"):
    return nd.full((2,), value, ctx=mx.cpu(device), dtype=dtype)


def pulled(store, key):
    out = full(-1)
    store.pull(key, out)
    return out.asnumpy().tolist()


@pytest.mark.parametrize("kind", ["local", "device"])
@pytest.mark.parametrize("keys", [[9, np.int64(-4)], ["b", "größe"]])
def test_values_are_summed_by_key(kind, keys):
    store = kvstore.create(kind)
    outs = [[full(0, device) for device in range(3)] for _ in keys]
    store.broadcast(keys, [full(1, 1), full(2)], outs)
    assert [[out[0].asscalar() for out in each] for each in outs] == [[1] * 3, [2] * 3]
    store.pushpull(keys, outs)
    assert [[out[0].asscalar() for out in each] for each in outs] == [[3] * 3, [6] * 3]
    assert [out.context for out in outs[0]] == [mx.cpu(0), mx.cpu(1), mx.cpu(2)]
    assert (store.type, store.rank, store.num_workers) == (kind, 0, 1)


def test_the_store_keeps_copies():
    store, value = kvstore.create(), full(1)
    store.init(0, value)
    value[:] = 2
    assert pulled(store, 0) == [1, 1]
    store.push(0, value)
    value[:] = 3
    assert pulled(store, 0) == [2, 2]


def test_integers_are_summed_exactly():
    store, large = kvstore.create(), nd.array([2**53], dtype="int64")
    store.init(0, large)
    store.pushpull(0, [large, nd.ones(1, dtype="int64")], out=large)
    assert large.asscalar() == 2**53 + 1


@pytest.mark.parametrize(("kind", "home"), [("local", mx.cpu(0)), ("device", mx.cpu(2))])
def test_an_updater_gets_the_sum_where_the_store_keeps_the_array(kind, home):
    store, seen = kvstore.create(kind), []

    def update(key, pushed, stored):
        seen.append((key, pushed.context, stored.context, mx.autograd.is_recording()))
        stored -= pushed

    store.init("w", full(10, 2))
    store._set_updater(update)
    with mx.autograd.record():
        store.push("w", [full(1, 1), full(2, 3)])
    assert (seen, pulled(store, "w")) == ([("w", home, home, False)], [7, 7])


def test_an_updater_s_exception_reaches_the_caller():
    store = kvstore.create()
    store.init(0, full(1))
    store._set_updater(lambda key, pushed, stored: 1 / key)
    with pytest.raises(ZeroDivisionError):
        store.push(0, full(2))
    assert pulled(store, 0) == [1, 1]


def test_a_store_whose_updater_refers_to_it_is_freed():
    store = kvstore.create()
    store._set_updater(lambda *arguments, store=store: None)
    alive = weakref.ref(store)
    del store
    gc.collect()
    assert alive() is None


def test_an_optimizer_resumes_from_its_file(tmp_path):
    path, stores = tmp_path / "states", [kvstore.create(), kvstore.create()]
    for store in stores:
        store.init("w", full(0))
        store.set_optimizer(mx.optimizer.SGD(learning_rate=1, momentum=0.5))
    stores[0].push("w", [full(1), full(3)])
    stores[0].save_optimizer_states(path)
    stores[1].load_optimizer_states(path)
    stores[1].push("w", full(1))
    assert pulled(stores[1], "w") == [-3, -3]

    whole = path.read_bytes()
    stores[0]._updater.states["w"] = (line for line in ())
    with pytest.raises(TypeError, match="generator"):
        stores[0].save_optimizer_states(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [whole]
    path.write_bytes(whole[:-9])
    with pytest.raises(pickle.UnpicklingError, match=str(path)):
        stores[1].load_optimizer_states(path)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda store: store.init(0, full(2)), mx.MXNetError, "key 0: it is initialized twice"),
        (lambda store: store.push([0, 1], [full(2)] * 2), mx.MXNetError, "key 1: it has not"),
        (lambda store: store.push("a", full(2)), mx.MXNetError, "keys are integers"),
        (lambda store: store.push(0.5, full(2)), TypeError, "integer or a string"),
        (lambda store: store.push([0, 0], [full(2)]), AssertionError, "2 keys"),
        (lambda store: store.pushpull(0, full(2), nd.ones(3)), mx.MXNetError, "has shape"),
        (lambda store: store.push(0, [full(2), full(2, 0, "int8")]), mx.MXNetError, "int8"),
        (lambda store: store.row_sparse_pull(0, full(2)), AssertionError, "row_ids"),
        (lambda s: s.set_gradient_compression({"type": "2bit"}), mx.MXNetError, "compress"),
        (lambda store: store.save_optimizer_states("f"), AssertionError, "set_optimizer"),
        (lambda store: kvstore.create("horovod"), ValueError, "horovod"),
    ],
)
def test_a_refused_call_names_the_cause_and_changes_nothing(call, error, words):
    store = kvstore.create()
    store.init(0, full(1))
    with pytest.raises(error, match=words):
        call(store)
    assert pulled(store, 0) == [1, 1]
