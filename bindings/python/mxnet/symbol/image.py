"""The operators whose full names start with `_image_`."""

from _mxnet.symbol.image import *  # noqa: F403
