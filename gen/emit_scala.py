"""Emits the generated half of the Scala binding: operators, iterators, arithmetic and tests."""

from __future__ import annotations

import html
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from . import describe, emit_scala_calls
from .model import Op, Param
from .plain import ARITHMETIC, NOTICE, Example, Product, Values

# MXNet's spellings of the names that Scala reserves.
RENAMED = {"type": "typeOf", "var": "vari"}
# Each type: when it is required, when it is optional, and when it is optional in Java. MXNet has
# Float for some real numbers and Double for others, so an Option of either is accepted.
TYPES = {
    "int": ("Long", "Int", "Number"),
    "float": ("Double", "AnyVal", "Number"),
    "number": ("AnyVal", "AnyVal", "Number"),
    "bool": ("Boolean", "Boolean", "java.lang.Boolean"),
    "shape": ("Shape",) * 3,
    **dict.fromkeys(("ints", "floats"), ("Any",) * 3),
    **dict.fromkeys(("choice", "string", "dtype", "device"), ("String",) * 3),
}
# The functions of the objects NDArray and Symbol that stand for a sign, and the methods in Java.
FUNCTIONS = {"==": "equal", "!=": "notEqual", "<": "lesser", "<=": "lesserEqual"}
FUNCTIONS |= {">": "greater", ">=": "greaterEqual"}
ARRAY_FUNCTIONS = FUNCTIONS | {"**": "power", "max": "maximum", "min": "minimum"}
SYMBOL_FUNCTIONS = FUNCTIONS | {"**": "pow", "max": "max", "min": "min"}
IN_PLACE = {"+": "add", "-": "subtract", "*": "multiply", "/": "div", "%": "mod", "**": "pow"}
SIGNS = [*IN_PLACE, "<", "<=", ">", ">="]


@dataclass
class Argument:
    key: str
    type: str
    doc: str
    default: str = ""

    @property
    def name(self) -> str:
        return f"`{RENAMED.get(self.key, self.key)}`"

    @property
    def declared(self) -> str:
        return f"{self.name}: {self.type}" + (f" = {self.default}" if self.default else "")


def _escaped(text: str) -> str:
    """Keeps text from being read as markup, or as the end or start of a comment."""
    marks = {ord(mark): f"&#{ord(mark)};" for mark in "*/@$^{[_\\"}
    return html.escape(" ".join(text.split()), quote=False).translate(marks)


def _doc(op: Op, arguments: Iterable[Argument] = ()) -> str:
    lines = [f"  * @param {each.name[1:-1]} {_escaped(each.doc)}" for each in arguments if each.doc]
    return "\n".join([f"/** {_escaped(op.doc)}", *lines, "  */\n"])


def _param(op: Op, param: Param, java: bool = False) -> Argument:
    doc = f"{param.doc} ({describe.param_type(param)}, {describe.param_default(param)})"
    required, optional, boxed = TYPES[param.type]
    if param.required:
        counted = param.name == op.count and not java
        return Argument(param.name, required, doc, "-1" if counted else "")
    optional = "AnyVal" if param.name == "workspace" else optional  # a Long in MXNet
    if java:
        return Argument(param.name, boxed, doc, "null")
    return Argument(param.name, f"Option[{optional}]", doc, "None")


def _arguments(op: Op, kind: str, java: bool = False) -> list[Argument]:
    inputs = []
    for port in op.inputs:
        doc = describe.input_notes(port)
        if port.variadic:
            inputs.append(Argument(port.name, f"Array[{kind}]", doc))
        elif kind == "Symbol":
            inputs.append(Argument(port.name, "Option[Symbol]", doc, "None"))
        else:
            inputs.append(
                Argument(port.name, kind, doc, "null" if port.condition and not java else "")
            )
    return inputs + [_param(op, param, java) for param in op.params]


def _pairs(arguments: Iterable[Argument]) -> str:
    """A count of inputs that is left at its default is the library's to fill in."""
    return "".join(
        f', ("{a.key}", '
        + (f"Some({a.name}).filter(_ != -1))" if a.default == "-1" else f"{a.name})")
        for a in arguments
    )


def _define(op: Op, name: str, kind: str) -> str:
    arguments = _arguments(op, kind)
    if kind == "NDArray":
        arguments = [*arguments, Argument("out", "Option[NDArray]", "Receives the output.", "None")]
        result, extras, call = "NDArrayFuncReturn", [], f'NDArray.invoke("{name}"'
    else:
        extras = [Argument("name", "String", "", "null")]
        extras += [Argument("attr", "Map[String, String]", "", "null")]
        result, call = "Symbol", f'Symbol.create("{name}", name, attr'
    declared = ", ".join(each.declared for each in arguments + extras)
    return f"{_doc(op, arguments)}def {name}({declared}): {result} =\n  {call}{_pairs(arguments)})"


