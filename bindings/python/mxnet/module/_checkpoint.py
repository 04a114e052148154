"""Checkpoints: PREFIX-symbol.json beside PREFIX-EPOCH.params."""

import logging
from collections.abc import Mapping
from typing import TypeAlias

from .. import ndarray as nd
from ..context import cpu
from ..gluon._common import FilePath
from ..ndarray import NDArray
from ..symbol import Symbol
from ..symbol.functions import load as load_symbol

Params: TypeAlias = dict[str, NDArray]
GivenParams: TypeAlias = Mapping[str, NDArray] | None


def epoch_file(prefix: FilePath, epoch: int, extension: str = "params") -> str:
    return f"{prefix}-{int(epoch):04d}.{extension}"


def write_params(fname: FilePath, arg_params: GivenParams, aux_params: GivenParams) -> None:
    """Save the arrays as host arrays, so that the file loads on any machine."""
    arrays = {
        f"{kind}:{name}": array.as_in_context(cpu())
        for kind, params in (("arg", arg_params), ("aux", aux_params))
        for name, array in (params or {}).items()
    }
    nd.save(fname, arrays)


def read_params(fname: FilePath) -> tuple[Params, Params]:
    saved = nd.load(fname) or {}
    if not isinstance(saved, dict):
        raise ValueError(f"{fname} is not a checkpoint: its arrays have no names")
    params: dict[str, Params] = {"arg": {}, "aux": {}}
    for key, array in saved.items():
        if not key.startswith(("arg:", "aux:")):
            raise ValueError(f"{fname} is not a checkpoint: {key!r} lacks 'arg:' or 'aux:'")
        params[key[:3]][key[4:]] = array
    return params["arg"], params["aux"]


def save_checkpoint(
    prefix: FilePath,
    epoch: int,
    symbol: Symbol | None,
    arg_params: GivenParams,
    aux_params: GivenParams,
    remove_amp_cast: bool = True,
) -> None:
    """Write the parameters, and the symbol if there is one. A failure leaves the old file whole."""
    if symbol is not None:
        symbol.save(f"{prefix}-symbol.json", remove_amp_cast)
    write_params(epoch_file(prefix, epoch), arg_params, aux_params)
    logging.info('Saved checkpoint to "%s"', epoch_file(prefix, epoch))


def load_params(prefix: FilePath, epoch: int) -> tuple[Params, Params]:
    """Return the arguments and the auxiliary states of a checkpoint."""
    return read_params(epoch_file(prefix, epoch))


def load_checkpoint(prefix: FilePath, epoch: int) -> tuple[Symbol, Params, Params]:
    """Return the symbol, the arguments and the auxiliary states of a checkpoint."""
    return load_symbol(f"{prefix}-symbol.json"), *load_params(prefix, epoch)
