"""The functions that reshape, join, cut, edit and select, against NumPy on random arguments."""

import mxnet as mx
import numpy as onp
import pytest
from rearranging_checks import assert_like_numpy, check_draws, eagerly


def with_array(rest, least=0, most=4):
    def arguments(draw):
        array = draw.array(least=least, most=most)
        return array, *rest(draw, array)

    return arguments


def new_shape(draw, array):
    sizes = [int(size) for size in draw.rng.permutation([*array.shape, 1])]
    sizes[0] = draw.one_of(sizes[0], -1, -1, 5)
    return tuple(sizes), draw.one_of("C", "F")


def moves(draw, array):
    count = draw.int(0, array.ndim)
    return draw.axes(array.ndim, count), draw.axes(array.ndim, count)


def shifts(draw, array):
    count = draw.int(1, 3)
    axes = tuple(draw.axis(array.ndim) for _ in range(count))
    return draw.one_of(draw.int(-9, 9), draw.ints(-9, 9, count)), draw.one_of(None, axes, axes[0])


def some_axis(draw, array):
    return draw.one_of(None, *[draw.axis(array.ndim)] * 2)


def diagonal(draw, array):
    return draw.int(-4, 4), *draw.axes(array.ndim, 2)


def joinable(axis_of, least=0):
    """Arrays that differ in size along one axis."""

    def arguments(draw):
        shape = list(draw.shape(least))
        arrays, axis = [], axis_of(draw, len(shape))
        for _ in range(draw.int(1, 3)):
            if axis is not None and -len(shape) <= axis < len(shape):
                shape[axis] = draw.int(0, 3)
            arrays.append(draw.array(tuple(shape)))
        return arrays, axis

    return arguments


def stackable(axis_of):
    return lambda draw: joinable(lambda _, ndim: axis_of(ndim))(draw)[:1]


def cuts(draw, array):
    return (draw.one_of(draw.int(1, 2), draw.ints(-5, 5, draw.int(0, 3))),)


def padding(draw, array):
    pairs = tuple(draw.ints(0, 7, 2) for _ in array.shape)
    modes = "constant", "edge", "wrap", "reflect", "symmetric", "maximum", "minimum"
    return draw.one_of(pairs, pairs, pairs[0], pairs[0][0]), draw.one_of(*modes)


def length_along(array, axis):
    return array.size if axis is None else array.shape[axis % array.ndim]


def insertion(draw, array):
    axis = some_axis(draw, array)
    size = length_along(array, axis)
    several = onp.array(draw.ints(-size, size, draw.int(1, 3)))
    places = draw.one_of(draw.int(-size - 1, size), draw.slice(), several, onp.array(several[0]))
    return places, draw.one_of(1, draw.array(()), draw.array((draw.int(1, 3),))), axis


def deletion(draw, array):
    axis = some_axis(draw, array)
    size = length_along(array, axis)
    several = onp.array(draw.ints(0, size - 1, 3) if size else (), "int64")
    mask = draw.rng.random(size) < 0.5
    return draw.one_of(draw.int(-size - 1, size), draw.slice(), several, mask), axis


def taking(draw):
    array = draw.array(draw.ints(2, 4, draw.int(1, 3)))
    index = draw.rng.integers(-3, 3, draw.ints(1, 3, draw.int(0, 2)))
    return array, onp.asarray(index), some_axis(draw, array)


def several_arrays(draw):
    return [draw.array() for _ in range(draw.int(1, 3))]


def broadcastable(draw):
    shape = draw.shape()
    tails = [shape[draw.int(0, len(shape)) :] for _ in range(3)]
    return [draw.array(tuple(draw.one_of(size, 1) for size in tail)) for tail in tails], shape


def broadcasting(draw):
    arrays, shape = broadcastable(draw)
    return arrays[0], draw.one_of(shape, shape, shape[1:])


def alone(draw, array):
    return ()


def which_diagonal(draw, array):
    return (draw.int(-4, 4),)


