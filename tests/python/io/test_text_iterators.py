"""CSVIter, LibSVMIter and MNISTIter, and through them what all iterators over files share."""

import ctypes
import gzip
import os
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import mxnet as mx
import numpy as np
import pytest
from mxnet.base import _LIB, check_call
from numpy.testing import assert_array_equal


@pytest.fixture
def save(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture
def counting(save):
    """Makes an iterator over the rows 1, 2, ... with the labels -1, -2, ..."""

    def make(rows, batch_size, **options):
        data = save("données 1.csv", "".join(f"{k}\n" for k in range(1, rows + 1)))
        labels = save("labels.csv", "".join(f"{-k}\n" for k in range(1, rows + 1)))
        return mx.io.CSVIter(
            data_csv=data, label_csv=labels, data_shape=1, batch_size=batch_size, **options
        )

    return make


def epoch(iterator):
    batches = [(batch.data[0].asnumpy().ravel().tolist(), batch.pad) for batch in iterator]
    iterator.reset()
    return batches


def whole(iterator):
    """The samples and labels of an epoch, without padding."""
    kept = [
        [
            arrays[0].asnumpy()[: iterator.batch_size - batch.pad]
            for arrays in (batch.data, batch.label)
        ]
        for batch in iterator
    ]
    return [np.concatenate(column) for column in zip(*kept, strict=True)]


def test_a_filled_up_epoch_leaves_the_rest_to_the_next(counting):
    rows = counting(5, 3)
    assert epoch(rows) == [([1, 2, 3], 0), ([4, 5, 1], 1)]
    assert epoch(rows) == [([2, 3, 4], 0), ([5, 1, 2], 2)]
    assert epoch(rows) == [([3, 4, 5], 0)]
    assert epoch(rows) == [([1, 2, 3], 0), ([4, 5, 1], 1)]
    rows.reset()
    assert rows.next().index.tolist() == [0, 1, 2], "a second reset goes back to the start"


def test_other_last_batches(counting):
    rows = counting(5, 3, round_batch=False)
    assert epoch(rows) == epoch(rows) == [([1, 2, 3], 0), ([4, 5, 0], 1)]
    rows = counting(2, 6)
    assert epoch(rows) == epoch(rows) == [([1, 2, 1, 2, 1, 2], 4)]


def test_batches_outlast_the_iterator_and_a_reset_drops_what_was_read_ahead(counting):
    rows = counting(100, 2, prefetch_buffer=1)
    assert rows.provide_data == [("data", (2, 1))]
    assert rows.provide_label == [("softmax_label", (2,))]
    assert rows.getdata().asnumpy().tolist() == [[1], [2]]
    batches = [rows.next() for _ in range(10)]
    rows.reset()
    assert rows.iter_next()
    assert (rows.getlabel().asnumpy().tolist(), rows.getpad()) == ([-1, -2], 0)
    del rows
    assert [batch.data[0].asnumpy()[0, 0] for batch in batches] == list(range(1, 20, 2))


def test_threads_share_an_iterator(counting):
    rows = counting(4000, 4)
    with ThreadPoolExecutor(4) as pool:
        shares = pool.map(lambda _: [k for batch in rows for k in batch.index], range(4))
    assert sorted(k for share in shares for k in share) == list(range(4000))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_goes_on_from_the_same_place(counting):
    rows = counting(1001, 10)
    rows.next()
    if (child := os.fork()) == 0:
        try:
            rest, following = epoch(rows), rows.next().index[0]
            del rows
            os._exit(not (rest[0][0][0] == 11 and len(rest) == 100 and following == 9))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert_array_equal(whole(rows)[0].ravel(), np.arange(11, 1002))


def test_reading_ahead_is_bounded(save):
    path = save("long.csv", "1\n" * 2_000_000)
    rows = mx.io.CSVIter(data_csv=path, data_shape=1, batch_size=100)
    time.sleep(0.2)
    with open(path, "r+b") as stream:
        stream.seek(-2, os.SEEK_END)
        stream.write(b"7")
    assert whole(rows)[0][-1] == 7


@pytest.mark.parametrize("parts", [2, 3, 7])
def test_parts_keep_their_labels_across_files(save, tmp_path, parts):
    for name, rows in (("a", range(30)), ("b", range(0)), ("c", range(30, 50))):
        save(f"data/{name}.csv", "x,y\r\n" + "".join(f"{k},{k**3}\r\n\r\n" for k in rows))
    save("data/.hidden", "junk")
    labels = [save(f"{k}.csv", "".join(f"{i}\n" for i in range(k, k + 25))) for k in (0, 25)]
    options = {"data_csv": tmp_path / "data", "label_csv": ";".join(map(str, labels))}
    options |= {"data_shape": 2, "batch_size": 1, "skip_rows": 1, "label_skip_rows": 0}
    seen = []
    for part in range(parts):
        rows = mx.io.CSVIter(**options, num_parts=parts, part_index=part)
        data, label = whole(rows)
        assert_array_equal(data[:, 0], label)
        rows.reset()
        assert [batch.index[0] for batch in rows] == label.tolist()
        seen += label.tolist()
    assert seen == list(range(50))


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
@pytest.mark.parametrize("form", ["%.18e", "%.6f", "%g", "%.17g", "%.30f"])
def test_floats_are_rounded_as_numpy_rounds_them(tmp_path, dtype, form):
    reach = 4 if dtype == "float16" else 37
    values = np.random.randn(500, 6) * 10.0 ** np.random.randint(-reach - 6, reach, (500, 6))
    np.savetxt(path := tmp_path / "a.csv", values, form, ",")
    rows = mx.io.CSVIter(data_csv=path, data_shape=(2, 3), batch_size=64, dtype=np.dtype(dtype))
    expected = np.loadtxt(path, delimiter=",").astype(dtype).reshape(-1, 2, 3)
    assert_array_equal(whole(rows)[0], expected, strict=True)


def test_integers_are_exact(save):
    path = save("a.csv", "1\n16777217\n-9007199254740993\n3.0")
    data, labels = whole(mx.io.CSVIter(data_csv=path, data_shape=1, batch_size=4, dtype="int64"))
    assert data.ravel().tolist() == [1, 16777217, -9007199254740993, 3]
    assert_array_equal(labels, np.zeros(4, np.int64), strict=True)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('\ufeff"1", 2.5\r\n\r\n 3 ,"-4"', {}),
        ("1;2.5\r3;-4\r;\r", {}),
        ("Title\na|b\n1|2.5\n3|-4\n", {"skip_rows": 2, "delimiter": "|"}),
    ],
)
def test_a_table_as_people_save_it(save, text, options):
    rows = mx.io.CSVIter(data_csv=save("a.csv", text), data_shape=2, batch_size=2, **options)
    assert epoch(rows) == [([1, 2.5, 3, -4], 0)]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("a,b\n1,2\n", {}, r"a\.csv, line 1, column 1: 'a' is not a number.*skip.rows"),
        ("1,5,2,5\n", {}, r"line 1: the row has 4 values, where data_shape \(2,\) has 2"),
        ("1,2\n" * 50 + "3\n", {}, "line 51, column 2: the row ends"),
        ("\n", {}, r"a\.csv has no samples"),
        (gzip.compress(b"1,2\n", mtime=0), {}, "compressed"),
        ("1,2\n", {"label_csv": "/none.csv"}, r"none\.csv: No such file"),
        ("1,2\n", {"label_csv": "/dev/null"}, "not a regular file"),
        ("1,2\n", {"delimiter": ", "}, "one character"),
        ("1,2\n", {"num_parts": 2, "part_index": 2}, "part_index is 2"),
        ("1,2\n", {"shuffle": True}, "CSVIter has no parameter 'shuffle'"),
        ("1,2\n", {"batch_size": 0}, "batch_size"),
        ("1,2\n", {"batch_size": 2**50}, "memory|allocate"),
    ],
)
def test_a_wrong_table_is_refused(save, text, options, words):
    options = {"data_csv": save("a.csv", text), "data_shape": 2, "batch_size": 2} | options
    with pytest.raises(mx.MXNetError, match=words):
        epoch(mx.io.CSVIter(**options))


