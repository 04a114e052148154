"""The tree of blocks in a `-model.json` file.

Each block is an object inside its parent's, keyed by its class in lower case followed by its
position in a depth-first walk.
"""

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base import Block


def _key(block: "Block", positions: Iterator[int]) -> str:
    return f"{type(block).__name__.lower()}{next(positions)}"


def describe(block: "Block", positions: Iterator[int] | None = None) -> dict[str, Any]:
    """Return the JSON value for `block` and all below it."""
    positions = positions or count()
    key = _key(block, positions)
    entry = {"orig_name": block.name, **block._graph_description()}
    entry["children"] = {child.name: name for name, child in block._children.items()}
    for child in block._children.values():
        entry.update(describe(child, positions))
    return {key: entry}


def hybridized_blocks(
    block: "Block", description: dict[str, Any], positions: Iterator[int] | None = None
) -> list["Block"]:
    """Check `block` against a description, and return the blocks that it marks as hybridized."""
    positions = positions or count()
    key = _key(block, positions)
    if key not in description:
        raise ValueError(f"The saved model has no '{key}' where this one has '{block.name}'")
    entry = description[key]
    found = [block] if entry.get("hybridized") else []
    for child in block._children.values():
        found += hybridized_blocks(child, entry, positions)
    return found
