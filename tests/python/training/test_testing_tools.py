"""The checks of mxnet.test_utils accept what is right and reject what is wrong."""

import os

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from mxnet import test_utils as tu
from numpy.testing import assert_allclose, assert_array_equal

X, Y = np.array([1.0, 2.0]), np.array([3.0, 5.0])


@pytest.fixture(autouse=True)
def _seed():
    np.random.seed(0)


@pytest.fixture
def product():
    return mx.sym.var("x") * mx.sym.var("y")


def test_star_import_brings_modules_too():
    names = {}
    exec("from mxnet.test_utils import *", names)
    assert (names["np"], names["mx"], names["os"], names["rnd"]) == (np, mx, os, np.random)
    assert names["ss"].norm.cdf(0) == 0.5
    assert {"assert_almost_equal", "array", "Context"} <= set(names)
    assert "inputs" not in names


def test_the_coarser_dtype_sets_the_tolerance():
    assert tu.almost_equal(nd.array([1.0005]), np.array([1.0]))
    assert not tu.almost_equal(np.array([1.0005]), np.array([1.0]))
    assert not tu.almost_equal(np.array([2**53 + 1]), np.array([2**53]))
    assert tu.get_tols(np.float16(1), 1.0, {np.dtype("float16"): 0.5}, None) == (0.5, 0.1)


def test_a_failure_shows_the_worst_element():
    with pytest.raises(AssertionError, match=r"2 of 3 .*\n  worst at \(2,\): got=9.0, want=3.0"):
        tu.assert_almost_equal([1.0, 2.5, 9.0], [1.0, 2.0, 3.0], names=("got", "want"))
    with pytest.raises(AssertionError, match=r"worst at \(\)"):
        tu.assert_almost_equal(1.0, 2.0)
    with pytest.raises(AssertionError, match="shapes"):
        tu.assert_almost_equal(X, X[None], use_broadcast=False)


def test_nans_and_allowed_misses():
    holed = np.array([1, np.nan])
    tu.assert_almost_equal_ignore_nan(holed, X)
    tu.assert_allclose(holed, holed)
    tu.assert_almost_equal_with_err(holed, X, etol=0.5)
    with pytest.raises(AssertionError, match="nan"):
        tu.assert_almost_equal(holed, holed)
    with pytest.raises(AssertionError, match="1 of 2"):
        tu.assert_almost_equal_with_err(holed, X, etol=0.4)


def test_same_array_restores_what_it_probes():
    array = nd.array([0.1, 1e30])
    assert tu.same_array(array, array.reshape((2,)))
    assert not tu.same_array(array, array.copy())
    assert_array_equal(array.asnumpy(), np.float32([0.1, 1e30]))


def test_inputs():
    array = tu.rand_ndarray((2, 3), dtype="float64")
    assert (array.shape, array.dtype) == ((2, 3), np.float64)
    assert set(tu.rand_shape_nd(99, 2, allow_zero_size=True)) == {0, 1, 2}
    assert sorted(tu.random_sample("abc", 3)) == ["a", "b", "c"]
    assert_array_equal(tu.create_2d_tensor(2, 2).asnumpy(), [[0, 0], [1, 1]])
    assert_array_equal(tu.get_identity_mat_batch(2).asnumpy(), [np.eye(2)] * 2)
    for make in (tu.new_matrix_with_real_eigvals_nd, tu.new_sym_matrix_with_real_eigvals_nd):
        eigenvalues = np.linalg.eigvals(make((2, 4, 4)))
        assert np.isreal(eigenvalues).all()
        assert abs(eigenvalues).min() >= 1
    assert tu.rand_ndarray((4, 5), "csr", density=0.25).data.shape == (5,)
    rows = tu.create_sparse_array((3, 1), "row_sparse", data_init=2, rsp_indices=[2, 0])
    assert rows.asnumpy().tolist() == [[2], [0], [2]]
    skewed, _ = tu.rand_sparse_ndarray((4, 10), "csr", 0.25, distribution="powerlaw")
    assert skewed.indptr.asnumpy().tolist() == [0, 1, 3, 7, 10]


def test_references():
    cube = np.arange(24).reshape(2, 3, 4)
    assert_array_equal(tu.np_reduce(cube, (0, -1), True, np.max), [[[15], [19], [23]]])
    assert tu.np_reduce(cube, None, False, np.sum) == 276
    assert_array_equal(tu.collapse_sum_like(cube, (3, 1)), [[60], [92], [124]])
    assert_array_equal(tu.assign_each2(X, Y, max), Y)


def test_forward_check(product):
    assert_array_equal(tu.simple_forward(product, x=X, y=Y), [3, 10])
    (output,) = tu.check_symbolic_forward(product, [X, Y], [X * Y], dtype="asnumpy")
    assert output.dtype == np.float64
    with pytest.raises(AssertionError, match="forward"):
        tu.check_symbolic_forward(product, {"x": X, "y": Y}, [X + Y])
    with pytest.raises(ValueError, match="'z'"):
        tu.check_symbolic_forward(product, {"x": X, "z": Y}, [X * Y])


