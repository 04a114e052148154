"""Batches, descriptions of their arrays, and the interface of iterators."""

from collections import namedtuple
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np

# Each item is a DataDesc or a (name, shape) pair.
Descs: TypeAlias = Sequence[Any]


class DataDesc(namedtuple("DataDesc", ["name", "shape"])):
    """The pair (name, shape) of an input, which also carries its `dtype` and `layout`.

    The layout has a letter for each axis. The batch runs along 'N'; without one it is not split.
    """

    dtype: Any = np.float32
    layout: str | None = "NCHW"

    def __new__(
        cls, name: str, shape: Sequence[int], dtype: Any = np.float32, layout: str | None = "NCHW"
    ) -> Self:
        desc = super().__new__(cls, name, shape)
        desc.dtype, desc.layout = dtype, layout
        return desc

    def __repr__(self) -> str:
        return f"DataDesc[{self.name},{self.shape},{self.dtype},{self.layout}]"

    @staticmethod
    def get_batch_axis(layout: str | None) -> int:
        """The position of 'N' in a layout: -1 if it has none, and 0 if there is no layout."""
        return 0 if layout is None else layout.find("N")

    @staticmethod
    def get_list(shapes: Descs, types: Iterable[tuple[str, Any]] | None) -> list["DataDesc"]:
        """Join (name, shape) pairs with the (name, dtype) pairs `types`, if there are any."""
        if types is None:
            return [DataDesc(name, shape) for name, shape in shapes]
        dtypes = dict(types)
        return [DataDesc(name, shape, dtypes[name]) for name, shape in shapes]


def as_descs(descs: Descs | None) -> list[DataDesc]:
    """Descriptions whose shapes are tuples, so that they can be compared."""
    given = (each if isinstance(each, DataDesc) else DataDesc(*each) for each in descs or ())
    return [DataDesc(each.name, tuple(each.shape), each.dtype, each.layout) for each in given]


class DataBatch:
    """The arrays of one step.

    Args:
        data: A list with an array for each input.
        label: A list with an array for each label.
        pad: How many of the samples only fill the batch up.
        index: The samples' numbers.
        bucket_key: Which graph of a `BucketingModule` runs the batch.
        provide_data: Descriptions of `data`, where they differ from the iterator's.
        provide_label: The same for `label`.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        pad: int | None = None,
        index: Any = None,
        bucket_key: Any = None,
        provide_data: Descs | None = None,
        provide_label: Descs | None = None,
    ) -> None:
        for name, arrays in (("data", data), ("label", label)):
            if not isinstance(arrays, list | tuple | None):
                raise AssertionError(f"{name} must be a list of arrays, not {type(arrays)}")
        self.data = data
        self.label = label
        self.pad = pad
        self.index = index
        self.bucket_key = bucket_key
        self.provide_data = provide_data
        self.provide_label = provide_label

    def __str__(self) -> str:
        data = [array.shape for array in self.data]
        label = [array.shape for array in self.label] if self.label else None
        return f"{type(self).__name__}: data shapes: {data} label shapes: {label}"


class DataIter:
    """Base of iterators. A subclass defines `next`, or else `iter_next` and the getters.

    To feed a module it also offers `provide_data` and `provide_label`, lists of `DataDesc`.
    """

    provide_data: Any
    provide_label: Any

    def __init__(self, batch_size: int = 0) -> None:
        self.batch_size = batch_size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> DataBatch:
        return self.next()

    def reset(self) -> None:
        """Start the next epoch."""

    def next(self) -> DataBatch:
        """Return the next batch, or raise StopIteration at the end of the epoch."""
        if not self.iter_next():
            raise StopIteration
        return DataBatch(self.getdata(), self.getlabel(), self.getpad(), self.getindex())

    def iter_next(self) -> bool | None:
        """Move to the next batch, and tell whether there is one."""

    def getdata(self) -> Any:
        """The current batch's data."""

    def getlabel(self) -> Any:
        """The current batch's labels."""

    def getindex(self) -> Any:
        """The numbers of the current batch's samples, if they are known."""

    def getpad(self) -> int | None:
        """How many of the current batch's samples only fill it up."""
