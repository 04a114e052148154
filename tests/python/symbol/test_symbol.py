"""Composing symbols, their names and attributes, and inference."""

import copy
import json
import pickle
import threading

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd, sym


def two_layers():
    hidden = sym.FullyConnected(sym.var("data"), num_hidden=4, name="fc1")
    return sym.FullyConnected(sym.BatchNorm(hidden, name="bn"), num_hidden=2, name="fc2")


def test_automatic_names():
    with mx.name.NameManager():
        data = sym.var("data")
        net = sym.SoftmaxOutput(sym.FullyConnected(data + data * 2, num_hidden=1, no_bias=True))
        with mx.name.Prefix("p_"):
            parts = sym.split(net, num_outputs=2)
    assert parts.list_outputs() == ["p_split0_output0", "p_split0_output1"]
    assert net.get_internals().list_outputs() == [
        *("data", "_mulscalar0_output", "_plus0_output", "fullyconnected0_weight"),
        *("fullyconnected0_output", "softmaxoutput0_label", "softmaxoutput0_output"),
    ]


def test_arguments_states_and_children():
    net = two_layers()
    assert net.list_auxiliary_states() == ["bn_moving_mean", "bn_moving_var"]
    assert net.list_arguments()[:4] == ["data", "fc1_weight", "fc1_bias", "bn_gamma"]
    assert net.get_children().list_outputs() == ["bn_output", "fc2_weight", "fc2_bias"]
    assert net.get_internals()["fc1_output"].name == "fc1"


def test_calling_a_symbol_replaces_variables_in_a_copy():
    doubled = sym.var("x") * 2
    composed = doubled(x=sym.var("y") + 1, name="again")
    assert (doubled.list_arguments(), composed.list_arguments()) == (["x"], ["y"])
    assert composed.name == "again"
    assert composed.eval(y=nd.array([2]))[0].asscalar() == 6


def test_attributes_and_scopes():
    with mx.AttrScope(ctx_group="a", __mood__="calm"):
        data = sym.var("data", lr_mult=2, attr={"__mood__": "glad"})
        net = sym.FullyConnected(data, num_hidden=3, name="fc")
    assert (data.attr("__mood__"), data.attr("lr_mult"), data.attr("absent")) == ("glad", "2", None)
    assert net.attr("num_hidden") == "3"
    assert net.attr_dict()["fc_weight"]["__ctx_group__"] == "a"


@pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s)), lambda s: sym.load_json(s.tojson())],
)
def test_copies_are_the_same_graph(duplicate):
    net = sym.Group([two_layers(), sym.var("other", shape=(1, 2))])
    assert json.loads(duplicate(net).tojson()) == json.loads(net.tojson())


def test_shapes_follow_forwards_and_backwards():
    arguments, outputs, states = two_layers().infer_shape(data=(5, 3))
    assert (arguments[1], outputs, states) == ((4, 3), [(5, 2)], [(4,), (4,)])
    state = sym.FullyConnected(sym.var("state", shape=(0, 7)), num_hidden=2)
    assert (state + sym.var("x")).infer_shape(x=(5, 2))[0][0] == (5, 7)


def test_sizes_that_outputs_repeat_flow_backwards():
    parts = sym.split(sym.var("a", shape=(0, 6, 0)), num_outputs=3)
    tiled = sym.tile(parts[1], (1, 2, 1))
    assert (tiled + sym.var("b")).infer_shape(b=(5, 4, 7))[0][0] == (5, 6, 7)


def test_a_reshape_settles_one_unknown_size():
    def inferred(node, shape):
        return (node + sym.var("b")).infer_shape_partial(a=(0, 6), b=shape)[0][0]

    assert inferred(sym.var("a").reshape((-1, 4)), (3, 4)) == (2, 6)
    assert inferred(sym.var("a").sum(axis=0), (6,)) == (0, 6)
    assert inferred(sym.var("a").slice(0, 2), (2, 6)) == (0, 6)


def test_one_variadic_input_gives_the_shape_of_another():
    net = sym.UpSampling(sym.var("data"), sym.var("weight"), scale=2, sample_type="bilinear")
    assert net.infer_shape(data=(1, 3, 5, 5))[0][1] == (3, 1, 4, 4)
    assert net.infer_shape_partial(weight=(3, 1, 4, 4))[1] == [()]


