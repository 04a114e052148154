"""foreach, while_loop and cond, on arrays and in graphs."""

import json

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon
from numpy.testing import assert_allclose

V = mx.sym.var


def running_product(F, x, w):
    scaled = w * 2

    def body(rows, states):
        total = states[0] * scaled + rows[0] * rows[1]
        return [total, [rows[0]]], [total]

    (totals, (rows,)), (last,) = F.contrib.foreach(body, [x, x + 1], [w.zeros_like()])
    return totals, rows, last


def doubling(F, x, w):
    def step(count, total):
        return total * w, [count + 1, total + total * w]

    start = [w.sum() * 0, x.sum(axis=0)]
    outputs, (count, total) = F.contrib.while_loop(
        lambda n, _: n < 3, step, start, max_iterations=5
    )
    return outputs, count, total


def nested(F, x, w):
    def inner(element, state):
        moved = F.contrib.cond(element > 0.5, lambda: state + element, lambda: state * w.sum())
        return moved, moved

    return F.contrib.foreach(lambda row, state: F.contrib.foreach(inner, row, state), x, w.max())


class Program(gluon.HybridBlock):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def hybrid_forward(self, F, x, w):
        return self.function(F, x, w)


def results(block):
    x, w = mx.nd.array([[0.1, 0.9], [0.7, 0.2], [0.6, 0.8]]), mx.nd.array([0.5, -1.5])
    x.attach_grad()
    w.attach_grad()
    with autograd.record():
        outputs = block(x, w)
    autograd.backward(list(outputs))
    return [each.asnumpy() for each in (*outputs, x.grad, w.grad)]


@pytest.mark.parametrize("function", [running_product, doubling, nested])
def test_a_graph_and_its_file_give_what_python_gives(function):
    hybridized = Program(function)
    hybridized.hybridize()
    text = mx.sym.Group(list(function(mx.sym, V("x"), V("w")))).tojson()
    loaded = mx.sym.load_json(text)
    assert loaded.tojson() == text
    expected = results(Program(function))
    for block in (hybridized, gluon.SymbolBlock(loaded, [V("x"), V("w")])):
        for actual, wanted in zip(results(block), expected, strict=True):
            assert_allclose(actual, wanted, rtol=1e-6, strict=True)
    assert loaded.infer_shape(x=(3, 2), w=(2,))[1] == [each.shape for each in expected[:-2]]


def test_a_loop_pads_its_outputs():
    outputs, count, total = results(Program(doubling))[:3]
    assert count.tolist() == [3] and not outputs[3:].any()
    assert_allclose(outputs[0], [0.7, -2.85], rtol=1e-6)
    assert_allclose(total, [1.4 * 1.5**3, 1.9 * -(0.5**3)], rtol=1e-6)


def test_a_loop_of_no_steps_gives_zeros_and_its_variables():
    outputs, last = mx.sym.contrib.while_loop(
        lambda s: s.sum() < 0, lambda s: (s * 2, s + 1), V("s"), 2
    )
    given = mx.sym.Group([outputs, last]).eval(s=mx.nd.ones(3))
    assert [each.asnumpy().tolist() for each in given] == [[[0] * 3] * 2, [1] * 3]


@pytest.mark.parametrize("request_for_data", ["write", "null"])
def test_the_request_for_the_data_leaves_a_weight_s_gradient_alone(request_for_data):
    outputs, _ = mx.sym.contrib.foreach(lambda x, _: (x * V("w"), []), V("x"), [])
    executor = outputs.simple_bind(mx.cpu(), {"x": request_for_data, "w": "write"}, x=(3, 1))
    executor.forward(is_train=True, x=mx.nd.array([[1], [2], [3]]))
    executor.backward(mx.nd.ones((3, 1)))
    assert executor.grad_dict["w"].asscalar() == 6


def test_weights_inside_a_body_get_their_shapes_and_dtypes():
    def body(row, state):
        hidden = mx.sym.FullyConnected(row, num_hidden=4, name="fc") + state
        return hidden, hidden

    outputs, _ = mx.sym.contrib.foreach(body, V("x"), V("h"))
    shapes = dict(zip(outputs.list_arguments(), outputs.infer_shape(x=(5, 2, 3))[0], strict=True))
    assert shapes == {"x": (5, 2, 3), "h": (2, 4), "fc_weight": (4, 3), "fc_bias": (4,)}
    assert set(outputs.infer_type(x="float64")[0]) == {np.float64}


def test_bad_loops_are_refused():
    outputs, _ = mx.sym.contrib.foreach(
        lambda rows, _: (rows[0] + rows[1], []), [V("a"), V("b")], []
    )
    with pytest.raises(mx.MXNetError, match="same rows"):
        outputs.eval(a=mx.nd.ones((2, 1)), b=mx.nd.ones((3, 1)))
    with pytest.raises(mx.MXNetError, match="not one element"):
        mx.sym.contrib.cond(V("a"), lambda: V("b"), lambda: V("c")).eval(
            a=mx.nd.ones(2), b=mx.nd.ones(1), c=mx.nd.ones(1)
        )
    with pytest.raises(ValueError, match="max_iterations"):
        mx.nd.contrib.while_loop(lambda x: x, lambda x: (x, x), mx.nd.ones(1))

    def deep(level):
        return (
            mx.sym.contrib.cond(V("p"), lambda: deep(level - 1), lambda: V("x"))
            if level
            else V("x")
        )

    with pytest.raises(mx.MXNetError, match="at most 10 deep"):
        deep(11)


@pytest.mark.parametrize("function", [running_product, doubling, nested])
def test_every_damaged_attribute_of_a_file_is_refused_or_runs(function):
    graph = json.loads(mx.sym.Group(list(function(mx.sym, V("x"), V("w")))).tojson())
    (node,) = (each for each in graph["nodes"] if "subgraphs" in each)
    refused = 0
    for key, sound in node["attrs"].items():
        for text in ("", "0", "1", "-1", "[]", "[0, 0]", "[1, 0, 2]", "[99]", "x"):
            node["attrs"][key] = text
            try:
                mx.sym.load_json(json.dumps(graph)).eval(x=mx.nd.ones((3, 2)), w=mx.nd.ones(2))
            except mx.MXNetError:
                refused += 1
        node["attrs"][key] = sound
    assert refused > 30


def test_a_graph_as_one_node_trains_as_the_graph_does():
    inner = mx.sym.BatchNorm(mx.sym.FullyConnected(V("x"), num_hidden=2), fix_gamma=False)
    node = mx.sym._internal._CachedOp(*map(V, inner.list_inputs()), subgraph=inner.tojson())
    assert node.list_auxiliary_states() == inner.list_auxiliary_states()
    results = []
    for graph in (inner, node, mx.sym.load_json(node.tojson())):
        executor = graph.simple_bind(mx.cpu(), x=(4, 3))
        for array in executor.arg_arrays + executor.aux_arrays:
            array[:] = np.cos(np.arange(array.size) ** 2).reshape(array.shape)
        executor.backward(executor.forward(is_train=True))
        arrays = executor.outputs + executor.grad_arrays + executor.aux_arrays
        results.append(np.concatenate([each.asnumpy().ravel() for each in arrays]))
    assert_allclose(results[1:], [results[0]] * 2, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "one subgraph"), ({"subgraph": "{"}, "_CachedOp"), ({"subgraph": V("a").tojson()}, "2")],
)
def test_a_graph_as_one_node_must_fit(options, message):
    with pytest.raises(mx.MXNetError, match=message):
        mx.sym._internal._CachedOp(V("a"), V("b"), **options)
