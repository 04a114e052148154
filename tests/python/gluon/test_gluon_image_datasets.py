"""The datasets that read records, folders of images and CIFAR's files."""

import io
import pickle
import tarfile

import mxnet as mx
import numpy as np
import pytest
from mxnet.gluon.data import DataLoader, RecordFileDataset
from mxnet.gluon.data.vision import CIFAR10, CIFAR100, ImageFolderDataset, ImageRecordDataset
from numpy.testing import assert_array_equal

IMAGES = np.random.default_rng(0).integers(256, size=(5, 32, 32, 3), dtype="uint8")

needs_opencv = pytest.mark.skipif(
    not mx.runtime.Features().is_enabled("OPENCV"), reason="the build has no OpenCV"
)


def as_file(image):
    return b"P6 32 32 255 " + image.tobytes()


def write_records(path, records):
    with mx.recordio.MXIndexedRecordIO(path.with_suffix(".idx"), path, "w") as file:
        for number, record in enumerate(records):
            file.write_idx(100 - number, record)
    return path


@pytest.mark.parametrize("options", [{}, {"num_workers": 2}, {"num_workers": 2, "thread_pool": 1}])
def test_records(tmp_path, options):
    records = [bytes([number]) * 1000 * number for number in range(40)]
    dataset = RecordFileDataset(write_records(tmp_path / "a.rec", records))
    assert pickle.loads(pickle.dumps(dataset))[-1] == records[-1]
    assert list(DataLoader(dataset, 1, batchify_fn=b"".join, **options)) == records


@needs_opencv
def test_image_records(tmp_path):
    records = [mx.recordio.pack((0, n, n, 0), as_file(image)) for n, image in enumerate(IMAGES)]
    path = write_records(tmp_path / "a.rec", [*records, records[0][:99]])
    [(images, labels)] = DataLoader(ImageRecordDataset(path).take(5), 5, num_workers=1)
    assert_array_equal(images.asnumpy(), IMAGES, strict=True)
    assert labels.asnumpy().tolist() == [0, 1, 2, 3, 4]
    assert ImageRecordDataset(path, 0, lambda x, y: (x.shape, y))[1] == ((32, 32, 1), 1)
    with pytest.raises(mx.MXNetError, match=r"record 5 of .*a\.rec"):
        ImageRecordDataset(path)[5]


@needs_opencv
def test_image_folders(tmp_path):
    names = ["b é/2.PNG", "a/1.jpg", "b é/1.png", "a/notes.txt", "loose.png"]
    for name, image in zip(names, IMAGES, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(as_file(image))
    with pytest.warns(UserWarning, match="notes.txt|loose.png") as caught:
        dataset = ImageFolderDataset(tmp_path)
    assert (len(caught), dataset.synsets) == (2, ["a", "b é"])
    [(images, labels)] = DataLoader(dataset, 3)
    assert_array_equal(images.asnumpy(), IMAGES[[1, 2, 0]])
    assert labels.asnumpy().tolist() == [0, 1, 1]
    (tmp_path / names[1]).write_bytes(b"nothing")
    with pytest.raises(mx.MXNetError, match=r"1\.jpg"):
        dataset[0]


def cifar_rows(images, *labels):
    planes = images.transpose(0, 3, 1, 2).reshape(len(images), -1)
    return np.column_stack([*labels, planes]).astype("uint8").tobytes()


def test_cifar10_comes_out_of_its_archive(tmp_path):
    with tarfile.open(tmp_path / "cifar-10-binary.tar.gz", "w:gz") as archive:
        for number in range(5):
            member = tarfile.TarInfo(f"batches/data_batch_{number + 1}.bin")
            member.size = 3073
            archive.addfile(member, io.BytesIO(cifar_rows(IMAGES[[number]], [9 - number])))
    [(images, labels)] = DataLoader(CIFAR10(tmp_path), 5)
    assert_array_equal(images.asnumpy(), IMAGES, strict=True)
    assert_array_equal(labels.asnumpy(), np.array([9, 8, 7, 6, 5], "int32"), strict=True)
    with pytest.raises(OSError, match=r"lacks test_batch\.bin"):
        CIFAR10(tmp_path, train=False)


def test_cifar100_has_two_kinds_of_label(tmp_path):
    rows = cifar_rows(IMAGES[:2], [3, 4], [70, 80])
    (tmp_path / "test.bin").write_bytes(rows)
    assert [CIFAR100(tmp_path, fine, train=False)[1][1] for fine in (False, True)] == [4, 80]
    assert_array_equal(CIFAR100(tmp_path, train=False)[1][0].asnumpy(), IMAGES[1])
    (tmp_path / "test.bin").write_bytes(rows[:-1])
    with pytest.raises(ValueError, match=r"test\.bin"):
        CIFAR100(tmp_path, train=False)
