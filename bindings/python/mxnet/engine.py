"""Hints for MXNet's engine. Operators here run as they are called, so the hints change nothing."""

from collections.abc import Iterator
from contextlib import contextmanager

from ._scope import Current

_bulk_size = Current(int)


def set_bulk_size(size: int) -> int:
    """Sets how many operators may be grouped into one task, and returns the previous number."""
    previous, _bulk_size.value = _bulk_size.value, size
    return previous


@contextmanager
def bulk(size: int) -> Iterator[None]:
    """Sets the bulk size inside a `with` block."""
    previous = set_bulk_size(size)
    try:
        yield
    finally:
        set_bulk_size(previous)