def _untyped(op: Op, name: str, kind: str) -> str:
    kwargs = "(kwargs: Map[String, Any] = null)"
    if kind == "Symbol":
        lists = f"(name: String = null, attr: Map[String, String] = null)(args: Symbol*){kwargs}"
        call = f'Symbol.untyped("{name}", name, attr, args, kwargs)'
        return f"{_doc(op)}def {name}{lists}: Symbol =\n  {call}"
    names = " ".join(param.name for param in op.params)
    call = f'NDArrayFuncReturn =\n  NDArray.untyped("{name}", "{names}"'
    return (
        f"{_doc(op)}def {name}{kwargs}(args: Any*): {call}, kwargs, args)\n"
        f"{_doc(op)}def {name}(args: Any*): {call}, null, args)"
    )


def _signs(kind: str, sign: str, left: str, right: str, out: str = "None") -> list[str]:
    """The calls for two arrays, for a number on the right and for a number on the left."""
    forms = ARITHMETIC[sign]
    operands = [
        (forms.arrays if kind == "NDArray" else forms.symbols, left, "", right),
        (forms.number_right, left, "scalar", right),
        (forms.number_left, right, "scalar", left),
    ]
    if kind == "NDArray":
        call = f'NDArray.invoke("{{}}", ("", {{}}), ("{{}}", {{}}), ("out", {out})).head'
    else:
        call = 'Symbol.create("{}", null, null, ("", {}), ("{}", {}))'
    return [f"{kind} = {call.format(*each)}" for each in operands]


def _methods(kind: str, sign: str, suffix: str = "") -> Iterator[str]:
    both, number, _ = _signs(kind, sign, "operand", "other", "operand" if suffix else "None")
    for other, call in ((kind, both), ("Double", number), ("Long", number)):
        yield f"def {sign}{suffix}(other: {other}): {call}"


def _block(head: str, members: Iterable[str]) -> str:
    body = "\n\n".join(members).replace("\n", "\n  ")
    return f"{head} {{\n  {body}\n}}\n"


def _family(named: dict[str, Op], kind: str) -> Iterator[str]:
    """Everything for arrays, or for symbols."""
    methods = [f"private def operand = this.asInstanceOf[{kind}]"]
    for sign in SIGNS:
        methods += _methods(kind, sign)
        if kind == "NDArray" and sign in IN_PLACE:
            methods += _methods(kind, sign, "=")
    yield _block(f"abstract class {kind}Arithmetic private[mxnet] ()", methods)

    methods = [f"def {s}(other: {kind}): {_signs(kind, s, 'value', 'other')[2]}" for s in SIGNS]
    yield _block(f"class {kind}Conversions(value: AnyVal)", methods)
    yield "/** Import its members to write a number on the left of a sign. */\n" + _block(
        f"object {kind}Conversions",
        (
            f"implicit def {t.lower()}2Scalar(x: {t}): {kind}Conversions = new {kind}Conversions(x)"
            for t in ("Int", "Float", "Double")
        ),
    )

    functions = [_untyped(op, name, kind) for name, op in named.items() if name[0] != "_"]
    for sign, name in (ARRAY_FUNCTIONS if kind == "NDArray" else SYMBOL_FUNCTIONS).items():
        sides = ((kind, kind), (kind, "Double"), ("Double", kind))
        for (left, right), call in zip(sides, _signs(kind, sign, "lhs", "rhs"), strict=True):
            functions.append(f"def {name}(lhs: {left}, rhs: {right}): {call}")
    yield _block(f"abstract class {kind}Base private[mxnet] ()", functions)
    yield _block(f"object {kind}API", (_define(op, name, kind) for name, op in named.items()))


def _iterators(iterators: list[Op]) -> Iterator[str]:
    untyped, typed = [], []
    for op in iterators:
        arguments = _arguments(op, "")
        arguments += [Argument(f"{r}_name", "String", "", f'"{r}"') for r in ("data", "label")]
        head = f"def {op.name}({', '.join(each.declared for each in arguments)}): DataIter"
        typed.append(f'{_doc(op, arguments)}{head} =\n  IO.create("{op.name}"{_pairs(arguments)})')
        function = f'Map[String, String] => DataIter = IO.createIterator("{op.name}", _)'
        untyped.append(f"{_doc(op)}def {op.name}: {function}")
    yield _block("abstract class IOBase private[mxnet] ()", untyped)
    yield _block("object IOAPI", typed)


