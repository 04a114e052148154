"""DataLoader's worker processes, and arrays in shared memory."""

import multiprocessing
import os
import pickle
import random
import resource
import select
import signal
import subprocess
import sys
from functools import partial
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from mxnet.gluon.data import ArrayDataset, DataLoader, SimpleDataset, dataloader
from numpy.testing import assert_array_equal

SHARED = mx.Context("cpu_shared", 0)
WIDE = 20_000  # floats, which are too many to travel in a message


@pytest.fixture(params=["fork", "spawn", "forkserver"])
def each_start_method(request):
    before = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method(request.param, force=True)
    yield
    multiprocessing.set_start_method(before, force=True)


def loader_of(read, count=4, batch_size=1, **options):
    options.setdefault("num_workers", 2)
    return DataLoader(SimpleDataset(range(count)).transform(read), batch_size, **options)


def wide(value):
    return nd.full(WIDE, value)


def process_id(_):
    return os.getpid()


def held():
    """The number of this process's descriptors, shared mappings and children."""
    mappings = Path("/proc/self/maps").read_text().count("memfd:mxnet")
    return len(os.listdir("/proc/self/fd")), mappings, len(multiprocessing.active_children())


def count_reads(counter, marks, data, label):
    with counter.get_lock():
        counter.value += 1
    marks[int(label)] = 1
    return data, label


def test_batches_come_in_order_under_each_start_method(each_start_method):
    data = np.random.uniform(size=(7, WIDE)).astype("float32")
    counter, marks = multiprocessing.Value("i"), nd.zeros(7, SHARED)
    dataset = ArrayDataset(nd.array(data), np.arange(7))
    dataset.views = marks[:2], marks[2:]
    loader = DataLoader(dataset.transform(partial(count_reads, counter, marks)), 2, num_workers=2)
    for _ in range(2):
        rows, labels = zip(*loader, strict=True)
        assert_array_equal(nd.concat(*rows, dim=0).asnumpy(), data)
        assert_array_equal(nd.concat(*labels, dim=0).asnumpy(), np.arange(7), strict=True)
    assert (counter.value, marks.sum().asscalar()) == (14, 7)


def test_a_large_batch_is_mapped_and_keeps_no_descriptor():
    loader = loader_of(wide, count=30)
    list(loader)
    descriptors, mappings, children = held()
    batches = list(loader)
    assert held() == (descriptors, mappings + 30, children)
    batches[3] += 1
    assert (batches[3].context, batches[3].mean().asscalar()) == (mx.cpu(), 4)


def test_any_batch_that_can_be_pickled_arrives():
    def batchify(samples):
        arrays = [wide(value) for value in range(70)]
        return {"many": arrays, "numpy": np.array(samples), "empty": nd.empty((0, 2)), "text": b"a"}

    [batch] = DataLoader(range(100_000), 100_000, batchify_fn=batchify, num_workers=1)
    assert [array.max().asscalar() for array in batch["many"]] == list(range(70))
    assert_array_equal(batch["numpy"], np.arange(100_000))
    assert (batch["empty"].shape, batch["text"]) == ((0, 2), b"a")


def draw(_):
    return random.random(), np.random.uniform(), nd.random.uniform().asscalar()


def test_random_numbers_differ_and_follow_the_seed():
    def two_passes(workers):
        mx.random.seed(3)
        loader = loader_of(draw, num_workers=workers)
        return [field.asscalar() for _ in range(2) for batch in loader for field in batch]

    numbers = two_passes(2)
    assert len(set(numbers)) == 2 * 4 * 3
    assert numbers == two_passes(3)


@pytest.mark.parametrize("threads", [False, True])
def test_workers_take_the_shape_rules_but_do_not_record(threads):
    def modes(_):
        return mx.is_np_shape(), mx.autograd.is_recording()

    with mx.np_shape(), mx.autograd.record():
        [batch] = loader_of(modes, count=1, batchify_fn=list, thread_pool=threads)
    assert batch == [(True, False)]


