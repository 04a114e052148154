"""Candidate sampling for `nd.contrib`."""

from .._zipfian import draw_candidates
from ..context import Context, current_context
from . import op
from .ndarray import NDArray

__all__ = ["rand_zipfian"]


def rand_zipfian(
    true_classes: NDArray, num_sampled: int, range_max: int, ctx: Context | None = None
) -> tuple[NDArray, NDArray, NDArray]:
    """Draws classes with replacement; c has the chance log((c + 2) / (c + 1)) / log(range_max + 1).

    That suits classes that are numbered from the most frequent down, as words often are.

    Returns:
        The int64 classes, and how often each true class and each drawn class is expected among
        so many draws, in float64.
    """
    ctx = ctx or current_context()
    return draw_candidates(op, true_classes.as_in_context(ctx), num_sampled, range_max, ctx=ctx)
