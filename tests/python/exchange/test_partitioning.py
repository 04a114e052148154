"""Backends: the fused layers of MKLDNN, and groups of named operators."""

import copy
import ctypes

import mxnet as mx
import numpy as np
import pytest
from mxnet.base import _LIB, c_str_array, check_call
from mxnet.gluon import nn
from quantization_checks import (
    attention,
    conv,
    dense,
    error_of,
    model_of,
    nodes_of,
    predict,
    relu,
    residual,
    samples,
)

X = mx.sym.var("data")


def fused_names(graph, backend="MKLDNN", shape=(8, 4, 6, 6)):
    """Also checks that the fused graph, saved and loaded, computes the same."""
    model, fused = model_of(graph, shape), graph.get_backend_symbol(backend)
    loaded, data = mx.sym.load_json(fused.tojson()), samples(shape)
    assert error_of(predict((loaded, *model[1:]), data), predict(model, data)) < 1e-5
    assert fused.list_auxiliary_states() == graph.list_auxiliary_states()
    assert fused.get_backend_symbol(backend).tojson() == fused.tojson()
    return [name.removeprefix("sg_mkldnn_") for name in nodes_of(fused)]


def test_a_residual_network():
    assert fused_names(residual()) == [
        *("conv_bn_act_0", "conv_bn_add_act_1", "pool", "flat"),
        *("fully_connected_eltwise_0", "fully_connected_1"),
    ]


def test_attention():
    names = fused_names(attention(), shape=(5, 2, 24))
    assert (names[0], names[-1]) == ("selfatt_qk_0", "selfatt_valatt_1")


def test_what_another_node_reads_is_not_fused():
    x = conv(X, "conv")
    assert fused_names(relu(x, "relu") * x)[:2] == ["conv_0", "relu"]
    assert fused_names(mx.sym.Group([relu(x, "relu"), x])) == ["conv_0", "relu"]
    assert fused_names(mx.sym.elemwise_add(x, x, name="twice")) == ["conv_0", "twice"]


def test_one_of_two_convolutions_takes_their_sum():
    assert fused_names(conv(X, "left") + conv(X, "right")) == ["conv_1", "conv_add_0"]


def test_only_what_the_fused_node_can_do_is_fused():
    x = conv(X, "conv")
    assert fused_names(mx.sym.BatchNorm(x, axis=3, name="norm")) == ["conv_0", "norm"]
    assert fused_names(mx.sym.clip(x, -1, 1, name="clip")) == ["conv_0", "clip"]
    assert fused_names(mx.sym.clip(x, 0, 1)) == ["conv_act_0"]
    assert fused_names(conv(X, "last", layout="NHWC")) == ["last"]
    smooth = mx.sym.Activation(dense(X, "dense"), act_type="tanh", name="tanh")
    assert fused_names(smooth) == ["fully_connected_eltwise_0"]
    assert fused_names(smooth, "MKLDNN_QUANTIZE") == ["fully_connected_0", "tanh"]


def test_a_second_partition_makes_new_names():
    first = conv(X, "first").get_backend_symbol("MKLDNN")
    assert fused_names(conv(first, "second")) == ["conv_0", "conv_1"]


def test_wrong_requests_are_named():
    graph = residual()
    with pytest.raises(mx.MXNetError, match=r"no backend 'TensorRT'.*MKLDNN_QUANTIZE"):
        graph.optimize_for("TensorRT")
    with pytest.raises(mx.MXNetError, match="no option fast"):
        graph.optimize_for("MKLDNN", fast=True)
    wrong = {"data": samples(), "conv0_weight": mx.nd.ones((1, 1))}
    with pytest.raises(mx.MXNetError, match="conv0"):
        graph.optimize_for("MKLDNN", wrong)
    assert len(nodes_of(graph.optimize_for("MKLDNN", wrong, skip_infer=True))) == 6


