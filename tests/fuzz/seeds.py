"""The first inputs of each target, from our own writers, and NumPy's for what we only read.

Each function writes in the working folder and yields bytes. The small bytes before a file are the
choices that its target takes with `fuzz_choose`.
"""

import io
import json
import re
import struct
import zipfile
import zlib
from pathlib import Path

import c_train
import mxnet as mx
import numpy as np
from spec_calls import listed, to_array
from spec_cases import OPERATORS

DTYPES = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool", "bfloat16"]
TABLE = np.arange(6.0).reshape(2, 3)
MARK = struct.pack("<I", 0xCED7230A)


def written(write, *arguments, **options):
    stream = io.BytesIO()
    write(stream, *arguments, **options)
    return stream.getvalue()


def saved(name, content):
    mx.nd.save(name, content)
    return Path(name).read_bytes()


def arrays():
    dense = {dtype: to_array(TABLE, dtype) for dtype in DTYPES}
    with mx.np_shape():
        odd = {"scalar": mx.nd.zeros(()), "empty": mx.nd.zeros((0, 3))}
        for name in ("a.params", "a.safetensors", "a.npz"):
            yield from (saved(name, each) for each in (dense, odd, {"w": dense["int8"]}))
    for stype in ("default", "csr", "row_sparse"):
        for table in (TABLE, 0 * TABLE):
            array = mx.nd.array(table).tostype(stype)
            yield saved("a.params", [array, array])
            yield saved("a.params", [array])[24:-8]  # bare, as a pickle holds it
    yield written(np.savez_compressed, np.arange(300) % 17, TABLE)
    for name in ("sgd", "adam", "nadam", "rmsprop", "ftml", "lamb", "dcasgd"):
        optimizer = c_train.Optimizer(name)
        optimizer(0, mx.nd.array(TABLE), mx.nd.array(TABLE))
        optimizer.save("a.states")
        yield Path("a.states").read_bytes()


def inflate():
    for content in (b"", b"abc" * 200, saved("a.npz", [mx.nd.arange(300)])):
        for level, strategy in ((0, 0), (9, 0), (9, zlib.Z_FIXED), (9, zlib.Z_HUFFMAN_ONLY)):
            packer = zlib.compressobj(level, wbits=-15, strategy=strategy)
            yield struct.pack(">H", len(content)) + packer.compress(content) + packer.flush()


def npy():
    saved("a.npz", [to_array(TABLE, dtype) for dtype in DTYPES])
    with zipfile.ZipFile("a.npz") as archive:
        yield from map(archive.read, archive.namelist())
    for array in (np.float32(1), np.zeros((0, 2)), TABLE.astype(">i4"), TABLE[..., None].T):
        for version in (1, 2, 3):
            yield written(np.lib.format.write_array, np.asarray(array), (version, 0))


def operator_graphs():
    for op in OPERATORS:
        for case in (op.cases + op.examples)[:3] if op.name != "reset_arrays" else []:
            call = case.call()
            with mx.np_shape(op.is_numpy):
                inputs = [mx.sym.var(f"x{i}", shape=x.shape) for i, x in enumerate(call.values)]
                yield mx.sym.Group(call.apply(inputs, module=mx.sym)).tojson()


def networks():
    contrib = mx.sym.contrib
    x, state = mx.sym.var("x", shape=(4, 2, 3), dtype="float32"), mx.sym.var("s", shape=(2, 3))

    def loop(row, state):
        steps, last = contrib.while_loop(
            lambda s: s.sum() < 9, lambda s: (s, [s + row]), [state], max_iterations=3
        )
        return steps, last[0]

    yield contrib.foreach(lambda row, s: (row * s, row + s), x, state)
    yield contrib.foreach(loop, x, state)
    yield contrib.cond(state.sum() > 0, lambda: state + 1, lambda: state * 2)
    yield mx.rnn.LSTMCell(2).unroll(2, x, merge_outputs=True)[0]
    yield mx.rnn.FusedRNNCell(2, 2, bidirectional=True).unroll(2, x, merge_outputs=True)[0]
    image = mx.sym.Convolution(x.expand_dims(1), kernel=(1, 1), num_filter=2)
    features = mx.sym.Pooling(mx.sym.BatchNorm(image), kernel=(2, 2))
    yield mx.sym.SoftmaxOutput(mx.sym.FullyConnected(features, num_hidden=3, lr_mult=2))
    rows = mx.sym.var("rows", shape=(4, 2), dtype="float32", stype="csr")
    yield mx.sym.dot(rows, mx.sym.var("w", shape=(2, 3), stype="row_sparse")).abs()


