"""Plans on a GPU: fused maps, replayed recordings, batched updates, and graphs over devices."""

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import GPU, counting, needs_simulator, needs_two_gpus, on_gpu
from mxnet import autograd, gluon
from mxnet.gluon import nn

STATIC = {"static_alloc": True, "static_shape": True}


def values_and_gradients(function, inputs, ctx, dtype="float32"):
    arrays = [mx.nd.array(each, ctx, dtype) for each in inputs]
    for array in arrays:
        array.attach_grad()
    with autograd.record():
        outputs = function(*arrays)
    outputs = outputs if isinstance(outputs, list) else [outputs]
    autograd.backward(outputs)
    return [each.asnumpy() for each in (*outputs, *(array.grad for array in arrays))]


def long_chain(a, b):
    for step in range(20):
        a = a * 0.9 + (b if step % 7 == 0 else step)
    return [a]


def many_operands(a, b):
    return [sum(a.slice_axis(0, 0, 6) * k for k in range(7)) * b, *(b + k for k in range(13))]


def through_a_view(a, b):
    product = a * b
    return [(product.reshape((-1,)) + 1).reshape((6, 8)) * product, product]


def with_casts(a, b):
    return [(a.astype("float16") * 3).astype("float32") - b * b]


@pytest.mark.parametrize("make", [long_chain, many_operands, through_a_view, with_casts])
def test_fused_maps_give_what_the_steps_give(make):
    graph = mx.nd.CachedOp(mx.sym.Group(make(mx.sym.var("a"), mx.sym.var("b"))))
    inputs = np.random.uniform(-1, 1, (2, 6, 8))
    fused, plain = (values_and_gradients(graph, inputs, ctx) for ctx in (GPU, mx.cpu()))
    for actual, expected in zip(fused, plain, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


@needs_simulator
def test_a_chain_is_one_launch():
    x, bias = mx.sym.var("x"), mx.sym.var("bias")
    graph = mx.nd.CachedOp(mx.sym.tanh(mx.sym.broadcast_add(x * 2, bias)).astype("float16"))
    arrays = on_gpu([[0, 1], [2, 3]]), on_gpu([1, -1])
    with counting() as counts:
        result = graph(*arrays)
    assert counts["launches"] == 1
    np.testing.assert_allclose(result.asnumpy(), np.tanh([[1, 1], [5, 5]]), rtol=1e-3)


class Scaled(gluon.HybridBlock):
    """Has a parameter, statistics that are updated in place, and a random step in the middle."""

    def __init__(self):
        super().__init__()
        self.scale = self.params.get("scale", shape=(1, 4), init="ones")
        self.norm, self.drop = nn.BatchNorm(in_channels=4), nn.Dropout(0.25)

    def hybrid_forward(self, F, x, scale):
        return self.drop(self.norm(F.broadcast_mul(x, scale).tanh())).square().sum(axis=1).sqrt()


def train(ctx, flags, steps=8, calls=1):
    """Keeps every output, so that a replay which overwrote one would show."""
    net = Scaled()
    net.initialize(ctx=ctx)
    net.hybridize(**flags)
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.01, "momentum": 0.9})
    mx.random.seed(1, ctx)
    rng, outputs = np.random.default_rng(0), []
    for step in range(steps):
        with autograd.record():
            outputs += [net(mx.nd.array(rng.normal(size=(5, 4)), ctx)) for _ in range(calls)]
            loss = sum((each + 1).square() for each in outputs[-calls:])
        if step == steps - 2:
            loss.backward(retain_graph=True)
        loss.backward()
        trainer.step(5)
    return [
        each.asnumpy() for each in (*outputs, *(p.data() for p in net.collect_params().values()))
    ]


@pytest.mark.parametrize("calls", [1, 2, 6])
def test_replayed_training_gives_what_plain_training_gives(calls):
    for replayed, plain in zip(
        train(GPU, STATIC, calls=calls), train(GPU, {}, calls=calls), strict=True
    ):
        np.testing.assert_array_equal(replayed, plain)


@needs_simulator
def test_a_static_graph_is_replayed_without_launching_its_kernels():
    x = mx.sym.var("x")
    graph = mx.nd.CachedOp(mx.sym.broadcast_sub(x, x.max(axis=0)).sum(axis=1), STATIC.items())
    held = []
    for step in range(6):
        if step == 3:
            GPU.empty_cache()
        held.append(on_gpu(np.arange(6000).reshape(3000, 2) * step))
        held.append(graph(held[-1]))
    held += [graph(held[0]) for _ in range(3)]
    with counting() as counts:
        result = graph(held[2])
    assert (counts["launches"], counts["graph_launches"]) == (0, 1)
    assert result.asnumpy().tolist() == held[3].asnumpy().tolist() == [*range(-11996, 1, 4)]
    assert [each[0].asscalar() for each in held[1:12:2]] == [-11996 * k for k in range(6)]


@pytest.mark.parametrize("name", ["sgd", "adam"])
def test_updates_of_many_weights_match_the_cpu(name):
    def update(ctx):
        weights = [mx.nd.arange(1 + 37 * k, ctx=ctx) for k in range(30)]
        gradients = [weight * 0.5 + 1 for weight in weights]
        updater = mx.optimizer.get_updater(mx.optimizer.create(name, learning_rate=0.1))
        for index in [*range(30), 3, 3, 4, 3]:
            updater(index, gradients[index], weights[index])
        return np.concatenate([weight.asnumpy() for weight in weights])

    np.testing.assert_allclose(update(GPU), update(mx.cpu()), rtol=1e-6)


@needs_simulator
def test_updates_of_many_weights_share_launches():
    weights = [on_gpu(np.ones(k + 1)) for k in range(30)]
    gradients = [on_gpu(np.ones(k + 1)) for k in range(30)]
    with counting() as counts:
        for k, (weight, gradient) in enumerate(zip(weights, gradients, strict=True)):
            mx.nd.sgd_update(weight, gradient, lr=k, out=weight)
        mx.nd.waitall()
    assert counts["launches"] == 2
    assert [weight.asnumpy().mean() for weight in weights] == [1 - k for k in range(30)]


def test_a_node_s_own_device_gives_way_to_the_graph_s():
    graph = mx.sym.var("x") + mx.sym.ones(2, ctx=mx.cpu())
    assert graph.bind(GPU, [on_gpu([1, 2])]).forward()[0].asnumpy().tolist() == [2, 3]


@needs_two_gpus
def test_groups_put_one_graph_on_several_devices():
    with mx.AttrScope(ctx_group="first"):
        product = mx.sym.var("a") * mx.sym.var("b")
    with mx.AttrScope(ctx_group="second"):
        total = product + mx.sym.var("c")
    with mx.AttrScope(ctx_group="third"):
        result = total.square()
    places = {"first": mx.gpu(0), "second": mx.cpu(), "third": mx.gpu(1)}
    executor = result.simple_bind(mx.cpu(), group2ctx=places, a=(1,))
    assert [each.context for each in executor.arg_arrays] == [mx.gpu(0), mx.gpu(0), mx.cpu()]
    (output,) = executor.forward(is_train=True, a=np.array([2]), b=np.array([3]), c=np.array([1]))
    executor.backward(mx.nd.ones(1))
    assert (output.context, output.asscalar()) == (mx.gpu(1), 49)
    assert [each.asscalar() for each in executor.grad_arrays] == [42, 28, 14]
