"""Samplers give the CPU's numbers for the same seed, and the same errors."""

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import GPU, compare_with_cpu, on_gpu
from spec_calls import FLOATS, Call

# Two pairs of parameters, which take different branches, and one that is out of range.
PAIRS = {
    "uniform": [(-1, 3), (5, 5), (2, 1)],
    "normal": [(1, 2), (-3, 0), (0, -1)],
    "exponential": [(0.5, 0), (3, 0), (0, 0)],
    "gamma": [(0.3, 2), (4, 0.5), (1, np.inf)],
    "poisson": [(2, 0), (150, 0), (np.nan, 0)],
    "negative_binomial": [(3, 0.4), (20, 0.1), (3, 0)],
    "generalized_negative_binomial": [(3, 0.5), (30, 0), (-1, 1)],
}


def draw(name, pairs, count, dtype="float32"):
    params = {"distribution": name, "shape": (count,), "dtype": dtype}
    return Call("_draw", params, None, list(np.transpose(pairs)), ["float64"] * 2)


def draw_plain(name, pair, count, dtype="float32"):
    params = {"distribution": name, "first": pair[0], "second": pair[1], "shape": (count,)}
    return Call("_draw_plain", params | {"dtype": dtype}, None, [], [])


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_samples(name, dtype):
    compare_with_cpu(draw(name, PAIRS[name][:2] * 3, 333, dtype))
    compare_with_cpu(draw_plain(name, PAIRS[name][0], 33001, dtype))


@pytest.mark.parametrize("name", PAIRS)
def test_a_bad_parameter_is_named(name):
    good, _, bad = PAIRS[name]
    for call in (draw(name, [good] * 9000 + [bad], 1), draw_plain(name, bad, 3)):
        with GPU, pytest.raises(mx.MXNetError, match=f"of the {name} distribution"):
            call.run()


@pytest.mark.parametrize(("low", "high"), [(1 - 2**-11, 1), (-1 - 2**-10, -1), (-(2**-24), 0)])
def test_rounding_never_reaches_the_upper_bound(low, high):
    with GPU:
        samples = draw_plain("uniform", (low, high), 999, "float16").run().outputs[0]
    assert (samples == low).all()


def test_samples_off_alignment():
    whole = mx.nd.zeros(12, ctx=GPU)
    mx.nd.random.uniform(1, 2, shape=10, ctx=GPU, out=whole[1:11])
    assert (whole.asnumpy() >= 1).tolist() == [False, *[True] * 10, False]


@pytest.mark.parametrize("dtype", FLOATS)
def test_dropout(dtype):
    values = np.random.uniform(1, 2, 33001)
    compare_with_cpu(Call("Dropout", {"p": 0.3}, None, [values], [dtype], training=True), [0])


@pytest.mark.parametrize(("dtype", "bound"), [("int32", 2**31), ("int64", 3 * 2**61)])
def test_integers(dtype, bound):
    params = {"low": -bound, "high": bound, "shape": (9001,), "dtype": dtype}
    compare_with_cpu(Call("_random_randint", params, None, [], []))


@pytest.mark.parametrize("shape", [(1100, 3), (5, 100), (3, 700), (2, 9001)], ids=str)
def test_categories(shape):
    weights = np.random.uniform(0.1, 1, shape) * np.random.randint(0, 2, shape)
    weights[:, 1] = 0.5
    compare_with_cpu(Call("_draw_category", {"count": 40}, None, [weights], ["float64"]))


@pytest.mark.parametrize(
    ("weight", "message"),
    [(-1, "row 2 holds -1"), (np.nan, "row 2 holds nan"), (0, "not 0"), (np.inf, "not inf")],
)
def test_bad_weights_are_named(weight, message):
    weights = np.ones((3, 5000))
    weights[2] = 0
    weights[2, 4321] = weight
    with pytest.raises(mx.MXNetError, match=message):
        mx.nd.random.multinomial(on_gpu(weights)).asnumpy()
