"""Runs the `mxnet` command: $MXNET_COMMAND, or else the one on the path."""

import os
import resource
import shlex
import signal
import subprocess

import mxnet as mx
import numpy as np

COMMAND = os.environ.get("MXNET_COMMAND", "mxnet")
FAILURE, USAGE = 1, 2


def run(line, **options):
    options.setdefault("stdout", subprocess.PIPE)
    words = [COMMAND, *shlex.split(line)]
    return subprocess.run(words, stderr=subprocess.PIPE, text=True, check=False, **options)


def succeeds(line, **options):
    """What the command prints."""
    result = run(line, **options)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def fails(line, status, *phrases, **options):
    result = run(line, **options)
    assert result.returncode == status, result.stderr
    for phrase in phrases:
        assert phrase in result.stderr, result.stderr


def limit_file_size():
    """A `preexec_fn` under which writes fail past 1 KiB.

    No less: LLVM's OpenMP runtime would leave an empty file in /dev/shm, which kills a later
    process that gets the same id.
    """
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))


def save_checkpoint(prefix, symbol, epoch=0, **shapes):
    """Saves random weights, and returns them under their plain names."""
    argument_shapes, _, state_shapes = symbol.infer_shape(**shapes)
    kinds = {
        "arg": zip(symbol.list_arguments(), argument_shapes, strict=True),
        "aux": zip(symbol.list_auxiliary_states(), state_shapes, strict=True),
    }
    weights = {
        f"{kind}:{name}": np.random.uniform(0.1 if kind == "aux" else -1, 1, shape).astype("f4")
        for kind, variables in kinds.items()
        for name, shape in variables
        if name not in shapes and not name.endswith("label")
    }
    symbol.save(f"{prefix}-symbol.json")
    mx.nd.save(f"{prefix}-{epoch:04}.params", {n: mx.nd.array(w) for n, w in weights.items()})
    return {name[4:]: weight for name, weight in weights.items()}


def load_weights(path):
    return {name[4:]: array.asnumpy() for name, array in mx.nd.load(path).items()}


def dense(width=3):
    return mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=width, name="fc")


def convnet():
    """Takes images of shape (2, 6, 6)."""
    net = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="conv")
    net = mx.sym.relu(mx.sym.BatchNorm(net, name="norm"), name="relu")
    return mx.sym.SoftmaxOutput(mx.sym.FullyConnected(net, num_hidden=3, name="fc"), name="softmax")
