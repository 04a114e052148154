"""Products of matrices, against NumPy and SciPy."""

import mxnet as mx
import numpy as np
import pytest
import scipy.linalg
from mxnet import nd
from numpy.testing import assert_array_equal


def whole(*shape):
    return np.random.default_rng(shape).integers(-3, 4, shape)


@pytest.mark.parametrize("rows", [(), (2,), (2, 3)])
@pytest.mark.parametrize("columns", [(), (4,), (1, 4)])
@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_dot(rows, columns, transpose_a, transpose_b):
    lhs, rhs = whole(*rows, 5), whole(5, *columns)
    left = nd.array(np.moveaxis(lhs, -1, 0) if transpose_a else lhs)
    right = nd.array(np.moveaxis(rhs, 0, -1) if transpose_b else rhs)
    expected = np.atleast_1d(np.tensordot(lhs, rhs, 1)).astype("float32")
    assert_array_equal(
        nd.dot(left, right, transpose_a, transpose_b).asnumpy(), expected, strict=True
    )


def test_dot_in_other_dtypes():
    halves = nd.ones(4096, dtype="float16")
    assert nd.dot(halves, halves).asscalar() == 4096
    large = nd.array(np.array([2**30 + 1]), dtype="int64")
    assert nd.dot(large, large).asscalar() == (2**30 + 1) ** 2


def test_batch_dot():
    lhs, rhs = whole(2, 3, 4, 5), whole(2, 3, 6, 5)
    result = nd.batch_dot(nd.array(lhs), nd.array(rhs), transpose_b=True)
    assert_array_equal(result.asnumpy(), lhs @ rhs.swapaxes(2, 3))


def test_khatri_rao():
    a, b, c = whole(2, 3), whole(4, 3), whole(3, 3)
    expected = scipy.linalg.khatri_rao(scipy.linalg.khatri_rao(a, b), c)
    assert_array_equal(nd.khatri_rao(*map(nd.array, (a, b, c))).asnumpy(), expected)


@pytest.mark.parametrize(
    ("name", "shapes", "params", "words"),
    [
        ("dot", [(2, 3), (4, 2)], {}, r"lhs \(2, 3\) and rhs \(4, 2\)"),
        ("dot", [(2,), (2,)], {"forward_stype": "csr"}, "csr array needs two axes"),
        ("batch_dot", [(2, 2), (2, 2)], {}, "at least 3 axes"),
        ("batch_dot", [(2, 2, 2), (3, 2, 2)], {}, "cannot be multiplied"),
        ("khatri_rao", [(2, 3), (2, 1)], {}, "one width"),
        ("khatri_rao", [(3,), (2, 3)], {}, "matrices"),
    ],
)
def test_refusals(name, shapes, params, words):
    with pytest.raises(mx.MXNetError, match=words):
        getattr(nd, name)(*map(nd.ones, shapes), **params)
