"""Emits the maps' expressions and the compositions' parts, from which ONNX export works."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from . import syntax
from .model import Op, Spec
from .scalar import InexactError, Loop

HEADER = '''"""Generated from spec/. Do not edit."""

# For each map: its inputs, its statements, and whether it computes integers in int64.
MAPS: dict[str, tuple[tuple[str, ...], str, bool]] = {'''


def _is_exact(op: Op, body: list[ast.stmt]) -> bool:
    try:
        Loop(op, "int64").statements(body, "a[{}]")
    except InexactError:
        return False
    return True


def _always_named(node: ast.AST) -> Iterator[str]:
    """The names in a formula, outside its branches and loops."""
    if isinstance(node, ast.Name):
        yield node.id
    elif not isinstance(node, ast.If | ast.IfExp | ast.For | ast.ListComp):
        for child in ast.iter_child_nodes(node):
            yield from _always_named(child)


def _parts(spec: Spec) -> Iterator[str]:
    formulas = {name: function.body or "" for name, function in spec.functions.items()}
    formulas |= {op.name: op.compose for op in spec.ops if op.compose}
    known = {name: name for name in spec.functions} | {n: op.name for n, op in spec.by_name.items()}
    yield "# What each composition or function calls, whatever its parameters."
    yield "PARTS: dict[str, list[str]] = {"
    for name, text in formulas.items():
        body = syntax.parse(text, spec.macros)
        nodes = [node for statement in body for node in ast.walk(statement)]
        called = syntax.names_in(*(node.func for node in nodes if isinstance(node, ast.Call)))
        always = called.intersection(n for statement in body for n in _always_named(statement))
        parts = {known[each] for each in always if each in known}
        yield f"    {name!r}: {sorted(parts)!r},"
    yield "}"
    yield f"PUBLIC: list[str] = {sorted(op.name for op in spec.ops if not op.private)!r}\n"


def files(spec: Spec) -> Iterator[tuple[str, str]]:
    lines = [HEADER]
    for op in spec.ops:
        if op.map and not op.compose and not any(port.mutated for port in op.inputs):
            body = syntax.parse(op.map, spec.macros)
            inputs, text = tuple(port.name for port in op.inputs), "\n".join(map(ast.unparse, body))
            lines.append(f"    {op.name!r}: {(inputs, text, _is_exact(op, body))!r},")
    yield "python/_mxnet/maps.py", "\n".join([*lines, "}", *_parts(spec)])
