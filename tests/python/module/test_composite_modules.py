"""Modules that are made of other modules, or of Python."""

import mxnet as mx
import numpy as np
import pytest
from module_networks import CPUS, assert_same_values, batches, ready, step, values

SETTINGS = {"learning_rate": 0.1, "momentum": 0.9}


def sym_gen(length):
    """Short sequences skip the first layer, so their parameters have other positions."""
    pooled = mx.sym.mean(mx.sym.var("data"), axis=1)
    if length > 2:
        pooled = mx.sym.FullyConnected(pooled, num_hidden=3, name="long")
    scores = mx.sym.FullyConnected(pooled, num_hidden=2)
    return mx.sym.SoftmaxOutput(scores, name="softmax"), ["data"], ["softmax_label"]


def sequences(length):
    data = mx.nd.array(np.random.default_rng(length).normal(size=(4, length, 3)))
    shapes = {"provide_data": [("data", data.shape)], "provide_label": [("softmax_label", (4,))]}
    return mx.io.DataBatch([data], [mx.nd.array([0, 1, 1, 0])], bucket_key=length, **shapes)


def buckets(**options):
    module = mx.mod.BucketingModule(sym_gen, 5, **options)
    module.bind(sequences(5).provide_data, sequences(5).provide_label)
    mx.random.seed(1)
    module.init_params(mx.init.Xavier())
    return module


@pytest.mark.parametrize(("contexts", "on_store"), [(1, "1"), (2, "1"), (2, "0")])
def test_buckets_share_parameters_and_momenta(contexts, on_store, monkeypatch):
    monkeypatch.setenv("MXNET_UPDATE_ON_KVSTORE", on_store)
    module = buckets(context=CPUS[:contexts])
    module.init_optimizer(optimizer_params=SETTINGS)
    weights = {name: array.copy() for name, array in module.get_params()[0].items()}
    update = mx.optimizer.get_updater(mx.optimizer.SGD(rescale_grad=1 / 4, **SETTINGS))
    for length in (2, 5, 7, 2, 3):
        batch = sequences(length)
        step(module, batch)
        with mx.name.NameManager():
            symbol = sym_gen(length)[0]
        grads = {n: mx.nd.zeros_like(weights[n]) for n in symbol.list_arguments() if n in weights}
        inputs = {"data": batch.data[0], "softmax_label": batch.label[0]}
        executor = symbol.bind(mx.cpu(), weights | inputs, grads)
        executor.forward(is_train=True)
        executor.backward()
        for name, grad in grads.items():
            update(name, grad, weights[name])
    assert_same_values(values(module), {name: each.asnumpy() for name, each in weights.items()})


def test_preparing_a_bucket_keeps_the_current_outputs():
    module = buckets()
    module.forward(sequences(3))
    before = module.get_outputs()[0].asnumpy()
    module.prepare(sequences(2))
    np.testing.assert_array_equal(module.get_outputs()[0].asnumpy(), before)


def test_fixed_parameters_need_not_be_in_every_bucket():
    module = buckets(fixed_param_names=["long_weight"])
    module.init_optimizer()
    before = values(module)
    for length in (2, 3):
        step(module, sequences(length))
    after = values(module)
    assert [name for name in before if (before[name] == after[name]).all()] == ["long_weight"]


def test_buckets_are_saved_and_bound_again(tmp_path):
    module = buckets()
    module.init_optimizer()
    step(module, sequences(2))
    mx.callback.module_checkpoint(module, tmp_path / "net")(0)
    loaded = mx.mod.BucketingModule.load(tmp_path / "net", 1, sym_gen, 5)
    assert list(loaded._buckets) == [5, 2]
    outputs = []
    for each in (module, loaded):
        each.bind(sequences(5).provide_data, for_training=False, force_rebind=True)
        each.forward(sequences(2))
        outputs.append(each.get_outputs()[0].asnumpy())
    np.testing.assert_array_equal(*outputs)


def test_keys_that_cannot_be_saved_write_nothing(tmp_path):
    module = mx.mod.BucketingModule(lambda _: sym_gen(5), "long")
    module.bind(sequences(5).provide_data)
    module.init_params()
    with pytest.raises(ValueError, match="long"):
        module.save_checkpoint(tmp_path / "net", 1)
    assert not list(tmp_path.iterdir())


def layer(name, width):
    return mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=width, name=name)


def softmax_gradient(scores, labels):
    return mx.nd.softmax(scores).asnumpy() - np.eye(3)[labels.asnumpy().astype(int)]


@pytest.mark.parametrize("loss", ["symbol", "python"])
def test_a_chain_learns_what_the_whole_network_does(loss):
    chain = mx.mod.SequentialModule()
    chain.add(mx.mod.Module(mx.sym.tanh(layer("hidden", 5)), label_names=None, context=CPUS[:2]))
    chain.add(mx.mod.Module(layer("scores", 3), label_names=None), auto_wiring=True)
    if loss == "python":
        last = mx.mod.PythonLossModule(grad_func=softmax_gradient)
    else:
        last = mx.mod.Module(mx.sym.SoftmaxOutput(mx.sym.var("data"), name="softmax"))
    chain.add(last, take_labels=True, auto_wiring=True)
    whole = ready()
    chain.fit(batches(), num_epoch=2, optimizer_params=SETTINGS, arg_params=whole.get_params()[0])
    with pytest.warns(UserWarning, match="force_init"):
        whole.fit(batches(), num_epoch=2, optimizer_params=SETTINGS)
    assert_same_values(values(chain), values(whole))
    assert chain.score(batches(4), "acc") == whole.score(batches(4), "acc")


def test_a_chain_refuses_repeated_parameters_and_unknown_options():
    chain = mx.mod.SequentialModule()
    for _ in range(2):
        chain.add(mx.mod.Module(layer("same", 4), label_names=None), auto_wiring=True)
    chain.bind([("data", (2, 4))])
    with pytest.raises(AssertionError, match="same_weight"):
        chain.init_params()
    with pytest.raises(AssertionError, match="take_label'"):
        chain.add(mx.mod.PythonLossModule(), take_label=True)
