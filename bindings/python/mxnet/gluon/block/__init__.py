"""The base classes of layers and networks."""

from ..parameter import DeferredInitializationError, Parameter, ParameterDict
from .base import Block
from .hybrid import HybridBlock
from .naming import _BlockScope
from .nesting import _flatten, _regroup
from .symbolic import SymbolBlock
