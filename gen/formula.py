"""Compiles the expressions and statements of a formula to C that calls the builder."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from . import scalar, syntax
from .c_types import DTYPES, c_float, formula_type
from .calls import Calls
from .model import Op, Spec, SpecError
from .syntax import c_string, unsupported
from .values import NONE, Value, common_type

GLOBALS = {
    "training": Value("b->training", "bool"),
    "np_shape": Value("b->np_shape", "bool"),
    **{name: Value(f"MX_{name.upper()}", "dtype") for name in DTYPES},
    **{name: Value(c_float(value), "float") for name, value in scalar.CONSTANTS.items()},
}
MOST_ROUNDS = 2**20
FORMATS = {
    "int": ('%" PRId64 "', "(int64_t){}"),
    "bool": ("%s", '({} ? "True" : "False")'),
    "float": ("%g", "{}"),
    "number": ("%g", "{}.real"),
    "string": ("%s", '({0} ? {0} : "None")'),
    "dtype": ("%s", "mx_dtype_name({})"),
    "shape": ("%s", "MX_SHAPE_TEXT(&{})"),
}


@dataclass
class Given:
    """A name that a formula may use without assigning it."""

    value: Value
    bit: str | None = None  # the port's bit in C
    raw: Value | None = None  # what `is None` tests, if not the value


class Formula(Calls):
    def __init__(self, spec: Spec, given: dict[str, Given], op: Op | None = None) -> None:
        super().__init__(spec)
        self.given, self.op = given, op
        self.variables: dict[str, Value] = {}
        self.ports_seen: set[str] = set()  # bits of the ports whose shapes or elements are used
        self.ports_read: set[str] = set()  # bits of the ports whose elements are used
        self.exits = 0

    def name(self, name: str, elements: bool = True) -> Value:
        if name in self.given and (bit := self.given[name].bit):
            self.ports_seen.add(bit)
            if elements:
                self.ports_read.add(bit)
        if name in self.variables:
            return self.variables[name]
        if name in self.given:
            return self.given[name].value
        if name in GLOBALS:
            return GLOBALS[name]
        raise SpecError(f"the name {name} is not defined")

    def outline(self, node: ast.expr) -> Value:
        """An expression of which only the shape, the length or the presence is used."""
        match node:
            case ast.Name(name):
                return self.name(name, elements=False)
            case ast.Subscript(ast.Name(name), index):
                return self.subscript(self.name(name, elements=False), index)
        return self.value(node)

    def attribute(self, owner: Value, name: str) -> Value:
        if owner.type.startswith("params["):
            for param in self.spec.by_name[owner.type[7:-1]].params:
                if param.name == name:
                    return Value(f"{owner.code}->{name}", formula_type(param))
        array = f"mx_present(b, {owner.code})"
        attributes = {
            "shape": Value(f"{array}->shape", "shape"),
            "dtype": Value(f"{array}->dtype", "dtype"),
            "stype": Value(f"mx_stype_name({array}->stype)", "string"),
            "ndim": Value(f"(int64_t){array}->shape.ndim", "int"),
            "size": Value(f"mx_array_size({array})", "int"),
        }
        if owner.type != "tensor" or name not in attributes:
            raise SpecError(f"a {owner.type} has no attribute {name}")
        return attributes[name]

    def subscript(self, items: Value, index: ast.expr) -> Value:
        if not isinstance(index, ast.Slice):
            position = self.convert(self.value(index), "int")
            at = self.keep(f"mx_index(b, {position}, {items.length})", "int")
            item = items.item(at.code)
            spare = "&mx_placeholder" if item.type == "tensor" else "0"
            return self.keep(f"b->failed ? {spare} : {item.code}", item.type)
        if index.step:
            raise unsupported(index, "has a step")
        bounds = [self.value(bound) if bound else NONE for bound in (index.lower, index.upper)]
        begin, end = (self.keep(self.convert(bound, "int"), "int").code for bound in bounds)
        self.emit(f"mx_bounds(&{begin}, &{end}, {items.length});")
        result = self.new_list(items.type)
        with self.each(begin, end) as at:
            self.append(result, items.item(at.code))
        return result

    @contextmanager
    def loop(self, target: ast.expr, source: ast.expr) -> Iterator[None]:
        if not isinstance(target, ast.Name):
            raise unsupported(target, "is not one name")
        match source:
            case ast.Call(ast.Name("range"), arguments):
                limits = [self.keep(self.convert(self.value(a), "int"), "int") for a in arguments]
                bounds = ["0"] * (len(limits) == 1) + [limit.code for limit in limits]
                self.limit_rounds(*bounds)
                items = None
            case _:
                items = self.value(source)
                bounds = ["0", items.length]
        outer = self.variables.pop(target.id, None)
        with self.each(*bounds) as index:
            self.variables[target.id] = items.item(index.code) if items else index
            yield
        del self.variables[target.id]
        if outer:
            self.variables[target.id] = outer

    def limit_rounds(self, begin: str, end: str, step: str = "1") -> None:
        """An array without elements can have any length, and each round takes time and memory."""
        rounds = f"((double){end} - (double){begin}) / (double){step}"
        message = f'"it would take %.0f steps, where the limit is {MOST_ROUNDS}"'
        with self.block(f"if ({rounds} > {MOST_ROUNDS})"):
            self.emit(f"mx_builder_fail(b, {message}, {rounds});")

    def display(self, nodes: list[ast.expr]) -> Value:
        values = [self.value(n.value if isinstance(n, ast.Starred) else n) for n in nodes]
        arrays = any(value.type in ("tensor", "tensors") for value in values)
        result = self.new_list("tensors" if arrays else "shape")
        for node, value in zip(nodes, values, strict=True):
            (self.extend if isinstance(node, ast.Starred) else self.append)(result, value)
        return result

    def comprehension(self, item: ast.expr, clause: ast.comprehension, long: bool = False) -> Value:
        with self.aside() as lines, self.loop(clause.target, clause.iter):
            tests = [self.keep(self.value(test).truth, "bool").code for test in clause.ifs]
            with self.block(f"if ({' && '.join(tests) or 'true'})"):
                value = self.value(item)
                kind = "tensors" if value.type == "tensor" else "ints" if long else "shape"
                result = self.variable(kind)
                self.append(result, value)
        self.emit(f"memset(&{result.code}, 0, sizeof {result.code});")
        self.lines += lines
        return result

    def choose(self, test: str, *branches: Callable[[], Value]) -> Value:
        """Evaluates only the first branch or only the second."""
        compiled = []
        for branch in branches:
            with self.aside() as lines:
                value = branch()
                if value.type == "tuple":
                    value = Value(self.convert(value, "tensors"), "tensors")
            compiled.append((lines, value))
        result = self.variable(common_type(*(value.type for _, value in compiled)))
        for opening, (lines, value) in zip((f"if ({test})", "else"), compiled, strict=True):
            with self.block(opening):
                self.lines += lines
                self.emit(f"{result.code} = {self.convert(value, result.type)};")
        return result

    def logic(self, how: ast.boolop, parts: list[ast.expr]) -> Value:
        first = self.value(parts[0])
        if len(parts) == 1:
            return first
        if first.type == "tensor":
            return self.on_arrays(type(how), first, self.logic(how, parts[1:]))
        result = self.keep(first.truth, "bool")
        with self.block(f"if ({'' if isinstance(how, ast.And) else '!'}{result.code})"):
            self.emit(f"{result.code} = {self.logic(how, parts[1:]).truth};")
        return result

    def call(self, name: str, node: ast.Call) -> Value:
        match name, node.args:
            case "len", [items]:
                return Value(self.outline(items).length, "int")
            case "needs", [ast.Name(port)]:
                return self.name(f"needs {port}")
            case "wide", [dtype]:
                return Value(f"mx_dtype_wide({self.convert(self.value(dtype), 'dtype')})", "dtype")
            case "ints", [ast.GeneratorExp(item, [clause])]:
                return self.comprehension(item, clause, long=True)
        values = [self.value(a.value if isinstance(a, ast.Starred) else a) for a in node.args]
        named = {each.arg: self.value(each.value) for each in node.keywords if each.arg}
        if name in self.spec.functions:
            return self.call_function(self.spec.functions[name], *values, **named)
        if not node.keywords and (result := self.call_builtin(name, values)):
            return result
        if self.op and name in self.spec.by_name and any(not k.arg for k in node.keywords):
            callee = self.spec.by_name[name]
            shared = {p.name for p in self.op.params} & {p.name for p in callee.params}
            named = {each: self.name(each) for each in sorted(shared - {callee.count})} | named
        return self.call_op(name, *values, **named)

    def comparison(self, node: ast.Compare) -> Value:
        if len(node.ops) > 1:
            lefts = [node.left, *node.comparators]
            links = zip(lefts, node.ops, node.comparators, strict=False)
            return self.logic(ast.And(), [ast.Compare(x, [how], [y]) for x, how, y in links])
        how, right = type(node.ops[0]), self.value(node.comparators[0])
        if how not in (ast.Is, ast.IsNot):
            return self.compare(how, self.value(node.left), right)
        given = self.given.get(node.left.id) if isinstance(node.left, ast.Name) else None
        return self.compare(how, (given and given.raw) or self.outline(node.left), right)

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(None):
                return NONE
            case ast.Constant(bool(truth)):
                return Value(str(truth).lower(), "bool")
            case ast.Constant(int(number)):
                return Value(f"INT64_C({number})", "int")
            case ast.Constant(float(number)):
                return Value(c_float(number), "float")
            case ast.Constant(str(text)):
                return Value(c_string(text), "string")
            case ast.Name(name):
                value = self.name(name)
                return self.keep(value.code, value.type) if "(b, " in value.code else value
            case ast.Attribute(owner, name):
                return self.attribute(self.outline(owner), name)
            case ast.Subscript(items, index):
                return self.subscript(self.value(items), index)
            case ast.Tuple(parts):
                return Value("", "tuple", tuple(self.value(part) for part in parts))
            case ast.List(parts):
                return self.display(parts)
            case ast.ListComp(item, [clause]) | ast.GeneratorExp(item, [clause]):
                return self.comprehension(item, clause)
            case ast.UnaryOp(ast.USub(), operand):
                value = self.value(operand)
                if value.type == "tensor":
                    return self.call_op("negative", value)
                return self.arithmetic(ast.Mult, Value("-1", "int"), value)
            case ast.UnaryOp(ast.Not(), operand):
                value = self.value(operand)
                if value.type == "tensor":
                    return self.call_op("logical_not", value)
                return Value(f"!{value.truth}", "bool")
            case ast.BinOp(left, how, right):
                return self.arithmetic(type(how), self.value(left), self.value(right))
            case ast.BoolOp(how, parts):
                return self.logic(how, parts)
            case ast.Compare():
                return self.comparison(node)
            case ast.IfExp(test, then, otherwise):
                value = self.value(test)
                if value.type == "tensor":
                    return self.select(value, self.value(then), self.value(otherwise))
                return self.choose(
                    value.truth, lambda: self.value(then), lambda: self.value(otherwise)
                )
            case ast.Call(ast.Name(name)):
                return self.call(name, node)
        raise unsupported(node)

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                if name not in self.variables:
                    if value.type in ("none", "tuple"):
                        raise SpecError(f"the first value of {name} must show its type")
                    self.variables[name] = self.variable(value.type, name)
                variable = self.variables[name]
                self.emit(f"{variable.code} = {self.convert(value, variable.type)};")
            case ast.Subscript(ast.Name(name), index) if self.name(name).type == "shape":
                shape, position = self.variables[name], self.convert(self.value(index), "int")
                item = shape.item(f"mx_index(b, {position}, {shape.length})")
                self.emit(f"{item.code} = {self.convert(value, 'int')};")
            case ast.Tuple(targets):
                parts = [self.keep(part.code, part.type) for part in value.parts] or [
                    self.subscript(value, ast.Constant(k)) for k in range(len(targets))
                ]
                if len(parts) != len(targets):
                    raise unsupported(target, f"cannot take {len(parts)} values")
                for each, part in zip(targets, parts, strict=True):
                    self.assign(each, part)
            case _:
                raise unsupported(target, "cannot be assigned")

    def require(self, condition: ast.expr, message: ast.expr) -> None:
        with self.block(f"if (!{self.value(condition).truth})"):
            text, arguments = "", ""
            for part in message.values if isinstance(message, ast.JoinedStr) else [message]:
                match part:
                    case ast.Constant(str(words)):
                        text += c_string(words.replace("%", "%%"))[1:-1]
                    case ast.FormattedValue(inner) if (v := self.value(inner)).type in FORMATS:
                        text += FORMATS[v.type][0]
                        arguments += ", " + FORMATS[v.type][1].format(v.code)
                    case _:
                        raise unsupported(part, "cannot be part of a message")
            self.emit(f'mx_builder_fail(b, "{text}"{arguments});')

    def statements(self, body: list[ast.stmt], finish: Callable[[Value], None], last: bool) -> None:
        """`finish` takes the result: that of a `return`, or the expression that comes `last`."""
        for node in body:
            final = last and node is body[-1]
            match node:
                case ast.Assign([target], value):
                    self.assign(target, self.value(value))
                case ast.AugAssign(target, how, value):
                    self.assign(target, self.value(ast.BinOp(target, how, value)))
                case ast.Expr(ast.Call(ast.Name("require"), [condition, message])):
                    self.require(condition, message)
                case ast.Return(ast.expr() as value):
                    finish(self.value(value))
                    self.emit(f"goto done_{self.exits};")
                case ast.Expr(value):
                    result = self.value(value)
                    if final:
                        finish(result)
                case ast.If(test, then, otherwise):
                    with self.block(f"if ({self.value(test).truth})"):
                        self.statements(then, finish, final)
                    with self.block("else"):
                        self.statements(otherwise, finish, final)
                case ast.For(target, source, inner, []):
                    with self.loop(target, source):
                        self.statements(inner, finish, False)
                case _:
                    raise unsupported(node)

    def run(self, text: str, finish: Callable[[Value], None]) -> None:
        """Compiles a whole formula, which may assign to the names that it is given."""
        body = syntax.parse(text, self.spec.macros)
        for node in (node for line in body for node in ast.walk(line)):
            if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store):
                name = ast.unparse(node.value if isinstance(node, ast.Subscript) else node)
                if name in self.given and name not in self.variables:
                    self.assign(ast.Name(name), self.name(name))
        self.statements(body, finish, True)
        self.emit(f"done_{self.exits}:;")
        self.exits += 1
