"""Kernels of your own, written in CUDA C++ and compiled while the program runs."""

from __future__ import annotations

import ctypes
import re
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import base
from ._dtypes import code_of
from .base import c_array, c_str, c_str_array, check_call
from .context import Context
from .ndarray import NDArray

_DTYPE_CPP_TO_NP = {
    "float": np.float32,
    "double": np.float64,
    "__half": np.float16,
    "uint8_t": np.uint8,
    "int": np.int32,
    "int32_t": np.int32,
    "int8_t": np.int8,
    "char": np.int8,
    "int64_t": np.int64,
}
_PARAMETER = re.compile(r"\s*(?P<const>const\s)?\s*(?P<type>\w+)\s*(?P<star>\*)?\s*\w*\s*")


def _texts(given: str | Sequence[str]) -> tuple[int, Any]:
    texts = [given] if isinstance(given, str) else given
    return len(texts), c_str_array(texts)


def _parse(parameter: str) -> re.Match[str]:
    found = _PARAMETER.fullmatch(parameter)
    if not found:
        raise ValueError(f"{parameter!r} is not of the form `[const] TYPE [*] [NAME]`")
    if found["type"] not in _DTYPE_CPP_TO_NP:
        raise TypeError(f"the type of {parameter!r} is none of {', '.join(_DTYPE_CPP_TO_NP)}")
    return found


class CudaModule:
    """Compiled source. `options` go to NVRTC.

    A kernel is found by its name if it is `extern "C"`. Any other, such as `"scale<float>"`, must
    be listed in `exports`.
    """

    def __init__(
        self, source: str, options: str | Sequence[str] = (), exports: str | Sequence[str] = ()
    ) -> None:
        self.handle = ctypes.c_void_p()
        check_call(
            base._LIB.MXRtcCudaModuleCreate(
                c_str(source), *_texts(options), *_texts(exports), ctypes.byref(self.handle)
            )
        )
        weakref.finalize(self, base._LIB.MXRtcCudaModuleFree, self.handle)

    def get_kernel(self, name: str, signature: str) -> CudaKernel:
        """The kernel whose parameters are `signature`, as in `"const float *x, float scale"`.

        A pointer takes an array, which the kernel may change unless it is `const`.
        """
        parameters = [_parse(each) for each in signature.split(",") if signature.strip()]
        is_ndarray = [bool(each["star"]) for each in parameters]
        is_const = [bool(each["const"]) for each in parameters]
        dtypes = [_DTYPE_CPP_TO_NP[each["type"]] for each in parameters]
        lists = (is_ndarray, is_const, [code_of(dtype) for dtype in dtypes])
        handle = ctypes.c_void_p()
        check_call(
            base._LIB.MXRtcCudaKernelCreate(
                self.handle,
                c_str(name),
                len(parameters),
                *(c_array(ctypes.c_int, each) for each in lists),
                ctypes.byref(handle),
            )
        )
        return CudaKernel(handle, name, is_ndarray, dtypes)


class CudaKernel:
    """One kernel of a module; `CudaModule.get_kernel` makes it."""

    def __init__(
        self, handle: ctypes.c_void_p, name: str, is_ndarray: Sequence[bool], dtypes: Sequence[Any]
    ) -> None:
        self.handle, self._name, self._is_ndarray, self._dtypes = handle, name, is_ndarray, dtypes
        weakref.finalize(self, base._LIB.MXRtcCudaKernelFree, handle)

    def _value(self, index: int, given: Any) -> Any:
        if not isinstance(given, NDArray if self._is_ndarray[index] else base.numeric_types):
            wanted = "an NDArray" if self._is_ndarray[index] else "a number"
            raise TypeError(f"argument {index} of {self._name} must be {wanted}, not {type(given)}")
        return given if self._is_ndarray[index] else np.array(given, self._dtypes[index])

    def launch(
        self,
        args: Sequence[Any],
        ctx: Context,
        grid_dims: Sequence[int],
        block_dims: Sequence[int],
        shared_mem: int = 0,
    ) -> None:
        """Runs the kernel on a GPU, in order with the operators. The dims have three sizes each."""
        sizes = [*grid_dims, *block_dims, shared_mem]
        if ctx.device_type != "gpu":
            raise ValueError(f"{self._name} runs on a GPU, not on {ctx}")
        if len(grid_dims) != 3 or len(block_dims) != 3 or not all(0 <= n < 2**31 for n in sizes):
            raise ValueError(f"{grid_dims}, {block_dims} and {shared_mem} do not describe a launch")
        if len(args) != len(self._dtypes):
            raise ValueError(f"{self._name} takes {len(self._dtypes)} arguments, not {len(args)}")
        values = [self._value(index, given) for index, given in enumerate(args)]
        addresses = [v.handle.value if isinstance(v, NDArray) else v.ctypes.data for v in values]
        check_call(
            base._LIB.MXRtcCudaKernelCall(
                self.handle, ctx.device_id, c_array(ctypes.c_void_p, addresses), *map(int, sizes)
            )
        )
