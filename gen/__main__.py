"""python -m gen SPEC_FOLDER BUILD_FOLDER [LANGUAGE]

Without a language, generates the library's sources and Python's. With one, generates those that
gen/emit_LANGUAGE.py makes.
"""

from __future__ import annotations

import importlib
import sys
from pathlib import Path

import yaml

from . import (
    emit_api,
    emit_c,
    emit_cases,
    emit_iterators,
    emit_maps,
    emit_numpy,
    emit_python,
    plain,
    precision,
)
from .load import load
from .model import SpecError


def _write(files: dict[str, str], build: Path) -> None:
    """Writes only the files that change, so that only those are compiled again."""
    for name, text in files.items():
        path = build / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


def generate(spec_folder: Path, build: Path) -> None:
    spec = load(spec_folder / "ops")
    files = dict(emit_api.files(spec_folder / "api.yaml"))
    files |= emit_iterators.files(spec_folder / "iterators.yaml")
    for emitter in (emit_c, emit_python, emit_numpy, emit_maps, emit_cases):
        files |= emitter.files(spec)
    files |= precision.files(spec)
    _write(files, build)


def generate_binding(spec_folder: Path, build: Path, language: str) -> None:
    emitter = importlib.import_module(f"{__package__}.emit_{language}")
    _write(dict(emitter.files(plain.product(spec_folder))), build)


if __name__ == "__main__":
    try:
        match sys.argv[1:]:
            case [spec_folder, build]:
                generate(Path(spec_folder), Path(build))
            case [spec_folder, build, language]:
                generate_binding(Path(spec_folder), Path(build), language)
            case _:
                sys.exit(__doc__)
    except (SpecError, yaml.YAMLError) as error:
        sys.exit(f"error: {error}")
