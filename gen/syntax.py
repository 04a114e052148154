"""Reading and rewriting formulas, which have Python's syntax."""

from __future__ import annotations

import ast
import copy
from collections.abc import Mapping

from .model import Macro, SpecError


class _Substitution(ast.NodeTransformer):
    def __init__(self, names: Mapping[str, ast.expr], macros: Mapping[str, Macro]) -> None:
        self.names = names
        self.macros = macros

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return copy.deepcopy(self.names.get(node.id, node))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        macro = self.macros.get(node.func.id) if isinstance(node.func, ast.Name) else None
        if macro is None:
            return node
        if node.keywords or len(node.args) != len(macro.arguments):
            raise SpecError(f"{macro.name} takes the arguments {', '.join(macro.arguments)}")
        arguments = dict(zip(macro.arguments, node.args, strict=True))
        return _Substitution(arguments, self.macros).visit(copy.deepcopy(macro.body))


def parse(text: str, macros: Mapping[str, Macro] | None = None) -> list[ast.stmt]:
    """The statements of a formula, with its macros pasted in."""
    try:
        return _Substitution({}, macros or {}).visit(ast.parse(text)).body
    except SyntaxError as error:
        raise SpecError(f"{error.msg} in `{(error.text or text).strip()}`") from None


def rename(text: str, names: Mapping[str, str]) -> str:
    nodes = {old: ast.Name(new, ast.Load()) for old, new in names.items()}
    return ast.unparse(_Substitution(nodes, {}).visit(ast.Module(parse(text), [])))


def names_in(*nodes: ast.AST) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def calls_in(*nodes: ast.AST) -> set[str]:
    calls = (each for node in nodes for each in ast.walk(node) if isinstance(each, ast.Call))
    return names_in(*(call.func for call in calls))


def unsupported(node: ast.AST, why: str = "is not supported here") -> SpecError:
    return SpecError(f"`{ast.unparse(node)}` {why}")


def c_string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
