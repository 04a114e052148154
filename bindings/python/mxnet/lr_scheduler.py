"""Learning rates that change with the number of updates done."""

import logging
import math
from itertools import pairwise

_log = logging.getLogger(__name__)


class LRScheduler:
    """Base of schedules. A subclass defines `__call__`, from the update count to a learning rate.

    Args:
        base_lr: The rate that the schedule starts from once warm-up is over. An optimizer that is
            given a `learning_rate` overwrites it.
        warmup_steps: How many updates the warm-up lasts.
        warmup_begin_lr: The rate at the first update of the warm-up.
        warmup_mode: "linear" climbs to `base_lr`; "constant" stays at `warmup_begin_lr`.
    """

    def __init__(
        self,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        _check_count("warmup_steps", warmup_steps, minimum=0)
        if warmup_begin_lr > base_lr:
            raise ValueError(f"warmup_begin_lr {warmup_begin_lr} is above base_lr {base_lr}")
        if warmup_mode not in ("linear", "constant"):
            raise ValueError(f"warmup_mode is 'linear' or 'constant', not {warmup_mode!r}")
        self.base_lr = base_lr
        self.warmup_steps = warmup_steps
        self.warmup_final_lr = base_lr
        self.warmup_begin_lr = warmup_begin_lr
        self.warmup_mode = warmup_mode

    def get_warmup_lr(self, num_update: int) -> float:
        """Return the rate at update `num_update`, which must lie inside the warm-up."""
        if num_update >= self.warmup_steps:
            raise AssertionError(f"update {num_update} is past the warm-up of {self.warmup_steps}")
        if self.warmup_mode == "constant":
            return self.warmup_begin_lr
        climb = self.warmup_final_lr - self.warmup_begin_lr
        return self.warmup_begin_lr + climb * num_update / self.warmup_steps

    def __call__(self, num_update: int) -> float:
        """Return the rate after `num_update` updates. The count never falls between calls."""
        raise NotImplementedError(f"{type(self).__name__} does not define __call__")


class FactorScheduler(LRScheduler):
    """Multiplies the rate by `factor` after every `step` updates, down to `stop_factor_lr`.

    The other arguments are those of `LRScheduler`.
    """

    def __init__(
        self,
        step: int,
        factor: float = 1,
        stop_factor_lr: float = 1e-8,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if step < 1:
            raise ValueError(f"step must be at least 1, not {step}")
        _check_factor(factor)
        self.step = step
        self.factor = factor
        self.stop_factor_lr = stop_factor_lr
        self.count = 0  # the update at which the rate last fell

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        # A resumed run can be many steps ahead.
        while self.count + self.step < num_update:
            self.count += self.step
            self.base_lr = max(self.base_lr * self.factor, self.stop_factor_lr)
            _log_change(num_update, self.base_lr)
        return self.base_lr


class MultiFactorScheduler(LRScheduler):
    """Multiplies the rate by `factor` after each update count in the increasing list `step`.

    The other arguments are those of `LRScheduler`.
    """

    def __init__(
        self,
        step: list[int],
        factor: float = 1,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if not isinstance(step, (list, tuple)) or not step:
            raise AssertionError(f"step must be a list of update counts, not {step!r}")
        if step[0] < 1 or any(later <= earlier for earlier, later in pairwise(step)):
            raise ValueError(f"step must increase and start from 1 or more, but is {step}")
        _check_factor(factor)
        self.step = step
        self.cur_step_ind = 0
        self.factor = factor
        self.count = 0  # the update at which the rate last fell

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        for boundary in self.step[self.cur_step_ind :]:
            if num_update <= boundary:
                break
            self.count = boundary
            self.cur_step_ind += 1
            self.base_lr *= self.factor
            _log_change(num_update, self.base_lr)
        return self.base_lr


class _Annealing(LRScheduler):
    """Follows a curve from the initial rate, at the end of the warm-up, to `final_lr`."""

    def _set_end(self, max_update: int, final_lr: float) -> None:
        _check_count("max_update", max_update, minimum=1)
        self.base_lr_orig = self.base_lr
        self.max_update = max_update
        self.final_lr = final_lr
        self.max_steps = max_update - self.warmup_steps

    def _remaining(self, progress: float) -> float:
        """The share of the fall that is still to come, as `progress` goes from 0 to 1."""
        raise NotImplementedError

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        done = num_update - self.warmup_steps
        remaining = self._remaining(done / self.max_steps) if done < self.max_steps else 0
        self.base_lr = self.final_lr + remaining * (self.base_lr_orig - self.final_lr)
        return self.base_lr


class PolyScheduler(_Annealing):
    """Lowers the rate as (1 - progress) ** `pwr`, to reach `final_lr` at update `max_update`.

    The curve starts from the `base_lr` given here, whatever the optimizer's `learning_rate`.
    The other arguments are those of `LRScheduler`.
    """

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        pwr: float = 2,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        self.power = pwr
        self._set_end(max_update, final_lr)

    def _remaining(self, progress: float) -> float:
        return (1 - progress) ** self.power


class CosineScheduler(_Annealing):
    """Lowers the rate along half a cosine wave, to reach `final_lr` at update `max_update`.

    The curve starts from the `base_lr` given here, whatever the optimizer's `learning_rate`.
    The other arguments are those of `LRScheduler`.
    """

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        self._set_end(max_update, final_lr)

    def _remaining(self, progress: float) -> float:
        return (1 + math.cos(math.pi * progress)) / 2


def _check_count(name: str, count: int, minimum: int) -> None:
    if not isinstance(count, int):
        raise AssertionError(f"{name} must be an int, not {count!r}")
    if count < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {count}")


def _check_factor(factor: float) -> None:
    if factor > 1:
        raise ValueError(f"factor {factor} would raise the learning rate; it must be at most 1")


def _log_change(num_update: int, rate: float) -> None:
    _log.info("Learning rate is %.5e from update %d", rate, num_update)
