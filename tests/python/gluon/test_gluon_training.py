import copy
import hashlib

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon, nd
from mxnet.gluon import nn, utils
from numpy.testing import assert_allclose

TWO_CPUS = [mx.cpu(0), mx.cpu(1)]


def weight(name="w", ctx=None):
    param = gluon.Parameter(name, shape=(1,), init="zeros")
    param.initialize(ctx=ctx)
    return param


def give_gradients(param, *gradients):
    for array, gradient in zip(param.list_data(), gradients, strict=False):
        with autograd.record():
            y = array * gradient
        y.backward()


def values(param):
    return [array.asscalar() for array in param.list_data()]


def test_a_hybridized_network_learns():
    x = nd.array(np.random.default_rng(0).normal(size=(16, 3)))
    y = nd.dot(x, nd.array([[1], [-2], [3]])) + 4
    net, l2 = nn.Dense(1), gluon.loss.L2Loss()
    net.initialize()
    net.hybridize()
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.5})
    for _ in range(100):
        with autograd.record():
            loss = l2(net(x), y)
        loss.backward()
        trainer.step(16)
    assert_allclose(net.weight.data().asnumpy(), [[1, -2, 3]], atol=1e-3)


@pytest.mark.parametrize("on_store", [None, False])
@pytest.mark.parametrize("store", ["local", "device", "teststore"])
def test_gradients_are_summed_over_contexts(store, on_store):
    param = weight(ctx=TWO_CPUS)
    param.lr_mult = 0.5
    trainer = gluon.Trainer([param], "sgd", {"learning_rate": 1}, store, None, on_store)
    give_gradients(param, 3, 5)
    trainer.step(2)
    assert values(param) == [-2, -2]
    assert trainer._kvstore.type == store
    assert trainer._update_on_kvstore == (on_store is None and store != "teststore")

    give_gradients(param, 4)
    with pytest.raises(UserWarning, match=r"cpu\(1\)"):
        gluon.Trainer([param], "sgd").step(1)
    trainer.step(1, ignore_stale_grad=True)
    assert values(param) == [-4, -4]


def test_a_step_in_two_halves_needs_the_optimizer_outside_the_store(monkeypatch):
    param = weight(ctx=TWO_CPUS)
    give_gradients(param, 1, 2)
    with pytest.raises(AssertionError, match="update_on_kvstore=False"):
        gluon.Trainer([param], "sgd").allreduce_grads()
    monkeypatch.setenv("MXNET_UPDATE_ON_KVSTORE", "0")
    trainer = gluon.Trainer([param], "sgd", {"learning_rate": 1})
    trainer.allreduce_grads()
    assert [grad.asscalar() for grad in param.list_grad()] == [3, 3]
    trainer.update(1)
    assert values(param) == [-3, -3]


def test_without_a_store_each_context_learns_alone():
    param = weight(ctx=TWO_CPUS)
    optimizer = mx.optimizer.SGD(learning_rate=1, rescale_grad=2)
    trainer = gluon.Trainer([param], optimizer, kvstore=None)
    give_gradients(param, 3, 5)
    trainer.step(1)
    give_gradients(param, 1)
    trainer.step(1, ignore_stale_grad=True)
    assert values(param) == [-8, -10]


@pytest.mark.parametrize(
    "restart",
    [
        lambda param: param.set_data(nd.zeros(1)),
        lambda param: param.initialize(ctx=TWO_CPUS, force_reinit=True),
    ],
)
def test_a_new_value_reaches_the_store_and_keeps_the_momentum(restart):
    param = weight(ctx=TWO_CPUS)
    trainer = gluon.Trainer([param], "sgd", {"learning_rate": 1, "momentum": 0.5})
    give_gradients(param, 4, 4)
    trainer.step(1)
    restart(param)
    give_gradients(param, 1, 1)
    trainer.step(1)
    assert values(param) == [-6, -6]
    assert copy.deepcopy(param)._trainer is None


