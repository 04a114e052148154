"""The weights of a network, and named collections of them."""

from ...ndarray import NDArray
from ...symbol import Symbol
from .collection import ParameterDict
from .single import Constant, DeferredInitializationError, Parameter

tensor_types = (Symbol, NDArray)