@pytest.mark.parametrize(("data", "labels"), [("1\n2\n3\n", "1\n2\n"), ("1\n2\n", "1\n2\n3\n")])
def test_a_failure_comes_in_its_turn_and_stays_until_a_reset(save, data, labels):
    paths = {"data_csv": save("a.csv", data), "label_csv": save("b.csv", labels)}
    rows = mx.io.CSVIter(**paths, data_shape=1, batch_size=1)
    assert [rows.next().index[0] for _ in range(2)] == [0, 1]
    for _ in range(2):
        with pytest.raises(mx.MXNetError, match="line 3: this row has no partner"):
            rows.next()
    rows.reset()
    assert rows.next().index[0] == 0


@pytest.mark.parametrize(
    "text",
    [
        "1 0:0.5 2:-3\n-2\n3.5 1:7\n",
        '\ufeff# notes\r\n+1\tqid:4  2:-3e0 0:.5 # more\r\n\r\n "-2" \r\n3.5 "1:7"',
    ],
)
def test_libsvm(save, text):
    path = save("a.svm", text)
    data, labels = whole(mx.io.LibSVMIter(data_libsvm=path, data_shape=3, batch_size=2))
    assert (data.tolist(), labels.tolist()) == ([[0.5, 0, -3], [0, 0, 0], [0, 7, 0]], [1, -2, 3.5])
    rows = mx.io.LibSVMIter(
        data_libsvm=path, label_libsvm=path, data_shape=4, label_shape=3, batch_size=2
    )
    assert_array_equal(whole(rows)[1], data)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1 3:1", "the index 3 is not below the number of features, 3"),
        ("1 -1:1", "the index '-1' is not a whole number"),
        ("1 1:2 1:3", "the index 1 has two values"),
        ("1 1:2,5", "'1:2,5' is not index:value; .*decimal points"),
        ("1 1:", "'1:' is not index:value"),
        ("1 2", "'2' is not index:value"),
        ("0:1 1:2", "a line starts with its label"),
        ("label features", ".*skip_rows"),
        ("1 1:1e99", "float32 cannot hold"),
    ],
)
def test_a_wrong_libsvm_line_is_refused(save, line, words):
    with pytest.raises(mx.MXNetError, match=rf"a\.svm, line 2: {words}"):
        mx.io.LibSVMIter(data_libsvm=save("a.svm", f"1\n{line}\n"), data_shape=3, batch_size=2)


