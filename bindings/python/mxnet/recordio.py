"""RecordIO files, which hold a run of byte strings, and the records that hold labelled images."""

import ctypes
import numbers
import os
import struct
from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import IO, Any, Self

import numpy as np
from _mxnet import _capi

from .base import MXNetError
from .context import cpu
from .ndarray import _internal, array

IRHeader = namedtuple("IRHeader", ["flag", "label", "id", "id2"])
IRHeader.__doc__ = "The start of an image's record. `flag` counts the labels, or is 0 for one."
_IR_FORMAT = "<IfQQ"
_IR_SIZE = struct.calcsize(_IR_FORMAT)


class MXRecordIO:
    """Writes (`flag` is "w") or reads ("r") the records of the file `uri`, in order.

    A reader works from several threads, in a forked child, and after pickling, which rewinds it.
    """

    def __init__(self, uri: str | os.PathLike[str], flag: str) -> None:
        self.uri = os.fspath(uri)
        self.flag = flag
        self._file: object = None
        self.open()

    @property
    def is_open(self) -> bool:
        return self._file is not None

    @property
    def handle(self) -> ctypes.c_void_p:
        """The file, for the C API's functions."""
        return ctypes.c_void_p(_capi.address_of(self._file) if self.is_open else None)

    def open(self) -> None:
        """Open the file at its start. Writing replaces what it held."""
        if self.flag not in ("r", "w"):
            raise ValueError(f"flag must be 'r' or 'w', not {self.flag!r}")
        self.writable = self.flag == "w"
        self.pid = os.getpid()
        opener = _capi.record_writer_open if self.writable else _capi.record_reader_open
        self._file = opener(self.uri)

    def close(self) -> None:
        """Close the file, if it is open."""
        self._file = None

    def reset(self) -> None:
        """Go back to the first record. A file that is being written becomes empty."""
        self.close()
        self.open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        if self.writable and self.is_open:
            raise MXNetError(f"a copy of the writer of {self.uri} would erase it: close it first")
        return self.__dict__ | {"_file": self.is_open}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_file": None}
        if state["_file"]:
            MXRecordIO.open(self)

    def _opened(self, writable: bool) -> object:
        if self.writable != writable:
            raise AssertionError(f"{self.uri} was opened with the flag {self.flag!r}")
        if not self.is_open:
            raise MXNetError(f"{self.uri} is closed")
        if writable and self.pid != os.getpid():
            raise MXNetError(f"only the process that opened {self.uri} can write to it")
        return self._file

    def write(self, buf: Any) -> None:
        """Append the bytes as one record."""
        _capi.record_write(self._opened(writable=True), buf)

    def read(self) -> bytes | None:
        """The next record, or None at the end of the file."""
        record, found = _capi.record_read(self._opened(writable=False))
        return record if found else None

    def tell(self) -> int:
        """The offset in bytes of the next record."""
        tell = _capi.record_writer_tell if self.writable else _capi.record_reader_tell
        return tell(self._opened(self.writable))


