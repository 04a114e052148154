"""DataLoader: batches from a dataset, made on demand or ahead of time by processes or threads."""

import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from multiprocessing.pool import ThreadPool
from typing import Any, Self

from ...context import Context, cpu_pinned
from ._queues import (  # noqa: F401
    ConnectionWrapper,
    Queue,
    SimpleQueue,
    fetcher_loop_v1,
    worker_loop_v1,
)
from ._workers import PoolWorkers, ProcessWorkers, current_modes, run_in_modes
from .batching import _as_in_context, default_batchify_fn, default_mp_batchify_fn, gather_whole
from .sampler import BatchSampler, RandomSampler, SequentialSampler


def _make_batch(indices: Sequence[Any], batchify_fn: Callable[..., Any], dataset: Any) -> Any:
    try:
        stacks = batchify_fn in (default_batchify_fn, default_mp_batchify_fn)
        batch = gather_whole(dataset, indices) if stacks else None
        return batchify_fn([dataset[index] for index in indices]) if batch is None else batch
    except StopIteration as error:
        # Passed on as it is, it would end the epoch early and unnoticed.
        raise RuntimeError("The dataset or batchify_fn raised StopIteration") from error


class _Pass:
    """Yields the batches of one pass in order, and keeps the workers `prefetch` batches ahead."""

    def __init__(
        self,
        workers: PoolWorkers | ProcessWorkers,
        batch_sampler: Any,
        prefetch: int,
        timeout: float | None,
        pinned: Context | None,
        at_end: Callable[[], None] | None = None,
    ) -> None:
        self._workers: PoolWorkers | ProcessWorkers | None = workers
        self._batch_sampler = batch_sampler
        self._unsent = iter(batch_sampler)
        self._prefetch = prefetch
        self._timeout = timeout
        self._pinned = pinned
        self._at_end = at_end
        self._submit(workers, prefetch)

    def _submit(self, workers: PoolWorkers | ProcessWorkers, pending: int) -> None:
        for indices in islice(self._unsent, max(pending - workers.pending, 0)):
            workers.submit(indices)

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if self._workers is None:
            raise StopIteration
        self._submit(self._workers, self._prefetch + 1)
        if not self._workers.pending:
            at_end, self._at_end, self._workers = self._at_end, None, None
            if at_end:
                at_end()
            raise StopIteration
        batch = self._workers.take(self._timeout)
        return batch if self._pinned is None else _as_in_context(batch, self._pinned)

    next = __next__


class _MultiWorkerIter(_Pass):
    """Yields `worker_fn(indices, batchify_fn, dataset)`, run by a pool that the caller made.

    Without a `dataset`, the workers have their own, and `worker_fn` may return a pickle.
    """

    def __init__(
        self,
        worker_pool: Any,
        batchify_fn: Callable[..., Any],
        batch_sampler: Any,
        pin_memory: bool = False,
        pin_device_id: int = 0,
        worker_fn: Callable[..., Any] = _make_batch,
        prefetch: int = 0,
        dataset: Any = None,
        data_loader: Any = None,
        timeout: float | None = 120,
    ) -> None:
        def start(indices: Any) -> Any:
            return worker_pool.apply_async(worker_fn, (indices, batchify_fn, dataset))

        def decode(batch: Any) -> Any:
            return pickle.loads(batch) if dataset is None and isinstance(batch, bytes) else batch

        self._data_loader = data_loader  # keeps alive a loader that owns the pool
        pinned = cpu_pinned(pin_device_id) if pin_memory else None
        super().__init__(PoolWorkers(start, decode), batch_sampler, prefetch, timeout, pinned)


