"""A page for each public module of the Python package, from its signatures and docstrings."""

from __future__ import annotations

import ast
import importlib
import inspect
import pkgutil
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import mxnet

from .. import emit_python
from ..model import Spec
from .markup import code, comment, fenced, heading, page, table, text

NAMESPACES = tuple(f".{name}" for name in emit_python.NAMESPACES)
SECTION = re.compile(r"(Args|Attributes|Returns|Raises):\n")


def _modules(package: ModuleType) -> Iterator[ModuleType]:
    """A package that has members of its own offers only the modules that it imports whole."""
    yield package
    if not hasattr(package, "__path__"):
        return
    imports = ast.walk(ast.parse(Path(str(package.__file__)).read_text()))
    whole = [node for node in imports if isinstance(node, ast.ImportFrom) and not node.module]
    offered = {alias.name for node in whole for alias in node.names}
    for _, name, _ in pkgutil.iter_modules(package.__path__):
        if not name.startswith("_") and (name in offered or not _members(package)):
            yield from _modules(importlib.import_module(f"{package.__name__}.{name}"))


def _members(module: ModuleType) -> dict[str, Any]:
    """The functions and classes that a module offers, and not those that it only uses."""

    def is_offered(name: str, value: Any) -> bool:
        home = getattr(value, "__module__", None) or ""
        if not home.startswith(("mxnet", "_mxnet")):
            return False
        if hasattr(module, "__all__"):
            return name in module.__all__
        if inspect.isclass(value) and home.startswith("_mxnet"):  # a generated base
            return False
        own = "mxnet" if hasattr(module, "__path__") else module.__name__
        is_starred = "._" in home and name in getattr(sys.modules[home], "__all__", ())
        return home.startswith((own, "_mxnet")) or is_starred or inspect.ismethod(value)

    return {
        name: value
        for name, value in sorted(vars(module).items(), key=lambda item: item[0].lower())
        if inspect.isclass(value) or inspect.isroutine(value)
        if not name.startswith("_") and is_offered(name, value)
    }


def _docstring(value: Any) -> Iterator[str]:
    for paragraph in re.split(r"\n\n+", inspect.cleandoc(value.__doc__ or "")):
        if found := SECTION.match(paragraph):
            items = re.split(r"\n(?=\S)", textwrap.dedent(paragraph[found.end() :]))
            pairs = [item.partition(": ") for item in items]
            rows = ([code(name), text(doc)] if doc else ["", text(name)] for name, _, doc in pairs)
            yield table([found[1].replace("Args", "Arguments").lower(), ""], rows)
        elif re.search(r"^ +\S", paragraph, re.MULTILINE):
            yield fenced("text", textwrap.dedent(paragraph))
        else:
            yield comment(paragraph)


def _signature(name: str, function: Any) -> str:
    try:
        found = inspect.signature(function)
    except ValueError:  # it is written in C
        return ""
    found = found.replace(parameters=[p for p in found.parameters.values() if p.name != "self"])
    if inspect.isclass(function):
        found = found.replace(return_annotation=found.empty)
    # Types go by their own names, and defaults without their addresses.
    shown = re.sub(r"(?:(?<=: )|(?<=-> ))(['\"])(.*?)\1", r"\2", found.format(max_width=70))
    shown = re.sub(r"<(?:class '|function )?([\w.]+)[^=\n]*?>", r"\1", shown)
    return fenced("python", name + re.sub(r"\b(?:mxnet|collections|typing)[\w.]*\.", "", shown))


def _class(name: str, kind: type, places: dict[Any, str], spec: Spec) -> Iterator[str]:
    bases = [base for base in kind.__mro__[1:] if base in places]
    yield f"It extends [{code(bases[0].__name__)}]({places[bases[0]]})." if bases else ""
    # A base without an entry of its own gives its members to this one.
    members: dict[str, Any] = {}
    for base in kind.__mro__:
        if base in bases:
            break
        if base.__module__.startswith(("mxnet", "_mxnet")):
            members = dict(vars(base)) | members
    operators = []
    for member, value in sorted(members.items()):
        value = getattr(kind, member, value)
        if member.startswith("_") or not (callable(value) or isinstance(value, property)):
            continue
        if link := _operator_link(member, value, spec):
            operators.append(link)
        elif value.__doc__ or not any(hasattr(base, member) for base in bases):
            yield heading(3, f"{name}.{member}", f"{name}.{member}")
            yield _signature(member, value) if callable(value) else ""
            yield from _docstring(value)
    yield f"These operators are its methods too: {', '.join(operators)}." if operators else ""


def _operator_link(name: str, value: Any, spec: Spec) -> str:
    """Empty unless the function is generated from an entry that has a page."""
    module = getattr(value, "__module__", None) or ""
    if module == "_mxnet.iterators":
        return f"[{code(name)}](../iterators/{name}.md)"
    if not module.startswith("_mxnet."):
        return ""
    op = spec.by_name.get("_npi_" * module.endswith("ufuncs") + value.__name__)
    return f"[{code(name)}](../operators/{op.name}.md)" if op and not op.private else ""


def _page(module: ModuleType, places: dict[Any, str], spec: Spec) -> Iterator[str]:
    yield from (heading(1, module.__name__), *_docstring(module))
    links: dict[str, list[str]] = {"Operators and iterators": [], "Under other names": []}
    for name, value in _members(module).items():
        is_operator = re.fullmatch(r"_mxnet\.\w+\._functions", value.__module__)
        if link := _operator_link(name, value, spec):
            links["Operators and iterators"].append(link)
        elif places[value] != f"{module.__name__}.md#{name}":
            links["Under other names"].append(f"[{code(name)}]({places[value]})")
        elif not is_operator:  # a private one has no page
            yield from (heading(2, name, name), _signature(name, value), *_docstring(value))
            yield from _class(name, value, places, spec) if inspect.isclass(value) else ()
    for title, listed in links.items():
        yield from (heading(2, title, searched=False), ", ".join(listed)) if listed else ()


def files(spec: Spec) -> Iterator[tuple[str, str]]:
    """Each function and class is described once, in the module with the shortest path to it."""
    modules = list(_modules(mxnet))
    places: dict[Any, str] = {}
    for module in sorted(modules, key=lambda m: (m.__name__.count("."), ".contrib." in m.__name__)):
        for name, value in _members(module).items():
            if not _operator_link(name, value, spec):
                places.setdefault(value, f"{module.__name__}.md#{name}")
    homes = {place.partition(".md#")[0] for place in places.values()}
    for module in modules:
        # One that only repeats others has no page, unless it is a namespace of operators.
        if module.__name__ in homes or (module.__name__.endswith(NAMESPACES) and _members(module)):
            yield f"python/{module.__name__}.md", page(_page(module, places, spec))
