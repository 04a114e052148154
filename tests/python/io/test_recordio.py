import ctypes
import os
import pickle
import struct
from concurrent.futures import ThreadPoolExecutor

import mxnet as mx
import numpy as np
import pytest
from mxnet.base import _LIB, check_call
from mxnet.recordio import (
    IRHeader,
    MXIndexedRecordIO,
    MXRecordIO,
    pack,
    pack_img,
    unpack,
    unpack_img,
)
from pictures import picture

MAGIC = struct.pack("<I", 0xCED7230A)
RECORDS = [
    b"",
    b"a",
    b"abcd",
    MAGIC,
    MAGIC * 3,
    b"abcd" + MAGIC + b"e",
    b"a" + MAGIC,
    b"z" * 700001,
]


@pytest.fixture
def paths(tmp_path):
    index, records = tmp_path / "é x.idx", tmp_path / "é x.rec"
    with MXIndexedRecordIO(index, records, "w") as writer:
        for key, record in enumerate(RECORDS):
            writer.write_idx(key, record)
    return index, records


def test_records_come_back_in_order_and_by_key(paths):
    reader = MXIndexedRecordIO(*paths, "r")
    assert list(iter(reader.read, None)) == RECORDS
    assert [reader.read_idx(key) for key in reversed(reader.keys)] == RECORDS[::-1]
    reader.seek(3)
    assert (reader.tell(), reader.read(), reader.read()) == (reader.idx[3], *RECORDS[3:5])
    reader.reset()
    assert reader.read() == RECORDS[0]


def test_a_record_is_cut_at_each_aligned_mark(tmp_path):
    writer = MXRecordIO(tmp_path / "a.rec", "w")
    writer.write(b"abcd" + MAGIC * 2 + b"e")
    parts = [(1, b"abcd"), (2, b""), (3, b"e")]
    laid = b"".join(
        MAGIC + struct.pack("<I", kind << 29 | len(data)) + data for kind, data in parts
    )
    assert (tmp_path / "a.rec").read_bytes() == laid + bytes(3)
    assert writer.tell() == len(laid) + 3


def test_threads_children_and_copies_share_a_reader(paths):
    reader = MXIndexedRecordIO(*paths, "r")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(reader.read_idx, reader.keys * 20)) == RECORDS * 20
    assert pickle.loads(pickle.dumps(reader)).read_idx(5) == RECORDS[5]
    reader.seek(6)
    if (child := os.fork()) == 0:
        os._exit(list(iter(reader.read, None)) != RECORDS[6:])
    assert os.waitpid(child, 0)[1] == 0
    assert list(iter(reader.read, None)) == RECORDS[6:]


def test_misuse_is_refused(paths, tmp_path):
    writer = MXIndexedRecordIO(tmp_path / "b.idx", tmp_path / "b.rec", "w", key_type=str)
    with pytest.raises(mx.MXNetError, match="would erase it"):
        pickle.dumps(writer)
    with pytest.raises(ValueError, match="cannot hold the key"):
        writer.write_idx("a\tb", b"")
    with pytest.raises(AssertionError, match="flag 'w'"):
        writer.read()
    writer.close()
    with pytest.raises(mx.MXNetError, match="is closed"):
        writer.write(b"")
    with pytest.raises(ValueError, match="flag must be"):
        MXRecordIO(paths[1], "a")
    with pytest.raises(mx.MXNetError, match=r"none\.rec: No such file"):
        MXRecordIO(tmp_path / "none.rec", "r")
    with pytest.raises(mx.MXNetError, match="No space left"):
        MXRecordIO("/dev/full", "w").write(b"a")
    with pytest.raises(mx.MXNetError, match="not a RecordIO file"):
        MXRecordIO(paths[0], "r").read()


