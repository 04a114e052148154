"""Running on the reference kernels, to compare the fast ones with."""

import contextlib

from _mxnet import _capi


@contextlib.contextmanager
def reference_kernels():
    _capi.set_fast_kernels(False)
    try:
        yield
    finally:
        _capi.set_fast_kernels(True)
