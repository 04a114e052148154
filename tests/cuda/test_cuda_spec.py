"""Every operator of the spec on a GPU, against the CPU."""

import zlib

from gpu_checks import SIMULATED, compare_with_cpu
from spec_cases import each_operator, naming
from test_spec_graphs import as_cached_op, has_outputs


def dtypes_for(op, case):
    """Each dtype is another kernel to compile, so the simulator gives a map only two of them."""
    dtypes = list(case.dtypes)
    if SIMULATED and op.is_map:
        return {case.usual, dtypes[zlib.crc32(op.name.encode()) % len(dtypes)]}
    return dtypes


@each_operator()
def test_values_and_gradients(op, capfd):
    for case, call in op.calls():
        with naming(case, call):
            compare_with_cpu(call)
            compare_with_cpu(call, case.continuous(call))
    assert op.needs_host or "runs on the host" not in capfd.readouterr().err


@each_operator(lambda op: op.cases)
def test_dtypes(op):
    for case in op.cases:
        for dtype in dtypes_for(op, case):
            call = case.call(dtype, training=op.modes[-1])
            with naming(case, call):
                compare_with_cpu(call, () if SIMULATED and op.is_map else case.continuous(call))


@each_operator(lambda op: has_outputs(op) and op.cases and not (SIMULATED and op.is_map))
def test_planned(op):
    for case, call in op.calls(op.cases):
        with naming(case, call):
            compare_with_cpu(call, case.continuous(call), as_cached_op(call))
