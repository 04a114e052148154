"""Emits the generated parts of the R package: the SWIG interface with a function for each of its
calls, the functions of the operators and iterators with their Rd pages, and the examples' data."""

from __future__ import annotations

import json
import math
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from . import describe
from .emit_api import Call
from .model import Op, Param
from .plain import ARITHMETIC, DTYPES, NOTICE, Example, Product, Values

RESERVED = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
R_SIGNS = {"%": "%%", "**": "^"}
# MXNet's package gives these other arguments than their operators have. R/symbol.R defines them.
HAND_WRITTEN = {"mx.symbol.concat", "mx.symbol.Concat", "mx.symbol.min"}
GIVEN = "given_arguments(match.call(expand.dots = FALSE), environment())"
TYPE_WORDS = {
    "int": "A whole number",
    "bool": "TRUE or FALSE",
    "float": "A number",
    "number": "A number",
    "shape": "Whole numbers, in R's order of axes",
    "ints": "Whole numbers",
    "floats": "Numbers",
    "string": "A string",
    "dtype": "The name of a dtype",
    "device": "A context",
}
OTHER_ARGUMENTS = {
    "out": "An array, or a list of them, to write the result into.",
    "name": "The name of the new node. By default one is made up.",
    "...": "Further inputs, or parameters that are spelled with dots in place of underscores.",
    "kwargs": "A list of the inputs and parameters.",
}


@dataclass
class Function:
    name: str
    formals: list[str]
    body: str

    @property
    def source(self) -> str:
        return f"{self.name} <- function({_wrap(self.formals)}) {{\n  {self.body}\n}}\n"

    @property
    def usage(self) -> str:
        return f"{self.name}({_wrap(self.formals)})"


def _wrap(items: list[str]) -> str:
    """The items between commas, with lines broken only between items."""
    text = ", ".join(item.replace(" ", "\0") for item in items)
    lines = textwrap.wrap(text, 76, break_long_words=False, break_on_hyphens=False)
    return ("\n    " * (len(text) > 40) + "\n    ".join(lines)).replace("\0", " ")


def identifier(name: str) -> str:
    return f"`{name}`" if name in RESERVED else name


def literal(value: Any) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case float() if not math.isfinite(value):
            return repr(value).replace("inf", "Inf").replace("nan", "NaN")
        case list() | tuple():
            items = ["NA" if item is None else literal(item) for item in value]
            return f"c({', '.join(items)})" if items else "numeric()"
        case _:
            return json.dumps(value)


def _named(constructor: str, items: dict[str, str]) -> str:
    return f"{constructor}({', '.join(f'`{key}` = {text}' for key, text in items.items())})"


def value_of(param: Param, value: Any) -> str:
    is_per_axis = param.type == "shape" and isinstance(value, list | tuple)
    return literal(value[::-1] if is_per_axis else value)


def _is_open(param: Param) -> bool:
    """Whether it has no default but may be None, which R's NULL then stands for."""
    return param.required and param.nullable


def _param_formals(op: Op) -> list[str]:
    def formal(param: Param) -> str:
        if param.name == op.count or param.type == "device" or _is_open(param):
            return f"{param.name} = NULL"
        default = "" if param.required else f" = {value_of(param, param.default)}"
        return identifier(param.name) + default

    return [formal(param) for param in op.params]


def _public(name: str) -> str:
    return f"internal.{name[1:]}" if name.startswith("_") else name


def array_name(name: str) -> str:
    return "mx.nd." + _public(name).replace("_", ".")


def _operator_functions(op: Op) -> Iterator[Function]:
    inputs = [f"{port.name} = NULL" for port in op.inputs]
    params = _param_formals(op)
    for name in (op.name, *op.aliases):
        # The dots keep one of several inputs, given one by one, from being taken for `out`.
        formals = [*inputs, *params, *["..."] * op.variadic, "out = NULL"]
        yield Function(array_name(name), formals, f'invoke("{op.name}", {GIVEN})')
    for name in (op.name, *op.aliases):
        if (own := f"mx.symbol.{_public(name)}") not in HAND_WRITTEN:
            formals = [*inputs, "...", *params, "name = NULL"]
            yield Function(own, formals, f'compose("{op.name}", {GIVEN}, "{name}")')
        if op.variadic:
            body = f'compose("{op.name}", kwargs, "{name}")'
            yield Function(f"mx.varg.symbol.{_public(name)}", ["kwargs"], body)


def _iterator_function(op: Op) -> Function:
    body = f'open_iterator("{op.name}", {GIVEN})'
    return Function(f"mx.io.{op.name}", ["...", *_param_formals(op)], body)


def _rd(text: str) -> str:
    escaped = re.sub(r"([\\%{}])", r"\\\1", " ".join(text.split()))
    return re.sub(r"`([^`]+)`", r"\\verb{\1}", escaped)


