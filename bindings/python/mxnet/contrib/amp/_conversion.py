"""Converting trained models to mixed precision."""

import json
import warnings
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from _mxnet import _capi

from ... import _dtypes
from ...context import Context
from ...gluon import HybridBlock, SymbolBlock
from ...gluon._common import require
from ...module import BucketingModule
from ...ndarray import NDArray
from ...symbol import Symbol
from ._classes import Conditions, Names, list_widest_type_cast, names_in, operator_of, policy

Arrays = dict[str, NDArray]


class _Converter:
    """The options that all conversions share."""

    def __init__(
        self,
        target_dtype: Any,
        narrow: Names,
        wide: Names,
        conditions: Conditions,
        excluded: Names,
        cast_optional_params: bool,
    ) -> None:
        self.policy = policy(target_dtype, narrow, wide, conditions)
        joining = set(map(operator_of, list_widest_type_cast(target_dtype)))
        for name in (*(narrow or ()), *(wide or ())):
            require(
                operator_of(name) not in joining,
                f"{name} runs in the widest dtype of its inputs. To change that, take it out of "
                "amp.list_widest_type_cast(target_dtype) first",
            )
        self.excluded = [] if excluded is None else names_in(excluded, "excluded_sym_names")
        self.cast_optional_params = cast_optional_params

    def check(self, *symbols: Symbol) -> None:
        for sym in symbols:
            require(isinstance(sym, Symbol), f"a Symbol is needed, not {type(sym).__name__}")
        nodes = {node.name for sym in symbols if self.excluded for node in sym.get_internals()}
        if absent := [name for name in self.excluded if name not in nodes]:
            warnings.warn(f"excluded_sym_names has {absent}, which name no node", stacklevel=3)
        if fixed := [
            node["name"]
            for sym in symbols
            for node in json.loads(sym.tojson())["nodes"]
            if node["op"].startswith(("_sg_mkldnn_", "_contrib_quantized_"))
            if node["name"] not in self.excluded
        ]:
            warnings.warn(
                f"mixed precision skips the fused or quantized nodes {', '.join(fixed)}",
                stacklevel=3,
            )

    def symbol(
        self, sym: Symbol, parameters: Collection[str], values: Mapping[str, NDArray]
    ) -> Symbol:
        codes = [_dtypes.code_of(value.dtype) for value in values.values()]
        options = self.excluded, list(parameters), list(values), codes, self.cast_optional_params
        return Symbol(_capi.amp_convert(sym._handle, *self.policy, *options))


def _stated_dtypes(sym: Symbol) -> dict[str, Any]:
    attributes = sym.attr_dict()
    codes = {name: int(attributes.get(name, {}).get("__dtype__", -1)) for name in sym.list_inputs()}
    return {name: _dtypes.BY_CODE[code] for name, code in codes.items() if code >= 0}


def _as_stated(sym: Symbol, values: Mapping[str, NDArray]) -> Arrays:
    dtypes = _stated_dtypes(sym)
    return {
        name: value.astype(dtypes.get(name, value.dtype), copy=False)
        for name, value in values.items()
    }


def convert_symbol(
    sym: Symbol,
    target_dtype: Any = "float16",
    target_dtype_ops: Names = None,
    fp32_ops: Names = None,
    conditional_fp32_ops: Conditions = None,
    excluded_sym_names: Names = None,
    data_names: Names = None,
    cast_optional_params: bool = False,
) -> Symbol:
    """Return a copy of a graph with casts, in which each parameter states the dtype it needs.

    Args:
        sym: The graph. A variable is float32, unless it states a dtype or one follows.
        target_dtype: 'float16' or 'bfloat16'.
        target_dtype_ops: The operators that run in it, in place of `list_lp16_ops`.
        fp32_ops: In place of `list_fp32_ops`.
        conditional_fp32_ops: In place of `list_conditional_fp32_ops`.
        excluded_sym_names: Nodes that go on running in the dtype that they had.
        data_names: The variables that are not parameters. By default, those without a dtype.
        cast_optional_params: Store a parameter narrow if that is how all its readers take it.
    """
    lists = target_dtype_ops, fp32_ops, conditional_fp32_ops, excluded_sym_names
    converter = _Converter(target_dtype, *lists, cast_optional_params)
    converter.check(sym)
    if data_names is None:
        return converter.symbol(sym, _stated_dtypes(sym), {})
    return converter.symbol(sym, {*sym.list_inputs()} - {*names_in(data_names, "data_names")}, {})