def _java(named: dict[str, Op]) -> Iterator[str]:
    """Of names that differ only in case, the lower wins: each has a class, and so a file."""
    methods, functions = ["def nd: mxnet.NDArray"], []
    for other, value in (("NDArray", "other.nd"), ("Double", "other")):
        for sign in SIGNS:
            name = (IN_PLACE | FUNCTIONS)[sign]
            methods.append(f"def {name}(other: {other}): NDArray = new NDArray(nd {sign} {value})")
            if sign in IN_PLACE:
                call = f"new NDArray(nd.{sign}=({value}))"
                methods.append(f"def {name}Inplace(other: {other}): NDArray = {call}")
        for name in ARRAY_FUNCTIONS.values():
            call = f"new NDArray(mxnet.NDArray.{name}(lhs.nd, {value}))"
            functions.append(f"def {name}(lhs: NDArray, other: {other}): NDArray = {call}")
    yield _block("trait NDArrayWords", methods)

    for name in {name.lower(): name for name in sorted(named) if name[0] != "_"}.values():
        op, call = named[name], f'Array[NDArray] = NDArray.call("{name}"'
        arguments = [*_arguments(op, "NDArray", java=True), Argument("out", "NDArray", "", "null")]
        optional = [each for each in arguments if each.default]
        if len(optional) < 3:
            declared = ", ".join(f"{each.name}: {each.type}" for each in arguments)
            functions.append(
                f"{_doc(op, arguments)}def {name}({declared}): {call}{_pairs(arguments)})"
            )
            continue
        functions.append(f"{_doc(op)}def {name}(po: {name}Param): Array[NDArray] = po.run()")
        members = [f"private[javaapi] def run(): {call}{_pairs(arguments)})"]
        for each in optional:
            setter = f"set{each.name[1].upper()}{each.name[2:-1]}(it: {each.type}): {name}Param"
            members.append(f"private[this] var {each.declared}")
            members.append(
                f"/** {_escaped(each.doc)} */\ndef {setter} = {{ {each.name} = it; this }}"
            )
        required = ", ".join(each.declared for each in arguments if not each.default)
        yield _block(f"class {name}Param({required})", members)
    yield _block("abstract class NDArrayBase private[javaapi] ()", functions)


def literal(value: Any) -> str:
    if isinstance(value, list):
        return f"Seq[Any]({', '.join(map(literal, value))})"
    if isinstance(value, float):
        special = {"nan": "NaN", "inf": "PositiveInfinity", "-inf": "NegativeInfinity"}
        return f"Double.{special[str(value)]}" if str(value) in special else repr(value)
    if isinstance(value, int) and abs(value) >= 2**31:
        return f"{value}L"
    return "None" if value is None else json.dumps(value)


def _test(number: int, example: Example) -> str:
    """Calls the typed functions, unless a value is one that only the untyped ones take."""

    def values(array: Values) -> str:
        elements = ", ".join(map(literal, array.elements))
        return f"Values(Shape(Seq[Int]({str(array.shape)[1:-1]})), Array[Double]({elements}))"

    op, given = example.op, []
    for param in op.params:
        if param.name in example.params:
            value, argument = example.params[param.name], _param(op, param)
            text = literal(value)
            if param.type == "shape":
                text = f"Shape.create({str(value).strip('[]')})"
            given.append(f"{argument.name} = {text if param.required else f'Some({text})'}")
    calls = []
    for kind, wrap in (("NDArray", "x({})"), ("Symbol", "Some(x({}))")):
        inputs = []
        for port in op.inputs:
            places = [i for i, array in enumerate(example.inputs) if array.port == port.name]
            listed = f"Array({', '.join(f'x({i})' for i in places)})"
            if places:
                name = Argument(port.name, "", "").name
                inputs.append(f"{name} = {listed if port.variadic else wrap.format(places[0])}")
        call = f"{kind}.api.{op.name}({', '.join(inputs + given)})"
        if "None" in str(example.params):
            pairs = [f'("{array.port}", x({i}))' for i, array in enumerate(example.inputs)]
            pairs += [f'("{key}", Base.text({literal(v)}))' for key, v in example.params.items()]
            start = "NDArray.invoke({}, " if kind == "NDArray" else "Symbol.create({}, null, null, "
            call = f"{start.format(json.dumps(op.name))}{', '.join(pairs)})"
        calls.append(f"x => {call}")
    inputs = [f'("{array.dtype}", {values(array)})' for array in example.inputs]
    lists = [f"Seq({', '.join(each)})" for each in (inputs, map(values, example.gives))]
    arguments = ",\n  ".join([*lists, repr(example.tolerance), *calls])
    return f"@Test def example{number}_{op.name}(): Unit = check({arguments})"


def files(product: Product) -> Iterator[tuple[str, str]]:
    def source(package: str, imports: str, parts: Iterable[str]) -> str:
        return "\n".join([f"// {NOTICE}", f"package org.apache.mxnet{package}\n", imports, *parts])

    named = {name: op for op in product.ops for name in (op.name, *op.aliases)}
    yield "native.i", product.interface("Native")
    yield "core/C.scala", f"// {NOTICE}\n{emit_scala_calls.source(product.calls)}"
    for kind in ("NDArray", "Symbol"):
        imports = "import scala.language.implicitConversions\n"
        yield f"core/{kind}API.scala", source("", imports, _family(named, kind))
    yield "core/IOAPI.scala", source("", "", _iterators(product.iterators))
    yield "core/JavaAPI.scala", source(".javaapi", "import org.apache.mxnet\n", _java(named))
    examples = (_test(number, example) for number, example in enumerate(product.examples))
    tests = _block("class ExamplesTest extends Examples", examples)
    yield "tests/ExamplesTest.scala", source("", "import org.junit.Test\n", [tests])