@pytest.mark.parametrize("layer", [sym.SoftmaxOutput, sym.LinearRegressionOutput, sym.SVMOutput])
def test_labels_have_a_default_shape(layer):
    net = layer(sym.var("data"), sym.var("label"))
    usual = (4, 3) if layer is sym.LinearRegressionOutput else (4,)
    assert net.infer_shape(data=(4, 3))[0][1] == usual
    if layer is sym.SoftmaxOutput:
        assert net.infer_shape(data=(4, 3), label=(4, 3))[0][1] == (4, 3)


def test_partial_shapes():
    arguments, outputs, _ = two_layers().infer_shape_partial(data=(0, 3))
    assert (arguments[0], arguments[1], outputs) == ((0, 3), (4, 3), [(0, 2)])
    with mx.np_shape():
        assert two_layers().infer_shape_partial(data=(-1, 3))[1] == [(-1, 2)]
    with pytest.warns(UserWarning, match="data"):
        assert two_layers().infer_shape() == (None, None, None)


def test_zeros_take_their_open_sizes_from_their_users():
    total = sym.Group([sym.zeros((0, 2)) + sym.var("x"), sym.zeros((0, 2)) + sym.var("y")])
    outputs = total.eval(x=nd.ones((3, 2)), y=nd.ones((5, 2)))
    assert [each.shape for each in outputs] == [(3, 2), (5, 2)]


@pytest.mark.parametrize("monitored", [False, True])
def test_a_range_takes_its_length_from_its_users(monitored):
    total = sym.arange(0.1, step=-0.3, repeat=2, infer_range=True) + sym.var("x")
    for count in (2, 6, 2000):
        executor = total.bind(mx.cpu(), {"x": nd.zeros(count)})
        if monitored:
            executor.set_monitor_callback(lambda name, array: None)
        expected = 0.1 - 0.3 * (np.arange(count) // 2)
        np.testing.assert_allclose(executor.forward()[0].asnumpy(), expected, rtol=1e-6)
    with pytest.raises(mx.MXNetError, match=r"repeat does not divide the inferred shape \(5,\)"):
        total.eval(x=nd.zeros(5))
    with pytest.raises(mx.MXNetError, match="needs a graph that gives the length"):
        sym.arange(0, infer_range=True).eval()


def test_a_size_of_minus_one_is_open_only_in_a_graph():
    total = sym.ones((2, -1)) + sym.ones((3, -1)).transpose()
    assert total.eval()[0].asnumpy().tolist() == [[2] * 3] * 2
    with pytest.raises(mx.MXNetError, match="unknown size"):
        nd.ones((2, -1))


def test_dtypes():
    arguments, outputs, states = two_layers().infer_type(data="float16")
    assert (arguments[1], arguments[3], outputs) == (np.float16, np.float32, [np.float16])
    assert states == [np.float32] * 2
    assert two_layers().infer_type(fc2_weight="float64")[0][0] == np.float64


def test_contradictions_name_the_node():
    with pytest.raises(mx.MXNetError, match=r"node fc1.*weight.*\(4, 9\)"):
        two_layers().infer_shape(data=(5, 3), fc1_weight=(4, 9))
    with pytest.raises(mx.MXNetError, match=r"node fc1.*float64"):
        two_layers().infer_type(data="float32", fc1_weight="float64")
    with pytest.raises(mx.MXNetError, match="num_hiden"):
        sym.FullyConnected(sym.var("x"), num_hidden=1, num_hiden=1)


def test_symbols_do_not_broadcast():
    with pytest.raises(mx.MXNetError, match="shape"):
        (sym.var("a") + sym.var("b")).infer_shape(a=(2, 3), b=(3,))


def test_the_tape_as_a_symbol():
    x = nd.array([1.0, 2.0])
    x.attach_grad()
    with mx.autograd.record():
        y = nd.exp(x) * x
    graph = mx.autograd.get_symbol(y)
    np.testing.assert_allclose(graph.eval(var0=x)[0].asnumpy(), y.asnumpy())


def test_a_recorded_move_to_another_context_becomes_a_symbol():
    x = nd.array([1, 2])
    x.attach_grad()
    with mx.autograd.record():
        y = x.as_in_context(mx.cpu(1)) * 2
    assert mx.autograd.get_symbol(y).eval(var0=x)[0].asnumpy().tolist() == [2, 4]


@pytest.mark.parametrize("count", [1, 10])
def test_outputs_of_a_cached_graph_share_nothing(count):
    x, data = mx.sym.var("x"), nd.ones(2)
    outputs = nd.CachedOp(mx.sym.Group([x, x + 1] * count + [x + 1]))(data)
    for output in outputs:
        output *= 10
    assert [each[0].asscalar() for each in (data, *outputs)] == [1, *[10, 20] * count, 20]


def test_a_count_of_inputs_that_is_left_out_keeps_its_range():
    with pytest.raises(mx.MXNetError, match="num_args: 3 is not from 1 to 2"):
        mx.sym.Crop(*map(mx.sym.var, "abc"), h_w=(1, 1))


def test_the_current_scopes_can_be_assigned_for_one_thread():
    seen = []

    def work():
        mx.AttrScope.current = mx.AttrScope(ctx_group="other")
        mx.name.NameManager.current = mx.name.Prefix("other_")
        mx.Context.default_ctx = mx.cpu(3)
        node = mx.sym.var("x").flip(0)
        seen.extend([node.attr("ctx_group"), node.name, mx.current_context()])

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert seen == ["other", "other_flip0", mx.cpu(3)]
    assert mx.sym.var("x").attr("ctx_group") is None
    assert mx.Context.default_ctx == mx.cpu(0)


def test_waitall_does_not_repeat_a_failure_that_was_raised():
    unread, read = (mx.nd.random.normal(0, -1, (2,)) for _ in range(2))
    with pytest.raises(mx.MXNetError, match="scale"):
        read.asnumpy()
    mx.nd.waitall()
    with pytest.raises(mx.MXNetError, match="scale"):
        unread.asnumpy()


def test_debug_str_lists_nodes_and_attributes():
    text = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=3, name="fc").debug_str()
    assert "Variable:fc_weight" in text and "Op:FullyConnected, Name=fc" in text
    assert "num_hidden=3" in text


