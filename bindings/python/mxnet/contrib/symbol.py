"""Another name for `mxnet.symbol.contrib`."""

from ..symbol.contrib import *  # noqa: F403