class DataLoader:
    """Iterates over a dataset in batches.

    Args:
        dataset: Anything with a length and indexing, such as a Dataset or an array.
        batch_size: Samples in a batch.
        shuffle: Visit the samples in a new random order on each pass.
        sampler: The order of the samples, in place of `shuffle`.
        last_batch: 'keep' (the default), 'discard' or 'rollover': see `BatchSampler`.
        batch_sampler: Yields each batch's indices, in place of the four arguments above.
        batchify_fn: Makes a batch from a list of samples. By default it stacks each field.
        num_workers: Processes that prepare batches ahead. Each has a copy of the dataset as it was
            when the process started. The order of batches does not depend on them.
        pin_memory: Put batches in pinned memory, which copies faster to a GPU.
        pin_device_id: The GPU to pin for.
        prefetch: How many batches to prepare ahead. Twice `num_workers` by default.
        thread_pool: Use threads as workers. They share the dataset, and so read it at once.
        timeout: Seconds to wait for a worker before raising `multiprocessing.TimeoutError`.
        auto_reload: Start to prepare the first pass now, and each further one as the last ends.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = None,
        shuffle: bool = False,
        sampler: Iterable[Any] | None = None,
        last_batch: str | None = None,
        batch_sampler: Any = None,
        batchify_fn: Callable[..., Any] | None = None,
        num_workers: int = 0,
        pin_memory: bool = False,
        pin_device_id: int = 0,
        prefetch: int | None = None,
        thread_pool: bool = False,
        timeout: float = 120,
        auto_reload: bool = False,
    ) -> None:
        if timeout <= 0:
            raise AssertionError(f"timeout must be positive, not {timeout}")
        if batch_sampler is None:
            if batch_size is None:
                raise ValueError("DataLoader needs batch_size or batch_sampler")
            if sampler is None:
                sampler = (RandomSampler if shuffle else SequentialSampler)(len(dataset))
            elif shuffle:
                raise ValueError("shuffle cannot be combined with sampler")
            batch_sampler = BatchSampler(sampler, batch_size, last_batch or "keep")
        elif shuffle or any(option is not None for option in (batch_size, sampler, last_batch)):
            raise ValueError(
                "batch_sampler cannot be combined with batch_size, shuffle, sampler or last_batch"
            )
        self._dataset = dataset
        self._batch_sampler = batch_sampler
        self._num_workers = max(num_workers, 0)
        self._thread_pool = thread_pool
        in_processes = self._num_workers and not thread_pool
        default = default_mp_batchify_fn if in_processes else default_batchify_fn
        self._batchify_fn = default if batchify_fn is None else batchify_fn
        self._prefetch = max(2 * num_workers if prefetch is None else int(prefetch), 0)
        self._pin_memory = pin_memory
        self._pin_device_id = pin_device_id
        self._timeout = timeout
        self.auto_reload = auto_reload
        self._begun: Iterator[Any] | None = None
        self._idle: ProcessWorkers | None = None
        if auto_reload:
            self.refresh()

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        begun, self._begun = self._begun, None
        return self._begin_pass() if begun is None else begun

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_begun": None, "_idle": None}

    def refresh(self) -> None:
        """Start to prepare the next pass now."""
        self._begun = None
        self._begun = self._begin_pass() if self._num_workers else None

    def clean(self) -> None:
        """Drop what `refresh` prepared, and end the workers that wait for the next pass."""
        self._begun = self._idle = None

    def _begin_pass(self) -> Iterator[Any]:
        job = partial(_make_batch, batchify_fn=self._batchify_fn, dataset=self._dataset)
        pinned = cpu_pinned(self._pin_device_id) if self._pin_memory else None
        if not self._num_workers:
            batches = (job(indices) for indices in self._batch_sampler)
            return batches if pinned is None else (_as_in_context(b, pinned) for b in batches)
        workers = self._threads(job) if self._thread_pool else self._processes(job)
        at_end = partial(_end_pass, weakref.ref(self), workers)
        return _Pass(workers, self._batch_sampler, self._prefetch, self._timeout, pinned, at_end)

    def _threads(self, job: Callable[[Any], Any]) -> PoolWorkers:
        # Unlike concurrent.futures, this pool lets the process exit while a worker is stuck.
        pool = ThreadPool(self._num_workers)
        workers = PoolWorkers(
            lambda indices: pool.apply_async(run_in_modes, (current_modes(), job, indices))
        )
        weakref.finalize(workers, pool.terminate)
        return workers

    def _processes(self, job: Callable[[Any], Any]) -> ProcessWorkers:
        """A pass owns its workers, so they end with one that is abandoned."""
        workers, self._idle = self._idle, None
        if workers is None or not workers.usable:
            workers = ProcessWorkers(job, self._num_workers, self._timeout)
        workers.begin_pass()
        return workers


def _end_pass(reference: "weakref.ref[DataLoader]", workers: PoolWorkers | ProcessWorkers) -> None:
    loader = reference()
    if loader is None:
        return
    if isinstance(workers, ProcessWorkers):
        loader._idle = workers
    if loader.auto_reload:
        loader.refresh()


class DataLoaderV1(DataLoader):
    """An older name of `DataLoader`."""
