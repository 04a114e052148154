"""The schedules that came before `mxnet.lr_scheduler`."""

import logging


class LearningRateScheduler:
    """Base of schedules. A subclass defines `__call__`, starting from `base_lr`."""

    def __init__(self) -> None:
        self.base_lr = 0.01

    def __call__(self, iteration: int) -> float:
        """The learning rate after this many updates."""
        raise NotImplementedError(f"{type(self).__name__} does not define __call__")


class FactorScheduler(LearningRateScheduler):
    """Multiplies the rate by `factor` every `step` updates, and logs each change."""

    def __init__(self, step: int, factor: float = 0.1) -> None:
        super().__init__()
        if step < 1:
            raise ValueError(f"step must be at least 1, not {step}")
        if factor >= 1:
            raise ValueError(f"factor must be less than 1, not {factor}")
        self.step, self.factor = step, factor
        self.old_lr: float | None = None

    def __call__(self, iteration: int) -> float:
        rate = self.base_lr * self.factor ** (iteration // self.step)
        if rate != (self.base_lr if self.old_lr is None else self.old_lr):
            logging.info("Update[%d]: the learning rate is now %.5f", iteration, rate)
        self.old_lr = rate
        return rate
