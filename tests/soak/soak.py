"""Trains and serves with changing shapes and threads, and fails if resident memory grows.

Memory is read after each round. The first quarter of the time is the warm-up, and the medians of
the tenth that follows it and of the last tenth are compared. Nothing is trimmed or emptied.
"""

import argparse
import contextlib
import os
import random
import statistics
import sys
import tempfile
import time
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd
from mxnet.gluon import nn

CLASSES, WORDS = 10, 500
WARM_UP, WINDOW, MOST_GROWTH = 0.25, 0.1, 0.02
# No round makes a Path. Its parts are interned, and Python then keeps rebuilding its 2 MB table of
# such strings, each time in another thread's heap.
PAGE_COUNTS = Path("/proc/self/statm")


def image_network():
    net = nn.HybridSequential()
    net.add(nn.Conv2D(16, 3, padding=1), nn.BatchNorm(), nn.Activation("relu"), nn.MaxPool2D())
    net.add(nn.Conv2D(16, 3, padding=1, groups=16), nn.Conv2D(32, 1, activation="relu"))
    net.add(nn.GlobalAvgPool2D(), nn.Dropout(0.1), nn.Dense(CLASSES))
    net.initialize(mx.init.Xavier())
    net.hybridize()
    net(images())
    return net


def images():
    """One of 26,896 shapes, which is far more than any cache keeps."""
    shape = random.randint(1, 16), 3, random.randint(8, 48), random.randint(8, 48)
    return nd.random.uniform(shape=shape)


def labels(*shape):
    return nd.random.randint(0, CLASSES, shape).astype("float32")


def finite(values):
    assert np.isfinite(values.asnumpy()).all()


class Soak:
    def __init__(self, folder):
        self.folder = folder
        self.loss = gluon.loss.SoftmaxCrossEntropyLoss()
        self.trained, self.served = image_network(), image_network()
        self.image_trainer = gluon.Trainer(self.trained.collect_params(), "adam")
        self.text = nn.Sequential()
        self.text.add(nn.Embedding(WORDS, 16, sparse_grad=True), gluon.rnn.LSTM(32))
        self.text.add(nn.LayerNorm(), nn.Dense(CLASSES, flatten=False))
        self.text.initialize()
        self.text_trainer = gluon.Trainer(self.text.collect_params(), "sgd", {"momentum": 0.9})
        self.rows_file, self.labels_file = f"{folder}/rows.csv", f"{folder}/labels.csv"
        np.savetxt(self.rows_file, np.random.rand(96, 20), delimiter=",")
        np.savetxt(self.labels_file, np.random.randint(0, CLASSES, 96))

    def step(self, net, trainer, data, label):
        with autograd.record():
            loss = self.loss(net(data), label)
        loss.backward()
        trainer.step(len(data))
        finite(loss)

    def train_images(self):
        data = images()
        self.step(self.trained, self.image_trainer, data, labels(len(data)))

    def train_text(self):
        shape = random.randint(1, 40), random.randint(1, 16)
        self.step(self.text, self.text_trainer, nd.random.randint(0, WORDS, shape), labels(*shape))

    def fit_module(self):
        """A new graph, store and prefetching iterator each time."""
        top = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=random.randint(4, 200))
        top = mx.sym.FullyConnected(mx.sym.relu(top), num_hidden=CLASSES)
        module = mx.mod.Module(mx.sym.SoftmaxOutput(top, name="softmax"), context=mx.cpu())
        rows = mx.io.CSVIter(
            data_csv=self.rows_file,
            data_shape=(20,),
            label_csv=self.labels_file,
            batch_size=random.randint(16, 48),
            label_name="softmax_label",
        )
        module.fit(rows, num_epoch=1, kvstore=mx.kv.create("local"))

    def serve(self):
        for _ in range(3):
            finite(self.served(images()))
        with contextlib.suppress(mx.MXNetError):  # a bad request
            self.served(nd.ones((1, 5, 8, 8)))
            raise AssertionError("five channels were taken for three")

    def deploy(self):
        """Serves the trained weights from now on, by way of files."""
        prefix = self.folder / "net"
        self.trained.export(prefix)
        self.image_trainer.save_states(f"{prefix}.states")
        self.served = gluon.SymbolBlock.imports(
            f"{prefix}-symbol.json", ["data"], f"{prefix}-0000.params"
        )
        self.served.hybridize()
        finite(self.served(images()))

    def round(self, number):
        """Its threads end with it."""
        jobs = [self.train_images, self.train_text, self.fit_module]
        jobs += [self.serve] * random.randint(1, 4)
        with ThreadPoolExecutor(random.randint(1, 6)) as threads:
            for job in [threads.submit(job) for job in jobs]:
                job.result()
        self.train_images()
        if number % 50 == 49:
            self.deploy()


def resident_megabytes():
    pages = int(PAGE_COUNTS.read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    seconds = parser.parse_args().minutes * 60
    random.seed(0)
    # Packed, since objects for each round would themselves grow by more than is allowed.
    windows = {WARM_UP: array("f"), 1 - WINDOW: array("f")}
    with tempfile.TemporaryDirectory() as folder:
        soak, start, rounds, shown = Soak(Path(folder)), time.monotonic(), 0, 0
        while (passed := (time.monotonic() - start) / seconds) < 1:
            soak.round(rounds)
            rounds, size = rounds + 1, resident_megabytes()
            for begin, sizes in windows.items():
                if begin <= passed < begin + WINDOW:
                    sizes.append(size)
            if int(passed * 20) > shown:
                shown = int(passed * 20)
                print(f"{passed:4.0%} round {rounds}: {size:.1f} MB", flush=True)
    warm, last = map(statistics.median, windows.values())
    growth = last / warm - 1
    print(f"{rounds} rounds: {warm:.1f} MB after warm-up, {last:.1f} MB at the end", end="")
    print(f" ({growth:+.2%})")
    return growth >= MOST_GROWTH


if __name__ == "__main__":
    sys.exit(main())
