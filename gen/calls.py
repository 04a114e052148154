"""Compiles what formulas call: operators, the spec's functions, built-ins and arithmetic."""

from __future__ import annotations

import ast

from . import scalar
from .c_types import formula_type
from .model import Function, Op, Spec, SpecError
from .values import NONE, NUMERIC, Body, Value, common_type

# For each operation on arrays: the operators for two arrays, a number second, and a number first.
ON_ARRAYS: dict[object, tuple[str, str, str]] = {
    ast.Add: ("broadcast_add", "_plus_scalar", "_plus_scalar"),
    ast.Sub: ("broadcast_sub", "_minus_scalar", "_rminus_scalar"),
    ast.Mult: ("broadcast_mul", "_mul_scalar", "_mul_scalar"),
    ast.Div: ("broadcast_div", "_div_scalar", "_rdiv_scalar"),
    ast.Mod: ("broadcast_mod", "_mod_scalar", "_rmod_scalar"),
    ast.Pow: ("broadcast_power", "_power_scalar", "_rpower_scalar"),
    ast.Eq: ("broadcast_equal", "_equal_scalar", "_equal_scalar"),
    ast.NotEq: ("broadcast_not_equal", "_not_equal_scalar", "_not_equal_scalar"),
    ast.Lt: ("broadcast_lesser", "_lesser_scalar", "_greater_scalar"),
    ast.LtE: ("broadcast_lesser_equal", "_lesser_equal_scalar", "_greater_equal_scalar"),
    ast.Gt: ("broadcast_greater", "_greater_scalar", "_lesser_scalar"),
    ast.GtE: ("broadcast_greater_equal", "_greater_equal_scalar", "_lesser_equal_scalar"),
    ast.And: ("broadcast_logical_and", "_logical_and_scalar", "_logical_and_scalar"),
    ast.Or: ("broadcast_logical_or", "_logical_or_scalar", "_logical_or_scalar"),
}
ON_INTS: dict[object, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
}
ON_FLOATS: dict[object, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


class Calls(Body):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.families: set[str] = set()  # whose headers the code needs

    def _inputs(self, op: Op, values: list[Value], named: dict[str, Value]) -> list[str]:
        """Takes the inputs out of `values` and `named`; a variadic operator gets one list."""
        fixed = [port for port in op.inputs if not port.variadic]
        given = []
        for port in fixed:
            positional = bool(values) and values[0].type in ("tensor", "none")
            value = values.pop(0) if positional else named.pop(port.name, NONE)
            if value is NONE and not port.condition:
                raise SpecError(f"{op.name} needs the array {port.name}")
            given.append(value)
        if not op.variadic:
            return [self.convert(value, "tensor") for value in given]
        inputs = self.new_list("tensors")
        while values and values[0].type in ("tensor", "tensors"):
            given.append(values.pop(0))
        for value in given:
            (self.extend if value.type == "tensors" else self.append)(inputs, value)
        if op.count:
            named[op.count] = Value(inputs.length, "int")
        return [inputs.code]

    def call_op(self, name: str, *positional: Value, **named: Value) -> Value:
        op = self.spec.by_name.get(name)
        if op is None:
            raise SpecError(f"{name} is not an operator or a function")
        self.families.add(op.family)
        values = list(positional)
        arguments = self._inputs(op, values, named)
        if len(values) > len(op.params):
            raise SpecError(f"{name} is given too many arguments")
        named |= {param.name: value for param, value in zip(op.params, values, strict=False)}
        for param in op.params:
            if param.name in named:
                value = self.convert(named.pop(param.name), formula_type(param))
                arguments.append(f".{param.name} = {value}")
            elif param.required:
                raise SpecError(f"{name} needs the parameter {param.name}")
        if named:
            raise SpecError(f"{name} has no parameter {', '.join(named)}")
        code = f"mx_op_{op.name}({', '.join(['b', *arguments])})"
        return self.keep(code, "tensor" if op.has_one_output else "tensors")

    def call_function(self, function: Function, *positional: Value, **named: Value) -> Value:
        self.families.add(function.family)
        names = [name for name, _ in function.arguments]
        named |= dict(zip(names, positional, strict=False))
        if set(named) != set(names) or len(positional) > len(names):
            raise SpecError(f"{function.name} takes the arguments {', '.join(names)}")
        arguments = [self.convert(named[name], kind) for name, kind in function.arguments]
        # A function in C is spared the placeholders of a builder that has failed.
        result = self.variable(function.result)
        with self.block("if (!b->failed)"):
            self.emit(f"{result.code} = mx_fn_{function.name}({', '.join(['b', *arguments])});")
        if function.result == "tensor":
            self.emit(f"if (b->failed) {result.code} = &mx_placeholder;")
        return result

    def call_builtin(self, name: str, values: list[Value]) -> Value | None:
        """Python's and C's functions, on values that are not arrays."""
        types = [value.type for value in values]
        if "tensor" in types or not values:
            return None
        if name == "len":
            return Value(values[0].length, "int")
        if name in ("prod", "sum", "any", "all") and types in (["shape"], ["ints"]):
            how = ast.Mult if name in ("prod", "all") else ast.Add
            total = self.keep("1" if how is ast.Mult else "0", "int")
            with self.each("0", values[0].length) as index:
                item = values[0].item(index.code)
                item = Value(item.truth, "bool") if name in ("any", "all") else item
                self.emit(f"{total.code} = {self.arithmetic(how, total, item).code};")
            return Value(total.truth, "bool") if name in ("any", "all") else total
        if not all(kind in NUMERIC for kind in types):
            return None
        reals = [self.convert(value, "float") for value in values]
        if name in ("min", "max") and len(values) == 2:
            kind = "int" if common_type(*types) in ("bool", "int") else "float"
            x, y = (self.keep(self.convert(value, kind), kind).code for value in values)
            return Value(f"MX_{name.upper()}({x}, {y})", kind)
        if name == "int":
            exact = types[0] in ("bool", "int")
            return Value(values[0].code if exact else f"mx_truncate({reals[0]})", "int")
        if name == "abs" and types == ["int"]:
            return Value(f"MX_MAX({values[0].code}, mx_int_sub(b, 0, {values[0].code}))", "int")
        if name == "float":
            return Value(reals[0], "float")
        if name in scalar.FUNCTIONS:
            return Value(f"{scalar.c_function(name)}({', '.join(reals)})", "float")
        return None

    def on_arrays(self, how: object, left: Value, right: Value) -> Value:
        if how not in ON_ARRAYS:
            raise SpecError("arrays do not support this operation")
        both, number_second, number_first = ON_ARRAYS[how]
        if left.type == right.type:
            return self.call_op(both, left, right)
        if left.type == "tensor":
            return self.call_op(number_second, left, scalar=right)
        return self.call_op(number_first, right, scalar=left)

    def _on_sequences(self, how: object, left: Value, right: Value) -> Value:
        result = self.new_list(left.type)
        if how is ast.Add:
            self.extend(result, left)
            self.extend(result, right)
        elif how is ast.Mult:
            with self.each("0", self.convert(right, "int")):
                self.extend(result, left)
        else:
            raise SpecError(f"a {left.type} supports only + and *")
        return result

    def arithmetic(self, how: object, left: Value, right: Value) -> Value:
        if "tensor" in (left.type, right.type):
            return self.on_arrays(how, left, right)
        if left.type in ("shape", "ints", "tensors"):
            return self._on_sequences(how, left, right)
        if {left.type, right.type} <= {"bool", "int"} and how in ON_INTS:
            return self.keep(f"mx_int_{ON_INTS[how]}(b, {left.code}, {right.code})", "int")
        x, y = self.convert(left, "float"), self.convert(right, "float")
        if how is ast.Pow:
            return Value(f"pow({x}, {y})", "float")
        if how not in ON_FLOATS:
            raise SpecError("floats do not support // and %")
        return Value(f"((double){x} {ON_FLOATS[how]} {y})", "float")

    def _equal(self, left: Value, right: Value) -> str:
        if left.type == "shape":
            x, y = (self.keep(self.convert(each, "shape"), "shape") for each in (left, right))
            return f"mx_shape_equal(&{x.code}, &{y.code})"
        if left.type == "string":
            return f"mx_is({left.code}, {self.convert(right, 'string')})"
        return self._order(ast.Eq, left, right)

    def _order(self, how: type[ast.cmpop], left: Value, right: Value) -> str:
        kind = common_type(left.type, right.type).replace("number", "float")
        sign = scalar.COMPARISONS[how]
        return f"({self.convert(left, kind)} {sign} {self.convert(right, kind)})"

    def _contains(self, items: Value, value: Value) -> str:
        if items.type == "tuple":
            return f"({' || '.join(self._equal(value, part) for part in items.parts)})"
        found = self.keep("false", "bool")
        with self.each("0", items.length) as index:
            self.emit(f"{found.code} |= {self._equal(value, items.item(index.code))};")
        return found.code

    def compare(self, how: type[ast.cmpop], left: Value, right: Value) -> Value:
        if how in (ast.Is, ast.IsNot) and right is NONE:
            code = left.is_none
        elif "tensor" in (left.type, right.type):
            return self.on_arrays(how, left, right)
        elif how in (ast.In, ast.NotIn):
            code = self._contains(right, left)
        elif how in (ast.Eq, ast.NotEq):
            code = self._equal(left, right)
        else:
            code = self._order(how, left, right)
        return Value(f"!{code}" if how in (ast.IsNot, ast.NotIn, ast.NotEq) else code, "bool")

    def select(self, condition: Value, then: Value, otherwise: Value) -> Value:
        """`then if condition else otherwise` for each element."""
        dtype = Value(f"{condition.code}->dtype", "dtype")
        branches = [
            value
            if value.type == "tensor"
            else self.call_op("_fill", shape=self.new_list("shape"), dtype=dtype, value=value)
            for value in (then, otherwise)
        ]
        return self.call_op("_select", condition, *branches)