def convert_model(
    sym: Symbol,
    arg_params: Arrays,
    aux_params: Arrays,
    target_dtype: Any = "float16",
    target_dtype_ops: Names = None,
    fp32_ops: Names = None,
    conditional_fp32_ops: Conditions = None,
    excluded_sym_names: Names = None,
    cast_optional_params: bool = False,
) -> tuple[Symbol, Arrays, Arrays]:
    """As `convert_symbol`, and also return new dicts of the parameters in the dtypes needed."""
    lists = target_dtype_ops, fp32_ops, conditional_fp32_ops, excluded_sym_names
    converter = _Converter(target_dtype, *lists, cast_optional_params)
    converter.check(sym)
    for params in (arg_params, aux_params):
        require(isinstance(params, Mapping), f"parameters come in a dict, not a {type(params)}")
    values = {**arg_params, **aux_params}
    converted = converter.symbol(sym, values, values)
    return converted, _as_stated(converted, arg_params), _as_stated(converted, aux_params)


def convert_hybrid_block(
    block: HybridBlock,
    target_dtype: Any = "float16",
    target_dtype_ops: Names = None,
    fp32_ops: Names = None,
    conditional_fp32_ops: Conditions = None,
    excluded_sym_names: Names = None,
    ctx: Context | list[Context] | None = None,
    cast_optional_params: bool = False,
) -> SymbolBlock:
    """Return a converted copy of a block that has been hybridized and called.

    Its parameters are on `ctx`, or else where the block's are. See `convert_symbol` for the rest.
    """
    require(isinstance(block, HybridBlock), f"a HybridBlock is needed, not {type(block).__name__}")
    if not block._cached_graph:
        raise RuntimeError(f"'{block.name}' has no graph: call hybridize(), then run it once")
    lists = target_dtype_ops, fp32_ops, conditional_fp32_ops, excluded_sym_names
    converter = _Converter(target_dtype, *lists, cast_optional_params)
    inputs, graph = block._cached_graph
    converter.check(graph)
    used = set(graph.list_inputs())
    params = {name: param for name, param in block.collect_params().items() if name in used}
    values = {name: param._reduce() for name, param in params.items()}
    converted = converter.symbol(graph, values, values)
    result = SymbolBlock(converted, inputs)
    result._in_format, result._out_format = block._in_format, block._out_format
    for name, value in _as_stated(converted, values).items():
        result.params[name].grad_req = params[name].grad_req
        result.params[name]._load_init(value, params[name].list_ctx() if ctx is None else ctx)
    return result


def _converted_bucket(converter: _Converter, values: Arrays, sym_gen: Any, key: Any) -> Any:
    sym, data_names, label_names = sym_gen(key)
    return converter.symbol(sym, values, values), data_names, label_names


def convert_bucketing_module(
    bucketing_mod: BucketingModule,
    target_dtype: Any = "float16",
    target_dtype_ops: Names = None,
    fp32_ops: Names = None,
    conditional_fp32_ops: Conditions = None,
    excluded_sym_names: Names = None,
    cast_optional_params: bool = False,
) -> BucketingModule:
    """Return a converted module, which must be bound. It converts later buckets too.

    See `convert_symbol` for the arguments.
    """
    old = bucketing_mod
    require(isinstance(old, BucketingModule), f"a BucketingModule is needed, not {type(old)}")
    require(old.params_initialized, "the module has no parameters to convert yet")
    lists = target_dtype_ops, fp32_ops, conditional_fp32_ops, excluded_sym_names
    converter = _Converter(target_dtype, *lists, cast_optional_params)
    converter.check(*(module.symbol for module in old._buckets.values()))
    # A module writes into the arrays that it is loaded with.
    arg_params, aux_params = ({n: v.copy() for n, v in each.items()} for each in old.get_params())
    values = {**arg_params, **aux_params}
    symbols = {key: converter.symbol(m.symbol, values, values) for key, m in old._buckets.items()}
    return BucketingModule.load_dict(
        symbols,
        partial(_converted_bucket, converter, values, old._sym_gen),
        old._default_bucket_key,
        _as_stated(symbols[old._default_bucket_key], arg_params),
        _as_stated(symbols[old._default_bucket_key], aux_params),
        logger=old.logger,
        context=old._context,
        fixed_param_names=old._fixed_param_names,
        **old._module_options,
    )
