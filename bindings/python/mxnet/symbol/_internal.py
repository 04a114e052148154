"""The operators whose names start with an underscore."""

from _mxnet.symbol.internal import *  # noqa: F403
