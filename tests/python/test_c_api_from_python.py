"""Calls the C API through ctypes, as libraries built on MXNet do."""

import array
import ctypes
import gc
import pickle
import subprocess
import types
from ctypes import byref
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from mxnet import base
from mxnet.base import _LIB, NDArrayHandle, SymbolHandle, c_array, c_str, check_call, mx_uint


def test_a_handle_keeps_its_array_alive():
    handle = mx.nd.array([[1, 2, 3]]).handle
    gc.collect()
    data = base.mx_float_p()
    assert isinstance(handle, ctypes.c_void_p)
    check_call(_LIB.MXNDArrayGetData(handle, byref(data)))
    elements = base.ctypes2numpy_shared(data, (1, 3))
    assert elements.dtype == base.mx_real_t
    elements[0, 1] = 7
    first, second = mx.nd.NDArray(handle), mx.nd.NDArray(handle)
    assert first.handle.value == handle.value
    del handle, first
    assert second.asnumpy().tolist() == [[1, 7, 3]]


def test_an_array_takes_over_a_handle():
    op, count, outputs = base.OpHandle(), ctypes.c_int(), ctypes.POINTER(NDArrayHandle)()
    check_call(_LIB.NNGetOpHandle(c_str("_mul_scalar"), byref(op)))
    inputs = base.c_handle_array([mx.nd.array([1, 2])])
    params = base.c_str_array(["scalar"]), base.c_str_array(["3"])
    check_call(_LIB.MXImperativeInvoke(op, 1, inputs, byref(count), byref(outputs), 1, *params))
    assert (mx.nd.NDArray(NDArrayHandle(outputs[0])) + 1).asnumpy().tolist() == [4, 7]


def test_handles_of_nothing_are_refused():
    handle = NDArrayHandle()
    for kind in mx.nd.NDArray, mx.sym.Symbol:
        with pytest.raises(ValueError, match="NULL"):
            kind(handle)
    check_call(_LIB.MXNDArrayCreateNone(byref(handle)))
    with pytest.raises(ValueError, match="without a shape"):
        mx.nd.NDArray(handle)


def test_symbols_cross_in_both_directions():
    op, handle = base.OpHandle(), SymbolHandle()
    check_call(_LIB.NNGetOpHandle(c_str("relu"), byref(op)))
    check_call(_LIB.MXSymbolCreateAtomicSymbol(op, 0, None, None, byref(handle)))
    inputs = base.c_handle_array([mx.sym.var("x")])
    check_call(_LIB.NNSymbolCompose(handle, c_str("positive"), 1, None, inputs))
    symbol = mx.sym.Symbol(mx.sym.Symbol(handle).handle)
    assert symbol.list_outputs() == ["positive_output"]
    assert symbol.eval(x=mx.nd.array([-1, 2]))[0].asnumpy().tolist() == [0, 2]


def test_check_call_raises_the_class_that_the_message_names():
    with pytest.raises(IndexError, match="no rows from 5") as caught:
        check_call(_LIB.MXNDArrayAt(mx.nd.ones(2).handle, 5, byref(NDArrayHandle())))
    assert isinstance(caught.value, mx.MXNetError)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), IndexError)


def test_registered_errors(monkeypatch):
    monkeypatch.setattr(base, "error_types", dict(base.error_types))

    @mx.error.register("Shortage")
    class OutOfPaper(OSError):
        pass

    for name, kind in ("Shortage", OutOfPaper), ("InternalError", mx.error.InternalError):
        _LIB.NNAPISetLastError(c_str(f"{name}: why"))
        with pytest.raises(kind, match=r"^why$"):
            check_call(-1)
    assert base.c2pyerror("KeyError: k") == ("KeyError: k", "KeyError")
    assert base.c2pyerror("two words: k")[1] is None


def test_conversions():
    numbers = array.array("I", [1, 2])
    base.c_array_buf(mx_uint, numbers)[1] = 5
    assert list(c_array(mx_uint, numbers)) == [1, 5]
    text = ctypes.cast(ctypes.create_string_buffer(b"a\0b"), ctypes.POINTER(ctypes.c_char))
    assert base.ctypes2buffer(text, 3) == b"a\0b"
    with pytest.raises(RuntimeError):
        base.ctypes2numpy_shared(text, (1,))
    with pytest.raises(TypeError):
        base.ctypes2buffer(np.zeros(1), 1)


def test_docstring_helpers():
    doc = base.build_param_doc(["a", "num_args", "a", "b"], "wxyz", ["First.", "", "", ""])
    assert doc == "Parameters\n----------\na : w\n    First.\nb : z\n"

    def function():
        """Text."""

    base.add_fileline_to_docstring(types.SimpleNamespace(function=function))
    assert function.__doc__ == f"Text.\n\nFrom:{__file__}:{function.__code__.co_firstlineno}"


def test_libinfo():
    assert [Path(path).name for path in mx.libinfo.find_lib_path()] == ["libmxnet.so"]
    assert Path(mx.libinfo.find_include_path(), "mxnet", "c_api.h").is_file()
    with pytest.raises(RuntimeError, match=r"tvmop\.conf"):
        mx.libinfo.find_conf_path()


def test_an_operator_that_is_registered_from_c(tmp_path):
    header, library = Path(__file__).parents[1] / "c/custom_square.h", tmp_path / "square.so"
    source = f'#include "{header}"\nCustomOpPropCreator creator = square_describe;'
    command = ["gcc", "-shared", "-fPIC", f"-I{mx.libinfo.find_include_path()}", f"-o{library}"]
    command += [*mx.libinfo.find_lib_path(), "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    creator = ctypes.c_void_p.in_dll(ctypes.CDLL(library), "creator")
    check_call(_LIB.MXCustomOpRegister(b"square_in_c", creator))

    data, count = mx.nd.array([1, 2]), mx.nd.zeros(1)
    data.attach_grad()
    with mx.autograd.record():
        result = mx.nd.Custom(data, count=count, op_type="square_in_c", scale=3)
    result.backward()
    assert [each.asnumpy().tolist() for each in (result, data.grad, count)] == [
        [3, 12],
        [6, 12],
        [1],
    ]
    symbol = mx.sym.Custom(data=mx.sym.var("x"), op_type="square_in_c", name="node")
    assert symbol.list_inputs() == ["x", "node_count"]
    assert symbol.infer_shape(x=(2, 3)) == ([(2, 3)], [(2, 3)], [(1,)])
