"""What every store offers, and stores by name."""

import builtins
import os
import warnings
from collections.abc import Iterable, Sequence
from math import prod
from typing import Any, ClassVar, TypeAlias, TypeVar

from _mxnet import _capi

from ..base import _as_list
from ..optimizer import Optimizer

Keys: TypeAlias = int | str | Sequence[int] | Sequence[str]
# For one key, an array or a list with one for each context. For a list of keys, a list of those.
Values: TypeAlias = Any
FilePath: TypeAlias = str | os.PathLike[str]
_StoreClass = TypeVar("_StoreClass", bound="type[KVStoreBase]")

# With a weight of more elements than this, a 'local' store leaves the updates to the contexts.
_LARGEST_LOCAL_UPDATE = 1 << 24


class KVStoreBase:
    """Base of stores. Subclass and `register` it to train over a transport of your own.

    A `priority` is a hint on which transfers to serve first.
    """

    OPTIMIZER = "optimizer"
    kv_registry: ClassVar[dict[str, builtins.type["KVStoreBase"]]] = {}

    @staticmethod
    def register(klass: _StoreClass) -> _StoreClass:
        """Class decorator that makes `klass` known to `create` by its name, in any case."""
        name = klass.__name__.lower()
        if replaced := KVStoreBase.kv_registry.get(name):
            warnings.warn(f"{klass!r} takes the name {name!r} from {replaced!r}", stacklevel=2)
        KVStoreBase.kv_registry[name] = klass
        return klass

    def _lacks(self, what: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} does not define {what}")

    def broadcast(self, key: Keys, value: Values, out: Values, priority: int = 0) -> None:
        """Start `key` with the first worker's `value`, and copy that into `out`."""
        raise self._lacks("broadcast")

    def pushpull(self, key: Keys, value: Values, out: Values = None, priority: int = 0) -> None:
        """Sum `value` over contexts and workers into `out`, which is `value` by default."""
        raise self._lacks("pushpull")

    def is_capable(self, capability: str) -> bool:
        """Tell whether the store has a capability. The only one is `KVStoreBase.OPTIMIZER`."""
        raise self._lacks("is_capable")

    def set_optimizer(self, optimizer: Optimizer) -> None:
        """Treat pushed sums as gradients, with which `optimizer` updates the stored weights."""
        raise self._lacks("set_optimizer")

    def save_optimizer_states(self, fname: FilePath, dump_optimizer: bool = False) -> None:
        """Write the optimizer's states to a file, and with `dump_optimizer` its settings too."""
        raise self._lacks("save_optimizer_states")

    def load_optimizer_states(self, fname: FilePath) -> None:
        """Take over what `save_optimizer_states` wrote."""
        raise self._lacks("load_optimizer_states")

    @property
    def type(self) -> str:
        """The name that `create` makes this store by."""
        raise self._lacks("type")

    @property
    def rank(self) -> int:
        """This worker's place among the workers, from 0."""
        raise self._lacks("rank")

    @property
    def num_workers(self) -> int:
        """How many processes share the store."""
        raise self._lacks("num_workers")


def _check_capability(capability: str) -> None:
    if capability.lower() != KVStoreBase.OPTIMIZER:
        raise ValueError(f"{capability!r} is no capability of a store; try 'optimizer'")


@KVStoreBase.register
class TestStore(KVStoreBase):
    """The smallest useful store: it keeps nothing, and takes one key at a time."""

    def broadcast(self, key: Keys, value: Values, out: Values, priority: int = 0) -> None:
        for target in _as_list(out):
            target[:] = value

    def pushpull(self, key: Keys, value: Values, out: Values = None, priority: int = 0) -> None:
        total, *others = _as_list(value)
        for term in others:
            total = total + term.as_in_context(total.context)
        self.broadcast(key, total, value if out is None else out)

    @staticmethod
    def is_capable(capability: str) -> bool:
        _check_capability(capability)
        return False

    @property
    def type(self) -> str:
        return "teststore"

    @property
    def rank(self) -> int:
        return 0

    @property
    def num_workers(self) -> int:
        return 1


def create(name: str = "local") -> Any:
    """Make a store by its name, in any case.

    'local' keeps its arrays on `cpu(0)`, and 'device' keeps each where its first value was;
    'nccl' is 'device' with NCCL's sums. 'dist_sync' sums each push over the workers of an MPI job,
    'dist_device_sync' does so on their GPUs, and 'dist_async' applies each worker's pushes as they
    come. The names of registered classes work too.
    """
    from .kvstore import KVStore

    if not isinstance(name, str):
        raise TypeError(f"the name of a store must be a string, not {name!r}")
    registered = KVStoreBase.kv_registry.get(name.lower())
    return registered() if registered else KVStore(_capi.kvstore_new(name))


def _store_for_training(
    kvstore: KVStoreBase | str | None, context_count: int, shapes: Iterable[Sequence[int]]
) -> tuple[Any, bool]:
    """The store for weights of these shapes, or None; and if by default it runs the optimizer."""
    if not isinstance(kvstore, KVStoreBase | str | None):
        raise TypeError(f"kvstore must be a store, its name or None, not {kvstore!r}")
    if kvstore is None or (
        isinstance(kvstore, str) and context_count == 1 and "dist" not in kvstore.lower()
    ):
        return None, False
    store = create(kvstore) if isinstance(kvstore, str) else kvstore
    too_large = kvstore == "local" and any(prod(s) > _LARGEST_LOCAL_UPDATE for s in shapes)
    wanted = os.environ.get("MXNET_UPDATE_ON_KVSTORE") != "0" and not too_large
    return store, (wanted or "async" in store.type) and store.is_capable(KVStoreBase.OPTIMIZER)
