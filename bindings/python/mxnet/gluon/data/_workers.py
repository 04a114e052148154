"""Threads and processes that make batches.

Each kind has `submit(indices)`, and `take(timeout)` for the batches in the same order. A batch
that is late raises `multiprocessing.TimeoutError`, and may be waited for again.
"""

import contextlib
import multiprocessing
import os
import pickle
import queue
import random
import select
import signal
import threading
import time
import traceback
import weakref
from collections import deque
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from typing import Any

import numpy as np
from _mxnet import _capi

from ... import ndarray as nd
from ...base import _load_lib, check_call
from ...context import cpu
from ...util import is_np_array, is_np_shape, np_array, np_shape
from ._channel import Channel

Job = Callable[[Any], Any]  # makes the batch of some indices

_GRACE_SECONDS = 1.0  # for a worker that is no longer wanted to finish its batch
_LONGEST_WAIT = 2**21  # seconds, which poll() counts in 32 bits of milliseconds
_MOST_TRACE = 10_000  # characters, so that a traceback needs no shared memory


def _late(timeout: float | None) -> Exception:
    return multiprocessing.TimeoutError(
        f"No batch was ready within the DataLoader's timeout of {timeout} seconds"
    )


def current_modes() -> tuple[bool, bool]:
    return is_np_shape(), is_np_array()


def run_in_modes(modes: tuple[bool, bool], job: Job, indices: Any) -> Any:
    with np_shape(modes[0]), np_array(modes[1]):
        return job(indices)


class PoolWorkers:
    """The workers of a pool from `multiprocessing.pool`. `start(indices)` gives them a batch."""

    def __init__(self, start: Job, decode: Job | None = None) -> None:
        self._start = start
        self._decode = decode
        self._results: deque[Any] = deque()

    @property
    def pending(self) -> int:
        return len(self._results)

    def submit(self, indices: Any) -> None:
        self._results.append(self._start(indices))

    def take(self, timeout: float | None) -> Any:
        self._results[0].wait(timeout)
        if not self._results[0].ready():
            raise _late(timeout)
        batch = self._results.popleft().get()
        return self._decode(batch) if self._decode else batch


class ProcessWorkers:
    """Processes that take batches by turns. They end with this object, or with its process."""

    def __init__(self, job: Job, count: int, timeout: float) -> None:
        self._channels: list[Channel] = []
        self._processes: list[Any] = []
        self._submitted = self._taken = 0
        self._seed = 0
        self._failure: str | None = None
        self._parent = os.getpid()
        self.stop = weakref.finalize(self, _stop, self._parent, self._channels, self._processes)
        try:
            for _ in range(count):
                self._start_process(job, timeout)
        except BaseException:
            self.stop()
            raise

    def _start_process(self, job: Job, timeout: float) -> None:
        ours, theirs = Channel.pair()
        _loader_ends.add(ours)
        self._channels.append(ours)
        ours.socket.settimeout(min(timeout, _LONGEST_WAIT))
        parcel = _Parcel(job)
        with theirs.socket:
            process = multiprocessing.Process(target=_serve, args=(theirs, parcel), daemon=True)
            process.start()
        self._processes.append(process)
        if parcel.pickled is not None:
            self._send(len(self._processes) - 1, parcel.pickled)

    @property
    def pending(self) -> int:
        return self._submitted - self._taken

    @property
    def usable(self) -> bool:
        return self._parent == os.getpid() and all(each.is_alive() for each in self._processes)

    def begin_pass(self) -> None:
        """Draws the seed that the random numbers of the pass's batches follow from."""
        self._seed = int(nd.random.randint(0, 2**62, 1, "int64", cpu()).asscalar())
        self._submitted = self._taken = 0

    def _send(self, worker: int, message: Any) -> None:
        try:
            self._channels[worker].send(message)
        except ConnectionError:
            pass  # `take` tells of the worker's end, after the batches that come before it
        except TimeoutError:
            raise _late(self._channels[worker].socket.gettimeout()) from None

    def submit(self, indices: Any) -> None:
        if not self._failure:
            task = (self._seed + self._submitted, current_modes(), indices)
            self._send(self._submitted % len(self._channels), task)
        self._submitted += 1

    def take(self, timeout: float | None) -> Any:
        if self._failure:
            raise RuntimeError(self._failure)
        worker = self._taken % len(self._channels)
        waiting = select.poll()
        waiting.register(self._channels[worker].socket, select.POLLIN)
        if not waiting.poll(None if timeout is None else 1000 * min(timeout, _LONGEST_WAIT)):
            raise _late(timeout)
        self._taken += 1
        try:
            error, batch = self._channels[worker].receive()
        except ConnectionError:
            self._taken -= 1
            self._failure = _describe_end(self._processes[worker])
            self.stop()
            raise RuntimeError(self._failure) from None
        if error is not None:
            raise _revive(*error)
        return batch


