"""The operators whose full names start with `_contrib_`."""

from _mxnet.symbol.contrib import *  # noqa: F403
