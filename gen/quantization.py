"""The table of the operators' quantized forms: src/op/quantized_form.h."""

from __future__ import annotations

from .model import Op, Port, Spec, SpecError
from .rules import Rules

KEYS = {"op", "inputs", "weights", "gives", "saves_time", "when"}
RESULTS = ("bytes", "calibrated", "sums", "floats")


def _ports(op: Op, names: list[str]) -> str:
    known = [port.name for port in op.inputs]
    if not set(names) <= set(known):
        raise SpecError(f"`quantized` names {names}, but the inputs are {known}")
    return " | ".join(f"MX_INPUT_BIT({known.index(name)})" for name in names) or "0"


def _row(spec: Spec, rules: Rules, op: Op) -> str:
    form = op.quantized or {}
    gives = form.get("gives", "bytes")
    if set(form) - KEYS or gives not in RESULTS:
        raise SpecError(f"`quantized` takes the keys {sorted(KEYS)}, and gives one of {RESULTS}")
    if form.get("op") not in spec.by_name:
        raise SpecError("`quantized` needs the name of an operator as its `op`")
    applies = "NULL"
    if "when" in form:
        applies = rules.presence(op, Port("quantized_form", condition=form["when"]))
    ports = (_ports(op, form.get(key, [])) for key in ("inputs", "weights"))
    fields = [f"&mx_def_{op.name}", f'"{form["op"]}"', *ports, f"MX_GIVES_{gives.upper()}"]
    return f"  {{{', '.join(fields)}, {int(form.get('saves_time', False))}, {applies}}},"


def table(spec: Spec) -> list[str]:
    """The form of a map with variants is that of its `same_shape` variant."""
    rules, rows = Rules(spec), []
    for op in spec.ops:
        if op.quantized and (not op.variants or op.name == op.variants["same_shape"][0]):
            try:
                rows.append(_row(spec, rules, op))
            except SpecError as error:
                raise op.blame(error) from None
            rules.families.add(op.family)
    headers = ["op/formula.h", "op/quantized_form.h"]
    headers += [f"ops/{family}.h" for family in sorted(rules.families)]
    start = "const mx_quantized_form mx_quantized_forms[] = {"
    return [*(f'#include "{header}"' for header in headers), *rules.code, start, *rows, "  {0}};\n"]
