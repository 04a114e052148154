"""The fit, score and predict loops in C do what the same steps do in Python."""

import c_train
import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

BATCH = 10
OPTIONS = {"learning_rate": 0.1, "momentum": 0.9, "wd": 0.05}


def network(batch_norm=False):
    weight = mx.sym.var("hidden_weight", lr_mult=0.5, wd_mult=3)
    net = mx.sym.FullyConnected(mx.sym.var("data"), weight, num_hidden=6, name="hidden")
    if batch_norm:
        net = mx.sym.BatchNorm(net, fix_gamma=False, name="norm")
    net = mx.sym.FullyConnected(mx.sym.tanh(net), num_hidden=3, name="scores")
    return mx.sym.SoftmaxOutput(net, name="softmax")


@pytest.fixture
def samples():
    data = np.random.normal(size=(30, 4)).astype(np.float32)
    return data, data[:, :3].argmax(axis=1)


def bound(symbol, size=BATCH):
    """An executor with random parameters."""
    executor = symbol.simple_bind(mx.cpu(), data=(size, 4))
    for array in params_of(executor).values():
        array[:] = np.random.uniform(0.1, 1, array.shape)
    return executor


def params_of(executor):
    inputs = "data", "softmax_label"
    args = {f"arg:{name}": array for name, array in executor.arg_dict.items() if name not in inputs}
    return args | {f"aux:{name}": array for name, array in executor.aux_dict.items()}


def model_like(symbol, executor, **options):
    model = c_train.Model(symbol, **options)
    model.set_params(params_of(executor))
    return model


def fit_in_python(symbol, executor, samples, name, options, fixed=()):
    names = [each[4:] for each in params_of(executor) if each.startswith("arg:")]
    owners = {"sym": symbol, "param_idx2name": dict(enumerate(names))}
    update = mx.optimizer.get_updater(
        mx.optimizer.create(name, rescale_grad=1 / BATCH, **owners, **options)
    )
    for begin in [*range(0, 30, BATCH)] * 2:
        data, label = (part[begin : begin + BATCH] for part in samples)
        executor.forward(is_train=True, data=data, softmax_label=label)
        executor.backward()
        for index, each in enumerate(names):
            if each not in fixed:
                update(index, executor.grad_dict[each], executor.arg_dict[each])


def check_params(model, executor):
    actual, expected = model.get("params"), params_of(executor)
    assert list(actual) == list(expected)
    for name, value in expected.items():
        assert_allclose(actual[name], value.asnumpy(), atol=1e-5, err_msg=name)


@pytest.mark.parametrize("name", ["sgd", "lars"])
def test_fit(samples, name):
    symbol = network(batch_norm=True)
    executor = bound(symbol)
    model = model_like(symbol, executor, fixed_param_names="scores_bias")
    batches = c_train.Batches(samples, batch_size=BATCH)
    model.fit(batches, c_train.Optimizer(name, **OPTIONS), num_epoch=2)
    fit_in_python(symbol, executor, samples, name, OPTIONS, fixed=["scores_bias"])
    check_params(model, executor)


@pytest.mark.parametrize("kvstore", ["local", "device"])
@pytest.mark.parametrize("devices", [2, 3, 12])
def test_several_contexts_train_as_one(samples, devices, kvstore):
    symbol = network()
    executor = bound(symbol)
    context = ",".join(f"cpu({i})" for i in range(devices))
    model = model_like(symbol, executor, context=context, kvstore=kvstore)
    batches = c_train.Batches(samples, batch_size=BATCH)
    model.fit(batches, c_train.Optimizer("sgd", **OPTIONS), num_epoch=2)
    fit_in_python(symbol, executor, samples, "sgd", OPTIONS)
    check_params(model, executor)


def test_contexts_average_their_moving_means(samples):
    symbol = mx.sym.BatchNorm(mx.sym.var("data"), momentum=0.75, name="norm")
    model = c_train.Model(symbol, context="cpu(0),cpu(1)")
    model.fit(c_train.Batches(samples[:1], batch_size=30), c_train.Optimizer("sgd"), num_epoch=1)
    mean = model.get("params")["aux:norm_moving_mean"]
    assert_allclose(mean, samples[0].mean(axis=0) / 4, atol=1e-6)


@pytest.mark.parametrize("context", ["cpu(0)", "cpu(0),cpu(1),cpu(2)"])
@pytest.mark.parametrize("last", ["pad", "keep"])
@pytest.mark.parametrize("batch_size", [7, 30, 64])
def test_predict_and_score_leave_the_padding_out(samples, batch_size, last, context):
    symbol = network(batch_norm=True)
    executor = bound(symbol, size=30)
    expected = executor.forward(data=samples[0])[0].asnumpy()
    model = model_like(symbol, executor, context=context)
    options = {"batch_size": batch_size, "last_batch_handle": last}
    outputs = model.predict(c_train.Batches(samples[:1], **options))
    assert_allclose(outputs["softmax_output"], expected, atol=1e-6)
    loss = model.score(c_train.Batches(samples, **options), c_train.Metric("ce"))
    assert loss == pytest.approx(-np.log(expected[np.arange(30), samples[1]]).mean(), rel=1e-5)


def test_an_init_attribute_overrides_the_initializer(samples):
    bias = mx.sym.var("fc_bias", init=mx.init.Constant([1, 2]))
    symbol = mx.sym.FullyConnected(mx.sym.var("data"), bias=bias, num_hidden=2, name="fc")
    model = c_train.Model(mx.sym.BatchNorm(symbol, name="norm"))
    still, threes = (
        c_train.Optimizer("sgd", learning_rate=0),
        c_train.Initializer("constant", value=3),
    )
    model.fit(c_train.Batches(samples[:1], batch_size=30), still, initializer=threes, num_epoch=1)
    params = model.get("params")
    assert_array_equal(params["arg:fc_bias"], [1, 2])
    assert_array_equal(params["arg:fc_weight"], np.full((2, 4), 3))
    assert_array_equal(params["arg:norm_gamma"], [1, 1])


def test_training_resumes_from_a_checkpoint(samples, tmp_path):
    batches, prefix = c_train.Batches(samples, batch_size=BATCH), tmp_path / "net"
    first, optimizer = c_train.Model(network(batch_norm=True)), c_train.Optimizer("adam")
    first.fit(batches, optimizer, num_epoch=3, checkpoint=prefix, checkpoint_period=2)
    saved = sorted(path.name for path in tmp_path.iterdir())
    assert saved == ["net-0002.params", "net-0003.params", "net-symbol.json"]
    optimizer.save(tmp_path / "adam")
    first.fit(batches, optimizer, begin_epoch=3, num_epoch=4)

    second, optimizer = c_train.Model(prefix, 3), c_train.Optimizer("adam")
    optimizer.load(tmp_path / "adam")
    second.fit(batches, optimizer, begin_epoch=3, num_epoch=4)
    np.testing.assert_equal(second.get("params"), first.get("params"))
