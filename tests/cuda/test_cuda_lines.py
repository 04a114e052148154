"""Softmax, standardization, searching and sorting, at sizes that take each of their paths."""

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import compare_with_cpu, counting, needs_simulator, on_gpu
from spec_calls import Call

# Teams within a warp, of a warp, of several, and too small to hold their line; with and without
# packs; more lines than the grid has teams; and strided lines.
LAYOUTS = [
    ((1, 1), 1),
    ((1100, 5), 1),
    ((9, 500), 1),
    ((3, 1031), 1),
    ((2, 17000), 1),
    ((1, 16411), 1),
    ((3, 700, 33), 1),
    ((300, 2), 0),
    ((2, 3, 4300), 1),
]
each_layout = pytest.mark.parametrize(("shape", "axis"), LAYOUTS, ids=str)


def call_on(values, name, dtype="float32", **params):
    return Call(name, params, None, [values], [dtype])


@each_layout
@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax(name, shape, axis):
    values = np.random.uniform(-3, 3, shape)
    np.moveaxis(values, axis, 0)[[0, -1]] -= 6  # so that both ends matter to a long line
    compare_with_cpu(call_on(values, name, axis=axis, temperature=-0.7), [0])


@each_layout
def test_standardize(shape, axis):
    values = np.random.uniform(-3, 5, shape)
    compare_with_cpu(call_on(values, "_standardize", axis=axis, eps=0.01), [0])


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_packs_of_other_sizes(dtype):
    values = np.random.uniform(-3, 3, (3, 264))
    compare_with_cpu(call_on(values, "log_softmax", dtype), [0])
    compare_with_cpu(call_on(values, "_standardize", dtype, axis=1, eps=0.01), [0])


def test_softmax_of_lengths_and_of_values_that_are_not_finite():
    values = np.random.uniform(-3, 3, (7, 600))
    values[4, 5], values[5, 6], values[6, 7] = np.nan, np.inf, -np.inf
    lengths = np.array([-1, 0, 3, 999, 5, 600, 77])
    compare_with_cpu(call_on(values, "softmax"))
    compare_with_cpu(
        Call("softmax", {"use_length": True}, None, [values, lengths], ["float32", "int32"])
    )


def test_softmax_in_place_and_off_alignment():
    values = np.random.uniform(-3, 3, 65)
    rows = on_gpu(values)[1:].reshape(4, 16)
    mx.nd.softmax(rows, out=rows)
    powers = np.exp(values[1:].reshape(4, 16))
    np.testing.assert_allclose(rows.asnumpy(), powers / powers.sum(1, keepdims=True), rtol=1e-5)


def test_a_large_offset_costs_no_precision():
    values = 1e6 + np.random.uniform(-1, 1, (4, 3000))
    compare_with_cpu(call_on(values, "_standardize", axis=1, eps=0))


@needs_simulator
@pytest.mark.parametrize(("name", "params"), [("softmax", {}), ("_standardize", {"eps": 0.1})])
def test_float16_takes_as_few_launches_as_float32(name, params):
    launches = []
    for dtype in ("float32", "float16"):
        call = call_on(None, name, axis=1, **params)
        data = on_gpu(np.ones((3, 5)), dtype)
        data.attach_grad()
        with counting() as counts:
            with mx.autograd.record():
                output = call.apply([data])[0]
            output.backward(data)
        launches.append(counts["launches"])
    assert launches[0] == launches[1]


def with_ties(shape):
    """Few values, with both zeros, and in about half of the lines of 100 or more some NaNs."""
    values = np.random.randint(-40, 40, shape) * np.random.choice([-0.5, 0.5], shape)
    values.flat[np.random.randint(0, values.size, min(values.size // 100, 3))] = np.nan
    return values


@pytest.mark.parametrize(("shape", "axis"), [*LAYOUTS, ((3, 50001), 1), ((9000, 6), 0)], ids=str)
@pytest.mark.parametrize("smallest", [False, True])
def test_extreme_index(shape, axis, smallest):
    for values in (with_ties(shape), np.random.uniform(-1, 1, shape)):
        compare_with_cpu(call_on(values, "_extreme_index", axis=axis, smallest=smallest))


@pytest.mark.parametrize(
    ("shape", "axis", "counts"),
    [
        ((5, 1), 1, [1]),
        ((2500, 7), 1, [1, 3, 7]),
        ((3, 1000), 1, [5, 1000]),
        ((2, 37, 50), 1, [2, 37]),
        ((2048,), 0, [2048]),
        ((2, 2049), 1, [1, 2049]),
        ((4500, 2), 0, [10, 4500]),
        ((2, 10300), 1, [100, 3000, 10300]),
        ((70000,), 0, [3, 70000]),
    ],
    ids=str,
)
def test_rank(shape, axis, counts):
    for k, count in enumerate(counts):
        params = {"axis": axis, "count": count, "descending": k % 2 == 1}
        compare_with_cpu(call_on(with_ties(shape), "_rank", **params))


@pytest.mark.parametrize("dtype", ["float64", "float16", "int64", "int32", "uint8"])
def test_rank_to_the_ends_of_each_dtype(dtype):
    limits = np.finfo(dtype) if "float" in dtype else np.iinfo(dtype)
    ends = [limits.min, limits.max, limits.max - 1, 0, 1]
    ends += [np.inf, -np.inf, np.nan, limits.smallest_subnormal] if "float" in dtype else []
    values = np.random.choice(np.array(ends, dtype), 4200)
    for descending in (False, True):
        compare_with_cpu(call_on(values, "_rank", dtype, axis=0, count=4200, descending=descending))
