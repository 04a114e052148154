"""Symbolic training, as both libraries do it."""

import os
from unittest import mock

import mxnet as mx
import numpy as np

OPTIMIZERS = {
    "sgd": {"learning_rate": 0.1, "momentum": 0.9, "wd": 0.01},
    "adam": {"learning_rate": 0.01, "wd": 0.01},
}


def _network():
    weight = mx.sym.var("conv_weight", lr_mult=0.5, wd_mult=2)
    net = mx.sym.Convolution(mx.sym.var("data"), weight, kernel=(3, 3), num_filter=4, no_bias=True)
    net = mx.sym.tanh(mx.sym.BatchNorm(net, fix_gamma=False, name="norm"))
    net = mx.sym.FullyConnected(net, num_hidden=3, name="scores")
    return mx.sym.SoftmaxOutput(net, name="softmax")


def _images(shuffle=False):
    data = np.random.RandomState(0).normal(size=(22, 2, 5, 5))
    return mx.io.NDArrayIter(data, np.arange(22) % 3, 8, shuffle=shuffle)


class _Repeatable(mx.init.Initializer):
    """Draws from NumPy, since the libraries' own generators differ."""

    def _init_weight(self, name, array):
        array[:] = np.random.RandomState(len(name)).uniform(-0.3, 0.3, array.shape)


def _as_numpy(args, aux):
    return {name: array.asnumpy() for name, array in {**args, **aux}.items()}


def train(prefix, first, last, optimizer, loads, kvstore, on_store, shuffle=False):
    """Trains from the checkpoint `first`, or from the start, and saves each epoch."""
    options = {"context": [mx.cpu(i) for i in range(len(loads))], "work_load_list": loads}
    if first:
        module = mx.mod.Module.load(prefix, first, load_optimizer_states=True, **options)
    else:
        module = mx.mod.Module(_network(), **options)
    np.random.seed(0)
    settings = dict(OPTIMIZERS[optimizer], begin_num_update=3 * first)
    with mock.patch.dict(os.environ, MXNET_UPDATE_ON_KVSTORE=str(int(on_store))):
        module.fit(
            _images(shuffle),
            epoch_end_callback=mx.callback.module_checkpoint(module, prefix, 1, True),
            kvstore=kvstore,
            optimizer=optimizer,
            optimizer_params=settings,
            initializer=_Repeatable(),
            begin_epoch=first,
            num_epoch=last,
        )
    loss = np.array([module.score(_images(), "ce")[0][1]])
    results = {"predictions": module.predict(_images()).asnumpy(), "loss": loss}
    return {**_as_numpy(*module.get_params()), **results}


def train_feed_forward(epoch_size):
    options = dict(OPTIMIZERS["sgd"], initializer=_Repeatable(), epoch_size=epoch_size)
    model = mx.model.FeedForward(_network(), [mx.cpu(0), mx.cpu(1)], 3, **options)
    model.fit(_images())
    return {**_as_numpy(model.arg_params, model.aux_params), "outputs": model.predict(_images())}


def _sym_gen(length):
    steps = mx.sym.split(mx.sym.var("data"), num_outputs=length, squeeze_axis=True)
    # 1.9.1 cannot load its own checkpoint of buckets if a layer with parameters is unnamed.
    net = mx.sym.FullyConnected(mx.sym.add_n(*steps), num_hidden=3, name="scores")
    return mx.sym.SoftmaxOutput(net, name="softmax"), ["data"], ["softmax_label"]


def train_buckets(prefix, first):
    """Takes some steps from the checkpoint `first`, or from the start, and saves the next one."""
    labels = [("softmax_label", (3,))]
    if first:
        module = mx.mod.BucketingModule.load(prefix, first, _sym_gen, 4)
    else:
        module = mx.mod.BucketingModule(_sym_gen, 4)
    module.bind([("data", (3, 4, 5))], labels)
    if not first:
        module.init_params(_Repeatable())
    module.init_optimizer(optimizer_params=OPTIMIZERS["sgd"])
    for length in (2, 4, 3, 2):
        data = mx.nd.array(np.random.RandomState(length).normal(size=(3, length, 5)))
        shapes = [("data", data.shape)], labels
        module.forward_backward(
            mx.io.DataBatch([data], [mx.nd.arange(3)], 0, None, length, *shapes)
        )
        module.update()
    module.save_checkpoint(prefix, first + 1)
    return _as_numpy(*module.get_params())


def epochs(count, size, ending, shuffle):
    np.random.seed(0)
    iterator = mx.io.NDArrayIter(np.arange(count), None, size, shuffle, ending)
    seen = []
    for _ in range(5):
        seen.append([(batch.data[0].asnumpy().tolist(), int(batch.pad)) for batch in iterator])
        iterator.reset()
    return seen
