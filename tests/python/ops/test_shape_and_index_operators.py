"""The shape and index families against NumPy: exact integers, large inputs, and bad arguments."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd
from numpy.testing import assert_array_equal

INTERNAL = nd._internal
WIDTHS = ((0, 0), (1, 2), (3, 0))
FLAT_WIDTHS = sum(WIDTHS, ())
PICKS = np.array([[0, 2, 1, 1], [2, 2, 0, 1]])


def ints(values):
    return nd.array(values, dtype="int64")


# Each takes an array of shape (2, 3, 4).
MOVES = {
    "transpose": (lambda x: x.transpose((1, -1, 0)), lambda x: x.transpose(1, 2, 0)),
    "swapaxes": (lambda x: x.swapaxes(0, 2), lambda x: x.swapaxes(0, 2)),
    "slice": (lambda x: x.slice((1, 9), (None, 0), (1, -1)), lambda x: x[1:, 9:0:-1]),
    "slice_axis": (lambda x: x.slice_axis(-1, -3, None), lambda x: x[..., -3:]),
    "flip": (lambda x: x.flip((0, -1)), lambda x: x[::-1, :, ::-1]),
    "concat": (lambda x: nd.concat(x, x[:, :1]), lambda x: np.concatenate([x, x[:, :1]], 1)),
    "stack": (lambda x: nd.stack(x[1], x[0], axis=2), lambda x: np.stack([x[1], x[0]], 2)),
    "split": (lambda x: x.split(3, squeeze_axis=True)[2], lambda x: x[:, 2]),
    "repeat": (lambda x: x.repeat(2, 1), lambda x: x.repeat(2, 1)),
    "tile": (lambda x: x.tile((2, 1, 3, 2)), lambda x: np.tile(x, (2, 1, 3, 2))),
    "pad": (lambda x: x.pad("constant", FLAT_WIDTHS), lambda x: np.pad(x, WIDTHS)),
    "edge": (lambda x: x.pad("edge", FLAT_WIDTHS), lambda x: np.pad(x, WIDTHS, "edge")),
    "reflect": (lambda x: x.pad("reflect", FLAT_WIDTHS), lambda x: np.pad(x, WIDTHS, "reflect")),
    "diagonal": (lambda x: x.diag(-1, 2, 1), lambda x: x.diagonal(-1, 2, 1)),
    "diag": (lambda x: x[0, 0].diag(2), lambda x: np.diag(x[0, 0], 2)),
    "take": (lambda x: x.take(ints([-1, 7]), 1, "wrap"), lambda x: x.take([-1, 7], 1, mode="wrap")),
    "pick": (
        lambda x: x.pick(ints(PICKS), 1, keepdims=True),
        lambda x: np.take_along_axis(x, PICKS[:, None], 1),
    ),
    "gather_nd": (lambda x: nd.gather_nd(x, ints([[1, 0], [-1, 1]])), lambda x: x[[1, 0], [-1, 1]]),
    "boolean_mask": (lambda x: nd.contrib.boolean_mask(x, ints([2, 0, 1]), 1), lambda x: x[:, ::2]),
    "where": (
        lambda x: nd.where(nd.array([0.25, 0]), x, x.flip(2)),
        lambda x: np.stack([x[0], x[1, :, ::-1]]),
    ),
}


@pytest.mark.parametrize("dtype", ["int64", "float32", "float16", "int8", "bool"])
@pytest.mark.parametrize("name", MOVES)
def test_elements_are_moved_exactly(name, dtype):
    ours, reference = MOVES[name]
    values = np.random.randint(0, 2 if dtype == "bool" else 100, (2, 3, 4))
    values = (values + (2**62 if dtype == "int64" else 0)).astype(dtype)
    assert_array_equal(
        ours(nd.array(values, dtype=dtype)).asnumpy(), reference(values), strict=True
    )


@pytest.mark.parametrize("shape", [(1, 50, 700), (300, 50, 1), (7, 50, 33)])
def test_large_takes_add_the_gradients_of_repeated_indices(shape):
    values, index = np.random.randint(0, 99, shape), np.random.randint(0, 50, 400)
    data = nd.array(values)
    data.attach_grad()
    with autograd.record():
        taken = data.take(ints(index), axis=1)
    taken.backward(taken)
    assert_array_equal(taken.asnumpy(), values[:, index])
    assert_array_equal(data.grad.asnumpy(), values * np.bincount(index, minlength=50)[:, None])


def test_the_last_of_repeated_indices_is_scattered():
    values, index = np.random.randint(0, 99, (400, 300)), np.random.randint(0, 50, 400)
    expected = np.zeros((50, 300))
    for row, at in zip(values, index, strict=True):
        expected[at] = row
    scattered = nd.scatter_nd(nd.array(values), ints([index]), (50, 300))
    assert_array_equal(scattered.asnumpy(), expected)


def test_many_pieces_join_again():
    data = nd.arange(600).reshape(2, 300)
    data.attach_grad()
    with autograd.record():
        joined = nd.concat(*data.split(300)[:0:-1])
    joined.backward(joined)
    assert_array_equal(joined.asnumpy(), data.asnumpy()[:, :0:-1])
    assert_array_equal(data.grad.asnumpy(), data.asnumpy() * (np.arange(300) > 0))


def test_extreme_indices_stay_inside():
    index = nd.array([-np.inf, -1e30, np.nan, 1e30, np.inf])
    assert nd.take(nd.array([1, 2, 3]), index).asnumpy().tolist() == [1, 1, 1, 3, 3]
    assert set(nd.take(nd.array([1, 2, 3]), index, mode="wrap").asnumpy()) <= {1, 2, 3}
    assert not nd.one_hot(index, 3).asnumpy().any()


def test_large_integers_stay_exact():
    big = 2**53 + 1
    clipped = nd.clip(ints([big, big + 2, big + 8]), big + 2, np.inf)
    assert clipped.asnumpy().tolist() == [big + 2, big + 2, big + 8]
    assert nd.one_hot(ints([0]), 2, big, dtype="int64").asnumpy().tolist() == [[big, 0]]
    coordinates = nd.unravel_index(ints([big]), (2**30, 2**30))
    assert coordinates.asnumpy().tolist() == [[2**23], [1]]
    assert nd.ravel_multi_index(coordinates, (2**30, 2**30)).asscalar() == big


@pytest.mark.parametrize(
    "call",
    [
        lambda x: nd.take(x, ints([2]), mode="raise"),
        lambda x: nd.take(x, ints([-1]), mode="raise"),
        lambda x: nd.gather_nd(x, ints([[0], [3]])),
        lambda x: nd.scatter_nd(x, ints([[0, -5]]), (4, 3)),
        lambda x: nd.contrib.index_copy(x, ints([0, 2]), x),
        lambda x: nd.fill_element_0index(x, nd.ones(2), ints([0, 3])),
    ],
)
def test_an_index_out_of_range_is_raised_at_the_next_read(call):
    result = call(nd.ones((2, 3))) + 1
    with pytest.raises(IndexError, match="is outside"):
        result.asnumpy()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: nd.take(x[:0], ints([0])), "size 0"),
        (lambda x: nd.take(x, x, axis=2), "axis 2"),
        (lambda x: nd.pick(x, ints([0])), r"index has shape \(1,\)"),
        (lambda x: nd.gather_nd(x, ints([[0], [0], [0]])), r"\(3, 1\)"),
        (lambda x: nd.scatter_nd(x, ints([[0]]), (2, 3)), r"select \(1, 3\)"),
        (lambda x: nd.where(x[0], x, x), "condition"),
        (lambda x: nd.contrib.boolean_mask(x, ints([1])), "index"),
        (lambda x: nd.contrib.arange_like(x, repeat=0), "repeat"),
        (lambda x: nd.concat(x, x.T), r"\(2, 3\) and \(3, 2\)"),
        (lambda x: nd.concat(x, x[0]), r"\(2, 3\) and \(3,\)"),
        (lambda x: nd.stack(x, x[:1]), r"\(2, 3\) and \(1, 3\)"),
        (lambda x: x.split(2), "num_outputs=2"),
        (lambda x: x.split(2**40), "outputs"),
        (lambda x: x.split_v2((2, 1), 1), "2 comes before 1"),
        (lambda x: x.transpose((0, 0)), r"axes \(0, 0\)"),
        (lambda x: x.squeeze(0), "size 1"),
        (lambda x: x.slice((0,), (1,), (0,)), "step"),
        (lambda x: x.slice((0, 0, 0), (1, 1, 1)), "more axes"),
        (lambda x: x.slice_axis(1, 1, 4), "end 4"),
        (lambda x: x.slice_like(x.T), r"cut to \(3, 2\)"),
        (lambda x: x.pad("reflect", (2, 0, 0, 0)), "too short"),
        (lambda x: x.pad("edge", (1, 1)), "pad_width"),
        (lambda x: x.tile((2**62, 1)), "out of range"),
        (lambda x: x.diag(3), "k=3"),
        (lambda x: x.depth_to_space(2), "4 axes"),
        (lambda x: x.broadcast_axes(0, 5), "does not broadcast"),
        (lambda x: INTERNAL._arange(3, infer_range=True), "infer_range"),
        (lambda x: INTERNAL._join(x, x, axis=2), "position 2"),
        (lambda x: INTERNAL._cut(x, 1, (2, 2)), "add up to 4"),
        (lambda x: INTERNAL._gather(x, x), "does not fit"),
        (lambda x: INTERNAL._scatter_add(x[None], ints([[[0]]]), size=4), "cannot place"),
        (lambda x: INTERNAL._scatter_put(x[None], ints([[[0]]]), x[None]), "cannot place"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(mx.MXNetError, match=words):
        call(nd.ones((2, 3)))


def test_classic_operators_keep_their_habits_under_numpy_shapes():
    with mx.np_shape():
        row, one = nd.array([1, 2]), nd.array([1])
        results = [nd.dot(row, row), nd.pick(row, one), nd.squeeze(one), nd.sample_multinomial(one)]
        assert [result.shape for result in results] == [(1,)] * 4
        assert nd.broadcast_to(row.reshape(1, 2), shape=(3, 0)).shape == (3, 2)
