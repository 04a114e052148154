"""Statistical checks of samplers. A `generator` takes a count and returns that many samples."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from .comparison import to_numpy

Generator: TypeAlias = Callable[[int], Any]


def gen_buckets_probs_with_ppf(
    ppf: Callable[[float], float], nbuckets: int
) -> tuple[list[tuple[float, float]], list[float]]:
    """Return `nbuckets` equally likely (low, high) ranges, and their probabilities.

    `ppf` is the distribution's quantile function.
    """
    if nbuckets < 1:
        raise AssertionError(f"nbuckets must be at least 1, not {nbuckets}")
    edges = [ppf(edge / nbuckets) for edge in range(nbuckets + 1)]
    return list(pairwise(edges)), [1 / nbuckets] * nbuckets


def mean_check(generator: Generator, mu: float, sigma: float, nsamples: int = 1000000) -> bool:
    """Tell whether the mean of `nsamples` samples is within three standard errors of `mu`.

    `sigma` is the distribution's standard deviation.
    """
    mean = to_numpy(generator(nsamples)).mean(dtype=np.float64)
    return bool(abs(mean - mu) < 3 * sigma / math.sqrt(nsamples))


def var_check(generator: Generator, sigma: float, nsamples: int = 1000000) -> bool:
    """Tell whether `nsamples` normal samples have the variance `sigma**2`, to 3 standard errors."""
    variance = to_numpy(generator(nsamples)).var(dtype=np.float64, ddof=1)
    return bool(abs(variance / sigma**2 - 1) < 3 * math.sqrt(2 / (nsamples - 1)))


def chi_square_check(
    generator: Generator, buckets: Sequence[Any], probs: Sequence[float], nsamples: int = 1000000
) -> tuple[float, np.ndarray, np.ndarray]:
    """Run Pearson's test on `nsamples` samples; return p and the observed and expected counts.

    `buckets` are single values, or (low, high) ranges without their upper end. `probs` gives the
    probability of each.
    """
    from scipy.stats import chi2

    if len(buckets) != len(probs):
        raise AssertionError(f"{len(buckets)} buckets, but {len(probs)} probabilities")
    samples = to_numpy(generator(nsamples))
    if np.ndim(buckets[0]):
        samples = samples.astype(np.float64)  # or the edges would be rounded to the samples' dtype
        counts = [np.count_nonzero((low <= samples) & (samples < high)) for low, high in buckets]
    else:
        counts = [np.count_nonzero(samples == value) for value in buckets]
    observed, expected = np.array(counts), nsamples * np.asarray(probs, np.float64)
    off = observed != expected  # an impossible bucket that stayed empty adds 0, not 0 / 0
    with np.errstate(divide="ignore"):
        statistic = np.sum((observed - expected)[off] ** 2 / expected[off])
    return float(chi2.sf(statistic, len(buckets) - 1)), observed, expected


def verify_generator(
    generator: Generator,
    buckets: Sequence[Any],
    probs: Sequence[float],
    nsamples: int = 1000000,
    nrepeat: int = 5,
    success_rate: float = 0.2,
    alpha: float = 0.05,
) -> list[float]:
    """Run `chi_square_check` `nrepeat` times and return the p values.

    Raises AssertionError unless at least the share `success_rate` of them exceed `alpha`.
    """
    runs = [chi_square_check(generator, buckets, probs, nsamples) for _ in range(nrepeat)]
    p_values = [p for p, _, _ in runs]
    if sum(p > alpha for p in p_values) < success_rate * nrepeat:
        _, observed, expected = runs[-1]
        raise AssertionError(
            f"the samples do not fit the distribution: p values {p_values}; "
            f"the last run had {observed} for the expected {expected} in {buckets}"
        )
    return p_values
