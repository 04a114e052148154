"""Saving, loading and pickling arrays."""

import copy
import pickle
import struct

import mxnet as mx
import pytest
from mxnet import nd
from numpy.testing import assert_array_equal

DTYPES = ["float16", "float32", "float64", "uint8", "int8", "int32", "int64", "bool"]


@pytest.fixture
def arrays():
    return {dtype: nd.array([[0, 1, 100]], dtype=dtype) for dtype in DTYPES}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.params"


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert_array_equal(ours.asnumpy(), theirs.asnumpy(), strict=True)


def test_dicts_lists_and_single_arrays(arrays, path):
    nd.save(path, arrays)
    for loaded in (nd.load(path), nd.load_frombuffer(path.read_bytes())):
        assert list(loaded) == DTYPES
        assert_same(loaded.values(), arrays.values())
    nd.save(path, list(arrays.values()))
    assert_same(nd.load(path), arrays.values())
    nd.save(path, nd.eye(3)[1])
    assert_same(nd.load(path), [nd.array([0, 1, 0])])
    nd.save(path, [])
    assert nd.load(path) == []


def test_scalars_and_empty_arrays_under_numpy_rules(path):
    with mx.util.np_shape():
        arrays = [nd.full((), 3), nd.zeros((2, 0))]
        nd.save(path, arrays)
        assert_same(nd.load(path), arrays)


@pytest.mark.parametrize(
    "clone", [lambda x: pickle.loads(pickle.dumps(x)), copy.copy, copy.deepcopy]
)
def test_clones_are_equal_and_separate(arrays, clone):
    clones = [clone(each) for each in arrays.values()]
    assert_same(clones, arrays.values())
    clones[0][:] = 7
    assert_array_equal(arrays["float16"].asnumpy(), [[0, 1, 100]])


def test_every_truncation_names_the_file(path):
    nd.save(path, {"weight": nd.ones((2, 2)), "bias": nd.ones(1)})
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(mx.MXNetError, match=path.name):
            nd.load(path)


@pytest.mark.parametrize(
    ("offset", "field"),
    [
        pytest.param(0, struct.pack("<Q", 1), id="magic"),
        pytest.param(16, struct.pack("<Q", 2**60), id="number of arrays"),
        pytest.param(28, struct.pack("<i", 9), id="storage type"),
        pytest.param(32, struct.pack("<i", 2**30), id="number of axes"),
        pytest.param(36, struct.pack("<q", -5), id="negative size"),
        pytest.param(36, struct.pack("<q", 2**62), id="huge size"),
        pytest.param(52, struct.pack("<i", 99), id="dtype"),
        pytest.param(64, struct.pack("<Q", 2), id="number of names"),
        pytest.param(72, struct.pack("<Q", 2**63), id="length of a name"),
    ],
)
def test_a_corrupt_field_raises(path, offset, field):
    nd.save(path, {"weight": nd.ones(2)})
    whole = path.read_bytes()
    with pytest.raises(mx.MXNetError):
        nd.load_frombuffer(whole[:offset] + field + whole[offset + len(field) :])


def test_a_failed_save_leaves_the_old_file(path):
    nd.save(path, [nd.ones(2)])
    unreadable = nd.take(nd.ones(2), nd.array([5]), mode="raise")
    for data, error in [([nd.zeros(2), unreadable], IndexError), ([1], TypeError), (3, ValueError)]:
        with pytest.raises(error):
            nd.save(path, data)
    assert_same(nd.load(path), [nd.ones(2)])
    assert list(path.parent.iterdir()) == [path]


def test_a_missing_file_is_named(path):
    with pytest.raises(mx.MXNetError, match=path.name):
        nd.load(path)
