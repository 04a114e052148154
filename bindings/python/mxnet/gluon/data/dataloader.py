"""DataLoader: batches from a dataset, made on demand or ahead of time by threads."""

import multiprocessing
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Any, Self

from ...context import Context, cpu_pinned
from ...ndarray import NDArray
from .batching import default_batchify_fn, gather
from .sampler import BatchSampler, RandomSampler, SequentialSampler

# Workers are threads, so their batches need no shared memory.
default_mp_batchify_fn = default_batchify_fn


def _as_in_context(data: Any, ctx: Context) -> Any:
    """Move the arrays in nested lists and tuples to `ctx`."""
    if isinstance(data, NDArray):
        return data.as_in_context(ctx)
    if isinstance(data, list | tuple):
        return [_as_in_context(item, ctx) for item in data]
    return data


def _make_batch(indices: Sequence[Any], batchify_fn: Callable[..., Any], dataset: Any) -> Any:
    try:
        if batchify_fn is default_batchify_fn:
            return gather(dataset, indices)
        return batchify_fn([dataset[index] for index in indices])
    except StopIteration as error:
        # Passed on as it is, it would end the epoch early and unnoticed.
        raise RuntimeError("The dataset or batchify_fn raised StopIteration") from error


class _MultiWorkerIter:
    """Yields `worker_fn(indices, batchify_fn, dataset)` in order, `prefetch` batches ahead."""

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
        self._worker_pool = worker_pool
        self._worker_fn = worker_fn
        self._batchify_fn = batchify_fn
        self._batch_sampler = batch_sampler
        self._dataset = dataset
        self._data_loader = data_loader  # keeps alive a loader that owns the pool
        self._pinned = cpu_pinned(pin_device_id) if pin_memory else None
        self._timeout = timeout
        self._unsent = iter(batch_sampler)
        self._pending: deque[AsyncResult[Any]] = deque()
        self._submit(prefetch)

    def _submit(self, count: int) -> None:
        for indices in islice(self._unsent, count):
            arguments = (indices, self._batchify_fn, self._dataset)
            self._pending.append(self._worker_pool.apply_async(self._worker_fn, arguments))

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        self._submit(1)
        if not self._pending:
            raise StopIteration
        self._pending[0].wait(self._timeout)
        if not self._pending[0].ready():
            raise multiprocessing.TimeoutError(
                f"No batch was ready within the DataLoader's timeout of {self._timeout} seconds"
            )
        batch = self._pending.popleft().get()
        return batch if self._pinned is None else _as_in_context(batch, self._pinned)

    next = __next__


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
        num_workers: Threads that prepare batches ahead. They share the dataset, which must allow
            concurrent reads. The order of batches does not depend on them.
        pin_memory: Put batches in pinned memory, which copies faster to a GPU.
        pin_device_id: The GPU to pin for.
        prefetch: How many batches to prepare ahead. Twice `num_workers` by default.
        thread_pool: A hint. Workers are always threads.
        timeout: Seconds to wait for a worker before raising `multiprocessing.TimeoutError`.
        auto_reload: A hint. Each pass always starts its own workers.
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
        self._batchify_fn = default_batchify_fn if batchify_fn is None else batchify_fn
        self._num_workers = max(num_workers, 0)
        self._prefetch = max(2 * num_workers if prefetch is None else int(prefetch), 0)
        self._pin_memory = pin_memory
        self._pin_device_id = pin_device_id
        self._timeout = timeout

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        return self._with_workers() if self._num_workers else self._on_this_thread()

    def _on_this_thread(self) -> Iterator[Any]:
        for indices in self._batch_sampler:
            batch = _make_batch(indices, self._batchify_fn, self._dataset)
            if self._pin_memory:
                batch = _as_in_context(batch, cpu_pinned(self._pin_device_id))
            yield batch

    def _with_workers(self) -> Iterator[Any]:
        # Unlike concurrent.futures, this pool lets the process exit while a worker is stuck.
        pool = ThreadPool(self._num_workers)
        batches = _MultiWorkerIter(
            pool,
            self._batchify_fn,
            self._batch_sampler,
            self._pin_memory,
            self._pin_device_id,
            prefetch=self._prefetch,
            dataset=self._dataset,
            timeout=self._timeout,
        )
        weakref.finalize(batches, pool.terminate)
        return batches
