"""The words for an operator's parts that docstrings and reference pages share."""

from __future__ import annotations

import math

from .model import Op, Param, Port

TYPE_WORDS = {
    "shape": "tuple of int",
    "ints": "tuple of int",
    "floats": "tuple of float",
    "number": "int or float",
    "string": "str",
    "device": "Context",
}


def param_type(param: Param) -> str:
    words = " or ".join(map(repr, param.choices)) or TYPE_WORDS.get(param.type, param.type)
    if param.bounds:
        low, high = param.bounds
        words += f" from {low:.15g}" + ("" if math.isinf(high) else f" to {high:.15g}")
    return words + (" or None" if param.nullable else "")


def param_default(param: Param) -> str:
    return "required" if param.required else f"default {param.default!r}"


def input_notes(port: Port) -> str:
    notes = [
        "Any number of arrays." if port.variadic else "",
        f"Given only if `{port.condition}`." if port.condition else "",
        "Updated in place." if port.mutated else "",
    ]
    return " ".join(filter(None, notes))


def example_call(op: Op, example: dict[str, object]) -> str:
    arguments = [f"{key}={value!r}" for key, value in example.items() if key != "gives"]
    return f"{op.name}({', '.join(arguments)}) gives {example.get('gives')}"
