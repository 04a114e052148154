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


def test_gradients_are_summed_over_contexts():
    param = weight(ctx=TWO_CPUS)
    param.lr_mult = 0.5
    trainer = gluon.Trainer([param], "sgd", {"learning_rate": 1})
    give_gradients(param, 3, 5)
    trainer.step(2)
    assert values(param) == [-2, -2]

    give_gradients(param, 4)
    trainer.step(1, ignore_stale_grad=True)
    assert values(param) == [-4, -4]

    give_gradients(param, 1, 1)
    trainer.allreduce_grads()
    assert [grad.asscalar() for grad in param.list_grad()] == [2, 2]
    trainer.update(1)
    assert values(param) == [-5, -5]


def test_each_context_counts_its_own_steps():
    single, double = weight(), weight(ctx=TWO_CPUS)
    for param, gradients in ((single, [3]), (double, [1, 2])):
        trainer = gluon.Trainer([param], "adam")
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


@pytest.mark.parametrize("option", [{"kvstore": "dist_sync"}, {"compression_params": {"a": 1}}])
def test_distributed_options_are_refused(option):
    with pytest.raises(NotImplementedError, match=next(iter(option))):
        gluon.Trainer([weight()], "sgd", **option)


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
