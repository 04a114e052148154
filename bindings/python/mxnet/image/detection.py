"""Everything for images with boxes, under the module path that programs import it from."""

from .box_augmenters import *  # noqa: F403
from .box_iterator import ImageDetIter  # noqa: F401
