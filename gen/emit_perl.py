"""Emits the generated half of the Perl distribution: SWIG's input, operators, POD and tests."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from typing import Any

from . import describe, emit_api, plain
from .model import Op, Param

START = f"# {plain.NOTICE}\nuse v5.36;\n"
# A name with one of these prefixes also appears, without it, in the namespace of that name.
NAMESPACES = ("contrib", "image", "linalg", "sparse")
TYPE_WORDS = {"tuple of": "list of", "Context": "context", "None": "undef"}


def literal(value: Any) -> str:
    match value:
        case None:
            return "undef"
        case bool():
            return str(int(value))
        case str():
            return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
        case dict():
            pairs = (f"{literal(key)} => {literal(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
    return repr(value) if math.isfinite(value) else f"'{value}'"


def _names(op: Op) -> list[str]:
    return [name for name in (op.name, *op.aliases) if not name.startswith("_np")]


def _signature(op: Op) -> dict[str, Any]:
    """What AI::MXNet::Call needs to sort out a call's arguments."""
    has_dtype = any(param.type == "dtype" for param in op.params)
    words = [word for param in op.params for word in param.choices]
    return {
        "inputs": [port.name for port in op.inputs],
        "variadic": op.variadic,
        "positional": [param.name for param in op.params if param.name != op.count],
        "kinds": {port.name: "input" for port in op.inputs} | {p.name: p.type for p in op.params},
        "words": dict.fromkeys(words + list(plain.DTYPES) * has_dtype, 1),
    }


def _tables(product: plain.Product) -> str:
    lines = [START, "package AI::MXNet::Spec;\n", "our %OPERATORS;"]
    lines.append(f"our %DTYPES = %{{{literal(plain.DTYPES)}}};")
    signs = {sign: vars(forms) for sign, forms in plain.ARITHMETIC.items()}
    lines.append(f"our %ARITHMETIC = %{{{literal(signs)}}};")
    for op in product.ops:
        if names := _names(op):
            lines.append(f"$OPERATORS{{$_}} = {literal(_signature(op))} for qw({' '.join(names)});")
    return "\n".join([*lines, "\n1;\n"])


def _functions(kind: str, call: str, ops: list[Op]) -> str:
    """The methods of NDArray or Symbol, and those of its namespaces."""
    names = [name for op in ops for name in _names(op)]
    lines = [START, f"package AI::MXNet::{kind}::Base;\n"]
    lines += [f"sub {name} {{ return AI::MXNet::Call::{call}('{name}', @_) }}" for name in names]
    for space in NAMESPACES:
        lines.append(f"\npackage AI::MXNet::{kind}::Base::{space};\n")
        lines += [
            f"sub {short} {{ shift; return AI::MXNet::{kind}::Base->{name}(@_) }}"
            for name in names
            if (short := name.removeprefix(f"_{space}_")) != name
        ]
    return "\n".join([*lines, "\n1;\n"])


def _iterators(iterators: list[Op]) -> str:
    lines = [
        f"sub {op.name} {{ shift; return AI::MXNet::MXDataIter->new('{op.name}', @_) }}"
        for op in iterators
    ]
    return "\n".join([START, "package AI::MXNet::IO::Base;\n", *lines, "\n1;\n"])


def _paragraph(text: str) -> str:
    """Text in backquotes becomes code, and nothing else becomes markup."""
    escaped = text.translate({ord("<"): "E<lt>", ord(">"): "E<gt>"})
    parts = [f"C<{part}>" if i % 2 else part for i, part in enumerate(escaped.split("`"))]
    marked = " ".join("".join(parts).split())
    return textwrap.fill("Z<>" * marked.startswith("=") + marked, 96, break_long_words=False)


def _item(name: str, text: str) -> list[str]:
    return [f"=item C<{name}>", _paragraph(text)]


def _param_notes(param: Param) -> str:
    kind = describe.param_type(param)
    for word, ours in TYPE_WORDS.items():
        kind = kind.replace(word, ours)
    default = "required" if param.required else f"default `{literal(param.default)}`"
    return f"({kind}; {default}) {param.doc}"


def _entry(op: Op, namespace: str) -> list[str]:
    arguments = [("@" if port.variadic else "$") + port.name for port in op.inputs]
    arguments += [
        f"{param.name} => {'$' + param.name if param.required else literal(param.default)}"
        for param in op.params
        if param.name != op.count
    ]
    usage = f"mx->{namespace}->{op.name}({', '.join(arguments)})".replace(" => ", "\0")
    usage = textwrap.fill(usage, 92, initial_indent=" " * 4, subsequent_indent=" " * 8)
    blocks = [f"=head2 {op.name}", usage.replace("\0", " => "), _paragraph(op.doc)]
    if aliases := _names(op)[1:]:
        blocks.append(_paragraph(f"Also called {', '.join(f'`{name}`' for name in aliases)}."))
    items = [_item(port.name, f"(input) {describe.input_notes(port)}") for port in op.inputs]
    items += [_item(param.name, _param_notes(param)) for param in op.params]
    return blocks + (["=over", *(b for item in items for b in item), "=back"] if items else [])


def _pod(name: str, summary: str, namespace: str, ops: list[Op]) -> str:
    blocks = ["=encoding utf8", "=head1 NAME", f"AI::MXNet::{name}::Base - {summary}"]
    blocks += ["=head1 DESCRIPTION", f"{plain.NOTICE} L<AI::MXNet> says how to pass arguments."]
    blocks.append("=head1 METHODS")
    for op in sorted(ops, key=lambda op: op.name.lstrip("_").lower()):
        blocks += _entry(op, namespace) if _names(op) else []
    return "\n\n".join([*blocks, "=cut\n"])


def _tests(examples: list[plain.Example]) -> str:
    lines = [START, "use lib 't/lib';\nuse Checks qw(check_example);\nuse Test::More;\n"]
    for example in examples:
        fields = vars(example) | {
            "op": example.op.name,
            "inputs": [vars(each) for each in example.inputs],
            "gives": [vars(each) for each in example.gives],
        }
        lines.append(f"check_example({literal(fields)});")
    return "\n".join([*lines, "\ndone_testing;\n"])


def files(product: plain.Product) -> Iterator[tuple[str, str]]:
    types = ", ".join(f'"mx_{kind}"' for kind in ("array", *emit_api.HANDLES))
    # The distribution's one shared object is AI::MXNet's, so Perl looks for that name in it.
    extras = f"""%{{
const char *const mx_handle_types[] = {{{types}}};
XS_EXTERNAL(boot_AI__MXNet) {{ boot_AI__MXNet__CAPI(aTHX_ cv); }}
%}}
"""
    yield "capi.i", product.interface('"AI::MXNet::CAPI"') + extras
    yield "lib/AI/MXNet/Spec.pm", _tables(product)
    for kind, call, namespace in (("NDArray", "on_arrays", "nd"), ("Symbol", "on_symbols", "sym")):
        yield f"lib/AI/MXNet/{kind}/Base.pm", _functions(kind, call, product.ops)
        pod = _pod(kind, f"the operators of mx-E<gt>{namespace}", namespace, product.ops)
        yield f"lib/AI/MXNet/{kind}/Base.pod", pod
    yield "lib/AI/MXNet/IO/Base.pm", _iterators(product.iterators)
    yield (
        "lib/AI/MXNet/IO/Base.pod",
        _pod("IO", "the iterators over files", "io", product.iterators),
    )
    yield "t/examples.t", _tests(product.examples)
