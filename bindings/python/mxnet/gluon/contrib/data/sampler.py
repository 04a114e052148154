"""Further orders in which to visit a dataset."""

from collections.abc import Iterator

from ..._common import require
from ...data.sampler import Sampler

__all__ = ["IntervalSampler"]


class IntervalSampler(Sampler):
    """Yields every `interval`-th index below `length`, beginning at 0.

    With `rollover` it then does so from 1, from 2 and so on, until it has given every index.
    """

    def __init__(self, length: int, interval: int, rollover: bool = True) -> None:
        require(0 < interval <= length, f"interval must be from 1 to {length}, not {interval}")
        self._length = length
        self._interval = interval
        self._rollover = rollover

    def __iter__(self) -> Iterator[int]:
        for start in range(self._interval if self._rollover else 1):
            yield from range(start, self._length, self._interval)

    def __len__(self) -> int:
        return self._length if self._rollover else len(range(0, self._length, self._interval))
