"""The arrays that monitors and operator hooks are given."""

import ctypes

from .. import base
from .ndarray import NDArray


class Shown(NDArray):
    """MXNet gives a callback a raw handle, which it casts and wraps. This serves that use too."""

    __slots__ = ()  # so that one can turn into a sparse class

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        base._LIB.mx_api_retain(self.handle)
        return ctypes.c_void_p(self.handle.value)
