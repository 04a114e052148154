"""The operators that have a sparse form."""

from _mxnet.symbol.sparse import *  # noqa: F403
