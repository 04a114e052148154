"""How processor time and memory grow when a job becomes ten times as large.

Usage: growth.py [JOB...]

Each job runs at two sizes, each in a process of its own, and yields the name of each phase that it
has finished. Linear growth gives a ratio near 10, somewhat more where the larger size leaves the
caches, and quadratic growth one near 100.
"""

import json
import resource
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd, sym

JOBS = {}


def job(usual_size):
    return lambda function: JOBS.setdefault(function.__name__, (function, usual_size))


def use_graph(graph):
    yield "build"
    graph.save("graph.json")
    yield "save"
    graph = sym.load("graph.json")
    yield "load"
    graph.infer_shape(x=(2, 2))
    graph.infer_type(x="float32")
    yield "infer"
    graph.get_internals().list_outputs()
    graph.attr_dict()
    yield "list"
    executor = graph.simple_bind(mx.cpu(), x=(2, 2))
    yield "bind"
    executor.forward(is_train=True)
    executor.backward([nd.ones_like(output) for output in executor.outputs])
    yield "run and differentiate"
    block = gluon.SymbolBlock(graph, sym.var("x"))
    block.initialize(mx.init.Zero())
    with autograd.record():
        outputs = block(nd.ones((2, 2)))
    yield "run as a block"
    del graph, executor, block, outputs
    yield "free"


@job(10_000)
def chain(nodes):
    x = sym.var("x")
    for _ in range(nodes // 2):
        x = sym.tanh(x) + 1
    yield from use_graph(x)


@job(1_000)
def layers(count):
    x = sym.var("x")
    for _ in range(count):
        x = x + sym.relu(sym.BatchNorm(sym.FullyConnected(x, num_hidden=2)))
    yield from use_graph(x)


@job(3_000)
def branches(count):
    x = sym.var("x")
    parts = [x * sym.var(f"p{i}_weight") + i for i in range(count)]
    yield from use_graph(sym.Group([sym.add_n(*parts), sym.concat(*parts), *parts]))


@job(300)
def unrolled(steps):
    x = sym.var("x")
    yield from use_graph(mx.rnn.LSTMCell(2).unroll(steps, [x + i for i in range(steps)])[0][-1])


@job(1)
def subgraphs(depth):
    x = sym.var("x")
    for _ in range(5_000):
        x = sym.tanh(x)
    graph = json.loads(x.tojson())
    for _ in range(depth):
        call = {"op": "_CachedOp", "name": "call", "inputs": [[0, 0]], "subgraphs": [graph]}
        graph = {"nodes": [graph["nodes"][0], call], "heads": [[1, 0]]}
    yield from use_graph(sym.load_json(json.dumps(graph)))


@job(1_000)
def sequence(steps):
    layer = gluon.rnn.LSTM(4, input_size=4)
    layer.initialize()
    for phase in ("eager", "hybridized"):
        with autograd.record():
            output = layer(nd.ones((steps, 1, 4)))
        output.backward()
        layer.hybridize()
        yield phase


@job(20_000)
def tape(calls):
    y = x = nd.ones(2)
    x.attach_grad()
    with autograd.record():
        for _ in range(calls // 2):
            y = nd.tanh(y) * x
    yield "record"
    y.backward(retain_graph=True)
    yield "differentiate"
    autograd.get_symbol(y)
    yield "make a symbol"
    del y
    yield "free"


@job(1_000)
def blocks(count):
    net = gluon.nn.HybridSequential()
    for _ in range(count):
        net.add(gluon.nn.Dense(2))
    net.initialize()
    yield "build"
    net.hybridize()
    trainer = gluon.Trainer(net.collect_params(), "adam")
    with autograd.record():
        output = net(nd.ones((2, 2)))
    output.backward()
    trainer.step(1)
    yield "train"
    net.save_parameters("net.params")
    net.load_parameters("net.params")
    net.export("net")
    yield "save and load"
    module = mx.mod.Module.load("net", 0, label_names=None)
    module.bind([("data", (2, 2))])
    module.init_optimizer()
    module.forward(mx.io.DataBatch([nd.ones((2, 2))]))
    module.backward([nd.ones((2, 2))])
    module.update()
    yield "train as a module"


@job(10_000)
def arrays(count):
    named = {f"array{i}": nd.ones(2) for i in range(count)}
    yield None
    for extension in ("params", "safetensors", "npz"):
        nd.save(f"a.{extension}", named)
        assert len(nd.load(f"a.{extension}")) == count
        yield extension


@job(300_000)
def rows(width):
    Path("a.csv").write_text(("0.5," * width + "1\n") * 3)
    with open("a.libsvm", "w") as file:
        file.writelines(f"{i}:1 " if i < width else "1 " for i in range(width, -1, -1))
    yield None
    assert len(list(mx.io.CSVIter(data_csv="a.csv", data_shape=width + 1, batch_size=1))) == 3
    yield "CSV"
    assert len(list(mx.io.LibSVMIter(data_libsvm="a.libsvm", data_shape=width, batch_size=1))) == 1
    yield "LibSVM"


@job(100_000)
def records(count):
    with mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w") as writer:
        for key in range(count):
            writer.write_idx(key, b"record")
    yield "write"
    reader = mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "r")
    for key in reversed(reader.keys):
        reader.read_idx(key)
    yield "read by key"


@job(10_000_000)
def record(size):
    with mx.recordio.MXRecordIO("parts.rec", "w") as writer:
        writer.write((struct.pack("<I", 0xCED7230A) + bytes(96)) * (size // 100))
    image = mx.recordio.pack_img((0, 0, 0, 0), np.zeros((8, 8, 3), np.uint8)) + bytes(size)
    with mx.recordio.MXRecordIO("images.rec", "w") as writer:
        writer.write(image)
        writer.write(image)
    yield None
    assert len(mx.recordio.MXRecordIO("parts.rec", "r").read()) == size
    yield "in parts of 100 bytes"
    options = {"data_shape": (3, 8, 8), "batch_size": 1, "shuffle": True, "verbose": False}
    assert len(list(mx.io.ImageRecordIter(path_imgrec="images.rec", **options))) == 2
    yield "shuffled"


def measure(name, size):
    """Prints each phase's seconds, and how far the job raised the peak of memory, in MiB."""
    figures, peak = {}, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.process_time()
    for phase in JOBS[name][0](size):
        if phase:
            figures[f"{phase}, s"] = time.process_time() - start
        start = time.process_time()
    figures["memory, MiB"] = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) / 1024
    print(json.dumps(figures))


def compare(name):
    size = JOBS[name][1]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, Path(__file__).resolve(), "--measure", name]
        usual, large = (
            json.loads(subprocess.check_output([*command, str(each)], cwd=folder))
            for each in (size, 10 * size)
        )
    print(f"{name:26}{size:12,}{10 * size:12,}   ratio")
    for key, figure in usual.items():
        print(f"  {key:24}{figure:12.3f}{large[key]:12.3f}{large[key] / max(figure, 1e-3):8.1f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2], int(sys.argv[3]))
    else:
        for name in sys.argv[1:] or JOBS:
            compare(name)
