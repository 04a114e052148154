"""Arrays or symbols in nested lists, as control flow takes and gives them."""

from collections.abc import Iterator
from typing import Any


def leaves(nested: Any, kind: type, role: str) -> list[Any]:
    """The items in order. A symbol of several outputs counts as a list of them."""
    if isinstance(nested, list | tuple):
        return [leaf for each in nested for leaf in leaves(each, kind, role)]
    if not isinstance(nested, kind):
        raise TypeError(f"{role} must be {kind.__name__}s or lists of them, not {type(nested)}")
    return list(nested) if _is_group(nested) else [nested]  # type: ignore[call-overload]


def _is_group(item: Any) -> bool:
    return hasattr(item, "list_outputs") and len(item) != 1


def shaped_like(pattern: Any, items: Iterator[Any]) -> Any:
    """Takes the next items, and nests them in lists as `pattern` is."""
    if isinstance(pattern, list | tuple) or _is_group(pattern):
        return [shaped_like(each, items) for each in pattern]
    return next(items)
