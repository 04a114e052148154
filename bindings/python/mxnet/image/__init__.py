"""Reading, transforming and batching images, which are arrays of (height, width, channels)."""

from . import detection, image
from . import detection as det
from .detection import *
from .image import *
