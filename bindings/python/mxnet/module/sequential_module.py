"""A chain of modules."""

import copy
import logging
from collections.abc import Iterator, Sequence
from typing import Any, Self

from ..gluon._common import require
from ..io.base import DataDesc, Descs
from ..metric import EvalMetric
from ..ndarray import NDArray
from ._checkpoint import GivenParams, Params
from ._host_params import Init, check_extra
from .base_module import DEFAULT_INIT, DEFAULT_OPTIMIZER_PARAMS, BaseModule
from .executor_group import GradReq


class SequentialModule(BaseModule):
    """Feeds each module the outputs of the one before. Their parameters' names must differ."""

    META_TAKE_LABELS = "take_labels"
    META_AUTO_WIRING = "auto_wiring"

    def __init__(self, logger: Any = logging) -> None:
        super().__init__(logger)
        self._modules: list[BaseModule] = []
        self._metas: list[dict[str, Any]] = []

    def add(self, module: BaseModule, **kwargs: Any) -> Self:
        """Append a module. The chain must then be bound and initialized anew.

        With `take_labels=True` it is bound with the labels and measured by metrics. With
        `auto_wiring=True` it takes its inputs in order, whatever their names.
        """
        unknown = sorted(kwargs.keys() - {self.META_TAKE_LABELS, self.META_AUTO_WIRING})
        require(not unknown, f"add takes take_labels and auto_wiring, not {unknown}")
        self._modules.append(module)
        self._metas.append(kwargs)
        self.binded = self.params_initialized = self.optimizer_initialized = False
        return self

    def _labelled(self) -> Iterator[BaseModule]:
        pairs = zip(self._modules, self._metas, strict=True)
        return (module for module, meta in pairs if meta.get(self.META_TAKE_LABELS))

    def _wired(self, position: int, descs: Descs) -> Descs:
        """The descriptions of a module's inputs, under the names that it knows them by."""
        if not self._metas[position].get(self.META_AUTO_WIRING):
            return descs
        names = self._modules[position].data_names
        require(len(names) == len(descs), f"module {position} has {len(descs)} inputs for {names}")
        return [
            DataDesc(name, desc[1], *([desc.dtype, desc.layout] if hasattr(desc, "layout") else []))
            for name, desc in zip(names, descs, strict=True)
        ]

    @property
    def data_names(self) -> Sequence[str]:
        return self._modules[0].data_names if self._modules else []

    @property
    def output_names(self) -> Sequence[str]:
        return self._modules[-1].output_names if self._modules else []

    @property
    def data_shapes(self) -> Descs:
        self._require_bound()
        return self._modules[0].data_shapes

    @property
    def label_shapes(self) -> Descs | None:
        self._require_bound()
        return next((module.label_shapes for module in self._labelled()), None)

    @property
    def output_shapes(self) -> Descs:
        self._require_bound()
        return self._modules[-1].output_shapes

    def bind(
        self,
        data_shapes: Descs,
        label_shapes: Descs | None = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: Any = None,
        grad_req: GradReq = "write",
    ) -> None:
        if self._skips_bind(force_rebind):
            return
        require(self._modules, "there is nothing to bind: add a module first")
        require(shared_module is None, "a SequentialModule cannot take a shared_module")
        require(for_training or not inputs_need_grad, "inputs_need_grad needs for_training")
        for position, (module, meta) in enumerate(zip(self._modules, self._metas, strict=True)):
            # A module that is bound already may lack the gradients that the chain needs.
            module.bind(
                data_shapes=self._wired(position, data_shapes),
                label_shapes=label_shapes if meta.get(self.META_TAKE_LABELS) else None,
                for_training=for_training,
                inputs_need_grad=inputs_need_grad or (for_training and position > 0),
                force_rebind=True,
                shared_module=None,
                grad_req=grad_req,
            )
            data_shapes = module.output_shapes
        self.binded, self.for_training, self.inputs_need_grad = True, for_training, inputs_need_grad

    def _gathered_params(self) -> tuple[Params, Params]:
        gathered: tuple[Params, Params] = {}, {}
        for position, module in enumerate(self._modules):
            for params, own in zip(gathered, module.get_params(), strict=True):
                repeated = sorted(params.keys() & own.keys())
                require(not repeated, f"module {position} repeats the parameters {repeated}")
                params.update(own)
        return gathered

    def get_params(self) -> tuple[Params, Params]:
        self._require_params()
        return self._gathered_params()

    def init_params(
        self,
        initializer: Init = DEFAULT_INIT,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        if self._skips_params(force_init):
            return
        self._require_bound()
        for module in self._modules:
            module.init_params(
                initializer=initializer,
                arg_params=arg_params,
                aux_params=aux_params,
                allow_missing=allow_missing,
                force_init=force_init,
                allow_extra=True,
            )
        known = self._gathered_params()
        if not allow_extra:
            check_extra((arg_params, aux_params), known, strict=False)
        self.params_initialized = True

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        self._require_params()
        if self._skips_optimizer(force_init):
            return
        for module in self._modules:
            module.init_optimizer(
                kvstore=kvstore,
                optimizer=optimizer,
                optimizer_params=optimizer_params,
                force_init=force_init,
            )
        self.optimizer_initialized = True

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self._require_params()
        self._modules[0].forward(data_batch, is_train=is_train)
        for position, before in enumerate(self._modules[:-1], 1):
            data_batch = copy.copy(data_batch)
            data_batch.data = before.get_outputs()
            outputs = zip(before.output_names, data_batch.data, strict=True)
            descs = [DataDesc(name, array.shape, array.dtype) for name, array in outputs]
            data_batch.provide_data = self._wired(position, descs)
            self._modules[position].forward(data_batch, is_train=is_train)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        self._require_params()
        for module in reversed(self._modules[1:]):
            module.backward(out_grads=out_grads)
            out_grads = module.get_input_grads()
        self._modules[0].backward(out_grads=out_grads)

    def update(self) -> None:
        self._require_optimizer()
        for module in self._modules:
            module.update()

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return self._modules[-1].get_outputs(merge_multi_context=merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return self._modules[0].get_input_grads(merge_multi_context=merge_multi_context)

    def update_metric(self, eval_metric: EvalMetric, labels: Any, pre_sliced: bool = False) -> None:
        self._require_params()
        for module in self._labelled():
            module.update_metric(eval_metric, labels, pre_sliced)

    def install_monitor(self, mon: Any) -> None:
        self._require_bound()
        for module in self._modules:
            module.install_monitor(mon)
