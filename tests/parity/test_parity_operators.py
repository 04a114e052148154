"""Every public operator's signature, values and gradients, against MXNet 1.9.1."""

import ast
import inspect
from unittest.mock import ANY

import mxnet as mx
import numpy as np
import probes
import pytest
from _mxnet import _capi
from oracle import OracleError
from spec_calls import Call, find_operator
from spec_cases import OPERATORS, assert_same_results, coarsest, each_operator, naming

REQUIRED = "<required>"
OTHER_SIGNATURES = {
    "BatchNorm_v1": "1.9.1 takes the moving statistics as inputs, but does not list them",
    "_contrib_mrcnn_mask_target": "1.9.1 has it only in its builds for GPUs",
    "IdentityAttachKLSparseReg": "1.9.1 takes the moving average but does not list it",
    "_linspace": "1.9.1 lists the parameters of _arange in place of those that it takes",
    "_set_value": "the shape and dtype that come from `out` are parameters here",
    **{op.name: "the wheel is built without it" for op in OPERATORS if op.family == "intgemm"},
}


def comparable(value):
    """A default in one form. 1.9.1 holds many floats in 32 bits, and prints a bool as a number."""
    if isinstance(value, str):
        try:
            return comparable(ast.literal_eval(value))
        except (ValueError, SyntaxError):
            return value
    if isinstance(value, list | tuple):
        return tuple(map(comparable, value))
    return value if value is None else float(np.float32(value))


def their_default(description):
    _, found, default = description.partition("default=")
    if not found:  # smooth_l1 describes its scalar as neither required nor optional
        return REQUIRED if "required" in description else ANY
    return comparable(default)


def our_default(param):
    if param["type"] == "device" and param["default"] is None:
        return ""
    return REQUIRED if param["required"] else comparable(param["default"])


@each_operator(lambda op: not op.private)
def test_signature(op, oracle):
    if op.name in OTHER_SIGNATURES:
        pytest.skip(f"differs on purpose: {OTHER_SIGNATURES[op.name]}")
    for name in (op.name, *op.aliases):
        assert _capi.op_find(name) == _capi.op_find(op.name)
        arguments = oracle.ask(probes.declared_arguments, name)
        ports = [key for key, kind in arguments if kind.startswith(("NDArray", "Symbol"))]
        assert op.ports == ports, f"the inputs of {name}"
        if "signature" in op.checks:
            pytest.skip(f"differs on purpose: {op.checks['signature']}")

        # Both count variadic inputs for the caller, and 1.9.1 lists that parameter only sometimes.
        theirs = [(k, their_default(v)) for k, v in arguments if k not in (*ports, op.count)]
        ours = [(p["name"], our_default(p)) for p in op.params if p["name"] != op.count]
        assert ours == theirs, f"the parameters of {name}"

        if not name.startswith("_np"):
            offered = inspect.signature(find_operator(mx.nd, name)).parameters
            expected = [*ports, *(key for key, _ in theirs)]
            assert [key for key in offered if key != op.count][: len(expected)] == expected


@each_operator(lambda op: len(op.ports) == 1 and not (op.private or op.variadic or op.is_numpy))
def test_the_name_of_a_lone_input(op, oracle):
    case = (op.examples + op.cases)[0]
    call = case.call(case.usual, False)
    try:
        theirs = oracle.ask(probes.monitored_names, call)
    except OracleError as error:
        pytest.skip(f"1.9.1 fails: {error}")
    assert probes.monitored_names(call)[:2] == theirs[:2]


def their_result(oracle, call, variables):
    """As much as 1.9.1 can compute, or None, and the errors on the way."""
    ours, errors = call.run(), []
    outputs = [(each.shape, dtype) for each, dtype in zip(ours.outputs, ours.dtypes, strict=True)]
    for request in (Call.run, call, variables), (Call.run, call), (probes.run_into, call, outputs):
        try:
            return oracle.ask(*request), errors
        except OracleError as error:
            assert str(error).startswith(("MXNetError", "its process")), error
            errors.append(error)
    return None, errors


def compare(oracle, case, call):
    """Says what could not be compared, if anything."""
    variables = [] if "gradient_parity" in case.checks else case.variables(call)
    theirs, errors = their_result(oracle, call, variables)
    if not theirs:
        return f"nothing was compared: {errors[1]}"
    ours = call.run(list(theirs.gradients))
    assert ours.dtypes == theirs.dtypes
    assert [each.shape for each in ours.outputs] == [each.shape for each in theirs.outputs]
    if not case.op.random and not call.is_random():
        # 1.9.1 also writes into inputs that it does not declare, such as BatchNorm's gamma.
        for index, array in enumerate(case.inputs):
            if not array["mutated"]:
                theirs.inputs[index] = call.values[index]
        # Even in float64, 1.9.1 rounds parameters and many constants to float32.
        assert_same_results(ours, theirs, coarsest([*call.dtypes, *ours.dtypes, "float32"]))
    return f"only the forward pass was compared: {errors[0]}" if errors else None


@pytest.mark.parametrize(
    ("case", "dtype"),
    [
        pytest.param(case, dtype, id=f"{op.family}-{op.name}-{case.label}-{dtype}")
        for op in OPERATORS
        if not op.private
        for case in op.examples + op.cases
        for dtype in dict.fromkeys([case.usual, case.precise if case in op.cases else case.usual])
    ],
)
def test_values_and_gradients(case, dtype, oracle):
    if "parity" in case.checks:
        pytest.skip(f"differs on purpose: {case.checks['parity']}")
    gaps = []
    for training in case.op.modes:
        call = case.call(dtype, training)
        with naming(case, call):
            gaps.append(compare(oracle, case, call))
    if any(gaps):
        pytest.skip(f"1.9.1 fails, so {next(filter(None, gaps))}")
