"""The older interface to data-parallel executors, on top of the one that `Module` uses."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from .context import Context
from .gluon._common import require
from .metric import EvalMetric
from .module import executor_group
from .module._checkpoint import GivenParams, Params
from .module._slices import _split_input_slice
from .symbol import Symbol


def _check_arguments(symbol: Symbol) -> None:
    """Raise ValueError if two variables have one name."""
    seen: set[str] = set()
    for name in symbol.list_inputs():
        if name in seen:
            raise ValueError(f"two variables are named {name!r}: use one, or name them apart")
        seen.add(name)


class DataParallelExecutorGroup(executor_group.DataParallelExecutorGroup):
    """An executor for each context in `train_execs`, which runs that context's slice of a batch.

    `train_data` is an iterator or a batch: its `provide_data` and `provide_label` give the shapes.
    """

    def __init__(
        self,
        sym: Symbol,
        arg_names: Sequence[str],
        param_names: Sequence[str],
        ctx: Sequence[Context],
        slices: Sequence[slice],
        train_data: Any,
        shared_group: "DataParallelExecutorGroup | None" = None,
    ) -> None:
        _check_arguments(sym)
        self.param_idx = [index for index, name in enumerate(arg_names) if name in param_names]
        super().__init__(
            sym,
            ctx,
            [part.stop - part.start for part in slices],
            train_data.provide_data,
            train_data.provide_label,
            [arg_names[index] for index in self.param_idx],
            for_training=True,
            inputs_need_grad=False,
            shared_group=shared_group,
        )
        self.train_execs = self.execs

    def forward(self, is_train: bool = False) -> None:  # type: ignore[override]
        """Run the batch that `load_data_batch` has copied."""
        for executor in self.execs:
            executor.forward(is_train=is_train)

    def update_metric(self, metric: EvalMetric, labels: Any, pre_sliced: bool = False) -> None:
        super().update_metric(metric, labels, pre_sliced)


class DataParallelExecutorManager:
    """Divides batches among contexts, in proportion to `work_load_list`.

    With `sym_gen`, which gives a symbol for a key, each batch runs on that of its `bucket_key`.
    """

    def __init__(
        self,
        symbol: Symbol,
        ctx: Sequence[Context],
        train_data: Any,
        arg_names: Sequence[str],
        param_names: Sequence[str],
        aux_names: Sequence[str],
        work_load_list: Sequence[float] | None = None,
        logger: Any = None,
        sym_gen: Callable[[Any], Symbol] | None = None,
    ) -> None:
        (logger or logging).info("Start training with %s", ctx)
        loads = [1] * len(ctx) if work_load_list is None else work_load_list
        require(len(loads) == len(ctx), f"work_load_list needs {len(ctx)} loads")
        self.symbol, self.ctx, self.sym_gen = symbol, ctx, sym_gen
        self.arg_names, self.param_names, self.aux_names = arg_names, param_names, aux_names
        self.slices = _split_input_slice(train_data.batch_size, loads)
        self.execgrp = self.curr_execgrp = DataParallelExecutorGroup(
            symbol, arg_names, param_names, ctx, self.slices, train_data
        )
        self.execgrp_bucket = {train_data.default_bucket_key: self.execgrp} if sym_gen else {}

    param_arrays = property(lambda self: self.execgrp.param_arrays, doc="Each parameter's copies.")
    grad_arrays = property(lambda self: self.execgrp.grad_arrays, doc="Those of its gradient.")
    aux_arrays = property(lambda self: self.execgrp.aux_arrays, doc="Each auxiliary state's.")

    def install_monitor(self, monitor: Any) -> None:
        """Let a `Monitor` watch the executors."""
        if self.sym_gen is not None:
            raise NotImplementedError("a monitor cannot watch buckets here: use a BucketingModule")
        self.execgrp.install_monitor(monitor)

    def set_params(self, arg_params: GivenParams, aux_params: GivenParams) -> None:
        """Copy parameters to every device."""
        self.execgrp.set_params(arg_params, aux_params)

    def copy_to(self, arg_params: Params, aux_params: Params) -> None:
        """Write the mean of each parameter's copies into the array of its name."""
        self.execgrp.get_params(arg_params, aux_params)

    def load_data_batch(self, data_batch: Any) -> None:
        """Copy a batch to the executors that will run it."""
        if self.sym_gen is not None:
            key = data_batch.bucket_key
            if key not in self.execgrp_bucket:
                symbol = self.sym_gen(key)
                self.execgrp_bucket[key] = DataParallelExecutorGroup(
                    symbol,
                    symbol.list_arguments(),
                    self.param_names,
                    self.ctx,
                    self.slices,
                    data_batch,
                    self.execgrp,
                )
            self.curr_execgrp = self.execgrp_bucket[key]
        self.curr_execgrp.load_data_batch(data_batch)

    def forward(self, is_train: bool = False) -> None:
        """Run the batch that was loaded last."""
        self.curr_execgrp.forward(is_train)

    def backward(self) -> None:
        """Compute its gradients."""
        self.curr_execgrp.backward()

    def update_metric(self, metric: EvalMetric, labels: Any, pre_sliced: bool = False) -> None:
        """Give a metric the outputs. `pre_sliced` labels are a list for each device."""
        self.curr_execgrp.update_metric(metric, labels, pre_sliced)
