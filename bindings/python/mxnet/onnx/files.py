"""The public functions. They import `onnx` only when they are called."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import ndarray, symbol
from ..base import MXNetError
from ..ndarray import NDArray
from ..symbol import Symbol

FilePath = str | os.PathLike[str]
Imported = tuple[Symbol, dict[str, NDArray], dict[str, NDArray]]
LARGEST_FILE = 2**31 - 1


def _parameters(params: Any) -> dict[str, Any]:
    if isinstance(params, str | os.PathLike):
        params = ndarray.load(params) or {}
    groups = params if isinstance(params, list | tuple) else [params]
    if not all(isinstance(group, Mapping) for group in groups):
        raise ValueError("params must be a file of named arrays, a dict, or [arguments, states]")
    return {
        name[4:] if name.startswith(("arg:", "aux:")) else name: array
        for group in groups
        for name, array in group.items()
    }


def export_model(
    sym: Symbol | FilePath,
    params: Any,
    in_shapes: Sequence[Sequence[int]] | None = None,
    in_types: Any = np.float32,
    onnx_file_path: FilePath = "model.onnx",
    verbose: bool = False,
    dynamic: bool = False,
    dynamic_input_shapes: Sequence[Sequence[int | str | None]] | None = None,
    run_shape_inference: bool = False,
    input_type: Any = None,
    input_shape: Sequence[Sequence[int]] | None = None,
) -> Any:
    """Write what a model predicts as an ONNX file of opset 18, and return the file's path.

    Args:
        sym: The graph, or its JSON file.
        params: Its arrays: a file, a dict, or a list of the arguments' and the states' dicts.
        in_shapes: A shape for each variable without an array, in order. Labels may be left out.
        in_types: The inputs' dtype, or a list with one for each.
        onnx_file_path: The file to write. If the export fails, it is left as it was.
        verbose: Log the ONNX graph.
        dynamic: Let some of the inputs' sizes vary; `in_shapes` is then an optional example.
        dynamic_input_shapes: The shapes, with None or a name for each size that varies.
        run_shape_inference: Store the shapes of the inner values too.
        input_type: The older name of `in_types`.
        input_shape: The older name of `in_shapes`.
    """
    import onnx

    from ..gluon._files import replacing
    from ._export import export

    in_shapes = in_shapes if input_shape is None else input_shape
    if bool(dynamic) != (dynamic_input_shapes is not None):
        raise ValueError("dynamic=True and dynamic_input_shapes must be given together")
    shapes = dynamic_input_shapes if dynamic else in_shapes
    if shapes is None:
        raise ValueError("in_shapes must give the shape of each input")
    graph = sym if isinstance(sym, Symbol) else symbol.load(os.fspath(sym))
    dtypes = in_types if input_type is None else input_type
    model = export(graph, _parameters(params), shapes, in_shapes, dtypes, LARGEST_FILE)
    if run_shape_inference:
        model = onnx.shape_inference.infer_shapes(model)
    if verbose:
        steps = (f"{', '.join(n.output)} = {n.op_type}{list(n.input)}" for n in model.graph.node)
        logging.info("The ONNX graph:\n%s", "\n".join(steps))
    with replacing(onnx_file_path) as scratch:
        scratch.write_bytes(model.SerializeToString())
    return onnx_file_path


def get_operator_support(opset_version: int | None = None) -> list[str]:
    """The operators that `export_model` translates, for at least some of their parameters.

    Files have one opset, so there are none for an `opset_version` before it.
    """
    from _mxnet.maps import PUBLIC

    from ._export import OPSET, has_translation

    if opset_version is not None and opset_version < OPSET:
        return []
    return list(filter(has_translation, PUBLIC))


class GraphProto:
    """Converts the `graph` of an ONNX model."""

    def from_onnx(self, graph: Any, opset_version: int) -> Imported:
        """The symbol, the arrays of its arguments, and those of its auxiliary states."""
        from ._import import convert

        return convert(graph, opset_version)

    def get_graph_metadata(self, graph: Any) -> dict[str, list[tuple[str, tuple[int, ...]]]]:
        """The names and shapes of the inputs and the outputs. A size that varies is 0."""

        def described(values: Any) -> list[tuple[str, tuple[int, ...]]]:
            return [
                (value.name, tuple(size.dim_value for size in value.type.tensor_type.shape.dim))
                for value in values
            ]

        stored = {tensor.name for tensor in graph.initializer}
        return {
            "input_tensor_data": described(v for v in graph.input if v.name not in stored),
            "output_tensor_data": described(graph.output),
        }

    def graph_to_gluon(self, graph: Any, ctx: Any, opset_version: int) -> Any:
        """A SymbolBlock on `ctx`, which takes those of the graph's inputs that it reads."""
        from ..gluon import SymbolBlock

        outputs, arguments, states = self.from_onnx(graph, opset_version)
        variables = outputs.get_internals()
        names = [name for name, _ in self.get_graph_metadata(graph)["input_tensor_data"]]
        read = set(outputs.list_inputs())
        block = SymbolBlock(outputs, [variables[name] for name in names if name in read])
        for name, array in arguments.items():
            if np.dtype(array.dtype).kind != "f":  # indices and masks are not learnt
                block.params[name].grad_req = "null"
        block.collect_params().load_dict(
            arguments | states, ctx, cast_dtype=True, dtype_source="saved"
        )
        return block


def _load(model_file: Any, with_data: bool = True) -> tuple[Any, int]:
    """A file's graph, and its version of the standard operators."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load(model_file, format="protobuf", load_external_data=with_data)
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise MXNetError(f"{model_file} is not a whole ONNX model: {error}") from None
    if not model.graph.output:
        raise MXNetError(f"{model_file} is not a whole ONNX model: it has no outputs")
    versions = [each.version for each in model.opset_import if each.domain in ("", "ai.onnx")]
    return model.graph, max(versions, default=1)


def import_model(model_file: FilePath) -> Imported:
    """An ONNX file's symbol, the arrays of its arguments, and those of its auxiliary states."""
    return GraphProto().from_onnx(*_load(model_file))


def import_to_gluon(model_file: FilePath, ctx: Any) -> Any:
    """An ONNX file as a SymbolBlock, with its parameters on the context or contexts `ctx`."""
    graph, version = _load(model_file)
    return GraphProto().graph_to_gluon(graph, ctx, version)


def get_model_metadata(model_file: FilePath) -> dict[str, list[tuple[str, tuple[int, ...]]]]:
    """The names and shapes of a file's `input_tensor_data` and `output_tensor_data`."""
    return GraphProto().get_graph_metadata(_load(model_file, with_data=False)[0])
