"""The interfaces that came before Module."""

import pickle

import mxnet as mx
import numpy as np
import pytest
from module_networks import CPUS, assert_same_values, batches, classifier, ready, samples, values

pytestmark = pytest.mark.filterwarnings("ignore:FeedForward is deprecated")


def test_feed_forward_fits_arrays_and_is_saved(tmp_path):
    data, labels = samples()
    options = {"initializer": mx.init.Xavier(), "numpy_batch_size": 7, "learning_rate": 0.5}
    model = mx.model.FeedForward.create(
        classifier(), data, labels, CPUS[:2], 20, eval_data=(data, labels), **options
    )
    model.save(tmp_path / "net")
    loaded = mx.model.FeedForward.load(tmp_path / "net", 20)
    for each in (model, loaded, pickle.loads(pickle.dumps(model))):
        outputs, seen, _ = each.predict(data, return_data=True)
        np.testing.assert_array_equal(outputs.argmax(1), labels)
        np.testing.assert_array_equal(seen, data)
        assert each.score(batches()) == 1


def test_epochs_of_a_fixed_size_go_on_through_the_data():
    seen = []
    mx.model.FeedForward(classifier(), num_epoch=2, epoch_size=3).fit(
        batches(1, count=2),
        batch_end_callback=lambda p: seen.append(
            (p.epoch, p.nbatch, p.locals["data_batch"].label[0].asscalar())
        ),
    )
    assert seen == [(0, 1, 0), (0, 2, 1), (0, 3, 0), (1, 1, 1), (1, 2, 0), (1, 3, 1)]


def test_data_without_a_batch_ends_training():
    empty = mx.io.NDArrayIter(*samples(2), 3, last_batch_handle="discard")
    with pytest.raises(ValueError, match="no batch"):
        mx.model.FeedForward(classifier(), num_epoch=1, epoch_size=3).fit(empty)


def test_extra_parameters_need_permission():
    module, data = ready(), samples()[0]
    given = module.get_params()[0] | {"stray": mx.nd.ones(1)}
    with pytest.raises(ValueError, match="stray"):
        mx.model.FeedForward(classifier(), arg_params=given).predict(data)
    model = mx.model.FeedForward(classifier(), arg_params=given, allow_extra_params=True)
    np.testing.assert_allclose(model.predict(data), module.predict(data).asnumpy(), rtol=1e-6)


class Steps(mx.io.DataIter):
    """Sequences with an input for each step."""

    default_bucket_key = 3

    def __init__(self):
        super().__init__(2)
        self.provide_data, self.provide_label = self.shapes(3), [("sum_label", (2, 1))]
        self.reset()

    def shapes(self, length):
        return [(f"step{index}", (2, 1)) for index in range(length)]

    def reset(self):
        self.lengths = [3, 1, 2]

    def next(self):
        if not self.lengths:
            raise StopIteration
        length, one = self.lengths.pop(), mx.nd.ones((2, 1))
        shapes = self.shapes(length), self.provide_label
        return mx.io.DataBatch([one] * length, [2 * length * one], 0, None, length, *shapes)


def scaled_sum(length):
    total = mx.sym.add_n(*(mx.sym.var(f"step{index}") for index in range(length)))
    scaled = mx.sym.FullyConnected(total, num_hidden=1, no_bias=True, name="scale")
    return mx.sym.LinearRegressionOutput(scaled, name="sum")


def test_feed_forward_with_buckets():
    model = mx.model.FeedForward(scaled_sum, num_epoch=10, learning_rate=0.1)
    model.fit(Steps(), eval_data=Steps(), eval_metric="mse")
    np.testing.assert_allclose(model.predict(Steps()).ravel(), [4, 4, 2, 2, 6, 6], rtol=1e-5)


def test_the_executor_manager_trains_as_a_module_does():
    symbol, module = classifier(), ready()
    weights = {name: array.copy() for name, array in module.get_params()[0].items()}
    manager = mx.executor_manager.DataParallelExecutorManager(
        symbol, CPUS[:2], batches(), symbol.list_arguments(), list(weights), [], [1, 2]
    )
    assert manager.slices == [slice(0, 2), slice(2, 6)]
    manager.set_params(weights, {})
    batch, losses = next(batches()), [mx.metric.create("ce") for _ in range(2)]
    manager.load_data_batch(batch)
    manager.forward(is_train=True)
    manager.backward()
    for copies, grads in zip(manager.param_arrays, manager.grad_arrays, strict=True):
        for copy in copies:
            copy -= sum(grad.as_in_context(copy.context) for grad in grads) / 6
    manager.copy_to(weights, {})
    module.init_optimizer(optimizer_params={"learning_rate": 1})
    module.forward_backward(batch)
    module.update()
    assert_same_values({name: array.asnumpy() for name, array in weights.items()}, values(module))
    for each, loss in zip((manager, module), losses, strict=True):
        each.update_metric(loss, batch.label)
    assert losses[0].get()[1] == pytest.approx(losses[1].get()[1])


def test_the_old_schedule():
    schedule = mx.misc.FactorScheduler(2, 0.5)
    schedule.base_lr = 8
    assert [schedule(update) for update in range(5)] == [8, 8, 4, 4, 2]
