"""Emits, for each family, a header of typed calls, the operators' definitions, and their loops."""

from __future__ import annotations

from collections.abc import Iterator

from . import emit_op_info, quantization, scalar, syntax
from .c_types import DTYPE_SETS, c_float, declare, field_type, initializer
from .model import SPARSE_WORDS, Function, Op, Param, Port, Spec, SpecError
from .rules import Rules, function_header
from .syntax import c_string

NOTICE = "// Generated from spec/. Do not edit.\n"
OPTIONAL_KERNELS = ("blas", "onednn", "cuda", "cublas", "cudnn")


def _defaults(op: Op) -> str:
    return ", ".join(f".{p.name} = {initializer(p)}" for p in op.params) or "0"


def params_struct(op: Op) -> str:
    fields = [f"  {declare(field_type(p), p.name)};" for p in op.params] or ["  char none;"]
    return "\n".join(["typedef struct {", *fields, f"}} mx_params_{op.name};"])


def _declaration(op: Op) -> str:
    # The macro's own names end in `_`, to stay apart from the parameters'.
    inputs = ["inputs_"] if op.variadic else [f"{port.name}_" for port in op.inputs]
    inputs = ["input_b_" if name == "b_" else name for name in inputs]  # `b_` is the builder
    listed = f"MX_ARRAYS({', '.join(inputs)})" if inputs else "(mx_arrays){0}"
    params = f"&(mx_params_{op.name}){{{_defaults(op)}, __VA_ARGS__}}" if op.params else "NULL"
    arguments = ", ".join(["b_", *inputs, *(["..."] if op.params else [])])
    return "\n".join(
        [
            params_struct(op),
            f"extern const mx_op mx_def_{op.name};",
            f"#define mx_op_{op.name}({arguments}) \\",
            f"  mx_apply_{'one' if op.has_one_output else 'all'}(b_, &mx_def_{op.name}, {params}, "
            f"{'inputs_' if op.variadic else listed})\n",
        ]
    )


def _header(spec: Spec, family: str) -> str:
    lines = [NOTICE, "#pragma once\n", "#include <math.h>\n", '#include "op/builder.h"\n']
    lines += [_declaration(op) for op in spec.ops if op.family == family]
    for function in spec.functions.values():
        if function.family == family:
            lines += [f"// {line}" for line in function.doc.splitlines()]
            lines.append(function_header(function) + ";\n")
    return "\n".join(lines)


def _table(rules: Rules, c_type: str, name: str, rows: list[str]) -> str:
    if not rows:
        return "NULL"
    rules.code.append(f"static {c_type} {name}[] = {{\n  " + ",\n  ".join(rows) + "};\n")
    return name


def param_row(owner: str, param: Param) -> str:
    fields = [c_string(param.name), f"MX_PARAM_{param.type.upper()}"]
    fields += [f"offsetof(mx_params_{owner}, {param.name})"]
    fields += [f".required = {int(param.required)}", f".nullable = {int(param.nullable)}"]
    if param.bounds:
        fields += [".bounded = true", *map(c_float, param.bounds)]
    if param.choices:
        listed = ", ".join(map(c_string, param.choices))
        fields.append(f".choices = (const char *const[]){{{listed}, NULL}}")
    return f"{{{', '.join(fields)}}}"


def _port_row(rules: Rules, op: Op, port: Port, side: str) -> str:
    fields = [c_string(port.name)]
    if port.dtype == "any":
        fields.append("MX_TYPED_FREE")
    elif port.dtype:
        fields += ["MX_TYPED_BY_RULE", rules.dtype(op, port, side)]
    if port.condition:
        fields.append(f".present = {rules.presence(op, port)}")
    if port.init:
        fields.append(f".init = {c_string(port.init)}")
    fields += [f".{flag} = true" for flag in ("mutated", "shares_output") if getattr(port, flag)]
    return f"{{{', '.join(fields)}}}"


def _kernel(rules: Rules, name: str) -> str:
    symbol = "mx_" + name.replace(".", "_")
    rules.code.append(f"extern const mx_kernel {symbol};")
    return f"&{symbol}"


def _kernel_table(rules: Rules, table: str, kernels: list[str]) -> str:
    rows = ""
    for name in kernels:
        row, folder = f"  {_kernel(rules, name)},\n", name.split(".")[0]
        optional = folder in OPTIONAL_KERNELS
        rows += f"#ifdef MX_USE_{folder.upper()}\n{row}#endif\n" if optional else row
    rules.code.append(f"static const mx_kernel *const {table}[] = {{\n{rows}  NULL}};\n")
    return table


def _interface(rules: Rules, op: Op) -> Iterator[tuple[str, object]]:
    for side, ports in (("input", op.inputs), ("output", op.outputs)):
        rows = [_port_row(rules, op, port, side) for port in ports]
        yield f"{side}s", _table(rules, "const mx_port", f"{side}s_{op.name}", rows)
        yield f"{side}_count", len(ports)
    if op.num_outputs:
        yield "count_outputs", rules.on_call(op, "num_outputs", "int")
    if op.visible:
        yield "count_visible", rules.on_call(op, "visible", "int")
    if not op.params:
        return
    rows = [param_row(op.name, param) for param in op.params]
    yield "params", _table(rules, "const mx_param", f"params_{op.name}", rows)
    yield "param_count", len(op.params)
    yield "params_size", f"sizeof(mx_params_{op.name})"
    yield "defaults", f"&(const mx_params_{op.name}){{{_defaults(op)}}}"
    for k, param in enumerate(op.params):
        roles = {
            "count_param": param.name == op.count,
            "device_param": param.type == "device",
            "layout_param": param.name == "channels_last" and op.channels_last,
        }
        yield from ((role, f"&params_{op.name}[{k}]") for role, holds in roles.items() if holds)


