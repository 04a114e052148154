"""The hand-written pages, which are written for a repository host, as pages of the site.

They keep their places in the tree, so their links to each other hold as they are.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .markup import code, fenced, heading, page

FENCE = re.compile(r"(^ *```.*?^ *```$)", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"(?<=\]\()(?![a-z]+:|#)[^)#\s]+")
# A repository host has no generated page to link to, so the manual gives its path.
GENERATED = re.compile(r"`build/site/([\w./]+)\.html`")
LEXERS = {".h": "c", ".pl": "perl", ".jl": "julia", ".txt": "cmake", "": "text"}


def sources(root: Path) -> list[Path]:
    return [*sorted(root.glob("*.md")), *sorted(root.glob("docs/*.md"))]


def _source_pages(root: Path, path: Path) -> Iterator[tuple[str, str]]:
    """Shows a file of the checkout that a page links to, or the files of such a folder."""
    name = path.relative_to(root).as_posix()
    blocks = [heading(1, name)]
    for file in sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]:
        blocks += [heading(2, file.name)] * path.is_dir()
        blocks.append(fenced(LEXERS.get(file.suffix, file.suffix[1:].lower()), file.read_text()))
    yield f"source/{name}.md", "---\nsearch: {exclude: true}\n---\n" + page(blocks)


def files(root: Path) -> Iterator[tuple[str, str]]:
    pages, linked = sources(root), set()

    def adapt(prose: str, folder: Path) -> str:
        def relink(link: re.Match[str]) -> str:
            target = (folder / link[0]).resolve()
            if target in pages or not target.exists():  # MkDocs reports one that is missing
                return link[0]
            linked.add(target)
            return os.path.relpath(f"{root}/source/{target.relative_to(root)}.md", folder)

        def link_generated(path: re.Match[str]) -> str:
            return f"[{code(path[1])}]({os.path.relpath(f'{root}/{path[1]}.md', folder)})"

        prose = GENERATED.sub(link_generated, LINK.sub(relink, prose))
        # In a table, a host wants a bar escaped even in code, and MkDocs would show the backslash.
        return re.sub(r"`[^`]*`", lambda span: span[0].replace("\\|", "|"), prose)

    for path in pages:
        parts = FENCE.split(path.read_text())
        parts[::2] = [adapt(prose, path.parent) for prose in parts[::2]]
        yield path.relative_to(root).as_posix(), "".join(parts)
    for path in linked:
        yield from _source_pages(root, path)
