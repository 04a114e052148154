"""Stores through which several contexts sum their gradients and share their weights."""

from .base import KVStoreBase, create
from .kvstore import KVStore

__all__ = ["KVStore", "KVStoreBase", "create"]
