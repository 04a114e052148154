"""What MXNet offers beside its main interfaces."""

from . import autograd, io, ndarray, symbol, tensorboard, text
from . import ndarray as nd
from . import symbol as sym
