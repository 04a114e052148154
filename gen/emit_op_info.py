"""Emits what MXNet's C API tells of each operator, from which other bindings are generated."""

from __future__ import annotations

from . import describe
from .c_types import DTYPES
from .model import Op, Param, Spec
from .syntax import c_string

# MXNet's words for each type, without None and with it. Those generators parse them.
TYPE_WORDS = {
    "int": ("int", "int or None"),
    "bool": ("boolean", "boolean or None"),
    "float": ("float", "float or None"),
    "number": ("double", "double or None"),
    "shape": ("Shape(tuple)", "Shape or None"),
    "ints": ("Shape(tuple)", "Shape(tuple)"),
    "floats": ("tuple of <float>", "tuple of <float>"),
    "string": ("string", "string"),
    "device": ("string", "string"),
}


def _default(param: Param) -> str:
    value = param.default
    if param.type in ("string", "device"):
        return f"'{value or ''}'"
    if param.type in ("int", "choice", "dtype"):
        return f"'{value}'"
    if isinstance(value, list | tuple) or param.type in ("ints", "floats"):
        return f"[{','.join(map(str, value or ()))}]"
    return str(int(value) if isinstance(value, bool) else value).removesuffix(".0")


def type_info(param: Param) -> str:
    if param.type in TYPE_WORDS:
        words, gap = TYPE_WORDS[param.type][param.nullable], " "
    else:
        choices = ["None"] * param.nullable + [f"'{c}'" for c in sorted(param.choices or DTYPES)]
        words, gap = f"{{{', '.join(choices)}}}", ""
    if param.required:
        return f"{words}, required"
    return f"{words},{gap}optional, default={_default(param)}"


def _strings(items: list[str]) -> str:
    return f"(const char *const[]){{{', '.join([*map(c_string, items), 'NULL'])}}}"


def texts(op: Op) -> str:
    """The doc, and the lists of its arguments' names, types and docs."""
    names = [port.name for port in op.inputs] + [param.name for param in op.params]
    types = ["NDArray-or-Symbol" + "[]" * port.variadic for port in op.inputs]
    types += map(type_info, op.params)
    docs = [describe.input_notes(port) for port in op.inputs] + [param.doc for param in op.params]
    return ", ".join([c_string(op.doc), *map(_strings, (names, types, docs))])


def tables(spec: Spec) -> list[str]:
    """The lines that define what src/api/mx/op_info.h declares."""
    names = sorted(name for name, op in spec.by_name.items() if not op.private)
    public = [k for k, op in enumerate(spec.ops) if not op.private]
    return [
        "const mx_op_info mx_op_infos[] = {",
        *(f"  {{{texts(op)}}}," for op in spec.ops),
        "};\n\nconst mx_op_info *const mx_public_ops[] = {",
        *(f"  &mx_op_infos[{k}]," for k in public),
        "};\n\nconst char *const mx_public_op_names[] = {",
        *(f"  {c_string(name)}," for name in names),
        "};\n",
        f"const int mx_public_op_count = {len(public)}, mx_public_op_name_count = {len(names)};\n",
    ]