@pytest.mark.parametrize("grad_req", ["write", "add", {"x": "write", "y": "null"}])
def test_backward_check(product, grad_req):
    tu.check_symbolic_backward(product, [X, Y], [X], [X * Y, X * X], grad_req=grad_req)
    with pytest.raises(AssertionError, match="gradient of x"):
        tu.check_symbolic_backward(product, [X, Y], [X], [Y, X * X], grad_req=grad_req)


def test_finite_differences(product):
    estimates = tu.numeric_grad(
        product.simple_bind(mx.cpu(), x=(2,), y=(2,)), {"x": X, "y": Y}, eps=1
    )
    assert_allclose([estimates["x"], estimates["y"]], [Y, X])
    tu.check_numeric_gradient(product, [X, Y], grad_nodes={"x": "add", "y": "write"})
    blocked = mx.sym.var("x") * mx.sym.BlockGrad(mx.sym.var("y"))
    tu.check_numeric_gradient(blocked, [X, Y], grad_nodes=["x"], dtype=np.float64)
    with pytest.raises(AssertionError, match="gradient of y"):
        tu.check_numeric_gradient(blocked, [X, Y])


def test_consistency_across_dtypes():
    x = mx.sym.var("x")
    settings = [{"ctx": mx.cpu(), "x": (2,), "type_dict": {"x": t}} for t in ("float32", "float64")]
    truth = tu.check_consistency(x * 3, settings, arg_params={"x": X})
    assert truth["x"].dtype == np.float64
    assert_array_equal(truth["x"].asnumpy(), 9 * X)
    with pytest.raises(AssertionError, match="setting 0"):
        tu.check_consistency([x * 3, x * 4], settings)


def test_speed_and_structure(product):
    assert tu.check_speed(product, x=(2,), y=(2,), N=2) > 0
    assert tu.same_symbol_structure(product, mx.sym.var("a") * mx.sym.var("b"))
    assert not tu.same_symbol_structure(product, mx.sym.var("x") + mx.sym.var("y"))


def test_compare_optimizer():
    sgd = mx.optimizer.SGD
    tu.compare_optimizer(sgd(0.9), sgd(0.9), [(2,), (3, 2)], "float32", ntensors=2)
    with pytest.raises(AssertionError, match="differ"):
        tu.compare_optimizer(sgd(), sgd(learning_rate=1), (4,), "float32")


def test_hybridize_consistency():
    def build():
        return mx.gluon.nn.Activation("relu")

    data = [nd.array([-1, 2])]
    tu.check_gluon_hybridize_consistency(build, data, lambda x: np.maximum(x, 0))
    with pytest.raises(AssertionError, match="numpy_func"):
        tu.check_gluon_hybridize_consistency(build, data, np.abs)


def test_distribution_checks():
    buckets, probs = tu.gen_buckets_probs_with_ppf(lambda q: q, 4)
    assert len(tu.verify_generator(np.random.rand, buckets, probs, 4000)) == 5
    with pytest.raises(AssertionError, match="do not fit"):
        tu.verify_generator(lambda n: np.random.rand(n) ** 2, buckets, probs, 4000)
    p, observed, _ = tu.chi_square_check(lambda n: np.arange(n) % 2, [0, 1], [0.4, 0.6], 10)
    assert (p, list(observed)) == (pytest.approx(0.518605), [5, 5])
    assert [tu.mean_check(np.random.randn, mu, 1, 4000) for mu in (0, 0.2)] == [True, False]
    assert [tu.var_check(np.random.randn, sigma, 4000) for sigma in (1, 1.2)] == [True, False]


def test_environment_is_restored(monkeypatch):
    monkeypatch.setenv("MX_TEST_OLD", "1")
    with pytest.raises(KeyError), tu.environment({"MX_TEST_OLD": None, "MX_TEST_NEW": "2"}):
        assert os.environ["MX_TEST_NEW"] == "2"
        os.environ["MX_TEST_OLD"]
    assert (os.environ["MX_TEST_OLD"], os.environ.get("MX_TEST_NEW")) == ("1", None)
    assert tu.environment("MX_TEST_NEW", "3")(os.getenv)("MX_TEST_NEW") == "3"


def test_default_context():
    before = tu.default_context()
    tu.set_default_context(mx.cpu(1))
    try:
        assert nd.ones((1,)).context == mx.cpu(1)
    finally:
        tu.set_default_context(before)


def test_retry_and_assert_exception():
    outcomes = iter([False, False, False, True])

    @tu.retry(2)
    def flaky():
        assert next(outcomes)

    tu.assert_exception(flaky, AssertionError)
    flaky()
    with pytest.raises(AssertionError, match="did not raise"):
        tu.assert_exception(int, ValueError, "1")


def test_discard_stderr(capfd):
    with tu.discard_stderr():
        os.write(2, b"hidden")
    os.write(2, b"shown")
    assert capfd.readouterr().err == "shown"
