"""Kernels take other paths on very short and very long axes than the spec's small cases reach."""

import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def draw(shape, dtype="float32", limit=5):
    values = np.random.default_rng(len(shape)).integers(0, limit, shape).astype(dtype)
    return values, mx.nd.array(values, dtype=dtype)


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8", "int64"])
@pytest.mark.parametrize("columns", [2, 3, 8, 31, 33])
@pytest.mark.parametrize("kept", [(0, 0, 1), (0, 1, 0), (1, 0, 1), (1, 1, 0), (0, 1, 1)])
def test_broadcasting_along_short_rows(dtype, columns, kept):
    shape = (3, 7001, columns)
    whole, x = draw(shape, dtype)
    part, y = draw(np.where(kept, shape, 1), dtype)
    assert_array_equal((y * x).asnumpy(), part * whole)
    assert_array_equal(y.broadcast_to(shape).asnumpy(), np.broadcast_to(part, shape))
    x += y
    assert_array_equal(x.asnumpy(), whole + part)


@pytest.mark.parametrize("name", ["sum", "max", "min", "prod"])
@pytest.mark.parametrize("shape", [(5, 2, 700, 2), (1, 1, 40000, 3), (3, 3, 2, 5), (2, 1, 9, 16)])
def test_reducing_short_rows(name, shape):
    values, x = draw(shape, limit=3)
    assert_array_equal(getattr(x, name)(axis=(1, 3)).asnumpy(), getattr(values, name)((1, 3)))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("limit", [1, 3, 5000, 2**62])
def test_sorting_long_lines_is_stable(dtype, limit):
    values, x = draw((2, 9000), dtype, limit)
    for sign, ascending in (1, True), (-1, False):
        order = (x - limit // 2).argsort(is_ascend=ascending, dtype="int64").asnumpy()
        assert_array_equal(order, np.argsort(sign * (values - limit // 2), kind="stable"))


@pytest.mark.parametrize("edges", [np.arange(0, 101, 5), [0, 1, 1, 2, 50, 99], [7, 7]])
def test_counting_values_on_the_edges(edges):
    values, x = draw((5000,), limit=102)
    counts, _ = mx.nd.histogram(x, mx.nd.array(edges))
    assert_array_equal(counts.asnumpy(), np.histogram(values, edges)[0])


@pytest.mark.parametrize("beta", [0.75, 0.4])
def test_lrn_of_large_planes(beta):
    values, x = draw((2, 4, 40, 40))
    sums = np.stack([(values[:, max(k - 1, 0) : k + 2] ** 2).sum(1) for k in range(4)], 1)
    actual = mx.nd.LRN(x, nsize=3, alpha=0.3, beta=beta).asnumpy()
    assert_allclose(actual, values * (2 + 0.1 * sums) ** -beta, rtol=2e-6)
