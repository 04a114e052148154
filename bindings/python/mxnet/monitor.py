"""Statistics of the arrays inside a running graph, for debugging."""

import logging
import math
import re
import weakref
from collections.abc import Callable
from typing import Any

from . import ndarray as nd
from .base import _as_list
from .executor import Executor
from .ndarray import NDArray


def _root_mean_square(array: NDArray) -> NDArray:
    return nd.norm(array.astype("float32", copy=False)) / math.sqrt(max(array.size, 1))


def _text(stat: Any) -> str:
    arrays = _as_list(stat)
    if not all(isinstance(each, NDArray) for each in arrays):
        raise TypeError(f"stat_func must give an NDArray or a list of them, not {stat!r}")
    return "".join(f"{a.asscalar() if a.shape == (1,) else a.asnumpy()!s}\t" for a in arrays)


class Monitor:
    """Collects a statistic of each node's outputs between `tic` and `toc`, and of each variable.

    Args:
        interval: Collect in one of this many batches, starting with the first.
        stat_func: Gives an NDArray, or a list of them, for an array. By default that is the root
            mean square.
        pattern: A regular expression that the start of an array's name must match.
        sort: Report in the order of the names.
        monitor_all: Watch the nodes' inputs too.
    """

    def __init__(
        self,
        interval: int,
        stat_func: Callable[[NDArray], Any] | None = None,
        pattern: str = ".*",
        sort: bool = False,
        monitor_all: bool = False,
    ) -> None:
        if interval < 1:
            raise ValueError(f"interval must be at least 1, not {interval}")
        self.interval, self.sort, self.monitor_all = interval, sort, monitor_all
        self.stat_func = stat_func or _root_mean_square
        self.re_prog = re.compile(pattern)
        self.activated = False
        self.step = 0
        self.queue: list[tuple[int, str, str]] = []
        self.exes: list[Executor] = []

    def stat_helper(self, name: str, array: NDArray) -> None:
        """Note an array's statistic, as text, since the array's memory is soon used again."""
        if self.activated and self.re_prog.match(name):
            self.queue.append((self.step, name, _text(self.stat_func(array))))

    def install(self, exe: Executor) -> None:
        """Watch an executor."""
        # The collector cannot see a cycle through the library, so that holds no strong reference.
        helper = weakref.WeakMethod(self.stat_helper)
        exe.set_monitor_callback(
            lambda name, array: (note := helper()) and note(name.decode(), array), self.monitor_all
        )
        self.exes.append(exe)

    def tic(self) -> None:
        """Call this before a batch."""
        if self.step % self.interval == 0:
            self.queue, self.activated = [], True
        self.step += 1

    def toc(self) -> list[tuple[int, str, str]]:
        """Call this after a batch. Returns (batch number, name, statistic) for what was seen."""
        if not self.activated:
            return []
        for exe in self.exes:
            names = exe._symbol.list_arguments() + exe._symbol.list_auxiliary_states()
            for name, array in zip(names, [*exe.arg_arrays, *exe.aux_arrays], strict=True):
                self.stat_helper(name, array)
        seen, self.queue, self.activated = self.queue, [], False
        return sorted(seen, key=lambda each: each[1]) if self.sort else seen

    def toc_print(self) -> None:
        """Log what `toc` returns."""
        for step, name, stat in self.toc():
            logging.info("Batch: %7d %-30s %s", step, name, stat)
