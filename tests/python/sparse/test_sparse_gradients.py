"""Sparse gradients, and the updates that they drive."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd
from sparse_samples import assert_holds, holey, stored

ROWS = [1, 4]
LAZY = {
    "sgd": {"wd": 0.1},
    "SGD": {"momentum": 0.9, "wd": 0.1, "clip_gradient": 2},
    "adam": {"wd": 0.1},
    "adagrad": {"rescale_grad": 0.5},
    "groupadagrad": {},
    "ftrl": {"wd": 0.1},
}


def steps(name, options, weight, gradients):
    updater = mx.optimizer.get_updater(mx.optimizer.create(name, **options))
    for gradient in gradients:
        updater(0, gradient, weight)
        updater.set_states(updater.get_states())
    return weight


def gradients_in_rows():
    values = np.zeros((3, 6, 2), np.float32)
    values[:, ROWS] = np.random.randn(3, 2, 2)
    return values


@pytest.mark.parametrize("name", LAZY)
@pytest.mark.parametrize("stype", ["default", "row_sparse"])
def test_a_lazy_update_moves_only_the_gradients_rows(name, stype):
    start, gradients = holey((6, 2), 0.7), gradients_in_rows()
    dense = steps(name, LAZY[name], nd.array(start), map(nd.array, gradients)).asnumpy()
    expected = start.copy()
    expected[ROWS] = dense[ROWS]
    if (name, stype) == ("ftrl", "default"):  # as in MXNet
        expected = dense
    sparse = [stored(each, "row_sparse") for each in gradients]
    assert_holds(steps(name, LAZY[name], stored(start, stype), sparse), expected, stype)


@pytest.mark.parametrize("name", ["sgd", "SGD", "adam", "dcasgd", "rmsprop", "adadelta"])
@pytest.mark.parametrize("stype", ["default", "row_sparse"])
def test_any_other_update_moves_all_rows(name, stype):
    options = LAZY[name] | {"lazy_update": False} if name in LAZY else {"wd": 0.1}
    start, gradients = holey((6, 2), 0.7), gradients_in_rows()
    dense = steps(name, options, nd.array(start), map(nd.array, gradients)).asnumpy()
    sparse = [stored(each, "row_sparse") for each in gradients]
    assert_holds(steps(name, options, stored(start, stype), sparse), dense, stype)


@pytest.mark.parametrize("stype", ["default", "row_sparse"])
def test_without_out_the_weight_stays(stype):
    weight = stored(np.ones((2, 1), np.float32), stype)
    stepped = nd.sgd_update(weight, nd.sparse.row_sparse_array(([[2]], [1])), lr=1)
    assert_holds(stepped, [[1], [-1]], stype)
    assert_holds(weight, [[1], [1]], stype)


@pytest.mark.parametrize(("kind", "total"), [("write", [0, 1, 0, 0, 2]), ("add", [1, 2, 0, 0, 3])])
def test_an_embeddings_gradient(kind, total):
    table = nd.ones((5, 1))
    table.attach_grad(kind, "row_sparse")
    for words in ([0, 1, 4], [4, 1, 9]):
        with autograd.record():
            rows = nd.Embedding(nd.array(words), table, 5, 1, sparse_grad=True)
        rows.backward()
    assert_holds(table.grad, np.array(total)[:, None], "row_sparse")
    assert table.grad.indices.asnumpy().tolist() == np.flatnonzero(total).tolist()


def test_second_derivatives():
    def twice(stype):
        weight, data = nd.array([[1.0], [2], [3]]), nd.array([[1, 0, 2], [0, 0, 1]]).tostype(stype)
        weight.attach_grad()
        with autograd.record():
            rows = nd.Embedding(nd.array([2, 0]), weight, 3, 1, sparse_grad=stype == "csr")
            loss = (nd.dot(data, weight) * rows) ** 2
            slope = autograd.grad(loss, weight, create_graph=True)[0].square()
        slope.backward()
        return weight.grad.asnumpy()

    np.testing.assert_allclose(twice("csr"), twice("default"), rtol=1e-6)


def test_storage_types_are_inferred():
    data, weight, words, table = (mx.sym.var(name) for name in ("data", "weight", "words", "table"))
    embedded = mx.sym.Embedding(words, table, 7, 2, sparse_grad=True)
    loss = mx.sym.softmax(mx.sym.dot(data * 2, weight) + embedded)
    graph = mx.sym.Group([loss, mx.sym.abs(data)])
    shapes = {"data": (4, 3), "weight": (3, 2), "words": (4,)}
    bound = graph.simple_bind(mx.cpu(), stype_dict={"data": "csr"}, **shapes)
    for executor in (bound, bound.reshape(data=(2, 3), words=(2,))):
        assert [each.stype for each in executor.outputs] == ["default", "csr"]
        sparse = {name for name, each in executor.grad_dict.items() if each.stype == "row_sparse"}
        assert sparse == {"weight", "table"}
    predicting = embedded.simple_bind(mx.cpu(), "null", words=(4,))
    assert "node by node" not in predicting.debug_str()
    with pytest.raises(mx.MXNetError, match="'7' is not the code of a storage type"):
        mx.sym.var("x", __storage_type__="7").simple_bind(mx.cpu(), x=(1,))


def test_a_planned_graph_takes_and_gives_sparse_gradients():
    x, head = nd.ones((2, 2)), stored(np.array([[0, 0], [1, 2]], np.float32), "row_sparse")
    graph, gradient = mx.sym.var("x") ** 2, nd.zeros((2, 2), stype="csr")
    bound = graph.bind(mx.cpu(), [x], [gradient])
    bound.forward(is_train=True)
    bound.backward(head)
    assert_holds(gradient, [[0, 0], [2, 4]], "csr")
    x.attach_grad()
    with autograd.record():
        y = nd.CachedOp(graph)(x)
    y.backward(head)
    assert_holds(x.grad, [[0, 0], [2, 4]], "default")


@pytest.mark.parametrize("stype", ["default", "csr"])
def test_a_custom_operator_chooses_its_storage(stype):
    class Double(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            assert in_data[0].stype == stype
            self.assign(out_data[0], req[0], in_data[0] * 2)

    class Described(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            return Double()

    if stype == "csr":
        Described.infer_storage_type = lambda self, given: (given, given, [])
    mx.operator.register("double_stored")(Described)
    assert_holds(nd.Custom(nd.eye(2).tostype("csr"), op_type="double_stored"), 2 * np.eye(2), stype)
