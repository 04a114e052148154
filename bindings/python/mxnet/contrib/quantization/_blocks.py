"""Quantizing a Gluon block."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from ... import autograd
from ... import ndarray as nd
from ...context import Context
from ...gluon import HybridBlock, SymbolBlock
from ...gluon.block.nesting import _regroup
from ...io import DataBatch, DataDesc
from ...ndarray import NDArray
from ...symbol import Symbol
from ...util import is_np_array
from ._calibration import run_batches
from ._graphs import (
    BACKEND,
    CPU,
    Arrays,
    Names,
    _with_ranges,
    names_in,
    node_names,
    quantize_graph,
)


def _batches(calib_data: Iterable[Any]) -> Iterator[list[NDArray]]:
    """The arrays of each batch. Labels may follow the inputs."""
    for batch in calib_data:
        arrays = batch.data if isinstance(batch, DataBatch) else batch
        arrays = arrays if isinstance(arrays, list | tuple) else [arrays]
        yield [x if isinstance(x, NDArray) else nd.array(x) for x in arrays]


def _trace(network: HybridBlock, arrays: Sequence[NDArray]) -> None:
    """Trace the block on as many of the arrays as it takes."""
    count = len(network._cached_graph[0]) if network._cached_graph else len(arrays)
    while not network._cached_graph:
        try:
            network._get_graph(*arrays[:count])
        except TypeError:
            if not (count := count - 1):
                raise
    if len(arrays) < count:
        raise ValueError(f"'{network.name}' takes {count} inputs, not {len(arrays)}")
    params = list(network.collect_params().values())
    if any(param._deferred_init for param in params):
        network._finish_deferred_init(params, _regroup(list(arrays[:count]), network._in_format))


def _examples(data_shapes: Sequence[Any]) -> list[NDArray]:
    zeros = [nd.zeros(each[1], dtype=getattr(each, "dtype", np.float32)) for each in data_shapes]
    return [x.as_np_ndarray() for x in zeros] if is_np_array() else zeros


def _watched(
    sym: Symbol, params: Arrays, input_names: list[str], collector: Any, ctx: Context
) -> Callable[[list[NDArray]], int]:
    """What runs the graph on a batch in view of the collector, and counts the examples."""
    graph, names = nd.CachedOp(sym), sym.list_inputs()
    graph._register_op_hook(lambda name, _, array: collector.collect(name, array), True)
    placed = {name: array.as_in_context(ctx) for name, array in params.items()}

    def run(batch: list[NDArray]) -> int:
        given = zip(input_names, batch, strict=False)
        arrays = placed | {name: x.as_nd_ndarray().as_in_context(ctx) for name, x in given}
        for name in names:  # a hook is not shown the variables
            collector.collect(name.encode(), arrays[name])
        with autograd.pause():
            graph(*(arrays[name] for name in names))
        return len(batch[0])

    return run


def quantize_net_v2(
    network: HybridBlock,
    quantized_dtype: str = "auto",
    quantize_mode: str = "full",
    quantize_granularity: str = "tensor-wise",
    exclude_layers: Names = None,
    exclude_layers_match: Names = None,
    exclude_operators: Names = None,
    calib_data: Iterable[Any] | None = None,
    data_shapes: Sequence[DataDesc] | None = None,
    calib_mode: str | None = "none",
    num_calib_examples: int | None = None,
    ctx: Context = CPU,
    LayerOutputCollector: Any = None,
    logger: Any = None,
) -> SymbolBlock:
    """Return a fused copy of a float32 block that predicts in 8 bits.

    Args:
        network: The block, with its trained parameters.
        quantized_dtype: As in `quantize_model`.
        quantize_mode: As in `quantize_model`.
        quantize_granularity: As in `quantize_model`.
        exclude_layers: Nodes that stay float, such as 'dense0_fwd'.
        exclude_layers_match: So do those whose names contain one of these.
        exclude_operators: Operators that stay float.
        calib_data: Batches of samples: a DataLoader, a DataIter or a list. Labels are ignored.
        data_shapes: A DataDesc for each input, if there is no `calib_data`.
        calib_mode: As in `quantize_model`, or 'customize'.
        num_calib_examples: Stop after the batch that reaches this many.
        ctx: Where to calibrate, and where the copy's parameters are.
        LayerOutputCollector: For 'customize'; see `quantize_graph`.
        logger: Is told of the progress.
    """
    if not isinstance(network, HybridBlock):
        raise ValueError(f"a HybridBlock is needed, not {type(network).__name__}")
    if not isinstance(ctx, Context):
        raise ValueError(f"ctx must be one Context, not {ctx!r}")
    batches = _batches(() if calib_data is None else calib_data)
    first = list(islice(batches, 1))
    if not first and calib_mode in ("naive", "entropy", "customize"):
        raise ValueError(f"calib_mode={calib_mode!r} needs calib_data with at least one batch")
    if not (first or data_shapes):
        raise ValueError("give calib_data or data_shapes")
    _trace(network, first[0] if first else _examples(data_shapes or ()))
    inputs, graph = network._cached_graph
    sym = graph.as_nd_ndarray().get_backend_symbol(BACKEND)
    params = network.collect_params()
    arg_params, aux_params = (
        {name: params[name]._reduce().as_nd_ndarray() for name in names if name in params}
        for names in (sym.list_arguments(), sym.list_auxiliary_states())
    )
    parts = names_in(exclude_layers_match, "exclude_layers_match")
    excluded = names_in(exclude_layers, "exclude_layers")
    excluded += [name for name in node_names(sym) if any(part in name for part in parts)]
    options = calib_mode, quantized_dtype, quantize_mode, quantize_granularity, LayerOutputCollector
    qsym, qarg_params, _, collector = quantize_graph(
        sym, arg_params, aux_params, ctx, excluded, exclude_operators, *options, logger
    )
    if collector is not None:
        run = _watched(sym, arg_params | aux_params, [x.name for x in inputs], collector, ctx)
        run_batches(run, chain(first, batches), num_calib_examples, logger)
        qsym = _with_ranges(qsym, collector, calib_mode, quantized_dtype, logger)

    result = SymbolBlock(qsym.get_backend_symbol(BACKEND), inputs)
    result._in_format, result._out_format = network._in_format, network._out_format
    for name, value in {**qarg_params, **aux_params}.items():
        result.params[name].grad_req = "null"
        result.params[name]._load_init(value, ctx, cast_dtype=True, dtype_source="saved")
    return result


def quantize_net(
    network: HybridBlock,
    quantized_dtype: str = "auto",
    quantize_mode: str = "full",
    exclude_layers: Names = None,
    exclude_layers_match: Names = None,
    exclude_operators: Names = None,
    calib_data: Iterable[Any] | None = None,
    data_shapes: Sequence[DataDesc] | None = None,
    calib_mode: str | None = "none",
    num_calib_examples: int | None = None,
    ctx: Context = CPU,
    logger: Any = None,
) -> SymbolBlock:
    """`quantize_net_v2`, tensor-wise and without a collector of one's own."""
    return quantize_net_v2(
        network,
        quantized_dtype,
        quantize_mode,
        "tensor-wise",
        exclude_layers,
        exclude_layers_match,
        exclude_operators,
        calib_data,
        data_shapes,
        calib_mode,
        num_calib_examples,
        ctx,
        logger=logger,
    )
