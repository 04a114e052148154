"""The calls that Scala, Perl, R and Julia stand on."""

import mxnet as mx
import numpy as np
import pytest
from _mxnet import _capi as c
from numpy.testing import assert_allclose, assert_array_equal

nd = mx.nd


def refused(message):
    return pytest.raises(mx.MXNetError, match=message)


def network():
    hidden = mx.sym.BatchNorm(mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2, name="fc"))
    return mx.sym.SoftmaxOutput(hidden, name="softmax")._handle


def samples():
    data = np.random.default_rng(0).normal(size=(50, 3))
    return [nd.array(data), nd.array(data[:, 0] > 0)]


def events(loop):
    while (step := c.loop_step(loop))[0] != "done":
        yield step


def test_inputs_go_by_name_and_by_order():
    data, weight, bias = nd.ones((1, 2)), nd.ones((1, 2)) * 3, nd.ones(1)
    for inputs, names in [([data, weight, bias], []), ([bias, data, weight], ["bias", "", ""])]:
        (output,) = c.op_call("FullyConnected", inputs, names, ["num_hidden", "1"], [])
        assert output.asscalar() == 7
    params = ["num_hidden", "1", "no_bias", "True"]
    assert c.op_call("FullyConnected", [data, weight], [], params, [bias.reshape(1, 1)]) == []
    assert bias.asscalar() == 6
    (joined,) = c.op_call("concat", [data, weight], ["data", "data"], ["dim", "0"], [])
    assert_array_equal(joined.asnumpy(), [[1, 1], [3, 3]])


@pytest.mark.parametrize(
    ("count", "names", "params", "message"),
    [
        (1, ["date"], [], "no input 'date'"),
        (2, ["data", "data"], [], "given twice"),
        (2, ["data", ""], [], "does not take 2 inputs"),
        (2, ["data"], [], "1 names for 2 inputs"),
        (1, [], ["axes", "1"], "no parameter 'axes'"),
        (1, [], ["axis"], "has no value"),
        (0, [], [], "data"),
    ],
)
def test_wrong_calls_are_named(count, names, params, message):
    with refused(message):
        c.op_call("sum", [nd.ones(2)] * count, names, params, [])


def test_nodes_get_names_and_variables():
    data = c.symbol_variable("x", [])
    params = ["num_hidden", "4", "lr_mult", "2"]
    nodes = [c.symbol_call("FullyConnected", "", [data], ["data"], params) for _ in range(2)]
    first, second = (int(c.symbol_name(each).removeprefix("fullyconnected")) for each in nodes)
    assert second == first + 1
    assert c.symbol_inputs(nodes[0], True, False)[:2] == ["x", f"fullyconnected{first}_weight"]
    assert c.symbol_attribute(nodes[0], "lr_mult") == "2"


def test_native_data_is_converted_both_ways():
    array = c.array_from_bytes(np.arange(6.0), 1, [3, 2], 4, 1, 0)
    assert array.dtype == np.int32
    back = np.empty((2, 2))
    c.array_read_as(c.array_rows(array, 1, 3), 1, back)
    assert_array_equal(back, [[2, 3], [4, 5]])
    assert c.array_row(array, 2).asnumpy().tolist() == [4, 5]
    c.array_read_as(c.array_rows(array.astype("float32").tostype("csr"), 0, 2), 1, back)
    assert_array_equal(back, [[0, 1], [2, 3]])
    with refused("no row 3"):
        c.array_row(array, 3)
    with refused("bytes"):
        c.array_from_bytes(np.arange(5.0), 1, [3, 2], 0, 1, 0)
    with refused("dtype"):
        c.array_read_as(array, 99, back)


def test_a_collection_is_due_once_memory_has_grown():
    c.collection_done()
    assert not c.collection_is_due()
    grown = nd.empty(max(c.pool_bytes(1, 0)[0], 64 << 20) + (1 << 20), dtype="uint8")
    assert c.collection_is_due()
    c.collection_done()
    assert not c.collection_is_due()
    del grown


