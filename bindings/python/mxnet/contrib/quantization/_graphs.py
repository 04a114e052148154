"""Quantizing a symbol and its parameters."""

import json
import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from _mxnet import _capi

from ... import _dtypes
from ... import ndarray as nd
from ...base import MXNetError
from ...context import Context, cpu
from ...module import Module
from ...ndarray import NDArray
from ...symbol import Symbol
from ._calibration import (
    Ranges,
    _collect_layer_statistics,
    _get_optimal_thresholds,
    _LayerHistogramCollector,
    _LayerOutputMinMaxCollector,
)

Arrays = dict[str, NDArray]
Model = tuple[Symbol, Arrays, Arrays]
Names = Sequence[str] | None

BACKEND = "MKLDNN_QUANTIZE"
CALIBRATIONS = ("none", "naive", "entropy", "customize")
CPU = cpu()


def names_in(names: Names, what: str) -> list[str]:
    if isinstance(names, str) or not all(isinstance(name, str) for name in names or ()):
        raise ValueError(f"{what} must be a list of strings, not {names!r}")
    return list(names or ())


def node_names(sym: Symbol) -> list[str]:
    """Those inside fused nodes too."""
    graphs, names = [json.loads(sym.tojson(remove_amp_cast=False))], []
    for graph in graphs:
        graphs += [inner for node in graph["nodes"] for inner in node.get("subgraphs", ())]
        names += [node["name"] for node in graph["nodes"] if node["op"] != "null"]
    return names


def _rewritten(
    sym: Symbol,
    choices: tuple[str, str, str],
    excluded: tuple[Names, Names],
    params: Mapping[str, NDArray] | Sequence[str],
    calibrated: bool,
) -> tuple[Symbol, list[str]]:
    if not isinstance(sym, Symbol):
        raise ValueError(f"a Symbol is needed, not {type(sym).__name__}")
    nodes, ops = names_in(excluded[0], "excluded layers"), names_in(excluded[1], "excluded ops")
    if nodes and (absent := sorted({*nodes} - {*node_names(sym)})):
        warnings.warn(f"the excluded layers {absent} name no node", stacklevel=4)
    arrays = list(params.values()) if isinstance(params, Mapping) else []
    described = [_dtypes.code_of(x.dtype) for x in arrays], [x.shape for x in arrays]
    handle, outputs = _capi.symbol_quantize(
        sym._handle, *choices, nodes, ops, list(params), *described, calibrated
    )
    return Symbol(handle), outputs


def _quantize_symbol(
    sym: Symbol,
    ctx: Context,
    excluded_symbols: Names = None,
    excluded_operators: Names = None,
    offline_params: Names = None,
    quantized_dtype: str = "int8",
    quantize_mode: str = "smart",
    quantize_granularity: str = "tensor-wise",
) -> tuple[Symbol, list[str]]:
    """The quantized graph, the same on every device, and the outputs to calibrate."""
    choices = quantized_dtype, quantize_mode, quantize_granularity
    excluded = excluded_symbols, excluded_operators
    return _rewritten(sym, choices, excluded, list(offline_params or ()), True)


def _calibrate_quantized_sym(qsym: Symbol, th_dict: Ranges | None) -> Symbol:
    """A copy with the range of each of the float graph's outputs in `th_dict`."""
    names = list(th_dict or ())
    bounds = [[np.asarray(x).item() for x in pair] for pair in (th_dict or {}).values()]
    ranges = np.array(bounds, np.float64).reshape(len(names), 2)
    result = Symbol(_capi.symbol_set_ranges(qsym._handle, names, ranges.tobytes()))
    if clipping := [
        name
        for name, attributes in result.attr_dict().items()
        if attributes.get("out_type") == "uint8" and float(attributes.get("min_calib_range", 0)) < 0
    ]:
        warnings.warn(
            f"uint8 loses the negative values at {', '.join(clipping)}: use quantized_dtype='auto'",
            stacklevel=3,
        )
    return result


def _by_tensor(weight: NDArray) -> Arrays:
    low, high = weight.min().reshape(1), weight.max().reshape(1)
    parts = nd.contrib.quantize(weight, low, high, out_type="int8")
    return dict(zip(("_quantize", "_quantize_min", "_quantize_max"), parts, strict=True))


def _by_channel(weight: NDArray) -> Arrays:
    """A fused node rounds the restored weight to these very levels, as it would the original."""
    peak = weight.abs().max(axis=0, exclude=True, keepdims=True)
    levels = (weight / nd.where(peak > 0, peak, nd.ones_like(peak)) * 127.5).round().clip(-127, 127)
    return {"_int8": levels.astype("int8"), "_int8_scale": peak / 127}


