"""An example of the spec as a few lines of each language, which leave the outputs in `result`."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .. import emit_julia, emit_perl, emit_python, emit_r, emit_scala
from ..model import Op, Param
from ..plain import Example, Input, Values

WIDTH = 84


def _numbers(array: Values) -> list[float]:
    return [int(x) if x.is_integer() and abs(x) < 2**31 else x for x in array.elements]


def nested(array: Values) -> Any:
    items: list[Any] = _numbers(array)
    for axis in reversed(range(len(array.shape))):
        size, count = array.shape[axis], math.prod(array.shape[:axis])
        items = [items[i * size : (i + 1) * size] for i in range(count)]
    return items[0]


def wrap(source: str) -> str:
    """Breaks long lines after commas outside strings, which all five languages allow."""

    def fill(line: str) -> str:
        glued = re.sub(r"""("[^"]*"|'[^']*'|(?<!,) )""", lambda m: m[0].replace(" ", "\0"), line)
        lines = textwrap.wrap(glued, WIDTH, break_long_words=False, break_on_hyphens=False)
        return "\n    ".join(lines).replace("\0", " ")

    return "\n".join(map(fill, source.splitlines()))


def _variables(example: Example) -> list[tuple[str, Input]]:
    variadic = {port.name for port in example.op.inputs if port.variadic}
    return [
        (f"{array.port}{i}" if array.port in variadic else array.port, array)
        for i, array in enumerate(example.inputs)
    ]


def _inputs(example: Example, by_place: str, by_name: str) -> list[str]:
    """Inputs go by place, and by name from the first that is left out. Both are templates."""
    ports = [port.name for port in example.op.inputs]
    return [
        (by_name if array.port in ports[i + 1 :] else by_place).format(name)
        for i, (name, array) in enumerate(_variables(example))
    ]


def _params(example: Example) -> Iterator[tuple[Param, Any]]:
    for param in example.op.params:
        if param.name in example.params and param.name != example.op.count:
            yield param, example.params[param.name]


def _namespaced(op: Op, namespaces: tuple[str, ...]) -> list[str]:
    """The path to an operator's plainest name."""
    for name in (op.name, *op.aliases):
        if not name.startswith("_"):
            return [name]
        for space in namespaces:
            if name.startswith(f"_{space}_"):
                return [space, name.removeprefix(f"_{space}_")]
    return [op.name]


def python_name(op: Op) -> str:
    """The generated function. Those of mx.nd.random have other parameters than their operators."""
    path = _namespaced(op, ("contrib", "image", "linalg", "sparse"))
    return "mx.nd." + "_internal." * path[0].startswith("_") + ".".join(path)


def _python_literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_python_literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value).replace("'", '"')


def python(example: Example, function: str) -> str:
    lines = []
    for name, array in _variables(example):
        dtype = f', dtype="{array.dtype}"' * (array.dtype != "float32")
        maker = "mx.np.array" if example.op.is_numpy else "mx.nd.array"
        lines.append(f"{name} = {maker}({_python_literal(nested(array))}{dtype})")
    arguments = _inputs(example, "{0}", "{0}={0}")
    for param, value in _params(example):
        shown = tuple(value) if param.type == "shape" and isinstance(value, list) else value
        arguments.append(f"{emit_python.identifier(param.name)}={_python_literal(shown)}")
    return wrap("\n".join([*lines, f"result = {function}({', '.join(arguments)})"]))


def _scala_array(array: Input) -> str:
    is_single = array.dtype == "float32" and all(map(math.isfinite, array.elements))
    kind = "Float" if is_single else "Double"
    items = [
        emit_scala.literal(x) + "f" * (is_single and isinstance(x, float)) for x in _numbers(array)
    ]
    made = f"NDArray.array(Array[{kind}]({', '.join(items)}), Shape({str(array.shape)[1:-1]}))"
    dtype = array.dtype.capitalize().replace("Uint", "UInt").replace("Bfloat", "BFloat")
    return made if is_single or dtype == "Float64" else f"{made}.asType(DType.{dtype})"