def test_inference_and_binding_by_name():
    graph = network()
    arguments, outputs, states, complete = c.symbol_shapes(graph, ["data"], ((5, 3),))
    assert arguments == [(5, 3), (2, 3), (2,), (2,), (2,), (5,)]
    assert (outputs, states, complete) == ([(5, 2)], [(2,), (2,)], True)
    assert c.symbol_shapes(graph, [], [])[3] is False
    assert c.symbol_dtypes(graph, ["data"], [1])[1:] == ((1,), (1, 1), True)
    with refused("no variable named date"):
        c.symbol_shapes(graph, ["date"], ((5, 3),))

    bias = nd.ones(2)
    given = (["data"], ((5, 3),), [], ["fc_bias"], [bias], [], [])
    executor = c.executor_new(graph, 1, 0, *given, ["data", "null"], "write")
    values, names = c.executor_arrays(executor, "arguments")
    assert names == c.symbol_inputs(graph, True, False)
    assert mx.test_utils.same_array(values[2], bias)
    assert [each is None for each in c.executor_arrays(executor, "gradients")[0]][:2] == [1, 0]
    assert len(c.executor_arrays(executor, "auxiliary")[0]) == 2
    smaller = c.executor_resize(executor, ["data", "softmax_label"], ((2, 3), (2,)), False, False)
    assert c.executor_arrays(smaller, "outputs")[0][0].shape == (2, 2)
    with refused("no gradient request 'keep'"):
        c.executor_new(graph, 1, 0, *given, [], "keep")


@pytest.mark.parametrize("key", ["3", "weight"])
def test_a_store_runs_an_optimizer(key):
    store, out = c.kvstore_new("local"), nd.zeros(2)
    c.kvstore_init_named(store, [key], [nd.ones(2)])
    c.kvstore_set_optimizer(store, c.optimizer_new("sgd", ["learning_rate", "0.25"], "", []))
    c.kvstore_push_named(store, [key, key], [nd.ones(2), nd.ones(2)])
    c.kvstore_pull_named(store, [key], [out], [])
    assert_array_equal(out.asnumpy(), [0.5, 0.5])


def test_an_optimizer_goes_on_from_copies_of_its_states():
    first, second = (c.optimizer_new("adam", [], "factor", ["step", "1"]) for _ in range(2))
    weight = nd.ones(3)
    c.optimizer_update(first, 0, weight, nd.arange(3))
    states, twin = c.optimizer_states(first), weight.copy()
    c.optimizer_update(first, 0, weight, nd.ones(3))
    c.optimizer_set_states(second, *states)
    c.optimizer_update(second, 0, twin, nd.ones(3))
    assert_array_equal(weight.asnumpy(), twin.asnumpy())
    assert c.schedule_rate("factor", ["step", "1", "factor", "0.5", "base_lr", "1"], 3) == 0.25


def test_an_optimizer_s_rate_and_multipliers():
    weight, optimizer = nd.zeros(2), c.optimizer_new("sgd", [], "", [])
    c.initializer_fill("constant", ["value", "5"], "fc_weight", weight)
    c.optimizer_set_rate(optimizer, 0.5)
    c.optimizer_set_multipliers(optimizer, 0, 4, 1)
    c.optimizer_update(optimizer, 0, weight, nd.array([1, 2]))
    assert (c.optimizer_rate(optimizer), weight.asnumpy().tolist()) == (0.5, [3, 1])


def test_a_list_of_metrics():
    metric = c.metric_new("mae", [])
    c.metric_add(metric, "mse", [])
    c.metric_update(metric, [nd.array([1, 1])], [nd.array([2, 4])])
    assert [list(each) for each in c.metric_values(metric)] == [["mae", "mse"], [2, 5]]
    c.metric_reset(metric)
    assert np.isnan(c.metric_values(metric)[1]).all()


def test_the_batches_of_a_file(tmp_path):
    (path := tmp_path / "rows.csv").write_text("1\n2\n3\n")
    settings = ["data_csv", str(path), "data_shape", "(1,)", "batch_size", "2"]
    rows = c.iterator_of_files("CSVIter", settings)
    c.iterator_reset(rows)
    first, second, end = (c.iterator_next(rows) for _ in range(3))
    assert first[0][0].asnumpy().tolist() == [[1], [2]]
    assert (first[2], second[2], len(end[0])) == (0, 1, 0)


