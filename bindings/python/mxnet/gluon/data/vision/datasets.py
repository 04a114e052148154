"""Image datasets."""

import gzip
import math
import struct
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .... import ndarray as nd
from ....base import data_dir
from ..._common import FilePath
from ..._files import _get_repo_file_url, download
from ..batching import gather, gather_whole
from ..dataset import Dataset


def _read_idx(path: Path, rank: int) -> np.ndarray:
    """Read a gzipped IDX file of bytes: 0, 0, 8, the rank, big-endian sizes, then the data."""
    try:
        content = gzip.decompress(path.read_bytes())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise OSError(f"{path} is damaged ({error}): delete it to download it again") from error
    header = struct.Struct(f">4s{rank}I")
    if len(content) >= header.size:
        magic, *shape = header.unpack_from(content)
        if magic == bytes([0, 0, 8, rank]) and len(content) == header.size + math.prod(shape):
            return np.frombuffer(content, np.uint8, offset=header.size).reshape(shape)
    raise ValueError(f"{path} is not a whole IDX file of bytes with {rank} axes")


class MNIST(Dataset):
    """Handwritten digits. A sample is a uint8 image of shape (28, 28, 1) and an int32 label.

    Args:
        root: The folder of the four .gz files, by default `datasets/mnist` under MXNET_HOME or
            `~/.mxnet`. Missing files are downloaded into it.
        train: The 60,000 training samples, or else the 10,000 test samples.
        transform: Maps `(image, label)` to the sample that is returned.
    """

    _namespace: ClassVar[str] = "mnist"
    _sha1: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte.gz": "6c95f4b05d2bf285e1bfb0e7960c31bd3b3f8a7d",
        "train-labels-idx1-ubyte.gz": "2a80914081dc54586dbdf242f9805a6b8d2a15fc",
        "t10k-images-idx3-ubyte.gz": "c3a25af1f52dad7f726cce8cacb138654b760d48",
        "t10k-labels-idx1-ubyte.gz": "763e7fa3757d93b0cdec073cef058b2004252c17",
    }

    def __init__(
        self,
        root: FilePath | None = None,
        train: bool = True,
        transform: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        folder = Path(data_dir(), "datasets", self._namespace) if root is None else Path(root)
        self._root = str(folder.expanduser())
        self._train = train
        self._transform = transform
        part = "train" if train else "t10k"
        images = _read_idx(self._local_file(f"{part}-images-idx3-ubyte.gz"), rank=3)
        labels = _read_idx(self._local_file(f"{part}-labels-idx1-ubyte.gz"), rank=1)
        if len(images) != len(labels):
            raise ValueError(f"{self._root} has {len(images)} images but {len(labels)} labels")
        self._data = nd.array(images[..., np.newaxis], dtype=np.uint8)
        self._label = labels.astype(np.int32)

    def _local_file(self, name: str) -> Path:
        path = Path(self._root, name)
        if not path.exists():
            url = _get_repo_file_url(f"gluon/dataset/{self._namespace}", name)
            download(url, path, sha1_hash=self._sha1[name])
        return path

    def __len__(self) -> int:
        return len(self._label)

    def __getitem__(self, idx: Any) -> Any:
        sample = (self._data[idx], self._label[idx])
        return sample if self._transform is None else self._transform(*sample)

    def _gather(self, indices: Sequence[Any]) -> Any:
        images = gather_whole(self._data, indices) if self._transform is None else None
        return None if images is None else [images, gather(self._label, indices)]


class FashionMNIST(MNIST):
    """Ten kinds of clothing, in the form of `MNIST` and with its arguments.

    The default `root` ends in `datasets/fashion-mnist`.
    """

    _namespace = "fashion-mnist"
    _sha1: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte.gz": "0cf37b0d40ed5169c6b3aba31069a9770ac9043d",
        "train-labels-idx1-ubyte.gz": "236021d52f1e40852b06a4c3008d8de8aef1e40b",
        "t10k-images-idx3-ubyte.gz": "626ed6a7c06dd17c0eec72fa3be1740f146a2863",
        "t10k-labels-idx1-ubyte.gz": "17f9ab60e7257a1620f4ad76bbbaf857c3920701",
    }
