"""What every operator may write: its outputs, `out=`, the inputs it mutates, and gradients."""

import mxnet as mx
import numpy as np
from _mxnet import _capi
from spec_calls import dtype_of, to_array, to_numpy
from spec_cases import assert_near, coarsest, each_operator, naming


def apply_unrecorded(call, inputs, **extras):
    with mx.autograd.pause(train_mode=call.training):
        return call.apply(inputs, **extras)


@each_operator()
def test_inputs_are_left_unchanged(op):
    for case, call in op.calls():
        with naming(case, call):
            for variables in ((), case.variables(call)):
                after = call.run(variables).inputs
                for array, old, new in zip(case.inputs, call.values, after, strict=True):
                    if not array["mutated"]:
                        assert_near(new, old, 0, array["port"])


@each_operator()
def test_outputs_have_memory_of_their_own(op):
    for case, call in op.calls():
        with naming(case, call):
            arrays = call.arrays()
            for output in apply_unrecorded(call, arrays):
                assert not any(_capi.array_shares_memory(output, other) for other in arrays)
                arrays.append(output)


@each_operator()
def test_out_receives_the_result(op):
    for case, call in op.calls():
        with naming(case, call):
            expected = call.run()
            pairs = list(zip(expected.outputs, expected.dtypes, strict=True))
            targets = [to_array(np.full(output.shape, 77), dtype) for output, dtype in pairs]
            out = targets[0] if len(targets) == 1 else targets
            returned = apply_unrecorded(call, call.arrays(), out=out)
            for target, same, output in zip(targets, returned, expected.outputs, strict=True):
                assert same is target
                assert_near(to_numpy(target), output, coarsest(expected.dtypes), "out")


@each_operator(lambda op: op.ports and (op.examples or op.cases))
def test_out_may_be_an_input(op):
    for case, call in op.calls():
        if not (outputs := apply_unrecorded(call, call.arrays())):
            continue
        first, *others = outputs
        for index, array in enumerate(case.inputs):
            fits = (call.values[index].shape, call.dtypes[index]) == (first.shape, dtype_of(first))
            if fits and not array["mutated"]:
                with naming(case, call):
                    inputs = call.arrays()
                    out = [inputs[index], *(other.copy() for other in others)]
                    apply_unrecorded(call, inputs, out=out if others else out[0])
                    tolerance = coarsest([dtype_of(first)])
                    assert_near(to_numpy(out[0]), to_numpy(first), tolerance, array["port"])


def gradients_after_two_passes(call, requests):
    """Each gradient starts as 3."""
    gradients = {i: to_array(np.full(call.values[i].shape, 3), call.dtypes[i]) for i in requests}
    for _ in range(2):
        inputs = call.arrays()
        for index, request in requests.items():
            mx.autograd.mark_variables([inputs[index]], [gradients[index]], request)
        with mx.autograd.record(train_mode=call.training):
            outputs = call.apply(inputs)
        call.backward(outputs)
    return {index: to_numpy(gradient) for index, gradient in gradients.items()}


@each_operator(lambda op: op.ports and op.cases)
def test_write_add_and_null_requests(op):
    """Each input takes each request, beside others with different ones."""
    kinds = ("write", "add", "null")
    for case, call in op.calls(op.cases):
        variables = case.variables(call)
        with naming(case, call):
            once = call.run(variables)
            if not variables or not coarsest(once.dtypes):
                continue
            for shift in range(len(kinds)):
                requests = {index: kinds[(index + shift) % len(kinds)] for index in variables}
                if set(requests.values()) == {"null"}:
                    continue
                for index, actual in gradients_after_two_passes(call, requests).items():
                    gradient, request = once.gradients[index], requests[index]
                    wanted = {"write": gradient, "add": 3 + 2 * gradient}
                    expected = wanted.get(request, np.full_like(gradient, 3))
                    assert_near(actual, expected, coarsest(call.dtypes), f"{request} {index}")
