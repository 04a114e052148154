"""Well-known networks."""

from . import model_store, vision
