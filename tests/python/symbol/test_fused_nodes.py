"""The _sg_mkldnn_* nodes, against the subgraphs that they hold."""

import ctypes
import json
import subprocess

import mxnet as mx
import numpy as np
import pytest
from _mxnet import _capi
from kernel_choice import reference_kernels
from mxnet import nd, sym
from mxnet.base import _LIB, check_call
from numpy.testing import assert_allclose, assert_array_equal

SHAPE = 2, 8, 6, 6


def fused(kind, body, inputs, name="node", **attributes):
    pairs = [str(each) for pair in attributes.items() for each in pair]
    handles = [each._handle for each in inputs]
    node = _capi.symbol_apply_made(f"_sg_mkldnn_{kind}", name, pairs, handles, [body._handle])
    return sym.Symbol(node)


def convolution(norm=False, before=None, summed=False, after=None, name="conv", **geometry):
    geometry = {"kernel": (3, 3), "pad": (1, 1), "num_filter": 8} | geometry
    body = sym.Convolution(sym.var("data"), name=name, **geometry)
    body = sym.BatchNorm(body, fix_gamma=False, name=f"{name}_norm") if norm else body
    body = before(body) if before else body
    body = sym.elemwise_add(body, sym.var("other")) if summed else body
    return after(body) if after else body


def relu(data):
    return sym.Activation(data, "relu")


def made_up(graph, **shapes):
    arguments, _, states = graph.infer_shape(**shapes)
    names = graph.list_arguments() + graph.list_auxiliary_states()
    return {
        name: nd.random.uniform(0.5 if name.endswith("var") else -1, 1, shape)
        for name, shape in zip(names, arguments + states, strict=True)
    }


def bound(graph, arrays):
    arguments = {name: arrays[name] for name in graph.list_arguments()}
    states = {name: arrays[name] for name in graph.list_auxiliary_states()}
    return graph.bind(mx.cpu(), arguments, grad_req="null", aux_states=states)


def output_of(graph, arrays, **options):
    return bound(graph, arrays).forward(**options)[0].asnumpy()


def quantized(kind, body, operands, given=None, **attributes):
    """The node, whose `operands` are quantized on the way in. `given` replaces other inputs."""
    parts = {name: sym.contrib.quantize_v2(sym.var(name)) for name in operands}
    inputs = {name: sym.var(name) for name in body.list_inputs()} | (given or {})
    inputs |= {name: part[0] for name, part in parts.items()}
    ends = [part[k] for part in parts.values() for k in (1, 2)]
    return fused(kind, body, [*inputs.values(), *ends], quantized=True, **attributes)


def check_quantized(kind, body, operands, output, shape, **attributes):
    """Gives the dtype of the node's output."""
    arrays = made_up(body, data=shape)
    exact = output_of(body, arrays)
    if output == "calibrated":
        attributes |= {"min_calib_range": exact.min(), "max_calib_range": exact.max()}
    node = quantized(kind, body, operands, enable_float_output=output == "float", **attributes)
    graph = node if output == "float" else sym.contrib.dequantize(*node)
    planned = output_of(graph, arrays)
    assert np.linalg.norm(planned - exact) < 0.04 * np.linalg.norm(exact)
    with reference_kernels():
        plain = output_of(graph, arrays)
    level = np.abs(exact).max() / 127 if output == "calibrated" else 0
    assert_allclose(planned, plain, rtol=1e-5, atol=1e-4 + level * 1.01)
    assert np.mean(np.abs(planned - plain) > 1e-4) < 0.01
    dtype = output_of(node, arrays).dtype
    assert node.infer_type(**dict.fromkeys(operands, "float32"))[1][0] == dtype
    return dtype


@pytest.mark.parametrize("output", ["calibrated", "int32"])
@pytest.mark.parametrize(
    ("options", "unsigned"),
    [
        ({"no_bias": True}, False),
        ({"norm": True, "before": relu, "num_group": 8}, True),
        ({"norm": True, "no_bias": True, "summed": True, "after": relu}, True),
        ({"summed": True}, False),
        ({"before": relu, "summed": True}, False),
        ({"before": lambda x: sym.clip(x, 0, 2)}, True),
        ({"before": lambda x: sym.LeakyReLU(x, slope=0.1)}, False),
        ({"norm": True, "before": lambda x: sym.Activation(x, "softrelu")}, True),
    ],
)
def test_quantized_convolutions(options, unsigned, output):
    operands = ["data", "other"][: 1 + options.get("summed", False)]
    dtype = check_quantized("conv", convolution(**options), operands, output, SHAPE)
    assert dtype == ("int32" if output == "int32" else "uint8" if unsigned else "int8")


