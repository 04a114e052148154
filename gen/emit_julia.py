"""Emits the Julia package's ccalls, operators and data providers, and the spec's examples."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any

from . import describe, plain
from .emit_api import HANDLES, Call
from .model import Op, Param

# The types of spec/api.yaml as ccall's. native.jl defines the conversions.
C_TYPES = {
    "int": "Cint",
    "int64": "Int64",
    "double": "Cdouble",
    "bool": "Bool",
    "string": "Cstring",
    "bytes": "Bytes",
    "buffer": "Bytes",
    "ints": "List{Int64}",
    "doubles": "List{Cdouble}",
    "strings": "List{Cstring}",
    "shapes": "List{List{Int64}}",
    "arrays": "List{Object{:array}}",
    "arrays_or_null": "List{Optional{:array}}",
    "symbols": "List{Optional{:symbol}}",
    **{kind: f"Object{{:{kind}}}" for kind in ("array", *HANDLES)},
}
RESERVED = {"begin", "end", "function", "global", "local", "let", "do", "module", "quote", "const"}
# The Julia function for each sign of plain.ARITHMETIC that Julia spells otherwise.
SIGNS = {"**": "^"}
TYPE_WORDS = {
    "int": "Integer",
    "bool": "Bool",
    "float": "Real",
    "number": "Real",
    "shape": "tuple of integers",
    "ints": "tuple of integers",
    "floats": "vector of numbers",
    "string": "String",
    "dtype": "element type",
    "device": "Context",
}


def identifier(name: str) -> str:
    return f'var"{name}"' if name in RESERVED else name


def _escaped(text: str) -> str:
    return re.sub(r'([\\"$])', r"\\\1", text)


def _tuple(items: list[str]) -> str:
    return f"({', '.join(items)}{',' if len(items) == 1 else ''})"


def literal(value: Any) -> str:
    """A list of integers becomes a tuple, in Julia's order of dimensions."""
    match value:
        case None:
            return "nothing"
        case bool():
            return str(value).lower()
        case str():
            return f'"{_escaped(value)}"'
        case list() | tuple() if any(isinstance(item, float) for item in value):
            return f"[{', '.join(map(literal, value))}]"
        case list() | tuple():
            return _tuple([literal(item) for item in reversed(value)])
        case float() if not math.isfinite(value):
            return repr(value).replace("inf", "Inf").replace("nan", "NaN")
    return repr(value)


