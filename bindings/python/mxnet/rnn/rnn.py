"""Checkpoints that hold each gate's weights apart, so that fused and plain cells can share them."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from .. import model, symbol
from ..symbol import Symbol
from ._base import BaseRNNCell, Weights, _cells_pack_weights, _cells_unpack_weights

__all__ = ["do_rnn_checkpoint", "load_rnn_checkpoint", "rnn_unroll", "save_rnn_checkpoint"]

Cells = BaseRNNCell | Sequence[BaseRNNCell]


def _listed(cells: Cells) -> Sequence[BaseRNNCell]:
    return [cells] if isinstance(cells, BaseRNNCell) else cells


def rnn_unroll(
    cell: BaseRNNCell,
    length: int,
    inputs: Any = None,
    begin_state: Sequence[Symbol] | None = None,
    input_prefix: str = "",
    layout: str = "NTC",
) -> tuple[Any, list[Any]]:
    """Deprecated: use `cell.unroll`. The inputs default to `{input_prefix}t0_data` and so on."""
    warnings.warn("rnn_unroll is deprecated: use the cell's unroll", stacklevel=2)
    if inputs is None:
        inputs = [symbol.var(f"{input_prefix}t{step}_data") for step in range(length)]
    return cell.unroll(length, inputs, begin_state, layout)


def save_rnn_checkpoint(
    cells: Cells, prefix: str, epoch: int, symbol: Symbol, arg_params: Weights, aux_params: Weights
) -> None:
    """`model.save_checkpoint`, with the weights of `cells` unpacked."""
    unpacked = _cells_unpack_weights(_listed(cells), arg_params)
    model.save_checkpoint(prefix, epoch, symbol, unpacked, aux_params)


def load_rnn_checkpoint(cells: Cells, prefix: str, epoch: int) -> tuple[Symbol, Weights, Weights]:
    """`model.load_checkpoint`, with the weights packed as `cells` need them."""
    graph, arg_params, aux_params = model.load_checkpoint(prefix, epoch)
    return graph, _cells_pack_weights(_listed(cells), arg_params), aux_params


def do_rnn_checkpoint(cells: Cells, prefix: str, period: int = 1) -> Callable[..., None]:
    """Return an `epoch_end_callback` that calls `save_rnn_checkpoint` every `period` epochs."""

    def save(iter_no: int, sym: Symbol, arg: Weights, aux: Weights) -> None:
        if (iter_no + 1) % max(1, int(period)) == 0:
            save_rnn_checkpoint(cells, prefix, iter_no + 1, sym, arg, aux)

    return save
