"""Starts MPI jobs for the tests."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import mxnet as mx
import pytest

HERE = Path(__file__).parent
needs_mpi = pytest.mark.skipif(
    not mx.runtime.Features().is_enabled("DIST_KVSTORE"), reason="this build has no MPI"
)


def run(*command, **variables):
    """Gives the exit status and all the output. A job that hangs is killed, and fails the test."""
    environment = os.environ | {"MXNET_KVSTORE_TIMEOUT": "60"} | variables
    with subprocess.Popen(
        list(map(str, command)),
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    ) as job:
        try:
            output = job.communicate(timeout=200)[0]
        except subprocess.TimeoutExpired:
            os.killpg(job.pid, signal.SIGTERM)
            pytest.fail(f"the job hung:\n{job.communicate()[0]}")
    return job.returncode, output


def program(name, *arguments):
    return [sys.executable, HERE / f"{name}.py", *arguments]


def succeed(*command, **variables):
    status, output = run(*command, **variables)
    assert status == 0, output
    return output


def workers(count):
    return ["mpiexec", "-n", count]
