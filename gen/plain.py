"""What the emitters for Scala, Perl, R and Julia share. These languages use the plain calls of
spec/api.yaml, which take text and never call back."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import cases, emit_api, emit_iterators
from .dtype_rules import Rules
from .load import load
from .model import Op, SpecError

NOTICE = "Generated from spec/. Do not edit."

# MXNet's code for each dtype.
DTYPES = {
    **{"float32": 0, "float64": 1, "float16": 2, "uint8": 3, "int32": 4, "int8": 5, "int64": 6},
    **{"bool": 7, "bfloat16": 12},
}
TOLERANCES = {"float32": 2e-5, "float16": 1e-2, "bfloat16": 8e-2}


@dataclass(frozen=True)
class Arithmetic:
    """The operators behind a sign. Those with a number take it as the parameter `scalar`."""

    arrays: str
    symbols: str
    number_right: str
    number_left: str


def _arithmetic(arrays: str, symbols: str, right: str, left: str) -> Arithmetic:
    return Arithmetic(f"broadcast_{arrays}", f"_{symbols}", f"_{right}_scalar", f"_{left}_scalar")


ARITHMETIC = {
    "+": _arithmetic("add", "plus", "plus", "plus"),
    "-": _arithmetic("sub", "minus", "minus", "rminus"),
    "*": _arithmetic("mul", "mul", "mul", "mul"),
    "/": _arithmetic("div", "div", "div", "rdiv"),
    "%": _arithmetic("mod", "mod", "mod", "rmod"),
    "**": _arithmetic("power", "power", "power", "rpower"),
    "max": _arithmetic("maximum", "maximum", "maximum", "maximum"),
    "min": _arithmetic("minimum", "minimum", "minimum", "minimum"),
    "==": _arithmetic("equal", "equal", "equal", "equal"),
    "!=": _arithmetic("not_equal", "not_equal", "not_equal", "not_equal"),
    "<": _arithmetic("lesser", "lesser", "lesser", "greater"),
    "<=": _arithmetic("lesser_equal", "lesser_equal", "lesser_equal", "greater_equal"),
    ">": _arithmetic("greater", "greater", "greater", "lesser"),
    ">=": _arithmetic("greater_equal", "greater_equal", "greater_equal", "lesser_equal"),
}


@dataclass
class Values:
    """An array, with its shape and elements in row-major order."""

    shape: list[int]
    elements: list[float]


@dataclass
class Input(Values):
    port: str  # repeated, for a variadic one
    dtype: str


@dataclass
class Example:
    """An element may be off by `tolerance` times the largest finite one expected, or times 1."""

    op: Op
    label: str
    inputs: list[Input]
    params: dict[str, Any]
    gives: list[Values]
    tolerance: float


@dataclass
class Product:
    ops: list[Op]
    iterators: list[Op]  # only their names, docs and parameters
    calls: list[emit_api.Call]
    examples: list[Example]

    def interface(self, module: str) -> str:
        return emit_api.interface(self.calls, module)


def _values(nested: Any) -> Values:
    if not isinstance(nested, list):
        return Values([], [float(nested)])
    parts = [_values(item) for item in nested]
    inner = parts[0].shape if parts else []
    return Values([len(parts), *inner], [element for part in parts for element in part.elements])


def _array(op: Op, nested: Any) -> Values:
    return _values(nested if isinstance(nested, list) or op.is_numpy else [nested])


def usual_typing(call: dict[str, Any]) -> dict[str, Any]:
    return call["dtypes"].get("float32") or next(iter(call["dtypes"].values()))


def example(op: Op, rules: Rules, call: dict[str, Any]) -> Example:
    typing = usual_typing(call)
    inputs = [
        Input(**vars(_array(op, array["values"])), port=array["port"], dtype=dtype)
        for array, dtype in zip(call["inputs"], typing["inputs"], strict=True)
    ]
    counted = {op.count: len(inputs)} if op.count else {}
    is_single = rules.visible_outputs(op, counted | call["params"]) == 1
    gives = [_array(op, each) for each in ([call["gives"]] if is_single else call["gives"])]
    tolerance = max(TOLERANCES.get(dtype, TOLERANCES["float32"]) for dtype in typing["outputs"])
    return Example(op, f"{op.name}, {call['label']}", inputs, call["params"], gives, tolerance)


def product(spec_folder: Path) -> Product:
    spec = load(spec_folder / "ops")
    rules = Rules(spec)
    ops = [op for op in spec.ops if not (op.derived or op.is_numpy)]
    for sign, forms in ARITHMETIC.items():
        if missing := set(vars(forms).values()) - set(spec.by_name):
            raise SpecError(f"the sign {sign} needs the operator {missing.pop()}")
    return Product(
        ops,
        [each.schema for each in emit_iterators.load(spec_folder / "iterators.yaml")],
        [call for call in emit_api.load(spec_folder / "api.yaml") if call.is_plain],
        [example(op, rules, call) for op in ops for call in cases.examples(op, rules)],
    )
