"""Builds the ONNX model of a symbol and its parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from _mxnet.maps import MAPS, PARTS
from onnx import helper, numpy_helper

from .. import _dtypes, libinfo
from ..base import MXNetError
from ..symbol import Symbol
from . import (  # noqa: F401 (they add to the tables)
    _export_layers,
    _export_random,
    _export_sampling,
)
from ._export_arrays import TRANSLATIONS, WHOLE
from ._export_maps import translate_map
from ._problems import UnsupportedError, refusal, require
from ._sizes import Varying
from ._trace import Node, Step, Tracer, Value
from ._trials import Trials
from ._writer import Writer, type_code

OPSET, IR_VERSION = 18, 8


def has_translation(name: str, callers: tuple[str, ...] = ()) -> bool:
    """Whether the operator has one for at least some parameters."""
    if name in MAPS or name in TRANSLATIONS or name in callers:
        return True
    return name in PARTS and all(has_translation(part, (*callers, name)) for part in PARTS[name])


def _input_names(graph: Symbol, arrays: Mapping[str, Any], count: int) -> list[str]:
    names = graph.list_inputs()
    if len(set(names)) != len(names):
        repeated = sorted({name for name in names if names.count(name) > 1})
        raise MXNetError(f"different variables of the graph share the names {repeated}")
    free = [name for name in names if name not in arrays]
    inputs = free if len(free) == count else [n for n in free if not n.endswith("label")]
    if len(inputs) != count:
        raise ValueError(f"{count} shapes are given, but the variables without arrays are {free}")
    return inputs


def _by_input(names: Sequence[str], shapes: Sequence[Any], dynamic: bool) -> dict[str, Any]:
    if len(shapes) != len(names):
        raise ValueError(f"{len(shapes)} shapes are given for the inputs {names}")
    for name, shape in zip(names, shapes, strict=True):
        if not isinstance(shape, tuple | list) or not all(
            size >= 0
            if isinstance(size, int | np.integer)
            else dynamic and isinstance(size, str | None)
            for size in shape
        ):
            raise ValueError(f"the shape of {name} must be a tuple of sizes, not {shape!r}")
    return {name: tuple(shape) for name, shape in zip(names, shapes, strict=True)}


class _Translator:
    """A value that cannot be made gets a name all the same, and is a problem if it is needed."""

    def __init__(self, w: Writer, inputs: Sequence[str]) -> None:
        self.w, self.inputs = w, inputs
        self.names: dict[int, str] = {}
        self.input_values: list[Value] = []
        self.missing: dict[str, tuple[tuple[str, str, str], list[str]]] = {}

    def add(self, node: Node) -> None:
        self.w.stem = node.name
        for step in node.steps:
            self._add_step(node, step)
        for value in node.outputs:
            if value.number not in self.names:
                self.names[value.number] = self.w.new_name("untraced") if node.op else node.name
        if not node.op and node.name in self.inputs:
            self.input_values += node.outputs

    def _add_step(self, node: Node, step: Step) -> None:
        inputs = [self.names[value.number] if value else "" for value in step.inputs]
        nearby = [*filter(None, step.inputs), *node.inputs, *self.input_values]
        self.w.sizes = {}
        for value in nearby:
            for axis, size in enumerate(value.shape):
                if isinstance(size, Varying):
                    place = (self.names[value.number], axis)
                    if value in self.input_values or size not in self.w.sizes:
                        self.w.sizes[size] = place
        reason = f"ONNX lacks a hidden output of {step.op}"
        try:
            translation = translate_map if step.op in MAPS else TRANSLATIONS.get(step.op)
            cause = "it" if step.op == node.op else f"{step.op}, which it uses"
            require(translation, f"there is no translation of {cause}")
            made = translation(self.w, step, *inputs) if translation else []
        except UnsupportedError as error:
            made, reason = [], str(error)
        made = [made] if isinstance(made, str) else made
        while len(made) < len(step.outputs):
            made.append(self.w.new_name("missing"))
            self.missing[made[-1]] = (node.name, node.op or "", reason), inputs
        self.names.update(zip((value.number for value in step.outputs), made, strict=True))

    def needed(self, outputs: Sequence[str]) -> set[str]:
        sources = {name: node.input for node in self.w.nodes for name in node.output}
        sources |= {name: inputs for name, (_, inputs) in self.missing.items()}
        found, waiting = set(), list(outputs)
        while waiting:
            if (name := waiting.pop()) and name not in found:
                found.add(name)
                waiting += sources.get(name, ())
        return found


def _tensor(name: str, array: Any) -> Any:
    values = array if isinstance(array, np.ndarray) else array.asnumpy()
    if values.dtype == _dtypes.BFLOAT16:
        return helper.make_tensor(name, type_code("bfloat16"), values.shape, values.tobytes(), True)
    return numpy_helper.from_array(values, name)


def _output_names(graph: Symbol) -> list[str]:
    """As in MXNet, a node's only output has the node's name."""
    taken, names = set(graph.list_inputs()), []
    for full in graph.list_outputs():
        name = full.removesuffix("_output")
        while name in taken:
            name += "_output"
        taken.add(name)
        names.append(name)
    return names


def _described(name: str, value: Value, labels: Mapping[Varying, str]) -> Any:
    shape = [labels.get(size) if isinstance(size, Varying) else size for size in value.shape]
    return helper.make_tensor_value_info(name, type_code(value.dtype), shape)


def export(
    graph: Symbol,
    arrays: Mapping[str, Any],
    shapes: Sequence[Any],
    examples: Sequence[Any] | None,
    dtypes: Any,
    most_bytes: int,
) -> Any:
    """`shapes` may have None or a name for a size, and `examples` then has sizes that work."""
    inputs = _input_names(graph, arrays, len(shapes))
    dtypes = dtypes if isinstance(dtypes, list | tuple) else [dtypes] * len(inputs)
    if len(dtypes) != len(inputs):
        raise ValueError(f"{len(dtypes)} dtypes are given for the inputs {inputs}")
    declared = _by_input(inputs, shapes, True)
    usual = {} if examples is None else _by_input(inputs, examples, False)
    if any(len(shape) != len(declared[name]) for name, shape in usual.items()):
        raise ValueError(f"the shapes {examples} and {shapes} differ in their numbers of axes")
    tracer = Tracer(graph, arrays, dict(zip(inputs, dtypes, strict=True)), WHOLE)
    chooser = Trials(declared, usual, tracer.run)
    tracer.open_declined(chooser.shapes({}))
    trials, labelled = chooser.choose()
    nodes, results, problems = tracer.trace(trials)

    outputs = _output_names(graph)
    w = Writer([*graph.list_inputs(), *outputs])
    translator = _Translator(w, inputs)
    for node in nodes:
        translator.add(node)
    made = [translator.names[value.number] for value in results if value]
    # Beyond a node that could not be traced, there is no telling what is needed.
    ends = [translator.names[value.number] for node in nodes for value in node.outputs[:1]]
    needed = translator.needed(made + ends if problems else made)
    problems += [problem for name, (problem, _) in translator.missing.items() if name in needed]
    if problems:
        raise refusal("export to ONNX", problems)
    lacking = [n for n in graph.list_inputs() if n not in arrays and n not in inputs]
    if len(made) < len(results) or not needed.isdisjoint(lacking):
        raise ValueError(f"the outputs need shapes that are not given, such as those of {lacking}")

    stored = {name: array for name, array in arrays.items() if name in needed}
    size = sum(array.size * np.dtype(array.dtype).itemsize for array in stored.values())
    if size > most_bytes:
        raise MXNetError(f"the parameters have {size} bytes, but an ONNX file holds {most_bytes}")
    values = {node.name: node.outputs[0] for node in nodes if not node.op and node.name in inputs}
    labels = {
        size: label
        for name in inputs
        for size, label in zip(values[name].shape, labelled[name], strict=True)
        if isinstance(size, Varying)
    }
    steps = [node for node in w.nodes if not needed.isdisjoint(node.output)]
    steps += [helper.make_node("Identity", [x], [y], y) for x, y in zip(made, outputs, strict=True)]
    model = helper.make_model(
        helper.make_graph(
            steps,
            "mxnet",
            [_described(name, values[name], labels) for name in inputs],
            [_described(name, v, labels) for name, v in zip(outputs, results, strict=True)],
            [tensor for name, tensor in w.constants.items() if name in needed],
        ),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="libmxnet",
        producer_version=libinfo.__version__,
    )
    model.graph.initializer.extend(_tensor(name, array) for name, array in stored.items())
    return model
