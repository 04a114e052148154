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

# The operators that are made for each node (src/graph/made_op.h): a doc, the subgraphs, and the
# parameters, of which those that end in `locs` are lists.
MADE = {
    "Custom": ("Runs the operator that was registered as op_type.", "", "op_type"),
    "_foreach": (
        "Runs a subgraph on each slice along the first axis.",
        "fn",
        "num_args num_outputs num_out_data in_state_locs in_data_locs remain_locs",
    ),
    "_while_loop": (
        "Runs a subgraph for as long as another gives true.",
        "cond func",
        "num_args num_outputs num_out_data max_iterations cond_input_locs func_input_locs "
        "func_var_locs",
    ),
    "_cond": (
        "Runs one of two subgraphs, as a third decides.",
        "cond then_branch else_branch",
        "num_args num_outputs cond_input_locs then_input_locs else_input_locs",
    ),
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


def _made_row(name: str) -> str:
    doc, graphs, params = MADE[name][0], MADE[name][1].split(), MADE[name][2].split()
    types = ["Symbol"] * len(graphs) + ["NDArray-or-Symbol[]"]
    for param in params:
        number = "tuple of <long>" if param.endswith("locs") else "int"
        types.append(f"{number}, required" if graphs else "string")
    lists = map(_strings, ([*graphs, "data", *params], types, [""] * len(types)))
    return ", ".join([c_string(doc), *lists, c_string(name), str(len(graphs))])


def tables(spec: Spec) -> list[str]:
    """The lines that define what src/api/mx/op_info.h declares."""
    names = sorted([*MADE, *(name for name, op in spec.by_name.items() if not op.private)])
    public = [k for k, op in enumerate(spec.ops) if not op.private]
    public += range(len(spec.ops), len(spec.ops) + len(MADE))
    return [
        "const mx_op_info mx_op_infos[] = {",
        *(f"  {{{texts(op)}}}," for op in spec.ops),
        *(f"  {{{_made_row(name)}}}," for name in MADE),
        "};\n\nconst mx_op_info *const mx_public_ops[] = {",
        *(f"  &mx_op_infos[{k}]," for k in public),
        "};\n\nconst char *const mx_public_op_names[] = {",
        *(f"  {c_string(name)}," for name in names),
        "};\n",
        f"const int mx_public_op_count = {len(public)}, mx_public_op_name_count = {len(names)};",
        f"const int mx_op_info_count = {len(spec.ops) + len(MADE)};\n",
    ]
