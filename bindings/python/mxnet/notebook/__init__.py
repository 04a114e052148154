"""Tables and live charts of a training run, for Jupyter."""

from . import callback

__all__ = ["callback"]
