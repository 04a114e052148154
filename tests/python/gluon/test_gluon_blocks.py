import copy
import pickle

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon, nd
from mxnet.gluon import nn
from mxnet.gluon.model_zoo import vision
from numpy.testing import assert_allclose, assert_array_equal


def network(prefix="net_"):
    net = nn.HybridSequential(prefix=prefix)
    with net.name_scope():
        net.add(nn.Dense(3, "tanh"), nn.BatchNorm(), nn.Dense(2))
    return net


def ready_network():
    net = network()
    net.initialize(mx.init.Normal(1))
    net(batch())
    return net


def batch():
    return nd.array(np.linspace(-1, 1, 20).reshape(5, 4))


def assert_same_output(first, second):
    assert_allclose(first(batch()).asnumpy(), second(batch()).asnumpy(), rtol=1e-5, atol=1e-6)


class Nested(gluon.HybridBlock):
    def hybrid_forward(self, F, pair, offset=None):
        total = pair[0] + pair[1]
        return total if offset is None else total + offset, [pair[0] * 2, None]


class Twice(gluon.HybridBlock):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def hybrid_forward(self, F, x):
        return self.inner(x) + self.inner(x * 2)


def test_names():
    net = network()
    assert list(net.collect_params(".*dense")) == [
        "net_dense0_weight",
        "net_dense0_bias",
        "net_dense1_weight",
        "net_dense1_bias",
    ]
    assert list(net._collect_params_with_prefix())[:3] == ["0.weight", "0.bias", "1.gamma"]
    assert "net_dense0_tanh_fwd_output" in net(mx.sym.var("x")).get_internals().list_outputs()


def test_sharing_parameters():
    first = ready_network()
    second = nn.HybridSequential(params=first.collect_params())
    with second.name_scope():
        second.add(nn.Dense(3))
    assert second[0].weight is first[0].weight


def test_hybridizing_keeps_outputs_and_gradients():
    eager = ready_network()
    hybrid = copy.deepcopy(eager)
    hybrid.hybridize(static_alloc=True)
    for net in (eager, hybrid):
        with autograd.record():
            y = net(batch()) ** 3
        y.backward()
    assert_same_output(eager, hybrid)
    expected = eager[2].weight.grad().asnumpy()
    assert expected.any()
    assert_allclose(hybrid[2].weight.grad().asnumpy(), expected, rtol=1e-4, atol=1e-5)


def test_shapes_are_inferred_when_hybridized_and_a_new_child_retraces():
    net = network()
    net.initialize()
    net.hybridize()
    assert net(batch()).shape == (5, 2)
    assert net[0].weight.shape == (3, 4)
    net.add(nn.HybridLambda(lambda F, x: F.sum(x, axis=1)))
    assert net(batch()).shape == (5,)
    assert net(batch()[:2]).shape == (2,)


def test_shapes_are_inferred_under_numpy_rules():
    with mx.np_shape():
        net = nn.Dense(3)
        net.initialize()
        assert net.weight.shape == (3, -1)
        assert net(batch()).shape == (5, 3)
    assert net.weight.shape == (3, 4)


def test_nested_and_absent_arguments():
    block, one = Nested(), nd.ones((1,))
    block.hybridize()
    total, (double, nothing) = block([one, one * 2], None)
    assert (total.asscalar(), double.asscalar(), nothing) == (3, 2, None)
    assert block([one, one])[0].asscalar() == 2
    with pytest.raises(ValueError, match="traced"):
        block([one, one], one)
    with pytest.raises(ValueError, match="either NDArrays or Symbols"):
        block([one, mx.sym.var("x")])
    with pytest.raises(ValueError, match="one context"):
        block([one, one.copyto(mx.cpu(1))])


def test_new_arrays_follow_the_input_context():
    block = nn.HybridLambda(lambda F, x: F.ones((1,)))
    assert block(nd.ones((1,), ctx=mx.cpu(1))).context == mx.cpu(1)


def test_hooks():
    block, calls = nn.Activation("relu"), []
    block.register_forward_pre_hook(lambda _, inputs: calls.append(inputs[0].asscalar()))
    with block.register_forward_hook(lambda _, __, output: calls.append(output.asscalar())):
        block(nd.array([-1]))
    block(nd.array([-2]))
    assert calls == [-1, 0, -2]


@pytest.mark.parametrize("monitor_all", [False, True])
def test_operator_hooks_see_a_graph_that_has_already_run(monitor_all):
    net, seen = nn.Sequential(), {}
    net.add(nn.Activation("relu", prefix="act_"))
    net[0].hybridize()
    net(nd.array([1, 1]))
    net.register_op_hook(
        lambda name, operator, array: seen.update({name: (operator, array.asnumpy().tolist())}),
        monitor_all,
    )
    net(nd.array([-1, 2]))
    assert seen.pop(b"act_fwd_output") == (b"Activation", [0, 2])
    assert seen == ({b"act_fwd_input0": (b"Activation", [-1, 2])} if monitor_all else {})


