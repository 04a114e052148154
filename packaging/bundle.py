"""Usage: bundle.py ENVIRONMENT PREFIX

Makes the programs and libraries in PREFIX self-contained: copies in what they need from the conda
environment, with its licences.

The copies and all their symbols get new names. A process often has its own libstdc++, OpenMP
runtime or BLAS, of another version, and the loader would otherwise mix the two. (auditwheel renames
only files, and never bundles libstdc++.)
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

SYMBOL_PREFIX = "mxnet_"
# conda's libgomp.so.1 is LLVM's runtime, which aborts if it meets Intel's or its own twin.
SUBSTITUTES = {"libgomp.so.1": "libgomp.so"}
COMPILED_IN = ["include/dlpack/dlpack.h"]


def run(*words: str | Path) -> list[str]:
    """The lines that a program prints."""
    return subprocess.check_output(words, text=True).splitlines()


def dependencies(file: Path, environment: Path) -> dict[str, Path]:
    """The environment's libraries that `file` links, by the name that it asks for."""
    names = run("patchelf", "--print-needed", file)
    paths = {name: environment / "lib" / SUBSTITUTES.get(name, name) for name in names}
    return {name: path.resolve() for name, path in paths.items() if path.exists()}


def bundled_name(library: Path) -> str:
    """libmxnet-dnnl.so for libdnnl.so.3.13."""
    (soname,) = run("patchelf", "--print-soname", library)
    return f"libmxnet-{soname.removeprefix('lib').partition('.so')[0]}.so"


def write_renaming(table: Path, libraries: Iterable[Path]) -> None:
    """A line with the old and the new name of each symbol that the libraries export."""
    rows = map(str.split, run("nm", "--dynamic", "--defined-only", "--print-file-name", *libraries))
    names = {name.partition("@")[0] for *_, kind, name in rows if kind != "A"}  # A: a version
    table.write_text("".join(f"{name} {SYMBOL_PREFIX}{name}\n" for name in sorted(names)))


def bundle_libraries(environment: Path, prefix: Path) -> list[Path]:
    """Returns the environment's files that were copied."""
    folder = prefix / "lib"
    files = [*prefix.glob("bin/*"), *folder.glob("*.so")]
    called_directly = dependencies(folder / "libmxnet.so", environment).values()
    copies: dict[Path, Path] = {}
    for file in files:  # which grows
        edits = []
        for name, library in dependencies(file, environment).items():
            if library not in copies:
                copies[library] = folder / bundled_name(library)
                run("strip", "--strip-unneeded", "-o", copies[library], library)
                files.append(copies[library])
            edits += ["--replace-needed", name, copies[library].name]
        if file.parent == folder:
            edits += ["--set-soname", file.name]
        run("patchelf", *edits, file)

    # libmxnet.a calls the same libraries as libmxnet.so. Its user's compiler supplies libgcc.
    renaming = prefix.with_name("renamed_symbols")
    write_renaming(renaming, called_directly)
    run("objcopy", f"--redefine-syms={renaming}", folder / "libmxnet.a")
    write_renaming(renaming, copies)
    for file in files:
        run("patchelf", "--rename-dynamic-symbols", renaming, file)
        search = "$ORIGIN" if file.parent == folder else "$ORIGIN/../lib"
        run("patchelf", "--force-rpath", "--set-rpath", search, file)
    return list(copies)


def licence_files(package: dict[str, Any], environment: Path) -> dict[Path, Path]:
    """A conda package's licences, by relative name. Some are installed; most stay in the cache."""
    unpacked = Path(package["extracted_package_dir"])
    if not unpacked.is_dir():
        sys.exit(
            f"The licence of {package['name']} was in {unpacked}, which is gone. "
            f"Remove {environment}, so that it is installed again."
        )
    cached = unpacked / "info/licenses"
    installed = [Path(name) for name in package["files"] if name.startswith("share/licenses/")]
    files = {path.relative_to(cached): path for path in cached.rglob("*") if path.is_file()}
    return files | {Path(path.name): environment / path for path in installed}


def copy_licences(environment: Path, files: list[Path], folder: Path) -> None:
    """Gives each conda package that owns one of `files` a folder of its licences."""
    wanted = {str(file.relative_to(environment)) for file in files}
    records = [json.loads(path.read_bytes()) for path in environment.glob("conda-meta/*.json")]
    packages = {record["name"]: record for record in records}
    owners = {name: each for name, each in packages.items() if not wanted.isdisjoint(each["files"])}
    # GCC's runtimes carry only their exception to the GNU licences, whose texts binutils has.
    for name, package in (owners | {"GNU": packages["binutils_impl_linux-64"]}).items():
        if not (licences := licence_files(package, environment)):
            sys.exit(f"The conda package {name} has no licence file.")
        for relative, source in licences.items():
            (folder / name / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name / relative)
    rows = ["{name} {version} ({build}): {license}\n".format(**each) for each in owners.values()]
    heading = "These conda-forge packages are bundled, with their files and symbols renamed.\n\n"
    (folder / "BUNDLED").write_text(heading + "".join(sorted(rows)))


if __name__ == "__main__":
    environment, prefix = (Path(word).resolve() for word in sys.argv[1:])
    bundled = bundle_libraries(environment, prefix) + [environment / name for name in COMPILED_IN]
    copy_licences(environment, bundled, prefix / "share/licenses/mxnet")
