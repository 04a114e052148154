"""The methods of Symbol that hand a graph to a backend."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from _mxnet import _capi

from ..context import Context
from ._binding import _in_order


def _by_name(arrays: Any, names: list[str], what: str) -> dict[str, Any]:
    listed = _in_order(what, {} if arrays is None else arrays, names, False)
    return {name: x for name, x in zip(names, listed, strict=True) if x is not None}


class Partitioning:
    def get_backend_symbol(self: Any, backend: str) -> Any:
        """A copy in which `backend` has grouped nodes: `optimize_for` without options."""
        return self.optimize_for(backend, skip_infer=True)

    def optimize_for(
        self: Any,
        backend: str,
        args: Any = None,
        aux: Any = None,
        ctx: Context | None = None,
        shape_dict: Mapping[str, Any] | None = None,
        type_dict: Mapping[str, Any] | None = None,
        stype_dict: Mapping[str, str] | None = None,
        skip_infer: bool = False,
        **kwargs: Any,
    ) -> Any:
        """A copy in which `backend` has grouped nodes into subgraphs.

        The result serves any inputs on any device, so what is said of those is only checked.

        Args:
            backend: 'MKLDNN' fuses layers for prediction. 'MKLDNN_QUANTIZE' fuses what can be
                quantized, and finishes a quantized graph.
            args: Arrays for the arguments, in a list, or for some of them in a dict.
            aux: The same for the auxiliary states.
            ctx: A hint: where the graph will run.
            shape_dict: The shapes of variables that have no array.
            type_dict: Their dtypes.
            stype_dict: A hint: their storage types.
            skip_infer: Do not check that the shapes and dtypes agree with the graph.
            kwargs: The backend's options. There is only `dedup_subgraph`, a hint.
        """
        result = type(self)(_capi.symbol_partition(self._handle, backend, list(kwargs)))
        arrays = _by_name(args, self.list_arguments(), "args")
        arrays |= _by_name(aux, self.list_auxiliary_states(), "aux")
        shapes = {**(shape_dict or {}), **{name: x.shape for name, x in arrays.items()}}
        dtypes = {**(type_dict or {}), **{name: x.dtype for name, x in arrays.items()}}
        if (shapes or dtypes) and not skip_infer:
            names = set(self.list_inputs())
            self.infer_shape_partial(**{n: tuple(x) for n, x in shapes.items() if n in names})
            self.infer_type_partial(**{n: x for n, x in dtypes.items() if n in names})
        return result