def _describe_end(process: Any) -> str:
    process.join(_GRACE_SECONDS)
    code = process.exitcode or 0
    how = f"by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"with status {code}"
    hint = ", which is what a lack of memory does" if code == -signal.SIGKILL else ""
    return f"The DataLoader's worker process {process.pid} ended {how}{hint}"


def _revive(pickled: bytes, trace: str) -> BaseException:
    try:
        error = pickle.loads(pickled)
    except Exception:  # its class cannot be made again
        return RuntimeError(f"A DataLoader's worker raised:\n{trace}")
    error.add_note(f"Raised in a DataLoader's worker:\n{trace}")
    return error


def _stop(parent: int, channels: list[Channel], processes: list[Any]) -> None:
    if os.getpid() != parent:
        return
    for channel in channels:
        channel.socket.close()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
        process.join()


# A worker sees its loader go only if no other process holds the loader's end.
_loader_ends: weakref.WeakSet[Channel] = weakref.WeakSet()


def _close_loader_ends() -> None:
    for channel in _loader_ends:
        channel.socket.close()


os.register_at_fork(after_in_child=_close_loader_ends)


class _Parcel:
    """Holds a job for a forked worker. For another kind, it leaves the job's pickle to be sent.

    `Process.start` would hang on a large argument if the child failed first. But locks and shared
    values can be pickled only during that call.
    """

    def __init__(self, job: Job | None) -> None:
        self.job = job
        self.pickled: bytes | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        self.pickled = bytes(ForkingPickler.dumps(self.job))
        return _Parcel, (None,)


# ---- In the worker


def _serve(channel: Channel, parcel: _Parcel) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the loader's process
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    channel.socket.settimeout(None)
    _capi.set_modes(0, 0)
    check_call(_load_lib().MXSetNumOMPThreads(1))
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    closed = threading.Event()
    with cpu(), contextlib.suppress(ConnectionError):
        job = parcel.job or pickle.loads(channel.receive())
        threading.Thread(target=_listen, args=(channel, tasks, closed), daemon=True).start()
        while (task := tasks.get()) and not closed.is_set():
            _answer(channel, job, *task)


def _listen(channel: Channel, tasks: queue.SimpleQueue[Any], closed: threading.Event) -> None:
    """Takes tasks as they come, so that sending one never waits, and ends an unwanted worker."""
    try:
        while True:
            tasks.put(channel.receive())
    except ConnectionError:
        closed.set()
        tasks.put(None)
        time.sleep(_GRACE_SECONDS)
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _answer(channel: Channel, job: Job, seed: int, modes: tuple[bool, bool], indices: Any) -> None:
    random.seed(seed)
    np.random.seed(divmod(seed, 2**32))
    _capi.seed_all(seed)
    try:
        channel.send((None, run_in_modes(modes, job, indices)))
    except Exception as error:
        trace = "".join(traceback.format_exception(error))[-_MOST_TRACE:]
        try:
            channel.send(((pickle.dumps(error), trace), None))
        except Exception:
            channel.send(((b"", trace), None))