class MXIndexedRecordIO(MXRecordIO):
    """A RecordIO file whose records have keys, which the text file `idx_path` lists.

    `keys` holds them in the order of that file, and `idx` maps each to its record's offset.
    `key_type` makes a key from its text.
    """

    def __init__(
        self,
        idx_path: str | os.PathLike[str],
        uri: str | os.PathLike[str],
        flag: str,
        key_type: Callable[[Any], Any] = int,
    ) -> None:
        self.idx_path = os.fspath(idx_path)
        self.key_type = key_type
        self.fidx: IO[str] | None = None
        super().__init__(uri, flag)

    def open(self) -> None:
        self.close()
        super().open()
        self.keys: list[Any] = []
        self.idx: dict[Any, int] = {}
        if self.writable:
            # Line by line, so that the index keeps up with the records, whatever ends the program.
            self.fidx = open(self.idx_path, "w", buffering=1, encoding="utf-8")  # noqa: SIM115
            return
        texts, offsets = _capi.record_index_load(self.idx_path)
        try:
            self.keys = list(map(self.key_type, texts))
        except ValueError as error:
            raise ValueError(f"a key of {self.idx_path} does not suit key_type: {error}") from None
        self.idx = dict(zip(self.keys, offsets, strict=True))

    def close(self) -> None:
        super().close()
        index, self.fidx = self.fidx, None
        if index:
            index.close()

    def __del__(self) -> None:
        if getattr(self, "fidx", None):
            self.close()

    def seek(self, idx: Any) -> None:
        """Make the record with this key the next one to be read."""
        _capi.record_seek(self._opened(writable=False), self.idx[idx])

    def read_idx(self, idx: Any) -> bytes:
        """The record with this key."""
        return _capi.record_read_at(self._opened(writable=False), self.idx[idx])

    def write_idx(self, idx: Any, buf: Any) -> None:
        """Append the bytes as a record with this key."""
        key = self.key_type(idx)
        text = str(key)
        if not text or text != text.strip(' "') or set(text) & set("\t\r\n\0"):
            raise ValueError(f"an index cannot hold the key {key!r}")
        self.idx[key] = _capi.record_write(self._opened(writable=True), buf)
        self.keys.append(key)
        print(text, self.idx[key], sep="\t", file=self.fidx)


def pack(header: Sequence[Any], s: bytes) -> bytes:
    """A record of an `IRHeader`, whose label is a number or a list of them, and the bytes `s`."""
    _, label, first_id, second_id = header
    if isinstance(label, numbers.Number):
        return struct.pack(_IR_FORMAT, 0, label, first_id, second_id) + s
    labels = np.asarray(label, "<f4")
    return struct.pack(_IR_FORMAT, labels.size, 0, first_id, second_id) + labels.tobytes() + s


def unpack(s: bytes) -> tuple[IRHeader, bytes]:
    """The header and the bytes that `pack` joined. Several labels come as a float32 array."""
    if len(s) < _IR_SIZE:
        raise ValueError(f"a record of {len(s)} bytes is too short for a header")
    header = IRHeader(*struct.unpack_from(_IR_FORMAT, s))
    start = _IR_SIZE + 4 * header.flag
    if len(s) < start:
        raise ValueError(f"a record of {len(s)} bytes is too short for its {header.flag} labels")
    if header.flag:
        header = header._replace(label=np.frombuffer(s, "<f4", header.flag, _IR_SIZE))
    return header, s[start:]


def pack_img(header: Sequence[Any], img: Any, quality: int = 95, img_fmt: str = ".jpg") -> bytes:
    """A record of a header and an image of (height, width[, channels]), with blue first.

    Values are rounded and clipped to uint8. `quality` runs to 100 for ".jpg"; for ".png" it is the
    effort of compression, where anything above 9 counts as 9.
    """
    pixels = np.atleast_3d(img.asnumpy() if hasattr(img, "asnumpy") else img)
    if pixels.dtype != np.uint8:
        pixels = np.rint(pixels).clip(0, 255).astype(np.uint8)
    extension = img_fmt.lower()
    quality = min(quality, 9) if extension == ".png" else quality
    return pack(
        header, _capi.image_encode(pixels.tobytes(), pixels.shape, extension, quality, True)
    )


def unpack_img(s: bytes, iscolor: int = -1) -> tuple[IRHeader, np.ndarray]:
    """The header and the decoded image of a record, with blue first. Grey images have two axes.

    `iscolor` is 1 for three channels, 0 for grey, or -1 for the channels that are stored.
    """
    header, encoded = unpack(s)
    data = array(np.frombuffer(encoded, np.uint8), ctx=cpu(), dtype=np.uint8)
    pixels = _internal._cvimdecode(data, flag=iscolor, to_rgb=False).asnumpy()
    return header, pixels[:, :, 0] if pixels.shape[2] == 1 else pixels
