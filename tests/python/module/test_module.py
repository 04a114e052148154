"""Module: binding, parameters, updates and checkpoints."""

import mxnet as mx
import numpy as np
import pytest
from module_networks import (
    CPUS,
    assert_same_values,
    batches,
    classifier,
    ready,
    samples,
    step,
    values,
)

MOMENTUM = {"learning_rate": 0.3, "momentum": 0.9, "wd": 0.01}


def trained(module, kvstore="local", epochs=2):
    module.init_optimizer(kvstore, "sgd", MOMENTUM)
    for _ in range(epochs):
        for batch in batches():
            step(module, batch)
    return module


def batch_of(count, labels=True):
    data, label = samples(count)
    return mx.io.DataBatch([mx.nd.array(data)], [mx.nd.array(label)] if labels else None)


def test_a_step_averages_the_batch_and_decays_only_weights():
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1, name="fc")
    module = mx.mod.Module(mx.sym.LinearRegressionOutput(net, name="softmax"))
    module.bind([("data", (2, 1))], [("softmax_label", (2,))])
    module.set_params({"fc_weight": mx.nd.array([[2]]), "fc_bias": mx.nd.array([1])}, {})
    module.init_optimizer(optimizer_params={"learning_rate": 0.5, "wd": 0.25})
    step(module, mx.io.DataBatch([mx.nd.array([[1], [2]])], [mx.nd.array([0, 0])]))
    # The errors are 3 and 5, so the mean gradients are 6.5 and 4.
    assert_same_values(values(module), {"fc_weight": [[2 - 0.5 * 7]], "fc_bias": [1 - 0.5 * 4]})


def test_fit_learns_and_predict_drops_the_padding():
    module = mx.mod.Module(classifier(batch_norm=True))
    module.fit(batches(), num_epoch=20, optimizer_params=MOMENTUM, initializer=mx.init.Xavier())
    assert module.score(batches(), "acc") == [("accuracy", 1)]
    data, labels = samples()
    assert module.predict(batches(7)).argmax(1).asnumpy().tolist() == labels.tolist()
    assert module.predict(data[:5]).argmax(1).asnumpy().tolist() == labels[:5].tolist()
    separate = module.predict(batches(7), merge_batches=False)
    assert [outputs[0].shape[0] for outputs in separate] == [7, 7, 7, 3]


