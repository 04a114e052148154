"""The operators whose names start with an underscore."""

from _mxnet.ndarray.internal import *  # noqa: F403