def _param_doc(op: Op, param: Param) -> str:
    choices = ", ".join(map(json.dumps, param.choices))
    words = f"One of {choices}" if choices else TYPE_WORDS[param.type]
    if param.bounds:
        low, high = param.bounds
        words += f", from {low:.15g}" + ("" if math.isinf(high) else f" to {high:.15g}")
    counted = " By default they are counted." if param.name == op.count else ""
    return f"{param.doc}{counted} ({words}.)"


def _page(op: Op, functions: list[Function], value: str) -> str:
    formals = {formal.split()[0] for function in functions for formal in function.formals}
    arguments = {port.name: f"An input. {describe.input_notes(port)}" for port in op.inputs}
    arguments |= {param.name: _param_doc(op, param) for param in op.params}
    arguments |= {name: doc for name, doc in OTHER_ARGUMENTS.items() if name in formals}
    usage = "\n\n".join(function.usage for function in functions)
    lines = [
        f"% {NOTICE}",
        f"\\name{{{functions[0].name}}}",
        *(f"\\alias{{{function.name}}}" for function in functions),
        f"\\title{{{_rd(op.name)}}}",
        f"\\description{{{_rd(op.doc)}}}",
        "\\usage{\n" + re.sub(r"([\\%])", r"\\\1", usage) + "\n}",
        "\\arguments{",
        *(f"\\item{{{name}}}{{{_rd(doc)}}}" for name, doc in arguments.items()),
        "}",
        "\\details{The shapes on this page, and the numbers of axes, are the library's: its axis 0 "
        "is R's last. See \\link{mxnet-package}.}",
        f"\\value{{{value}}}",
        *["\\keyword{internal}"] * (op.private or op.name.startswith("_")),
    ]
    return "\n".join(lines) + "\n"


def _native(call: Call) -> Function:
    """SWIG's own R functions would coerce wrong arguments, and wrap each handle in an S4 object."""
    formals = [identifier(name) for _, name in call.arguments]
    # SWIG adds a last argument, `.copy`, which these typemaps have no use for.
    body = f".Call({', '.join([f'R_swig_{call.name}', *formals, 'FALSE'])})"
    match [name for _, name in call.results]:
        case []:
            body = f"invisible({body})"
        case [_]:
            body += "[[2L]]"
        case names:
            body = f"`names<-`({body}[-1L], {literal(names)})"
    return Function(f"c_{call.name}", formals, body)


def _signature(op: Op) -> str:
    parts = {
        "inputs": [port.name for port in op.inputs],
        "in_order": [param.name for param in op.params if param.type in ("ints", "floats")],
        "open": [param.name for param in op.params if _is_open(param)],
        "device": [param.name for param in op.params if param.type == "device"],
    }
    fields = {key: literal(names) for key, names in parts.items() if names}
    return f"signatures$`{op.name}` <- {_named('list', fields)}"


def _tables(product: Product) -> Iterator[str]:
    yield f"dtypes <- {_named('c', {name: f'{code}L' for name, code in DTYPES.items()})}"
    yield "signs <- list()"
    for sign, forms in ARITHMETIC.items():
        names = {form: literal(name) for form, name in vars(forms).items()}
        yield f"signs$`{R_SIGNS.get(sign, sign)}` <- {_named('c', names)}"
    yield "signatures <- new.env(parent = emptyenv())"
    yield from map(_signature, product.ops + product.iterators)


def _array(values: Values) -> str:
    return f"array({literal(values.elements)}, {literal(values.shape[::-1])})"


def _example(example: Example) -> str:
    op = example.op
    given = {
        param.name: value_of(param, example.params[param.name])
        for param in op.params
        if param.name in example.params
    }
    inputs = [f'list("{each.port}", {_array(each)}, "{each.dtype}")' for each in example.inputs]
    fields = {
        "label": literal(example.label),
        "nd": array_name(op.name),
        "inputs": f"list({', '.join(inputs)})",
        "params": _named("list", given),
        "gives": f"list({', '.join(map(_array, example.gives))})",
        "tolerance": literal(example.tolerance),
    }
    return f"test_example({_named('list', fields)})"


def _source(parts: Iterable[str]) -> str:
    return "\n".join([f"# {NOTICE}\n", *parts]) + "\n"


def files(product: Product) -> Iterator[tuple[str, str]]:
    yield "mxnet.i", product.interface("mxnet")
    yield "mxnet/R/generated_calls.R", _source(_native(call).source for call in product.calls)
    yield "mxnet/R/generated_tables.R", _source(_tables(product))
    yield "mxnet/tests/testthat/test-spec.R", _source(map(_example, product.examples))

    result = "An array, or a list of several; or a symbol."
    topics = [(op, list(_operator_functions(op)), result) for op in product.ops]
    topics += [(op, [_iterator_function(op)], "An iterator.") for op in product.iterators]
    sources = [function.source for _, functions, _ in topics for function in functions]
    yield "mxnet/R/generated_functions.R", _source(sources)
    # Numbered, since some names differ only in case, and R refuses such files.
    for number, (op, functions, value) in enumerate(topics):
        yield f"mxnet/man/generated-{number}-{op.name}.Rd", _page(op, functions, value)
