"""Extremes, sorting and top-k, against NumPy."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_array_equal

DTYPES = ["float16", "float32", "float64", "uint8", "int32", "int64"]


def with_ties(shape, dtype="float32"):
    values = np.random.default_rng(0).integers(0 if dtype == "uint8" else -20, 20, shape)
    return values, nd.array(values.astype(dtype), dtype=dtype)


@pytest.mark.parametrize("name", ["argmax", "argmin"])
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("dtype", DTYPES)
def test_first_extreme(name, axis, dtype):
    values, data = with_ties((3, 130, 200), dtype)
    expected = getattr(values, name)(axis).astype(dtype)
    assert_array_equal(getattr(data, name)(axis).asnumpy(), expected, strict=True)


def test_nan_is_the_extreme_and_sorts_last():
    data = nd.array([1, np.nan, -np.inf, -np.nan, np.inf, 0.0, -0.0])
    assert data.argmax().asscalar() == data.argmin().asscalar() == 1
    assert data.argsort().asnumpy().tolist() == [2, 5, 6, 0, 4, 1, 3]
    assert data.topk(k=3).asnumpy().tolist() == [1, 3, 4]


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize("ascending", [True, False])
@pytest.mark.parametrize("dtype", DTYPES)
def test_sorting_is_stable(axis, ascending, dtype):
    values, data = with_ties((5, 67, 31), dtype)
    order = np.argsort(values if ascending else -values, axis, kind="stable")
    assert_array_equal(
        data.argsort(axis, ascending).asnumpy(), order.astype("float32"), strict=True
    )
    expected = np.take_along_axis(values, order, axis).astype(dtype)
    assert_array_equal(data.sort(axis, ascending).asnumpy(), expected, strict=True)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("k", [0, 1, 2, 9, 39, 40])
@pytest.mark.parametrize("ascending", [True, False])
def test_topk(axis, k, ascending):
    values, data = with_ties((40, 300))
    order = np.argsort(values if ascending else -values, axis, kind="stable")
    order = order.take(range(k or values.shape[axis]), axis)
    best, positions = data.topk(axis, k, "both", ascending, "int64")
    assert_array_equal(positions.asnumpy(), order, strict=True)
    assert_array_equal(best.asnumpy(), np.take_along_axis(values, order, axis))
    mask = np.zeros(values.shape, "float32")
    np.put_along_axis(mask, order, 1, axis)
    assert_array_equal(data.topk(axis, k, "mask", ascending).asnumpy(), mask, strict=True)


def test_large_integers_keep_their_order():
    values = np.array([2**62 + 1, -(2**63), 2**62 + 2, 2**62])
    data = nd.array(values, dtype="int64")
    assert data.argmax().asscalar() == 2
    assert_array_equal(data.sort().asnumpy(), np.sort(values))


def test_refusals():
    with pytest.raises(mx.MXNetError, match=r"k is 4, but .* 3"):
        nd.ones((2, 3)).topk(k=4)
    with pytest.raises(mx.MXNetError, match="uint8 cannot hold"):
        nd.ones(257).argsort(dtype="uint8")
    assert nd.ones(256).argsort(dtype="uint8").asnumpy()[-1] == 255
    with pytest.raises(mx.MXNetError, match="axis 1 is out of range"):
        nd.ones(3).argmax_channel()
