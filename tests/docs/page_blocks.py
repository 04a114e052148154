"""The fenced examples of a page. docs/site.md says which of them run, and how."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from gen.site import manual

ROOT = Path(__file__).resolve().parents[2]
PAGES = manual.sources(ROOT)
FENCE = re.compile(r"^ *```(\w+)[^\n]*\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    language: str
    line: int  # that of its opening fence
    source: str

    @property
    def is_marked(self):
        return bool(re.match(r"(#|//) Needs ", self.source))

    @property
    def file_name(self):
        found = re.match(r"(?:#|//) ([\w/]+\.\w+)\n", self.source)
        return found and found[1]

    @property
    def builds(self):
        """Whether it builds or installs the product, as other tests do."""
        return self.language == "sh" and bool(re.search(r"\b(make|pip)\s", self.source))


def blocks_of(page, *languages):
    text = page.read_text()
    return [
        Block(found[1], text.count("\n", 0, found.start()) + 1, textwrap.dedent(found[2]))
        for found in FENCE.finditer(text)
        if not languages or found[1] in languages
    ]


def pages_with(*languages):
    return [page for page in PAGES if any(not b.is_marked for b in blocks_of(page, *languages))]
