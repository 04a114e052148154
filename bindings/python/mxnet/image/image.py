"""Everything for plain images, under the module path that programs import it from."""

from .augmenters import *  # noqa: F403
from .functions import *  # noqa: F403
from .functions import _get_interp_method  # noqa: F401
from .iterator import ImageIter  # noqa: F401
