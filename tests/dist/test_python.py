"""The wheel on other Pythons and beside other packages, and pip's builds from source."""

import os
import shutil
from pathlib import Path

import pytest
from outside import (
    CHECKOUT,
    ON_OLDEST_GLIBC,
    PACKAGING,
    SYSTEM_PYTHON,
    check_python_package,
    install,
    package,
    run,
    run_outside,
)

NEIGHBOURS = Path(os.environ["NEIGHBOURS"])
SUM_OVER_WORKERS = """
import mxnet as mx
store, total = mx.kv.create("dist_sync"), mx.nd.zeros(1)
store.init(0, total)
store.pushpull(0, mx.nd.ones(1) * (store.rank + 1), out=total)
print(total.asscalar())
"""


def test_on_the_newest_python_with_numpy_2_and_on_the_oldest_glibc(folder):
    python = install(folder, PACKAGING / "bin/python", package("*.whl"), "numpy==2.*", "tqdm")
    check_python_package(folder, python)
    version = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert run_outside(folder, *ON_OLDEST_GLIBC, python, "-c", version) == "glibc 2.28\n"
    run_outside(folder, *ON_OLDEST_GLIBC, python, "probe.py", "mxnet")


def test_beside_pips_torch_and_cv2(folder):
    python = install(folder, NEIGHBOURS / "bin/python", package("*.whl"), inherit=True)
    for order in ["mxnet torch cv2", "mxnet cv2 torch", "torch cv2 mxnet", "cv2 torch mxnet"]:
        run_outside(folder, python, "probe.py", *order.split())


def test_beside_condas_torch_and_numpy_on_mkl(folder):
    environment = Path(os.environ["PYTORCH"])
    assert "mkl" in (environment / "lib/libblas.so.3").resolve().name
    python = install(folder, environment / "bin/python", package("*.whl"), inherit=True)
    for order in ["mxnet numpy torch", "numpy torch mxnet"]:
        run_outside(folder, python, "probe.py", *order.split())


def test_mpi_is_found_once_pip_has_installed_it(folder):
    python = install(folder, SYSTEM_PYTHON, package("*.whl"), "mpich==5.*")
    command = ["mxnet", "launch", "-n", "2", "python", "-c", SUM_OVER_WORKERS]
    assert run_outside(folder, *command, PATH=f"{python.parent}:/usr/bin").split() == ["3.0"] * 2


@pytest.mark.parametrize("source", ["git", "sdist"])
def test_pip_builds_it(folder, source):
    """The clone has the last commit, without any changes since."""
    run("git", "clone", "--quiet", CHECKOUT, folder / "clone")
    requirement = f"git+file://{folder}/clone" if source == "git" else package("mxnet_c-*.tar.gz")
    python = install(folder, SYSTEM_PYTHON, "--no-cache-dir", requirement, "tqdm")
    shutil.rmtree(folder / "clone")
    check_python_package(folder, python)