ARGUMENTS = {
    "reshape": with_array(new_shape),
    "ravel": with_array(lambda d, a: [d.one_of("C", "F")]),
    "resize": with_array(lambda d, a: [d.shape()]),
    "transpose": with_array(lambda d, a: [d.one_of(None, d.axes(a.ndim, a.ndim), d.axes(a.ndim))]),
    "swapaxes": with_array(lambda d, a: [d.axis(a.ndim), d.axis(a.ndim)]),
    "moveaxis": with_array(moves),
    "squeeze": with_array(lambda d, a: [d.one_of(None, d.axes(a.ndim))]),
    "expand_dims": with_array(lambda d, a: [d.one_of(d.axis(a.ndim + 1), d.axes(a.ndim + 2, 2))]),
    "atleast_1d": several_arrays,
    "atleast_2d": several_arrays,
    "atleast_3d": several_arrays,
    "broadcast_to": broadcasting,
    "broadcast_arrays": lambda d: broadcastable(d)[0],
    "meshgrid": lambda d: [d.array(most=1) for _ in range(d.int(1, 3))],
    "flip": with_array(lambda d, a: [d.one_of(None, d.axes(a.ndim), d.axis(a.ndim))]),
    "fliplr": with_array(alone),
    "flipud": with_array(alone),
    "rot90": with_array(lambda d, a: [d.int(-5, 5), d.axes(a.ndim, 2)], least=1),
    "roll": with_array(shifts, least=1),
    "tile": with_array(lambda d, a: [d.one_of(d.int(0, 2), d.shape())]),
    "repeat": with_array(lambda d, a: [d.int(0, 3), some_axis(d, a)], least=1),
    "concatenate": joinable(lambda d, ndim: d.one_of(None, d.axis(ndim), d.axis(ndim))),
    "append": with_array(lambda d, a: [d.array(a.shape), some_axis(d, a)]),
    "stack": lambda d: [(arrays := stackable(lambda _: None)(d)[0]), d.axis(arrays[0].ndim + 1)],
    "vstack": stackable(lambda ndim: 0 if ndim > 1 else None),
    "hstack": stackable(lambda ndim: 1 if ndim > 1 else 0),
    "column_stack": stackable(lambda ndim: 1),
    "dstack": stackable(lambda ndim: 2),
    "split": with_array(lambda d, a: [*cuts(d, a), d.int(-a.ndim, a.ndim - 1)], least=1),
    "array_split": with_array(lambda d, a: [*cuts(d, a), d.int(-a.ndim, a.ndim - 1)], least=1),
    "hsplit": with_array(cuts),
    "vsplit": with_array(cuts, least=1),
    "dsplit": with_array(cuts, least=2),
    "insert": with_array(insertion, least=1, most=2),
    "delete": with_array(deletion, least=1),
    "take": taking,
    "diag": with_array(which_diagonal, most=3),
    "diagflat": with_array(which_diagonal, most=2),
    "diagonal": with_array(diagonal, least=1),
    "tril": with_array(which_diagonal, least=1),
    "triu": with_array(which_diagonal, least=1),
    "sort": with_array(lambda d, a: [some_axis(d, a)]),
    "argsort": with_array(lambda d, a: [some_axis(d, a), "stable"], least=1),
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_like_numpy(name):
    check_draws(name, ARGUMENTS[name])


def test_pad():
    check_draws("pad", with_array(padding, least=1, most=3), trials=80)


def test_trace_keeps_the_dtype():
    check_draws("trace", with_array(diagonal, least=2), keeps_dtype=True)


def test_unique():
    def flags(draw, array):
        return *map(bool, draw.ints(0, 1, 3)), some_axis(draw, array)

    check_draws("unique", with_array(flags, least=1, most=3), trials=48)
    assert_like_numpy("unique", [onp.array([onp.nan, 1, onp.nan, -0.0, 0.0]), True, True, True])


def test_coordinates():
    def positions(draw):
        shape = draw.ints(1, 4, draw.int(1, 3))
        index = draw.rng.integers(-draw.int(0, 1), onp.prod(shape), draw.shape(most=2))
        return onp.asarray(index), shape, draw.one_of("C", "F")

    check_draws("unravel_index", positions, runs=[eagerly])
    check_draws("indices", lambda d: [d.shape(), d.dtype], dtypes=["int32"], runs=[eagerly])
    check_draws(
        "diag_indices_from",
        lambda d: [d.array(d.one_of((3, 3), (2, 2, 2), (2, 3)))],
        runs=[eagerly],
    )


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("repeat", [(2, 0, 1), 1]),
        ("delete", [(-1, 0), 1]),
        ("delete", [(3,), 1]),
        ("insert", [(0, -1), ((7, 8),), 1]),
        ("take", [(-1, 5)]),
    ],
)
def test_indices_from_python(name, args):
    assert_like_numpy(name, [onp.arange(6, dtype="int32").reshape(2, 3), *args], runs=[eagerly])


def test_a_constant_for_each_end():
    data, options = onp.ones((2, 3), "float32"), {"constant_values": ((2, 3), (4, 5))}
    padded = mx.np.pad(mx.np.array(data), (1, 2), **options)
    onp.testing.assert_array_equal(padded.asnumpy(), onp.pad(data, (1, 2), **options))


def test_joining_promotes():
    pieces = [mx.np.array([1], dtype="int64"), mx.np.array([0.5], dtype="float16")]
    joined = mx.np.concatenate(pieces)
    assert joined.dtype == "float16"
    assert joined.tolist() == [1, 0.5]


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("tile", [1]),
        ("roll", [0]),
        ("repeat", [1]),
        ("pad", [0, "edge"]),
        ("resize", [3]),
        ("copy", []),
    ],
)
def test_a_result_that_equals_the_input_is_a_copy(name, args):
    data = mx.np.array([1, 2, 3])
    getattr(mx.np, name)(data, *args)[0] = 9
    assert data.tolist() == [1, 2, 3]


@pytest.mark.parametrize("name", ["atleast_1d", "atleast_3d", "broadcast_arrays", "meshgrid"])
def test_several_results_are_a_list_unless_numpy_was_called(name):
    ours, theirs = mx.np.ones(2), onp.ones(2)
    assert type(getattr(mx.np, name)(ours, ours)) is list
    assert type(getattr(onp, name)(ours, ours)) is type(getattr(onp, name)(theirs, theirs))