def _behaviour(rules: Rules, op: Op) -> Iterator[tuple[str, object]]:
    if op.shape not in (None, "same", "broadcast"):
        yield "shape", rules.shape(op)
    if op.deduce:
        rows = [rules.deduction(op, name) for name in op.deduce]
        yield "deductions", _table(rules, "const mx_deduction", f"deductions_{op.name}", rows)
        yield "deduction_count", len(rows)
    if op.compose:
        yield "compose", rules.on_call(op, "compose", "tensors")
    elif not op.view:
        yield "kernel", _kernel(rules, op.kernel or "map_kernel")
    if op.map or op.loops_of:
        loops = f"mx_loops_{op.loops_of or op.same_code_as or op.name}"
        rules.code.append(f"extern const mx_map {loops};")
        yield "map", f"&{loops}"
    if op.fast or op.derived:
        yield "fast", _kernel_table(rules, f"fast_{op.name}", op.fast or ["map_kernel"])
    if op.gpu or op.map:
        yield "gpu", _kernel_table(rules, f"gpu_{op.name}", op.gpu or ["cuda.map"])
    if op.sparse in SPARSE_WORDS:
        yield SPARSE_WORDS[op.sparse], "true"
    elif op.sparse:
        yield "sparse", rules.on_call(op, "sparse", "tensor")
    if op.lazy:
        yield "lazy", rules.on_call(op, "lazy", "bool")
    if op.grad is not None and op.inputs:
        owner = op.same_code_as or rules.grad(op)
        yield "grad", f"grad_{owner}"
        yield "grad_uses", f"grad_uses_{owner}"


def _define(rules: Rules, op: Op) -> None:
    flags = {
        "variadic": op.variadic,
        "names_input": op.names_input,
        "same_shape": op.shape == "same",
        "broadcasts": op.shape == "broadcast",
        "prefers_channels_last": op.channels_last == "prefers",
        "mutates": any(port.mutated for port in op.inputs),
        **{flag: getattr(op, flag) for flag in ("view", "random", "draws", "dynamic")},
    }
    fields = [("name", c_string(op.name)), ("dtypes", DTYPE_SETS[op.accepts])]
    fields += [(flag, "true") for flag, holds in flags.items() if holds]
    lines = [
        f"  .{k} = {v},\n" for k, v in (*fields, *_interface(rules, op), *_behaviour(rules, op))
    ]
    rules.code.append(f"const mx_op mx_def_{op.name} = {{\n{''.join(lines)}}};\n")


def _definitions(spec: Spec, family: str) -> str:
    rules = Rules(spec)
    for entry in (*spec.functions.values(), *spec.ops):
        try:
            if entry.family == family and isinstance(entry, Op):
                _define(rules, entry)
            elif entry.family == family and isinstance(entry, Function) and entry.body:
                rules.function(entry)
        except SpecError as error:
            raise entry.blame(error) from None
    headers = ["op/formula.h", *(f"ops/{each}.h" for each in sorted(rules.families | {family}))]
    return "\n".join([NOTICE, *(f'#include "{header}"' for header in headers), "", *rules.code])


def _loops(spec: Spec, family: str) -> str:
    tuned = any(op.tuned for op in spec.ops if op.family == family)
    headers = (
        "kernels/map.h",
        f"kernels/{'partial' if tuned else 'scalar'}.h",
        f"ops/{family}.h",
    )
    code = [NOTICE, *(f'#include "{header}"' for header in headers), ""]
    for op in spec.ops:
        if op.family == family and op.map and not op.same_code_as:
            try:
                code.append(scalar.compile_map(op, syntax.parse(op.map, spec.macros)))
            except SpecError as error:
                raise op.blame(error) from None
    return "\n".join(code)


def _operator_table(spec: Spec) -> str:
    names = sorted(spec.by_name.items(), key=lambda item: item[0].encode())
    return "\n".join(
        [
            NOTICE,
            '#include "api/mx/op_info.h"\n',
            *(f"extern const mx_op mx_def_{op.name};" for op in spec.ops),
            "\nconst mx_op *const mx_ops[] = {",
            *(f"  &mx_def_{op.name}," for op in spec.ops),
            "};\n\nconst mx_op_name mx_op_names[] = {",
            *(f'  {{"{name}", &mx_def_{op.name}}},' for name, op in names),
            "};\n",
            f"const int mx_op_count = {len(spec.ops)}, mx_op_name_count = {len(names)};\n",
            *emit_op_info.tables(spec),
            *quantization.table(spec),
        ]
    )


def files(spec: Spec) -> Iterator[tuple[str, str]]:
    yield "gen/op_table.c", _operator_table(spec)
    for family in spec.families:
        yield f"gen/ops/{family}.h", _header(spec, family)
        yield f"gen/ops/{family}.c", _definitions(spec, family)
        yield f"gen/ops/{family}_loops.c", _loops(spec, family)