def graphs():
    for index, text in enumerate(operator_graphs()):
        yield json.loads(text)
        if index % 3 == 0:  # with the first size of each input unknown
            unknown = "-1" if "is_np_shape" in text else "0"
            yield json.loads(re.sub(r'(?<="__shape__": "\()\d+', unknown, text))
    for outputs in networks():
        yield json.loads(mx.sym.Group(listed(outputs)).tojson())
    inner = (mx.sym.var("x", shape=(2, 3)) + 1).tojson()
    for holder in ({"subgraphs": [json.loads(inner)]}, {"attrs": {"subgraph": inner}}):
        outer = json.loads(inner)
        outer["nodes"][1] |= {"op": "_CachedOp", "attrs": {}} | holder
        yield outer


def graph():
    return (json.dumps(each, separators=(",", ":")).encode() for each in graphs())


def lines_of(name, input_count, settings):
    return "\n".join([chr(input_count) + name, *map("=".join, settings.items())]).encode()


def params():
    for text in operator_graphs():
        node = json.loads(text)["nodes"][-1]
        if "attrs" in node:
            yield lines_of(node["op"], len(node["inputs"]), node["attrs"])
    shared = {"data_shape": "(3, 8, 8)", "batch_size": "2"}
    yield lines_of("CSVIter", 0, shared | {"data_csv": "a.csv", "dtype": "int8"})
    yield lines_of("ImageRecordIter", 0, shared | {"path_imgrec": "a.rec", "mean_r": "0.5"})


def write_records():
    labels = (1.5, [2, 5, 0, 0.1, 0.1, 0.9, 0.9])
    images = [mx.recordio.pack((0, label, 7, 0), b"image") for label in labels]
    with mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w", key_type=str) as writer:
        for key, record in enumerate([*images, b"", MARK, b"four" + 2 * MARK + b"end"]):
            writer.write_idx(f"key {key}" if key % 2 else key, record)


def recordio():
    write_records()
    return (bytes([parts, parts % 2]) + Path("a.rec").read_bytes() for parts in range(4))


def as_people_save(text):
    yield text
    yield b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")
    yield text.replace(b"\n", b" \r\r").rstrip()


def idx():
    write_records()
    for parts, text in enumerate(as_people_save(Path("a.idx").read_bytes())):
        yield bytes([parts, parts % 2]) + text


def lst():
    yield from as_people_save(b"0\t1.000000\tcat/a.jpg\n1\t0.000000\tdog/b c.jpg\n")
    yield from as_people_save(b'7\t2\t5\t0\t.1\t1e-1\t0.9\t"0.9"\t"a.png"\n')


def csv():
    for dtype in range(len(DTYPES)):
        for choice, delimiter in enumerate(",;:| \t,"):
            style = ("%d", "%.18e", '"%g"')[(dtype + choice) % 3]
            table = TABLE > 2 if DTYPES[dtype] == "bool" else TABLE
            text = written(np.savetxt, table, style, delimiter, header="a" * (choice % 2))
            for parts, each in enumerate(as_people_save(text)):
                yield bytes([dtype, choice, choice % 2, parts]) + each


def libsvm():
    text = b"1 0:1 7:1e0 # note\n0 qid:3 999:1.0 5:0\n\n+1\n"
    for dtype in range(len(DTYPES)):
        for parts, each in enumerate(as_people_save(text)):
            yield bytes([dtype, dtype % 2, parts]) + each


def mnist():
    labels = struct.pack(">II", 0x801, 3) + bytes(range(3))
    images = struct.pack(">IIII", 0x803, 3, 2, 2) + bytes(range(12))
    return (bytes([parts, parts % 2, len(labels)]) + labels + images for parts in range(3))
