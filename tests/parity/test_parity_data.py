"""RecordIO files and the iterators over files, against MXNet 1.9.1."""

import ast
import os
import struct
from pathlib import Path

import io_probes as probes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from pictures import encode, picture

FOLDER = os.environ.get("MXNET_TEST_FILES")
MARK = struct.pack("<I", 0xCED7230A)


@pytest.fixture
def compare(oracle):
    def check(kind, options, epochs=1, data_error=0, label_error=0):
        ours = probes.batches(kind, options, epochs)
        theirs = oracle.ask(probes.batches, kind, options, epochs)
        assert [batch[2] for batch in ours] == [batch[2] for batch in theirs] != []
        for batch, expected in zip(ours, theirs, strict=True):
            for column, error in enumerate((data_error, label_error)):
                assert batch[column].dtype == expected[column].dtype
                assert batch[column].shape == expected[column].shape
                assert_allclose(1.0 * batch[column], 1.0 * expected[column], rtol=0, atol=error)
        return ours

    return check


def default_of(words):
    text = words.partition("default=")[2].strip("'")
    try:
        return np.float32(ast.literal_eval(text)).tolist() if text != "None" else None
    except (ValueError, SyntaxError):
        return text


def test_every_iterator_has_every_parameter_with_its_default(oracle):
    ours = probes.parameters()
    for kind, parameters in oracle.ask(probes.parameters).items():
        assert set(parameters) <= set(ours[kind])
        # 1.9.1 lists no dtype for the integer forms, and has a path of its own examples.
        for name in set(parameters) - {"dtype", "path_imgrec"}:
            assert default_of(ours[kind][name]) == default_of(parameters[name]), (kind, name)


def test_record_files_interchange(sides, tmp_path):
    saver, loader = sides
    payloads = [b"", b"abc", MARK, b"abcd" + MARK * 2 + b"e", b"a" + MARK, bytes(range(256)) * 5000]
    labels = [1.5, [1, 2], 0, [3], -1, list(range(50))]
    saver(probes.write_records, f"{tmp_path}/a", labels, payloads)
    records = loader(probes.read_records, f"{tmp_path}/a")
    assert_equal([record[1] for record in records], labels * 2)
    assert [record[2:] for record in records] == [(k, 2**40, p) for k, p in enumerate(payloads)] * 2
    loader(probes.write_records, f"{tmp_path}/b", labels, payloads)
    for suffix in ("rec", "idx"):
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


@pytest.mark.skipif(not FOLDER, reason="MXNET_TEST_FILES is not set")
def test_records_that_mxnet_wrote(oracle, compare):
    prefix = f"{FOLDER}/records/sample-data_train"
    assert_equal(probes.read_records(prefix), oracle.ask(probes.read_records, prefix))
    listed = [line.split("\t")[1:-1] for line in Path(f"{prefix}.lst").read_text().splitlines()]
    options = {"path_imgrec": f"{prefix}.rec", "label_width": 20, "batch_size": 3}
    for extra in (
        {"data_shape": (3, 32, 280)},
        {"data_shape": (1, 20, 100), "path_imgidx": f"{prefix}.idx"},
        {"data_shape": (3, 20, 100), "path_imglist": f"{prefix}.lst"},
    ):
        ((_, labels, _),) = compare("ImageRecordIter", options | extra)
        assert_array_equal(labels, np.float32(listed))


@pytest.mark.parametrize("dtype", ["float32", "int32", "int64"])
def test_csv(compare, tmp_path, dtype):
    values = np.random.default_rng(0).integers(-4000, 4000, (23, 8)) / (
        8 if dtype == "float32" else 1
    )
    np.savetxt(tmp_path / "x.csv", values[:, :6], "%.10g", ",")
    np.savetxt(tmp_path / "y.csv", values[:, 6:], "%.10g", ",")
    options = {
        "data_csv": f"{tmp_path}/x.csv",
        "data_shape": (2, 3),
        "batch_size": 5,
        "dtype": dtype,
    }
    compare("CSVIter", options, epochs=4)
    compare("CSVIter", options | {"label_csv": f"{tmp_path}/y.csv", "label_shape": (2,)})


