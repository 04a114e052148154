import gzip
import hashlib
import multiprocessing
import struct
import threading

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from mxnet.gluon.data import ArrayDataset, BatchSampler, DataLoader, SimpleDataset
from mxnet.gluon.data.dataloader import default_batchify_fn
from mxnet.gluon.data.vision import FashionMNIST, transforms
from numpy.testing import assert_allclose, assert_array_equal

IMAGES = np.random.default_rng(0).integers(256, size=(5, 4, 2, 3), dtype="uint8")
LABELS = np.arange(5, dtype="int32")


def images():
    return ArrayDataset(nd.array(IMAGES, dtype="uint8"), LABELS)


def preparation():
    normalize = transforms.Normalize((0.1, 0.2, 0.3), (1, 2, 4))
    return transforms.Compose([transforms.ToTensor(), normalize, transforms.Cast("float64")])


class Reversed(ArrayDataset):
    def __getitem__(self, index):
        return super().__getitem__(-1 - index)


DATASETS = {
    "arrays": images,
    "mixed": lambda: ArrayDataset(IMAGES / 2, nd.arange(5), list(range(5)), images()),
    "subset": lambda: images().shard(2, 0).filter(lambda sample: sample[1] != 1),
    "transformed": lambda: images().take(4).transform_first(preparation()),
    "custom transform": lambda: images().transform_first(lambda image: image[0]),
    "subclass": lambda: Reversed(IMAGES, LABELS),
    "bare array": lambda: nd.array(IMAGES),
}


def assert_same_batch(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_same_batch(*pair)
    else:
        assert_array_equal(actual.asnumpy(), expected.asnumpy())
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("name", DATASETS)
def test_batches_equal_stacked_samples(name, workers):
    dataset, batches = DATASETS[name](), [[1, 0], [-1], [0, 0, 1]]
    expected = [default_batchify_fn([dataset[i] for i in batch]) for batch in batches]
    loader = DataLoader(dataset, batch_sampler=batches, num_workers=workers)
    assert_same_batch(list(loader), expected)


def test_arrays_are_not_read_sample_by_sample(monkeypatch):
    monkeypatch.setattr(ArrayDataset, "__getitem__", None)
    loader = DataLoader(images().transform_first(preparation()), 5, shuffle=True)
    [(_, labels)] = loader
    assert sorted(labels.asnumpy()) == [0, 1, 2, 3, 4]


def test_an_index_out_of_range_raises():
    with pytest.raises(IndexError, match="5"):
        list(DataLoader(nd.array(IMAGES), batch_sampler=[[0, 5]]))


@pytest.mark.parametrize(
    ("last", "passes"),
    [
        ("keep", [[[0, 1], [2]], [[0, 1], [2]]]),
        ("discard", [[[0, 1]], [[0, 1]]]),
        ("rollover", [[[0, 1]], [[2, 0], [1, 2]]]),
    ],
)
def test_last_batch(last, passes):
    sampler = BatchSampler(range(3), 2, last)
    for expected in passes:
        assert len(sampler) == len(expected)
        assert list(sampler) == expected


def test_workers_keep_the_order():
    second_done = threading.Event()

    def read(value):
        if value == 0:
            assert second_done.wait(10)
        second_done.set()
        return value

    loader = DataLoader(SimpleDataset(range(4)).transform(read), 1, num_workers=2, thread_pool=True)
    assert [batch.asscalar() for batch in loader] == [0, 1, 2, 3]


@pytest.mark.parametrize(("raised", "seen"), [(KeyError, KeyError), (StopIteration, RuntimeError)])
@pytest.mark.parametrize("threads", [False, True])
def test_worker_errors_reach_the_caller(raised, seen, threads):
    def fail(_):
        raise raised

    with pytest.raises(seen):
        list(
            DataLoader(
                SimpleDataset([0]).transform(fail),
                1,
                num_workers=1,
                prefetch=0,
                thread_pool=threads,
            )
        )


def test_a_stuck_worker_times_out():
    release = threading.Event()
    dataset = SimpleDataset([10]).transform(release.wait)
    with pytest.raises(multiprocessing.TimeoutError, match="timeout"):
        list(DataLoader(dataset, 1, num_workers=1, thread_pool=True, timeout=0.05))
    release.set()


@pytest.mark.parametrize("hybrid", [False, True])
def test_transforms(hybrid):
    prepare = preparation()
    prepare.hybridize(hybrid)
    expected = ((IMAGES / 255 - (0.1, 0.2, 0.3)) / (1, 2, 4)).transpose(0, 3, 1, 2)
    assert_allclose(prepare(nd.array(IMAGES, dtype="uint8")).asnumpy(), expected, atol=1e-6)
    assert_allclose(prepare(nd.array(IMAGES[0], dtype="uint8")).asnumpy(), expected[0], atol=1e-6)
    with pytest.raises(mx.base.MXNetError):
        prepare(nd.ones((4, 2, 6), dtype="uint8")).asnumpy()


def write_idx(path, array, cut=0):
    content = struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape)
    content += array.astype("uint8").tobytes()
    path.write_bytes(gzip.compress(content[: len(content) - cut]))


def test_mnist_files(tmp_path):
    write_idx(tmp_path / "t10k-images-idx3-ubyte.gz", IMAGES[..., 0])
    write_idx(tmp_path / "t10k-labels-idx1-ubyte.gz", LABELS)
    dataset = FashionMNIST(tmp_path, train=False)
    assert (len(dataset), dataset[3][0].shape, dataset[3][1]) == (5, (4, 2, 1), 3)
    expected = [nd.array(IMAGES[..., :1], dtype="uint8"), nd.array(LABELS, dtype="int32")]
    assert_same_batch(list(DataLoader(dataset, 5)), [expected])

    write_idx(tmp_path / "t10k-labels-idx1-ubyte.gz", LABELS, cut=1)
    with pytest.raises(ValueError, match="t10k-labels"):
        FashionMNIST(tmp_path, train=False)


def test_missing_mnist_files_come_from_the_repository(tmp_path, monkeypatch):
    folder = tmp_path / "gluon" / "dataset" / "fashion-mnist"
    folder.mkdir(parents=True)
    write_idx(folder / "train-images-idx3-ubyte.gz", IMAGES[..., 0])
    write_idx(folder / "train-labels-idx1-ubyte.gz", LABELS)
    digests = {path.name: hashlib.sha1(path.read_bytes()).hexdigest() for path in folder.iterdir()}
    monkeypatch.setattr(FashionMNIST, "_sha1", digests)
    monkeypatch.setenv("MXNET_GLUON_REPO", tmp_path.as_uri())
    assert len(FashionMNIST(tmp_path / "root")) == 5
