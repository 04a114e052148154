"""Samplers and Dropout, against SciPy's distributions. Every test starts from one seed."""

import os
import subprocess
import sys

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

COUNT = 100_000
UNLIKELY = 1e-4  # the p-value below which a test fails

DISTRIBUTIONS = [
    ("uniform", (-1, 3), stats.uniform(-1, 4)),
    ("normal", (2, 3), stats.norm(2, 3)),
    ("exponential", (4,), stats.expon(scale=4)),
    ("gamma", (0.3, 2), stats.gamma(0.3, scale=2)),
    ("gamma", (9, 0.5), stats.gamma(9, scale=0.5)),
    ("poisson", (0.7,), stats.poisson(0.7)),
    ("poisson", (9.9,), stats.poisson(9.9)),
    ("poisson", (10,), stats.poisson(10)),
    ("poisson", (105,), stats.poisson(105)),
    ("poisson", (1e6,), stats.poisson(1e6)),
    ("negative_binomial", (3, 0.25), stats.nbinom(3, 0.25)),
    ("generalized_negative_binomial", (6, 0.5), stats.nbinom(2, 0.25)),
    ("generalized_negative_binomial", (6, 0), stats.poisson(6)),
]


def assert_follows(samples, distribution):
    """A chi-squared test on up to 52 bins, two of which are far tails."""
    edges = np.unique(distribution.ppf([0.001, *np.linspace(0.02, 0.98, 49), 0.999]))
    edges = edges[distribution.sf(edges) > 0]
    shares = np.diff([0, *distribution.cdf(edges), 1])
    counts = np.bincount(np.searchsorted(edges, samples.ravel()), minlength=len(shares))
    assert stats.chisquare(counts, shares * samples.size).pvalue > UNLIKELY


@pytest.mark.parametrize(("name", "parameters", "distribution"), DISTRIBUTIONS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_numbers_as_parameters(name, parameters, distribution, dtype):
    samples = getattr(nd.random, name)(*parameters, shape=COUNT, dtype=dtype).asnumpy()
    assert samples.dtype == dtype
    assert_follows(samples, distribution)


@pytest.mark.parametrize(("name", "parameters", "distribution"), DISTRIBUTIONS)
def test_arrays_as_parameters(name, parameters, distribution):
    arrays = [nd.array([1, value, 1]) for value in parameters]
    samples = getattr(nd.random, name)(*arrays, shape=(7, 3001)).asnumpy()
    assert samples.shape == (3, 7, 3001)
    assert_follows(samples[1], distribution)


def test_each_sample_has_its_own_parameters():
    centers = np.arange(3000).reshape(1000, 3)
    samples = nd.random.normal(nd.array(centers), nd.ones(centers.shape) / 100)
    assert_array_equal(samples.asnumpy().round(), centers)


def test_like_forms():
    data = nd.zeros((100, 200), ctx=mx.cpu(1), dtype="float64")
    samples = nd.random.gamma_like(data, alpha=2, beta=3)
    assert (samples.shape, samples.dtype, samples.context) == (data.shape, data.dtype, data.context)
    assert_follows(samples.asnumpy(), stats.gamma(2, scale=3))


def test_normal_samples_are_independent():
    first, second = (nd.random.randn(COUNT, 2).asnumpy() for _ in range(2))
    assert_follows(np.arctan2(*first.T), stats.uniform(-np.pi, 2 * np.pi))
    assert_follows((first**2).sum(1), stats.chi2(2))
    assert_follows(first - second, stats.norm(0, np.sqrt(2)))


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("float16", 0, 1),
        ("float16", -1025, -1024),
        ("float32", 2**23, 2**23 + 2),
        ("float32", -3e38, 3e38),
        ("float64", 2**52, 2**52 + 2),
    ],
)
def test_uniform_stays_below_high(dtype, low, high):
    samples = nd.random.uniform(low, high, COUNT, dtype).asnumpy()
    assert 0 <= float(samples.min()) - low < (high - low) / 100
    assert float(samples.max()) < high


def test_shape_dtype_and_device():
    assert nd.random.uniform().shape == nd.random.randn().shape == (1,)
    assert nd.random.normal(ctx=mx.cpu(2)).context == mx.cpu(2)
    target = nd.zeros((2, 3), dtype="float64")
    assert nd.random.uniform(1, 2, out=target) is target
    assert (target.asnumpy() >= 1).all()
    with pytest.raises(ValueError, match="NDArray and int"):
        nd.random.uniform(nd.ones(1), 2)
    with pytest.raises(mx.MXNetError, match="must fit dtype float16"):
        nd.random.uniform(0, 1e5, dtype="float16").asnumpy()
    with pytest.raises(mx.MXNetError, match="int32"):
        nd.random.normal(dtype="int32")


