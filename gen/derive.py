"""Operators that follow from a `map` entry: its variants, and its fused gradients."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator

from . import scalar, syntax
from .model import Op, Param, Port, Spec, SpecError


def _with_scalar(op: Op, variant: Op, array: str, number: str) -> None:
    """Turns the input `number` into a parameter."""
    names = {array: "data", number: "scalar"}
    promoted = "(int64 if is_int else float64) if T == bool else T"
    variant.doc += f" Here {array} is `data` and {number} is `scalar`."
    variant.inputs = [Port("data", shares_output=True)]
    variant.outputs = [Port("output", dtype=promoted)]
    variant.accepts = "all"
    variant.params = [
        Param("scalar", "number", "Converted to the result's dtype.", required=False, default=1),
        Param(
            "is_int",
            "bool",
            "Whether a bool input gives int64 rather than float64.",
            required=False,
            default=True,
        ),
    ]
    variant.map = syntax.rename(op.map or "", names)
    rule = (op.grad or {}).get(array)
    variant.grad = {"data": syntax.rename(rule, names)} if rule else {}
    variant.domain = {names[name]: bounds for name, bounds in op.domain.items()}


def variants(op: Op, wanted: dict[str, list[str]], sparse: dict[str, str]) -> Iterator[Op]:
    for kind, (name, *aliases) in wanted.items():
        if not op.map or [port.name for port in op.inputs] != ["lhs", "rhs"]:
            raise SpecError("only a map of lhs and rhs has variants")
        variant = copy.deepcopy(op)
        variant.name, variant.aliases, variant.shape = name, aliases, "same"
        variant.examples, variant.cases, variant.method = [], [], None
        variant.sparse = sparse.get(kind)
        if kind == "same_shape":
            variant.same_code_as = op.name
        elif kind == "scalar":
            _with_scalar(op, variant, "lhs", "rhs")
        elif kind == "reversed":
            _with_scalar(op, variant, "rhs", "lhs")
        else:
            raise SpecError(f"the variant {kind} is not same_shape, scalar or reversed")
        yield variant


def _fuse(spec: Spec, op: Op, name: str, rule: str) -> str:
    """The rule as one call of a new operator, if it is a scalar expression of several steps."""
    body = syntax.parse(rule, spec.macros)
    steps = (ast.BinOp, ast.UnaryOp, ast.Call, ast.IfExp, ast.Compare)
    if sum(isinstance(node, steps) for line in body for node in ast.walk(line)) < 2:
        return rule
    if not scalar.is_scalar(body):
        return rule
    used = syntax.names_in(*body)
    tensors = [each for each in ("dy", *(p.name for p in op.inputs), "output") if each in used]
    formula = syntax.rename(rule, {"output": "y"})
    fused = Op(
        name=f"_grad_{op.name.lstrip('_')}_{name}",
        family=op.family,
        place=op.place,
        doc=f"The gradient of {op.name} for {name}.",
        inputs=[Port("y" if each == "output" else each, shares_output=True) for each in tensors],
        params=[param for param in op.params if param.name in used],
        map=formula,
        compose=formula,
        shape="broadcast",
        private=True,
        derived=True,
    )
    spec.add(fused)
    return f"{fused.name}({', '.join([*tensors, '**params'])})"


def fused_gradients(spec: Spec) -> None:
    """Makes each gradient of a map one loop, and sums it over the axes that were broadcast."""
    for op in [op for op in spec.ops if op.map and op.grad and not op.same_code_as]:
        assert op.grad
        op.written_grad = dict(op.grad)
        try:
            for name, rule in op.grad.items():
                op.grad[name] = _fuse(spec, op, name, rule)
                if op.shape == "broadcast":
                    op.grad[name] = f"sum_to({op.grad[name]}, {name}.shape)"
        except SpecError as error:
            raise op.blame(error) from None


def _callers(spec: Spec, names: set[str], gradients: bool) -> set[str]:
    """The names, and those of the operators and functions whose formulas lead to one of them."""
    formulas = {name: [function.body] for name, function in spec.functions.items()}
    for name, op in spec.by_name.items():
        # A public operator reaches the sparse products only when it is given sparse storage.
        followed = op.family != "sparse_products"
        texts = [op.compose, *((op.grad or {}).values() if gradients else ())]
        formulas[name] = texts if followed else []
    called = {
        name: {
            n for text in texts if text for n in syntax.calls_in(*syntax.parse(text, spec.macros))
        }
        for name, texts in formulas.items()
    }
    while found := {name for name in called.keys() - names if names & called[name]}:
        names = names | found
    return names


def inherited_traits(spec: Spec) -> None:
    """Marks the operators that draw random numbers, and those that leave a GPU for the host."""
    ops = spec.by_name.items()
    drawing = _callers(spec, {name for name, op in ops if op.random}, gradients=False)
    on_host = _callers(spec, {name for name, op in ops if op.kernel and not op.gpu}, gradients=True)
    for op in spec.ops:
        op.draws, op.needs_host = op.name in drawing, op.name in on_host
