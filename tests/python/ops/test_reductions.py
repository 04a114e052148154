"""Reductions and histograms, against NumPy."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal

NAMES = ["sum", "mean", "prod", "max", "min", "nansum", "nanprod"]


def exact(values, dtype):
    return nd.array(np.array(values, dtype), dtype=dtype)


def gradient(function, values):
    data = nd.array(values)
    data.attach_grad()
    with mx.autograd.record():
        result = function(data)
    result.backward()
    return data.grad.asnumpy()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), (2, 1), (0, 1, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
def test_values(name, axis, keepdims):
    data = np.random.default_rng(0).uniform(0.9, 1.1, (3, 5, 70))
    data[1, 2, 3] = np.nan if axis is not None else 1
    result = getattr(exact(data, "float64"), name)(axis=axis, keepdims=keepdims).asnumpy()
    expected = np.atleast_1d(getattr(np, name)(data, axis=axis, keepdims=keepdims))
    assert_allclose(result, expected, rtol=1e-12, strict=True)


def test_legacy_axes():
    data = nd.array([[1, 2], [3, 4]])
    assert data.sum(axis=()).asnumpy().tolist() == [10]
    assert data.sum(axis=(), exclude=True).asnumpy().tolist() == [10]
    assert data.sum(axis=0, exclude=True).asnumpy().tolist() == [3, 7]
    assert nd.array([1, 2]).mean(axis=0, exclude=True).asnumpy().tolist() == [1, 2]


def test_numpy_shapes():
    with mx.util.np_shape():
        assert nd.ones((2, 3)).sum().shape == (1,), "as in MXNet, only mx.np reduces to a scalar"
        empty = nd.ones((0, 2))
        assert empty.sum(axis=0).asnumpy().tolist() == [0, 0]
        assert empty.prod(axis=0).asnumpy().tolist() == [1, 1]
        assert np.isnan(empty.mean(axis=0).asnumpy()).all()
        with pytest.raises(mx.MXNetError, match=r"max.*\(0, 2\) is empty"):
            empty.max(axis=0)


@pytest.mark.parametrize(("axis", "words"), [(2, "axis 2 is out of range"), ((0, -2), "twice")])
def test_bad_axes(axis, words):
    with pytest.raises(mx.MXNetError, match=words):
        nd.ones((2, 3)).sum(axis=axis)


def test_integers_are_exact():
    big = 2**53 + 1
    data = exact([big, big + 4], "int64")
    assert data.sum().asscalar() == 2 * big + 4
    assert data.nansum().asscalar() == 2 * big + 4
    assert data.mean().asscalar() == big + 2
    assert data.min().asscalar() == big
    assert data.norm(ord=1).asscalar() == 2 * big + 4
    assert exact([3] * 17, "int32").prod().asscalar() == 3**17
    assert exact([200, 202], "uint8").mean().asscalar() == 201


def test_float16_does_not_overflow_on_the_way():
    data = exact([60000] * 5000, "float16")
    assert data.mean().asscalar() == 60000
    assert [each.asscalar() for each in nd.moments(data)] == [60000, 0]
    assert exact([60000, 60000, -60000], "float16").sum().asscalar() == 60000
    assert exact([3000, 4000], "float16").norm().asscalar() == 5000
    expected = 60000 * np.sqrt(5000)
    assert_allclose(data.norm(out_dtype="float32").asscalar(), expected, rtol=1e-6)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_norm(order, axis):
    data = np.random.default_rng(1).normal(size=(700, 100)).astype("float32")
    flat = data.ravel() if axis is None else data
    expected = np.linalg.norm(flat.astype("float64"), order, axis)
    assert_allclose(nd.array(data).norm(ord=order, axis=axis).asnumpy(), expected, rtol=1e-6)


@pytest.mark.parametrize("scale", [1e30, 1e-30])
def test_norm_of_extreme_values(scale):
    assert_allclose(nd.array([3 * scale, 4 * scale]).norm().asscalar(), 5 * scale, rtol=1e-6)


def test_gradients_at_special_values():
    assert gradient(nd.prod, [2, 0, 5]).tolist() == [0, 10, 0]
    assert gradient(nd.nanprod, [2, np.nan, 5]).tolist() == [5, 0, 2]
    assert gradient(nd.nansum, [2, np.nan, 5]).tolist() == [1, 0, 1]
    assert gradient(nd.max, [5, 1, 5]).tolist() == [1, 0, 1]
    assert gradient(nd.norm, [0, 0]).tolist() == [0, 0]


def test_moments_far_from_zero():
    data = np.random.default_rng(2).normal(1e4, 1, (50, 3)).astype("float32")
    mean, variance = nd.moments(nd.array(data), axes=0)
    assert_allclose(mean.asnumpy(), data.mean(0, "float64"), rtol=1e-6)
    assert_allclose(variance.asnumpy(), data.var(0, "float64"), rtol=1e-5)


@pytest.mark.parametrize("bins", [1, 7, 16])
def test_histogram_of_even_bins(bins):
    data = np.append(np.random.default_rng(3).normal(size=999), [-1, 2, np.nan, np.inf])
    counts, edges = nd.histogram(exact(data, "float64"), bins, (-1, 2))
    expected = np.histogram(data, bins, (-1, 2))
    assert_array_equal(counts.asnumpy(), expected[0], strict=True)
    assert_allclose(edges.asnumpy(), expected[1], atol=1e-15)


def test_histogram_spans_the_data_by_default():
    data = np.random.default_rng(4).normal(size=200).astype("float32")
    counts, edges = nd.histogram(nd.array(data))
    assert_array_equal(counts.asnumpy(), np.histogram(data)[0])
    assert_array_equal(edges.asnumpy()[[0, -1]], [data.min(), data.max()])


def test_histogram_of_bytes():
    counts, _ = nd.histogram(exact([0, 63, 64, 255], "uint8"), 4, (0, 256))
    assert counts.asnumpy().tolist() == [2, 1, 0, 1]


def test_histogram_of_given_edges():
    offsets, edges = np.array([0, 1, 1, 2, 3, 5, 6]), np.array([0, 1, 1, 3, 5])
    counts, _ = nd.histogram(exact(2**60 + offsets, "int64"), exact(2**60 + edges, "int64"))
    assert_array_equal(counts.asnumpy(), np.histogram(offsets, edges)[0])
    with pytest.raises(mx.MXNetError, match="bin 1 is from 3 to 2"):
        nd.histogram(nd.ones(2), nd.array([0, 3, 2]))[0].asnumpy()
    with pytest.raises(mx.MXNetError, match="range"):
        nd.histogram(nd.ones(2), 3, (2, 1))
