"""Markdown that shows text as it was written."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable

# What Markdown or HTML could take for markup, anywhere or at the start of a block.
MARKS = re.compile(r"[\\`*{}\[\]<>&|#]|(?<![^\W_])_|_(?![^\W_])|^[-+=!?:~]|(?<=\d)\.(?= )")


def plain(words: str) -> str:
    return MARKS.sub(lambda mark: f"&#{ord(mark[0])};", " ".join(words.split()))


def code(words: str) -> str:
    return f"`{words}`" if re.fullmatch(r"[\w.]+", words) else f"<code>{plain(words)}</code>"


def text(words: str) -> str:
    """What stands between backquotes becomes code, and nothing else becomes markup."""
    return re.sub(r"&#96;(.+?)&#96;", r"<code>\1</code>", plain(words))


def comment(words: str) -> str:
    """Text from the sources, in which the path of a page of the manual becomes a link."""
    return re.sub(r"\bdocs/\w+\.md\b", r"[\g<0>](../\g<0>)", text(words))


def fenced(language: str, source: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}{language}\n{source.strip()}\n{fence}"


def heading(level: int, title: str, anchor: str = "", searched: bool = True) -> str:
    options = [f'id="{anchor}"'] * bool(anchor) + ["data-search-exclude"] * (not searched)
    return f"{'#' * level} {plain(title)}" + (f" {{ {' '.join(options)} }}" if options else "")


def table(titles: list[str], rows: Iterable[Iterable[str]]) -> str:
    """Empty if there are no rows."""
    lines = [f"| {' | '.join(row)} |" for row in rows]
    head = [f"| {' | '.join(titles)} |", "|---" * len(titles) + "|"]
    return "\n".join(head + lines) if lines else ""


def tab(title: str, content: str) -> str:
    return f'=== "{title}"\n\n{textwrap.indent(content, "    ")}'


def page(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
