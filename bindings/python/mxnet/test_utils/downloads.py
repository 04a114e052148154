"""Datasets and models for tests. Files that are already there are not fetched again."""

import gzip
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from ..gluon import _files
from ..gluon._common import FilePath, require
from ..gluon.data.vision import MNIST
from ..io.io import MNISTIter

_SITE = "http://data.mxnet.io/"
_MNIST_PICKLE = "http://deeplearning.net/data/mnist/mnist.pkl.gz"
_DATA = Path("data")
# The start of each model's two paths, and the epoch in the name of its parameters.
_MODELS = {
    "imagenet1k-inception-bn": ("imagenet/inception-bn/Inception-BN", 126),
    **{
        f"imagenet1k-{family}-{depth}": (f"imagenet/{family}/{depth}-layers/{family}-{depth}", 0)
        for family, depths in (("resnet", (18, 34, 50, 101, 152)), ("resnext", (50, 101)))
        for depth in depths
    },
    "imagenet1k-resnext-101-64x4d": ("imagenet/resnext/101-layers/resnext-101-64x4d", 0),
    "imagenet11k-resnet-152": ("imagenet-11k/resnet-152/resnet-152", 0),
    "imagenet11k-place365ch-resnet-152": ("imagenet-11k-place365-ch/resnet-152", 0),
    "imagenet11k-place365ch-resnet-50": ("imagenet-11k-place365-ch/resnet-50", 0),
}


def download(
    url: str,
    fname: FilePath | None = None,
    dirname: FilePath | None = None,
    overwrite: bool = False,
    retries: int = 5,
) -> str:
    """Download `url` as `fname`, by default its own name, in `dirname`, and return the path."""
    name = urlsplit(url).path.rpartition("/")[2] if fname is None else fname
    require(name, f"{url} does not end in a file name: give one as fname")
    return _files.download(url, Path(dirname or "", name), overwrite, retries=retries)


def download_model(
    model_name: str,
    dst_dir: FilePath = "./",
    meta_info: Mapping[str, Mapping[str, str]] | None = None,
) -> tuple[str | None, int]:
    """Download a checkpoint, and return its prefix and epoch; an unknown name gives (None, 0).

    `meta_info` gives each name the URLs of its "symbol" and its "params". By default the names are
    those of MXNet's ImageNet models, such as "imagenet1k-resnet-50".
    """
    if meta_info is None:
        meta_info = {
            name: {
                "symbol": f"{_SITE}models/{stem}-symbol.json",
                "params": f"{_SITE}models/{stem}-{epoch:04}.params",
            }
            for name, (stem, epoch) in _MODELS.items()
        }
    if model_name not in meta_info:
        return None, 0
    prefix = os.path.join(dst_dir, model_name)
    for part, ending in (("symbol", "symbol.json"), ("params", "0000.params")):
        require(part in meta_info[model_name], f"meta_info has no {part!r} for {model_name}")
        download(meta_info[model_name][part], f"{prefix}-{ending}")
    return prefix, 0


def _decompress(opener: Callable[..., Any], source: FilePath, target: FilePath) -> None:
    with opener(source) as packed:
        _files.write_whole(packed, target)


def _unzip(archive: str, folder: FilePath) -> None:
    try:
        _files.unzip(archive, folder)
    except BaseException:
        os.remove(archive)  # or the next call would take it for unpacked, or fail on it again
        raise


def get_zip_data(data_dir: FilePath, url: str, data_origin_name: str) -> None:
    """Download a zip archive as `data_origin_name` and unpack it, all in `data_dir`."""
    if not Path(data_dir, data_origin_name).exists():
        _unzip(download(url, data_origin_name, data_dir), data_dir)


def get_bz2_data(data_dir: FilePath, data_name: str, url: str, data_origin_name: str) -> None:
    """Make `data_name` in `data_dir` from a bzip2 file, named `data_origin_name` meanwhile."""
    import bz2

    target = Path(data_dir, data_name)
    if not target.exists():
        packed = download(url, data_origin_name, data_dir)
        _decompress(bz2.open, packed, target)
        os.remove(packed)


def get_mnist() -> dict[str, np.ndarray]:
    """Return MNIST's "train_data", "train_label", "test_data" and "test_label".

    Images are float32 from 0 to 1, of shape (N, 1, 28, 28), and labels are int8. The files go to
    the current folder.
    """
    arrays = {}
    for part in ("train", "test"):
        images, labels = MNIST(".", train=part == "train")[:]
        arrays[f"{part}_data"] = images.asnumpy().transpose(0, 3, 1, 2).astype(np.float32) / 255
        arrays[f"{part}_label"] = labels.astype(np.int8)
    return arrays


def get_mnist_pkl() -> None:
    """Download data/mnist.pkl.gz."""
    download(_MNIST_PICKLE, dirname=_DATA)


def get_mnist_ubyte() -> None:
    """Put MNIST's four IDX files, uncompressed, in the folder `data`."""
    for name, digest in MNIST._sha1.items():
        target = _DATA / name.removesuffix(".gz")
        if not target.exists():
            url = _files._get_repo_file_url("gluon/dataset/mnist", name)
            _decompress(gzip.open, _files.download(url, _DATA / name, sha1_hash=digest), target)


def get_cifar10() -> None:
    """Put CIFAR-10's records and lists in the folder `data/cifar`."""
    names = ("train.rec", "test.rec", "train.lst", "test.lst")
    if not all((_DATA / "cifar" / name).exists() for name in names):
        _unzip(download(f"{_SITE}mxnet/data/cifar10.zip", dirname=_DATA), _DATA)


def get_mnist_iterator(
    batch_size: int, input_shape: Sequence[int], num_parts: int = 1, part_index: int = 0
) -> tuple[Any, Any]:
    """Return iterators over one of `num_parts` parts of MNIST's training set and test set.

    The images are flat unless `input_shape` has three axes.
    """
    get_mnist_ubyte()
    train, test = (
        MNISTIter(
            image=str(_DATA / f"{part}-images-idx3-ubyte"),
            label=str(_DATA / f"{part}-labels-idx1-ubyte"),
            batch_size=batch_size,
            flat=len(input_shape) != 3,
            num_parts=num_parts,
            part_index=part_index,
        )
        for part in ("train", "t10k")
    )
    return train, test