def test_a_shortened_file_is_reported(paths):
    index, records = paths
    last = MXIndexedRecordIO(*paths, "r").idx[7]
    os.truncate(records, last + 100)
    with pytest.raises(mx.MXNetError, match=rf"x\.rec, the record at byte {last}: the file ends"):
        list(iter(MXRecordIO(records, "r").read, None))
    os.truncate(records, last)
    with pytest.raises(mx.MXNetError, match="where its index has a record"):
        MXIndexedRecordIO(index, records, "r").read_idx(7)


@pytest.mark.parametrize(
    "text",
    ["0\t0\n1\t8", "\ufeff0\t0\r\n\r\n1\t8\r\n", ' "0" \t "0"\r1\t8\t\r', "0 0\n1  8\n \n"],
)
def test_an_index_as_people_save_it(paths, text):
    paths[0].write_bytes(text.encode())
    assert MXIndexedRecordIO(*paths, "r").idx == {0: 0, 1: 8}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("key\toffset\n", "line 1: 'offset' is not the offset"),
        ("0\t0\n1,8\n", "line 2: expected a key, a tab and an offset"),
        ("0\t1\t8\n", "line 1: there are more columns"),
        ("0\t7\n", "multiple of 4"),
    ],
)
def test_a_wrong_index_is_refused(paths, text, words):
    paths[0].write_text(text)
    with pytest.raises(mx.MXNetError, match=words):
        MXIndexedRecordIO(*paths, "r")


def test_headers():
    assert unpack(pack((9, 1.5, 2**40, 3), b"xyz")) == (IRHeader(0, 1.5, 2**40, 3), b"xyz")
    record = pack(IRHeader(0, [1, 2.5], 7, 0), b"xyz")
    assert record == struct.pack("<IfQQff", 2, 0, 7, 0, 1, 2.5) + b"xyz"
    header, rest = unpack(record)
    assert (header.flag, header.label.tolist(), rest) == (2, [1, 2.5], b"xyz")
    assert header.label.dtype == np.float32
    for size in (10, 28):
        with pytest.raises(ValueError, match="too short"):
            unpack(record[:size])


def test_images_have_blue_first():
    pixels = picture()
    record = pack_img((0, 3, 1, 0), pixels, img_fmt=".PNG")
    header, decoded = unpack_img(record)
    assert header == (0, 3, 1, 0)
    np.testing.assert_array_equal(decoded, pixels, strict=True)
    np.testing.assert_array_equal(mx.image.imdecode(unpack(record)[1]).asnumpy(), pixels[..., ::-1])
    grey = pack_img(header, [[-3.0, 1.6, 300]], img_fmt=".png")
    assert unpack_img(grey)[1].tolist() == [[0, 2, 255]]
    assert unpack_img(grey, iscolor=1)[1].shape == (1, 3, 3)
    assert len(pack_img(header, pixels, quality=20)) < len(pack_img(header, pixels))
    with pytest.raises(mx.MXNetError, match="cannot decode"):
        unpack_img(record[:-40])


def test_the_c_api(tmp_path):
    path = os.fsencode(tmp_path / "c.rec")
    handle, data, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
    check_call(_LIB.MXRecordIOWriterCreate(path, ctypes.byref(handle)))
    for record in (b"", b"second"):
        check_call(_LIB.MXRecordIOWriterWriteRecord(handle, record, ctypes.c_size_t(len(record))))
    check_call(_LIB.MXRecordIOWriterTell(handle, ctypes.byref(size)))
    assert size.value == 24
    check_call(_LIB.MXRecordIOWriterFree(handle))

    def read():
        check_call(_LIB.MXRecordIOReaderReadRecord(handle, ctypes.byref(data), ctypes.byref(size)))
        return data.value and ctypes.string_at(data, size.value)

    check_call(_LIB.MXRecordIOReaderCreate(path, ctypes.byref(handle)))
    assert [read(), read(), read()] == [b"", b"second", None]
    check_call(_LIB.MXRecordIOReaderSeek(handle, ctypes.c_size_t(8)))
    check_call(_LIB.MXRecordIOReaderTell(handle, ctypes.byref(size)))
    assert (size.value, read()) == (8, b"second")
    check_call(_LIB.MXRecordIOReaderFree(handle))
