"""Another name for `mxnet.ndarray.contrib`."""

from ..ndarray.contrib import *  # noqa: F403
