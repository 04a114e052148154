"""Feeds a `Module` from a Gluon `DataLoader`."""

from collections.abc import Iterable
from typing import Any

from .. import ndarray as nd
from ..io import DataDesc, DataIter


class DataLoaderIter(DataIter):
    """The (data, label) batches of a loader, in `dtype`. A short one is filled up with zeros."""

    def __init__(
        self,
        loader: Iterable[Any],
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: Any = "float32",
    ) -> None:
        data, label = next(iter(loader))
        super().__init__(data.shape[0])
        self.dtype = dtype
        self.provide_data = [DataDesc(data_name, data.shape, dtype)]
        self.provide_label = [DataDesc(label_name, label.shape, dtype)]
        self._loader = loader
        self.reset()

    def reset(self) -> None:
        self._batches = iter(self._loader)
        self._batch: Any = None

    def iter_next(self) -> bool:
        self._batch = next(self._batches, None)
        return self._batch is not None

    def _filled(self, array: Any) -> list[Any]:
        array = array.astype(self.dtype)
        if pad := self.getpad():
            zeros = nd.zeros((pad, *array.shape[1:]), array.context, self.dtype)
            array = nd.concat(array, zeros, dim=0)
        return [array]

    def getdata(self) -> list[Any]:
        return self._filled(self._batch[0])

    def getlabel(self) -> list[Any]:
        return self._filled(self._batch[1])

    def getpad(self) -> int:
        return self.batch_size - self._batch[0].shape[0]