def _quantize_params(qsym: Symbol, params: Arrays, th_dict: Ranges | None) -> Arrays:
    """The arrays for a quantized graph's arguments. Its ranges, `th_dict`, are in its nodes."""
    arguments = qsym.list_arguments()
    wanted, made, broken = set(arguments), dict(params), []
    for name, weight in params.items():
        for suffix, convert in (("_quantize", _by_tensor), ("_int8", _by_channel)):
            if name + suffix in wanted and name + suffix not in params:
                dense = weight.as_nd_ndarray().tostype("default")
                broken += [] if np.isfinite(dense.asnumpy()).all() else [name]
                made |= {name + ending: part for ending, part in convert(dense).items()}
    if broken:
        raise MXNetError(f"cannot quantize: {', '.join(broken)} have values that are not finite")
    return {name: made[name] for name in arguments if name in made}


def _collector_for(calib_mode: str | None, dtype: str, outputs: list[str], custom: Any) -> Any:
    if (calib_mode or "none") not in CALIBRATIONS:
        raise ValueError(f"calib_mode must be one of {', '.join(CALIBRATIONS)}, not {calib_mode!r}")
    if calib_mode == "customize" and custom is None:
        raise ValueError("calib_mode='customize' needs a LayerOutputCollector")
    if calib_mode == "entropy":
        return _LayerHistogramCollector(include_layer=outputs)
    if calib_mode == "naive":
        return _LayerOutputMinMaxCollector(dtype, outputs)
    return custom if calib_mode == "customize" else None


def quantize_graph(
    sym: Symbol,
    arg_params: Arrays,
    aux_params: Arrays,
    ctx: Context = CPU,
    excluded_sym_names: Names = None,
    excluded_op_names: Names = None,
    calib_mode: str | None = "entropy",
    quantized_dtype: str = "int8",
    quantize_mode: str = "full",
    quantize_granularity: str = "tensor-wise",
    LayerOutputCollector: Any = None,
    logger: Any = None,
) -> tuple[Symbol, Arrays, Arrays, Any]:
    """The first half of `quantize_model`: the model without ranges, and a collector or None.

    Make `collector.collect` the monitor callback of an executor of `sym`, with `monitor_all`, run
    that on sample data, and then call `calib_graph`. With `calib_mode='customize'` the collector is
    `LayerOutputCollector`, which must fill its `min_max_dict` with a range for each output.
    """
    choices = quantized_dtype, quantize_mode, quantize_granularity
    excluded = excluded_sym_names, excluded_op_names
    qsym, outputs = _rewritten(sym, choices, excluded, arg_params, calib_mode not in (None, "none"))
    collector = _collector_for(calib_mode, quantized_dtype, outputs, LayerOutputCollector)
    if logger:
        logger.info("Quantized the graph; %d outputs need ranges", len(outputs))
    return qsym, _quantize_params(qsym, arg_params, None), aux_params, collector


def _with_ranges(qsym: Symbol, collector: Any, calib_mode: Any, dtype: str, logger: Any) -> Symbol:
    if calib_mode == "entropy":
        ranges = _get_optimal_thresholds(collector.hist_dict, dtype, logger=logger)
    else:
        ranges = collector.min_max_dict
    return _calibrate_quantized_sym(qsym, ranges)


def calib_graph(
    qsym: Symbol,
    arg_params: Arrays,
    aux_params: Arrays,
    collector: Any,
    calib_mode: str = "entropy",
    quantized_dtype: str = "int8",
    logger: Any = logging,
) -> Model:
    """The second half of `quantize_model`: gives `qsym` the ranges that `collector` has found."""
    kept = "hist_dict" if calib_mode == "entropy" else "min_max_dict"
    if calib_mode not in CALIBRATIONS[1:] or not hasattr(collector, kept):
        raise ValueError(
            f"calib_mode must be the one that the collector was made for, not {calib_mode!r}"
        )
    qsym = _with_ranges(qsym, collector, calib_mode, quantized_dtype, logger)
    return qsym, _quantize_params(qsym, arg_params, None), aux_params


def _keep_zeros(name: str, array: NDArray) -> None:
    array[:] = 0


