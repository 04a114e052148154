"""Loads spec/iterators.yaml, and emits the iterators' table and Python functions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import emit_c, emit_op_info, emit_python
from .c_types import initializer
from .load import parse_param, read_entries
from .model import Op, Param, SpecError
from .syntax import c_string

PYTHON_START = """from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Any

from mxnet.io.files import MXDataIter, create
"""


@dataclass
class DataIterator:
    schema: Op  # only its name, doc and parameters
    source: str
    owner: str  # the iterator whose struct of parameters it uses


def _iterator(fields: dict[str, Any], place: str, earlier: dict[str, DataIterator]) -> DataIterator:
    own_keys = {"like", "defaults"} if "like" in fields else {"source", "params"}
    if unknown := set(fields) - {"name", "doc", *own_keys}:
        raise SpecError(f"unknown key {', '.join(sorted(unknown))}")
    schema = Op(name=fields["name"], family="iterators", place=place, doc=fields["doc"].strip())
    if schema.name in earlier:
        raise SpecError(f"the name {schema.name} is taken")
    if "like" not in fields:
        schema.params = [parse_param(name, text) for name, text in fields["params"].items()]
        return DataIterator(schema, fields["source"], schema.name)
    if fields["like"] not in earlier:
        raise SpecError(f"`like` names {fields['like']}, which is not an earlier iterator")
    model, defaults = earlier[fields["like"]], fields.get("defaults", {})
    if unknown := set(defaults) - {param.name for param in model.schema.params}:
        raise SpecError(f"`defaults` names {unknown.pop()}, which is not a parameter")
    schema.params = [
        replace(param, default=defaults.get(param.name, param.default))
        for param in model.schema.params
    ]
    return replace(model, schema=schema)


def load(path: Path) -> list[DataIterator]:
    iterators: dict[str, DataIterator] = {}

    def add(fields: dict[str, Any], place: str) -> None:
        iterators[fields["name"]] = _iterator(fields, place, iterators)

    read_entries(path, add)
    return list(iterators.values())


def _header(iterators: list[DataIterator]) -> str:
    lines = [emit_c.NOTICE, "#pragma once\n", '#include "io/source.h"', '#include "op/op.h"\n']
    for each in iterators:
        if each.owner == each.schema.name:
            lines.append(emit_c.params_struct(each.schema))
            lines.append(f"// `params` is an mx_params_{each.owner}, which outlives the source.")
            lines.append(f"mx_source *mx_source_of_{each.source}(const void *params);\n")
    return "\n".join(lines)


def _kind(each: DataIterator) -> str:
    params, struct = each.schema.params, f"mx_params_{each.owner}"
    rows = ",\n      ".join(emit_c.param_row(each.owner, param) for param in params)
    defaults = ", ".join(f".{param.name} = {initializer(param)}" for param in params)
    return f"""  &(const mx_data_iter_kind){{{{.name = {c_string(each.schema.name)},
    .params = (const mx_param[]){{
      {rows}}},
    .param_count = {len(params)},
    .params_size = sizeof({struct}),
    .defaults = &(const {struct}){{{defaults}}}}},
   mx_source_of_{each.source},
   {emit_op_info.texts(each.schema)}}},"""


def _table(iterators: list[DataIterator]) -> str:
    lines = [emit_c.NOTICE, '#include "iterators.h"\n', "#include <math.h>\n"]
    lines += [
        '#include "io/data_iter.h"\n',
        "const mx_data_iter_kind *const mx_data_iter_kinds[] = {",
    ]
    lines += [*map(_kind, iterators), "};\n"]
    return "\n".join([*lines, f"const int mx_data_iter_kind_count = {len(iterators)};\n"])


def _argument(param: Param) -> str:
    kind = emit_python.ANNOTATIONS.get(param.type, "Any")
    kind += " | PathLike[str]" * (param.type == "string" and param.name != "delimiter")
    kind += " | None" * (param.nullable and kind != "Any")
    return f"{param.name}: {kind}" + ("" if param.required else f" = {param.default!r}")


def _function(op: Op) -> str:
    names = ['data_name: str = "data"', 'label_name: str = "softmax_label"', "**kwargs: Any"]
    arguments = "".join(f"    {each},\n" for each in ("*", *map(_argument, op.params), *names))
    values = ", ".join(param.name for param in op.params)
    return (
        f"\ndef {op.name}(\n{arguments}) -> MXDataIter:\n{emit_python.docstring(op, '')}\n"
        f"    return create({op.name}, ({values},), data_name, label_name, kwargs)\n"
    )


def files(path: Path) -> Iterator[tuple[str, str]]:
    iterators = load(path)
    schemas = [each.schema for each in iterators]
    names = [schema.name for schema in schemas]
    yield "gen/iterators.h", _header(iterators)
    yield "gen/iterators.c", _table(iterators)
    python = [emit_python.NOTICE, PYTHON_START, f"__all__ = {names!r}\n", *map(_function, schemas)]
    yield "python/_mxnet/iterators.py", "\n".join(python)
