"""The operators whose full names start with `_contrib_`."""

from _mxnet.ndarray.contrib import *  # noqa: F403

from ._updates import *  # noqa: F403
