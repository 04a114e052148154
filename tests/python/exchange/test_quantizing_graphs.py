"""mx.contrib.quantization on symbols and blocks."""

import ctypes

import mxnet as mx
import numpy as np
import pytest
from mxnet.contrib import amp
from mxnet.contrib import quantization as q
from mxnet.gluon import nn
from quantization_checks import (
    SHAPE,
    attention,
    conv,
    dense,
    error_of,
    model_of,
    nodes_of,
    predict,
    relu,
    residual,
    samples,
)

X = mx.sym.var("data")
# Rounding to 255 levels loses about 1% of a bell-shaped signal, at each of up to ten conversions.
ROUNDING = 0.05


def quantized(model, data=None, convert=q.quantize_model, **options):
    data = samples() if data is None else data
    batches = mx.io.NDArrayIter(data, batch_size=len(data))
    return convert(*model, calib_data=batches, **{"calib_mode": "naive", **options})


def checked(graph, shape=SHAPE, low=-1, **options):
    model, data = model_of(graph, shape), samples(shape, low)
    result = quantized(model, data, **options)
    loaded = (mx.sym.load_json(result[0].tojson()), *result[1:])
    assert 0 < error_of(predict(loaded, data), predict(model, data)) < ROUNDING
    return result


def in_int8(graph):
    return [n.removeprefix("quantized_") for n in nodes_of(graph) if n.startswith("quantized_")]


@pytest.mark.parametrize("convert", [q.quantize_model, q.quantize_model_mkldnn])
@pytest.mark.parametrize("calib_mode", ["none", "naive"])
@pytest.mark.parametrize("dtype", ["int8", "auto"])
@pytest.mark.parametrize("mode", ["smart", "full"])
def test_a_residual_network(convert, calib_mode, dtype, mode):
    options = {"calib_mode": calib_mode, "quantized_dtype": dtype, "quantize_mode": mode}
    graph, arguments, _ = checked(residual(), convert=convert, **options)
    assert all(x.dtype == np.int8 for x in arguments.values() if x.size > 8)
    ranges = [each for each in graph.attr_dict().values() if "min_calib_range" in each]
    assert bool(ranges) == (calib_mode != "none")


def test_a_fused_network_converts_once():
    graph, _, _ = checked(residual(), convert=q.quantize_model_mkldnn)
    converters = [op for op in nodes_of(graph).values() if op.endswith(("quantize", "_v2"))]
    assert converters == ["_contrib_quantize_v2"]


def test_stored_weights_give_what_float_weights_give():
    graph, arguments, states = model_of(relu(conv(X, "conv"), "relu"))
    fused = graph.get_backend_symbol("MKLDNN_QUANTIZE")
    small = q.quantize_graph(fused, arguments, states)[0]
    large, outputs = q._quantize_symbol(fused, mx.cpu(), offline_params=list(arguments))
    assert "conv_weight" in set(large.list_arguments()) - set(small.list_arguments())

    def run(each):
        each = q._calibrate_quantized_sym(each, dict.fromkeys(outputs, (-3, 3)))
        model = each.get_backend_symbol("MKLDNN_QUANTIZE"), q._quantize_params(each, arguments, {})
        return predict((*model, states), samples())

    assert np.array_equal(run(small), run(large))


def test_channel_wise_keeps_small_units():
    _, arguments, _ = model = model_of(dense(X, "dense"))
    arguments["dense_weight"][0] *= 1e-3
    arguments["dense_bias"][0] *= 1e-3
    errors = [
        error_of(predict(result, samples())[:, 0], predict(model, samples())[:, 0])
        for each in ("channel-wise", "tensor-wise")
        for result in [quantized(model, None, q.quantize_model_mkldnn, quantize_granularity=each)]
    ]
    assert errors[0] < ROUNDING < errors[1]


def test_channel_wise_without_calibration():
    options = {"calib_mode": "none", "quantize_granularity": "channel-wise"}
    checked(residual(), convert=q.quantize_model_mkldnn, **options)


def test_attention():
    graph, _, _ = checked(attention(), (5, 2, 24), convert=q.quantize_model_mkldnn)
    assert len(in_int8(graph)) == 2


