"""Long runs whose memory must stop growing."""

import mmap
from pathlib import Path

import mxnet as mx
import pytest
from mxnet import nd

MB = 2**20


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def growth(step, warm_up, total):
    for index in range(total):
        if index == warm_up:
            before = resident()
        step(index)
    return resident() - before


def test_updates_that_nothing_waits_for():
    w = nd.zeros(16)

    def step(_):
        w[:] = w + 1

    assert growth(step, 100_000, 5_000_000) < MB
    assert w[0].asscalar() == 5_000_000


# The two dtypes take our own kernels and oneDNN's, with its cache of primitives.
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_convolutions_of_ever_new_shapes(dtype):
    weight = nd.ones((8, 8, 3, 3), dtype=dtype)

    def step(index):
        height, width = divmod(index * 3571 % 10_000, 100)  # each shape once, in mixed order
        data = nd.ones((1, 8, 3 + height, 3 + width), dtype=dtype)
        result = nd.Convolution(data, weight, kernel=(3, 3), num_filter=8, no_bias=True)
        assert result[0, 0, 0, 0].asscalar() == 72

    assert growth(step, 4_000, 10_000) < 8 * MB


def test_empty_cache_gives_pooled_memory_back():
    mx.cpu().empty_cache()
    before = resident()
    nd.ones(64 * MB, dtype="int8").wait_to_read()
    assert resident() > before + 60 * MB
    mx.cpu().empty_cache()
    assert resident() < before + 4 * MB
