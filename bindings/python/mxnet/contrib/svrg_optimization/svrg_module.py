"""A module that trains with stochastic variance-reduced gradients, after Johnson and Zhang."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from ...gluon._common import Contexts, require
from ...io import DataIter
from ...module.base_module import Descs
from ...module.executor_group import GradReq, Group2Ctxs
from ...module.module import DEFAULT_CONTEXT, Module
from ...ndarray import NDArray
from ...symbol import Symbol


def _gradients(module: Module) -> list[NDArray]:
    """Return the gradient of each trained parameter on each device."""
    copies = module._exec_group.grad_arrays
    return [gradient for devices in copies for gradient in devices if gradient is not None]


class SVRGModule(Module):
    """A `Module` that corrects each batch's gradient by a snapshot of the parameters.

    It steps along `g(batch, weights) - g(batch, snapshot) + mean of g(any batch, snapshot)`. `fit`
    takes a snapshot every `update_freq` epochs; a loop of your own calls `update_full_grads`. The
    other arguments are those of `Module`.
    """

    def __init__(
        self,
        symbol: Symbol,
        data_names: Sequence[str] | None = ("data",),
        label_names: Sequence[str] | None = ("softmax_label",),
        logger: Any = logging,
        context: Contexts = DEFAULT_CONTEXT,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Group2Ctxs = None,
        compression_params: Mapping[str, Any] | None = None,
        update_freq: int | None = None,
    ) -> None:
        if not isinstance(update_freq, int):
            raise TypeError(f"update_freq must be a number of epochs, not {update_freq!r}")
        if update_freq < 1:
            raise ValueError(f"update_freq must be positive, not {update_freq}")
        graph = (symbol, data_names, label_names, logger, context, work_load_list)
        options = (fixed_param_names, state_names, group2ctxs, compression_params)
        super().__init__(*graph, *options)
        self.update_freq = update_freq
        self._mod_aux = Module(*graph, *options)  # holds the snapshot
        self._mean_gradients: list[NDArray] | None = None

    def bind(
        self,
        data_shapes: Descs,
        label_shapes: Descs | None = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: Module | None = None,
        grad_req: GradReq = "write",
    ) -> None:
        if self._skips_bind(force_rebind):
            return
        requests = grad_req.values() if isinstance(grad_req, Mapping) else grad_req
        require(
            "add" not in requests, "SVRG cannot accumulate gradients: grad_req must not be 'add'"
        )
        shapes = (data_shapes, label_shapes)
        super().bind(*shapes, for_training, inputs_need_grad, True, shared_module, grad_req)
        self._mean_gradients = None
        if for_training:
            self._mod_aux.bind(*shapes, force_rebind=True, grad_req=grad_req)

    def update_full_grads(self, train_data: DataIter) -> None:
        """Take a snapshot, and its mean gradient over the batches of `train_data`."""
        require(self.binded and self.for_training, "bind the module for training first")
        self._mod_aux.set_params(*self.get_params())
        totals = [gradient.zeros_like() for gradient in _gradients(self._mod_aux)]
        batches = 0.0
        train_data.reset()
        for batch in train_data:
            self._mod_aux.forward_backward(batch)
            for total, gradient in zip(totals, _gradients(self._mod_aux), strict=True):
                total += gradient
            batches += 1 - (batch.pad or 0) / batch.data[0].shape[0]
        require(batches, "train_data has no batches")
        self._mean_gradients = [total / batches for total in totals]

    def _begin_epoch(self, epoch: int, train_data: DataIter) -> None:
        if epoch % self.update_freq == 0 or self._mean_gradients is None:
            self.update_full_grads(train_data)
            train_data.reset()

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        super().forward(data_batch, is_train)
        if self._mean_gradients is not None and is_train is not False:
            self._mod_aux.forward(data_batch, is_train)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        super().backward(out_grads)
        if self._mean_gradients is not None:
            self._mod_aux.backward(out_grads)

    def update(self) -> None:
        """Correct the gradients, if there is a snapshot, and apply them."""
        self._require_optimizer()
        if self._mean_gradients is not None:
            terms = (_gradients(self), _gradients(self._mod_aux), self._mean_gradients)
            for gradient, at_snapshot, mean in zip(*terms, strict=True):
                gradient += mean - at_snapshot
        super().update()
