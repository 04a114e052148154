"""python -m gen SPEC_FOLDER BUILD_FOLDER"""

from __future__ import annotations

import sys
from pathlib import Path

import yaml

from . import emit_api, emit_c, emit_cases, emit_docs, emit_iterators, emit_python
from .load import load
from .model import SpecError


def generate(spec_folder: Path, build: Path) -> None:
    """Writes only the files that change, so that only those are compiled again."""
    spec = load(spec_folder / "ops")
    files = dict(emit_api.files(spec_folder / "api.yaml"))
    files |= emit_iterators.files(spec_folder / "iterators.yaml")
    for emitter in (emit_c, emit_python, emit_docs, emit_cases):
        files |= emitter.files(spec)
    for page in build.glob("docs/operators/*/*.md"):
        if page.relative_to(build).as_posix() not in files:
            page.unlink()
    for name, text in files.items():
        path = build / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        generate(Path(sys.argv[1]), Path(sys.argv[2]))
    except (SpecError, yaml.YAMLError) as error:
        sys.exit(f"error: {error}")
