"""python -m gen.site FOLDER

Run in the checkout, with the built package on the path. Writes FOLDER/pages and FOLDER/mkdocs.yml.
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Any

import yaml

from .. import emit_api, emit_iterators
from ..load import load
from ..model import Spec
from . import c_reference, manual, operators, python_reference


def _headers(root: Path) -> dict[str, str]:
    folder = root / "src/include"
    headers = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.h")}
    generated = dict(emit_api.files(root / "spec/api.yaml"))["gen/mxnet/c_binding_api.h"]
    headers["mxnet/c_binding_api.h"] = generated.replace(
        generated.splitlines()[0], "// The typed calls that the bindings use, from spec/api.yaml."
    )
    return dict(sorted(headers.items()))


def _navigation(root: Path, spec: Spec, pages: dict[str, str]) -> list[Any]:
    def under(folder: str) -> list[str]:
        return [name for name in pages if name.startswith(folder)]

    contents = yaml.safe_load((root / "docs/site/contents.yml").read_text())
    written = [path.relative_to(root).as_posix() for path in manual.sources(root)]
    listed = [name for names in contents.values() for name in names]
    contents["Guides"] += [name for name in written if name not in listed]
    sections = {title: [n for n in names if n in written] for title, names in contents.items()}
    families = [
        {operators.family_title(family): [{op.name: f"operators/{op.name}.md"} for op in ops]}
        for family, ops in operators.public(spec).items()
    ]
    iterators = {"iterators": under("iterators/")}
    sections["Operators"] = ["operators/index.md", *families, iterators, "operators/parts.md"]
    sections["Python API"] = [
        {Path(name).stem.removeprefix("mxnet."): name} for name in under("python/")
    ]
    sections["C API"] += under("c/")
    return [{title: items} for title, items in sections.items()]


def write(root: Path, folder: Path) -> None:
    spec = load(root / "spec/ops")
    iterators = [each.schema for each in emit_iterators.load(root / "spec/iterators.yaml")]
    pages = dict(manual.files(root))
    pages |= operators.files(spec, iterators)
    pages |= python_reference.files(spec)
    pages |= c_reference.files(_headers(root))
    pages["site.css"] = (root / "docs/site/site.css").read_text()
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in pages.items():
        path = folder / "pages" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    settings = (root / "docs/site/mkdocs.yml").read_text()
    navigation = yaml.safe_dump({"nav": _navigation(root, spec, pages)})
    (folder / "mkdocs.yml").write_text(settings + navigation)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write(Path.cwd(), Path(sys.argv[1]))
