"""Installs the build, moves the installed tree, and builds and runs the C examples against it."""

import os
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = CHECKOUT / "examples" / "c"


def run(*words, **options):
    """What the program prints."""
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", CHECKOUT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def needs_shared_library(program):
    return "libmxnet.so" in run("ldd", program)


def check_examples(folder):
    """The model that one example trains tells the other which ring a point is on."""
    run(folder / "train", "rings", cwd=folder)
    for ring in range(3):
        point = ["0", str(ring + 1)]
        answer = run(
            folder / "predict", "rings-symbol.json", "rings-0020.params", *point, cwd=folder
        )
        assert answer.startswith(f"class {ring},")


def test_the_command_runs(prefix):
    assert run(prefix / "bin" / "mxnet", "--version") == "libmxnet 1.9.1\n"


def test_each_header_compiles_alone(prefix):
    include = prefix / "include"
    headers = {str(path.relative_to(include)) for path in include.rglob("*.h")}
    assert headers >= {f"mxnet/c_{name}.h" for name in ["api", "predict_api", "train_api"]}
    assert "nnvm/c_api.h" in headers
    for header in headers:
        flags = ["-std=c99", "-Wall", "-Werror", "-fsyntax-only", f"-I{include}"]
        run("gcc", *flags, "-xc", "-", input=f"#include <{header}>\n")


@pytest.mark.parametrize("archive", [False, True])
def test_cmake_package(prefix, archive, tmp_path):
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLINK_ARCHIVE={archive}"]
    run("cmake", "-S", EXAMPLES, "-B", tmp_path, "-GNinja", "-DCMAKE_C_COMPILER=gcc", *settings)
    run("cmake", "--build", tmp_path)
    assert needs_shared_library(tmp_path / "train") != archive
    check_examples(tmp_path)


@pytest.mark.parametrize("archive", [False, True])
def test_pkg_config(prefix, archive, tmp_path):
    (description,) = prefix.rglob("mxnet.pc")
    environment = os.environ | {"PKG_CONFIG_PATH": str(description.parent)}
    query = ["--cflags", "--libs", *(["--static"] if archive else [])]
    flags = run("pkg-config", *query, "mxnet", env=environment)
    if archive:
        flags = flags.replace("-lmxnet", "-l:libmxnet.a")
    else:
        flags += f" -Wl,-rpath,{description.parents[1]}"
    for name in ["train", "predict"]:
        run("gcc", EXAMPLES / f"{name}.c", "-o", tmp_path / name, *flags.split(), "-lm")
    assert needs_shared_library(tmp_path / "train") != archive
    check_examples(tmp_path)
