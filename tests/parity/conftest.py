"""Compares this library with the MXNet 1.9.1 wheel. `make parity` installs it and runs these."""

import os

os.environ.setdefault("MXNET_POISON_MEMORY", "1")

import pytest
from oracle import Oracle


@pytest.fixture(scope="session")
def oracle():
    python = os.environ.get("MXNET_ORACLE_PYTHON")
    if not python:
        pytest.exit("set MXNET_ORACLE_PYTHON to a python that has mxnet 1.9.1, or run make parity")
    worker = Oracle(python)
    yield worker
    worker.stop()


@pytest.fixture(scope="module")
def ours(oracle):
    """This library in 1.9.1's Python, which has NumPy 1, GluonCV, pandas and Bokeh."""
    worker = Oracle(os.environ["MXNET_ORACLE_PYTHON"], ours=True)
    yield worker
    worker.stop()


def here(function, *arguments):
    return function(*arguments)


@pytest.fixture(params=["ours to theirs", "theirs to ours"])
def sides(request, oracle):
    """The library that saves, and the one that loads."""
    return (here, oracle.ask) if request.param == "ours to theirs" else (oracle.ask, here)
