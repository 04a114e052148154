"""Symbols: graphs of operators, to be inferred over, saved or run later."""

from . import _internal, contrib, image, linalg, op, random
from .functions import *
from .op import *
from .symbol import Symbol