def test_summary(capsys):
    net = Twice(ready_network())
    net.summary(batch())
    printed = capsys.readouterr().out
    assert "Total params: 70" in printed
    assert "Unique parameters in model: 35" in printed
    assert not net._forward_hooks


def test_blocks_in_a_plain_list_are_reported():
    block = gluon.Block()
    block.layers = [nn.Dense(1)]
    with pytest.warns(UserWarning, match="Block.layers"):
        block.collect_params()


def test_parameter_files_do_not_depend_on_the_prefix(tmp_path):
    net, other = ready_network(), network("other_")
    net.save_parameters(tmp_path / "net.params")
    other.load_parameters(tmp_path / "net.params")
    assert_same_output(net, other)


def test_deduplicated_file(tmp_path):
    def tied():
        first = nn.Dense(4, in_units=4)
        net = nn.Sequential()
        net.add(first, nn.Dense(4, params=first.params))
        return net

    net, other = tied(), tied()
    net.initialize()
    net.save_parameters(tmp_path / "net.params", deduplicate=True)
    assert len(nd.load(str(tmp_path / "net.params"))) == 2
    other.load_parameters(tmp_path / "net.params")
    assert_same_output(net, other)


def test_a_block_called_twice_exports_and_imports(tmp_path):
    net = Twice(ready_network())
    with pytest.raises(RuntimeError, match="hybridize"):
        net.export(tmp_path / "net")
    net.hybridize()
    net(batch())
    net.export(tmp_path / "net", epoch=3)
    params = tmp_path / "net-0003.params"
    assert "aux:net_batchnorm0_running_var" in nd.load(str(params))
    assert_same_output(net, gluon.SymbolBlock.imports(tmp_path / "net-symbol.json", "data", params))


def test_a_symbol_block_trains_inside_another_block():
    net, data = ready_network()[:1], mx.sym.var("data")
    wrapped = Twice(gluon.SymbolBlock(net(data), data, params=net[0].params))
    wrapped.hybridize()
    gradients = []
    for block in (Twice(net), wrapped):
        net[0].weight.zero_grad()
        with autograd.record():
            y = block(batch())
        y.backward()
        gradients.append(net[0].weight.grad().asnumpy())
    assert_allclose(*gradients, rtol=1e-4, atol=1e-5)


def test_a_symbol_block_refuses_sparse_variables():
    data = mx.sym.var("data")
    with pytest.raises(AssertionError, match="table"):
        gluon.SymbolBlock(data * mx.sym.var("table", attr={"__storage_type__": "1"}), data)


def test_save_load_and_pickle(tmp_path):
    net, other = ready_network(), network("other_")
    net.hybridize()
    net(batch())
    net.save(tmp_path / "net")
    other.load(tmp_path / "net")
    assert other._active
    assert_same_output(net, other)
    assert_same_output(net, pickle.loads(pickle.dumps(net)))
    with pytest.raises(ValueError, match="dense0"):
        nn.Dense(1).load(tmp_path / "net")


@pytest.mark.parametrize(
    ("name", "count", "last_convolution"),
    [("resnet18_v1", 102, "r_stage4_conv4_weight"), ("ResNet50_v2", 259, "r_stage4_conv9_weight")],
)
def test_resnet_parameter_names(name, count, last_convolution):
    net = vision.get_model(name, prefix="r_")
    assert len(net.collect_params().keys()) == count
    assert list(net.collect_params(".*conv"))[-1] == last_convolution


@pytest.mark.parametrize(
    ("kind", "unit"),
    [(vision.ResNetV1, vision.BottleneckV1), (vision.ResNetV2, vision.BasicBlockV2)],
)
def test_small_resnet_runs(kind, unit):
    net = kind(unit, [1, 2], [8, 8, 16], classes=3)
    net.initialize()
    net.hybridize()
    assert net(nd.ones((2, 3, 16, 16))).shape == (2, 3)


def test_pretrained_weights_come_from_root(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"resnet18_v1-a0666292\.params"):
        vision.resnet18_v1(pretrained=True, root=tmp_path)
    net = vision.resnet18_v1(classes=2)
    net.infer_shape(nd.ones((1, 3, 32, 32)))
    net.initialize("ones")
    net.save_parameters(tmp_path / "resnet18_v1-a0666292.params")
    loaded = vision.resnet18_v1(pretrained=True, root=tmp_path, classes=2)
    assert_array_equal(loaded.output.weight.data().asnumpy(), np.ones((2, 512)))


def test_load_finds_children_whose_keys_are_automatic_names(tmp_path):
    def build():
        net = nn.Sequential()
        for layer in (nn.Dense(3), nn.Dense(2)):
            net.register_child(layer, layer.name)
        return net

    saved, loaded, x = build(), build(), nd.ones((1, 4))
    saved.initialize()
    expected = saved(x).asnumpy()
    saved.save(tmp_path / "net")
    loaded.load(tmp_path / "net")
    assert (loaded(x).asnumpy() == expected).all()
