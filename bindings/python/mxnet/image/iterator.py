"""Batches of augmented images, from a RecordIO file or from separate files."""

import logging
import os
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from _mxnet import _capi

from .. import ndarray as nd
from .. import recordio
from ..base import MXNetError
from ..io import DataBatch, DataDesc, DataIter
from ..ndarray import NDArray
from .augmenters import CreateAugmenter
from .functions import imdecode

FilePath: TypeAlias = str | os.PathLike[str]
# A (channels, height, width) image and its label, as they go into a batch.
Sample: TypeAlias = tuple[NDArray, np.ndarray]
# For each key, the labels and the path of an image.
Listing: TypeAlias = dict[Any, tuple[np.ndarray, str]]

_LABEL_DTYPES = ("int32", "int64", "float32", "float64")
_LAST_BATCH_HANDLES = ("pad", "discard", "roll_over")


def _require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def as_numpy(label: Any) -> np.ndarray:
    return label.asnumpy() if isinstance(label, NDArray) else np.asarray(label)


def _read_listing(path: FilePath, needs_ids: bool) -> tuple[Listing, dict[Any, int]]:
    """The entries of a .lst file, and the line of each. Repeated ids give way to line numbers."""
    lines, keys, counts, values, paths = _capi.image_list_load(os.fspath(path))
    line_of = dict(zip(keys, lines, strict=True))
    if len(line_of) < len(lines):
        if needs_ids:
            first, key = next(at for at in zip(lines, keys, strict=True) if line_of[at[1]] != at[0])
            raise MXNetError(f"{path}, line {line_of[key]}: line {first} has the id {key} too")
        keys, line_of = lines, {line: line for line in lines}
    labels = np.split(np.frombuffer(values, np.float64), np.cumsum(counts[:-1], dtype=np.int64))
    return dict(zip(keys, zip(labels, paths, strict=True), strict=True)), line_of


def _listing_of(rows: Sequence[Sequence[Any]]) -> Listing:
    return {
        str(number): (np.concatenate([as_numpy(each).ravel() for each in labels]), path)
        for number, (*labels, path) in enumerate(rows, 1)
    }