@pytest.mark.parametrize("inplace", [False, True])
def test_reshaping_methods_take_the_arguments_of_an_arrays(inplace):
    def reshaped(x):
        return [x.flatten(inplace), x.expand_dims(0, inplace), x.squeeze(inplace=inplace)]

    shapes = mx.sym.Group(reshaped(mx.sym.var("x"))).infer_shape(x=(2, 1, 3))[1]
    assert shapes == [each.shape for each in reshaped(mx.nd.ones((2, 1, 3)))]


def test_functions_import_from_the_module_of_the_class():
    from mxnet.symbol.symbol import Group, var

    assert Group([var("a"), var("b")]).list_outputs() == ["a", "b"]


def test_an_atomic_symbol_keeps_the_operator_and_not_the_inputs():
    total = mx.sym.sum(mx.sym.var("a") * 2, axis=1)
    again = total._gen_atomic_symbol()(mx.sym.var("b"))
    assert again.eval(b=mx.nd.ones((2, 3)))[0].asnumpy().tolist() == [3, 3]


def test_the_recorded_graph_includes_a_hybridized_block():
    layer, x = mx.gluon.nn.Dense(2, "tanh"), mx.nd.ones((1, 3))
    layer.initialize()
    layer.hybridize()
    x.attach_grad()
    with mx.autograd.record():
        y = layer(x * 2) + 1
    graph = mx.autograd.get_symbol(y)
    values = [x, layer.weight.data(), layer.bias.data()]
    (again,) = graph.eval(**dict(zip(graph.list_arguments(), values, strict=True)))
    assert (again == y).asnumpy().all()


def test_an_operator_takes_attributes_that_are_not_strings():
    node = mx.sym.relu(mx.sym.var("a"), attr={"__lr_mult__": 2})
    assert node.attr("__lr_mult__") == "2"