def test_a_model_is_given_parameters_measured_and_saved(tmp_path):
    layer = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2, no_bias=True, name="fc")
    model = c.model_new(mx.sym.SoftmaxOutput(layer, name="softmax")._handle, [])
    parameters = [nd.array([[-1], [1]]), nd.ones(1)], ["arg:fc_weight", "other"]
    with refused("other"):
        c.model_set_params(model, *parameters, False)
    c.model_set_params(model, *parameters, True)
    c.model_forward(model, [nd.array([[1], [-1]]), nd.array([1, 1])], [], False)
    for pad, accuracy in (0, 0.5), (1, 1):
        c.model_update_metric(model, metric := c.metric_new("acc", []), pad)
        assert list(c.metric_values(metric)[1]) == [accuracy]
    c.model_save(model, str(tmp_path / "net"), 3)
    _, arguments, _ = mx.model.load_checkpoint(str(tmp_path / "net"), 3)
    assert arguments["fc_weight"].asnumpy().tolist() == [[-1], [1]]


def test_a_fit_stops_at_each_event(tmp_path):
    model, metric = c.model_new(network(), []), c.metric_new("acc", [])
    data, validation = (c.iterator_of_arrays(samples(), [], ["batch_size", "30"]) for _ in "ab")
    optimizer = c.optimizer_new("sgd", ["learning_rate", "0.5"], "", [])
    loop = c.loop_fit(model, data, optimizer, "xavier", [], ["num_epoch", "30"])
    c.loop_set_metric(loop, metric)
    c.loop_set_validation(loop, validation)
    assert list(events(loop))[6:12] == [
        ("batch_end", False, 1, 1, 30, 0),
        ("batch_end", False, 1, 2, 50, 10),
        ("epoch_end", False, 1, 2, 50, 10),
        ("batch_end", True, 1, 1, 30, 0),
        ("batch_end", True, 1, 2, 50, 10),
        ("validation_end", True, 1, 2, 50, 10),
    ]
    assert c.metric_values(metric)[1][0] > 0.9
    assert c.model_arrays(model, "labels", 10)[0][0].shape == (20,)

    prefix = str(tmp_path / "net")
    c.checkpoint_save(prefix, 1, c.model_symbol(model), *c.model_arrays(model, "params", 0))
    assert c.checkpoint_load(prefix, 1)[2][0] == "arg:fc_weight"
    loop = c.loop_predict(c.model_load(prefix, 1, []), data)
    assert len(list(events(loop))) == 2
    (scores,), _ = c.loop_outputs(loop)
    right = scores.argmax(axis=1) == samples()[1]
    assert right.mean().asscalar() == pytest.approx(c.metric_values(metric)[1][0])


def test_a_loop_asks_for_the_batches_of_a_fed_iterator():
    fed, seen = c.iterator_fed(), []
    optimizer = c.optimizer_new("sgd", [], "", [])
    loop = c.loop_fit(c.model_new(network(), []), fed, optimizer, "zero", [], ["num_epoch", "2"])
    for event, _, _, batches, _, _ in events(loop):
        seen.append(event)
        if event == "next":
            c.iterator_feed(fed, [] if batches else samples(), [], 0)
    assert seen == ["reset", "next", "batch_end", "next", "epoch_end"] * 2


def test_a_failed_loop_does_not_go_on():
    data = c.iterator_of_arrays(samples(), [], ["batch_size", "30"])
    loop = c.loop_score(c.model_new(network(), []), data)
    for message in ("has no value", "has failed"):
        with refused(message):
            c.loop_step(loop)


def test_a_model_gives_the_gradients_of_its_inputs():
    graph = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2)._handle
    model = c.model_new(graph, ["inputs_need_grad", "True"])
    c.model_bind(model, ["data"], ((1, 3),), [], True)
    c.model_init_params(model, "one", [], False)
    c.model_forward(model, [nd.ones((1, 3))], [], True)
    c.model_backward(model, [nd.array([[1, 2]])])
    c.model_update(model, c.optimizer_new("sgd", [], "", []))
    (gradient,), names = c.model_arrays(model, "input_grads", 0)
    assert names == ["data"]
    assert_allclose(gradient.asnumpy(), [[3, 3, 3]])
    assert len(c.model_arrays(model, "grads", 0)[0]) == 2
