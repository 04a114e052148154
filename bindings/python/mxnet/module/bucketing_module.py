"""Several graphs with one set of parameters, such as a network unrolled to several lengths."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import ndarray as nd
from ..gluon._common import Contexts, FilePath, require
from ..io.base import Descs
from ..metric import EvalMetric
from ..name import NameManager
from ..ndarray import NDArray
from ..symbol import Symbol
from ..symbol.functions import load as load_symbol
from ._checkpoint import GivenParams, Params, epoch_file, load_params
from ._host_params import Init
from .base_module import DEFAULT_INIT, DEFAULT_OPTIMIZER_PARAMS, BaseModule, RowIds
from .executor_group import GradReq, Group2Ctxs
from .module import DEFAULT_CONTEXT, Module

SymGen: TypeAlias = Callable[[Any], tuple[Symbol, Sequence[str], Sequence[str] | None]]


class BucketingModule(BaseModule):
    """Runs each batch on the graph for its `bucket_key`, which is bound when it is first met.

    Arguments that are not listed here are those of `Module`.

    Args:
        sym_gen: Gives (symbol, data_names, label_names) for a key.
        default_bucket_key: The key of a graph that has all the parameters. The others use its
            memory, so it is best the largest.
    """

    def __init__(
        self,
        sym_gen: SymGen,
        default_bucket_key: Any = None,
        logger: Any = logging,
        context: Contexts = DEFAULT_CONTEXT,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Group2Ctxs = None,
        compression_params: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(logger)
        require(default_bucket_key is not None, "a BucketingModule needs a default_bucket_key")
        self._sym_gen, self._default_bucket_key = sym_gen, default_bucket_key
        self._context = context
        self._fixed_param_names = fixed_param_names
        self._module_options: dict[str, Any] = {
            "work_load_list": work_load_list,
            "state_names": state_names,
            "group2ctxs": group2ctxs,
            "compression_params": compression_params,
        }
        self._monitors: list[Any] = []
        self._buckets: dict[Any, Module] = {}
        self._curr_bucket_key = default_bucket_key
        self._add_bucket(default_bucket_key)

    @property
    def _curr_module(self) -> Module:
        return self._buckets[self._curr_bucket_key]

    @property
    def _default_module(self) -> Module:
        return self._buckets[self._default_bucket_key]

    def _call_sym_gen(self, bucket_key: Any) -> Any:
        with NameManager():  # so that unnamed layers have the same names in every bucket
            return self._sym_gen(bucket_key)

    def _add_bucket(self, key: Any, saved: Symbol | None = None) -> None:
        generated, data_names, label_names = self._call_sym_gen(key)
        symbol = generated if saved is None else saved
        fixed = self._fixed_param_names
        if key != self._default_bucket_key:
            arguments = set(symbol.list_arguments())
            fixed = [name for name in self._default_module._fixed_param_names if name in arguments]
        self._buckets[key] = Module(
            symbol,
            data_names,
            label_names,
            logger=self.logger,
            context=self._context,
            fixed_param_names=fixed,
            **self._module_options,
        )

    @property
    def symbol(self) -> Symbol:
        """The symbol of the current bucket."""
        return self._curr_module.symbol

    @property
    def data_names(self) -> Sequence[str]:
        return self._curr_module.data_names

    @property
    def output_names(self) -> Sequence[str]:
        return self._curr_module.output_names

    @property
    def data_shapes(self) -> Descs:
        return self._curr_module.data_shapes

    @property
    def label_shapes(self) -> Descs | None:
        return self._curr_module.label_shapes

    @property
    def output_shapes(self) -> Descs:
        return self._curr_module.output_shapes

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
        """Bind the default bucket, as `BaseModule.bind` describes. It shares no other module."""
        if self._skips_bind(force_rebind):
            return
        require(shared_module is None, "a BucketingModule cannot take a shared_module")
        default = self._default_module
        default.bind(
            data_shapes, label_shapes, for_training, inputs_need_grad, True, None, grad_req
        )
        for module in self._buckets.values():
            if module is not default:
                module._reset_bind()
        self._curr_bucket_key, self._grad_req, self.binded = (
            self._default_bucket_key,
            grad_req,
            True,
        )
        self.for_training, self.inputs_need_grad = for_training, inputs_need_grad
        for monitor in self._monitors:
            default.install_monitor(monitor)

    def switch_bucket(
        self, bucket_key: Any, data_shapes: Descs, label_shapes: Descs | None = None
    ) -> None:
        """Make a bucket the current one. A new one is bound to the given shapes."""
        self._require_bound()
        if bucket_key not in self._buckets:
            self._add_bucket(bucket_key)
        module = self._buckets[bucket_key]
        if not module.binded:
            if data_shapes is None:
                raise ValueError(f"the first batch of bucket {bucket_key!r} needs provide_data")
            module.bind(
                data_shapes,
                label_shapes,
                self.for_training,
                self.inputs_need_grad,
                shared_module=self._default_module,
                grad_req=self._grad_req,
            )
            for monitor in self._monitors:
                module.install_monitor(monitor)
        self._curr_bucket_key = bucket_key

    def _switch_for(self, data_batch: Any) -> None:
        key = getattr(data_batch, "bucket_key", None)
        if isinstance(data_batch, list):
            raise TypeError("a BucketingModule takes whole batches, not a list of their parts")
        self.switch_bucket(
            self._default_bucket_key if key is None else key,
            getattr(data_batch, "provide_data", None),  # type: ignore[arg-type]
            getattr(data_batch, "provide_label", None),
        )

    def get_params(self) -> tuple[Params, Params]:
        return self._default_module.get_params()

    def init_params(
        self,
        initializer: Init = DEFAULT_INIT,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        self._default_module.init_params(
            initializer, arg_params, aux_params, allow_missing, force_init, allow_extra
        )
        self.params_initialized = True

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        self._default_module.init_optimizer(kvstore, optimizer, optimizer_params, force_init)
        for module in self._buckets.values():
            module.borrow_optimizer(self._default_module)
        self.optimizer_initialized = True

    def prepare(self, data_batch: Any, sparse_row_id_fn: RowIds = None) -> None:
        """Bind the bucket of a batch that will run soon. The current bucket stays as it is."""
        self._require_params()
        current = self._curr_bucket_key
        self._switch_for(data_batch)
        module, self._curr_bucket_key = self._curr_module, current
        module.prepare(data_batch, sparse_row_id_fn)

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self._require_params()
        self._switch_for(data_batch)
        self._curr_module.forward(data_batch, is_train)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        self._curr_module.backward(out_grads)

    def update(self) -> None:
        self._curr_module.update()

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return self._curr_module.get_outputs(merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        return self._curr_module.get_input_grads(merge_multi_context)

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        return self._curr_module.get_states(merge_multi_context)

    def set_states(self, states: Sequence[Any] | None = None, value: float | None = None) -> None:
        self._curr_module.set_states(states, value)

    def update_metric(self, eval_metric: EvalMetric, labels: Any, pre_sliced: bool = False) -> None:
        self._curr_module.update_metric(eval_metric, labels, pre_sliced)

    def install_monitor(self, mon: Any) -> None:
        self._require_bound()
        self._monitors.append(mon)
        for module in self._buckets.values():
            if module.binded:
                module.install_monitor(mon)

    def save_checkpoint(self, prefix: FilePath, epoch: int, remove_amp_cast: bool = False) -> None:
        """Write PREFIX-EPOCH.params, a PREFIX-KEY-symbol.json for each bucket, and PREFIX.buckets.

        The last one lists the keys, which must be integers or tuples of them.
        """
        keys = np.array(list(self._buckets))
        if keys.dtype.kind not in "iu" or (keys != keys.astype(np.int32)).any():
            raise ValueError(f"only keys of 32-bit integers can be saved: {list(self._buckets)}")
        self.save_params(epoch_file(prefix, epoch))
        for key, module in zip(_as_keys(keys), self._buckets.values(), strict=True):
            module.symbol.save(f"{prefix}-{key}-symbol.json", remove_amp_cast)
        nd.save(f"{prefix}.buckets", nd.array(keys, dtype=np.int32))

    @staticmethod
    def load(
        prefix: FilePath,
        epoch: int,
        sym_gen: SymGen | None = None,
        default_bucket_key: Any = None,
        **kwargs: Any,
    ) -> "BucketingModule":
        """Make a module from a checkpoint. `sym_gen` gives the inputs' names and other buckets."""
        keys = _as_keys(nd.load(f"{prefix}.buckets")[0].asnumpy())
        symbols = {key: load_symbol(f"{prefix}-{key}-symbol.json") for key in keys}
        return BucketingModule.load_dict(
            symbols, sym_gen, default_bucket_key, *load_params(prefix, epoch), **kwargs
        )

    @staticmethod
    def load_dict(
        sym_dict: Mapping[Any, Symbol] | None = None,
        sym_gen: SymGen | None = None,
        default_bucket_key: Any = None,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        **kwargs: Any,
    ) -> "BucketingModule":
        """As `load`, from the buckets' symbols by their keys, and from parameters."""
        if sym_dict is None or sym_gen is None or arg_params is None:
            raise AssertionError("a BucketingModule is loaded with symbols, sym_gen and arg_params")
        module = BucketingModule(sym_gen, default_bucket_key, **kwargs)
        for key, symbol in sym_dict.items():
            module._add_bucket(key, symbol)
        module._default_module._preload(arg_params, aux_params)
        module.params_initialized = True
        return module


def _as_keys(array: np.ndarray[Any, Any]) -> list[Any]:
    return [tuple(key) if isinstance(key, list) else key for key in array.tolist()]
