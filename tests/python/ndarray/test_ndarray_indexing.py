"""Reading and writing with [], against NumPy."""

import itertools
import math

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd
from numpy.testing import assert_array_equal

SHAPE = (3, 4, 2, 5)
ITEMS = [1, -1, slice(None), slice(1, 9), slice(None, None, -2), None, [1, 0, -1], [[0], [1]]]
KEYS = [
    *(key for count in (1, 2, 3) for key in itertools.product(ITEMS, repeat=count)),
    *itertools.product([0, slice(None), slice(1, None), [1, 0]], repeat=4),
    *((..., item) for item in ITEMS),
    *((item, ..., [1]) for item in ITEMS),
    *[2, np.int64(-3), slice(1, 3), slice(2, 1), slice(-9, 9, 2), ..., None, (), [], [2, 2]],
    *[range(2), (0, (1, 2)), np.array(1), (slice(None), slice(4, None)), (0, 1, 1, 2, None)],
    *[[True, False, True], (slice(None), np.arange(8).reshape(4, 2) % 3 == 0)],
]


def counting(shape=SHAPE, dtype="float32"):
    return np.arange(math.prod(shape)).reshape(shape).astype(dtype)


def test_reading():
    values = counting()
    data = nd.array(values)
    for key in KEYS:
        assert_array_equal(data[key].asnumpy(), np.atleast_1d(values[key]), str(key), strict=True)


def test_gradients_of_reading():
    data = nd.array(counting())
    data.attach_grad()
    for key in KEYS:
        with autograd.record():
            part = data[key]
        head = counting(part.shape) + 1
        part.backward(nd.array(head))
        expected = np.zeros(SHAPE)
        np.add.at(expected, key, head.reshape(expected[key].shape))
        assert_array_equal(data.grad.asnumpy(), expected, str(key))


@pytest.mark.parametrize("convert", [nd.array, np.asarray, np.ndarray.tolist])
def test_writing_arrays(convert):
    for key in KEYS:
        expected = counting()
        data = nd.array(expected)
        if expected[key].size:
            expected[key] = value = -counting(expected[key].shape)
            data[key] = convert(np.asarray(value))
            assert_array_equal(data.asnumpy(), expected, str(key))


def test_writing_broadcasts():
    for key in KEYS:
        for value in (-7, -1 - counting(counting()[key].shape[-1:])):
            expected = counting()
            data = nd.array(expected)
            data[key] = expected[key] = value
            assert_array_equal(data.asnumpy(), expected, str(key))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "uint8", "int32", "int64"])
def test_index_arrays_of_any_dtype(dtype):
    data, index = nd.array(counting((3, 4))), nd.array([2, 0], dtype=dtype)
    assert_array_equal(data[index, index].asnumpy(), [10, 0])
    data[1, index] = nd.array([7, 8], dtype=dtype)
    assert_array_equal(data[1].asnumpy(), [8, 5, 7, 7])


def test_a_mask_selects_and_a_comparison_indexes():
    data = nd.array([5, 6, 7])
    assert_array_equal(data[(data > 5).astype(bool)].asnumpy(), [6, 7])
    assert_array_equal(data[data > 5].asnumpy(), [5, 6, 6])


@pytest.mark.parametrize(
    ("key", "shared"),
    [
        *((key, True) for key in [1, slice(1, 3), (1, slice(1, 3)), (None, 2, 1), ..., (0, 0, 0)]),
        *((key, False) for key in [slice(None, None, 2), (slice(None), 1), [1], (0, ..., 1)]),
    ],
)
def test_consecutive_parts_are_views(key, shared):
    expected = counting()
    data = nd.array(expected)
    data[key][:] = -1
    if shared:
        expected[key] = -1
    assert_array_equal(data.asnumpy(), expected)


@pytest.mark.parametrize("key", [0, slice(None), (slice(None), 1), ([0, 2], 1)])
def test_writing_is_seen_through_earlier_views(key):
    data = nd.zeros((3, 2))
    flat = data.reshape(-1)
    data[key] = 1
    assert_array_equal(flat.asnumpy(), data.asnumpy().ravel())
    assert flat.asnumpy().any()


def test_writing_from_an_overlapping_part():
    for key, source in [
        (slice(1, 4), slice(3)),
        (slice(None, None, -1), ...),
        ([3, 2], slice(2, 4)),
    ]:
        expected = counting((4, 2))
        data = nd.array(expected)
        data[key], expected[key] = data[source], expected[source].copy()
        assert_array_equal(data.asnumpy(), expected)


def test_large_integers_are_written_exactly():
    data, big = nd.zeros(4, dtype="int64"), 2**53 + 1
    data[:] = big
    data[1] = big + 2
    data[[2]] = big + 4
    data[3:] = [big + 6]
    assert data.asnumpy().tolist() == [big, big + 2, big + 4, big + 6]


def test_a_single_element_has_no_axes_under_numpy_rules():
    with mx.util.np_shape():
        element = nd.array(counting((2, 2)))[1, 1]
        assert element.shape == nd.ones(2)[0].shape == element[()].shape == ()
        element[...] = 9
        assert element[None].asnumpy().tolist() == [9]


@pytest.mark.parametrize("key", [1, (1, slice(None)), [1]])
def test_gradients_reach_a_written_value(key):
    value, target = nd.array([1, 2]), nd.zeros((3, 2))
    value.attach_grad()
    with autograd.record():
        target[key] = value * 2
    target.backward(nd.array(counting((3, 2))))
    assert_array_equal(value.grad.asnumpy(), [4, 6])


@pytest.mark.parametrize("key", [0, slice(None), [0]])
def test_a_recorded_array_cannot_be_written(key):
    data = nd.ones(2)
    data.attach_grad()
    with autograd.record(), pytest.raises(mx.MXNetError, match="in place"):
        (data * 2)[key] = 0


@pytest.mark.parametrize(
    ("key", "error", "words"),
    [
        (3, IndexError, "index 3 is outside axis 0"),
        ((0, -3), IndexError, "index -3 is outside axis 1"),
        (([0], [2]), IndexError, "index 2 is outside axis 1"),
        ([1e30], IndexError, "outside axis 0"),
        ((0, 0, 0), IndexError, "3 indices"),
        ((..., ...), IndexError, "one ellipsis"),
        (([0, 1], [0, 1, 1]), IndexError, "do not broadcast"),
        ([True, False], IndexError, "mask of shape"),
        (slice(0, 2, 0), ValueError, "step"),
        (1.5, ValueError, "cannot be indexed"),
        (["a"], ValueError, "cannot be indexed"),
    ],
)
def test_a_bad_key_raises_and_changes_nothing(key, error, words):
    data = nd.array(counting((3, 2)))
    with pytest.raises(error, match=words):
        data[key].asnumpy()
    with pytest.raises(error, match=words):
        data[key] = 9
    assert_array_equal(data.asnumpy(), counting((3, 2)))


@pytest.mark.parametrize("key", [0, slice(None), [0, 1]])
def test_a_bad_value_raises(key):
    with pytest.raises(ValueError, match=r"shape \(3,\) does not broadcast"):
        nd.zeros((3, 2))[key] = nd.ones(3)
    with pytest.raises(TypeError, match="str"):
        nd.zeros((3, 2))[key] = "text"


def test_slice_assign():
    data = nd.zeros((2, 4))
    assert data.slice_assign_scalar(7, (0, 1), (1, 3), ()) is data
    assert data.slice_assign(nd.array([[1, 2]]), (1, None), (2, None), (1, -2)) is data
    assert_array_equal(data.asnumpy(), [[0, 7, 7, 0], [0, 2, 0, 1]])
