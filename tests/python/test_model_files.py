"""Every generation of the array and graph files, and damaged ones. The tests write them all."""

import json
import struct

import mxnet as mx
import numpy as np
import pytest
from mxnet import gluon, nd
from numpy.testing import assert_array_equal

VALUES = np.arange(6, dtype="int32").reshape(2, 3)
SHAPE_FIELDS = {
    "v0": struct.pack("<III", 2, 2, 3),
    "V1": struct.pack("<Iiqq", 0xF993FAC8, 2, 2, 3),
    "V2": struct.pack("<Iiiqq", 0xF993FAC9, 0, 2, 2, 3),
    "V3": struct.pack("<Iiiqq", 0xF993FACA, 0, 2, 2, 3),
}


def array_file(version="V2", device=1, dtype=4, data=None, name=b"arg:w"):
    array = SHAPE_FIELDS[version] + struct.pack("<iii", device, 0, dtype)
    array += VALUES.tobytes() if data is None else data
    return struct.pack("<QQQ", 0x112, 0, 1) + array + struct.pack("<QQ", 1, len(name)) + name


def variable(name, **keys):
    return {"op": "null", "name": name, "inputs": [], **keys}


def node(op, name, inputs, **keys):
    return {"op": op, "name": name, "inputs": [[each, 0] for each in inputs], **keys}


def graph(*nodes, version=10901, **keys):
    """The last node is the head. Files from before 0.9 have no version."""
    stamp = {"attrs": {"mxnet_version": ["int", version]}} if version else {}
    variables = [index for index, each in enumerate(nodes) if each["op"] == "null"]
    return {"nodes": nodes, "arg_nodes": variables, "heads": [[len(nodes) - 1, 0]]} | stamp | keys


@pytest.fixture
def load(tmp_path):
    """Loads a graph, or bytes, through the file net-symbol.json."""

    def through_a_file(content):
        path = tmp_path / "net-symbol.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return mx.sym.load(str(path))

    return through_a_file


@pytest.mark.parametrize("version", SHAPE_FIELDS)
def test_each_array_version_loads_and_each_truncation_is_located(version, tmp_path):
    path, whole = tmp_path / "old.params", array_file(version)
    path.write_bytes(whole)
    assert_array_equal(nd.load(path)["arg:w"].asnumpy(), VALUES, strict=True)
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(mx.MXNetError, match=rf"old.params, at offset \d+.* {length} bytes"):
            nd.load(path)


def test_arrays_saved_on_a_gpu_load_on_the_cpu():
    assert nd.load_frombuffer(array_file(device=2))["arg:w"].context == mx.cpu()


def test_any_byte_but_zero_is_true():
    flags = nd.load_frombuffer(array_file(dtype=7, data=bytes([0, 1, 2, 255, 0, 0])))["arg:w"]
    assert_array_equal(flags.astype("int32").asnumpy(), [[0, 1, 1], [1, 0, 0]])


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"device": 77}, "array 0: 77 is not the code of a device"), ({"name": b"a\0b"}, "NUL")],
)
def test_inconsistent_array_files(fields, words):
    with pytest.raises(mx.MXNetError, match=words):
        nd.load_frombuffer(array_file(**fields))


def test_a_folder_is_named(tmp_path):
    for read in (nd.load, mx.sym.load):
        with pytest.raises(mx.MXNetError, match=f"{tmp_path.name}.*directory"):
            read(str(tmp_path))


@pytest.mark.parametrize(
    "keys",
    [
        {"attrs": {"num_hidden": "5"}},
        {"attr": {"num_hidden": "5"}},
        {"param": {"num_hidden": "5"}, "backward_source_id": -1},
        {"param": {"num_hidden": "9"}, "attr": {"num_hidden": "5"}},
    ],
)
def test_spellings_of_attributes(load, keys):
    dense = node("FullyConnected", "fc", [0, 1, 2], **keys)
    net = load(graph(*map(variable, "xwb"), dense, version=None))
    assert net.infer_shape(x=(2, 3))[1] == [(2, 5)]


def test_python_2_wrote_sizes_as_longs(load):
    net = load(graph(variable("x"), node("Reshape", "r", [0], attr={"shape": "(3L, -1L)"})))
    assert net.infer_shape(x=(6,))[1] == [(3, 2)]


def test_multipliers_move_to_their_variables(load):
    notes = {"num_hidden": "5", "ctx_group": "left", "weight_lr_mult": "3", "bias_wd_mult": "0"}
    dense = node("FullyConnected", "fc", [0, 1, 2], attr=notes)
    found = load(graph(*map(variable, "xwb"), dense, version=905)).attr_dict()
    assert (found["w"]["__lr_mult__"], found["b"]["__wd_mult__"]) == ("3", "0")
    assert found["fc"]["__ctx_group__"] == "left"
    assert "weight_lr_mult" not in found["fc"]