@pytest.fixture
def digits(save):
    """Image k has the label k, and all its pixels are 4 k."""
    images = struct.pack(">4i", 2051, 50, 2, 3) + bytes(4 * (k // 6) for k in range(300))
    labels = struct.pack(">2i", 2049, 50) + bytes(range(50))
    return {"image": save("images", images), "label": save("labels", labels), "batch_size": 8}


def test_mnist(digits, capfd):
    data, labels = whole(mx.io.MNISTIter(**digits, shuffle=False))
    assert "50 images" in capfd.readouterr().err
    assert labels.tolist() == list(range(48))
    assert_array_equal(data, np.broadcast_to(labels.reshape(-1, 1, 1, 1) / 64, (48, 1, 2, 3)))

    rows = mx.io.MNISTIter(**digits, flat=True, input_shape=(6,), silent=True)
    assert not capfd.readouterr().err
    data, labels = whole(rows)
    assert data.shape == (48, 6)
    assert_array_equal(data[:, 0] * 64, labels)
    assert len(set(labels)) == 48 and labels.tolist() != sorted(labels)
    rows.reset()
    assert_array_equal(whole(rows)[1], labels)
    assert whole(mx.io.MNISTIter(**digits, seed=1))[1].tolist() != labels.tolist()
    part = mx.io.MNISTIter(**digits, num_parts=3, part_index=1, shuffle=False)
    assert whole(part)[1].tolist() == list(range(16, 32))


def test_wrong_mnist_files_are_refused(digits, save):
    images = digits["image"].read_bytes()
    for change, words in [
        ({"image": digits["label"]}, "not a file of images"),
        ({"image": save("a.gz", gzip.compress(images))}, "gunzip"),
        ({"image": save("short", images[:-1])}, "it has 315 bytes"),
        ({"image": save("huge", struct.pack(">4I", 2051, *[2**32 - 1] * 3))}, "huge"),
        ({"label": save("few", struct.pack(">2ib", 2049, 1, 0))}, "has 1 labels"),
        ({"batch_size": 51}, "do not fill a batch"),
        ({"data_shape": (784,)}, "does not hold an image of 6 pixels"),
        ({"dtype": "uint8"}, "cannot hold pixels"),
    ]:
        with pytest.raises(mx.MXNetError, match=words):
            mx.io.MNISTIter(**digits | change)


def test_a_module_fits_from_a_file(tmp_path):
    x = np.random.randn(200, 2)
    np.savetxt(tmp_path / "x.csv", x, delimiter=",")
    np.savetxt(tmp_path / "y.csv", x[:, 0] > x[:, 1])
    paths = {"data_csv": tmp_path / "x.csv", "label_csv": tmp_path / "y.csv"}
    rows = mx.io.CSVIter(**paths, data_shape=2, batch_size=16, data_name="x", label_name="y_label")
    net = mx.sym.SoftmaxOutput(mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=2), name="y")
    module = mx.mod.Module(net, ["x"], ["y_label"])
    module.fit(rows, num_epoch=10, optimizer_params={"learning_rate": 0.5})
    assert np.mean(module.predict(rows).asnumpy().argmax(1) == (x[:, 0] < x[:, 1])) < 0.05


def test_a_handle_from_the_c_api(save):
    count, creators = ctypes.c_uint(), ctypes.POINTER(ctypes.c_void_p)()
    check_call(_LIB.MXListDataIters(ctypes.byref(count), ctypes.byref(creators)))
    keys = (ctypes.c_char_p * 3)(b"data_csv", b"data_shape", b"batch_size")
    values = (ctypes.c_char_p * 3)(bytes(save("a.csv", "1\n2\n")), b"(1,)", b"2")
    handle = ctypes.c_void_p()
    check_call(
        _LIB.MXDataIterCreateIter(
            ctypes.c_void_p(creators[0]), 3, keys, values, ctypes.byref(handle)
        )
    )
    rows = mx.io.MXDataIter(handle)
    assert (rows.handle.value, epoch(rows)) == (handle.value, [([1, 2], 0)])
    rows.debug_skip_load()
    assert rows.next() is rows.next()
