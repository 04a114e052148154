"""The wheel in one fresh environment: all that `make test-wheel` runs."""

import os

from outside import (
    CHECKOUT,
    HIDDEN,
    SYSTEM_PYTHON,
    check_licences,
    check_native_files,
    check_python_package,
    install,
    package,
    run,
    run_outside,
)


def test_the_checkout_and_the_environment_are_hidden(tmp_path):
    assert all(map(os.listdir, HIDDEN))
    assert run_outside(tmp_path, "find", *HIDDEN, "-mindepth", "1") == ""


def test_on_the_system_python_with_numpy_1(folder):
    wheel = package("mxnet_c-*-cp311-abi3-manylinux_2_28_x86_64.whl")
    python = install(folder, SYSTEM_PYTHON, wheel, "numpy==1.26.*", "tqdm")
    check_python_package(folder, python)

    info = run_outside(folder, python.with_name("mxnet"), "info")
    assert info == run(CHECKOUT / "build/bin/mxnet", "info", env={"OMP_NUM_THREADS": "2"})
    verbose = run_outside(folder, python, "probe.py", "mxnet", ONEDNN_VERBOSE="1")
    assert ",exec,cpu,convolution," in verbose

    (native,) = folder.glob("venv/lib/*/site-packages/_mxnet")
    check_native_files(native)
    check_licences(native / "share/licenses/mxnet")
