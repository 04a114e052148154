"""Seeding, and the samplers of `mx.nd.random`."""

from _mxnet import _capi

from .base import integer_types
from .context import Context
from .ndarray.random import *  # noqa: F403


def seed(seed_state: int, ctx: Context | str = "all") -> None:
    """Restarts the random numbers of every device, or of one.

    Seeded together, devices with different ids give different numbers. Seeded alone, a device
    gives numbers that depend on the seed only. The number of threads never changes them.
    """
    if not isinstance(seed_state, integer_types):
        raise ValueError(f"the seed must be an integer, not {seed_state!r}")
    state = int(seed_state) % 2**63
    if ctx == "all":
        _capi.seed_all(state)
    else:
        device = Context(ctx)
        _capi.seed_device(state, device.device_typeid, device.device_id)
