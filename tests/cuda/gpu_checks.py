"""What the GPU's tests share."""

import ctypes
import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import mxnet as mx
import numpy as np
import pytest
from spec_calls import FLOATS, Call, to_array, to_numpy
from spec_cases import assert_same_results, coarsest

GPU = mx.gpu(0)
DRIVER = ctypes.CDLL("libcuda.so.1")
SIMULATED = hasattr(DRIVER, "simulated_count")
COUNTERS = ("launches", "graph_launches", "allocations", "waits", "library_calls")

POOLED = os.environ.get("MXNET_GPU_MEM_POOL_TYPE") != "Unpooled"
HAS_CUDNN = mx.runtime.Features().is_enabled("CUDNN")

needs_cudnn = pytest.mark.skipif(not HAS_CUDNN, reason="this build has no cuDNN")
needs_pool = pytest.mark.skipif(not POOLED, reason="memory is not pooled")
needs_simulator = pytest.mark.skipif(not (SIMULATED and POOLED), reason="it counts simulated calls")
needs_two_gpus = pytest.mark.skipif(mx.context.num_gpus() < 2, reason="there is only one GPU")


@contextmanager
def counting():
    """Gives a dictionary that ends up with what the simulator was asked to do in the block."""
    counts = {name: -DRIVER.simulated_count(k) for k, name in enumerate(COUNTERS)}
    yield counts
    for k, name in enumerate(COUNTERS):
        counts[name] += DRIVER.simulated_count(k)


def compare_with_cpu(call, variables=(), apply=None):
    """Runs a spec_calls.Call on both, forward and backward. `apply` is for the GPU alone."""
    expected = call.run(variables)
    with GPU:
        actual = call.run(variables, apply)
    assert actual.dtypes == expected.dtypes
    assert_same_results(actual, expected, coarsest(call.dtypes + actual.dtypes))


def random_call(name, shapes, dtypes, **params):
    """A call on inputs from 0.5 to 2 of either sign or, for integers, from 0 to 99."""
    dtypes = [dtypes] * len(shapes) if isinstance(dtypes, str) else dtypes
    values = [
        np.random.uniform(0.5, 2, shape) * np.random.choice([-1, 1], shape)
        if dtype in FLOATS
        else np.random.randint(0, 100, shape)
        for shape, dtype in zip(shapes, dtypes, strict=True)
    ]
    exact = [to_numpy(to_array(*each)) for each in zip(values, dtypes, strict=True)]
    return Call(name, params, None, exact, dtypes, training=True)


def shifted(call):
    """An `apply` that gives the call inputs which start one element past an aligned address."""

    def shift(array):
        flat = array.reshape((-1,))
        return mx.nd.concat(flat[:1], flat, dim=0)[1:].reshape(array.shape)

    return lambda inputs: call.apply([shift(each) for each in inputs])


def on_gpu(values, dtype="float32", gpu=0):
    return mx.nd.array(np.asarray(values), dtype=dtype, ctx=mx.gpu(gpu))


def run_program(program, **environment):
    """The output of a new Python process, which must succeed."""
    done = subprocess.run(
        [sys.executable, "-c", "import mxnet as mx\n" + textwrap.dedent(program)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