def test_a_seed_gives_the_same_numbers_on_any_number_of_threads():
    script = """
import zlib
import mxnet as mx
mx.random.seed(3)
random, size = mx.nd.random, 50_001
drawn = [random.uniform(shape=size), random.normal(shape=size), random.gamma(shape=size)]
drawn += [random.randint(0, 9, size), random.multinomial(mx.nd.ones(4) / 4, size)]
drawn += [mx.nd.Dropout(drawn[0], mode="always"), random.shuffle(drawn[0])]
print([zlib.crc32(each.asnumpy()) for each in drawn])
"""
    one, three = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"OMP_NUM_THREADS": threads}
        )
        for threads in "13"
    )
    assert one == three


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("uniform", (2, 1), "low .* 2, is above high, 1"),
        ("uniform", (0, np.inf), "high .* not inf"),
        ("normal", (0, -1), "scale .* not -1"),
        ("exponential", (-2,), "lam .* not -0.5"),
        ("gamma", (np.nan, 1), "alpha .* not nan"),
        ("gamma", (np.inf, 1), "alpha .* not inf"),
        ("poisson", (np.inf,), "lam .* not inf"),
        ("negative_binomial", (1, 0), "p .* not 0"),
        ("generalized_negative_binomial", (1, -1), "alpha .* not -1"),
    ],
)
@pytest.mark.parametrize("as_arrays", [False, True])
def test_bad_parameters_raise_at_the_next_read(name, parameters, words, as_arrays):
    given = [nd.array([each]) if as_arrays else each for each in parameters]
    result = getattr(nd.random, name)(*given) + 1
    with pytest.raises(mx.MXNetError, match=words):
        result.asnumpy()


def test_extreme_parameters_end():
    options = {"shape": 1000, "dtype": "float64"}
    assert_allclose(nd.random.poisson(1.7e308, **options).asnumpy(), 1.7e308)
    assert_allclose(nd.random.gamma(1.7e308, **options).asnumpy(), 1.7e308)
    assert_array_equal(nd.random.gamma(1e-300, **options).asnumpy(), 0)
    assert_array_equal(nd.random.negative_binomial(9, 1e-320, **options).asnumpy(), np.inf)


def test_randint():
    samples = nd.random.randint(-3, 7, COUNT).asnumpy()
    assert (samples.dtype, samples.min(), samples.max()) == ("int32", -3, 6)
    assert_follows(samples, stats.randint(-3, 7))
    assert set(nd.random.randint(2**62, 2**62 + 2, 99, "int64").asnumpy()) == {2**62, 2**62 + 1}
    # A plain remainder would favour the first third of this range.
    wide = nd.random.randint(-3 * 2**61, 3 * 2**61, COUNT, "int64").asnumpy()
    assert_follows(wide / 2.0**61, stats.uniform(-3, 6))
    for bounds, words in [((3, 3), "below high"), ((0, 2**31 + 1), "needs dtype int64")]:
        with pytest.raises(mx.MXNetError, match=words):
            nd.random.randint(*bounds).asnumpy()


def test_multinomial():
    weights = np.array([[0, 0.25, 0, 0.75, 0], [0.1, 0.2, 0.3, 0.15, 0.25]])
    data = nd.array(weights)
    data.attach_grad()
    with mx.autograd.record():
        samples, logs = nd.random.multinomial(data, 10_000, get_prob=True)
    logs.backward()
    samples = samples.asnumpy()
    assert_allclose(logs.asnumpy(), np.log(np.take_along_axis(weights, samples, 1)), rtol=1e-6)
    for row, shares, gradient in zip(samples, weights, data.grad.asnumpy(), strict=True):
        counts, possible = np.bincount(row, minlength=5), shares > 0
        assert not counts[~possible].any()
        assert stats.chisquare(counts[possible], shares[possible] * row.size).pvalue > UNLIKELY
        assert_allclose(gradient, counts / np.where(possible, shares, 1), rtol=1e-3)


@pytest.mark.parametrize("weights", [[0, 0], [2, -1], [np.nan, 1], [np.inf, 1]])
def test_multinomial_refuses_bad_weights(weights):
    samples = nd.random.multinomial(nd.array([[1, 0], weights]))
    with pytest.raises(mx.MXNetError, match="row 1"):
        samples.asnumpy()


def test_multinomial_refuses_a_narrow_dtype_before_it_draws():
    with pytest.raises(mx.MXNetError, match="uint8 cannot hold each of 300 positions"):
        nd.random.multinomial(nd.zeros(300), dtype="uint8")
    nd.waitall()  # a draw would have left its complaint about the zeros


def test_shuffle_gives_every_order_of_the_rows_equally_often():
    data = nd.array([[0, 10], [1, 11], [2, 12]])
    results = np.array([nd.random.shuffle(data).asnumpy() for _ in range(3000)])
    assert_array_equal(np.sort(results, 1), np.broadcast_to(data.asnumpy(), results.shape))
    counts = np.unique(results, axis=0, return_counts=True)[1]
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > UNLIKELY


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_dropout_in_training(dtype):
    data = nd.ones(COUNT, dtype=dtype)
    data.attach_grad()
    with mx.autograd.record():
        result = nd.Dropout(data, p=0.2)
    result.backward()
    values = result.asnumpy()
    assert np.unique(values).tolist() == [0, 1.25]
    assert stats.binomtest(int((values == 0).sum()), COUNT, 0.2).pvalue > UNLIKELY
    assert_array_equal(data.grad.asnumpy(), values)


def test_dropout_modes_and_limits():
    data = nd.ones((20, 30))
    assert_array_equal(nd.Dropout(data).asnumpy(), 1)
    assert_array_equal(nd.Dropout(data, p=0, mode="always").asnumpy(), 1)
    assert_array_equal(nd.Dropout(data, p=1, mode="always").asnumpy(), 0)
    shared = nd.Dropout(data, axes=(0,), mode="always").asnumpy()
    assert (shared == shared[0]).all()
    assert set(shared[0]) == {0, 2}
    with pytest.raises(mx.MXNetError, match=r"p.*1\.5"):
        nd.Dropout(data, p=1.5)
