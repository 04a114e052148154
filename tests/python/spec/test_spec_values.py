"""Every operator's values: its examples, its fast kernels, its dtypes and its smallest inputs."""

import contextlib

import mxnet as mx
import numpy as np
import pytest
from kernel_choice import reference_kernels
from spec_calls import FLOATS
from spec_cases import (
    assert_near,
    assert_same_results,
    coarsest,
    each_operator,
    limits,
    naming,
)


@each_operator(lambda op: op.name != "_cvimread")  # it needs a file: see tests/python/image
def test_has_an_example_or_a_case(op):
    assert op.examples or op.cases


@each_operator(lambda op: op.examples)
def test_examples(op):
    for case in op.examples:
        call = case.call()
        with naming(case, call):
            result = call.run()
            gives = [case.gives] if len(result.outputs) == 1 else case.gives
            for output, dtype, values in zip(result.outputs, result.dtypes, gives, strict=True):
                expected = np.array(values, np.float64 if dtype in FLOATS else None)
                expected = expected if op.is_numpy else np.atleast_1d(expected)
                assert_near(output, expected, coarsest([dtype, "float32"]), "the result")


@each_operator(lambda op: op.cases)
def test_every_element_is_written(op):
    """Fresh memory holds NaN, which no case computes from numbers inside its domain."""
    for case, call in op.calls(op.cases):
        if all(np.isfinite(values).all() for values in call.values):
            with naming(case, call):
                result = call.run(case.continuous(call))
                for values in (*result.outputs, *result.inputs, *result.gradients.values()):
                    assert not np.isnan(values).any()


@each_operator()
def test_fast_kernels_match_the_reference(op):
    for case, call in op.calls() + op.calls(op.cases, precise=True):
        with naming(case, call):
            # A recorded call may take another path than one that is not.
            for variables in ((), case.variables(call)):
                fast = call.run(variables)
                with reference_kernels():
                    reference = call.run(variables)
                assert fast.dtypes == reference.dtypes
                assert_same_results(fast, reference, coarsest(call.dtypes + fast.dtypes))


def assert_truncated(actual, exact, dtype):
    """Integers are within 1 of the exact result, wherever that fits."""
    low, high = limits(dtype)
    assert actual.shape == exact.shape
    fits = (low <= exact) & (exact <= high)
    if dtype == "bool":
        fits &= exact == np.round(exact)
    error = np.abs(actual[fits].astype(np.float64) - exact[fits])
    assert (error < 1 + 1e-9).all(), f"{actual} is far from {exact}"
    assert (error[exact[fits] == np.round(exact[fits])] == 0).all(), f"{actual} is not {exact}"


def compare_with_precise(case, call, dtype):
    variables = case.continuous(call) if dtype in FLOATS else ()
    result = call.run(variables)
    declared = case.dtypes[dtype]["outputs"]
    for index, actual in enumerate(result.dtypes):
        assert declared[min(index, len(declared) - 1)] in (None, actual), f"output {index}"
    if case.op.random or (not case.op.is_map and call.is_random()):
        return
    exact = call.changed(dtypes=case.dtypes[case.precise]["inputs"]).run(variables)
    tolerance = coarsest([*call.dtypes, *result.dtypes])
    if dtype in FLOATS:
        assert_same_results(result, exact, tolerance)
    elif not any(isinstance(value, float) and value % 1 for value in case.params.values()):
        for actual, kind, wanted in zip(result.outputs, result.dtypes, exact.outputs, strict=True):
            if kind in FLOATS:
                assert_near(actual, wanted, tolerance, "the result")
            else:
                assert_truncated(actual, wanted, kind)


@each_operator(lambda op: op.cases)
def test_accepted_dtypes(op):
    for case in op.cases:
        for dtype in case.dtypes:
            call = case.call(dtype, training=op.modes[-1])
            with naming(case, call):
                compare_with_precise(case, call, dtype)


@each_operator(lambda op: op.refused and (op.examples or op.cases))
def test_refused_dtypes(op):
    case = (op.cases + op.examples)[0]
    call = case.call()
    for refused in op.refused:
        dtypes = [
            refused if array["port"] in op.common_ports else dtype
            for array, dtype in zip(case.inputs, call.dtypes, strict=True)
        ]
        with pytest.raises(mx.MXNetError, match=f"{op.name}.*{refused}"):
            call.changed(dtypes=dtypes).run()


def small_shapes(shapes):
    """The inputs' shapes with empty axes, or with one element: all together, and one by one."""
    for change in (
        lambda shape: (0, *shape[1:]),
        lambda shape: (*shape[:-1], 0),
        lambda shape: (1,) * len(shape),
        lambda shape: (),
    ):
        yield [change(shape) for shape in shapes]
        for index in range(len(shapes) if len(shapes) > 1 else 0):
            yield [*shapes[:index], change(shapes[index]), *shapes[index + 1 :]]


@each_operator(lambda op: op.ports and (op.examples or op.cases))
@pytest.mark.parametrize("numpy_shapes", [False, True], ids=["legacy", "numpy"])
def test_empty_and_one_element_inputs(op, numpy_shapes):
    """The call is served or refused by name; either way, the next one works."""
    for case in op.cases or op.examples:
        usual = case.call(training=op.modes[-1])
        before = usual.run()
        for shapes in small_shapes([values.shape for values in usual.values]):
            call = usual.changed(values=list(map(np.resize, usual.values, shapes)))
            with naming(case, call), mx.np_shape(numpy_shapes):
                try:
                    call.run(case.variables(call))
                except mx.MXNetError as error:
                    assert str(error)
        with contextlib.suppress(mx.MXNetError):
            mx.nd.waitall()
        assert_same_results(usual.run(), before, 0)
