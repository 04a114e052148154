import shutil

import pytest
from outside import CHECKOUT


@pytest.fixture
def folder(tmp_path):
    """A clean place that holds the examples and the probe."""
    shutil.copytree(CHECKOUT / "examples", tmp_path / "examples")
    shutil.copy(CHECKOUT / "tests/dist/probe.py", tmp_path)
    yield tmp_path
    shutil.rmtree(tmp_path)  # it may come to a gigabyte
