"""python -m gen.embed SRC_FOLDER OUTPUT.c: puts the CUDA kernels' text into the library."""

from __future__ import annotations

import hashlib
import re
import sys
from pathlib import Path

from .syntax import c_string

PRELUDE = "kernels/cuda/device.cuh"
INCLUDE = re.compile(r'^#include (["<])(.+?)[">]', re.MULTILINE)


def gather(root: Path, name: str, texts: dict[str, str]) -> dict[str, str]:
    """Adds the file and all that it includes. The system's headers are empty."""
    if name not in texts:
        texts[name] = (root / name).read_text(encoding="utf-8")
        for bracket, included in INCLUDE.findall(texts[name]):
            if bracket == "<":
                texts[included] = ""
            else:
                gather(root, included, texts)
    return texts


def embed(root: Path, output: Path) -> None:
    texts: dict[str, str] = {}
    digests = {}
    for path in sorted(root.glob("kernels/cuda/*.cu")):
        name = path.relative_to(root).as_posix()
        reached = gather(root, name, gather(root, PRELUDE, {}))
        digests[name] = hashlib.sha256(repr(reached).encode()).hexdigest()
        texts |= reached
    lines = ["// Generated from src/. Do not edit.", '#include "kernels/cuda/sources.h"', ""]
    lines.append("const mx_cuda_source mx_cuda_sources[] = {")
    lines += [
        f'  {{"{k}", {c_string(text)}, "{digests.get(k, "")}"}},' for k, text in texts.items()
    ]
    lines += ["};", f"const int mx_cuda_source_count = {len(texts)};", ""]
    output.write_text("\n".join(lines), encoding="utf-8")
    sources = [str(root / name).replace(" ", "\\ ") for name, text in texts.items() if text]
    output.with_suffix(".d").write_text(f"{output}: {' '.join(sources)}\n", encoding="utf-8")


if __name__ == "__main__":
    embed(Path(sys.argv[1]), Path(sys.argv[2]))
