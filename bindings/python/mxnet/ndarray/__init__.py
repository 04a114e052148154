"""Arrays, and the operators that compute on them at once."""

from . import _internal, contrib, image, op, random
from .arithmetic import *
from .cached_op import CachedOp
from .creation import *
from .ndarray import NDArray, waitall
from .op import *
from .routines import *
from .utils import load, load_frombuffer, save
