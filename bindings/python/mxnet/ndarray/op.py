"""The operators."""

from _mxnet.ndarray.op import *  # noqa: F403
