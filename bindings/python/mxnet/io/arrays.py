"""Batches cut from arrays in memory or on disk."""

import warnings
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from .. import ndarray as nd
from ..base import integer_types
from ..ndarray import NDArray
from .base import DataDesc, DataIter

_Sources: TypeAlias = list[tuple[str, Any]]
_ENDINGS = ("pad", "discard", "roll_over")


class NDArrayIter(DataIter):
    """Iterates over arrays that hold the same number of samples.

    NDArrays keep their dtype, and all else becomes float32. A CSRNDArray or a SciPy sparse matrix
    gives csr batches, in its dtype. An object that has a shape and a dtype and can be sliced, such
    as an h5py dataset, is read one batch at a time.

    Args:
        data: An array, a list of them, or a dict of them, which is taken in the order of its names.
        label: The same for the labels.
        batch_size: The number of samples in every batch.
        shuffle: Draw a new order for each epoch, from NumPy's global generator.
        last_batch_handle: What becomes of samples that do not fill a batch. 'pad' adds the epoch's
            first samples, 'discard' drops them, and 'roll_over' starts the next epoch with them.
            A batch's `pad` counts the samples that were added or carried over.
        data_name: The name of a lone array. Those of a list are `_0_NAME`, `_1_NAME`...
        label_name: The same for the labels.
        layout: The samples of all the arrays run along the axis marked 'N'.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        batch_size: int = 1,
        shuffle: bool = False,
        last_batch_handle: str = "pad",
        data_name: str = "data",
        label_name: str = "softmax_label",
        layout: str = "NCHW",
    ) -> None:
        super().__init__(batch_size)
        if not isinstance(batch_size, integer_types) or batch_size < 1:
            raise ValueError(f"batch_size must be a positive integer, not {batch_size!r}")
        if last_batch_handle not in _ENDINGS:
            raise ValueError(f"last_batch_handle is {last_batch_handle!r}, not one of {_ENDINGS}")
        self.data, self.label = _named(data, data_name), _named(label, label_name)
        if not self.data:
            raise AssertionError("data must hold at least one array")
        self.data_list = [source for _, source in self.data + self.label]
        self.num_source = len(self.data_list)
        self.shuffle, self.last_batch_handle, self.layout = shuffle, last_batch_handle, layout
        self._axis = DataDesc.get_batch_axis(layout)
        self.num_data = self._count_samples()
        self.idx = np.arange(self.num_data)  # the order of this epoch
        self._permutation = self.idx.copy()
        self.hard_reset()

    def _count_samples(self) -> int:
        counts = []
        for name, source in self.data + self.label:
            if not 0 <= self._axis < len(source.shape):
                raise ValueError(f"{name}, of shape {source.shape}, has no N in {self.layout!r}")
            counts.append((name, source.shape[self._axis]))
        first, sizes = counts[0][1], {count for _, count in counts}
        problem = f"the arrays differ in their number of samples: {counts}"
        if min(sizes) < first:
            raise ValueError(problem)
        if len(sizes) > 1:
            warnings.warn(f"{problem}; the first {first} of each are used", stacklevel=3)
        return first

    @property
    def provide_data(self) -> list[DataDesc]:
        """Descriptions of a batch's data."""
        return [self._describe(name, source) for name, source in self.data]

    @property
    def provide_label(self) -> list[DataDesc]:
        """Descriptions of a batch's labels."""
        return [self._describe(name, source) for name, source in self.label]

    def _describe(self, name: str, source: Any) -> DataDesc:
        shape = (*source.shape[: self._axis], self.batch_size, *source.shape[self._axis + 1 :])
        dtype = source.dtype if isinstance(source, NDArray) else np.float32
        return DataDesc(name, shape, dtype, self.layout)

    def hard_reset(self) -> None:
        """Start an epoch, without the samples that would roll over."""
        self._left_over = self.idx[:0]
        self.reset()

    def reset(self) -> None:
        """Start the next epoch."""
        if self.shuffle:
            # Each order permutes the one before, so that a seed gives the epochs of MXNet 1.9.1.
            np.random.shuffle(self._permutation)
            self.idx = self.idx[self._permutation]
        self._order = np.concatenate([self._left_over, self.idx])
        self._carried, self._left_over = len(self._left_over), self.idx[:0]
        self.cursor = -self.batch_size

    def iter_next(self) -> bool:
        self.cursor += self.batch_size
        count = len(self._order)
        if self.last_batch_handle == "pad":
            return self.cursor < count
        if self.cursor + self.batch_size <= count:
            return True
        if self.last_batch_handle == "roll_over":
            self._left_over = self._order[count - count % self.batch_size :]
        return False

    def getdata(self) -> list[NDArray]:
        return self._gather(self.data)

    def getlabel(self) -> list[NDArray]:
        return self._gather(self.label)

    def getpad(self) -> int:
        if self.cursor == 0 and self._carried:
            return self._carried
        return max(self.cursor + self.batch_size - len(self._order), 0)

    def _gather(self, sources: _Sources) -> list[NDArray]:
        if not 0 <= self.cursor < len(self._order):
            raise AssertionError("there is no current batch: call next, or reset after the end")
        samples = self._order.take(np.arange(self.batch_size) + self.cursor, mode="wrap")
        return [_take(source, samples, self._axis) for _, source in sources]


def _named(sources: Any, default_name: str) -> _Sources:
    if sources is None:
        return []
    if not isinstance(sources, Mapping):
        listed = sources if isinstance(sources, list) else [sources]
        prefixes = [""] if len(listed) == 1 else [f"_{k}_" for k in range(len(listed))]
        sources = {p + default_name: each for p, each in zip(prefixes, listed, strict=True)}
    return [(name, _as_source(name, sources[name])) for name in sorted(sources)]


def _as_source(name: str, source: Any) -> Any:
    if isinstance(source, tuple):
        raise TypeError(f"{name} is a tuple: several arrays go in a list or a dict")
    sliceable = (
        hasattr(source, "shape") and hasattr(source, "dtype") and not hasattr(source, "tocsr")
    )
    return source if sliceable and not isinstance(source, np.ndarray) else nd.array(source)


def _take(source: Any, samples: np.ndarray[Any, Any], axis: int) -> NDArray:
    """A copy of some samples, so that changing a batch leaves the data set as it is."""
    if isinstance(source, NDArray):
        return nd.take(source, nd.array(samples, source.context, np.int64), axis)
    # A file may not take indices in any order, so each run of neighbours is read as a slice.
    runs = np.split(samples, np.flatnonzero(np.diff(samples) != 1) + 1)
    spans = [slice(int(run[0]), int(run[-1]) + 1) for run in runs]
    pieces = [source[(*[slice(None)] * axis, span) if axis else span] for span in spans]
    return nd.array(np.concatenate(pieces, axis))
