"""Runs the functions of `scenes.py`, each in a process of its own."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

PATIENCE = 100  # seconds, for what would otherwise never end


def scene(name, *arguments):
    return [sys.executable, Path(__file__).with_name("scenes.py"), name, *map(str, arguments)]


@contextlib.contextmanager
def started(command, folder, **variables):
    """In a process group of its own, which takes Ctrl-C as a terminal's job does."""
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive", **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ending(process):
    output = process.communicate(timeout=PATIENCE)[0]
    return process.returncode, output


def run(command, folder, **variables):
    with started(command, folder, **variables) as process:
        return ending(process)
