"""Sharing elements with NumPy, PyTorch and other libraries, through DLPack."""

from __future__ import annotations

import ctypes
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from _mxnet import _capi

from ..context import cpu, gpu
from .creation import array

if TYPE_CHECKING:
    from .ndarray import NDArray

__all__ = [
    "DLContext",
    "DLDataType",
    "DLManagedTensor",
    "DLTensor",
    "dl_managed_tensor_deleter",
    "from_dlpack",
    "from_numpy",
    "to_dlpack_for_read",
    "to_dlpack_for_write",
]

_CPU, _CUDA = 1, 2  # DLPack's types of device


def to_dlpack_for_read(data: NDArray) -> Any:
    """Waits for the array, and returns a DLPack capsule that shares its elements."""
    return _capi.array_to_dlpack(data, False)


def to_dlpack_for_write(data: NDArray) -> Any:
    """The same as `to_dlpack_for_read`: either capsule may be written through."""
    return _capi.array_to_dlpack(data, False)


def device_of(data: NDArray) -> tuple[int, int]:
    """DLPack's type and id of the array's device."""
    return (_CUDA, data.context.device_id) if data.context.device_type == "gpu" else (_CPU, 0)


def export(
    data: NDArray,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule, as the array API standard has it. It is ready for use on any `stream`."""
    own = device_of(data)
    kind, index = wanted = own if dl_device is None else tuple(dl_device)
    if kind not in (_CPU, _CUDA):
        raise BufferError(f"DLPack's device type {kind} is neither a CPU nor a CUDA GPU")
    if kind == _CPU and stream not in (None, -1):
        raise ValueError(f"a CPU has no streams, but stream is {stream}")
    if wanted != own and copy is False:
        raise BufferError(f"an array on {data.context} reaches the device {wanted} only by copying")
    if wanted != own or copy:
        data = data.detach().copyto(gpu(index) if kind == _CUDA else cpu())
    return _capi.array_to_dlpack(data, max_version is not None and max_version[0] >= 1)


def from_dlpack(dlpack: Any) -> NDArray:
    """An array on the elements of a DLPack capsule, or of an object that has `__dlpack__`.

    They must be writable, aligned and contiguous in row-major order.
    """
    if hasattr(dlpack, "__dlpack__"):
        try:
            dlpack = dlpack.__dlpack__(max_version=(1, 0))
        except TypeError:  # it is from before DLPack had versions
            dlpack = dlpack.__dlpack__()
    return _capi.array_from_dlpack(dlpack)


# The arrays that are read-only because of from_numpy alone, by id.
_locked: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def from_numpy(
    ndarray: np.ndarray[Any, Any], zero_copy: bool = True, array_cls: type[NDArray] | None = None
) -> NDArray:
    """An array of the same dtype as a NumPy array, and with `zero_copy` on the same elements.

    Those must be as `from_dlpack` wants them, and the NumPy array then becomes read-only.
    """
    result = _share(ndarray) if zero_copy else array(ndarray, cpu(), ndarray.dtype)
    return result if array_cls is None else array_cls(result)


def _share(values: np.ndarray[Any, Any]) -> NDArray:
    was_writable = values.flags.writeable
    if not was_writable and id(values) not in _locked:
        raise ValueError("a read-only NumPy array cannot be shared: pass zero_copy=False")
    values.flags.writeable = True
    try:
        result = from_dlpack(values)
    except BaseException:
        values.flags.writeable = was_writable
        raise
    values.flags.writeable = False
    _locked[id(values)] = values
    return result


class DLContext(ctypes.Structure):
    """DLPack's device, for programs that call the C API through ctypes."""

    _fields_ = (("device_type", ctypes.c_int), ("device_id", ctypes.c_int))


class DLDataType(ctypes.Structure):
    """DLPack's type of an element."""

    _fields_ = (("type_code", ctypes.c_uint8), ("bits", ctypes.c_uint8), ("lanes", ctypes.c_uint16))


class DLTensor(ctypes.Structure):
    """DLPack's description of elements."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("ctx", DLContext),
        ("ndim", ctypes.c_int),
        ("dtype", DLDataType),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class DLManagedTensor(ctypes.Structure):
    """A DLTensor, and the function that gives its elements back."""


_Deleter = ctypes.CFUNCTYPE(None, ctypes.POINTER(DLManagedTensor))
DLManagedTensor._fields_ = (
    ("dl_tensor", DLTensor),
    ("manager_ctx", ctypes.c_void_p),
    ("deleter", _Deleter),
)


@_Deleter
def dl_managed_tensor_deleter(tensor: Any) -> None:
    """The deleter of a tensor whose `manager_ctx` holds a reference to a Python object."""
    ctypes.pythonapi.Py_DecRef(ctypes.c_void_p(tensor.contents.manager_ctx))