def test_an_lstm():
    state = mx.sym.zeros((1, 3, 8))
    graph = mx.sym.RNN(X, state=state, state_cell=state, mode="lstm", state_size=8, num_layers=1)
    assert len(in_int8(checked(graph, (5, 3, 8))[0])) == 1


def test_an_unrolled_cell_finds_the_size_of_its_first_state():
    outputs, _ = mx.rnn.LSTMCell(8).unroll(2, X, merge_outputs=True)
    checked(outputs, (4, 2, 8), quantize_mode="full")


def test_an_embedding():
    model = model_of(mx.sym.Embedding(X, input_dim=9, output_dim=8, name="table"), (4,))
    result, words = quantized(model, calib_mode="none", quantize_mode="full"), mx.nd.arange(4)
    assert result[1]["table_weight_quantize"].dtype == np.int8
    assert error_of(predict(result, words), predict(model, words)) < ROUNDING


@pytest.mark.parametrize("convert", [q.quantize_model, q.quantize_model_mkldnn])
def test_each_convolution_reads_its_own_slice_and_concat_takes_the_widest_range(convert):
    halves = mx.sym.split(X, 2)
    scaled = mx.sym.var("large_weight", shape=(4, 2, 3, 3)) * 3
    joined = mx.sym.concat(conv(halves[0], "small"), conv(halves[1], "large", weight=scaled))
    graph, _, _ = checked(joined, convert=convert, quantize_mode="full")
    assert {f"{halves.name}_output{k}_quantize" for k in (0, 1)} <= set(nodes_of(graph))
    assert len(in_int8(graph)) == 3


def test_weights_span_int8():
    graph = mx.sym.FullyConnected(X, num_hidden=1, no_bias=True, name="fc")
    _, arguments, _ = q.quantize_model(
        graph, {"fc_weight": mx.nd.array([[-1, 0, 1]])}, {}, calib_mode="none"
    )
    assert arguments["fc_weight_quantize"].asnumpy().tolist() == [[-127, 0, 127]]


def test_smart_mode_converts_the_others_only_between_products():
    x = conv(relu(X, "before"), "conv0")
    graph = relu(conv(relu(x, "between"), "conv1"), "after")
    assert in_int8(checked(graph)[0]) == ["conv0", "between", "conv1"]
    assert len(in_int8(checked(graph, quantize_mode="full")[0])) == 5


def test_indices_stay_as_they_are():
    indices = mx.sym.Flatten(X.astype("int32") + X.astype("int32"))
    graph, _, _ = quantized((indices, {}, {}), calib_mode="none", quantize_mode="full")
    assert not in_int8(graph)


@pytest.mark.parametrize("convert", [q.quantize_model, q.quantize_model_mkldnn])
def test_excluded_layers_keep_their_weights(convert):
    options = {"excluded_sym_names": ["conv0"], "excluded_op_names": ["FullyConnected"]}
    _, arguments, _ = checked(residual(), convert=convert, **options)
    assert [n for n in arguments if n.endswith("weight")] == [
        *("conv0_weight", "dense0_weight", "dense1_weight")
    ]
    with pytest.warns(UserWarning, match="conv9"):
        checked(residual(), convert=convert, excluded_sym_names=["conv9"])


def test_uint8_keeps_the_sign_of_sums_and_warns_of_negative_inputs():
    checked(dense(X, "dense"), low=0, quantized_dtype="uint8")
    with pytest.warns(UserWarning, match="negative values at data_quantize"):
        quantized(model_of(dense(X, "dense")), quantized_dtype="uint8")


def test_all_that_cannot_be_quantized_is_named():
    half = dense(dense(X.astype("float16"), "half0"), "half1").astype("float32")
    with pytest.raises(mx.MXNetError, match=r"float16: node half0, half1\n.*channel-wise.* plain"):
        q.quantize_graph(dense(half, "plain"), {}, {}, quantize_granularity="channel-wise")
    graph, arguments, states = model_of(residual())
    for mode in ("naive", "entropy"):
        with pytest.raises(mx.MXNetError, match=r"finite: node data_quantize, requantize_conv0"):
            quantized((graph, arguments, states), samples() * np.inf, calib_mode=mode)
    arguments["conv1_weight"][0] = arguments["dense0_bias"][0] = np.nan
    with pytest.raises(mx.MXNetError, match="conv1_weight, dense0_bias"):
        quantized((graph, arguments, states))


