"""Modules without parameters whose computation is written in Python."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from .. import ndarray as nd
from ..gluon._common import require
from ..io.base import Descs
from ..metric import EvalMetric
from ..ndarray import NDArray
from ._checkpoint import GivenParams, Params
from ._host_params import Init
from .base_module import DEFAULT_INIT, DEFAULT_OPTIMIZER_PARAMS, BaseModule, _parse_data_desc
from .executor_group import GradReq


class PythonModule(BaseModule):
    """Base of modules with nothing to train.

    A subclass defines `_compute_output_shapes`, `forward`, `backward` and their getters.
    """

    def __init__(
        self,
        data_names: Sequence[str],
        label_names: Sequence[str] | None,
        output_names: Sequence[str],
        logger: Any = logging,
    ) -> None:
        super().__init__(logger)
        self._data_names, self._label_names = list(data_names), list(label_names or ())
        self._output_names = output_names
        self._data_shapes: Any = None
        self._label_shapes: Any = None
        self._output_shapes: Any = None

    @property
    def data_names(self) -> Sequence[str]:
        return self._data_names

    @property
    def output_names(self) -> Sequence[str]:
        return self._output_names

    @property
    def data_shapes(self) -> Descs:
        return self._data_shapes

    @property
    def label_shapes(self) -> Descs | None:
        return self._label_shapes

    @property
    def output_shapes(self) -> Descs:
        return self._output_shapes

    def _compute_output_shapes(self) -> Descs:
        """The (name, shape) of each output, from `_data_shapes` and `_label_shapes`."""
        raise self._undefined("_compute_output_shapes")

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
        require(grad_req == "write", f"a PythonModule's grad_req is 'write', not {grad_req!r}")
        self._data_shapes, self._label_shapes = _parse_data_desc(
            self._data_names, self._label_names, data_shapes, label_shapes
        )
        self.for_training, self.inputs_need_grad = for_training, inputs_need_grad
        self._output_shapes = self._compute_output_shapes()
        self.binded = True

    def get_params(self) -> tuple[Params, Params]:
        return {}, {}

    def init_params(
        self,
        initializer: Init = DEFAULT_INIT,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        self.params_initialized = True

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        self.optimizer_initialized = True

    def update(self) -> None:
        """There are no parameters to change."""

    def update_metric(self, eval_metric: EvalMetric, labels: Any, pre_sliced: bool = False) -> None:
        """Give a metric the latest outputs, if the module is bound with labels."""
        if self._label_shapes is None:
            return
        if pre_sliced:
            raise RuntimeError("a PythonModule takes whole labels, not pre_sliced ones")
        eval_metric.update(labels, self.get_outputs())


class PythonLossModule(PythonModule):
    """The end of a chain: it outputs the scores that it is given, and starts the backward pass.

    `grad_func(scores, labels)` gives the loss's gradient with respect to the scores, as an NDArray
    or a NumPy array. A subclass may define `_backward_impl` in its place.
    """

    def __init__(
        self,
        name: str = "pyloss",
        data_names: Sequence[str] = ("data",),
        label_names: Sequence[str] = ("softmax_label",),
        logger: Any = logging,
        grad_func: Callable[[NDArray, NDArray], Any] | None = None,
    ) -> None:
        super().__init__(data_names, label_names, [f"{name}_output"], logger)
        require(len(data_names) == len(label_names) == 1, "a loss has one input and one label")
        require(grad_func is None or callable(grad_func), f"{grad_func!r} cannot be called")
        self._name, self._grad_func = name, grad_func
        self._scores: Any = None
        self._labels: Any = None
        self._scores_grad: Any = None

    def _compute_output_shapes(self) -> Descs:
        return [(self._output_names[0], self._data_shapes[0][1])]

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self._scores = data_batch.data[0]
        if self.for_training if is_train is None else is_train:
            require(data_batch.label, "training a loss needs a batch with labels")
            self._labels = data_batch.label[0]

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        require(out_grads is None, "a loss takes no out_grads")
        require(self.for_training, "backward needs a module that is bound with for_training=True")
        self._backward_impl()

    def _backward_impl(self) -> None:
        """Set `_scores_grad` from `_scores` and `_labels`."""
        if self._grad_func is None:
            raise self._undefined("_backward_impl, and has no grad_func")
        grad = self._grad_func(self._scores, self._labels)
        self._scores_grad = grad if isinstance(grad, NDArray) else nd.array(grad)

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return [self._scores if merge_multi_context else [self._scores]]

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        return [self._scores_grad if merge_multi_context else [self._scores_grad]]

    def install_monitor(self, mon: Any) -> None:
        """There is no executor to watch."""
