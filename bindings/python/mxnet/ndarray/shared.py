"""Arrays in shared memory. `multiprocessing` passes one to another process without copying it."""

from __future__ import annotations

import os
import weakref
from multiprocessing import context, reduction
from typing import TYPE_CHECKING, Any

from _mxnet import _capi

from .. import _dtypes
from ..context import Context

if TYPE_CHECKING:
    from .ndarray import NDArray

SHARED = Context("cpu_shared", 0)


def describe(array: NDArray) -> tuple[int, int, tuple[int, ...], Any]:
    """The process id, descriptor, shape and dtype of a cpu_shared array, which keeps them."""
    descriptor, offset = _capi.array_to_shared(array)
    if offset:
        raise ValueError("the array is a view that does not start where its shared memory does")
    return os.getpid(), descriptor, array.shape, array.dtype


def _new_from_shared_mem(shared_pid: int, shared_id: int, shape: Any, dtype: Any) -> NDArray:
    """The array that `_to_shared_mem` described. `shared_id` is a descriptor of this process."""
    return _capi.array_from_shared(shared_id, 0, shape, _dtypes.code_of(dtype), False)


def reduce_for_process(array: NDArray) -> tuple[Any, ...]:
    if array.context.device_type != SHARED.device_type:
        return array.__reduce__()
    descriptor, offset = _capi.array_to_shared(array)
    if child := context.get_spawning_popen():  # it cannot inherit one descriptor for two views
        descriptor = os.dup(descriptor)
        weakref.finalize(child, os.close, descriptor)
    return _rebuild, (reduction.DupFd(descriptor), offset, array.shape, _capi.array_dtype(array))


def _rebuild(sent: Any, offset: int, shape: tuple[int, ...], dtype: int) -> NDArray:
    descriptor = sent.detach()
    try:
        os.set_inheritable(descriptor, False)
        return _capi.array_from_shared(descriptor, offset, shape, dtype, False)
    except BaseException:
        os.close(descriptor)
        raise
