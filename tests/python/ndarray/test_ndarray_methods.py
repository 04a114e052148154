"""NDArray's conversions, views and arithmetic, and the functions of `mx.nd`."""

import importlib
import operator

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_array_equal

DTYPES = ["float16", "float32", "float64", "uint8", "int8", "int32", "int64", "bool"]


def same(result, expected, dtype="float32"):
    assert_array_equal(result.asnumpy(), np.asarray(expected, dtype), strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_creation_and_conversion(dtype):
    values = np.array([[0, 1, 5], [100, 3, 0]]).astype(dtype)
    data = nd.array(values, dtype=dtype)
    assert (data.shape, data.ndim, data.size, len(data)) == ((2, 3), 2, 6, 2)
    assert data.dtype is values.dtype.type
    same(nd.array(values), values)
    same(nd.array(data), values, dtype)
    same(nd.zeros(2, dtype=dtype), [0, 0], dtype)
    same(nd.ones((1, 2), dtype=dtype), [[1, 1]], dtype)
    same(nd.full(2, 3, dtype=dtype), [3, 3], dtype)
    same(nd.eye(2, 3, 1, dtype=dtype), np.eye(2, 3, 1), dtype)
    for other in DTYPES:
        same(data.astype(other), values, other)


def test_ranges():
    same(nd.arange(3, repeat=2), [0, 0, 1, 1, 2, 2])
    same(nd.arange(5, 1, -1.5), [5, 3.5, 2])
    same(nd.arange(2**53 + 1, 2**53 + 4, dtype="int64"), 2**53 + np.arange(1, 4), "int64")
    same(nd.arange(70000), np.arange(70000))
    same(nd.linspace(0, 0.7, 50, dtype="float64"), np.linspace(0, 0.7, 50), "float64")
    same(nd.linspace(0, 1, 4, endpoint=False), [0, 0.25, 0.5, 0.75])


def test_creation_honours_out_and_the_context():
    out = nd.empty(2, dtype="int32")
    assert nd.ones(2, out=out) is out
    same(out, [1, 1], "int32")
    same(nd.full(2, nd.array([4, 5]), out=out), [4, 5], "int32")
    with mx.cpu(1):
        made = [nd.zeros(1), nd.arange(2), nd.eye(1), nd.linspace(0, 1, 2), nd.full(1, 2)]
    assert {each.context for each in [*made, nd.ones(1, mx.cpu(1))[[0]]]} == {mx.cpu(1)}


def test_numpy_takes_a_copy_when_asked():
    data = nd.array([[1, 2]], dtype="int32")
    np.array(data)[:] = 0
    data.asnumpy()[:] = 0
    assert_array_equal(np.array(data), np.array([[1, 2]], "int32"), strict=True)
    assert np.asarray(data, "float64").dtype == np.float64
    with pytest.raises(ValueError, match="copying"):
        np.asarray(data.astype("bfloat16"), copy=False)


def test_scalars_truth_and_text():
    assert nd.array([2.5]).asscalar() == nd.array(2.5).asscalar() == 2.5
    assert nd.array(2.5).shape == ()
    assert [bool(nd.array(each)) for each in ([2], [0], [])] == [True, False, False]
    assert [row.asnumpy().tolist() for row in nd.eye(2)] == [[1, 0], [0, 1]]
    assert repr(nd.ones((1, 2))) == "\n[[1. 1.]]\n<NDArray 1x2 @cpu(0)>"
    for convert in (bool, nd.NDArray.asscalar):
        with pytest.raises(ValueError, match=r"\(2,\)"):
            convert(nd.ones(2))


@pytest.mark.parametrize(
    ("make", "shape", "shared"),
    [
        (lambda x: x.reshape(-1, 2), (3, 2), True),
        (lambda x: x.reshape(shape=(-1, 0), reverse=True), (2, 3), True),
        (lambda x: x.detach(), (2, 1, 3), True),
        (lambda x: x.astype("float32", copy=False), (2, 1, 3), True),
        (lambda x: x.as_in_context(mx.cpu()), (2, 1, 3), True),
        (lambda x: x.flatten(inplace=True), (2, 3), True),
        (lambda x: x.squeeze(inplace=True), (2, 3), True),
        (lambda x: x.expand_dims(-1, inplace=True), (2, 1, 3, 1), True),
        (lambda x: x.flatten(), (2, 3), False),
        (lambda x: x.squeeze(1), (2, 3), False),
        (lambda x: x.expand_dims(0), (1, 2, 1, 3), False),
        (lambda x: nd.reshape(x, shape=6), (6,), False),
        (lambda x: x.split(2, axis=0)[1], (1, 1, 3), False),
        (lambda x: x.split_v2((1,))[0], (1, 1, 3), False),
        (lambda x: x.T, (3, 1, 2), False),
        (lambda x: x.broadcast_to((2, 1, 3)), (2, 1, 3), False),
        (lambda x: x.broadcast_like(nd.ones((2, 2, 4, 3))), (2, 2, 4, 3), False),
        (lambda x: x.copy(), (2, 1, 3), False),
        (lambda x: x.astype("float32"), (2, 1, 3), False),
        (lambda x: x.as_in_context(mx.cpu(1)), (2, 1, 3), False),
    ],
)
def test_which_results_share_memory(make, shape, shared):
    data = nd.zeros((2, 1, 3))
    result = make(data)
    data[:] = 1
    same(result, np.full(shape, shared))


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        *((name, getattr(np, name)) for name in ("add", "subtract", "multiply", "divide")),
        *((name, getattr(np, name)) for name in ("true_divide", "power", "maximum", "minimum")),
        *((name, getattr(np, name)) for name in ("equal", "not_equal", "greater", "greater_equal")),
        *((name, getattr(np, name)) for name in ("logical_and", "logical_or", "logical_xor")),
        *[("modulo", np.mod), ("lesser", np.less), ("lesser_equal", np.less_equal)],
    ],
)
def test_functions_of_arrays_and_numbers(name, reference):
    function = getattr(nd, name)
    assert getattr(importlib.import_module("mxnet.ndarray.ndarray"), name) is function
    column, row = np.array([[0], [2], [3]], "float32"), np.array([1, 2, 4], "float32")
    same(function(nd.array(column), nd.array(row)), reference(column, row))
    same(function(nd.array(column), 2), reference(column, 2))
    same(function(np.float32(2), nd.array(row)), reference(2, row))
    assert function(3, 2) == reference(3, 2)
    with pytest.raises(TypeError, match="list"):
        function(nd.array(row), [1])


