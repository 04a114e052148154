"""Samplers."""

from _mxnet.ndarray.random import *  # noqa: F403
