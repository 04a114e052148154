"""The downloads of test_utils, against a loopback server."""

import bz2
import gzip
import hashlib
import struct
import zipfile
from pathlib import Path
from urllib.error import HTTPError

import mxnet as mx
import numpy as np
import pytest
from mxnet import test_utils
from mxnet.test_utils import downloads


def test_download_keeps_a_file_unless_told_to_overwrite(repository):
    served, url = repository.folder / "a.txt", repository.url + "a.txt"
    served.write_text("old")
    path = Path(test_utils.download(url, dirname="sub"))
    assert path == Path("sub/a.txt")
    served.write_text("new")
    test_utils.download(url, "sub/a.txt")
    assert path.read_text() == "old"
    test_utils.download(url, "a.txt", "sub", overwrite=True)
    assert path.read_text() == "new"
    with pytest.raises(HTTPError):
        test_utils.download(repository.url + "absent", retries=0)
    assert not Path("absent").exists()


def test_archives_are_unpacked(repository, monkeypatch):
    (repository.folder / "mxnet/data").mkdir(parents=True)
    with zipfile.ZipFile(repository.folder / "mxnet/data/cifar10.zip", "w") as archive:
        archive.writestr("cifar/train.lst", "list")
    (repository.folder / "b.bz2").write_bytes(bz2.compress(b"text"))
    monkeypatch.setattr(downloads, "_SITE", repository.url)
    monkeypatch.setattr(downloads, "_MNIST_PICKLE", repository.url + "b.bz2")

    test_utils.get_zip_data("z", repository.url + "mxnet/data/cifar10.zip", "c.zip")
    test_utils.get_cifar10()
    assert [Path(top, "cifar/train.lst").read_text() for top in ("z", "data")] == ["list"] * 2
    test_utils.get_bz2_data("b", "plain", repository.url + "b.bz2", "b.bz2")
    assert {path.name: path.read_text() for path in Path("b").iterdir()} == {"plain": "text"}
    test_utils.get_mnist_pkl()
    assert Path("data/b.bz2").exists()


def test_a_model_is_saved_as_epoch_zero(repository, monkeypatch):
    monkeypatch.setattr(downloads, "_SITE", repository.url)
    folder = repository.folder / "models/imagenet/inception-bn"
    folder.mkdir(parents=True)
    (folder / "Inception-BN-symbol.json").write_text("graph")
    (folder / "Inception-BN-0126.params").write_text("weights")
    prefix, epoch = test_utils.download_model("imagenet1k-inception-bn", "models")
    assert Path(f"{prefix}-{epoch:04}.params").read_text() == "weights"
    assert Path(f"{prefix}-symbol.json").read_text() == "graph"
    assert test_utils.download_model("unknown") == (None, 0)


def test_mnist_as_arrays_and_as_iterators(repository, monkeypatch):
    folder = repository.folder / "gluon/dataset/mnist"
    folder.mkdir(parents=True)
    images = np.random.randint(0, 256, (4, 28, 28), np.uint8)
    digests = mx.gluon.data.vision.MNIST._sha1
    for name in digests:
        values = images if "images" in name else np.arange(4, dtype=np.uint8)
        header = struct.pack(f">{values.ndim + 1}I", 0x800 + values.ndim, *values.shape)
        packed = gzip.compress(header + values.tobytes())
        (folder / name).write_bytes(packed)
        monkeypatch.setitem(digests, name, hashlib.sha1(packed).hexdigest())

    arrays = test_utils.get_mnist()
    np.testing.assert_array_equal(arrays["test_data"], images[:, None] / np.float32(255))
    assert arrays["train_label"].tolist() == [0, 1, 2, 3]
    for shape in ((784,), (1, 28, 28)):
        for iterator in test_utils.get_mnist_iterator(2, shape):
            assert [batch.data[0].shape for batch in iterator] == [(2, *shape)] * 2