@pytest.mark.parametrize("output", ["calibrated", "int32", "float"])
@pytest.mark.parametrize("by_channel", [False, True])
@pytest.mark.parametrize(
    ("activation", "flatten"),
    [(None, True), (relu, False), (lambda x: sym.LeakyReLU(x, act_type="gelu"), False)],
)
def test_quantized_dense_layers(activation, flatten, by_channel, output):
    body = sym.FullyConnected(sym.var("data"), num_hidden=21, flatten=flatten, name="fc")
    body = activation(body) if activation else body
    operands = ["data"] if by_channel else body.list_inputs()
    options = {"channel_wise_quantize": by_channel}
    check_quantized("fully_connected", body, operands, output, (5, 3, 16), **options)


@pytest.mark.parametrize("output", ["calibrated", "int32", "float"])
def test_quantized_attention(output):
    data = sym.var("data")
    scores = sym.contrib.interleaved_matmul_selfatt_qk(data, heads=2)
    check_quantized("selfatt_qk", scores, ["data"], output, (5, 2, 48), heads=2)
    sums = sym.contrib.interleaved_matmul_selfatt_valatt(data, sym.var("weights"), heads=2)
    check_quantized("selfatt_valatt", sums, ["data", "weights"], output, (5, 2, 48), heads=2)


def test_a_float_node_is_its_subgraph_in_prediction_mode():
    body = convolution(norm=True, summed=True, after=relu)
    node = fused("conv", body, list(map(sym.var, body.list_inputs())), with_bn=True)
    assert node.list_auxiliary_states() == body.list_auxiliary_states()
    assert node.infer_shape(data=SHAPE) == body.infer_shape(data=SHAPE)
    arrays = made_up(body, data=SHAPE)
    assert_array_equal(output_of(node, arrays, is_train=True), output_of(body, arrays))


@pytest.fixture
def model():
    """A calibrated layer between real numbers, and its arrays."""
    body = convolution(norm=True, before=relu)
    node = quantized("conv", body, ["data"], min_calib_range=0, max_calib_range=9, with_relu="true")
    return sym.contrib.dequantize(*node), made_up(body, data=SHAPE)


def test_every_parameter_may_change_between_passes(model):
    graph, arrays = model
    executor = bound(graph, arrays)
    for name, array in arrays.items():
        before = executor.forward()[0].asnumpy()
        array[1] *= 1.5
        fresh = output_of(graph, {key: each.copy() for key, each in arrays.items()})
        assert_array_equal(executor.forward()[0].asnumpy(), fresh, err_msg=name)
        assert name == "data" or (fresh[:, 1] != before[:, 1]).any() or not fresh[:, 1].any()


def test_a_weight_stored_in_int8_is_never_expanded():
    body = convolution(norm=True)
    arrays = made_up(body, data=SHAPE)
    arrays["levels"] = (arrays["conv_weight"] * 127).astype("int8")
    arrays["steps"] = nd.random.uniform(0.005, 0.01, (8, 1, 1, 1))
    arrays["conv_weight"] = arrays["levels"].astype("float32") * arrays["steps"]
    weight = sym.broadcast_mul(sym.Cast(sym.var("levels"), "float32"), sym.var("steps"))
    options = {"min_calib_range": -9, "max_calib_range": 9}
    executor = bound(quantized("conv", body, ["data"], {"conv_weight": weight}, **options), arrays)
    expected = output_of(quantized("conv", body, ["data"], **options), arrays)
    assert_array_equal(executor.forward()[0].asnumpy(), expected)
    assert "Cast" not in executor.debug_str()


