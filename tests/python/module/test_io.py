"""Iterators over arrays, and over other iterators."""

import mxnet as mx
import numpy as np
import pytest


def epoch(iterator):
    """Each batch's first input and its pad. The iterator is reset afterwards."""
    seen = [(batch.data[0].asnumpy().tolist(), batch.pad) for batch in iterator]
    iterator.reset()
    return seen


def counting(count, size, **options):
    return mx.io.NDArrayIter(np.arange(count), batch_size=size, **options)


@pytest.mark.parametrize(
    ("ending", "first", "second"),
    [
        ("pad", [([0, 1, 2], 0), ([3, 4, 0], 1)], [([0, 1, 2], 0), ([3, 4, 0], 1)]),
        ("discard", [([0, 1, 2], 0)], [([0, 1, 2], 0)]),
        ("roll_over", [([0, 1, 2], 0)], [([3, 4, 0], 2), ([1, 2, 3], 0)]),
    ],
)
def test_samples_that_do_not_fill_a_batch(ending, first, second):
    iterator = counting(5, 3, last_batch_handle=ending)
    assert [epoch(iterator), epoch(iterator)] == [first, second]
    iterator.hard_reset()
    assert epoch(iterator) == first


def test_a_batch_larger_than_the_data_repeats_it():
    assert epoch(counting(2, 5)) == [([0, 1, 0, 1, 0], 3)]


def test_shuffling_keeps_labels_with_their_data():
    iterator = mx.io.NDArrayIter(np.arange(20), -np.arange(20), 20, shuffle=True)
    orders = []
    for _ in range(2):
        batch = next(iterator)
        orders.append(batch.data[0].asnumpy().tolist())
        assert (-batch.label[0]).asnumpy().tolist() == orders[-1]
        iterator.reset()
    assert orders[0] != orders[1]
    assert sorted(orders[0]) == sorted(orders[1]) == list(range(20))


def test_names_dtypes_and_layouts():
    large = mx.nd.array(np.full((3, 4), 2**53 + 1), dtype="int64")
    iterator = mx.io.NDArrayIter([np.zeros((3, 4, 5)), large], {"y": large}, 2, layout="TNC")
    assert iterator.provide_data == [("_0_data", (3, 2, 5)), ("_1_data", (3, 2))]
    assert [desc.dtype for desc in iterator.provide_data] == [np.float32, np.int64]
    assert iterator.provide_label == [("y", (3, 2))]
    assert next(iterator).label[0].asnumpy().tolist() == [[2**53 + 1] * 2] * 3


def test_changing_a_batch_leaves_the_data():
    iterator = mx.io.NDArrayIter(mx.nd.ones(2), batch_size=2)
    next(iterator).data[0][:] = 0
    iterator.reset()
    assert epoch(iterator) == [([1, 1], 0)]


def test_a_source_on_disk_is_read_by_slices():
    class Stored:
        shape, dtype = (5,), np.float32

        def __getitem__(self, span):
            assert isinstance(span, slice)
            return np.arange(5)[span]

    assert epoch(mx.io.NDArrayIter(Stored(), batch_size=3)) == epoch(counting(5, 3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": np.zeros(3)}, "number of samples"),
        ({"batch_size": 0}, "batch_size"),
        ({"last_batch_handle": "keep"}, "last_batch_handle"),
        ({"layout": "TN"}, "no N"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        mx.io.NDArrayIter(np.zeros(4), **options)


def test_labels_beyond_the_data_are_left_with_a_warning():
    with pytest.warns(UserWarning, match="the first 2 of each"):
        batches = mx.io.NDArrayIter(np.zeros(2), np.arange(5), batch_size=2)
    assert [batch.label[0].asnumpy().tolist() for batch in batches] == [[0, 1]]


@pytest.mark.parametrize(("restart", "second"), [(True, [0, 1, 0]), (False, [1, 0, 1])])
def test_resizing(restart, second):
    iterator = mx.io.ResizeIter(counting(2, 1), 3, reset_internal=restart)
    assert [[data[0] for data, _ in epoch(iterator)] for _ in range(2)] == [[0, 1, 0], second]


def test_resizing_nothing_is_refused():
    with pytest.raises(ValueError, match="no batch"):
        next(mx.io.ResizeIter(counting(1, 2, last_batch_handle="discard"), 3))


def test_prefetching_joins_and_renames():
    renames = [{"data": "left"}, {"data": "right"}]
    iterator = mx.io.PrefetchingIter([counting(5, 3), counting(5, 3)], renames)
    assert iterator.provide_data == [("left", (3,)), ("right", (3,))]
    assert len(next(iterator).data) == 2
    iterator.reset()
    assert epoch(iterator) == epoch(iterator) == epoch(counting(5, 3))


def test_prefetching_passes_errors_on():
    class Broken(mx.io.NDArrayIter):
        def next(self):
            raise OSError("the disk is gone")

    with pytest.raises(OSError, match="disk"):
        next(mx.io.PrefetchingIter(Broken(np.zeros(2))))
    with pytest.raises(AssertionError, match="number of batches"):
        list(mx.io.PrefetchingIter([counting(2, 1), counting(3, 1)]))
