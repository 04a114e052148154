"""Parts from which programs build loaders of their own. DataLoader does not use them."""

import multiprocessing
import multiprocessing.queues
import pickle
from collections.abc import Callable
from contextlib import nullcontext
from multiprocessing.reduction import ForkingPickler
from typing import Any

from ...context import cpu, cpu_pinned
from .batching import _as_in_context


class ConnectionWrapper:
    """A connection that passes cpu_shared arrays without copying them."""

    def __init__(self, conn: Any) -> None:
        self._conn = conn

    def send(self, obj: Any) -> None:
        self._conn.send_bytes(ForkingPickler.dumps(obj))

    def recv(self) -> Any:
        return pickle.loads(self._conn.recv_bytes())

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("_conn"), name)


class Queue(multiprocessing.queues.Queue):
    """A `multiprocessing.Queue`, as a class."""

    def __init__(self, maxsize: int = 0) -> None:
        super().__init__(maxsize, ctx=multiprocessing.get_context())


class SimpleQueue(multiprocessing.queues.SimpleQueue):
    """A `multiprocessing.SimpleQueue`, as a class."""

    def __init__(self) -> None:
        super().__init__(ctx=multiprocessing.get_context())


def worker_loop_v1(
    dataset: Any, key_queue: Any, data_queue: Any, batchify_fn: Callable[..., Any]
) -> None:
    """Answer each `(number, indices)` with `(number, batch)`, until a number is None."""
    while (task := key_queue.get())[0] is not None:
        data_queue.put((task[0], batchify_fn([dataset[index] for index in task[1]])))


def fetcher_loop_v1(
    data_queue: Any,
    data_buffer: Any,
    pin_memory: bool = False,
    pin_device_id: int = 0,
    data_buffer_lock: Any = None,
) -> None:
    """Store each `(number, batch)` in `data_buffer` under its number, until one is None."""
    while (answer := data_queue.get())[0] is not None:
        batch = _as_in_context(answer[1], cpu_pinned(pin_device_id) if pin_memory else cpu())
        with data_buffer_lock or nullcontext():
            data_buffer[answer[0]] = batch