@pytest.mark.parametrize("update", [operator.iadd, operator.isub, operator.imul, operator.imod])
def test_arithmetic_in_place(update):
    expected = np.array([[5, 7], [9, 11]], "float32")
    data = nd.array(expected)
    flat = data.reshape(-1)
    assert update(update(data, nd.array([3, 4])), 2) is data
    same(flat, update(update(expected, np.float32([3, 4])), 2).ravel())


def test_moving_joining_and_splitting():
    values = np.arange(24).reshape(2, 3, 4)
    data = nd.array(values)
    for source, destination in [(0, -1), ([0, 1], [2, 0]), ([], [])]:
        same(nd.moveaxis(data, source, destination), np.moveaxis(values, source, destination))
    same(nd.concatenate([data, data[:1]]), np.concatenate([values, values[:1]]))
    assert nd.concatenate([data], always_copy=False) is data
    for places in (2, (1, 3)):
        pieces = zip(nd.split_v2(data, places, 2), np.split(values, places, 2), strict=True)
        for piece, expected in pieces:
            same(piece, expected)
    same(nd.onehot_encode(nd.array([1, 0]), nd.ones((2, 3))), [[0, 1, 0], [1, 0, 0]])


def test_histogram():
    values = [0, 1, 1, 3, 8]
    data, edges = nd.array(values), [0, 1, 5]
    for results, expected, dtype in [
        (nd.histogram(data, 4), np.histogram(values, 4), "float32"),
        (nd.histogram(data, 2, (1, 4)), np.histogram(values, 2, (1, 4)), "int64"),
        (nd.histogram(data, nd.array(edges)), np.histogram(values, edges), "int64"),
    ]:
        same(results[0], expected[0], dtype)
        same(results[1], expected[1])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", ["isinf", "isnan", "isfinite"])
def test_special_values(name, dtype):
    values = np.array([0, np.inf, -np.inf, np.nan, np.finfo(dtype).max], dtype)
    result = getattr(nd.contrib, name)(nd.array(values, dtype=dtype))
    same(result, getattr(np, name)(values), dtype)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: x.reshape(4, 2), ValueError, r"\(2, 3\) cannot take the shape \(4, 2\)"),
        (lambda x: x.reshape(6, order="F"), TypeError, "order"),
        (lambda x: x.broadcast_to((3, 3)), ValueError, r"\(2, 3\) does not broadcast to \(3, 3\)"),
        (lambda x: x.broadcast_to((3,)), ValueError, "does not broadcast"),
        (lambda x: x.squeeze(0, inplace=True), ValueError, "size"),
        (lambda x: x.copyto(nd.ones(6)), mx.MXNetError, r"\(6,\)"),
        (lambda x: x.copyto("cpu"), TypeError, "str"),
        (lambda x: x.astype("int16"), mx.MXNetError, "int16"),
        (lambda x: x.attach_grad("sum"), KeyError, "sum"),
        (lambda x: x.tostype("coo"), mx.MXNetError, "coo"),
        (lambda x: x + x.astype("int32"), mx.MXNetError, "int32"),
        (lambda x: nd.moveaxis(x, [0, -2], [0, 1]), ValueError, "source"),
        (lambda x: nd.moveaxis(x, 0, 2), ValueError, "destination"),
        (lambda x: nd.split_v2(x, 2, axis=1), ValueError, "2 equal pieces"),
        (lambda x: nd.array([[1], [1, 2]]), TypeError, "list"),
        (lambda x: nd.zeros((2, -1)), mx.MXNetError, "shape"),
        (lambda x: nd.zeros((2, 0)), mx.MXNetError, "unknown"),
        (lambda x: nd.ones((2**40, 2**40)), mx.MXNetError, "1099511627776"),
        (lambda x: nd.arange(0, 1, 0), mx.MXNetError, "step 0"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call(nd.ones((2, 3)))
