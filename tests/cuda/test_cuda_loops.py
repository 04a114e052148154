"""Maps, moves and reductions at sizes and offsets that take each of their paths."""

import itertools

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import GPU, compare_with_cpu, on_gpu
from spec_calls import FLOATS, Call, to_array, to_numpy

DTYPES = (*FLOATS, "uint8", "int8", "int32", "int64", "bool")


@pytest.mark.parametrize("dtype", ["float32", "float16", "int64", "uint8"])
def test_broadcasting_at_any_alignment(dtype):
    shapes = [(3, 5, 8), (5, 8), (3, 1, 8), (3, 5, 1), (1,)]
    pairs = [*itertools.product(shapes, shapes), ((7, 3), (3,)), ((7, 1), (3,)), ((70001,), (1,))]
    for (left, right), offset in itertools.product(pairs, (0, 1)):
        values = [np.random.randint(0, 100, offset + np.prod(shape)) for shape in (left, right)]
        a, b = (
            on_gpu(v, dtype)[offset:].reshape(s) for v, s in zip(values, (left, right), strict=True)
        )
        assert ((a + b).asnumpy() == a.asnumpy() + b.asnumpy()).all(), (left, right, offset)


@pytest.mark.parametrize("source", DTYPES)
def test_casts_round_and_wrap_as_on_the_cpu(source):
    values = [0, 1, -1, 0.5, -2.75, 255.9, 257, 2049, 65520, 1e-7, 3e9, -3e19, np.inf, np.nan]
    with np.errstate(all="ignore"):
        array = to_array(np.array(values), source)
    for target in DTYPES:
        casts = [mx.nd.cast(each, dtype=target) for each in (array.copyto(GPU), array)]
        np.testing.assert_array_equal(*map(to_numpy, casts), err_msg=target)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "uint8"])
def test_transpositions(dtype):
    values = np.random.randint(0, 200, (3, 33, 9, 70)).astype(dtype)
    array = on_gpu(values, dtype)
    for axes in [(0, 2, 3, 1), (0, 3, 1, 2), (3, 2, 1, 0), (1, 0, 2, 3), (1, 2, 3, 0)]:
        assert (array.transpose(axes).asnumpy() == values.transpose(axes)).all(), axes


@pytest.mark.parametrize("name", ["sum", "max", "min", "norm"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((30011,), 0),
        ((3, 9001), 1),
        ((9001, 3), 0),
        ((2000, 70), 0),
        ((9000, 5), 1),
        ((2, 9000), 0),
        ((40, 6, 33), (0, 2)),
        ((5, 40, 7), 1),
        ((4, 3, 5, 2), (0, 2)),
    ],
    ids=str,
)
def test_reductions(name, shape, axis):
    values = np.random.uniform(-1, 2, shape).astype("float32")
    compare_with_cpu(Call(name, {"axis": axis}, None, [values], ["float32"]))


def test_reductions_keep_nan_and_range():
    values = np.zeros(20000)
    values[12345] = np.nan
    assert np.isnan([on_gpu(values).max().asscalar(), on_gpu(values).min().asscalar()]).all()
    assert on_gpu([3e30, 4e30]).norm().asscalar() == pytest.approx(5e30)
    assert on_gpu(np.ones(20000), "float16").sum().asscalar() == 20000
    assert on_gpu([2**53, 1], "int64").sum().asscalar() == 2**53 + 1
