"""Convolution layers beyond those of `gluon.nn`."""

from . import conv_layers
from .conv_layers import *
