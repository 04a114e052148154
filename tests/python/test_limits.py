"""The limits that docs/reliability.md states. Each test runs in a child whose memory and processor
time are capped, so input past a limit must be refused before it is taken in."""

import functools
import json
import mmap
import multiprocessing
import os
import re
import resource
import struct
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd, sym

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

MARK = 0xCED7230A
X = {"op": "null", "name": "x", "inputs": []}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def capped(mebibytes=128, seconds=10):
    """Runs a test in a child that may take so much more memory, and so much processor time."""

    def run(test, arguments):
        used = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
        resource.setrlimit(resource.RLIMIT_DATA, (used + (mebibytes << 20),) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        test(**arguments)

    def decorate(test):
        @functools.wraps(test)
        def in_a_child(**arguments):
            child = multiprocessing.get_context("fork").Process(target=run, args=(test, arguments))
            child.start()
            child.join()
            assert child.exitcode == 0

        return in_a_child

    return decorate


def refused(words):
    return pytest.raises(mx.MXNetError, match=words)


def file_of(content, size=None, name="file"):
    """With a `size`, zeros follow that take no room on the disk."""
    Path(name).write_bytes(content)
    os.truncate(name, size or len(content))
    return name


def array_file(*arrays):
    return struct.pack("<QQQ", 0x112, 0, len(arrays)) + b"".join(arrays) + bytes(8)


def shape_of(*sizes):
    return struct.pack(f"<i{len(sizes)}q", len(sizes), *sizes)


def graph_of(*nodes):
    return {"nodes": [X, *nodes], "heads": [[len(nodes), 0]]}


@capped()
def test_rank():
    assert nd.ones((1,) * 16).ndim == 16
    with refused("16"):
        nd.ones((1,) * 17)
    with refused("16"):
        nd.ones((1,) * 16).expand_dims(0)
    with refused("limit is 16"):
        sym.load_json(sym.ones((1,)).tojson().replace("(1,)", str((1,) * 100_000)))
    with refused("limit is 16"):
        nd.load(file_of(array_file(struct.pack("<Iii", 0xF993FAC9, 0, 2**31 - 1)), 1 << 32))
    np.savez("a.npz", np.ones((1,) * 17))
    with refused("limit is 16"):
        nd.load("a.npz")


@capped()
def test_sizes_that_a_file_declares_and_does_not_hold():
    with refused("too short for the arrays"):
        nd.load(file_of(struct.pack("<QQQ", 0x112, 0, 2**30)))
    dense = struct.pack("<Ii", 0xF993FAC9, 0) + shape_of(2**32) + struct.pack("<iii", 1, 0, 0)
    with refused("too short for an array's elements"):
        nd.load(file_of(array_file(dense)))
    with zipfile.ZipFile("a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", b"")
        archive.filelist[0].file_size = 2**31
    with refused("which the archive cannot hold"):
        nd.load("a.npz")
    with refused("ends inside it"):
        mx.recordio.MXRecordIO(file_of(struct.pack("<II", MARK, 2**29 - 1), 1 << 20), "r").read()


@capped()
def test_headers_of_other_frameworks_files():
    with refused("limit is 100000000"):
        nd.load(file_of(struct.pack("<Q", 100_000_001) + b"{", 1 << 32))
    with zipfile.ZipFile("a.npz", "w") as archive:
        archive.writestr("a.npy", b"\x93NUMPY\2\0" + struct.pack("<I", 2**32 - 1))
    with refused("limit is 65535"):
        nd.load("a.npz")


@capped(mebibytes=400)
def test_rows_of_csr_arrays_that_were_never_written():
    def unwritten(rows):
        no_indices = struct.pack("<i", 6) + shape_of(0)
        start = struct.pack("<Ii", 0xF993FAC9, 2) + shape_of(0) + shape_of(rows, 3)
        return start + struct.pack("<iii", 1, 0, 0) + 2 * no_indices

    assert nd.load(file_of(array_file(unwritten(1000))))[0].shape == (1000, 3)
    with refused("limit is 16777216"):
        nd.load(file_of(array_file(*[unwritten(2**22)] * 1000)))


@capped()
def test_size_of_a_graph():
    with refused("limit of 1 GiB"):
        sym.load(file_of(b"{", 2**30 + 1))

    def split(count):
        attributes = {"num_outputs": str(count)}
        return {"op": "split", "name": "s", "inputs": [[0, 0]], "attrs": attributes}

    assert len(sym.load_json(json.dumps(graph_of(*[split(2**20)] * 3)))) == 1
    with refused(r"nodes\[4\].*limit of 4194304"):
        sym.load_json(json.dumps(graph_of(*[split(2**20)] * 1000)))
    with refused("limit is 1048576"):
        sym.load_json(json.dumps(graph_of(split(2**20 + 1))))
    with refused("limit of 4194304"):
        sym.add_n(*(sym.split(sym.var("x"), 2**20)[0] for _ in range(4))).list_arguments()
    with refused("more than 1000 attributes"):
        sym.load_json(json.dumps(graph_of(X | {"attrs": {f"__{i}__": "" for i in range(10**5)}})))


def nested(depth, as_text=False):
    graph = graph_of()
    for _ in range(depth):
        inner = {"attrs": {"subgraph": json.dumps(graph)}} if as_text else {"subgraphs": [graph]}
        graph = graph_of({"op": "_CachedOp", "name": "call", "inputs": [[0, 0]], **inner})
    return graph


@capped()
def test_nesting():
    for as_text in (False, True):
        deepest = sym.load_json(json.dumps(nested(10, as_text)))
        assert deepest.eval(x=nd.ones(2))[0].shape == (2,)
        with refused("at most 10 deep"):
            sym.load_json(json.dumps(nested(11, as_text)))
    with refused("depth"):
        sym.load_json("[" * 10**6)
    with refused("depth"):
        nd.load(file_of(struct.pack("<Q", 10**6) + b'{"a":'.ljust(10**6, b"[")))
    with refused("not a number or a list of numbers"):
        sym.load_json(sym.ones((1,)).tojson().replace("(1,)", "(" * 10**6 + ")" * 10**6))


@capped()
def test_subgraphs_in_texts_in_subgraphs_do_not_exhaust_the_stack():
    text = json.dumps(graph_of())
    start, end = json.dumps(nested(1)).split(text)
    for _ in range(12):  # these escapes grow slowly
        escaped = text.replace("\\", r"\u005c").replace('"', r"\u0022")
        text = json.dumps(nested(1, as_text=True)).replace(json.dumps(json.dumps(graph_of())), "@")
        text = start * 400 + text.replace("@", f'"{escaped}"') + end * 400
    with refused("at most 10 deep"):
        on_a_small_stack(lambda: sym.load_json(text))


@capped()
def test_length_of_a_record():
    with (
        mmap.mmap(-1, 2**29, prot=mmap.PROT_READ) as zeros,
        mx.recordio.MXRecordIO("a.rec", "w") as writer,
        refused("limit of 512 MiB"),
    ):
        writer.write(zeros)
    assert Path("a.rec").stat().st_size == 0


@capped(mebibytes=900)
def test_a_line_without_end():
    command = ["tr", r"\0", "1"]
    with (
        open("/dev/zero") as zeros,
        subprocess.Popen(command, stdin=zeros, stdout=subprocess.PIPE) as ones,
        refused("line 1: the line is over 256 MiB"),
    ):
        mx.recordio.MXIndexedRecordIO(f"/dev/fd/{ones.stdout.fileno()}", file_of(b""), "r")


@capped()
def test_text_files_that_are_not_text():
    with refused("field is over 1024 bytes"):
        mx.io.CSVIter(data_csv=file_of(b"1" * 10**6), data_shape=1, batch_size=1)
    for iterator, key in ((mx.io.CSVIter, "data_csv"), (mx.io.LibSVMIter, "data_libsvm")):
        with refused("not UTF-8 text"):
            iterator(**{key: file_of(b"1", 1 << 32)}, data_shape=1, batch_size=1)


@capped(mebibytes=256)
def test_pixels():
    jpeg = bytearray(mx.recordio.pack_img((0, 0, 0, 0), np.zeros((8, 8, 3), np.uint8)))
    struct.pack_into(">2H", jpeg, jpeg.index(b"\xff\xc0") + 5, 2**15, 2**15 + 1)
    with mx.recordio.MXRecordIO("a.rec", "w") as writer:
        writer.write(jpeg)
    with refused("past the limit"):
        mx.io.ImageRecordIter(
            path_imgrec="a.rec", data_shape=(3, 8, 8), batch_size=1, preprocess_threads=1
        )
    for image in (
        mx.recordio.unpack(bytes(jpeg))[1],
        b"P5 40000 40000 255 a",
        b"P5 2000000 1 255 a",
    ):
        with refused("past the limit"):
            mx.image.imdecode(image)
    with refused("past the limit"):
        mx.image.imresize(nd.ones((2, 2, 3)), 2**15, 2**15 + 1)


@pytest.mark.parametrize("mode", ["rnn_tanh", "lstm", "gru"])
@capped()
def test_inference_does_not_unroll_a_recurrent_layer(mode):
    options = {"mode": mode, "state_size": 3, "num_layers": 100, "state_outputs": True}
    shapes = sym.RNN(sym.var("x"), **options).infer_shape(x=(10**9, 2, 5))[1]
    assert shapes[:2] == [(10**9, 2, 3), (100, 2, 3)]


@capped()
def test_inference_does_not_sort_rows():
    rows = sym.np.unique(sym.var("x").as_np_ndarray(), axis=0).as_nd_ndarray()
    assert rows.infer_shape_partial(x=(3, 2**20))[1] == [()]


@capped()
def test_passes_of_inference():
    def zigzag(count):
        """A pass learns of only one more variable."""
        x = [sym.var(f"x{i}") for i in range(count + 1)]
        return sym.Group([x[i] + x[i + 1] for first in (0, 1) for i in range(first, count, 2)])

    assert zigzag(900).infer_shape(x0=(2,))[1] == [(2,)] * 900
    with refused("1000 passes"):
        zigzag(2000).infer_shape(x0=(2,))


def on_a_small_stack(work):
    """Runs `work` with 512 KiB of stack, half of what Java gives a thread."""
    threading.stack_size(512 << 10)
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


@capped(mebibytes=1024, seconds=60)
def test_a_chain_of_100_000_nodes_needs_no_stack():
    def use():
        steps = [{"op": "negative", "name": f"n{i}", "inputs": [[i, 0]]} for i in range(10**5)]
        chain = sym.load_json(json.dumps(graph_of(*steps)))
        assert chain.infer_shape(x=(2,))[1] == [(2,)]
        assert chain.tojson().count("negative") == 10**5
        executor = chain.simple_bind(mx.cpu(), x=(2,))
        assert executor.forward(True, x=nd.array([1, 2]))[0].asnumpy().tolist() == [1, 2]
        executor.backward(nd.array([3, 4]))
        assert executor.grad_dict["x"].asnumpy().tolist() == [3, 4]

    on_a_small_stack(use)


@capped(mebibytes=1024, seconds=60)
def test_a_tape_of_100_000_calls_needs_no_stack():
    def use():
        y = x = nd.ones(2)
        x.attach_grad()
        with autograd.record():
            for _ in range(10**5):
                y = y + x
        y.backward(retain_graph=True)
        assert x.grad.asnumpy().tolist() == [10**5 + 1] * 2
        assert autograd.get_symbol(y).list_arguments() == ["var0"]

    on_a_small_stack(use)
