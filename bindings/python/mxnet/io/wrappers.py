"""Iterators that draw their batches from other iterators."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeAlias

from ..base import _as_list
from .base import DataBatch, DataDesc, DataIter, as_descs

_Renames: TypeAlias = Sequence[Mapping[str, str]] | None


def _next_batch(data_iter: DataIter) -> DataBatch | None:
    try:
        return data_iter.next()
    except StopIteration:
        return None


class _Relay(DataIter):
    """Hands on whole batches, bucket keys included: `iter_next` sets `current_batch`."""

    current_batch: Any = None

    def next(self) -> DataBatch:
        if not self.iter_next():
            raise StopIteration
        return self.current_batch

    def getdata(self) -> Any:
        return self.current_batch.data

    def getlabel(self) -> Any:
        return self.current_batch.label

    def getindex(self) -> Any:
        return self.current_batch.index

    def getpad(self) -> int | None:
        return self.current_batch.pad


class ResizeIter(_Relay):
    """Gives `size` batches an epoch, restarting `data_iter` whenever it runs out.

    Without `reset_internal`, an epoch goes on from where the one before stopped.
    """

    def __init__(self, data_iter: DataIter, size: int, reset_internal: bool = True) -> None:
        super().__init__(data_iter.batch_size)
        self.data_iter, self.size, self.reset_internal = data_iter, size, reset_internal
        self.cur = 0
        self.provide_data, self.provide_label = data_iter.provide_data, data_iter.provide_label
        if hasattr(data_iter, "default_bucket_key"):
            self.default_bucket_key = data_iter.default_bucket_key

    def reset(self) -> None:
        self.cur = 0
        if self.reset_internal:
            self.data_iter.reset()

    def iter_next(self) -> bool:
        if self.cur >= self.size:
            return False
        batch = _next_batch(self.data_iter)
        if batch is None:
            self.data_iter.reset()
            batch = _next_batch(self.data_iter)
        if batch is None:
            raise ValueError("data_iter gives no batch, even after a reset")
        self.current_batch = batch
        self.cur += 1
        return True


class PrefetchingIter(_Relay):
    """Reads one batch ahead in the background, and joins the arrays of several iterators.

    An iterator's exception is raised by the call that would have returned its batch.

    Args:
        iters: An iterator, or a list of them with the same number of batches.
        rename_data: For each iterator, the new names of its data by their old names.
        rename_label: The same for the labels.
    """

    def __init__(
        self,
        iters: DataIter | Sequence[DataIter],
        rename_data: _Renames = None,
        rename_label: _Renames = None,
    ) -> None:
        self.iters: Sequence[DataIter] = _as_list(iters)
        self.n_iter = len(self.iters)
        if not self.iters:
            raise AssertionError("iters must hold at least one iterator")
        for name, renames in (("rename_data", rename_data), ("rename_label", rename_label)):
            if renames is not None and len(renames) != self.n_iter:
                raise ValueError(f"{name} needs a dict for each of the {self.n_iter} iterators")
        self.rename_data, self.rename_label = rename_data, rename_label
        first = self.provide_data[0]
        super().__init__(first.shape[max(DataDesc.get_batch_axis(first.layout), 0)])
        self._threads = ThreadPoolExecutor(self.n_iter, "mxnet-prefetch")
        self._read_ahead()

    @property
    def provide_data(self) -> list[DataDesc]:
        """Descriptions of all the iterators' data."""
        return _renamed([each.provide_data for each in self.iters], self.rename_data)

    @property
    def provide_label(self) -> list[DataDesc]:
        """Descriptions of all the iterators' labels."""
        return _renamed([each.provide_label for each in self.iters], self.rename_label)

    def _read_ahead(self) -> None:
        self._pending = [self._threads.submit(_next_batch, each) for each in self.iters]

    def reset(self) -> None:
        wait(self._pending)
        for each in self.iters:
            each.reset()
        self._read_ahead()

    def iter_next(self) -> bool:
        results = self._pending
        wait(results)
        if all(not each.exception() and each.result() is None for each in results):
            return False
        self._read_ahead()
        batches = [batch for each in results if (batch := each.result()) is not None]
        if len(batches) < self.n_iter:
            raise AssertionError("the iterators differ in their number of batches")
        if len({batch.pad for batch in batches}) > 1:
            raise AssertionError(f"the batches differ in pad: {[batch.pad for batch in batches]}")
        self.current_batch = self._join(batches)
        return True

    def _join(self, batches: Sequence[DataBatch]) -> DataBatch:
        # The iterators have moved on, so a batch's own descriptions come first.
        pairs = list(zip(batches, self.iters, strict=True))
        data_descs = [batch.provide_data or source.provide_data for batch, source in pairs]
        label_descs = [batch.provide_label or source.provide_label for batch, source in pairs]
        return DataBatch(
            [array for batch in batches for array in batch.data],
            [array for batch in batches for array in batch.label or ()],
            batches[0].pad,
            batches[0].index,
            batches[0].bucket_key,
            _renamed(data_descs, self.rename_data),
            _renamed(label_descs, self.rename_label),
        )


def _renamed(descs_of_each: Sequence[Any], renames: _Renames) -> list[DataDesc]:
    return [
        DataDesc(names.get(desc.name, desc.name), desc.shape, desc.dtype, desc.layout)
        for descs, names in zip(descs_of_each, renames or [{}] * len(descs_of_each), strict=True)
        for desc in as_descs(descs)
    ]