@pytest.mark.parametrize("part", range(3))
def test_libsvm_and_mnist(compare, tmp_path, part):
    shares = {"num_parts": 3, "part_index": part, "batch_size": 4}
    lines = [f"{k} " + " ".join(f"{i}:{k * i / 4}" for i in range(k % 3, k % 7)) for k in range(60)]
    (tmp_path / "a.svm").write_text("\n".join(lines) + "\n")
    options = {"data_libsvm": f"{tmp_path}/a.svm", "data_shape": (6,)}
    compare("LibSVMIter", options | shares, epochs=2)
    (tmp_path / "x").write_bytes(struct.pack(">4i", 2051, 32, 2, 4) + bytes(range(256)))
    (tmp_path / "y").write_bytes(struct.pack(">2i", 2049, 32) + bytes(range(32)))
    options = {
        "image": f"{tmp_path}/x",
        "label": f"{tmp_path}/y",
        "shuffle": False,
        "flat": part > 1,
    }
    compare("MNISTIter", options | shares, epochs=2)


@pytest.fixture
def images(tmp_path):
    files = [
        encode(picture(40 + 3 * k, 75 - 4 * k, seed=k), [".jpg", ".png"][k % 2]) for k in range(11)
    ]
    probes.write_records(f"{tmp_path}/a", range(11), files)
    boxes = [[2, 5, *[k, 0.1, 0.2, 0.5, 0.9] * (1 + k % 3)] for k in range(11)]
    probes.write_records(f"{tmp_path}/boxes", boxes, files)
    return {"path_imgrec": f"{tmp_path}/a.rec", "data_shape": (3, 24, 30), "batch_size": 4}


# Where an image is interpolated, the two versions of OpenCV may round differently.
@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({}, 0),
        ({"data_shape": (1, 24, 30)}, 0),
        ({"mean_r": 120, "mean_b": 3.5, "std_g": 2, "scale": 0.25, "mirror": True}, 0),
        ({"pad": 3, "fill_value": 9, "data_shape": (3, 44, 40)}, 0),
        ({"dtype": "uint8"}, 0),
        ({"dtype": "int8", "mean_g": 99.7}, 0),
        *(({"num_parts": 3, "part_index": part, "batch_size": 1}, 0) for part in range(3)),
        *(({"resize": 32, "inter_method": method}, 1) for method in (0, 1, 2, 3, 4, 9)),
        ({"data_shape": (3, 45, 50)}, 1),
        ({"min_crop_size": 33, "max_crop_size": 33}, 1),
        ({"rotate": 25}, 1),
        ({"rotate_list": "90"}, 1),
        ({"min_random_scale": 1.25, "max_random_scale": 1.25}, 1),
        ({"min_aspect_ratio": 1.5, "max_aspect_ratio": 1.5}, 1),
        ({"min_img_size": 80, "data_shape": (3, 80, 80)}, 1),
        ({"max_img_size": 34}, 1),
    ],
    ids=str,
)
def test_image_batches(compare, images, options, error):
    compare("ImageRecordIter", images | options, epochs=2, data_error=error)


def test_parts_of_an_index_and_a_mean_image(compare, images, tmp_path):
    parts = {"path_imgidx": f"{tmp_path}/a.idx", "num_parts": 3, "part_index": 2, "batch_size": 1}
    compare("ImageRecordIter", images | parts)
    compare("ImageRecordIter", images | {"mean_img": f"{tmp_path}/mean", "mirror": True}, 1, 1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rand_mirror_prob": 1, "label_pad_width": 30, "label_pad_value": 7},
        {"resize_mode": "shrink", "data_shape": (3, 80, 80), "mean_r": 5, "std_r": 2},
        {"resize_mode": "shrink", "data_shape": (3, 64, 64), "resize": 32},
    ],
    ids=str,
)
def test_detection_batches(compare, images, tmp_path, options):
    options = images | {"path_imgrec": f"{tmp_path}/boxes.rec"} | options
    compare("ImageDetRecordIter", options, epochs=2, data_error=1, label_error=1e-6)