@pytest.mark.parametrize(
    "option", ["calib_mode", "quantized_dtype", "quantize_mode", "quantize_granularity"]
)
def test_a_wrong_choice_is_named(option):
    with pytest.raises(ValueError, match=f"{option} must be one of .*'other'"):
        quantized(model_of(residual()), **{option: "other"})


def test_calibration_needs_data_and_parameters():
    _, arguments, _ = model = model_of(residual())
    with pytest.raises(ValueError, match="calib_data"):
        q.quantize_model(*model)
    used = mx.io.NDArrayIter(samples(), batch_size=8)
    next(used)
    with pytest.raises(ValueError, match="reset"):
        q.quantize_model(*model, calib_data=used)
    del arguments["conv1_bias"]
    with pytest.raises(ValueError, match="conv1_bias"):
        quantized(model)


def test_calibration_stops_after_enough_examples():
    data = mx.nd.concat(samples(), samples() * 9, dim=0)
    for count, top in ((8, 1), (9, 9), (None, 9)):
        batches = mx.io.NDArrayIter(data, None if count else mx.nd.zeros(16), batch_size=8)
        _, arguments, _ = model_of(dense(X, "dense"))
        graph = mx.sym.SoftmaxOutput(dense(X, "dense"), name="softmax")
        options = {"calib_mode": "naive", "calib_data": batches, "num_calib_examples": count}
        attributes = q.quantize_model(graph, arguments, {}, **options)[0].attr_dict()
        assert float(attributes["data_quantize"]["max_calib_range"]) == pytest.approx(top, 0.01)


def test_a_smaller_last_batch_counts():
    class Batches(list):
        provide_data, provide_label = [("data", SHAPE)], None

    arrays, model = [samples(), samples()[:3] * 9], model_of(dense(X, "dense"))
    batches = Batches(mx.io.DataBatch([x]) for x in arrays)
    net = nn.Dense(2)
    net.initialize()
    for graph in (
        q.quantize_model(*model, calib_mode="naive", calib_data=batches)[0],
        q.quantize_net(net, calib_mode="naive", calib_data=arrays)._cached_graph[1],
    ):
        assert float(graph.attr_dict()["data_quantize"]["max_calib_range"]) > 8


def test_a_block_whose_inputs_differ_in_their_first_axis():
    net, data = mx.gluon.rnn.LSTM(8), samples((5, 3, 8))
    net.initialize(mx.init.Normal(0.3))
    states = [samples((1, 3, 8))] * 2
    net.hybridize()
    expected, _ = net(data, states)
    output, _ = q.quantize_net(net, calib_mode="naive", calib_data=[(data, *states)])(data, states)
    assert 0 < error_of(output.asnumpy(), expected.asnumpy()) < ROUNDING


def test_entropy_clips_an_outlier():
    data = mx.nd.random.normal(shape=(64, 1000))
    data[0, 0] = 60
    graph, _, _ = quantized(model_of(dense(X, "dense"), data.shape), data, calib_mode="entropy")
    assert 2.5 < float(graph.attr_dict()["data_quantize"]["max_calib_range"]) < 10


@pytest.mark.parametrize("first", [0, 1e-9, 0.5, 3])
def test_a_histogram_grows_within_bounds(first):
    collector = q._LayerHistogramCollector()
    for scale in (first, 1):
        collector.collect("x", mx.nd.array([-1, 0, 1]) * scale)
    counts, edges, low, high, limit = collector.hist_dict["x"]
    assert (low, high) == (-max(first, 1), max(first, 1))
    assert counts.sum() == 6
    assert len(counts) % 2 == 1
    assert len(counts) == len(edges) - 1 < 25000
    assert edges[-1] == limit == pytest.approx(high, 1e-3)


class RawCollector:
    """As one is written for MXNet, which hands over a name in bytes and a raw handle."""

    def __init__(self):
        self.min_max_dict = {}

    def collect(self, name, handle):
        array = mx.nd.NDArray(ctypes.cast(handle, mx.base.NDArrayHandle), writable=False)
        self.min_max_dict[name.decode()] = array.min().asscalar(), array.max().asscalar()


