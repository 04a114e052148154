"""The operators whose full names start with `_linalg_`."""

from _mxnet.ndarray.linalg import *  # noqa: F403