@pytest.mark.parametrize("on_store", [True, False])
def test_states_from_one_context_resume_on_two(on_store, tmp_path):
    single, double = weight(), weight(ctx=TWO_CPUS)
    first, second = (
        gluon.Trainer([single], "adam"),
        gluon.Trainer([double], "sgd", None, "device", None, on_store),
    )
    give_gradients(single, 5)
    first.step(1)
    first.save_states(tmp_path / "states")
    second.load_states(tmp_path / "states")
    double.set_data(single.data())
    for trainer, param, gradients in ((first, single, [3]), (second, double, [1, 2])):
        give_gradients(param, *gradients)
        trainer.step(1)
    assert values(double) == values(single) * 2


def test_each_context_counts_its_own_steps():
    single, double = weight(), weight(ctx=TWO_CPUS)
    for param, gradients in ((single, [3]), (double, [1, 2])):
        trainer = gluon.Trainer([param], "adam", update_on_kvstore=False)
        for _ in range(3):
            give_gradients(param, *gradients)
            trainer.step(1)
    assert values(double) == values(single) * 2


def test_a_stale_gradient_stops_the_whole_step():
    used, unused = weight("a"), weight("b")
    trainer = gluon.Trainer([used, unused], "sgd", {"learning_rate": 1})
    give_gradients(used, 1)
    with pytest.raises(UserWarning, match="'b'"):
        trainer.step(1)
    assert values(used) == [0]
    for _ in range(2):
        trainer.step(1, ignore_stale_grad=True)
    assert values(used) == [-1]


def test_training_resumes_from_saved_states(tmp_path):
    param = weight()
    first = gluon.Trainer([param], "sgd", {"learning_rate": 1, "momentum": 0.5})
    give_gradients(param, 4)
    first.step(1)
    first.save_states(tmp_path / "states")
    second = gluon.Trainer([param], "sgd")
    second.load_states(tmp_path / "states")
    give_gradients(param, 1)
    second.step(1)
    assert (second.learning_rate, values(param)) == (1, [-7])


def test_compression_holds_back_what_is_under_the_threshold():
    param = gluon.Parameter("w", shape=(2,), init="zeros")
    param.initialize(ctx=TWO_CPUS)
    compression = {"type": "2bit", "threshold": 2}
    trainer = gluon.Trainer([param], "sgd", {"learning_rate": 1}, compression_params=compression)
    for expected in ([0, 4], [-4, 8]):
        for data in param.list_data():
            with mx.autograd.record():
                product = data * mx.nd.array([1.5, -5], data.context)
            product.backward()
        trainer.step(1)
        assert param.list_data()[1].asnumpy().tolist() == expected


def test_split_and_load():
    parts = utils.split_and_load(np.arange(5), TWO_CPUS, even_split=False)
    assert [part.asnumpy().tolist() for part in parts] == [[0, 1, 2], [3, 4]]
    assert [part.context for part in parts] == TWO_CPUS
    with pytest.raises(ValueError, match="even_split"):
        utils.split_and_load(np.arange(5), TWO_CPUS)


def test_clip_global_norm():
    arrays = [nd.array([300], dtype="float16"), nd.array([400], ctx=mx.cpu(1))]
    assert utils.clip_global_norm(arrays, 1000) == 500
    assert utils.clip_global_norm(arrays, 125, check_isfinite=False).asscalar() == 500
    assert [array.asscalar() for array in arrays] == [75, 100]
    with pytest.warns(UserWarning, match="nan or inf"):
        utils.clip_global_norm([nd.array([np.inf])], 1)


def test_a_download_replaces_a_file_only_when_it_is_right(tmp_path):
    source, target = tmp_path / "source", tmp_path / "folder" / "source"
    source.write_bytes(b"new")
    target.parent.mkdir()
    target.write_bytes(b"old")
    with pytest.raises(UserWarning, match="SHA-1"):
        utils.download(source.as_uri(), target, sha1_hash="0" * 40, retries=1)
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"old"]
    utils.download(source.as_uri(), target.parent, sha1_hash=hashlib.sha1(b"new").hexdigest())
    assert target.read_bytes() == b"new"
