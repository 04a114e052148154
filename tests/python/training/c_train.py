"""The functions of mxnet/c_train_api.h, through ctypes."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_void_p

import mxnet as mx
import numpy as np


class _Arrays(ctypes.Structure):
    _fields_ = (("count", c_int), ("names", POINTER(c_char_p)), ("arrays", POINTER(c_void_p)))


def call(function, *arguments):
    library = mx.base._LIB
    if getattr(library, function)(*arguments):
        raise mx.MXNetError(library.MXGetLastError().decode())


def _texts(values):
    return (c_char_p * len(values))(*(str(value).encode() for value in values))


def _settings(options):
    return len(options), _texts(options), _texts(options.values())


def _lend(arrays):
    """A list, or a dict by name, of NDArrays that the caller keeps alive."""
    names = _texts(arrays) if isinstance(arrays, dict) else None
    handles = [each.handle.value for each in (arrays.values() if names else arrays)]
    return byref(_Arrays(len(handles), names, (c_void_p * len(handles))(*handles)))


def _to_numpy(handle):
    """Copies a float32 array."""
    ndim, sizes = c_int(), POINTER(c_int)()
    call("MXNDArrayGetShapeEx", handle, byref(ndim), byref(sizes))
    values = np.empty(sizes[: ndim.value], np.float32)
    call("MXNDArraySyncCopyToCPU", handle, c_void_p(values.ctypes.data), c_int64(values.size))
    return values


def _take(arrays):
    handles = [c_void_p(each) for each in arrays.arrays[: arrays.count]]
    taken = {arrays.names[i].decode(): _to_numpy(handle) for i, handle in enumerate(handles)}
    for handle in handles:
        call("MXNDArrayFree", handle)
    return taken


class _Object:
    """ctypes passes it as its handle."""

    def __init__(self, function, *arguments):
        self._as_parameter_ = c_void_p()
        call(function, *arguments, byref(self._as_parameter_))

    def __del__(self):
        call("MXTrainFree", self)


class Initializer(_Object):
    def __init__(self, name, **options):
        super().__init__("MXTrainInitializerCreate", name.encode(), *_settings(options))

    def fill(self, name, array):
        call("MXTrainInitializerFill", self, name.encode(), array.handle)


class Schedule(_Object):
    def __init__(self, name, **options):
        super().__init__("MXTrainScheduleCreate", name.encode(), *_settings(options))

    def rate(self, updates):
        rate = c_double()
        call("MXTrainScheduleGetRate", self, c_int64(updates), byref(rate))
        return rate.value


class Optimizer(_Object):
    def __init__(self, name, schedule=None, **options):
        super().__init__("MXTrainOptimizerCreate", name.encode(), *_settings(options), schedule)

    def __call__(self, index, grad, weight):
        call("MXTrainOptimizerUpdate", self, index, grad.handle, weight.handle)

    def set_multipliers(self, index, lr_mult, wd_mult):
        call("MXTrainOptimizerSetMultipliers", self, index, c_double(lr_mult), c_double(wd_mult))

    def save(self, path):
        call("MXTrainOptimizerSaveStates", self, str(path).encode())

    def load(self, path):
        call("MXTrainOptimizerLoadStates", self, str(path).encode())


class Metric(_Object):
    def __init__(self, kind, **options):
        super().__init__("MXTrainMetricCreate", kind.encode(), *_settings(options))

    def update(self, labels, outputs):
        call("MXTrainMetricUpdate", self, _lend(labels), _lend(outputs))

    def reset(self):
        call("MXTrainMetricReset", self)

    def get(self):
        count, names, values = c_int(), POINTER(c_char_p)(), POINTER(c_double)()
        call("MXTrainMetricGet", self, byref(count), byref(names), byref(values))
        return names[0].decode(), values[0]


class Batches(_Object):
    def __init__(self, arrays, **options):
        arrays = [mx.nd.array(each) for each in arrays]
        super().__init__("MXTrainIterCreateFromArrays", _lend(arrays), *_settings(options))


class Model(_Object):
    def __init__(self, source, epoch=None, **options):
        """`source` is a symbol, or the prefix of a checkpoint."""
        if epoch is None:
            super().__init__("MXTrainModelCreate", source.handle, *_settings(options))
        else:
            super().__init__("MXTrainModelLoad", str(source).encode(), epoch, *_settings(options))

    def set_params(self, params):
        arrays = {name: mx.nd.array(value) for name, value in params.items()}
        call("MXTrainModelSetParams", self, _lend(arrays), 0)

    def get(self, which):
        arrays = _Arrays()
        call("MXTrainModelGetArrays", self, which.encode(), byref(arrays))
        return _take(arrays)

    def fit(self, batches, optimizer, metric=None, initializer=None, **options):
        parts = batches, None, initializer, optimizer, metric
        call("MXTrainModelFit", self, *parts, *_settings(options), None, None)

    def score(self, batches, metric):
        call("MXTrainModelScore", self, batches, metric, None, None)
        return metric.get()[1]

    def predict(self, batches):
        arrays = _Arrays()
        call("MXTrainModelPredict", self, batches, None, None, byref(arrays))
        return _take(arrays)