@pytest.mark.parametrize("mode", ["naive", "customize"])
def test_calibrating_by_hand(mode):
    graph, arguments, states = model = model_of(residual())
    *parts, collector = q.quantize_graph(
        *model, calib_mode=mode, LayerOutputCollector=RawCollector()
    )
    executor = graph.bind(mx.cpu(), {**arguments, "data": samples()}, aux_states=states)
    executor.set_monitor_callback(collector.collect, monitor_all=True)
    executor.forward()
    expected = quantized(model, quantize_mode="full")
    for given in (arguments, parts[1]):
        result = q.calib_graph(parts[0], given, states, collector, calib_mode=mode)
        assert result[0].tojson() == expected[0].tojson()
        assert np.array_equal(predict(result, samples()), predict(expected, samples()))
    with pytest.raises(ValueError, match="entropy"):
        q.calib_graph(*parts, collector, calib_mode="entropy")


class Pair(nn.HybridBlock):
    def __init__(self):
        super().__init__(prefix="pair_")
        with self.name_scope():
            self.conv, self.dense = nn.Conv2D(4, 3, activation="relu"), nn.Dense(8)

    def hybrid_forward(self, F, image, vector):
        return self.conv(image), [self.dense(vector)]


@pytest.mark.parametrize("mode", ["none", "naive", "customize"])
def test_a_block_with_two_inputs_and_labels(mode, tmp_path):
    net, inputs = Pair(), (samples(), samples((8, 20)))
    net.initialize(mx.init.Normal(0.3))
    loader = mx.gluon.data.DataLoader(mx.gluon.data.ArrayDataset(*inputs, np.arange(8)), 5)
    collector = q._LayerOutputMinMaxCollector("auto")
    result = q.quantize_net_v2(
        net, calib_data=loader, calib_mode=mode, LayerOutputCollector=collector
    )
    (image, (vector,)), expected = result(*inputs), net(*inputs)
    assert 0 < error_of(image.asnumpy(), expected[0].asnumpy()) < ROUNDING
    assert 0 < error_of(vector.asnumpy(), expected[1][0].asnumpy()) < ROUNDING
    result.export(tmp_path / "net")
    files = tmp_path / "net-symbol.json", ["data0", "data1"], tmp_path / "net-0000.params"
    assert np.array_equal(nn.SymbolBlock.imports(*files)(*inputs)[0].asnumpy(), image.asnumpy())


def test_layers_of_a_block_are_excluded_by_part_of_their_name():
    net = Pair()
    net.initialize()
    shapes = [mx.io.DataDesc("a", SHAPE), mx.io.DataDesc("b", (8, 20))]
    names = list(q.quantize_net(net, data_shapes=shapes, exclude_layers_match=["dense"]).params)
    assert {"pair_dense0_weight", "pair_conv0_weight_int8"} <= set(names)


def test_a_block_of_numpy_arrays():
    mx.npx.set_np()
    try:
        net, data = nn.Dense(8, activation="relu"), samples().as_np_ndarray()
        net.initialize(mx.init.Normal(0.3))
        output = q.quantize_net(net, calib_data=[data], calib_mode="naive")(data)
        assert isinstance(output, mx.np.ndarray)
        assert 0 < error_of(output.asnumpy(), net(data).asnumpy()) < ROUNDING
    finally:
        mx.npx.reset_np()


def test_resnet_50_is_a_quarter_of_the_size(tmp_path):
    net = mx.gluon.model_zoo.vision.resnet50_v1()
    net.initialize(mx.init.One())
    q.quantize_net(net, data_shapes=[("data", (1, 3, 32, 32))]).export(tmp_path / "int8")
    floats = sum(4 * param.data().size for param in net.collect_params().values())
    assert (tmp_path / "int8-0000.params").stat().st_size < 0.26 * floats


def test_mixed_precision_names_the_nodes_that_it_leaves():
    graph = dense(dense(X, "quantized").sin(), "float")
    model = checked(graph, convert=q.quantize_model_mkldnn, excluded_sym_names=["float"])
    plain = checked(graph, excluded_sym_names=["float"])
    for each in (model, plain, checked(residual(), quantize_mode="full")):
        with pytest.warns(UserWarning, match="quantized nodes quantized_"):
            converted = amp.convert_model(*each, cast_optional_params=True)
        actual = predict(converted, samples()).astype(np.float32)
        assert error_of(actual, predict(each, samples())) < 0.01
