"""The operators."""

from _mxnet.symbol.op import *  # noqa: F403