def scala(example: Example) -> str:
    op, variables = example.op, _variables(example)
    names = [emit_scala.RENAMED.get(name, name) for name, _ in variables]
    lines = [f"val {n} = {_scala_array(a)}" for n, a in zip(names, example.inputs, strict=True)]
    # A Shape cannot hold None, so such a call takes the untyped form.
    if "None" in str(example.params):
        pairs = [f'"{array.port}" -> {name}' for name, array in variables]
        pairs += [f'"{param.name}" -> "{value}"' for param, value in _params(example)]
        lines.append(f'val result = NDArray.invoke("{op.name}", {", ".join(pairs)})')
        return wrap("\n".join(lines))
    arguments = [
        emit_scala.RENAMED.get(each, each) for each in _inputs(example, "{0}", "{0} = {0}")
    ]
    if op.variadic:
        fixed = sum(name == array.port for name, array in variables)
        arguments[fixed:] = [f"Array({', '.join(arguments[fixed:])})"]
    for param, value in _params(example):
        shown = emit_scala.literal(value).replace("Seq[Any]", "Seq")
        shown = f"Shape({str(value).strip('[]')})" if param.type == "shape" else shown
        name = emit_scala.RENAMED.get(param.name, param.name)
        arguments.append(f"{name} = {shown if param.required else f'Some({shown})'}")
    return wrap("\n".join([*lines, f"val result = NDArray.api.{op.name}({', '.join(arguments)})"]))


def perl(example: Example) -> str:
    lines = []
    for name, array in _variables(example):
        dtype = f", dtype => '{array.dtype}'" * (array.dtype != "float32")
        lines.append(f"my ${name} = mx->nd->array({emit_perl.literal(nested(array))}{dtype});")
    arguments = _inputs(example, "${0}", "{0} => ${0}")
    arguments += [f"{p.name} => {emit_perl.literal(value)}" for p, value in _params(example)]
    function = "->".join(_namespaced(example.op, emit_perl.NAMESPACES))
    return wrap("\n".join([*lines, f"my $result = mx->nd->{function}({', '.join(arguments)});"]))


def r(example: Example) -> str:
    op, lines, variables = example.op, [], _variables(example)
    for name, array in variables:
        values = emit_r.literal(_numbers(array))
        if len(array.shape) > 1:
            values = f"array({values}, {emit_r.literal(array.shape[::-1])})"
        dtype = f', dtype = "{array.dtype}"' * (array.dtype != "float32")
        lines.append(f"{name} <- mx.nd.array({values}{dtype})")
    arguments = _inputs(example, "{0}", "{0} = {0}")
    if op.variadic:
        fixed = sum(name == array.port for name, array in variables)
        arguments[fixed:] = [f"list({', '.join(arguments[fixed:])})"]
    arguments += [
        f"{emit_r.identifier(param.name)} = {emit_r.value_of(param, value)}"
        for param, value in _params(example)
    ]
    function = emit_r.array_name(_namespaced(op, ())[0])
    return wrap("\n".join([*lines, f"result <- {function}({', '.join(arguments)})"]))


def julia(example: Example) -> str:
    lines = []
    for name, array in _variables(example):
        kind = array.dtype.capitalize().replace("Uint", "UInt")
        values = f"{kind}[{', '.join(map(emit_julia.literal, _numbers(array)))}]"
        if len(array.shape) > 1:
            values = f"reshape({values}, {str(array.shape[::-1])[1:-1]})"
        lines.append(f"{name} = NDArray({values})")
    arguments = _inputs(example, "{0}", "{0}={0}")
    for param, value in _params(example):
        # Only a vector keeps its order.
        shown = [*map(float, value)] if param.type == "floats" and type(value) is list else value
        arguments.append(f"{emit_julia.identifier(param.name)}={emit_julia.literal(shown)}")
    return wrap("\n".join([*lines, f"result = mx.Op.{example.op.name}({', '.join(arguments)})"]))


@dataclass(frozen=True)
class Language:
    title: str
    imports: str


LANGUAGES = {
    "python": Language("Python", "import mxnet as mx"),
    "scala": Language("Scala", "import org.apache.mxnet._"),
    "perl": Language("Perl", "use AI::MXNet qw(mx);"),
    "r": Language("R", "library(mxnet)"),
    "julia": Language("Julia", "using MXNet"),
}
BINDINGS: dict[str, Callable[[Example], str]] = {
    write.__name__: write for write in (scala, perl, r, julia)
}
