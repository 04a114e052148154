"""Every operator through the C API, with its parameters as text: called, and composed."""

from ctypes import POINTER, byref, c_int, c_void_p

import mxnet as mx
from mxnet.base import _LIB, c_handle_array, c_str, c_str_array, check_call
from spec_cases import assert_same_results, each_operator, naming


def handle_of(name):
    op = c_void_p()
    check_call(_LIB.NNGetOpHandle(c_str(name), byref(op)))
    return op


def as_text(params):
    return len(params), c_str_array(params), c_str_array(map(str, params.values()))


def invoke(call, inputs):
    count, outputs = c_int(), POINTER(c_void_p)()
    arrays = len(inputs), c_handle_array(inputs), byref(count), byref(outputs)
    call.restart_random_numbers()
    check_call(_LIB.MXImperativeInvoke(handle_of(call.name), *arrays, *as_text(call.params)))
    return [mx.nd.NDArray(c_void_p(each)) for each in outputs[: count.value]]


@each_operator()
def test_imperative_invoke(op):
    for case in op.examples + op.cases:
        call = case.call()
        with naming(case, call):
            actual = call.run(apply=lambda inputs, call=call: invoke(call, inputs))
            assert_same_results(actual, call.run(), 0)


@each_operator(lambda op: op.name != "reset_arrays" and (op.examples or op.cases))
def test_composed_atomic_symbol(op):
    for case in op.examples + op.cases:
        call = case.call()
        with naming(case, call):
            inputs = [mx.sym.var(f"input{index}") for index in range(len(call.values))]
            expected = mx.sym.Group(call.apply(inputs, module=mx.sym, name="node"))
            params, atomic = as_text(call.params), c_void_p()
            check_call(_LIB.MXSymbolCreateAtomicSymbol(handle_of(op.name), *params, byref(atomic)))
            symbol, keys = mx.sym.Symbol(atomic), c_str_array(call.ports) if call.ports else None
            given = len(inputs), keys, c_handle_array(inputs)
            check_call(_LIB.MXSymbolCompose(symbol.handle, b"node", *given))
            assert symbol.list_inputs() == expected.list_inputs()
            assert symbol.list_outputs() == expected.list_outputs()
