"""The iterators that the library runs in background threads, such as `CSVIter`."""

import ctypes
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from _mxnet import _capi

from ..base import MXNetError
from ..ndarray._invoke import refuse
from .base import DataBatch, DataDesc, DataIter


def _as_batch(data: Any, label: Any, index: bytes, pad: int) -> DataBatch | None:
    if data is None:
        return None
    return DataBatch([data], [label], pad, np.frombuffer(index, np.uint64).copy())


class MXDataIter(DataIter):
    """One of the library's iterators over files, as `CSVIter` and the like return it.

    It takes over `handle`, which may also come from `MXDataIterCreateIter`. Each batch has arrays
    of its own, which stay as they are.
    """

    def __init__(
        self, handle: Any, data_name: str = "data", label_name: str = "softmax_label", **_: Any
    ) -> None:
        if isinstance(handle, ctypes.c_void_p):
            handle = _capi.data_iter_at(handle.value or 0, False)
        self._iterator = handle
        self._batch: DataBatch | None = None
        self._repeats = False
        self.first_batch = _as_batch(*_capi.data_iter_peek(handle))
        if self.first_batch is None:
            raise MXNetError("the iterator is at the end of its epoch: reset it first")
        (data,), (label,) = self.first_batch.data, self.first_batch.label
        super().__init__(data.shape[0])
        self.provide_data = [DataDesc(data_name, data.shape, data.dtype)]
        self.provide_label = [DataDesc(label_name, label.shape, label.dtype)]

    @property
    def handle(self) -> ctypes.c_void_p:
        """The iterator, for the C API's functions."""
        return ctypes.c_void_p(_capi.address_of(self._iterator))

    def debug_skip_load(self) -> None:
        """Give one batch over and over, to time a model without the reading of its data."""
        self._repeats = True

    def reset(self) -> None:
        self.first_batch = self._batch = None
        _capi.data_iter_reset(self._iterator)

    def next(self) -> DataBatch:
        batch = self._batch if self._repeats else None
        if batch is None:
            self.first_batch = self._batch = None
            batch = self._batch = _as_batch(*_capi.data_iter_next(self._iterator))
        if batch is None:
            raise StopIteration
        return batch

    def iter_next(self) -> bool:
        return next(self, None) is not None

    def _current(self) -> DataBatch:
        batch = self._batch or self.first_batch
        if batch is None:
            raise MXNetError("there is no current batch: call iter_next first")
        return batch

    def getdata(self) -> Any:
        return self._current().data[0]

    def getlabel(self) -> Any:
        return self._current().label[0]

    def getindex(self) -> Any:
        return self._current().index

    def getpad(self) -> int | None:
        return self._current().pad


def create(
    function: Callable[..., MXDataIter],
    values: Sequence[Any],
    data_name: str,
    label_name: str,
    unknown: dict[str, Any],
) -> MXDataIter:
    """What the generated functions call, with the parameters in their declared order."""
    refuse(function, unknown)
    values = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in values]
    return MXDataIter(_capi.data_iter_new(function.__name__, values), data_name, label_name)