def test_a_stride_downstream_spares_pixels_and_changes_nothing():
    block = convolution(summed=True, after=relu)
    first = quantized("conv", block, ["data", "other"], min_calib_range=0, max_calib_range=9)
    strided = convolution(name="next", kernel=(1, 1), pad=(0, 0), stride=(2, 2), no_bias=True)
    inputs = [first[0], sym.var("next_weight"), first[1], first[2]]
    options = {"quantized": True, "min_calib_range": -20, "max_calib_range": 20}
    graph = fused("conv", strided, inputs, "second", **options)[0]
    arrays = made_up(graph, data=SHAPE)
    executor = bound(graph, arrays)
    whole = output_of(sym.Group([graph, first[0]]), arrays)
    assert_array_equal(executor.forward()[0].asnumpy(), whole)
    steps = [line for line in executor.debug_str().splitlines() if "_int8_convolution" in line]
    assert all("(2, 3, 3, 8)" in step.partition("->")[2] for step in steps) and len(steps) == 2


def predicted_in_c(graph, weights, batch):
    handle, sizes = ctypes.c_void_p(), (ctypes.c_uint * batch.ndim)(*batch.shape)
    inputs = 1, (ctypes.c_char_p * 1)(b"data"), (ctypes.c_uint * 2)(0, batch.ndim), sizes
    check_call(_LIB.MXPredCreate(graph, weights, len(weights), 1, 0, *inputs, ctypes.byref(handle)))
    result = np.empty_like(batch)
    check_call(_LIB.MXPredSetInput(handle, b"data", ctypes.c_void_p(batch.ctypes.data), batch.size))
    check_call(_LIB.MXPredForward(handle))
    check_call(_LIB.MXPredGetOutput(handle, 0, ctypes.c_void_p(result.ctypes.data), result.size))
    check_call(_LIB.MXPredFree(handle))
    return result


def test_a_saved_model_runs_everywhere(model, tmp_path):
    graph, arrays = model
    expected, batch = output_of(graph, arrays), arrays.pop("data")
    states = {name: arrays.pop(name) for name in graph.list_auxiliary_states()}
    prefix, files = (
        str(tmp_path / "net"),
        [tmp_path / "net-symbol.json", tmp_path / "net-0000.params"],
    )
    mx.model.save_checkpoint(prefix, 0, graph, arrays, states)
    assert json.loads(sym.load(str(files[0])).tojson()) == json.loads(files[0].read_text())

    module = mx.mod.Module.load(prefix, 0, label_names=None)
    module.bind([("data", SHAPE)], for_training=False)
    assert_array_equal(module.predict(batch).asnumpy(), expected)
    block = mx.gluon.SymbolBlock.imports(str(files[0]), "data", str(files[1]))
    assert_array_equal(block(batch).asnumpy(), expected)
    assert_array_equal(predicted_in_c(*(f.read_bytes() for f in files), batch.asnumpy()), expected)
    np.save(tmp_path / "x.npy", batch.asnumpy())
    command = ["mxnet", "predict", "net", "--input", "data=x.npy", "--output", "y.npy"]
    subprocess.run([*command, "--batch-size", "all"], cwd=tmp_path, check=True)
    assert_array_equal(np.load(tmp_path / "y.npy"), expected)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda node: node.pop("subgraphs"), "one subgraph"),
        (lambda node: node["inputs"].pop(), "takes 9 inputs"),
        (lambda node: node["attrs"].pop("min_calib_range"), "given together"),
        (lambda node: node["attrs"].update(max_calib_range="big"), "max_calib_range"),
        (lambda node: node["attrs"].update(quantized="perhaps"), "quantized"),
        (lambda node: node.update(op="_sg_mkldnn_fully_connected"), "cannot run Convolution"),
        (
            lambda node: node["subgraphs"][0]["nodes"][-1].update(op="sin", attrs={}),
            "cannot run sin",
        ),
    ],
)
def test_a_damaged_node_is_refused_by_name(model, damage, message):
    graph = json.loads(model[0].tojson())
    damage(next(node for node in graph["nodes"] if node["name"] == "node"))
    with pytest.raises(mx.MXNetError, match=f"node node: .*{message}"):
        sym.load_json(json.dumps(graph))


def test_wrong_arrays_are_refused_by_name(model):
    graph, arrays = model
    for name, wrong in (
        ("conv_weight", nd.ones((8, 7, 3, 3))),
        ("conv_bias", nd.ones(8, dtype="int8")),
    ):
        inputs = [(arrays | {name: wrong})[each] for each in graph.list_inputs()]
        with pytest.raises(mx.MXNetError, match=f"node node: .*{name[5:]} has"):
            nd.CachedOp(graph)(*inputs)
