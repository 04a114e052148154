"""Further layers."""

from . import basic_layers
from .basic_layers import *
