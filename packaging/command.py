"""The wheel's `mxnet` script, which becomes the real command."""

import os
import signal
import sys


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", "mxnet"), ["mxnet", *sys.argv[1:]])
