"""Calls of the C API through ctypes, which run under both libraries."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_uint, c_void_p
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet.base import _LIB, c_array, c_str, c_str_array, check_call


def paths():
    return mx.libinfo.find_lib_path()[0], mx.libinfo.find_include_path()


def predict(graph, params, batch):
    weights, predictor = Path(params).read_bytes(), c_void_p()
    model = Path(graph).read_bytes(), weights, len(weights)
    inputs = c_str_array(["data"]), c_array(c_uint, [0, batch.ndim]), c_array(c_uint, batch.shape)
    check_call(_LIB.MXPredCreate(*model, 1, 0, 1, *inputs, byref(predictor)))
    check_call(_LIB.MXPredSetInput(predictor, b"data", c_void_p(batch.ctypes.data), batch.size))
    check_call(_LIB.MXPredForward(predictor))
    sizes, ndim = POINTER(c_uint)(), c_uint()
    check_call(_LIB.MXPredGetOutputShape(predictor, 0, byref(sizes), byref(ndim)))
    output = np.empty(sizes[: ndim.value], "float32")
    check_call(_LIB.MXPredGetOutput(predictor, 0, c_void_p(output.ctypes.data), output.size))
    check_call(_LIB.MXPredFree(predictor))
    return output


def operator_arguments():
    """For each name: the inputs, the parameters, and the parameter that counts the inputs."""
    count, names = c_uint(), POINTER(c_char_p)()
    check_call(_LIB.MXListAllOpNames(byref(count), byref(names)))
    found = {}
    for name in [each.decode() for each in names[: count.value]]:
        op, counter = c_void_p(), c_char_p()
        texts, lists = (c_char_p(), c_char_p()), [POINTER(c_char_p)() for _ in range(3)]
        check_call(_LIB.NNGetOpHandle(c_str(name), byref(op)))
        results = map(byref, [*texts, count, *lists, counter])
        check_call(_LIB.MXSymbolGetAtomicSymbolInfo(op, *results, None))
        pairs = [(lists[0][k].decode(), lists[1][k].decode()) for k in range(count.value)]
        inputs = [key for key, kind in pairs if kind.startswith(("NDArray", "Symbol"))]
        found[name] = inputs, [key for key, _ in pairs if key not in inputs], counter.value.decode()
    return found


def feature_names():
    class Feature(ctypes.Structure):
        _fields_ = (("name", c_char_p), ("enabled", ctypes.c_bool))

    features, count, version = POINTER(Feature)(), ctypes.c_size_t(), c_int()
    check_call(_LIB.MXLibInfoFeatures(byref(features), byref(count)))
    check_call(_LIB.MXGetVersion(byref(version)))
    return version.value, [feature.name for feature in features[: count.value]]