@pytest.mark.parametrize("on_store", ["0", "1"])
@pytest.mark.parametrize("kvstore", ["local", "device", "teststore"])
@pytest.mark.parametrize("loads", [[1, 1], [3, 1, 2]])
def test_several_contexts_learn_what_one_does(loads, kvstore, on_store, monkeypatch):
    monkeypatch.setenv("MXNET_UPDATE_ON_KVSTORE", on_store)
    module = trained(ready(context=CPUS[: len(loads)], work_load_list=loads), kvstore)
    assert module._update_on_kvstore == (on_store == "1" and kvstore != "teststore")
    assert_same_values(values(module), values(trained(ready())))
    parts = module.get_outputs(merge_multi_context=False)[0]
    assert [part.shape[0] for part in parts] == [6 * load // sum(loads) for load in loads]


@pytest.mark.parametrize("contexts", [1, 2])
def test_parameters_set_after_training_are_those_that_train_on(contexts):
    module, fresh = ready(context=CPUS[:contexts]), ready()
    for each in (module, fresh):
        each.init_optimizer()
    step(module, batch_of(6))
    module.set_params(*fresh.get_params())
    for each in (module, fresh):
        step(each, batch_of(6))
    assert_same_values(values(module), values(fresh))


def test_setting_some_parameters_keeps_the_training_of_others():
    module, expected = trained(ready()), values(trained(ready()))
    module.set_params({"scores_bias": mx.nd.ones(3)}, None, allow_missing=True)
    assert_same_values(values(module), expected | {"scores_bias": np.ones(3)})


def test_refused_parameters_change_nothing():
    module = ready()
    before = values(module)
    zeros = {name: mx.nd.zeros(array.shape) for name, array in before.items()}
    with pytest.raises(mx.MXNetError, match="scores_weight"):
        module.set_params(zeros | {"scores_weight": mx.nd.zeros(1)}, {})
    with pytest.raises(RuntimeError, match="hidden_weight"):
        module.set_params({"hidden_bias": mx.nd.ones(5)}, {})
    with pytest.raises(ValueError, match="stray"):
        module.set_params(zeros | {"stray": mx.nd.ones(1)}, {}, allow_missing=True)
    with pytest.warns(UserWarning, match="force_init"):
        module.init_params(mx.init.Zero())
    assert_same_values(values(module), before)


def test_fixed_parameters_stay():
    before, after = values(ready()), values(trained(ready(fixed_param_names=["hidden_weight"])))
    assert [name for name in before if (before[name] == after[name]).all()] == ["hidden_weight"]


@pytest.mark.parametrize("contexts", [1, 2])
def test_batches_may_change_size_and_drop_their_labels(contexts):
    module = ready(context=CPUS[:contexts], bind={"inputs_need_grad": True})
    for count in (9, 2, 6):
        module.forward(batch_of(count + 1, labels=False), is_train=False)
        assert module.output_shapes == [("softmax_output", (count + 1, 3))]
        module.forward_backward(batch_of(count))
        expected = ready(bind={"inputs_need_grad": True})
        expected.forward_backward(batch_of(count))
        np.testing.assert_allclose(
            module.get_input_grads()[0].asnumpy(),
            expected.get_input_grads()[0].asnumpy(),
            atol=1e-6,
        )


def test_labels_are_used_even_if_bind_had_none():
    module = mx.mod.Module(classifier())
    module.bind(batches().provide_data)
    module.set_params(*ready().get_params())
    assert_same_values(values(trained(module)), values(trained(ready())))


def test_a_batch_that_would_change_a_parameter_is_refused():
    module = ready()
    with pytest.raises(mx.MXNetError, match="hidden_weight"):
        module.forward(mx.io.DataBatch([mx.nd.ones((6, 2))]))
    assert_same_values(values(trained(module)), values(trained(ready())))


def test_time_major_batches_are_divided_along_their_second_axis():
    with mx.AttrScope(__layout__="TN"):
        net = mx.sym.var("data") * 2
    module = mx.mod.Module(net, label_names=None, context=CPUS[:2])
    module.bind([mx.io.DataDesc("data", (3, 4), layout="TN")], inputs_need_grad=True)
    module.init_params()
    data = mx.nd.arange(12).reshape(3, 4)
    module.forward(mx.io.DataBatch([data]))
    module.backward([data])
    assert [part.shape for part in module.get_outputs(False)[0]] == [(3, 2), (3, 2)]
    for result in (*module.get_outputs(), *module.get_input_grads()):
        np.testing.assert_array_equal(result.asnumpy(), 2 * data.asnumpy())


def test_batches_that_are_divided_already():
    module, whole = ready(context=CPUS[:2]), batch_of(6)
    halves = [mx.io.DataBatch([whole.data[0][s]], [whole.label[0][s]]) for s in np.s_[:3, 3:]]
    module.forward(halves)
    loss, expected = mx.metric.create("ce"), mx.metric.create("ce")
    module.update_metric(loss, [half.label for half in halves], pre_sliced=True)
    expected.update(whole.label, [ready().predict(whole.data[0])])
    assert loss.get()[1] == pytest.approx(expected.get()[1])


def test_states_persist_between_batches():
    net = mx.sym.var("data") + mx.sym.var("total")
    module = mx.mod.Module(net, label_names=None, state_names=["total"], context=CPUS[:2])
    module.bind([("data", (4,))], for_training=False)
    module.init_params()
    module.set_states(value=1)
    for merged in (True, False):
        module.forward(mx.io.DataBatch([mx.nd.arange(4)]))
        module.set_states(module.get_outputs(merged))
    assert module.get_states()[0].asnumpy().tolist() == [1, 3, 5, 7]


def test_binding_again_keeps_what_was_learned():
    module = trained(ready())
    module.bind([("data", (1, 4))], for_training=False, force_rebind=True)
    assert_same_values(values(module), values(trained(ready())))


def test_a_larger_batch_plans_more_memory():
    module = ready()
    small = module._total_exec_bytes
    module.reshape([("data", (600, 4))])
    assert 0 < small < module._total_exec_bytes


def test_a_shared_module_sees_each_update():
    owner, other = ready(), mx.mod.Module(classifier())
    other.bind([("data", (2, 4))], for_training=False, shared_module=owner)
    trained(owner)
    assert_same_values(values(other), values(trained(ready())))
    data = samples(2)[0]
    np.testing.assert_allclose(other.predict(data).asnumpy(), owner.predict(data).asnumpy())
    with pytest.raises(ValueError, match="norm_gamma"):
        mx.mod.Module(classifier(True)).bind([("data", (2, 4))], shared_module=owner)


@pytest.mark.parametrize("contexts", [1, 2])
def test_training_resumes_from_a_checkpoint(contexts, tmp_path):
    options = {"context": CPUS[:contexts]}
    trained(ready(classifier(True), **options), epochs=1).save_checkpoint(tmp_path / "net", 1, True)
    assert len(list(tmp_path.iterdir())) == 3
    resumed = mx.mod.Module.load(tmp_path / "net", 1, load_optimizer_states=True, **options)
    resumed.bind(batches().provide_data, batches().provide_label)
    expected = trained(ready(classifier(True), **options), epochs=2)
    assert_same_values(values(trained(resumed, epochs=1)), values(expected))


def test_a_file_of_other_arrays_is_no_checkpoint(tmp_path):
    mx.nd.save(tmp_path / "net-0001.params", {"weight": mx.nd.ones(1)})
    with pytest.raises(ValueError, match=r"net-0001\.params.*'weight'"):
        mx.model.load_params(tmp_path / "net", 1)


def test_wrong_names_are_refused():
    with pytest.raises(ValueError, match="image"):
        mx.mod.Module(classifier(), data_names=["image"])
    with pytest.raises(ValueError, match="image"):
        mx.mod.Module(classifier()).bind([("image", (2, 4))])
    with pytest.raises(ValueError, match="target"):
        mx.mod.Module(classifier()).bind([("data", (2, 4))], [("target", (2,))])


def test_steps_out_of_order_name_the_missing_one():
    module = mx.mod.Module(classifier())
    with pytest.raises(AssertionError, match="bind"):
        module.init_params()
    module.bind([("data", (6, 4))])
    with pytest.raises(AssertionError, match="init_params"):
        module.forward(batch_of(6))
    module.init_params()
    with pytest.raises(AssertionError, match="init_optimizer"):
        module.update()
