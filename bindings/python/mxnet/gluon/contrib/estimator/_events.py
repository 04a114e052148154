"""The events of training. A handler derives from the class of each event that it wants."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ....base import _as_list

if TYPE_CHECKING:
    from .estimator import Estimator


class EventHandler:
    """The base of all handlers. They run in rising order of `priority`, 0 if they have none."""


class TrainBegin(EventHandler):
    def train_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        """Called before the first epoch."""


class TrainEnd(EventHandler):
    def train_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        """Called after the last epoch."""


class EpochBegin(EventHandler):
    def epoch_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        """Called before each pass over the data."""


class EpochEnd(EventHandler):
    def epoch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> Any:
        """Called after each pass over the data. A true result ends the training."""
        return False


class BatchBegin(EventHandler):
    def batch_begin(self, estimator: Estimator, *args: Any, **kwargs: Any) -> None:
        """Called before each batch, with the keyword `batch`."""


class BatchEnd(EventHandler):
    def batch_end(self, estimator: Estimator, *args: Any, **kwargs: Any) -> Any:
        """Called after each batch, with `batch`, `pred`, `label` and `loss`.

        A true result ends the epoch.
        """
        return False


Handlers: TypeAlias = EventHandler | Sequence[EventHandler] | None


def _check_event_handlers(handlers: Handlers) -> list[EventHandler]:
    """Return the handlers as a new list."""
    listed = [] if handlers is None else list(_as_list(handlers))
    for handler in listed:
        if not isinstance(handler, EventHandler):
            raise ValueError(f"an event handler must derive from EventHandler: {handler!r}")
    return listed


def is_due(count: int, period: int | None) -> bool:
    """Tell whether `count` batches or epochs complete a period. None and 0 mean never."""
    return count % period == 0 if period else False
