"""Typed C expressions, and the function body that formulas are compiled into."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .c_types import NONES, declare
from .model import SpecError

NUMERIC = ("bool", "int", "number", "float")  # each converts to those after it
SEQUENCES = {
    # For each type: (item type, field of items, field of count, function that appends)
    "shape": ("int", "dim", "ndim", "mx_shape_append"),
    "ints": ("int", "items", "count", "mx_ints_append"),
    "floats": ("float", "items", "count", None),
    "tensors": ("tensor", "items", "count", "mx_arrays_append"),
}


@dataclass(frozen=True)
class Value:
    code: str
    type: str
    parts: tuple[Value, ...] = ()  # of a tuple

    @property
    def length(self) -> str:
        if self.type not in SEQUENCES:
            raise SpecError(f"a {self.type} has no length")
        return f"(int64_t){self.code}.{SEQUENCES[self.type][2]}"

    def item(self, index: str) -> Value:
        """An item whose index is known to be in range."""
        kind, items, _, _ = SEQUENCES[self.type]
        return Value(f"{self.code}.{items}[{index}]", kind)

    @property
    def truth(self) -> str:
        """Python's truth; None is false."""
        if self.type in SEQUENCES:
            return f"({self.length} > 0)"
        if self.type == "int":
            return f"({self.code} != 0 && {self.code} != MX_NONE)"
        if self.type in ("bool", "string"):
            return f"({self.code} != 0)"
        raise SpecError(f"a {self.type} is not a condition; compare it")

    @property
    def is_none(self) -> str:
        tests = {
            "float": f"isnan({self.code})",
            "number": f"isnan({self.code}.real)",
            "shape": f"({self.code}.ndim < 0)",
        }
        if self.type not in NONES:
            raise SpecError(f"a {self.type} is never None")
        return tests.get(self.type, f"({self.code} == {NONES[self.type]})")


NONE = Value("", "none")


def common_type(first: str, second: str) -> str:
    if first == second or second == "none":
        return first
    if first == "none":
        return second
    if first in NUMERIC and second in NUMERIC:
        return max(first, second, key=NUMERIC.index)
    raise SpecError(f"a {first} and a {second} cannot stand for each other")


class Body:
    """The statements of one C function. Variables are declared at its top."""

    def __init__(self) -> None:
        self.declarations: list[str] = []
        self.lines: list[str] = []
        self.depth = 1

    def emit(self, line: str) -> None:
        self.lines.append("  " * self.depth + line)

    def variable(self, kind: str, name: str = "t", initial: str = "{0}") -> Value:
        name = f"{name}_{len(self.declarations)}"
        self.declarations.append(f"  {declare(kind, name)} = {initial};")
        return Value(name, kind)

    def keep(self, code: str, kind: str) -> Value:
        """Evaluates now, once."""
        value = self.variable(kind)
        self.emit(f"{value.code} = {code};")
        return value

    @contextmanager
    def block(self, opening: str) -> Iterator[None]:
        self.emit(f"{opening} {{")
        self.depth += 1
        yield
        self.depth -= 1
        self.emit("}")

    @contextmanager
    def each(self, begin: str, end: str, step: str = "1") -> Iterator[Value]:
        index, limit = self.variable("int", "i"), self.keep(end, "int")
        at = index.code
        inside = f"({step} > 0 ? {at} < {limit.code} : {at} > {limit.code})"
        with self.block(f"for ({at} = {begin}; !b->failed && {inside}; {at} += {step})"):
            yield index

    @contextmanager
    def aside(self) -> Iterator[list[str]]:
        """Collects statements, one level in, for the caller to place."""
        outer, self.lines = self.lines, []
        self.depth += 1
        yield self.lines
        self.depth -= 1
        self.lines = outer

    def new_list(self, kind: str) -> Value:
        return self.keep(f"(mx_{'arrays' if kind == 'tensors' else kind}){{0}}", kind)

    def append(self, sequence: Value, item: Value) -> None:
        kind, _, _, function = SEQUENCES[sequence.type]
        self.emit(f"{function}(b, &{sequence.code}, {self.convert(item, kind)});")

    def extend(self, sequence: Value, items: Value) -> None:
        with self.each("0", items.length) as index:
            self.append(sequence, items.item(index.code))

    def convert(self, value: Value, kind: str) -> str:
        """The value as a C expression of the given type."""
        pair = (value.type, kind)
        if value.type == kind or pair in (("bool", "int"), ("bool", "float")):
            return value.code
        if value.type == "none" and kind in NONES:
            return NONES[kind]
        if pair in (("tensor", "tensors"), ("tuple", "tensors")):
            items = [self.convert(each, "tensor") for each in value.parts or (value,)]
            listed = f"(mx_array *[]){{{', '.join(items)}}}"
            return self.keep(f"mx_builder_list(b, {len(items)}, {listed})", kind).code
        if pair in (("shape", "ints"), ("ints", "shape")):
            result = self.new_list(kind)
            self.extend(result, value)
            return result.code
        forms = {
            ("int", "bool"): lambda: value.truth,
            ("int", "float"): lambda: f"(double){value.code}",
            ("number", "float"): lambda: f"{value.code}.real",
            ("bool", "number"): lambda: f"mx_number_whole({value.code})",
            ("int", "number"): lambda: f"mx_number_whole({value.code})",
            ("float", "number"): lambda: f"mx_number_real({value.code})",
            ("int", "shape"): lambda: self.keep(f"MX_SHAPE({value.code})", kind).code,
        }
        if pair not in forms:
            raise SpecError(f"a {value.type} stands where a {kind} is needed")
        return forms[pair]()

    def function(self, header: str) -> str:
        return "\n".join([f"{header} {{", *self.declarations, *self.lines, "}\n"])
