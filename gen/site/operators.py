"""The pages of the spec: one for each operator and iterator, their indexes, and their parts."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .. import cases, describe, precision, syntax
from ..dtype_rules import Rules
from ..model import SPARSE_WORDS, Entry, Op, Param, Port, Spec
from . import examples, snippets
from .markup import code, fenced, heading, page, plain, tab, table, text

GRAMMAR = "../docs/spec.md#formulas"
PRECISIONS = {
    "narrow": "its inputs become float16 or bfloat16",
    "float32": "its inputs become float32",
    "loss": "its inputs become float32",
    "conditional": "its inputs become float32 for some parameters",
    "widest": "its inputs get the widest dtype among them",
    "any": "its inputs stay as they are",
}
ON_HOST = "copies its arrays to the host and back for some steps or parameters"


def public(spec: Spec) -> dict[str, list[Op]]:
    """The operators that have a page, by family."""
    ops = sorted((op for op in spec.ops if not op.private), key=_sort_key)
    families = sorted({(op.is_numpy, op.family) for op in ops})
    return {family: [op for op in ops if op.family == family] for _, family in families}


def _sort_key(entry: Entry) -> str:
    return entry.name.lstrip("_").lower()


def family_title(family: str) -> str:
    return family.replace("_", " ")


def _link(entry: Entry) -> str:
    has_page = isinstance(entry, Op) and not entry.private
    return f"[{code(entry.name)}]({f'{entry.name}.md' if has_page else f'parts.md#{entry.name}'})"


def _formula(spec: Spec, formula: str) -> list[str]:
    """A formula, and links to the entries that it calls."""
    entries = (
        spec.macros.get(name) or spec.functions.get(name) or spec.by_name.get(name)
        for name in sorted(syntax.calls_in(ast.parse(formula)) - {"sum", "prod", "min", "max"})
    )
    links = dict.fromkeys(_link(each) for each in entries if each)
    return [fenced("python", formula), f"See {', '.join(links)}." if links else ""]


def _definition(spec: Spec, op: Op) -> list[str]:
    if op.map:
        broadcast = ", after the inputs are broadcast" * (op.shape == "broadcast")
        return [f"For each element{broadcast}:", *_formula(spec, op.map)]
    if op.ufunc:
        applied = spec.by_name[op.ufunc]
        start = f"It promotes its inputs to one dtype, and applies {_link(applied)}:"
        return [start, *_formula(spec, applied.map or "")]
    if op.compose:
        return _formula(spec, op.compose)
    start = f"The C kernel {code(op.kernel)} computes it." if op.kernel else "It is a view."
    if op.shape in (None, "same", "broadcast"):
        return [start]
    return [f"{start} The shape of the result is:", *_formula(spec, str(op.shape))]


def _gradient(spec: Spec, op: Op) -> list[str]:
    op = spec.by_name[op.same_code_as or op.name]
    if op.ufunc:
        return [f"That of {_link(spec.by_name[op.ufunc])}."]
    rules = op.written_grad or op.grad
    if rules is None and op.inputs:
        return ["It follows from the definition, to any order."]
    if not rules:
        return ["No gradient flows through it."]
    lines = [
        rule.strip() if name == "let" else f"# for {name}\n{rule.strip()}"
        for name, rule in rules.items()
    ]
    zero = [code(port.name) for port in op.inputs if port.name not in rules]
    start = "`dy` is the gradient of the first output."
    start += f" The gradient is zero for {', '.join(zero)}." if zero else ""
    return [start, *_formula(spec, "\n".join(lines))]


def _sparse(spec: Spec, op: Op) -> list[str]:
    if op.lazy:
        return [f"A row_sparse gradient updates only its own rows if {code(op.lazy)}."]
    if op.sparse in SPARSE_WORDS:
        keeps = "The output has the input's storage type, unless the result for 0 is not 0."
        return ["The definition takes them as they are." if op.sparse == "compose" else keeps]
    return _formula(spec, op.sparse) if op.sparse else []


def _ports(op: Op) -> list[str]:
    def row(port: Port, role: str) -> list[str]:
        dtype = "any dtype" if port.dtype == "any" else f"dtype {code(port.dtype or 'T')}"
        return [code(port.name), f"{role}, of {dtype}. {text(describe.input_notes(port))}"]

    rows = [row(port, "An input") for port in op.inputs]
    return [table(["name", "role"], rows + [row(port, "An output") for port in op.outputs])]


def _parameters(op: Op) -> list[str]:
    """Two columns, so that a phone shows the meaning."""

    def row(param: Param) -> list[str]:
        form = plain(f"{describe.param_type(param)}; {describe.param_default(param)}")
        return [code(param.name), f"{text(param.doc)}<br><small>{form}</small>"]

    return [table(["name", "meaning"], map(row, op.params))] if op.params else []


def _support(spec: Spec, op: Op) -> list[str]:
    lines = []
    if any(port.dtype is None for port in op.inputs):
        lines.append(f"- `T` is one of {', '.join(cases.ACCEPTED[op.accepts])}.")
    if op.inputs:
        narrowed = PRECISIONS[precision.class_of(spec, op)]
        lines.append(f"- In [mixed precision](../docs/mixed_precision.md), {narrowed}.")
    on_gpu = f"where it {ON_HOST}" if op.needs_host else "where it is native"
    lines.append(f"- It runs on a CPU, and on [a GPU](../docs/gpu.md), {on_gpu}.")
    return ["\n".join(lines)]


def _result(shown: examples.Shown) -> list[str]:
    if shown.is_random:
        shapes = " and ".join(code(str(tuple(each.shape))) for each in shown.gives)
        return [f"The result is random, and has the shape {shapes}."]
    if not shown.gives:
        return ["It has no outputs."]
    start = "The result is:" if len(shown.gives) == 1 else "The results are:"
    values = "\n".join(snippets.wrap(str(snippets.nested(each))) for each in shown.gives)
    return [start, fenced("text", values)]


def _examples(op: Op, shown: list[examples.Shown]) -> Iterator[str]:
    if shown and op.is_numpy:
        yield "Of the five languages, only Python has the [NumPy family](../docs/numpy.md)."
    for each in shown:
        for name, source in each.sources.items():
            language = snippets.LANGUAGES[name]
            yield tab(language.title, fenced(name, f"{language.imports}\n\n{source}"))
        yield from _result(each)
    if not op.is_numpy and any(len(x.shape) > 1 for each in shown for x in each.gives):
        yield "[R](../docs/r.md#axes) and [Julia](../docs/julia.md#dimensions) reverse the axes."


def operator_page(spec: Spec, op: Op, shown: list[examples.Shown]) -> str:
    blocks = ["---\nsearch: {boost: 2}\n---", heading(1, op.name), text(op.doc)]
    if op.aliases:
        blocks.append(f"It is also called {', '.join(map(code, op.aliases))}.")
    sections = {
        "Arrays": _ports(op),
        "Parameters": _parameters(op),
        "Example": list(_examples(op, shown)),
        "Formula": _definition(spec, op),
        "Gradient": _gradient(spec, op),
        "On sparse arrays": _sparse(spec, op),
        "Dtypes and devices": _support(spec, op),
    }
    for title, content in sections.items():
        if content:
            blocks += [heading(2, title, searched=title == "Parameters"), *content]
    return page(blocks)


def _index(spec: Spec) -> Iterator[str]:
    yield "# Operators"
    yield (
        f"Each page is made from an entry of the spec, and shows its [formulas]({GRAMMAR}) as they "
        "stand there. The tests run each example as it is shown, in each language. Where an entry "
        "has no example, the page has a test case and the result that the library gives."
    )
    yield f"An operator that is marked `host` runs on a GPU, but {ON_HOST}."
    for family, ops in public(spec).items():
        yield heading(2, family_title(family), searched=False)
        rows = (
            [_link(op), text(op.doc.split(". ")[0].rstrip(".") + "."), "`host`" * op.needs_host]
            for op in ops
        )
        yield table(["operator", "what it does", "GPU"], rows)


def _parts(spec: Spec) -> Iterator[str]:
    yield "# Parts of formulas"
    yield f"The private operators, functions and macros that [formulas]({GRAMMAR}) call."
    parts: dict[str, tuple[Entry, list[str]]] = {}
    for op in (op for op in spec.ops if op.private and not op.derived):
        call = ", ".join([port.name for port in op.inputs] + [param.name for param in op.params])
        parts[op.name] = op, [code(f"{op.name}({call})"), *_definition(spec, op)]
    for each in spec.functions.values():
        body = _formula(spec, each.body) if each.body else ["It is written in C."]
        call = f"{each.name}({', '.join(name for name, _ in each.arguments)})"
        parts[each.name] = each, [code(call), *body]
    for macro in spec.macros.values():
        call = f"{macro.name}({', '.join(macro.arguments)})"
        parts[macro.name] = macro, [code(call), *_formula(spec, ast.unparse(macro.body))]
    for entry, (call, *body) in sorted(parts.values(), key=lambda part: _sort_key(part[0])):
        yield heading(2, entry.name, entry.name, searched=False)
        yield from (f"{call}: {text(entry.doc)}", *body)


def files(spec: Spec, iterators: list[Op]) -> Iterator[tuple[str, str]]:
    rules = Rules(spec)
    yield "operators/index.md", page(_index(spec))
    yield "operators/parts.md", page(_parts(spec))
    for ops in public(spec).values():
        for op in ops:
            yield f"operators/{op.name}.md", operator_page(spec, op, examples.of(op, rules))
    rows = ([_link(op), text(op.doc)] for op in iterators)
    about = "[Reading data](../docs/data.md) says what they have in common."
    yield "iterators/index.md", page(["# Iterators", about, table(["iterator", "reads"], rows)])
    for op in iterators:
        yield f"iterators/{op.name}.md", page([heading(1, op.name), text(op.doc), *_parameters(op)])
