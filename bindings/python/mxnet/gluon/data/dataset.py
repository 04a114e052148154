"""Datasets: samples that can be counted and read by index."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...ndarray import NDArray
from ...recordio import MXIndexedRecordIO
from .._common import FilePath, require
from ..utils import _even_part
from .batching import gather, gather_whole
from .sampler import FilterSampler, Sampler


class Dataset:
    """The base class of datasets. A subclass defines `__getitem__` and `__len__`."""

    def __getitem__(self, idx: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} does not define __len__")

    def filter(self, fn: Callable[[Any], Any]) -> "Dataset":
        """Return the samples for which `fn(sample)` is true."""
        return _SampledDataset(self, FilterSampler(fn, self))

    def shard(self, num_shards: int, index: int) -> "Dataset":
        """Return part `index` of `num_shards` consecutive parts. The first may be one longer."""
        require(0 <= index < num_shards, f"There is no shard {index} among {num_shards}")
        return _SampledDataset(self, _even_part(len(self), num_shards, index))

    def take(self, count: int | None) -> "Dataset":
        """Return the first `count` samples, or all if there are fewer or `count` is None."""
        return _SampledDataset(self, range(len(self) if count is None else min(count, len(self))))

    def sample(self, sampler: Sampler) -> "Dataset":
        """Return the samples at the indices from one pass of `sampler`."""
        if not isinstance(sampler, Sampler):
            raise TypeError(f"sampler must be a Sampler, not {type(sampler).__name__}")
        return _SampledDataset(self, sampler)

    def transform(self, fn: Callable[..., Any], lazy: bool = True) -> "Dataset":
        """Return the dataset of `fn(sample)`. A tuple is passed as separate arguments.

        With `lazy`, `fn` runs on every read, as random augmentation needs. Otherwise it runs now.
        """
        transformed = _LazyTransformDataset(self, fn)
        return transformed if lazy else SimpleDataset([transformed[i] for i in range(len(self))])

    def transform_first(self, fn: Callable[[Any], Any], lazy: bool = True) -> "Dataset":
        """Like `transform`, but `fn` maps only the first field and leaves labels alone."""
        return self.transform(_OnFirstField(fn), lazy)


class SimpleDataset(Dataset):
    """A dataset of the items of `data`, which is anything with a length and indexing."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, idx: Any) -> Any:
        return self._data[idx]

    def _gather(self, indices: Sequence[Any]) -> Any:
        return gather_whole(self._data, indices)


class ArrayDataset(Dataset):
    """Zips arrays, lists or datasets of one length. With only one, samples are not tuples."""

    def __init__(self, *args: Any) -> None:
        require(args, "ArrayDataset needs at least one array")
        lengths = [len(field) for field in args]
        require(len(set(lengths)) == 1, f"The arrays of a dataset differ in length: {lengths}")
        self._length = lengths[0]
        # An element of an NDArray has the shape (1,), and would give batches a second axis.
        self._data = [
            field.asnumpy() if isinstance(field, NDArray) and field.ndim == 1 else field
            for field in args
        ]

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, idx: Any) -> Any:
        sample = tuple(field[idx] for field in self._data)
        return sample if len(sample) > 1 else sample[0]

    def _gather(self, indices: Sequence[Any]) -> Any:
        first = gather_whole(self._data[0], indices)
        if first is None or len(self._data) == 1:
            return first
        return [first, *(gather(field, indices) for field in self._data[1:])]


class RecordFileDataset(Dataset):
    """The records of a .rec file, as bytes, in the order of the .idx file beside it."""

    def __init__(self, filename: FilePath) -> None:
        self.filename = os.fspath(filename)
        self.idx_file = os.path.splitext(self.filename)[0] + ".idx"
        self._record = MXIndexedRecordIO(self.idx_file, self.filename, "r")

    def __len__(self) -> int:
        return len(self._record.keys)

    def __getitem__(self, idx: Any) -> Any:
        return self._record.read_idx(self._record.keys[idx])


class _DownloadedDataset(Dataset):
    """Labelled samples in memory. A subclass's `_get_data` sets `_data` and `_label`."""

    def __init__(self, root: FilePath, transform: Callable[[Any, Any], Any] | None) -> None:
        self._root = os.path.expanduser(root)
        self._transform = transform
        self._data: Any = None
        self._label: Any = None
        os.makedirs(self._root, exist_ok=True)
        self._get_data()

    def _get_data(self) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define _get_data")

    def __len__(self) -> int:
        return len(self._label)

    def __getitem__(self, idx: Any) -> Any:
        sample = (self._data[idx], self._label[idx])
        return sample if self._transform is None else self._transform(*sample)

    def _gather(self, indices: Sequence[Any]) -> Any:
        data = gather_whole(self._data, indices) if self._transform is None else None
        return None if data is None else [data, gather(self._label, indices)]


class _SampledDataset(Dataset):
    def __init__(self, dataset: Dataset, sampler: Iterable[Any]) -> None:
        self._dataset = dataset
        self._indices = list(iter(sampler))

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, idx: Any) -> Any:
        return self._dataset[self._indices[idx]]

    def _gather(self, indices: Sequence[Any]) -> Any:
        return gather_whole(self._dataset, [self._indices[index] for index in indices])


class _OnFirstField:
    """A class rather than a closure, so that the dataset can be pickled."""

    def __init__(self, fn: Callable[[Any], Any]) -> None:
        self.fn = fn

    def __call__(self, first: Any, *rest: Any) -> Any:
        return (self.fn(first), *rest) if rest else self.fn(first)


def maps_image_batches(fn: Any) -> bool:
    """Tell whether `fn` of a stack of images is the stack of `fn` of each, with no side effects.

    A transform says so by defining `_maps_batches()`. Subclasses do not inherit the promise.
    """
    return (
        "_maps_batches" in vars(type(fn))
        and not (fn._forward_hooks or fn._forward_pre_hooks)
        and fn._maps_batches()
    )


class _LazyTransformDataset(Dataset):
    def __init__(self, data: Dataset, fn: Callable[..., Any]) -> None:
        self._data = data
        self._fn = fn

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, idx: Any) -> Any:
        sample = self._data[idx]
        return self._fn(*sample) if isinstance(sample, tuple) else self._fn(sample)

    def _gather(self, indices: Sequence[Any]) -> Any:
        if not (isinstance(self._fn, _OnFirstField) and maps_image_batches(self._fn.fn)):
            return None
        batch = gather_whole(self._data, indices)
        images = batch[0] if isinstance(batch, list) else batch
        if not (isinstance(images, NDArray) and images.ndim == 4):
            return None
        return list(self._fn(*batch)) if isinstance(batch, list) else self._fn(batch)
