"""Loads spec/ops/*.yaml and checks the form of each entry."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from . import derive, precision, syntax, ufuncs
from .c_types import C_TYPES, DTYPE_SETS, PARAM_TYPES
from .model import Function, Macro, Op, Param, Port, Spec, SpecError

BODIES = ("map", "compose", "kernel", "view", "ufunc")
FORMULAS = ("map", "compose", "kernel", "shape", "num_outputs", "visible", "sparse", "lazy")
PLAIN_KEYS = (
    *("aliases", "accepts", "count", "view", "fast", "gpu", "random", "dynamic"),
    *("channels_last", "names_input", "private", "examples", "cases", "domain", "checks"),
    *("ufunc", "working", "variants", "tuned", "precision", "quantized"),
)
OTHER_KEYS = (
    *("name", "doc", "inputs", "outputs", "params", "dtypes", "mutates", "inplace", "init"),
    *("deduce", "grad", "sparse_variants", "method"),
)
PARAM = re.compile(
    r"(?P<type>[\w/]+)(?P<nullable>\?)?(?: in (?P<low>\S+?)\.\.(?P<high>\S*))?"
    r"(?: = (?P<default>.+?))? \| (?P<doc>.+)",
    re.DOTALL,
)
INPUT = re.compile(r"(?P<star>\*)?(?P<name>\w+)(?: (?P<word>if|unless) (?P<condition>.+))?")


def parse_param(name: str, text: str) -> Param:
    found = PARAM.fullmatch(str(text).strip())
    if not found:
        raise SpecError(f"parameter {name} is not `TYPE[?] [in LOW..HIGH] [= DEFAULT] | doc`")
    param = Param(name, found["type"], found["doc"], nullable=bool(found["nullable"]))
    if "/" in param.type:
        param.choices = tuple(filter(None, param.type.split("/")))
        param.type = "choice"
    if param.type not in PARAM_TYPES:
        raise SpecError(f"parameter {name} has the unknown type {param.type}")
    if found["low"]:
        param.bounds = (float(found["low"]), float(found["high"] or math.inf))
    if default := found["default"]:
        param.required = False
        is_word = param.type in ("choice", "dtype") and default != "None"
        param.default = default if is_word else ast.literal_eval(default)
        if param.default is None and not param.nullable:
            raise SpecError(f"parameter {name} defaults to None, so its type needs a `?`")
        if param.choices and param.default not in (None, *param.choices):
            raise SpecError(f"the default of {name} is not one of its choices")
    return param


def _input(text: str) -> Port:
    found = INPUT.fullmatch(text)
    if not found:
        raise SpecError(f"the input `{text}` is not `name`, `*name` or `name if|unless FORMULA`")
    condition = f"not ({found['condition']})" if found["word"] == "unless" else found["condition"]
    return Port(found["name"], variadic=bool(found["star"]), condition=condition)


def _named(ports: list[Port], name: str, key: str) -> Port:
    for port in ports:
        if port.name == name:
            return port
    raise SpecError(f"`{key}` names {name}, which the operator does not have")


def _read_ports(op: Op, fields: dict[str, Any]) -> None:
    op.inputs = [_input(text) for text in fields.get("inputs", [])]
    op.outputs = [Port(name) for name in fields.get("outputs", ["output"])]
    for name, rule in fields.get("dtypes", {}).items():
        _named(op.inputs + op.outputs, name, "dtypes").dtype = rule
    for name in fields.get("mutates", []):
        _named(op.inputs, name, "mutates").mutated = True
    for name, init in fields.get("init", {}).items():
        _named(op.inputs, name, "init").init = init
    for port in op.inputs:
        port.shares_output = "map" in fields or port.name == fields.get("inplace")


def _check(op: Op) -> None:
    if sum(bool(getattr(op, body)) for body in BODIES) != 1:
        raise SpecError(f"an entry needs exactly one of {', '.join(BODIES)}")
    if op.accepts not in DTYPE_SETS:
        raise SpecError(f"`accepts` must be one of {', '.join(DTYPE_SETS)}")
    if any(port.variadic for port in op.inputs[:-1]):
        raise SpecError("only the last input can be variadic")
    if op.map and any(port.variadic or port.condition for port in op.inputs):
        raise SpecError("a map cannot have optional or variadic inputs")
    if not (op.compose or op.ufunc or op.shape):
        raise SpecError("a kernel needs a `shape`")
    if not (op.compose or op.ufunc) and op.grad is None and op.inputs:
        raise SpecError("give a `grad`, or `grad: none`")
    if op.sparse == "compose" and not op.compose:
        raise SpecError("`sparse: compose` needs a composition")
    if op.sparse == "keeps_zeros" and not (op.map and len(op.inputs) == 1):
        raise SpecError("`sparse: keeps_zeros` needs a map of one input")
    if (op.sparse not in (None, "compose") or op.lazy) and not op.has_one_output:
        raise SpecError("with several outputs, only a composition serves sparse inputs")
    if op.channels_last not in (None, "prefers", "follows"):
        raise SpecError("`channels_last` must be prefers or follows")
    if op.count and op.count not in [param.name for param in op.params]:
        raise SpecError(f"`count` names {op.count}, which is not a parameter")
    for name in set(op.grad or {}) - {"let"}:
        _named(op.inputs, name, "grad")
    for name in op.deduce:
        _named(op.inputs + op.outputs, name, "deduce")


def _op(fields: dict[str, Any], family: str, place: str) -> Op:
    if unknown := set(fields) - {*FORMULAS, *PLAIN_KEYS, *OTHER_KEYS}:
        raise SpecError(f"unknown key {', '.join(sorted(unknown))}")
    op = Op(name=fields["name"], family=family, place=place, doc=fields["doc"].strip())
    for key in {key for key in (*PLAIN_KEYS, *FORMULAS) if fields.get(key) is not None}:
        setattr(op, key, str(fields[key]) if key in FORMULAS else fields[key])
    _read_ports(op, fields)
    op.params = [parse_param(name, text) for name, text in fields.get("params", {}).items()]
    op.deduce = {name: str(rule) for name, rule in fields.get("deduce", {}).items()}
    if grad := fields.get("grad"):
        op.grad = {} if grad == "none" else {name: str(rule) for name, rule in grad.items()}
    op.method = op.name if fields.get("method") is True else fields.get("method")
    if op.map:
        op.shape = op.shape or "same"
    _check(op)
    precision.check(op)
    return op


def _helper(fields: dict[str, Any], family: str, place: str) -> Function | Macro:
    header = syntax.parse(f"def {fields.get('function') or fields['macro']}: ...")[0]
    assert isinstance(header, ast.FunctionDef)
    common = {"name": header.name, "family": family, "place": place, "doc": fields["doc"].strip()}
    if "macro" in fields:
        body = ast.parse(fields["body"].strip(), mode="eval").body
        return Macro(**common, arguments=[each.arg for each in header.args.args], body=body)

    def type_of(annotation: ast.expr | None) -> str:
        name = ast.unparse(annotation) if annotation else "missing"
        if name not in C_TYPES and not re.fullmatch(r"params\[\w+\]", name):
            raise SpecError(f"the type {name} is not one of {', '.join(C_TYPES)} or params[OP]")
        return name

    arguments = [(each.arg, type_of(each.annotation)) for each in header.args.args]
    result = type_of(header.returns)
    return Function(**common, arguments=arguments, result=result, body=fields.get("body"))


def _add(
    spec: Spec, family: str, defaults: dict[str, Any], fields: dict[str, Any], place: str
) -> None:
    if set(fields) == {"defaults"}:
        defaults.update(fields["defaults"])
        return
    if "function" in fields or "macro" in fields:
        helper = _helper(fields, family, place)
        if helper.name in spec.functions or helper.name in spec.macros:
            raise SpecError(f"the name {helper.name} is taken")
        if isinstance(helper, Macro):
            spec.macros[helper.name] = helper
        else:
            spec.functions[helper.name] = helper
        return
    op = _op(defaults | fields, family, place)
    spec.add(op)
    if not (op.ufunc or ufuncs.is_comparison(op)):
        for variant in derive.variants(op, op.variants, fields.get("sparse_variants", {})):
            spec.add(variant)


def read_entries(path: Path, add: Callable[[dict[str, Any], str], None]) -> None:
    """Calls `add` with each entry of a file and its place, which its errors are given."""
    with path.open(encoding="utf-8") as stream:
        loader = yaml.CSafeLoader(stream)
        root = loader.get_single_node()
        entries = loader.construct_document(root)
    for node, fields in zip(root.value, entries, strict=True):
        place = f"{path}:{node.start_mark.line + 1}"
        try:
            add(fields, place)
        except KeyError as error:
            raise SpecError(f"{place}: the key {error} is missing") from None
        except (SpecError, ValueError, SyntaxError, AttributeError, TypeError) as error:
            raise SpecError(f"{place}: {error}") from None


def load(folder: Path) -> Spec:
    spec = Spec()
    for path in sorted(folder.glob("*.yaml")):
        read_entries(path, partial(_add, spec, path.stem, {}))
    ufuncs.complete(spec)
    derive.fused_gradients(spec)
    derive.inherited_traits(spec)
    return spec
