"""Operators on more elements than a 32-bit index can count."""

import resource

import pytest
from mxnet import nd

SIZE = 2**31 + 8
TAIL = [1, 2, 3, 4, 5, 6, 7, 8]


@pytest.fixture(scope="module")
def large():
    """Zeros, and then TAIL."""
    array = nd.zeros(SIZE, dtype="int8")
    array[-8:] = nd.array(TAIL, dtype="int8")
    return array


@pytest.fixture(autouse=True)
def without_room_for_a_wider_copy():
    usual = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (4 * SIZE, usual[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, usual)


def listed(array):
    return array.asnumpy().ravel().tolist()


def test_slicing(large):
    assert listed(large[2**31 :]) == TAIL
    assert large[SIZE - 1].asscalar() == 8
    assert listed(nd.slice(large, SIZE - 3, SIZE)) == TAIL[-3:]
    assert listed(nd.slice_axis(large.reshape(-1, 8), 0, 2**28, None)) == TAIL
    assert listed(nd.take(large, nd.array([2**31 + 1], dtype="int64"))) == [2]
    assert listed(large[::-1][:8]) == TAIL[::-1]


def test_pad(large):
    widths = (0, 0, 0, 0, 0, 0, 1, 2)
    padded = nd.pad(large.reshape(1, 1, 1, -1), "constant", widths, constant_value=9).reshape(-1)
    assert padded.size == SIZE + 3
    assert listed(padded[:2]) + listed(padded[-10:]) == [9, 0, *TAIL, 9, 9]


def test_broadcast_axis(large):
    rows = nd.broadcast_axis(nd.array([TAIL], dtype="int8"), 0, SIZE // 8)
    assert rows.size == SIZE
    assert listed(rows[-1]) == TAIL
    del rows
    assert listed(nd.broadcast_axis(large.reshape(1, -1), 0, 2)[1][-8:]) == TAIL


def test_reductions(large):
    assert (large.sum().asscalar(), large.max().asscalar()) == (36, 8)
    assert listed(large.reshape(-1, 8).sum(axis=0)) == TAIL
    assert listed(large.reshape(8, -1).max(axis=1)) == [0] * 7 + [8]
    assert large.as_np_ndarray().argmax().item() == SIZE - 1
