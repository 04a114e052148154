"""The operators whose full names start with `_image_`."""

from _mxnet.ndarray.image import *  # noqa: F403
