"""scenes.py NAME [ARGUMENT]...: programs that are killed, interrupted, forked or cut short."""

import itertools
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd
from mxnet.gluon import nn


def network():
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(nn.Conv2D(16, 3), nn.BatchNorm(), nn.GlobalAvgPool2D(), nn.Dense(3))
    net.initialize(mx.init.Xavier())
    net.hybridize()
    net(nd.ones((1, 3, 8, 8)))
    return net


def step(net, trainer, data):
    with autograd.record():
        loss = net(data).square()
    loss.backward()
    trainer.step(len(data))


def bound_module(epochs=1):
    top = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="fc")
    module = mx.mod.Module(mx.sym.SoftmaxOutput(top, name="softmax"))
    rows = mx.io.NDArrayIter(np.ones((8, 40)), np.zeros(8), 4)
    module.fit(rows, num_epoch=epochs, optimizer="adam")
    return module


def heavy_work(side=64):
    """Runs on the library's own parallel loops, on oneDNN and on OpenBLAS."""
    volume, weight = nd.ones((1, 8, 8, side // 4, 16)), nd.ones((8, 8, 3, 3, 3))
    square = nd.ones((2 * side, 2 * side), dtype="float64")
    results = [
        nd.Convolution(volume, weight, kernel=(3, 3, 3), num_filter=8, no_bias=True),
        nd.dot(square, square),
        nd.ones((side, 4096)).exp(),
    ]
    return [result.max().asnumpy().item() for result in results]


# ---- Saves


def killed_while_saving():
    """Forks a child for each save, which the kernel kills as a file reaches a given size."""
    net, module = network(), bound_module()
    trainer = gluon.Trainer(net.collect_params(), "adam")
    step(net, trainer, nd.ones((2, 3, 8, 8)))
    saves = [
        lambda: net.save_parameters("net.params"),
        lambda: net.save_parameters("net.safetensors"),
        lambda: net.export("net"),
        lambda: module.symbol.save("net-symbol.json"),
        lambda: trainer.save_states("net.states"),
        lambda: module.save_checkpoint("net", 1, save_optimizer_states=True),
    ]
    for save in saves:
        save()
        fresh = {path: path.read_bytes() for path in Path().iterdir()}
        for size in {n * len(content) // 4 - 1 for content in fresh.values() for n in (1, 4)}:
            for path in fresh:
                path.write_bytes(b"old")
            if (child := os.fork()) == 0:
                signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
                save()
                os._exit(0)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGXFSZ
            assert all(path.read_bytes() in (b"old", content) for path, content in fresh.items())
        for path in fresh:
            path.unlink()


# ---- Ctrl-C


def interrupted(endless):
    """Presses Ctrl-C during `endless`, and checks that the library still works."""
    finger = subprocess.Popen(["sh", "-c", "sleep 0.3; kill -INT 0"])
    try:
        endless()
    except KeyboardInterrupt:
        finger.wait()
        nd.waitall()
        print("stopped", nd.ones(2).sum().asscalar())


def in_gluon_training():
    net = network()
    trainer = gluon.Trainer(net.collect_params(), "sgd")
    loader = gluon.data.DataLoader(np.ones((64, 3, 8, 8), "float32"), 4, num_workers=1)
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    step(net, trainer, next(batches))
    interrupted(lambda: any(step(net, trainer, batch) for batch in batches))


def in_module_training():
    bound_module()
    interrupted(lambda: bound_module(10**9))


def in_while_loop():
    def body(count):
        return [], [count + 1]

    start = mx.sym.var("start")
    loop = mx.sym.contrib.while_loop(lambda count: count >= 0, body, [start], 2**30)[1][0]
    interrupted(lambda: loop.eval(start=nd.zeros(1)))


def slow_chain(space, square):
    """Takes many minutes."""
    top = square
    for _ in range(5000):
        top = space.dot(top, square)
    return top


def in_planned_graph():
    square = nd.eye(2000)
    executor = slow_chain(mx.sym, mx.sym.var("x")).bind(mx.cpu(), [square], grad_req="null")
    interrupted(executor.forward)


def in_slow_iterator():
    """Its one batch is filled up by reading a comment of 10 MB a million times."""
    Path("rows.svm").write_text(f"1 0:1 #{'x' * 10**7}\n")
    interrupted(lambda: mx.io.LibSVMIter(data_libsvm="rows.svm", data_shape=(1,), batch_size=10**6))


def in_stalled_reader():
    os.mkfifo("stalled.rec")
    os.open("stalled.rec", os.O_RDWR)
    interrupted(mx.recordio.MXRecordIO("stalled.rec", "r").read)


def in_stalled_loader():
    loader = gluon.data.DataLoader(
        gluon.data.SimpleDataset([1000]).transform(time.sleep), 1, num_workers=1, timeout=1000
    )
    batches = iter(loader)
    interrupted(lambda: next(batches))


def in_stalled_thread_pool():
    loader = gluon.data.DataLoader(
        gluon.data.SimpleDataset([1000]).transform(time.sleep), 1, num_workers=1, thread_pool=True
    )
    interrupted(lambda: list(loader))


def in_wait_for_peer(stage):
    store = mx.kv.create("dist_sync") if stage == "joined" else None
    if os.environ["PMI_RANK"] == "1":
        while not Path("stopped").exists():
            time.sleep(0.01)
        return
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        store.init(0, nd.ones(1)) if store else mx.kv.create("dist_sync")
    except KeyboardInterrupt:
        print("stopped", flush=True)
        Path("stopped").touch()


def with_own_handler():
    """It runs after the call, whose result is whole."""
    calls = []
    signal.signal(signal.SIGINT, lambda *_: calls.append(1))
    start = mx.sym.var("start")
    loop = mx.sym.contrib.while_loop(lambda n: n >= 0, lambda n: ([], [n + 1]), [start], 10**5)
    threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
    count = loop[1][0].eval(start=nd.zeros(1))[0].asscalar()
    while not calls:
        time.sleep(0.01)
    print(count, calls)


# ---- Forks and exits


def keep_busy(*jobs):
    """Starts a daemon thread for each, and waits until all have been round once."""
    rounds = threading.Barrier(len(jobs) + 1)

    def repeat(job):
        job(0)
        rounds.wait()
        for number in itertools.count(1):
            job(number)

    for job in jobs:
        threading.Thread(target=repeat, args=(job,), daemon=True).start()
    rounds.wait()


def keep_all_busy():
    net = network()
    picture = nd.ones((64, 64, 3), dtype="uint8")
    keep_busy(
        lambda number: heavy_work(16 + number % 997),
        lambda number: heavy_work(),
        lambda number: net(nd.ones((2, 3, 32 + number % 99, 64))),
        lambda number: mx.image.imresize(picture, 500, 500),
    )


def forks():
    expected = heavy_work()
    keep_all_busy()
    for _ in range(8):
        heavy_work()
        if (child := os.fork()) == 0:
            signal.alarm(60)
            os._exit(heavy_work() != expected)
        assert (status := os.waitpid(child, 0)[1]) == 0, status
    print(*{line.split("/")[-1] for line in Path("/proc/self/maps").read_text().splitlines()})


def exits():
    np.savetxt("rows.csv", np.ones((1000, 2)), delimiter=",")
    rows = mx.io.CSVIter(data_csv="rows.csv", data_shape=(2,), batch_size=2)
    store = mx.kv.create("local")
    store.init(0, nd.ones(1000))
    store.set_optimizer(mx.optimizer.SGD())
    kept.extend([rows, mx.io.PrefetchingIter(rows), store])
    keep_all_busy()
    keep_busy(lambda _: store.push(0, nd.ones(1000)))
    sys.exit(3)


if __name__ == "__main__":
    kept = []
    globals()[sys.argv[1]](*sys.argv[2:])