class ImageIter(DataIter):
    """Reads, decodes and augments images, and gives float32 batches of them.

    Args:
        batch_size: The number of images in a batch.
        data_shape: (3, height, width), which the augmenters must produce.
        label_width: The number of labels of each image.
        path_imgrec: A RecordIO file of images.
        path_imglist: A .lst file of images. With `path_imgrec` it only supplies labels, by id.
        path_root: The folder that listed paths start from.
        path_imgidx: The index of `path_imgrec`, which shuffling and parts need.
        shuffle: Give each epoch a new order, with Python's `random`.
        part_index: Which part to read.
        num_parts: Into how many equal parts to cut the images. Any remainder is in none.
        aug_list: The augmenters; by default `CreateAugmenter(data_shape, **kwargs)`.
        imglist: In place of a .lst file, a list of [label or labels, path].
        data_name: The name of the images.
        label_name: The name of the labels.
        dtype: The labels' dtype: int32, int64, float32 or float64.
        last_batch_handle: "pad" fills the last batch from the start, "discard" drops it, and
            "roll_over" completes it in the next epoch.

    A subclass may replace any of the steps that `next` takes for a sample: `next_sample`,
    `read_image`, `imdecode`, `check_valid_image`, `augmentation_transform` and `postprocess_data`.
    """

    seq: list[Any] | None
    _create_augmenters: Callable[..., list[Any]] = staticmethod(CreateAugmenter)

    def __init__(
        self,
        batch_size: int,
        data_shape: Sequence[int],
        label_width: int = 1,
        path_imgrec: FilePath | None = None,
        path_imglist: FilePath | None = None,
        path_root: FilePath | None = None,
        path_imgidx: FilePath | None = None,
        shuffle: bool = False,
        part_index: int = 0,
        num_parts: int = 1,
        aug_list: Sequence[Any] | None = None,
        imglist: Sequence[Sequence[Any]] | None = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: str = "float32",
        last_batch_handle: str = "pad",
        **kwargs: Any,
    ) -> None:
        super().__init__(batch_size)
        _require(batch_size > 0 and label_width > 0, "batch_size and label_width must be positive")
        _require(dtype in _LABEL_DTYPES, f"dtype must be one of {_LABEL_DTYPES}, not {dtype!r}")
        _require(0 <= part_index < num_parts, f"there is no part {part_index} of {num_parts}")
        if last_batch_handle not in _LAST_BATCH_HANDLES:
            raise ValueError(f"last_batch_handle must be one of {_LAST_BATCH_HANDLES}")
        if aug_list is not None and kwargs:
            raise TypeError(f"aug_list is given, so {', '.join(kwargs)} would have no effect")
        self.check_data_shape(data_shape)
        self.data_shape, self.label_width = tuple(data_shape), label_width
        self.path_root, self.shuffle = path_root, shuffle
        self.last_batch_handle, self._label_dtype = last_batch_handle, dtype
        self.provide_data = [DataDesc(data_name, (batch_size, *data_shape))]
        label_shape = (batch_size, label_width) if label_width > 1 else (batch_size,)
        self.provide_label = [DataDesc(label_name, label_shape)]
        self.auglist = (
            self._create_augmenters(data_shape, **kwargs) if aug_list is None else aug_list
        )

        self._open(path_imgrec, path_imgidx, path_imglist, imglist)
        if self.seq is None:
            _require(not shuffle and num_parts == 1, "shuffle and num_parts need path_imgidx")
        else:
            share = len(self.seq) // num_parts
            self.seq = self.seq[part_index * share : (part_index + 1) * share]
        self.num_image = None if self.seq is None else len(self.seq)
        self._place = "a sample"  # the latest one, for messages
        self._left_over: list[Sample] = []
        self.reset()

    def _open(self, records: Any, index: Any, list_file: Any, rows: Any) -> None:
        """Sets `imgrec`, `imglist` and `seq`, the keys in order, which a bare .rec file lacks."""
        _require(
            records or list_file or rows is not None, "give path_imgrec, path_imglist or imglist"
        )
        _require(
            rows is None or not (records or list_file), "imglist cannot be combined with a file"
        )
        _require(records or not index, "path_imgidx needs path_imgrec")
        self.imgrec: Any = None
        self.imglist: Listing | None = None if rows is None else _listing_of(rows)
        self._list_name = list_file or "imglist"
        self._line_of: dict[Any, int] = {}
        if list_file:
            self.imglist, self._line_of = _read_listing(list_file, needs_ids=bool(records))
        self.seq = None
        if index:
            self.imgrec = recordio.MXIndexedRecordIO(index, records, "r")
            self.seq = list(self.imgrec.keys)
        elif records:
            self.imgrec = recordio.MXRecordIO(records, "r")
        else:
            self.seq = list(self.imglist or ())

    def _rewind(self) -> None:
        self.cur = 0
        if self.imgrec is not None and self.seq is None:
            self.imgrec.reset()

    def reset(self) -> None:
        """Start the next epoch, keeping samples that were rolled over."""
        if self.shuffle and self.seq:
            random.shuffle(self.seq)
        self._rewind()
        self._ended = False

    def hard_reset(self) -> None:
        """Start afresh, forgetting samples that were rolled over."""
        self._left_over = []
        self.reset()

    @contextmanager
    def _blaming_sample(self) -> Iterator[None]:
        try:
            yield
        except (MXNetError, ValueError) as error:
            kind = MXNetError if isinstance(error, MXNetError) else ValueError
            raise kind(f"{self._place}: {error}") from error
        except OSError as error:
            cause = f"{self._place}: {error.strerror or error}"
            raise OSError(error.errno, cause, error.filename) from error

    def _unpack(self, record: bytes, key: Any) -> tuple[Any, bytes]:
        self._place = f"record {self.cur - 1 if key is None else key} of {self.imgrec.uri}"
        with self._blaming_sample():
            header, encoded = recordio.unpack(record)
            if self.imglist is None:
                return header.label, encoded
            key = header.id if key is None else key
            if key not in self.imglist:
                raise MXNetError(f"{self._list_name} has no line with its id {key}")
            return self._label_array(self.imglist[key][0]), encoded

    def _label_array(self, labels: np.ndarray) -> NDArray:
        return nd.array(labels, dtype=self._label_dtype)

    def next_sample(self) -> tuple[Any, bytes]:
        """The next label and undecoded image. At the end, rewinds and raises StopIteration."""
        record = self.imgrec.read() if self.seq is None else None
        if record is None and self.cur >= len(self.seq or ()):
            self._rewind()
            raise StopIteration
        key = self.seq[self.cur] if self.seq else None
        self.cur += 1
        if self.imgrec is not None:
            return self._unpack(self.imgrec.read_idx(key) if record is None else record, key)
        labels, path = (self.imglist or {})[key]
        line = f", line {self._line_of[key]}" if key in self._line_of else ""
        self._place = f"{path} in {self._list_name}{line}"
        with self._blaming_sample():
            return self._label_array(labels), self.read_image(path)

    def read_image(self, fname: FilePath) -> bytes:
        """The contents of a listed file."""
        return Path(self.path_root or "", fname).read_bytes()

    def imdecode(self, s: bytes) -> NDArray:
        """Decode an image to RGB."""
        return imdecode(s)

    def check_data_shape(self, data_shape: Sequence[int]) -> None:
        """Raise ValueError unless the shape is (3, height, width)."""
        if len(data_shape) != 3 or data_shape[0] != 3:
            raise ValueError(f"data_shape must be (3, height, width), not {data_shape}")

    def check_valid_image(self, data: Sequence[NDArray]) -> None:
        """Raise RuntimeError to have the image `data[0]` skipped, with a warning in the log."""
        if data[0].ndim == 0:
            raise RuntimeError("the image has no axes")

    def augmentation_transform(self, data: NDArray) -> NDArray:
        """Apply the augmenters."""
        for augmenter in self.auglist:
            data = augmenter(data)
        return data

    def postprocess_data(self, datum: NDArray) -> NDArray:
        """Put the channels first."""
        return nd.transpose(datum, axes=(2, 0, 1))

    def _augmented(self, image: NDArray, label: Any) -> tuple[NDArray, np.ndarray]:
        labels = as_numpy(label)
        if labels.size != self.label_width:
            raise ValueError(f"it has {labels.size} labels, but label_width is {self.label_width}")
        return self.augmentation_transform(image), labels.reshape(self.provide_label[0][1][1:])

    def _next_usable(self) -> Sample:
        while True:
            label, encoded = self.next_sample()
            with self._blaming_sample():
                image = self.imdecode(encoded)
                try:
                    self.check_valid_image([image])
                except RuntimeError as error:
                    logging.warning("Skipping %s: %s", self._place, error)
                    continue
                image, label = self._augmented(image, label)
                image = self.postprocess_data(image)
                if image.shape != self.data_shape:
                    raise ValueError(
                        f"it became {image.shape}, but data_shape is {self.data_shape}"
                    )
                return image.astype(np.float32, copy=False), label

    def _fill(self, samples: list[Sample]) -> int:
        """Adds samples until there is a batch or the epoch ends, and says how many."""
        before = len(samples)
        try:
            while len(samples) < self.batch_size:
                samples.append(self._next_usable())
        except StopIteration:
            self._ended = True
        return len(samples) - before

    def next(self) -> DataBatch:
        if self._ended:
            raise StopIteration
        samples, self._left_over = self._left_over, []
        # MXNet counts what completes a rolled-over batch as padding.
        pad = self.batch_size - len(samples) if samples else 0
        self._fill(samples)
        if missing := self.batch_size - len(samples):
            if self.last_batch_handle == "roll_over":
                self._left_over = samples
            if self.last_batch_handle != "pad" or not samples:
                raise StopIteration
            pad = missing
            while len(samples) < self.batch_size:
                if not self._fill(samples):
                    raise MXNetError("next_sample gives nothing to pad the last batch with")
        images, labels = zip(*samples, strict=True)
        label = nd.array(np.stack(labels), dtype=self._label_dtype)
        return DataBatch([nd.stack(*images).as_in_context(label.context)], [label], pad=pad)
