"""Sparse values in a store, and the Trainer and the Module that keep their weights there."""

import gc
import pickle

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon, nd
from numpy.testing import assert_allclose

CPUS = [mx.cpu(0), mx.cpu(1)]
TABLE = np.arange(1, 13, dtype="float32").reshape(6, 2)


def empty(shape=TABLE.shape):
    return nd.sparse.zeros("row_sparse", shape)


@pytest.mark.parametrize("stype", ["default", "row_sparse"])
def test_a_pull_of_rows_gives_just_those(stype):
    store = mx.kv.create()
    store.init("w", nd.array(TABLE).tostype(stype))
    outs = [empty(), empty()]
    store.row_sparse_pull("w", outs, row_ids=[nd.array([[4, 1], [1, 4]]), nd.array([0])])
    assert [out.indices.asnumpy().tolist() for out in outs] == [[1, 4], [0]]
    assert_allclose(outs[0].data.asnumpy(), TABLE[[1, 4]])
    store.pull("w", outs[1])
    assert outs[1].indices.size == 1
    store.pull("w", outs[1], ignore_sparse=False)
    assert_allclose(outs[1].asnumpy(), TABLE)
    with pytest.raises(mx.MXNetError, match="key 'w'"):
        store.row_sparse_pull("w", outs[0], row_ids=nd.array([6]))
    with pytest.raises(mx.MXNetError, match="into a row_sparse array"):
        store.row_sparse_pull("w", nd.array(TABLE), row_ids=nd.array([0]))


def test_a_table_too_large_to_be_dense_is_pushed_and_pulled():
    shape, store = (2**40, 2), mx.kv.create("device")
    store.init(0, empty(shape))
    rows = [nd.array([5, row], dtype="int64") for row in (6, 2**39)]
    store.push(0, [nd.sparse.row_sparse_array((nd.ones((2, 2)), each), shape) for each in rows])
    store.row_sparse_pull(0, out := empty(shape), row_ids=rows[1])
    assert out.data.asnumpy().tolist() == [[2, 2], [1, 1]]


def embedding(layer, **options):
    net = layer(6, 2, weight_initializer=mx.init.Constant(nd.array(TABLE)), **options)
    net.initialize(ctx=CPUS)
    return net, gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1})


def step(net, trainer):
    for context, rows in zip(CPUS, ([1, 1], [1, 3]), strict=True):
        with autograd.record():
            vectors = net(nd.array(rows, context))
        vectors.backward()
    trainer.step(1)


STEP = np.array([[0], [3], [0], [1], [0], [0]])


def test_sparse_gradients_are_summed_over_contexts():
    net, trainer = embedding(gluon.nn.Embedding, sparse_grad=True)
    step(net, trainer)
    assert trainer._update_on_kvstore is False
    assert net.weight.grad(CPUS[1]).indices.asnumpy().tolist() == [1, 3]
    assert_allclose(net.weight.data(CPUS[1]).asnumpy(), TABLE - STEP)
    net.weight.zero_grad()
    assert net.weight.grad(CPUS[1]).indices.size == 0


def test_a_sparse_weight_loses_no_rows(tmp_path):
    net, trainer = embedding(gluon.contrib.nn.SparseEmbedding)
    step(net, trainer)
    net.save_parameters(tmp_path / "saved")
    step(net, trainer)
    assert_allclose(pickle.loads(pickle.dumps(net.weight))._reduce().asnumpy(), TABLE - 2 * STEP)
    net.load_parameters(tmp_path / "saved", CPUS)
    step(net, trainer)
    with pytest.raises(RuntimeError, match="another"):
        gluon.Trainer(net.collect_params(), "sgd")
    with pytest.raises(RuntimeError, match="row_sparse_data"):
        net.weight.data()
    del trainer
    gc.collect()
    assert_allclose(net.weight._reduce().asnumpy(), TABLE - 2 * STEP)


def test_a_module_fetches_the_rows_of_each_batch():
    data = np.random.rand(16, 30) * (np.random.rand(16, 30) < 0.1)
    labels = np.random.rand(16, 1)

    def fitted(stype, data_stype, **options):
        x, weight = (
            mx.sym.var("data", stype=data_stype),
            mx.sym.var("weight", shape=(30, 1), stype=stype),
        )
        loss = mx.sym.LinearRegressionOutput(mx.sym.dot(x, weight), mx.sym.var("softmax_label"))
        batches = mx.io.NDArrayIter(
            nd.array(data).tostype(data_stype), labels, 4, last_batch_handle="discard"
        )
        module = mx.mod.Module(loss, context=CPUS)
        module.fit(batches, eval_metric="mse", initializer=mx.init.One(), num_epoch=2, **options)
        return module.get_params()[0]["weight"]

    sparse = fitted("row_sparse", "csr", sparse_row_id_fn=lambda b: {"weight": b.data[0].indices})
    assert sparse.stype == "row_sparse"
    assert_allclose(sparse.asnumpy(), fitted("default", "default").asnumpy(), rtol=1e-5)
