"""Candidate sampling from the log-uniform distribution, for arrays and symbols alike."""

import math
from types import ModuleType
from typing import Any


def draw_candidates(
    op: ModuleType, true_classes: Any, num_sampled: int, range_max: int, **placement: Any
) -> tuple[Any, Any, Any]:
    """The results of `rand_zipfian`, from the operators in `op`."""
    if range_max < 1:
        raise ValueError(f"range_max must be at least 1, not {range_max}")
    log_range = math.log1p(range_max)

    def expected_count(classes: Any) -> Any:
        return op.log1p(1 / (op.cast(classes, dtype="float64") + 1)) * (num_sampled / log_range)

    exponents = op.random_uniform(0, log_range, (num_sampled,), dtype="float64", **placement)
    # Rounding may reach range_max itself.
    sampled = op.cast(op.expm1(exponents), dtype="int64") % range_max
    return sampled, expected_count(true_classes), expected_count(sampled)
