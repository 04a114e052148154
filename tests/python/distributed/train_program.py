"""train_program.py FOLDER [WAY]...: trains in each way, and saves this worker's weights.

However many workers there are, their batches together are the same. Each starts from other weights.
"""

import json
import sys
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd

STEPS, BATCH, WIDTH = 6, 16, 64
SGD = {"learning_rate": 0.1, "momentum": 0.9, "wd": 0.01}
CPUS = [mx.cpu(0), mx.cpu(1)]


def batches(store):
    rng = np.random.default_rng(0)
    for _ in range(STEPS):
        x, y = rng.normal(size=(BATCH, 10)), rng.integers(0, 3, BATCH)
        yield (nd.array(np.split(each, store.num_workers)[store.rank]) for each in (x, y))


class Net(gluon.HybridBlock):
    """Its middle layer is used twice, so that gradient is finished only at its first use."""

    def __init__(self):
        super().__init__(prefix="net_")
        with self.name_scope():
            self.first, self.middle = (gluon.nn.Dense(WIDTH, activation="tanh") for _ in range(2))
            self.last = gluon.nn.Dense(3)

    def hybrid_forward(self, F, x):
        return self.last(self.middle(self.middle(self.first(x))))


def with_trainer(store, hybrid=None, contexts=CPUS[:1], clip=False, halves=False, **options):
    net = Net()
    net.initialize(mx.init.Xavier(), contexts)
    if hybrid:
        (net if hybrid == "whole" else net.middle).hybridize()
    net(nd.zeros((1, 10)))
    params = net.collect_params()
    params.setattr("grad_req", "add" if halves else "write")
    trainer = gluon.Trainer(params, "sgd", SGD, kvstore=store, **options)
    trainer._prepare()  # as in MXNet, the first step would otherwise see each worker's own weights
    loss = gluon.loss.SoftmaxCrossEntropyLoss()
    for step, (x, y) in enumerate(batches(store)):
        places = contexts * 2 if halves else contexts
        for part, labels in zip(
            *(gluon.utils.split_and_load(v, places) for v in (x, y)), strict=True
        ):
            with autograd.record():
                value = loss(net(part), labels)
            value.backward()
        if clip and step == 3:  # linear, so that it does not matter who holds which samples
            net.last.weight.grad()[:] *= 0.25
        trainer.step(BATCH)
        if halves:
            params.zero_grad()
    return {name: param.data(contexts[-1]) for name, param in params.items()}


def classifier():
    hidden = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=WIDTH, name="a")
    hidden = mx.sym.FullyConnected(hidden.tanh(), num_hidden=WIDTH, name="b")
    scores = mx.sym.FullyConnected(hidden.tanh(), num_hidden=3, name="c")
    return mx.sym.SoftmaxOutput(scores, name="softmax")


def iterator(store):
    x, y = (nd.concat(*each, dim=0) for each in zip(*batches(store), strict=True))
    return mx.io.NDArrayIter(x, y, BATCH // store.num_workers)


def with_module(store, contexts=CPUS[:1]):
    module = mx.mod.Module(classifier(), context=contexts)
    module.fit(
        iterator(store),
        kvstore=store,
        optimizer_params=SGD,
        initializer=mx.init.Xavier(),
        num_epoch=2,
    )
    return module.get_params()[0]


def with_feed_forward(store):
    model = mx.model.FeedForward(classifier(), num_epoch=1, initializer=mx.init.Xavier(), **SGD)
    model.fit(iterator(store), kvstore=store)
    return model.arg_params


def with_embedding(store, layer, **options):
    net = gluon.nn.Sequential(prefix="net_")
    with net.name_scope():
        net.add(layer(100_000, 4, **options), gluon.nn.Dense(3, in_units=40))
    net.initialize(mx.init.Xavier())
    trainer = gluon.Trainer(net.collect_params(), "sgd", SGD, kvstore=store)
    trainer._prepare()
    for x, y in batches(store):
        with autograd.record():
            loss = gluon.loss.SoftmaxCrossEntropyLoss()(net((x * 20).abs().floor()), y)
        loss.backward()
        trainer.step(BATCH)
    return {name: param._reduce() for name, param in net.collect_params().items()}


WAYS = {
    "sparse_gradient": lambda store: with_embedding(store, gluon.nn.Embedding, sparse_grad=True),
    "sparse_weight": lambda store: with_embedding(store, gluon.contrib.nn.SparseEmbedding),
    "imperative": with_trainer,
    "hybridized": lambda store: with_trainer(store, "whole"),
    "shared_block": lambda store: with_trainer(store, "middle", update_on_kvstore=False),
    "two_contexts": lambda store: with_trainer(store, "whole", CPUS),
    "changed": lambda store: with_trainer(store, "whole", clip=True),
    "accumulated": lambda store: with_trainer(store, halves=True),
    "module": with_module,
    "module_on_two": lambda store: with_module(store, CPUS),
    "feed_forward": with_feed_forward,
}

if __name__ == "__main__":
    for way in sys.argv[2:] or WAYS:
        store = mx.kv.create("dist_sync")
        mx.random.seed(store.rank)
        np.random.seed(store.rank)
        weights = {name: value.asnumpy() for name, value in WAYS[way](store).items()}
        stem = Path(sys.argv[1], f"{way}-{store.rank}")
        np.savez(stem, **weights)
        stem.with_suffix(".json").write_text(json.dumps(store.traffic))
