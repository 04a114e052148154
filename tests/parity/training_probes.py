"""Training and exporting, as both libraries do them."""

import mxnet as mx
import numpy as np

SCHEDULERS = {
    "factor": lambda: mx.lr_scheduler.FactorScheduler(1, 0.9, base_lr=0.05),
    "multi": lambda: mx.lr_scheduler.MultiFactorScheduler([2, 4], 0.5, base_lr=0.05),
    "poly": lambda: mx.lr_scheduler.PolyScheduler(9, base_lr=0.05, warmup_steps=2),
    "cosine": lambda: mx.lr_scheduler.CosineScheduler(9, base_lr=0.05, final_lr=0.01),
    "numpy": lambda: mx.lr_scheduler.MultiFactorScheduler(
        list(np.arange(2, 5)), np.float32(0.5), base_lr=np.float64(0.05)
    ),
}
NAMES = ["a_weight", "b_bias"]


def optimizer_names():
    return sorted(mx.optimizer.Optimizer.opt_registry)


class _TrainerRun:
    def __init__(self, optimizer, weights, contexts=1, **options):
        self.params = [
            mx.gluon.Parameter(name, shape=weight.shape, dtype=weight.dtype)
            for name, weight in zip(NAMES, weights, strict=True)
        ]
        for param, weight in zip(self.params, weights, strict=True):
            param.initialize(ctx=[mx.cpu(i) for i in range(contexts)])
            param.set_data(weight)
        self.trainer = mx.gluon.Trainer(self.params, optimizer, **options)
        self.save, self.load = self.trainer.save_states, self.trainer.load_states

    def step(self, grads):
        for param, grad in zip(self.params, grads, strict=True):
            for weight in param.list_data():
                with mx.autograd.record():
                    product = weight * grad.as_in_context(weight.context)
                product.backward()
        self.trainer.step(2)
        return [param.list_data()[-1] for param in self.params]


class _StoreRun:
    def __init__(self, optimizer, weights, with_optimizer):
        self.weights, self.with_optimizer = weights, with_optimizer
        self.store = mx.kvstore.create("local")
        self.store.init(NAMES, weights)
        self.store.set_optimizer(optimizer)
        self.load = self.store.load_optimizer_states

    def save(self, path):
        self.store.save_optimizer_states(path, self.with_optimizer)

    def step(self, grads):
        self.store.pushpull(NAMES, grads, self.weights)
        return self.weights


def _start(route, optimizer, weights):
    weights = [mx.nd.array(weight, dtype=weight.dtype) for weight in weights]
    if route.startswith("store"):
        return _StoreRun(optimizer, weights, route == "store with optimizer")
    if route == "trainer":
        return _TrainerRun(optimizer, weights)
    return _TrainerRun(optimizer, weights, 2, update_on_kvstore=route == "trainer on store")


def _optimizer(name, options, **more):
    options = {"wd": 0.01, **options, **more}
    if "lr_scheduler" in options:
        options["lr_scheduler"] = SCHEDULERS[options["lr_scheduler"]]()
    return mx.optimizer.create(name, **options)


def _train(run, steps):
    for grads in steps:
        weights = run.step([mx.nd.array(grad, dtype=grad.dtype) for grad in grads])
    return [weight.asnumpy() for weight in weights]


def save_states(route, name, options, path, weights, before, after):
    """Saves between two lists of steps, and gives the weights then and at the end."""
    run = _start(route, _optimizer(name, options), weights)
    saved = _train(run, before)
    run.save(path)
    return saved, _train(run, after)


def resume_from_states(route, name, options, path, weights, steps_before, after):
    """The weights at the end. A file that holds an optimizer must replace the one given here."""
    if route == "store":
        optimizer = _optimizer(name, options, begin_num_update=steps_before)
    else:
        optimizer = mx.optimizer.create(name, wd=100)
    run = _start(route, optimizer, weights)
    run.load(path)
    return _train(run, after)


def optimizer_attributes(name):
    return sorted(mx.optimizer.create(name).__getstate__())