def _bound(
    model: Model, inputs: Sequence[Any], labels: Sequence[Any] | None, ctx: Context
) -> Module:
    """A module of the float model, for inputs and labels with these names and shapes."""
    sym, arg_params, aux_params = model
    data_names, label_names = ([each[0] for each in given or ()] for given in (inputs, labels))
    module = Module(sym, data_names, label_names, context=ctx, logger=logging.getLogger(__name__))
    module.bind(inputs, labels or None, for_training=False)
    # Labels that are not given play no part in prediction.
    given = {*arg_params, *aux_params, *data_names, *label_names}
    if missing := [n for n in sym.list_inputs() if n not in given and not n.endswith("label")]:
        raise ValueError(f"the graph needs {missing}, which are neither parameters nor data")
    module.init_params(_keep_zeros, arg_params, aux_params, allow_missing=True, allow_extra=True)
    return module


def quantize_model(
    sym: Symbol,
    arg_params: Arrays,
    aux_params: Arrays,
    data_names: Names = ("data",),
    label_names: Names = ("softmax_label",),
    ctx: Context = CPU,
    excluded_sym_names: Names = None,
    excluded_op_names: Names = None,
    calib_mode: str | None = "entropy",
    calib_data: Any = None,
    num_calib_examples: int | None = None,
    quantized_dtype: str = "int8",
    quantize_mode: str = "smart",
    quantize_granularity: str = "tensor-wise",
    logger: Any = None,
) -> Model:
    """Return a graph that computes in 8 bits, its arguments, and its auxiliary states.

    `quantize_model_mkldnn` also fuses layers, which is faster and more accurate.

    Args:
        sym: The float32 graph.
        arg_params: The arrays of its arguments.
        aux_params: Those of its auxiliary states.
        data_names: The inputs that the data of `calib_data` feed.
        label_names: Those that its labels feed, if the graph has them.
        ctx: Where to calibrate.
        excluded_sym_names: Nodes that stay float.
        excluded_op_names: Operators that stay float.
        calib_mode: How the range of each output is found: in every pass ('none'), as the extremes
            on `calib_data` ('naive'), or by clipping rare values there ('entropy').
        calib_data: A DataIter of samples.
        num_calib_examples: Stop after the batch that reaches this many.
        quantized_dtype: 'int8', 'uint8', or 'auto' for uint8 wherever nothing is negative.
        quantize_mode: 'full' converts every operator that can be. 'smart' converts the products,
            and the others only between those.
        quantize_granularity: 'channel-wise' gives each unit of a dense layer its own scale.
        logger: Is told of the progress.
    """
    if not isinstance(ctx, Context):
        raise ValueError(f"ctx must be one Context, not {ctx!r}")
    options = calib_mode, quantized_dtype, quantize_mode, quantize_granularity
    qsym, qarg_params, _, collector = quantize_graph(
        sym,
        arg_params,
        aux_params,
        ctx,
        excluded_sym_names,
        excluded_op_names,
        *options,
        None,
        logger,
    )
    if collector is None:
        return qsym, qarg_params, aux_params
    if not hasattr(calib_data, "provide_data"):
        raise ValueError(f"calib_mode={calib_mode!r} needs a DataIter as calib_data")
    provided = [each[0] for each in calib_data.provide_data]
    if set(provided) != set(data_names or ()):
        raise ValueError(f"data_names is {data_names}, but calib_data provides {provided}")
    used = set(label_names or ()) & set(sym.list_arguments())
    labels = [each for each in calib_data.provide_label or () if each[0] in used]
    module = _bound((sym, arg_params, aux_params), calib_data.provide_data, labels, ctx)
    _collect_layer_statistics(module, calib_data, collector, num_calib_examples, logger)
    qsym = _with_ranges(qsym, collector, calib_mode, quantized_dtype, logger)
    return qsym, qarg_params, aux_params


def quantize_model_mkldnn(
    sym: Symbol,
    arg_params: Arrays,
    aux_params: Arrays,
    data_names: Names = ("data",),
    label_names: Names = ("softmax_label",),
    ctx: Context = CPU,
    excluded_sym_names: Names = None,
    excluded_op_names: Names = None,
    calib_mode: str | None = "entropy",
    calib_data: Any = None,
    num_calib_examples: int | None = None,
    quantized_dtype: str = "int8",
    quantize_mode: str = "smart",
    quantize_granularity: str = "tensor-wise",
    logger: Any = None,
) -> Model:
    """As `quantize_model`, with layers fused before and conversions fused after."""
    qsym, qarg_params, _ = quantize_model(
        sym.get_backend_symbol(BACKEND),
        arg_params,
        aux_params,
        data_names,
        label_names,
        ctx,
        excluded_sym_names,
        excluded_op_names,
        calib_mode,
        calib_data,
        num_calib_examples,
        quantized_dtype,
        quantize_mode,
        quantize_granularity,
        logger,
    )
    return qsym.get_backend_symbol(BACKEND), qarg_params, aux_params
