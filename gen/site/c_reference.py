"""A page for each public header. A comment documents the declarations that follow it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .markup import comment, fenced, heading, page

# What only a compiler needs: guards, includes and the parts for C++.
SCAFFOLD = re.compile(
    r"^#ifdef __cplusplus\n.*?^#endif\n|^#(pragma|include|ifndef|endif|define \w+$)[^\n]*\n",
    re.MULTILINE | re.DOTALL,
)
# Lines of comment, and then the lines up to the next comment or gap.
GROUP = re.compile(r"((?:^//.*\n)*)((?:^(?!//).+\n)*)", re.MULTILINE)
# How a comment that stands alone begins, if it starts a section.
TITLE = re.compile(r"// ---- (?P<marked>[^:,\n]+)|// (?P<short>[\w ]{1,30})(?=[.\n])")
FUNCTION = re.compile(r"^(?!typedef|#)\w[\w *]*?(\w+)\(", re.MULTILINE)


def _paragraphs(lines: str) -> list[str]:
    return [comment(part) for part in re.sub(r"(?m)^// ?(---- )?", "", lines).split("\n\n")]


def _blocks(name: str, header: str) -> Iterator[str]:
    about, _, rest = header.partition("\n#")
    yield from (heading(1, name), *_paragraphs(about))
    level = 2
    for lines, source in GROUP.findall(SCAFFOLD.sub("", "#" + rest)):
        if functions := FUNCTION.findall(source):
            yield heading(level, ", ".join(functions), functions[0])
        elif not source and (title := TITLE.match(lines)):
            yield heading(2, title["marked"] or title["short"])
            lines, level = ("" if title[0] == lines.strip() else lines), 3
        yield from _paragraphs(lines)
        yield fenced("c", source) if source else ""


def files(headers: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Takes the text of each header, by the name under which it is included."""
    for name, header in headers.items():
        yield f"c/{name.removesuffix('.h').replace('/', '_')}.md", page(_blocks(name, header))
