"""What MXNet offers beside its main interfaces."""

from . import io
