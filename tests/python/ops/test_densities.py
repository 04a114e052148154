"""Densities against SciPy, and the samplers of the log-uniform distribution."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

DISTRIBUTIONS = [
    ("uniform", (0, 2), stats.uniform(0, 2).logpdf),
    ("normal", (1, 2), stats.norm(1, 2).logpdf),
    ("exponential", (2,), stats.expon(scale=0.5).logpdf),
    ("gamma", (1, 4), stats.gamma(1, scale=0.25).logpdf),
    ("gamma", (2.5, 4), stats.gamma(2.5, scale=0.25).logpdf),
    ("poisson", (3,), stats.poisson(3).logpmf),
    ("poisson", (0,), stats.poisson(0).logpmf),
    ("negative_binomial", (3, 0.25), stats.nbinom(3, 0.25).logpmf),
    ("negative_binomial", (3, 1), stats.nbinom(3, 1).logpmf),
    ("generalized_negative_binomial", (6, 0.5), stats.nbinom(2, 0.25).logpmf),
]


def wide(values):
    return nd.array(values, dtype="float64")


@pytest.mark.parametrize(("name", "parameters", "logarithm"), DISTRIBUTIONS)
def test_inside_at_the_edge_and_outside_the_support(name, parameters, logarithm):
    samples = [[-1, 0, 1, 2, 40]]
    density = getattr(nd, f"random_pdf_{name}")
    inputs = [wide(samples), *(wide([each]) for each in parameters)]
    assert_allclose(density(*inputs, is_log=True).asnumpy(), logarithm(samples), atol=1e-12)
    assert_allclose(density(*inputs).asnumpy(), np.exp(logarithm(samples)), atol=1e-12)


def test_a_sample_outside_the_support_adds_no_gradient():
    def slope(samples):
        alpha = wide([2])
        alpha.attach_grad()
        with mx.autograd.record():
            density = nd.random_pdf_gamma(wide([samples]), alpha, wide([3]))
        density.backward()
        return alpha.grad.asscalar()

    assert slope([-1, 0.5]) == slope([0.5]) != 0


def test_dirichlet():
    samples, alpha = np.array([[0.2, 0.3, 0.5], [0, 0.5, 0.5]]), [1, 2, 3.5]
    density = nd.random_pdf_dirichlet(wide([samples]), wide([alpha]))
    assert_allclose(density.asnumpy(), [stats.dirichlet(alpha).pdf(samples.T)])


def test_parameters_must_fit_the_samples():
    with pytest.raises(mx.MXNetError, match="must start with that of the parameters"):
        nd.random_pdf_poisson(nd.ones((2, 3)), nd.ones(3))


def assert_log_uniform(classes, range_max):
    chances = np.diff(np.log1p(np.arange(range_max + 1))) / np.log1p(range_max)
    counts = np.bincount(classes.asnumpy().ravel(), minlength=range_max)
    assert stats.chisquare(counts, chances * classes.size).pvalue > 1e-4
    return chances


def test_unique_zipfian():
    mx.random.seed(1)
    sample = nd._internal._sample_unique_zipfian
    assert_log_uniform(sample(range_max=9, shape=(20000, 1))[0], 9)
    classes, draws = sample(range_max=50, shape=(3, 50))
    assert_array_equal(np.sort(classes.asnumpy()), np.tile(np.arange(50), (3, 1)), strict=True)
    assert (draws.asnumpy() > 50).all()
    with pytest.raises(mx.MXNetError, match="6 different classes, but range_max is 5"):
        sample(range_max=5, shape=(1, 6))


@pytest.mark.parametrize("symbolic", [False, True])
def test_rand_zipfian(symbolic):
    mx.random.seed(1)
    true = nd.array([0, 8])
    if symbolic:
        results = mx.sym.Group(mx.sym.contrib.rand_zipfian(mx.sym.var("true"), 20000, 9))
        classes, true_counts, counts = results.eval(true=true)
    else:
        classes, true_counts, counts = nd.contrib.rand_zipfian(true, 20000, 9)
    expected = 20000 * assert_log_uniform(classes, 9)
    assert_allclose(true_counts.asnumpy(), expected[[0, 8]], strict=True)
    assert_allclose(counts.asnumpy(), expected[classes.asnumpy()], strict=True)
