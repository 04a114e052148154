"""Each package that is not Python's installs in a clean place, and runs its example."""

import gzip
import os
import shutil
from pathlib import Path

import pytest
from outside import (
    CHECKOUT,
    DIST,
    accuracy,
    check_licences,
    check_native_files,
    package,
    run,
    run_outside,
)


def unpack(folder, pattern):
    """The one folder that the archive holds."""
    target = folder / "packages" / pattern.partition("-")[0]
    shutil.unpack_archive(package(pattern), target, filter="data")
    (top,) = target.iterdir()
    return top


@pytest.fixture
def prefix(folder):
    return unpack(folder, "libmxnet-*.tar.gz")


@pytest.fixture
def lenet(folder):
    """The arguments with which each language's LeNet trains for one epoch."""
    for packed in Path(os.environ["FASHION_MNIST"]).glob("*.gz"):
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    return [folder, "lenet", "1"]


def test_every_file_has_its_checksum():
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=DIST).splitlines()
    assert sorted(checked) == sorted(f"{n}: OK" for n in os.listdir(DIST) if n != "SHA256SUMS")


def test_c_archive_is_portable_and_has_its_licences(folder, prefix):
    check_native_files(prefix)
    check_licences(prefix / "share/licenses/mxnet")
    assert "MKLDNN OPENCV" in run_outside(folder, prefix / "bin/mxnet", "info")


def check_c_examples(folder, programs, archive):
    assert ("libmxnet.so" in run_outside(folder, "ldd", programs / "train")) != archive
    run_outside(folder, programs / "train", "rings")
    model = ["rings-symbol.json", "rings-0020.params"]
    assert run_outside(folder, programs / "predict", *model, "0", "2").startswith("class 1,")


@pytest.mark.parametrize("archive", [False, True])
def test_cmake_project(folder, prefix, archive):
    cmake = os.environ["PACKAGING"] + "/bin/cmake"
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLINK_ARCHIVE={archive}"]
    run_outside(folder, cmake, "-S", "examples/c", "-B", "build", *settings)
    run_outside(folder, cmake, "--build", "build")
    check_c_examples(folder, folder / "build", archive)


@pytest.mark.parametrize("archive", [False, True])
def test_pkg_config(folder, prefix, archive):
    query = ["pkg-config", "--cflags", "--libs", *(["--static"] if archive else []), "mxnet"]
    flags = run_outside(folder, *query, PKG_CONFIG_PATH=prefix / "lib/pkgconfig").split()
    if archive:
        flags[flags.index("-lmxnet")] = "-l:libmxnet.a"
    else:
        flags.append(f"-Wl,-rpath,{prefix}/lib")
    for name in ["train", "predict"]:
        run_outside(folder, "cc", f"examples/c/{name}.c", "-o", name, *flags, "-lm")
    check_c_examples(folder, folder, archive)


def test_static_command(folder):
    command = shutil.copy(package("mxnet-*-x86_64"), folder / "mxnet")
    assert "no dynamic section" in run("readelf", "--dynamic", command)
    python = "from mxnet import *; sym.relu(sym.var('data')).save('relu-symbol.json')"
    run("python", "-c", python, cwd=folder)
    (folder / "in.csv").write_text("-1,2\n")
    run_outside(folder, command, "predict", "relu-symbol.json", "--input=in.csv", "--output=o.csv")
    assert (folder / "o.csv").read_text() == "0,2\n"
    licences = {path.name for path in unpack(folder, "mxnet-*-licenses.tar.gz").iterdir()}
    assert licences > {"LICENSE", "libc6-dev", "libjansson-dev", "libopenblas-openmp-dev"}


def test_jar(folder, lenet):
    jar = shutil.copy(package("*.jar"), folder)
    shutil.unpack_archive(jar, folder / "unpacked", "zip")
    check_native_files(folder / "unpacked")
    check_licences(folder / "unpacked/META-INF/licenses")

    java = Path(os.environ["JDK"], "bin/java")
    scala = (CHECKOUT / "build/scala/spark-home/jars").resolve().glob("scala-*.jar")
    command = [java, "-cp", ":".join(map(str, [".", jar, *scala]))]
    run_outside(
        folder, *command, "scala.tools.nsc.Main", "-usejavacp", "examples/scala/lenet.scala"
    )
    assert accuracy(run_outside(folder, *command, "lenet", *lenet)) > 80


def test_perl(folder, prefix, lenet):
    source = unpack(folder, "AI-MXNet-*.tar.gz")
    assert (source / "LICENSE").is_file()
    variables = {"LIBMXNET_PREFIX": prefix, "PERL5LIB": f"{folder}/lib/perl5:{os.environ['PDL']}"}
    run_outside(source, "perl", "Makefile.PL", f"INSTALL_BASE={folder}", **variables)
    run_outside(source, "make", "install", **variables)
    shutil.rmtree(source)
    assert accuracy(run_outside(folder, "perl", "examples/perl/lenet.pl", *lenet, **variables)) > 80


def test_r(folder, prefix, lenet):
    source = shutil.copy(package("mxnet_[0-9]*.tar.gz"), folder)
    variables = {"PATH": f"{os.environ['R_ENVIRONMENT']}/bin:/usr/bin", "R_LIBS": folder}
    run_outside(folder, "R", "CMD", "INSTALL", source, LIBMXNET_PREFIX=prefix, **variables)
    assert accuracy(run_outside(folder, "Rscript", "examples/r/lenet.R", *lenet, **variables)) > 80


def test_julia(folder, prefix, lenet):
    source = unpack(folder, "MXNet.jl-*.tar.gz")
    assert (source / "LICENSE").is_file()
    # An empty registry keeps Pkg off the network.
    shutil.copytree(CHECKOUT / "build/julia/depot/registries", folder / "depot/registries")
    julia = [Path(os.environ["JULIA_ENVIRONMENT"], "bin/julia"), "--project=project"]
    variables = {"JULIA_DEPOT_PATH": f"{folder}/depot:", "JULIA_PKG_OFFLINE": "true"}
    install = """using Pkg
        Pkg.develop([PackageSpec(; path) for path in [joinpath(Sys.STDLIB, "Statistics"), ARGS[1]]])
        Pkg.build("MXNet")"""
    run_outside(folder, *julia, "-e", install, source, LIBMXNET_PREFIX=prefix, **variables)
    printed = run_outside(folder, *julia, "examples/julia/lenet.jl", *lenet, **variables)
    assert accuracy(printed) > 80
