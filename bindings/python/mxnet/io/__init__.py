"""Iterators that feed batches to a `Module`."""

from . import io
from .io import *
