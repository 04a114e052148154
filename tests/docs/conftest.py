"""The folder in which a page's examples run."""

import shutil

import mxnet as mx
import numpy as np
import pytest
from page_blocks import ROOT

BUILT = ["activate", "bin", "cmake_install.cmake", "libmxnet.a", "libmxnet.so", "tests"]


def save_images(folder, random):
    for kind in ("cats", "dogs"):
        (folder / "photos" / kind).mkdir(parents=True)
        for number in range(10):
            pixels = random.integers(0, 256, (240, 320, 3), np.uint8)
            record = mx.recordio.pack_img(mx.recordio.IRHeader(0, 0, 0, 0), pixels)
            (folder / f"photos/{kind}/{number}.jpg").write_bytes(mx.recordio.unpack(record)[1])
    shutil.copy(folder / "photos/cats/0.jpg", folder / "cat.jpg")


def classifier():
    scores = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=10, name="fc")
    return mx.sym.SoftmaxOutput(scores, name="softmax")


def save_model(prefix, epoch, sample_size):
    weights = {"fc_weight": mx.nd.ones((10, sample_size)), "fc_bias": mx.nd.zeros(10)}
    mx.model.save_checkpoint(str(prefix), epoch, classifier(), weights, {})


@pytest.fixture(scope="session")
def readers_files(tmp_path_factory):
    """The data and models that the pages expect a reader to have."""
    folder, random = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    save_images(folder, random)
    save_model(folder / "lenet", 10, 28 * 28)
    (folder / "build/demo").mkdir(parents=True)
    save_model(folder / "build/demo/lenet", 0, 28 * 28)
    save_model(folder / "resnet", 0, 3 * 224 * 224)
    classifier().save(str(folder / "net.json"))
    np.save(folder / "images.npy", random.random((4, 1, 28, 28), np.float32))
    np.savetxt(folder / "x.csv", random.random((64, 4)), delimiter=",")
    np.savetxt(folder / "y.csv", random.integers(0, 10, 64), fmt="%d")
    return folder


@pytest.fixture
def desk(readers_files, tmp_path, monkeypatch):
    """It has those files, looks like a built checkout, and is the home folder too."""
    folder = shutil.copytree(readers_files, tmp_path / "desk")
    for name in ("examples", "src", *(f"build/{name}" for name in BUILT)):
        (folder / name).symlink_to(ROOT / name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.chdir(folder)
    return folder
