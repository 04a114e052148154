"""Rules that update weights from their gradients."""

from . import contrib, optimizer
from .optimizer import *
from .optimizer import __all__ as __all__