def _markdown(text: str) -> str:
    """Keeps the spec's `code`, and makes the rest plain text."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"([\\*_$\[\]])", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def _docstring(lines: list[str]) -> str:
    return '"""\n' + _escaped("\n".join(lines)) + '\n"""'


def _call(call: Call) -> str:
    passed = [f"{identifier(name)}::{C_TYPES[kind]}" for kind, name in call.arguments]
    passed += [f"_{name}::Ref{{{C_TYPES[kind]}}}" for kind, name in call.results]
    results = [f"take(_{name}[])" for _, name in call.results] or ["nothing"]
    option = "gc_safe=true " if call.blocking else ""
    lines = [
        _docstring([_markdown(call.doc)]),
        f"function {call.name}({', '.join(identifier(name) for _, name in call.arguments)})",
        *(f"    _{name} = Ref{{{C_TYPES[kind]}}}()" for kind, name in call.results),
        f"    check(@ccall {option}LIBRARY.mx_api_{call.name}({', '.join(passed)})::Cint)",
        f"    return {', '.join(results)}",
        "end\n",
    ]
    return "\n".join(lines)


def _default(param: Param) -> str:
    is_vector = param.type == "floats" and param.default is not None
    return f"[{', '.join(map(literal, param.default))}]" if is_vector else literal(param.default)


def _param_note(param: Param) -> str:
    kind = " or ".join(f"`{literal(each)}`" for each in param.choices) or TYPE_WORDS[param.type]
    if param.bounds:
        low, high = param.bounds
        kind += f" from {low:.15g}" + ("" if math.isinf(high) else f" to {high:.15g}")
    kind += ", or `nothing`" * param.nullable + "; required" * param.required
    return f"- `{identifier(param.name)}` ({kind}): {_markdown(param.doc)}"


def _help(op: Op, name: str, notes: list[str]) -> str:
    inputs = [port.name + "..." * port.variadic for port in op.inputs]
    keywords = [identifier(p.name) + ("" if p.required else f"={_default(p)}") for p in op.params]
    signature = ", ".join(inputs) + ("; " + ", ".join(keywords) if keywords else "")
    lines = [f"    {name}({signature})", "", _markdown(op.doc), ""]
    if name != op.name:
        lines += [f"Another name for `{op.name}`.", ""]
    for port in op.inputs:
        if said := describe.input_notes(port):
            lines.append(f"- `{port.name}`: {_markdown(said)}")
    return _docstring([*lines, *map(_param_note, op.params), *notes])


def _function(op: Op, name: str, inputs: str, callee: str) -> str:
    names = [identifier(param.name) for param in op.params]
    keywords = "".join(f"{each}=unset, " for each in names)
    keys = ", ".join(f'"{param.name}"' for param in op.params)
    given = f"String[{keys}], listed({', '.join(names)}), keywords"
    return f"function {name}({inputs}; {keywords}keywords...)\n    {callee}, {given})\nend\n"


def _operators(ops: list[Op]) -> Iterator[str]:
    for op in ops:
        has_axes = any(param.name in ("axis", "axes", "dim") for param in op.params)
        notes = ["", "Axis 0 is Julia's last dimension, and axis -1 its first."] * has_axes
        for name in (op.name, *op.aliases):
            yield _help(op, name, notes)
            yield _function(op, name, "inputs::Input...", f'apply("{name}", inputs')
    yield f"const NAMES = [{', '.join(f':{n}' for op in ops for n in (op.name, *op.aliases))}]"


def _providers(iterators: list[Op]) -> Iterator[str]:
    notes = [
        "- `data_name` (Symbol): The variable that takes the data; `:data` by default.",
        "- `label_name` (Symbol, or `nothing`): The same for the labels; `:softmax_label`.",
    ]
    for each in iterators:
        for name in dict.fromkeys([each.name, re.sub("Iter$", "Provider", each.name)]):
            yield _help(each, name, notes)
            yield _function(each, name, "", f'open_provider("{each.name}"')


def _arithmetic() -> Iterator[str]:
    for sign, forms in plain.ARITHMETIC.items():
        names = ", ".join(map(literal, vars(forms).values()))
        yield f"operators_of(::typeof({SIGNS.get(sign, sign)})) = Arithmetic({names})"


def _array(values: plain.Values, dtype: str) -> str:
    elements = ", ".join(map(literal, values.elements))
    return f'Values("{dtype}", {literal(values.shape)}, Float64[{elements}])'


def _example(example: plain.Example) -> str:
    variadic = {port.name for port in example.op.inputs if port.variadic}
    inputs = [
        f'"{"" if each.port in variadic else each.port}" => {_array(each, each.dtype)}'
        for each in example.inputs
    ]
    ordered = {param.name for param in example.op.params if param.type == "floats"}
    params = [
        f'"{key}" => '
        + literal([*map(float, value)] if key in ordered and isinstance(value, list) else value)
        for key, value in example.params.items()
    ]
    gives = [_array(each, "float64") for each in example.gives]
    lists = ", ".join(f"Any[{', '.join(items)}]" for items in (inputs, params, gives))
    return f"check({literal(example.label)}, :{example.op.name}, {lists}, {example.tolerance})"


def files(product: plain.Product) -> Iterator[tuple[str, str]]:
    contents = {
        "src/generated/calls.jl": map(_call, product.calls),
        "src/generated/operators.jl": _operators(product.ops),
        "src/generated/providers.jl": _providers(product.iterators),
        "src/generated/arithmetic.jl": _arithmetic(),
        "test/generated/examples.jl": map(_example, product.examples),
    }
    for name, parts in contents.items():
        yield name, "\n".join([f"# {plain.NOTICE}\n", *parts, ""])