def test_the_environment_chooses_an_executors_backend(monkeypatch):
    graph, _, _ = model = model_of(X.exp() * 2 + conv(X.sin(), "conv"))
    expected = predict(model, samples())
    monkeypatch.setenv("MXNET_SUBGRAPH_BACKEND", "MKLDNN")
    assert error_of(predict(model, samples()), expected) < 1e-5
    for request, fuses in (("null", True), ("write", False)):
        executor = graph.simple_bind(mx.cpu(), request, data=samples().shape)
        assert ("sg_mkldnn_conv_add_0" in nodes_of(executor.get_optimized_symbol())) == fuses
    monkeypatch.setenv("MXNET_SUBGRAPH_BACKEND", "other")
    with pytest.raises(mx.MXNetError, match=r"MXNET_SUBGRAPH_BACKEND.*'other'"):
        predict(model, samples())


def test_an_executor_keeps_its_arguments_in_order(monkeypatch):
    """The fused node reads its addend last."""
    model = model_of(mx.sym.var("offset") + conv(X, "conv"))
    expected = predict(model, samples())
    monkeypatch.setenv("MXNET_SUBGRAPH_BACKEND", "MKLDNN")
    assert error_of(predict(model, samples()), expected) < 1e-5


def block():
    net = nn.HybridSequential()
    net.add(nn.Conv2D(4, 3), nn.BatchNorm(), nn.Activation("relu"), nn.Dense(3))
    net.initialize()
    return net


def test_a_block_is_partitioned_before_its_first_call(tmp_path):
    net, data = block(), samples()
    net.optimize_for(data, backend="MKLDNN", dedup_subgraph=True)
    net.export(tmp_path / "net")
    loaded = nn.SymbolBlock.imports(
        tmp_path / "net-symbol.json", "data", tmp_path / "net-0000.params"
    )
    assert len(nodes_of(loaded._cached_graph[1])) == 2
    net.hybridize(False)
    assert error_of(loaded(data).asnumpy(), net(data).asnumpy()) < 1e-5


def test_hybridize_takes_a_backend_until_it_is_called_again():
    net, data = block(), samples()
    expected = net(data).asnumpy()
    for backend, count in (("MKLDNN", 2), (None, 4)):
        net.hybridize(backend=backend)
        for each in (net, copy.deepcopy(net)):
            assert error_of(each(data).asnumpy(), expected) < 1e-5
            assert len(nodes_of(each._cached_graph[1])) == count
    with pytest.raises(mx.MXNetError, match="no backend"):
        net.hybridize(backend="other")
    with pytest.raises(ValueError, match="static_aloc"):
        net.hybridize(static_aloc=True)


def grouped(graph, names):
    out = ctypes.c_void_p()
    listed = len(names), c_str_array(names)
    check_call(_LIB.MXBuildSubgraphByOpNames(graph.handle, b"default", *listed, ctypes.byref(out)))
    return mx.sym.Symbol(out)


def test_a_group_is_split_where_a_path_leaves_it():
    x = X.exp()
    graph = grouped(x.sin() + mx.sym.cos(x, name="between"), ["exp", "sin", "_plus"])
    assert list(nodes_of(graph)) == ["_CachedOp0", "between", "_CachedOp1"]


@pytest.mark.parametrize("seed", range(10))
def test_groups_in_random_graphs_keep_values_and_gradients(seed):
    rng, values = np.random.default_rng(seed), [X, mx.sym.var("other")]
    for _ in range(25):
        a, b = (values[i] for i in rng.integers(len(values), size=2))
        values.append([a + b, a * b, a.sin(), a.tanh(), mx.sym.BatchNorm(a)][rng.integers(5)])
    graph = mx.sym.Group(values[-6:])
    names = list(rng.choice(["_plus", "_mul", "sin", "tanh", "BatchNorm"], 3, replace=False))

    def run(each):
        executor = each.simple_bind(mx.cpu(), **{n: (3, 2) for n in shared})
        for index, name in enumerate(sorted(executor.arg_dict)):
            executor.arg_dict[name][:] = (samples(executor.arg_dict[name].shape) + index).sin()
        executor.backward([x.ones_like() for x in executor.forward(True)])
        named = executor.grad_dict | executor.aux_dict
        return [x.asnumpy() for x in (*executor.outputs, *(named[n] for n in sorted(named)))]

    shared = {"data", "other"} & set(graph.list_inputs())
    assert "_CachedOp" in nodes_of(grouped(graph, names)).values()
    for actual, expected in zip(run(grouped(graph, names)), run(graph), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)
