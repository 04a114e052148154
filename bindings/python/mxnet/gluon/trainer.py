"""Trainer: applies an optimizer to a set of parameters."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import autograd
from .. import ndarray as nd
from .. import optimizer as opt
from ..context import Context
from ..ndarray import NDArray
from ._common import FilePath, require
from ._files import replacing
from .parameter import Parameter, ParameterDict


class Trainer:
    """Updates parameters from their gradients, summed over the contexts that hold them.

    Args:
        params: The parameters, usually `net.collect_params()`. All must be on the same contexts.
        optimizer: An Optimizer or its name.
        optimizer_params: The arguments for an optimizer that is given by name.
        kvstore: 'device', 'local' or None. Distributed kinds are not supported.
        compression_params: Must be None: gradient compression is not supported.
        update_on_kvstore: A hint on where to run the optimizer. Each context runs its own.
    """

    def __init__(
        self,
        params: ParameterDict | Mapping[str, Parameter] | Sequence[Parameter],
        optimizer: opt.Optimizer | str,
        optimizer_params: Mapping[str, Any] | None = None,
        kvstore: str | None = "device",
        compression_params: Mapping[str, Any] | None = None,
        update_on_kvstore: bool | None = None,
    ) -> None:
        if kvstore not in (None, "local", "device"):
            raise NotImplementedError(
                f"kvstore={kvstore!r} is not supported: use 'device', 'local' or None"
            )
        if compression_params:
            raise NotImplementedError("compression_params is not supported")
        self._kvstore = None
        self._update_on_kvstore = None
        self._params = _ordered(params)
        self._param2idx = {param.name: index for index, param in enumerate(self._params)}
        self._contexts = self._check_contexts()

        options = optimizer_params or {}
        self._scale = float(options.get("rescale_grad", 1.0))
        param_dict = dict(enumerate(self._params))
        if isinstance(optimizer, opt.Optimizer):
            require(not options, "optimizer_params goes with an optimizer's name, not an instance")
            optimizer.param_dict = param_dict
            self._optimizer = optimizer
        else:
            self._optimizer = opt.create(optimizer, param_dict=param_dict, **options)
        self._updaters = [opt.get_updater(self._optimizer) for _ in self._contexts]

    def _check_contexts(self) -> list[Context]:
        contexts = self._params[0].list_ctx() if self._params else [Context("cpu")]
        for param in self._params:
            require(
                param.list_ctx() == contexts,
                f"Parameter '{param.name}' is on {param.list_ctx()} but '{self._params[0].name}' "
                f"is on {contexts}: one Trainer needs them all on the same contexts",
            )
        return contexts

    @property
    def optimizer(self) -> opt.Optimizer:
        """The optimizer in use."""
        return self._optimizer

    @property
    def learning_rate(self) -> float:
        """The optimizer's current learning rate."""
        return self._optimizer.learning_rate

    def set_learning_rate(self, lr: float) -> None:
        """Set the learning rate to `lr`. An optimizer that has a scheduler refuses."""
        self._optimizer.set_learning_rate(lr)

    def step(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """Sum the gradients over the contexts and update the parameters once.

        Args:
            batch_size: The gradients are divided by it. Pass 1 for a loss that is already a mean.
            ignore_stale_grad: Skip parameters that no backward pass has reached since the last
                step. Otherwise they raise UserWarning, and nothing is updated.
        """
        self._optimizer.rescale_grad = self._scale / batch_size
        self._allreduce_grads()
        self._update(ignore_stale_grad)

    def allreduce_grads(self) -> None:
        """Do the first half of `step`: replace each gradient with its sum over the contexts."""
        self._allreduce_grads()

    def update(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """Do the second half of `step`, with the same arguments, after `allreduce_grads`."""
        self._optimizer.rescale_grad = self._scale / batch_size
        self._update(ignore_stale_grad)

    def _allreduce_grads(self) -> None:
        if len(self._contexts) == 1:
            return
        with autograd.pause():
            for param in self._params:
                if param.grad_req != "null":
                    _sum_fresh_gradients(param)

    def _update(self, ignore_stale_grad: bool = False) -> None:
        indices: list[int] = []
        weights: list[list[NDArray]] = []
        grads: list[list[NDArray]] = []
        for index, param in enumerate(self._params):
            if param._grad_req == "null":
                continue
            copies = param.list_data()
            if len(copies) != len(self._updaters):
                raise RuntimeError(
                    f"Parameter '{param.name}' moved from {self._contexts} to {param.list_ctx()}: "
                    "make a new Trainer"
                )
            fresh = False
            for copy in copies:
                if copy._fresh_grad:
                    fresh = True
                elif not ignore_stale_grad:
                    raise UserWarning(
                        f"No backward pass has reached Parameter '{param.name}' on {copy.context} "
                        "since the last step. If the model leaves it out on purpose, pass "
                        "ignore_stale_grad=True"
                    )
            # All copies are updated or none, so that they stay equal.
            if fresh:
                indices.append(index)
                weights.append(copies)
                grads.append(param.list_grad())
        if not indices:
            return
        for position, updater in enumerate(self._updaters):
            local_weights = [copies[position] for copies in weights]
            updater(indices, [copies[position] for copies in grads], local_weights)
            for weight in local_weights:
                weight._fresh_grad = False

    def save_states(self, fname: FilePath) -> None:
        """Write the optimizer and its state, such as momentum, to the file `fname`."""
        with replacing(fname) as scratch:
            scratch.write_bytes(self._updaters[0].get_states(dump_optimizer=True))

    def load_states(self, fname: FilePath) -> None:
        """Replace the optimizer and its state with what `save_states` wrote to `fname`."""
        states = Path(fname).read_bytes()
        for updater in self._updaters:
            updater.set_states(states)
            updater.optimizer = self._updaters[0].optimizer
        self._optimizer = self._updaters[0].optimizer
        self._optimizer.param_dict = dict(enumerate(self._params))


def _ordered(params: Any) -> list[Parameter]:
    """List each parameter once. Saved states go by position, so a mapping is sorted by name."""
    if isinstance(params, ParameterDict | Mapping):
        params = [params[name] for name in sorted(params)]
    if not isinstance(params, list | tuple):
        raise ValueError(f"params must be a list or dict of Parameters, not {type(params)}")
    for param in params:
        if not isinstance(param, Parameter):
            raise ValueError(f"params must hold only Parameters, but holds {type(param)}")
    return list(dict.fromkeys(params))


def _sum_fresh_gradients(param: Parameter) -> None:
    """Write the sum to every context, leaving out gradients that earlier steps have used."""
    grads = param.list_grad()
    fresh = [grad for grad, data in zip(grads, param.list_data(), strict=True) if data._fresh_grad]
    if fresh:
        total = nd.add_n(*(grad.as_in_context(fresh[0].context) for grad in fresh))
        for grad in grads:
            total.copyto(grad)
