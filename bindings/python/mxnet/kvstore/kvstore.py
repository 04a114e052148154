"""The library's own stores."""

import weakref
from collections.abc import Callable, Mapping
from typing import Any

from _mxnet import _capi

from ..base import _as_list, _error_for
from ..ndarray import NDArray
from ..optimizer import Optimizer, Updater
from .base import FilePath, Keys, KVStoreBase, Values, _check_capability


def _pairs(key: Keys, value: Values) -> tuple[list[Any], list[NDArray]]:
    """Flatten to a key for each array."""
    if not isinstance(key, list | tuple):
        arrays = list(_as_list(value))
        return [key] * len(arrays), arrays
    if not isinstance(value, list | tuple) or len(key) != len(value):
        raise AssertionError(f"{len(key)} keys need a list of as many values")
    groups = [_as_list(each) for each in value]
    keys = [each for each, group in zip(key, groups, strict=True) for _ in group]
    return keys, [array for group in groups for array in group]


class KVStore(KVStoreBase):
    """Arrays under keys, which are all integers or all strings. `create` makes one.

    Each call takes a key with an array or a list of them, or a list of keys with a list of those.
    """

    def __init__(self, handle: object) -> None:
        self._handle = handle
        self._updater: Any = None

    def init(self, key: Keys, value: Values) -> None:
        """Store a copy of `value` under the new `key`, which keeps that shape from then on."""
        _capi.kvstore_init(self._handle, *_pairs(key, value))

    def push(self, key: Keys, value: Values, priority: int = 0) -> None:
        """Sum the arrays of `key`. The sum goes to the optimizer, or without one is stored."""
        _capi.kvstore_pushpull(self._handle, *_pairs(key, value), (), ())

    def pull(
        self, key: Keys, out: Values = None, priority: int = 0, ignore_sparse: bool = True
    ) -> None:
        """Copy the array under `key` into `out`. `ignore_sparse` concerns only sparse arrays."""
        if out is None:
            raise AssertionError("pull needs out, the arrays to copy into")
        _capi.kvstore_pushpull(self._handle, (), (), *_pairs(key, out))

    def pushpull(self, key: Keys, value: Values, out: Values = None, priority: int = 0) -> None:
        """`push` and then `pull` into `out`, which is `value` by default."""
        pushed = _pairs(key, value)
        pulled = pushed if out is None else _pairs(key, out)
        _capi.kvstore_pushpull(self._handle, *pushed, *pulled)

    def broadcast(self, key: Keys, value: Values, out: Values, priority: int = 0) -> None:
        """`init` and then `pull` into `out`."""
        _capi.kvstore_broadcast(self._handle, *_pairs(key, value), *_pairs(key, out))

    def row_sparse_pull(
        self, key: Keys, out: Values = None, priority: int = 0, row_ids: Values = None
    ) -> None:
        """Raise NotImplementedError: sparse storage is not supported."""
        raise _error_for(
            "NotImplementedError: row_sparse_pull needs sparse storage, which is not supported"
        )

    def set_gradient_compression(self, compression_params: Mapping[str, Any]) -> None:
        """Raise NotImplementedError for any 'type' of compression but 'none'."""
        settings = [str(part) for pair in compression_params.items() for part in pair]
        _capi.kvstore_set_compression(self._handle, settings)

    def is_capable(self, capability: str) -> bool:
        _check_capability(capability)
        return True

    def set_optimizer(self, optimizer: Optimizer) -> None:
        self._set_updater(Updater(optimizer))

    def _set_updater(self, updater: Callable[[Any, NDArray, NDArray], object]) -> None:
        """Have each push call `updater(key, sum, stored)`, which changes `stored` in place."""
        self._updater = updater
        # The collector cannot see a cycle through the library, so that holds no strong reference.
        store = weakref.proxy(self)
        _capi.kvstore_set_updater(self._handle, lambda *arguments: store._updater(*arguments))

    def _optimizer_updater(self) -> Updater:
        if not isinstance(self._updater, Updater):
            raise AssertionError("the store has no optimizer states: call set_optimizer first")
        return self._updater

    def save_optimizer_states(self, fname: FilePath, dump_optimizer: bool = False) -> None:
        self._optimizer_updater()._save(fname, dump_optimizer)

    def load_optimizer_states(self, fname: FilePath) -> None:
        self._optimizer_updater()._load(fname)

    @property
    def type(self) -> str:
        return _capi.kvstore_type(self._handle)

    @property
    def rank(self) -> int:
        return _capi.kvstore_group(self._handle)[0]

    @property
    def num_workers(self) -> int:
        return _capi.kvstore_group(self._handle)[1]

    def _barrier(self) -> None:
        """Wait until all the workers have called this."""
        _capi.kvstore_barrier(self._handle)
