"""Runs programs as on a user's machine, without the checkout or its conda environment."""

import os
import re
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
DIST = CHECKOUT / "build/dist"
SYSTEM_PYTHON = Path("/usr/bin/python3")
PACKAGING = Path(os.environ["PACKAGING"])
HIDDEN = [CHECKOUT, Path(os.environ["ENVIRONMENT"])]
OLDEST_GLIBC = (CHECKOUT / "build/portable/sysroot/lib64").resolve()
# What a program needs in front to run on that C library, and not the system's.
ON_OLDEST_GLIBC = [OLDEST_GLIBC / "ld-2.28.so", "--library-path", f"{OLDEST_GLIBC}:{PACKAGING}/lib"]
GLIBC = [
    "libc.so.6",
    "libm.so.6",
    "libdl.so.2",
    "librt.so.1",
    "libpthread.so.0",
    "ld-linux-x86-64.so.2",
]


def package(pattern):
    (found,) = DIST.glob(pattern)
    return found


def run(*words, **options):
    """What the program prints."""
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def run_outside(folder, *words, **variables):
    """Runs in `folder`, in a mount namespace, with no variables but these and a plain PATH."""
    mounts = [word for path in HIDDEN for word in ("--tmpfs", path)]
    plain = {"PATH": "/usr/bin:/bin", "HOME": folder, "LC_ALL": "C.UTF-8"}
    plain |= {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}  # the machine may be busy
    sandbox = [PACKAGING / "bin/bwrap", "--dev-bind", "/", "/", *mounts, "--die-with-parent"]
    return run(*sandbox, *words, cwd=folder, env=plain | variables)


def install(folder, python, *requirements, inherit=False):
    """A fresh virtual environment's Python. pip runs with no conda environment active."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    folders = map(Path, os.get_exec_path())
    visible = [str(path) for path in folders if not any(map(path.is_relative_to, HIDDEN))]
    options = {"cwd": folder, "env": variables | {"PATH": os.pathsep.join(visible)}}
    flags = ["--system-site-packages"] if inherit else []
    run(python, "-m", "venv", "--without-pip", *flags, "venv", **options)
    pip = [PACKAGING / "bin/python", "-m", "pip", "--python", "venv"]
    run(*pip, "install", *requirements, **options)
    return folder / "venv/bin/python"


def check_python_package(folder, python):
    """The installed mxnet trains the demo network, passes the probe, and has its command."""
    short_run = ["--data", os.environ["FASHION_MNIST"], "--epochs", "1", "--images", "6400"]
    printed = run_outside(folder, python, "examples/fashion_mnist.py", *short_run, "--output", ".")
    assert accuracy(printed) > 70
    run_outside(folder, python, "probe.py", "mxnet")
    predict = ["predict", "lenet", "--shape=1,1,28,28", "--input=picture.jpg", "--output=out.csv"]
    run_outside(folder, python.with_name("mxnet"), *predict)
    assert len((folder / "out.csv").read_text().split(",")) == 10


def accuracy(printed):
    return float(re.search(r"^Test accuracy: ([\d.]+)%$", printed, re.MULTILINE)[1])


def check_native_files(folder):
    """No ELF file under `folder` needs more of the system than glibc 2.28."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert len(binaries) > 10
    for path in binaries:
        headers = run("readelf", "--dynamic", "--version-info", "--wide", path)
        assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", headers)), default=0) <= 28, path
        needed = set(re.findall(r"Shared library: \[(.*)\]", headers))
        assert needed <= {*(each.name for each in binaries), *GLIBC}, path
        for search in re.findall(r"Library r\w*path: \[(.*)\]", headers):
            assert all(entry.startswith("$ORIGIN") for entry in search.split(":")), path


def check_licences(folder):
    assert "Apache License" in (folder / "LICENSE").read_text()
    names = re.findall(r"^(\S+) \S+ \(", (folder / "BUNDLED").read_text(), re.MULTILINE)
    assert {"onednn", "libopenblas", "libopencv", "libjpeg-turbo", "jansson", "libgomp"} < {*names}
    assert all(any((folder / name).iterdir()) for name in [*names, "GNU"])
