"""The work of sparse.py. libmxnet and MXNet 1.9.1 both run this file, and so does SciPy's turn."""

import itertools
from functools import partial

import mxnet as mx
import numpy as np
import scipy.sparse
from mxnet import autograd, gluon, nd
from worker import Work, serve

ROWS, COLUMNS, VALUES_IN_A_ROW = 4096, 100_000, 100
WORDS, WIDTH = 1000, 64


def random_matrix(seed: int) -> scipy.sparse.csr_matrix:
    random, count = np.random.RandomState(seed), ROWS * VALUES_IN_A_ROW
    places = np.repeat(np.arange(ROWS), VALUES_IN_A_ROW), random.randint(0, COLUMNS, count)
    return scipy.sparse.csr_matrix((random.rand(count), places), (ROWS, COLUMNS), np.float32)


def product(width: int, transposed: bool, in_scipy: bool, stype: str | None = None) -> Work:
    matrix = random_matrix(0)
    other = np.random.rand(ROWS if transposed else COLUMNS, width).astype(np.float32)
    if in_scipy:
        left = matrix.T if transposed else matrix
        return lambda: left @ other
    lhs, rhs = nd.array(matrix), nd.array(other)
    return lambda: nd.dot(lhs, rhs, transposed, forward_stype=stype).wait_to_read()


def addition(in_scipy: bool) -> Work:
    first, second = (random_matrix(k) if in_scipy else nd.array(random_matrix(k)) for k in (0, 1))
    return (lambda: first + second) if in_scipy else lambda: (first + second).wait_to_read()


def embedding_step(rows: int, used: int) -> Work:
    table = gluon.nn.Embedding(rows, WIDTH, sparse_grad=True)
    table.initialize(mx.init.One())
    options = {"learning_rate": 1e-5, "momentum": 0.9}
    trainer = gluon.Trainer(table.collect_params(), "sgd", options)
    # Enough batches that their rows do not stay in the processor's caches.
    batches = itertools.cycle(nd.array(np.random.randint(0, used, (500, WORDS)), dtype="int32"))

    def step() -> None:
        with autograd.record():
            output = table(next(batches))
        output.backward()
        trainer.step(1)
        nd.waitall()

    return step


if __name__ == "__main__":
    sizes = (1, 1), (10, 1), (10, 10)
    work = {f"embedding {a} {b}": partial(embedding_step, a * 10**6, b * 10**6) for a, b in sizes}
    for prefix, in_scipy in (("", False), ("scipy ", True)):
        work[f"{prefix}add"] = partial(addition, in_scipy)
        work[f"{prefix}dense"] = partial(product, 1, True, in_scipy, "default")
        for width, transposed in itertools.product((1, 16, 128), (False, True)):
            name = f"{prefix}dot {width}{' transposed' * transposed}"
            work[name] = partial(product, width, transposed, in_scipy)
    serve(mx.__version__, work, nd.waitall)
