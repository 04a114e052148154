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


def match(
    block: "Block", description: dict[str, Any], positions: Iterator[int] | None = None
) -> list[tuple["Block", dict[str, Any]]]:
    """Check `block` against a description, and pair it and all below it with their entries."""
    positions = positions or count()
    key = _key(block, positions)
    if key not in description:
        raise ValueError(f"The saved model has no '{key}' where this one has '{block.name}'")
    entry = description[key]
    pairs = [(block, entry)]
    for child in block._children.values():
        pairs += match(child, entry, positions)
    return pairs


def restore_keys(pairs: list[tuple["Block", dict[str, Any]]]) -> None:
    """Give children their saved keys, which name their parameters in the file.

    A block may make those keys of its children's automatic names, which differ between builds.
    """
    saved_names = {id(block): entry.get("orig_name") for block, entry in pairs}
    for block, entry in pairs:
        children = list(block._children.values())
        keys = [entry.get("children", {}).get(saved_names[id(child)]) for child in children]
        if None not in keys and len(set(keys)) == len(children):
            block._children.clear()
            block._children.update(zip(keys, children, strict=True))
