"""MXNet 1.9.1 in a process of its own. Run as a program, this file is that process.

A request is a function and its arguments, pickled. The function's module must import under both
libraries, so the same code runs on each side.
"""

import os
import pickle
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

SECONDS_FOR_A_REQUEST = 120


class OracleError(Exception):
    """MXNet 1.9.1 raised, crashed or hung."""


class _Pickler(pickle.Pickler):
    """NumPy 1 cannot read the pickles of NumPy 2, so arrays travel as bytes."""

    def reducer_override(self, value):
        if isinstance(value, np.ndarray):
            return np.ndarray, (value.shape, value.dtype.str, bytearray(value.tobytes()))
        return NotImplemented


def _send(stream, message):
    _Pickler(stream, protocol=4).dump(message)
    stream.flush()


class Oracle:
    """With `ours`, that Python imports this checkout in place of the wheel."""

    def __init__(self, python, ours=False):
        self._python = python
        self._ours = ours
        self._process = None

    def _start(self):
        # The naive engine raises at the call that fails, and leaves nothing for the next one.
        settings = {"MXNET_ENGINE_TYPE": "NaiveEngine", "OMP_NUM_THREADS": "1"}
        # Its oneDNN paths refuse some cases, and give max pooling no gradient in prediction mode.
        settings["MXNET_MKLDNN_ENABLED"] = "0"
        settings["MXNET_USE_MKLDNN_RNN"] = "0"  # with only the first, RNN reads garbage
        self._process = subprocess.Popen(
            [self._python, "-s" if self._ours else "-I", "-B", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | settings,
        )
        # A process that cannot start must fail the tests; an OracleError would only skip them.
        try:
            version, is_wheel = pickle.load(self._process.stdout)
        except EOFError:
            version, is_wheel = None, False
        if (version, is_wheel) != ("1.9.1", not self._ours):
            self.stop()
            wanted = "this checkout" if self._ours else "the mxnet 1.9.1 wheel"
            raise RuntimeError(f"{self._python} does not import {wanted}")

    def stop(self):
        process, self._process = self._process, None
        if process:
            process.kill()
            process.communicate()

    def ask(self, function, *arguments):
        """What the function returns under 1.9.1. After a crash the next request starts afresh."""
        if not self._process:
            self._start()
        try:
            _send(self._process.stdin, (function, arguments))
            failure, result = pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError):
            failure = f"its process ended with status {self._process.wait()}"
            self.stop()
        if failure:
            raise OracleError(failure)
        return result


def _summary(error):
    lines = str(error).strip().splitlines() or [""]
    return f"{type(error).__name__}: {re.sub(r'^MXNetError: ', '', lines[-1])[:200]}"


def serve():
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the library prints must not mix with the replies
    here = Path(__file__).resolve().parent
    sys.path[:0] = [str(here), str(here.parent / "python" / "spec")]
    import mxnet as mx

    _send(replies, (mx.__version__, "_mxnet" not in sys.modules))
    while sys.stdin.buffer.peek(1):
        function, arguments = pickle.load(sys.stdin.buffer)
        signal.alarm(SECONDS_FOR_A_REQUEST)
        try:
            reply = (None, function(*arguments))
        except Exception as error:
            reply = (_summary(error), None)
        signal.alarm(0)
        _send(replies, reply)


if __name__ == "__main__":
    serve()
