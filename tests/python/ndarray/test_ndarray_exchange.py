"""DLPack and the buffer protocol, with NumPy on the other side."""

import ctypes
import gc
import io
import weakref

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from mxnet.base import _LIB, NDArrayHandle, check_call
from mxnet.ndarray import ndarray as types
from numpy.testing import assert_allclose, assert_array_equal

DTYPES = ["float16", "float32", "float64", "uint8", "int8", "int32", "int64", "bool"]


@pytest.mark.parametrize("share", [np.from_dlpack, np.asarray])
@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_shares_a_view_and_outlives_it(share, dtype):
    values = (np.arange(12).reshape(3, 4) % 3).astype(dtype)
    array = nd.array(values, dtype=dtype)
    theirs = share(array[1:])
    assert_array_equal(theirs, values[1:], strict=True)
    theirs[0, 2] = values[1, 2] = 1
    assert_array_equal(array.asnumpy(), values)
    del array
    nd.zeros((3, 4), dtype=dtype)
    assert_array_equal(theirs, values[1:])


@pytest.mark.parametrize("shape", [(), (0, 3), (5,), (2, 1, 3)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trip(shape, dtype):
    values = np.random.uniform(0, 2, shape).astype(dtype) + np.zeros(shape, dtype)
    values = np.asarray(values)
    array = nd.from_dlpack(values)
    assert_array_equal(array.asnumpy(), values, strict=True)
    for back in np.from_dlpack(array), np.asarray(array):
        assert_array_equal(back, values, strict=True)
        assert not values.size or np.shares_memory(back, values)


def test_borrowed_elements_are_given_back_with_the_last_view():
    values = np.arange(6.0)
    alive, view = weakref.ref(values), nd.from_dlpack(values)[2:]
    capsule = view.to_dlpack_for_read()
    del values, view
    assert alive() is not None
    del capsule
    assert alive() is None


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_capsule_is_used_once(dtype):
    array = nd.ones(3).astype(dtype)
    capsule = nd.to_dlpack_for_write(array)
    nd.from_dlpack(capsule)[:] = 5
    assert array.astype("float32").asnumpy().tolist() == [5, 5, 5]
    with pytest.raises(ValueError, match="only once"):
        nd.from_dlpack(capsule)
    with pytest.raises(TypeError, match="DLPack capsule"):
        nd.from_dlpack([1, 2])


def test_the_protocols_options():
    array = nd.ones(3)
    assert array.__dlpack_device__() == (1, 0)
    assert '"dltensor"' in repr(array.__dlpack__(max_version=(0, 8)))
    assert '"dltensor_versioned"' in repr(array.__dlpack__(max_version=(1, 2)))
    np.from_dlpack(array, copy=True)[:] = 0
    assert array.sum().asscalar() == 3
    with pytest.raises(BufferError, match="only by copying"):
        array.__dlpack__(dl_device=(2, 0), copy=False)
    with pytest.raises(BufferError, match="type 8"):
        array.__dlpack__(dl_device=(8, 0))
    with pytest.raises(ValueError, match="stream"):
        array.__dlpack__(stream=7)


def test_a_producer_without_versions():
    class Old:
        def __dlpack__(self, stream=None):
            return np.arange(3).__dlpack__()

    assert nd.from_dlpack(Old()).asnumpy().tolist() == [0, 1, 2]


UNFIT = {
    "not contiguous": lambda: np.ones((3, 4)).T,
    r"strides \(-1": lambda: np.arange(4.0)[::-1],
    "read-only": lambda: np.frombuffer(bytes(16)),
    "misaligned": lambda: np.frombuffer(bytearray(17), offset=1),
}


@pytest.mark.parametrize("cause", UNFIT)
def test_what_cannot_be_shared_is_refused_and_can_be_copied(cause):
    values = UNFIT[cause]()
    was_writable, alive = values.flags.writeable, weakref.ref(values)
    for share in nd.from_dlpack, nd.from_numpy:
        with pytest.raises(ValueError, match=cause):
            share(values)
    assert values.flags.writeable == was_writable
    assert_array_equal(nd.from_numpy(values, zero_copy=False).asnumpy(), values, strict=True)
    del values
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("dtype", ["int16", "uint32", "complex64"])
def test_other_dtypes_are_refused_by_name(dtype):
    with pytest.raises(ValueError, match=dtype):
        nd.from_dlpack(np.ones(2, dtype))


def test_from_numpy_leaves_the_writing_to_the_array():
    values = np.zeros(3)
    first, second = nd.from_numpy(values), nd.from_numpy(values)
    first += 2
    assert values.tolist() == second.asnumpy().tolist() == [2, 2, 2]
    assert not values.flags.writeable


def test_two_arrays_on_the_same_elements_are_known_to_overlap():
    values = np.random.uniform(size=(40, 40))
    expected = values.T.copy()
    nd.transpose(nd.from_dlpack(values), out=nd.from_dlpack(values))
    assert_array_equal(values, expected)


def test_a_kernel_sees_weights_that_numpy_changed():
    data, weight = nd.ones((2, 16, 8, 8)), nd.ones((16, 16, 3, 3))

    def corner():
        result = nd.Convolution(data, weight, kernel=(3, 3), num_filter=16, no_bias=True)
        return result.asnumpy()[0, 0, 0, 0]

    assert_allclose([corner(), corner()], 144)
    shared = np.asarray(weight)
    shared[:] = 2
    assert_allclose([corner(), corner()], 288)
    shared[:] = 3
    del shared
    assert_allclose(corner(), 432)


@pytest.mark.parametrize("share", [np.asarray, np.from_dlpack, nd.to_dlpack_for_read])
def test_a_kernels_failure_is_not_lost(share):
    failed = nd.take(nd.ones(2), nd.array([5]), mode="raise")
    with pytest.raises((mx.MXNetError, IndexError), match="index 5"):
        share(failed)


def test_the_buffer():
    array = nd.zeros((2, 3), dtype="int32")
    view = memoryview(array)
    assert (view.format, view.shape, view.strides, view.readonly) == ("i", (2, 3), (12, 4), False)
    assert io.BytesIO(np.arange(6, dtype="int32").tobytes()).readinto(array) == 24
    assert view.tolist() == array.asnumpy().tolist() == [[0, 1, 2], [3, 4, 5]]
    with pytest.raises(BufferError, match="bfloat16"):
        memoryview(array.astype("bfloat16"))


def test_a_transient_tensor_through_the_c_api():
    values = np.arange(5, dtype="float32")
    alive, shape, handle = weakref.ref(values), ctypes.c_int64(4), NDArrayHandle()
    float32, host = types.DLDataType(2, 32, 1), types.DLContext(1, 0)
    elements = types.DLTensor(values.ctypes.data, host, 1, float32, ctypes.pointer(shape), None, 4)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(values))
    tensor = types.DLManagedTensor(elements, id(values), types.dl_managed_tensor_deleter)
    check_call(_LIB.MXNDArrayFromDLPackEx(ctypes.byref(tensor), True, ctypes.byref(handle)))
    ctypes.memset(ctypes.byref(tensor), 0, ctypes.sizeof(tensor))
    array = nd.NDArray(handle)
    del values
    assert array.asnumpy().tolist() == [1, 2, 3, 4]
    del array
    assert alive() is None


def test_a_capsule_that_a_program_makes_with_ctypes():
    array, tensor, name = nd.arange(3), ctypes.c_void_p(), b"dltensor"
    check_call(_LIB.MXNDArrayToDLPack(array.handle, ctypes.byref(tensor)))
    capsule = ctypes.pythonapi.PyCapsule_New(tensor, name, None)
    assert ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(capsule), name) == tensor.value
    assert nd.from_dlpack(capsule).asnumpy().tolist() == [0, 1, 2]
