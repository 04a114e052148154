"""Updating parameters that have a copy on each device, with or without a key-value store.

`param_arrays` and `grad_arrays` hold a list of copies for each parameter. One whose gradients are
None is left alone.
"""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from .. import kvstore as kvs
from .. import optimizer as opt
from ..gluon._common import FilePath, require
from ..kvstore.base import _store_for_training
from ..kvstore.kvstore import _exchange, _in_lockstep
from ..ndarray import NDArray
from .executor_group import DataParallelExecutorGroup

_Copies: TypeAlias = Sequence[Sequence[Any]]


def _create_kvstore(
    kvstore: Any, num_device: int, arg_params: Mapping[str, NDArray]
) -> tuple[Any, bool]:
    """Return the store to use, if one is needed, and whether it should run the optimizer."""
    return _store_for_training(kvstore, num_device, [each.shape for each in arg_params.values()])


def _initialize_kvstore(
    kvstore: Any,
    param_arrays: _Copies,
    arg_params: Mapping[str, NDArray],
    param_names: Sequence[str],
    update_on_kvstore: bool,
) -> None:
    """Give the store, and every device, the first worker's value of each parameter."""
    for name, copies in zip(param_names, param_arrays, strict=True):
        kvstore.broadcast(name, arg_params[name], out=copies)


def _update_params_on_kvstore(
    param_arrays: _Copies, grad_arrays: _Copies, kvstore: Any, param_names: Sequence[str]
) -> None:
    """Have the store sum the gradients and update its weights, and copy those to the devices."""
    trained = [index for index, grads in enumerate(grad_arrays) if grads[0] is not None]
    keys, grads = [param_names[i] for i in trained], [grad_arrays[i] for i in trained]
    # Sparse weights fetch their rows in `Module.prepare`.
    outs = [[each for each in param_arrays[i] if each.stype == "default"] for i in trained]
    _exchange(kvstore, keys, grads, outs)


def _update_params(
    param_arrays: _Copies,
    grad_arrays: _Copies,
    updater: Callable[..., None],
    num_device: int,
    kvstore: Any = None,
    param_names: Sequence[str] | None = None,
) -> None:
    """Update each device's copies, from gradients that `kvstore`, if given, has summed.

    The updater knows copy k of parameter i by the index `i * num_device + k`.
    """
    trained = [index for index, grads in enumerate(grad_arrays) if grads[0] is not None]
    if kvstore is not None:
        grads = [grad_arrays[index] for index in trained]
        _exchange(kvstore, [param_names[i] if param_names else i for i in trained], grads, grads)
    for device in range(num_device):
        updater(
            [index * num_device + device for index in trained],
            [grad_arrays[index][device] for index in trained],
            [param_arrays[index][device] for index in trained],
        )


class Learner:
    """An optimizer and its store, which serve all modules that share their parameters.

    The arguments are those of `Module.init_optimizer`; `weights` holds the parameters' values.
    """

    def __init__(
        self,
        group: DataParallelExecutorGroup,
        weights: Mapping[str, NDArray],
        kvstore: Any,
        optimizer: Any,
        options: dict[str, Any],
        compression: Mapping[str, Any] | None,
    ) -> None:
        self._names = list(group.param_names)  # their order numbers the saved states
        self.store, self.on_store = _create_kvstore(kvstore, len(group.contexts), weights)
        self.optimizer = self._prepared(optimizer, options, group)
        self.updater: Any = None if self.on_store else opt.get_updater(self.optimizer)
        if self.store is not None:
            if compression:
                self.store.set_gradient_compression(compression)
            if self.on_store:
                self.store.set_optimizer(self.optimizer)
            _initialize_kvstore(self.store, group.param_arrays, weights, self._names, self.on_store)

    def _prepared(
        self, optimizer: Any, options: dict[str, Any], group: DataParallelExecutorGroup
    ) -> opt.Optimizer:
        samples = group.batch_size or 1
        if _in_lockstep(self.store):
            samples = round(self.store._total("sets up a Module's optimizer", [samples])[0])
        elif self.store is not None and "async" not in self.store.type:
            samples *= self.store.num_workers
        copies = 1 if self.on_store else len(group.contexts)
        idx2name = dict(enumerate(name for name in self._names for _ in range(copies)))
        if isinstance(optimizer, str):
            defaults = {"rescale_grad": 1 / samples, "sym": group.symbol}
            return opt.create(optimizer, param_idx2name=idx2name, **defaults | options)
        require(isinstance(optimizer, opt.Optimizer), f"{optimizer!r} is no optimizer, nor a name")
        if not math.isclose(optimizer.rescale_grad, 1 / samples):
            warnings.warn(
                f"the optimizer's rescale_grad is {optimizer.rescale_grad}, "
                f"so it does not average the gradients of a batch of {samples}",
                stacklevel=4,
            )
        optimizer.idx2name = optimizer.idx2name or idx2name
        return optimizer

    def step(self, group: DataParallelExecutorGroup) -> None:
        """Update the parameters of a group, which may have only some of them, in any order."""
        weights, grads = group.param_arrays, group.grad_arrays
        if self.on_store:
            _update_params_on_kvstore(weights, grads, self.store, group.param_names)
            return
        if group.param_names != self._names:
            own = {name: index for index, name in enumerate(group.param_names)}
            self._names += sorted(own.keys() - self._names)
            weights, grads = (
                [arrays[own[name]] if name in own else [None] for name in self._names]
                for arrays in (weights, grads)
            )
        _update_params(weights, grads, self.updater, len(group.contexts), self.store, self._names)

    def read_sparse(self, weights: Mapping[str, NDArray]) -> None:
        """Fill the sparse ones from the store, since the devices hold only some of their rows."""
        for name, weight in weights.items() if self.on_store else ():
            if weight.stype != "default":
                self.store.pull(name, weight, ignore_sparse=False)

    def overwrite(self, weights: Mapping[str, NDArray]) -> None:
        """Replace the store's own weights, to which the next step would otherwise go back."""
        if self.on_store and isinstance(self.store, kvs.KVStore):
            self.store._overwrite(list(weights), list(weights.values()))

    def save_states(self, fname: FilePath) -> None:
        if self.on_store:
            self.store.save_optimizer_states(fname)
        else:
            self.updater._save(fname)

    def load_states(self, fname: FilePath) -> None:
        if self.on_store:
            self.store.load_optimizer_states(fname)
        else:
            self.updater._load(fname)
