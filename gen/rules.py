"""Compiles the formulas of one entry to the C functions that op/op.h describes."""

from __future__ import annotations

from collections.abc import Callable

from . import syntax
from .c_types import declare, formula_type
from .formula import Formula, Given
from .model import Function, Op, Port, Spec, SpecError
from .values import Value

CALL = "mx_builder *b, const mx_call *call"


def function_header(function: Function) -> str:
    arguments = [declare(kind, name) for name, kind in function.arguments]
    name = f"mx_fn_{function.name}({', '.join(['mx_builder *b', *arguments])})"
    return declare(function.result, name)


def _mask(bits: set[str]) -> str:
    return " | ".join(sorted(bits)) or "0"


class Rules:
    """Collects the C functions of one family. Each method returns the name of what it adds."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.code: list[str] = []
        self.families: set[str] = set()

    def _add(self, formula: Formula, header: str) -> None:
        self.code.append(formula.function(header))
        self.families |= formula.families

    def _start(self, op: Op, params: str, given: dict[str, Given]) -> Formula:
        given["params"] = Given(Value("p", f"params[{op.name}]"))
        for param in op.params:
            given[param.name] = Given(Value(f"p->{param.name}", formula_type(param)))
        formula = Formula(self.spec, given, op)
        formula.declarations.append(f"  const mx_params_{op.name} *p = {params};")
        return formula

    def _start_call(self, op: Op, with_outputs: bool = False) -> Formula:
        given = {}
        for k, port in enumerate(op.inputs):
            rest = f"((mx_arrays){{(mx_array **)call->in + {k}, call->in_count - {k}}})"
            value = Value(rest, "tensors") if port.variadic else Value(f"call->in[{k}]", "tensor")
            given[port.name] = Given(value, f"MX_INPUT_BIT({k})")
        for k, port in enumerate(op.outputs if with_outputs else []):
            every = Value("((mx_arrays){call->out, call->out_count})", "tensors")
            value = every if op.num_outputs else Value(f"call->out[{k}]", "tensor")
            given.setdefault(port.name, Given(value, f"MX_OUTPUT_BIT({k})"))
        return self._start(op, "call->params", given)

    def _returning(self, formula: Formula, text: str, kind: str, header: str) -> None:
        result = formula.variable(kind)
        formula.run(text, lambda v: formula.emit(f"{result.code} = {formula.convert(v, kind)};"))
        formula.emit(f"return {result.code};")
        self._add(formula, header)

    def _static(self, formula: Formula, text: str, kind: str, name: str, arguments: str) -> str:
        self._returning(formula, text, kind, f"static {declare(kind, name)}({arguments})")
        return name

    def function(self, function: Function) -> None:
        given = {name: Given(Value(name, kind)) for name, kind in function.arguments}
        header = function_header(function)
        self._returning(Formula(self.spec, given), function.body or "", function.result, header)

    def presence(self, op: Op, port: Port) -> str:
        name, formula = f"has_{op.name}_{port.name}", self._start(op, "params", {})
        arguments = "mx_builder *b, const void *params"
        return self._static(formula, port.condition or "", "bool", name, arguments)

    def dtype(self, op: Op, port: Port, side: str) -> str:
        formula = self._start(op, "params", {"T": Given(Value("common", "dtype"))})
        arguments = "mx_builder *b, const void *params, mx_dtype common"
        name = f"dtype_{op.name}_{side}_{port.name}"
        return self._static(formula, port.dtype or "", "dtype", name, arguments)

    def on_call(self, op: Op, key: str, kind: str) -> str:
        """The formula under `key`, which reads the inputs and the parameters and gives a `kind`."""
        return self._static(self._start_call(op), getattr(op, key), kind, f"{key}_{op.name}", CALL)

    def deduction(self, op: Op, name: str) -> str:
        """The initializer of an mx_deduction."""
        formula = self._start_call(op, with_outputs=True)
        formula.given["i"] = Given(Value("index", "int"))
        arguments = f"{CALL}, int64_t index"
        rule = self._static(
            formula, op.deduce[name], "shape", f"deduce_{op.name}_{name}", arguments
        )
        port = [port.name for port in op.inputs + op.outputs].index(name)
        return f"{{{port}, {_mask(formula.ports_seen)}, {rule}}}"

    def shape(self, op: Op) -> str:
        """The formula gives a shape for each output, or one shape, that of output `i`."""
        formula = self._start_call(op)

        def finish(result: Value) -> None:
            if result.parts and len(result.parts) != len(op.outputs):
                raise SpecError(f"`shape` gives {len(result.parts)} of {len(op.outputs)} shapes")
            for k, part in enumerate(result.parts or (result,)):
                target = f"call->out[{k if result.parts else index.code}]->shape"
                formula.emit(f"{target} = {formula.convert(part, 'shape')};")
            if result.parts:
                formula.emit("return;")

        with formula.each("0", "call->out_count") as index:
            formula.given["i"] = Given(index)
            formula.run(op.shape or "", finish)
        self._add(formula, f"static void shape_{op.name}({CALL})")
        return f"shape_{op.name}"

    def _start_grad(self, op: Op) -> Formula:
        formula = self._start_call(op, with_outputs=True)
        formula.declarations.insert(0, "  const mx_call *call = &grad->call;")
        for k, port in enumerate(op.outputs):
            head = Value(f"mx_grad_head(b, grad, {k})", "tensor")
            formula.given[f"d_{port.name}"] = Given(head, raw=Value(f"grad->dy[{k}]", "tensor"))
        heads = Given(Value("mx_grad_heads(b, grad)", "tensors"))
        formula.given["dy"] = heads if op.num_outputs else formula.given[f"d_{op.outputs[0].name}"]
        for k, port in enumerate(op.inputs):
            formula.given[f"needs {port.name}"] = Given(Value(f"grad->need[{k}]", "bool"))
        return formula

    @staticmethod
    def _store(formula: Formula, index: str) -> Callable[[Value], None]:
        return lambda v: formula.emit(f"grad->dx[{index}] = {formula.convert(v, 'tensor')};")

    def _variadic_grad(self, formula: Formula, first: int, rule: str) -> None:
        """The rule gives the gradient of array `i`, or else a list of them all."""
        count = f"call->in_count - {first}"
        if "i" in syntax.names_in(*syntax.parse(rule)):
            with formula.each("0", count) as index:
                formula.given["i"] = Given(index)
                with formula.block(f"if (grad->need[{first} + {index.code}])"):
                    formula.run(rule, self._store(formula, f"{first} + {index.code}"))
            return

        def finish(result: Value) -> None:
            with formula.each("0", count) as index:
                if result.type == "tensors":
                    result = result.item(f"mx_index(b, {index.code}, {result.length})")
                self._store(formula, f"{first} + {index.code}")(result)

        formula.run(rule, finish)

    def grad(self, op: Op) -> str:
        """Adds grad_<op> and grad_uses_<op>."""
        formula, rules, uses = self._start_grad(op), op.grad or {}, []
        formula.run(rules.get("let", ""), lambda _: None)
        shared, variables = formula.ports_read, formula.variables
        for k, port in enumerate(op.inputs):
            formula.ports_read, formula.variables = set(shared), dict(variables)
            if port.name in rules and port.variadic:
                self._variadic_grad(formula, k, rules[port.name])
            elif port.name in rules:
                with formula.block(f"if (grad->need[{k}])"):
                    formula.run(rules[port.name], self._store(formula, str(k)))
            uses.append(_mask(formula.ports_read))
        self._add(formula, f"static void grad_{op.name}(mx_builder *b, const mx_grad *grad)")
        self.code.append(f"static const unsigned grad_uses_{op.name}[] = {{{', '.join(uses)}}};\n")
        return op.name