def test_the_oldest_files_gain_auxiliary_states(load):
    norm = node("BatchNorm", "bn", [0, 1, 2], attr={"ctx_group": "left"})
    net = load(graph(*map(variable, "xgb"), norm, version=None))
    assert net.list_auxiliary_states() == ["bn_moving_mean", "bn_moving_var"]
    variance = net.attr_dict()["bn_moving_var"]
    assert (variance["__ctx_group__"], json.loads(variance["__init__"])[0]) == ("left", "one")


@pytest.mark.parametrize("op", ["argmax", "argmin"])
@pytest.mark.parametrize(("version", "shape"), [(904, (1,)), (905, (2,))])
def test_axis_minus_one_once_meant_all_axes(load, op, version, shape):
    net = load(graph(variable("x"), node(op, "a", [0], attr={"axis": "-1"}), version=version))
    assert net.infer_shape(x=(2, 3))[1] == [shape]


def test_zero_is_an_unknown_size_unless_saved_under_numpy_rules(load):
    def shape_of(content):
        return load(content).infer_shape_partial()[0]

    with mx.np_shape():
        assert shape_of(graph(variable("x", attrs={"__shape__": "(0, 3)"}))) == [(-1, 3)]
        assert shape_of(graph(variable("x", attrs={"__shape__": "()"}))) == [None]
        assert shape_of(mx.sym.var("x", shape=(0, 3)).tojson().encode()) == [(0, 3)]


def test_a_control_dependency_between_pure_nodes_changes_nothing(load):
    last = node("negative", "last", [0], control_deps=[1])
    net = load(graph(variable("x"), node("relu", "first", [0]), last))
    assert net.eval(x=nd.array([2]))[0].asscalar() == -2


X, RELU = variable("x"), node("relu", "act", [0])
NORM = [*map(variable, "xgbmv"), node("BatchNorm", "bn", range(5))]
BIAS_NOTE = {"num_hidden": "2", "no_bias": "True", "bias_lr_mult": "2"}
REFUSALS = {
    r"nodes\[1\]: node act: .*node 1.*cycle": graph(X, node("relu", "act", [1])),
    r"nodes\[0\]: node a: .*cycle": graph(node("relu", "a", [1]), node("relu", "b", [0])),
    "node act: it refers to node -1": graph(X, node("relu", "act", [-1])),
    "node act: it refers to node 4294967296": graph(X, node("relu", "act", [2**32])),
    "node act: it refers to node 7": graph(X, RELU | {"control_deps": [7]}),
    r"heads\[0\]: it refers to node 2": graph(X, RELU, heads=[[2, 0]]),
    r"heads\[0\]: node act has no output 1": graph(X, RELU, heads=[[1, 1]]),
    r"arg_nodes\[0\]": graph(X, RELU, arg_nodes=[1]),
    "node act: .*'Swoosh'": graph(X, node("Swoosh", "act", [0])),
    "node act: relu takes 1 inputs, not 2": graph(X, node("relu", "act", [0, 0])),
    "node bn: BatchNorm takes 5 inputs, not 3": graph(X, node("BatchNorm", "bn", [0, 0, 0])),
    "node fc: .*num_hidden": graph(X, node("FullyConnected", "fc", [0, 0, 0])),
    "node fc: .*bias_lr_mult": graph(X, node("FullyConnected", "fc", [0, 0], attr=BIAS_NOTE)),
    "node x: its attribute size is not a string": graph(variable("x", attrs={"size": 3})),
    "node act: it has subgraphs": graph(X, RELU | {"subgraphs": [graph(X)]}),
    "node act: control_deps .* bn": graph(*NORM, RELU | {"control_deps": [5]}),
    "mxnet_version": graph(X, attrs={"mxnet_version": "1.9"}),
    "not an MXNet graph": {"model_type": "bert"},
    "line 1.*depth": b"[" * 100_000,
    "line 1.*byte 0xff": b"\xff\xfe" + json.dumps(graph(X)).encode("utf-16-le"),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_a_wrong_graph_is_refused_with_the_place(load, words):
    with pytest.raises(mx.MXNetError, match=f"net-symbol.json: .*{words}"):
        load(REFUSALS[words])


def test_every_truncation_of_a_graph_is_located(load):
    whole = json.dumps(graph(X, RELU)).encode()
    for length in range(len(whole)):
        with pytest.raises(mx.MXNetError, match=r"net-symbol.json: line 1, offset \d+"):
            load(whole[:length])


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\n"), ("utf-8", "\r\n")])
def test_a_graph_saved_by_a_windows_editor(load, encoding, line_end):
    text = mx.sym.relu(mx.sym.var("größe")).tojson()
    content = text.replace("\n", line_end).encode(encoding)
    assert load(content).tojson() == mx.sym.load_json(content.decode()).tojson() == text


def test_an_export_that_fails_leaves_the_old_model(tmp_path):
    def traced(width):
        net = gluon.nn.Dense(width)
        net.initialize()
        net.hybridize()
        net(nd.ones((1, 2)))
        return net

    traced(1).export(tmp_path / "net")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    broken = traced(2)
    broken.bias.set_data(nd.take(nd.ones(2), nd.array([0, 5]), mode="raise"))
    with pytest.raises(IndexError):
        broken.export(tmp_path / "net")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