class Peculiar(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def fail_early(value):
    if value == 0:
        raise KeyError("missing")
    if value == 1:
        raise Peculiar("this", "that")
    return (lambda: None) if value == 2 else value


def test_exceptions_come_with_their_traceback_and_the_pass_goes_on():
    batches = iter(loader_of(fail_early, batchify_fn=list))
    with pytest.raises(KeyError, match=r"(?s)missing.*in fail_early"):
        next(batches)
    with pytest.raises(RuntimeError, match="Peculiar: this and that"):
        next(batches)
    with pytest.raises((AttributeError, pickle.PicklingError), match="lambda"):
        next(batches)
    assert list(batches) == [[3]]


def die_once(mark, value):
    if value == 3 and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return value


def test_a_worker_that_dies_raises_and_is_replaced(each_start_method, tmp_path):
    loader = loader_of(partial(die_once, tmp_path / "died"), num_workers=1)
    with pytest.raises(RuntimeError, match="ended by signal 9"):
        list(loader)
    assert not multiprocessing.active_children()
    assert [batch.asscalar() for batch in loader] == [0, 1, 2, 3]


def test_a_stuck_worker_times_out_and_is_ended():
    batches = iter(loader_of(lambda _: signal.pause(), timeout=0.05))
    with pytest.raises(multiprocessing.TimeoutError, match="timeout"):
        next(batches)
    del batches
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("limit", [resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE])
def test_shared_memory_that_runs_out_raises(limit):
    def starve(value):
        resource.setrlimit(limit, (3, 3))
        return wide(value)

    with pytest.raises(mx.MXNetError, match="cannot take 80000 bytes of shared memory"):
        list(loader_of(starve))


def test_more_shared_memory_than_there_is():
    with pytest.raises(mx.MXNetError, match="more than the machine has"):
        nd.empty(2**50, SHARED)


def test_an_abandoned_pass_leaves_nothing():
    loader = loader_of(wide, count=50)
    before = held()
    for _ in range(3):
        assert next(iter(loader))[0, 0] == 0
    assert held() == before


def test_workers_serve_each_pass_and_end_with_their_loader():
    loader = loader_of(process_id)
    first, second = ([batch.asscalar() for batch in loader] for _ in range(2))
    assert first == second and len(set(first)) == 2 and os.getpid() not in first
    assert len(list(zip(loader, loader, strict=True))) == 4
    assert len(list(pickle.loads(pickle.dumps(loader)))) == 4
    del loader
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("prefetch", [0, 3])
def test_prefetch_bounds_what_is_asked_for(prefetch):
    sampler = iter([[0]] * 10)
    batches = iter(DataLoader([1], batch_sampler=sampler, num_workers=1, prefetch=prefetch))
    next(batches)
    assert len(list(sampler)) == 10 - 1 - prefetch


def test_auto_reload_starts_each_pass_early():
    reads = multiprocessing.Semaphore(0)
    loader = loader_of(lambda value: reads.release() or value, count=1, auto_reload=True)
    for _ in range(2):
        assert reads.acquire(timeout=100)
        assert len(list(loader)) == 1
    loader.clean()
    assert not multiprocessing.active_children()


KILLED_LOADER = """
import os, signal
from mxnet.gluon.data import DataLoader, SimpleDataset
stuck = SimpleDataset([0, 1]).transform(lambda _: signal.pause())
batches = iter(DataLoader(stuck, 1, num_workers=2))
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_workers_end_when_their_loader_is_killed():
    with subprocess.Popen([sys.executable, "-c", KILLED_LOADER], stdout=subprocess.PIPE) as loader:
        assert loader.wait() == -signal.SIGKILL
        assert select.select([loader.stdout], [], [], 100)[0]  # once no worker holds the pipe
        assert loader.stdout.read() == b""


UNGUARDED = """
import multiprocessing, numpy, mxnet
multiprocessing.set_start_method("spawn", force=True)
list(mxnet.gluon.data.DataLoader(numpy.ones(10**6), 10, num_workers=1))
"""


def test_a_worker_that_cannot_start_raises(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert "ended with status 1" in done.stderr


def pickled_batch(indices, batchify_fn, dataset):
    return bytes(ForkingPickler.dumps(batchify_fn(indices)))


def test_a_programs_own_pool():
    with multiprocessing.Pool(1) as pool:
        batchify, sampler = dataloader.default_mp_batchify_fn, [[1, 2], [3]]
        batches = dataloader._MultiWorkerIter(pool, batchify, sampler, worker_fn=pickled_batch)
        assert [batch.asnumpy().tolist() for batch in batches] == sampler


def test_the_loops_of_the_first_loader():
    tasks, answers, batches = dataloader.Queue(), dataloader.SimpleQueue(), {}
    for task in (7, [0, 2]), (None, None):
        tasks.put(task)
    dataloader.worker_loop_v1([4, 5, 6], tasks, answers, dataloader.default_mp_batchify_fn)
    answers.put((None, None))
    dataloader.fetcher_loop_v1(answers, batches)
    assert (batches[7].asnumpy().tolist(), batches[7].context) == ([4, 6], mx.cpu())


def test_a_connection_shares_a_view():
    first, second = map(dataloader.ConnectionWrapper, multiprocessing.Pipe())
    array = nd.zeros(4, SHARED)
    first.send(array[2:])
    second.recv()[:] = 1
    assert array.asnumpy().tolist() == [0, 0, 1, 1]


def test_only_views_of_a_shared_array_are_shared():
    array, dense = nd.ones((2, 3), SHARED), mx.gluon.nn.Dense(1)
    dense.initialize()
    dense.hybridize()
    assert array[1].context == array.reshape(6).context == SHARED
    assert (array + 1).context == nd.zeros_like(array).context == dense(array).context == mx.cpu()
    nd.NDArray(nd.ndarray._new_from_shared_mem(*array._to_shared_mem()))[:] = 2
    assert array.sum().asscalar() == 12
