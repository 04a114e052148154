"""The operators whose full names start with `_linalg_`."""

from _mxnet.symbol.linalg import *  # noqa: F403
