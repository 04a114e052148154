"""Uses of mx.recordio and mx.io that run under either library."""

import ctypes

import mxnet as mx
from mxnet.base import _LIB, check_call


def write_records(prefix, labels, payloads):
    writer = mx.recordio.MXIndexedRecordIO(f"{prefix}.idx", f"{prefix}.rec", "w")
    for key, label in enumerate(labels):
        writer.write_idx(key, mx.recordio.pack((0, label, key, 2**40), payloads[key]))
    writer.close()


def read_records(prefix):
    """The unpacked records in order, and by key."""
    reader = mx.recordio.MXIndexedRecordIO(f"{prefix}.idx", f"{prefix}.rec", "r")
    in_order = list(iter(reader.read, None))
    reader.reset()  # once at the end, 1.9.1 cannot seek
    records = map(mx.recordio.unpack, in_order + [reader.read_idx(key) for key in reader.keys])
    return [(*header, payload) for header, payload in records]


def batches(kind, options, epochs=1):
    """The data, labels and pad of each batch."""
    iterator, result = getattr(mx.io, kind)(**options), []
    for _ in range(epochs):
        result += [(b.data[0].asnumpy(), b.label[0].asnumpy(), b.pad) for b in iterator]
        iterator.reset()
    return result


def parameters():
    """For each iterator, the type and default of each parameter, as the C API words them."""
    count, creators, result = ctypes.c_uint(), ctypes.POINTER(ctypes.c_void_p)(), {}
    check_call(_LIB.MXListDataIters(ctypes.byref(count), ctypes.byref(creators)))
    for creator in creators[: count.value]:
        name, doc, size = ctypes.c_char_p(), ctypes.c_char_p(), ctypes.c_uint()
        names, types, docs = (ctypes.POINTER(ctypes.c_char_p)() for _ in range(3))
        results = map(ctypes.byref, (name, doc, size, names, types, docs))
        check_call(_LIB.MXDataIterGetIterInfo(ctypes.c_void_p(creator), *results))
        result[name.value.decode()] = {
            names[k].decode(): types[k].decode() for k in range(size.value)
        }
    return result
