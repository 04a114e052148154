"""Finding the ranges of a float graph's outputs on sample data."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ... import ndarray as nd
from ...base import py_str
from ...context import cpu
from ...ndarray import NDArray

# The counts, their edges, the least and the greatest value, and the last edge.
Histogram = tuple[Any, Any, float, float, float]
Ranges = dict[str, tuple[float, float]]
Layers = Collection[str] | Callable[[str], bool] | None

MOST_BINS = 3 * 8001


class _Collector:
    def __init__(self, include_layer: Layers, logger: Any) -> None:
        self.include_layer, self.logger = include_layer, logger

    def collect(self, name: str | bytes, arr: NDArray) -> None:
        """Take in one output. This is an executor's monitor callback."""
        name, wanted = py_str(name) if isinstance(name, bytes) else name, self.include_layer
        if arr.size and (wanted is None or (wanted(name) if callable(wanted) else name in wanted)):
            values = arr.asnumpy()
            self._add(name, values, float(values.min()), float(values.max()))

    def _add(self, name: str, values: np.ndarray, low: float, high: float) -> None:
        raise NotImplementedError


class _LayerOutputMinMaxCollector(_Collector):
    """Keeps the least and the greatest value of each output in `min_max_dict`."""

    def __init__(self, quantized_dtype: str, include_layer: Layers = None, logger: Any = None):
        super().__init__(include_layer, logger)
        self.quantized_dtype = quantized_dtype
        self.min_max_dict: Ranges = {}

    def _add(self, name: str, values: np.ndarray, low: float, high: float) -> None:
        self.min_max_dict[name] = _widened(self.min_max_dict.get(name, (low, high)), low, high)


class _LayerHistogramCollector(_Collector):
    """Keeps a histogram of each output in `hist_dict`."""

    def __init__(self, num_bins: int = 8001, include_layer: Layers = None, logger: Any = None):
        super().__init__(include_layer, logger)
        self.num_bins = num_bins
        self.hist_dict: dict[str, Histogram] = {}

    def _add(self, name: str, values: np.ndarray, low: float, high: float) -> None:
        empty = np.zeros(self.num_bins, np.int64), np.zeros(self.num_bins + 1), low, high, 0.0
        old = self.hist_dict.get(name, empty)
        self.hist_dict[name] = combine_histogram(old, values, low, high, max(-low, high))


def _widened(old: tuple[float, float], low: float, high: float) -> tuple[float, float]:
    """A NaN stays, to be reported."""
    return float(np.minimum(old[0], low)), float(np.maximum(old[1], high))


def combine_histogram(
    old_hist: Histogram, arr: np.ndarray, new_min: float, new_max: float, new_th: float
) -> Histogram:
    """Add the values `arr`, whose greatest magnitude is `new_th`, to a histogram.

    It grows by bins of the same width, unless it would then have very many.
    """
    counts, edges, old_min, old_max, limit = old_hist
    low, high = _widened((old_min, old_max), new_min, new_max)
    if not np.isfinite([low, high]).all():
        return counts, edges, low, high, limit
    if new_th > limit:
        step = 2 * float(limit) / len(counts)
        added = (new_th - limit) // step + 1 if step else np.inf
        if len(counts) + 2 * added <= MOST_BINS:
            counts, limit = np.pad(counts, int(added)), limit + added * step
        else:
            centres = (np.arange(len(counts)) - len(counts) // 2) * step
            moved, _ = np.histogram(centres, len(counts), (-new_th, new_th), weights=counts)
            counts, limit = moved, new_th
    more, edges = np.histogram(arr, len(counts), (-np.float64(limit), np.float64(limit)))
    return counts + more, edges, low, high, limit


def _smooth_distribution(p: np.ndarray, eps: float = 0.0001) -> np.ndarray:
    """Give `eps` to each empty bin, at the cost of the others."""
    empty = p == 0
    if empty.all():
        raise ValueError("a distribution cannot be all zeros")
    return np.where(empty, eps, p - eps * empty.sum() / (~empty).sum()).astype(np.float32)


def _is_unsigned(low: float, quantized_dtype: str) -> bool:
    return low >= 0 and quantized_dtype != "int8"


def _get_optimal_threshold(
    hist_data: Histogram, quantized_dtype: str, num_quantized_bins: int = 255
) -> tuple[float, float, float, float]:
    """The least and the greatest value, the threshold to clip at, and its divergence."""
    counts, edges, low, high, limit = hist_data
    if not (np.isfinite([low, high]).all() and limit):
        return low, high, max(-low, high), 0.0
    levels = num_quantized_bins
    if _is_unsigned(low, quantized_dtype):
        levels = 2 * levels + 1  # half of them lie below zero
    counts, edges = (nd.array(each, dtype="float64", ctx=cpu()) for each in (counts, edges))
    threshold, divergence = nd.contrib.calibrate_entropy(counts, edges, num_quantized_bins=levels)
    return low, high, threshold.asscalar(), divergence.asscalar()


def _get_optimal_thresholds(
    hist_dict: Mapping[str, Histogram],
    quantized_dtype: str,
    num_quantized_bins: int = 255,
    logger: Any = None,
) -> Ranges:
    """The range of each output that loses the least information."""
    ranges = {}
    for name, histogram in hist_dict.items():
        low, high, limit, _ = _get_optimal_threshold(histogram, quantized_dtype, num_quantized_bins)
        ranges[name] = (0.0 if _is_unsigned(low, quantized_dtype) else -limit, limit)
        if logger:
            logger.debug("%s, from %g to %g, is clipped at %g", name, low, high, limit)
    return ranges


def run_batches(
    run: Callable[[Any], int], data: Iterable[Any], most: int | None, logger: Any
) -> int:
    """Call `run`, which counts a batch's examples, until there are enough; return how many."""
    count = 0
    for batch in data:
        count += run(batch)
        if most is not None and count >= most:
            break
    if not count:
        raise ValueError("calib_data has no batches; an iterator may need reset()")
    if logger:
        logger.info("Calibrated on %d examples", count)
    return count


def _collect_layer_statistics(
    mod: Any,
    data: Iterable[Any],
    collector: Any,
    max_num_examples: int | None = None,
    logger: Any = None,
) -> int:
    """Show a bound module's outputs on the batches to `collector`, and count the examples."""

    def run(batch: Any) -> int:
        mod.forward(batch, is_train=False)
        return getattr(data, "batch_size", 0) or len(batch.data[0])

    for executor in mod._exec_group.execs:
        executor.set_monitor_callback(collector.collect, monitor_all=True)
    return run_batches(run, data, max_num_examples, logger)


def _collect_layer_output_min_max(
    mod: Any,
    data: Iterable[Any],
    quantized_dtype: str,
    include_layer: Layers = None,
    max_num_examples: int | None = None,
    logger: Any = None,
) -> tuple[Ranges, int]:
    collector = _LayerOutputMinMaxCollector(quantized_dtype, include_layer, logger)
    count = _collect_layer_statistics(mod, data, collector, max_num_examples, logger)
    return collector.min_max_dict, count


def _collect_layer_histogram(
    mod: Any,
    data: Iterable[Any],
    include_layer: Layers = None,
    max_num_examples: int | None = None,
    logger: Any = None,
) -> tuple[dict[str, Histogram], int]:
    collector = _LayerHistogramCollector(include_layer=include_layer, logger=logger)
    count = _collect_layer_statistics(mod, data, collector, max_num_examples, logger)
    return collector.hist_dict, count
