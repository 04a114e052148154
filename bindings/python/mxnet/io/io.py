"""Every iterator, under the module name that programs import from."""

from _mxnet import iterators as _generated
from _mxnet.iterators import *  # noqa: F403

from .arrays import NDArrayIter
from .base import DataBatch, DataDesc, DataIter
from .files import MXDataIter
from .wrappers import PrefetchingIter, ResizeIter

__all__ = [
    "DataBatch",
    "DataDesc",
    "DataIter",
    "MXDataIter",
    "NDArrayIter",
    "PrefetchingIter",
    "ResizeIter",
]
__all__ += _generated.__all__
