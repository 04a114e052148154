"""Linear algebra against NumPy, on LAPACK and on the plain kernels."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("either_kernel")


def wide(values):
    return nd.array(values, dtype="float64")


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def definite(*shape):
    root = normal(*shape)
    return root @ root.mT + np.eye(shape[-1])


def assert_close(actual, expected):
    assert_allclose(actual.asnumpy(), expected, rtol=1e-8, atol=1e-9, strict=True)


def gradient(function, values):
    data = wide(values)
    data.attach_grad()
    with mx.autograd.record():
        result = function(data)
    result.backward()
    return data.grad


# One matrix that is larger than a block, and enough small ones for every thread.
@pytest.mark.parametrize("shape", [(1, 70, 70), (301, 5, 5), (2, 3, 1, 1)])
def test_factorizations(shape):
    general, symmetric = normal(*shape), definite(*shape)
    assert_close(nd.linalg.inverse(wide(general)), np.linalg.inv(general))
    assert_close(nd.linalg.det(wide(general)), np.linalg.det(general))
    for pair in zip(nd.linalg.slogdet(wide(general)), np.linalg.slogdet(general), strict=True):
        assert_close(*pair)
    factor = nd.linalg.potrf(wide(symmetric))
    assert_close(factor, np.linalg.cholesky(symmetric))
    assert_close(nd.linalg.potri(factor), np.linalg.inv(symmetric))
    assert_close(nd.linalg.trmm(factor, nd.linalg.trsm(factor, wide(general))), general)
    vectors, values = nd.linalg.syevd(wide(symmetric))
    assert_close(values, np.linalg.eigvalsh(symmetric))
    assert_close(vectors.swapaxes(-1, -2), symmetric @ (vectors / values[..., None]).asnumpy().mT)
    rows, lower = nd.linalg.gelqf(wide(general))
    assert_close(nd.linalg.trmm(lower, rows), general)
    assert_close(nd.linalg.syrk(rows), np.broadcast_to(np.eye(shape[-1]), shape))


@pytest.mark.parametrize(
    "function",
    [
        nd.linalg.potrf,
        lambda data: nd.linalg.potrf(data, lower=False),
        lambda data: nd.linalg.syevd(data)[0],
        lambda data: nd.linalg.syevd(data)[1],
    ],
    ids=["potrf", "upper", "eigenvectors", "eigenvalues"],
)
def test_gradients_among_symmetric_matrices(function):
    point, direction = definite(2, 4, 4), definite(1, 4, 4)

    def loss(data):
        result = function(data)
        return (result * wide(normal(*result.shape))).sum()

    slope = gradient(loss, point).asnumpy()
    ahead, behind = (loss(wide(point + step * direction)).asscalar() for step in (1e-6, -1e-6))
    assert_allclose((slope * direction).sum(), (ahead - behind) / 2e-6, rtol=1e-6)
    assert_allclose(slope, slope.mT, atol=1e-12)


def test_equal_eigenvalues_have_a_finite_gradient():
    def trace(data):
        vectors, values = nd.linalg.syevd(data)
        return values.sum() + 0 * vectors.sum()

    assert_close(gradient(trace, np.eye(3)), np.eye(3))


@pytest.mark.parametrize(
    ("function", "matrix", "cause"),
    [
        (nd.linalg.inverse, [[1, 2], [2, 4]], "is singular"),
        (nd.linalg.potri, [[1, 0], [2, 0]], "is singular"),
        (lambda data: nd.linalg.trsm(data, data), [[0, 0], [2, 1]], "is singular"),
        (nd.linalg.potrf, [[1, 2], [2, 1]], "is not positive definite"),
        (nd.linalg.potrf, [[1, 0], [0, np.nan]], "is not positive definite"),
        (
            lambda data: nd.linalg.syevd(data)[1],
            [[1, 0], [np.inf, 1]],
            "has an element that is not",
        ),
    ],
)
def test_a_bad_matrix_is_named(function, matrix, cause):
    batch = np.tile(np.eye(2), (1000, 1, 1))
    batch[[700, 900]] = matrix
    with pytest.raises(mx.MXNetError, match=f"matrix 700 of A {cause}"):
        function(wide(batch)).asnumpy()


@pytest.mark.parametrize(
    ("matrix", "cofactors"),
    [
        ([[1, 2], [2, 4]], [[4, -2], [-2, 1]]),
        (np.diag([2, 0, 5]), np.diag([0, 10, 0])),
        ([[0, 1], [0, 0]], [[0, 0], [-1, 0]]),
        (np.ones((30, 30)), np.zeros((30, 30))),
        ([[0]], [[1]]),
    ],
)
def test_the_determinant_of_a_singular_matrix_has_a_gradient(matrix, cofactors):
    assert nd.linalg.det(wide(matrix)).asscalar() == 0
    assert_close(gradient(nd.linalg.det, matrix), np.array(cofactors, float))


def test_a_singular_matrix_leaves_the_logarithms_of_the_others():
    batch = [[[1, 2], [2, 4]], [[2, 0], [0, -4]]]
    sign, logarithm = nd.linalg.slogdet(wide(batch))
    assert_close(sign, [0.0, -1.0])
    assert_close(logarithm, [-np.inf, np.log(8)])
    slope = gradient(lambda data: nd.linalg.slogdet(data)[1], batch)
    assert_close(slope, [[[0, 0], [0, 0]], [[0.5, 0], [0, -0.25]]])


def test_no_partial_product_overflows():
    assert_close(nd.linalg.det(wide(np.diag([1e200, 1e200, 1e-200, 1e-200]))), [1.0])
    assert_close(nd.linalg.slogdet(wide(np.eye(4) * 1e200))[1], [800 * np.log(10)])


def test_the_other_triangle_is_not_read():
    matrix, column = nd.array([[4, np.nan], [2, 10]]), nd.array([[4], [12]])
    assert_array_equal(nd.linalg.trmm(matrix, column).asnumpy(), [[16], [128]])
    assert_array_equal(nd.linalg.trsm(matrix, column).asnumpy(), [[1], [1]])
    assert_array_equal(nd.linalg.potrf(matrix).asnumpy(), [[2, 0], [1, 3]])


@pytest.mark.parametrize("offset", [0, 7, -7])
@pytest.mark.parametrize("lower", [False, True])
def test_triangles(offset, lower):
    matrix = normal(200, 200)
    below = offset < 0 or (offset == 0 and lower)
    packed = nd.linalg.extracttrian(wide(matrix), offset, lower)
    assert_close(packed, (matrix if below else matrix.T)[np.tril_indices(200, -abs(offset))])
    expected = (np.tril if below else np.triu)(matrix, offset)
    assert_close(nd.linalg.maketrian(packed, offset, lower), expected)


@pytest.mark.parametrize(
    ("function", "shapes", "message"),
    [
        (nd.linalg.det, [(2, 3)], "square"),
        (nd.linalg.potrf, [(3,)], "square"),
        (nd.linalg.gelqf, [(3, 2)], "more rows than columns"),
        (nd.linalg.trsm, [(2, 2), (3, 2)], "does not fit"),
        (nd.linalg.gemm, [(2, 3), (3, 4), (1, 4)], "C"),
        (nd.linalg.maketrian, [(4,)], "do not fill a triangle"),
    ],
)
def test_wrong_shapes_fail_at_the_call(function, shapes, message):
    with pytest.raises(mx.MXNetError, match=message):
        function(*map(nd.ones, shapes))
