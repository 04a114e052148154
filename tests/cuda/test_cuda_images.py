"""Pooling and batch normalisation, at sizes and offsets that take each of their paths."""

import itertools

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import GPU, compare_with_cpu, on_gpu, random_call, shifted

DTYPES = ["float32", "float16"]
WINDOWS = [
    ((2, 16, 9, 8), {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)}),
    ((3, 5, 7), {"kernel": (2,), "stride": (3,), "pad": (2,), "convention": "full"}),
    ((1, 8, 4, 5, 3), {"kernel": (2, 3, 1), "stride": (1, 2, 1), "pad": (1, 0, 0)}),
    ((2, 40, 7, 7), {"kernel": (7, 7), "stride": (1, 1), "pad": (0, 0)}),
    ((1, 3, 1500), {"kernel": (1501,), "stride": (9,), "pad": (1,)}),
]


def laid_out(shape, last):
    return (shape[0], *shape[2:], shape[1]) if last else shape


def pooling_calls(name, dtype, **params):
    for (shape, windows), last in itertools.product(WINDOWS, (False, True)):
        yield random_call(
            name, [laid_out(shape, last)], dtype, channels_last=last, **windows, **params
        )


@pytest.mark.parametrize("dtype", DTYPES)
def test_maxima_keep_ties_and_nan_as_on_the_cpu(dtype):
    for call in pooling_calls("_max_pool", dtype):
        values = call.values[0].round()
        values.flat[::53] = np.nan
        compare_with_cpu(call.changed(values=[values]), (0,))
        compare_with_cpu(call, (0,), shifted(call))


@pytest.mark.parametrize("dtype", DTYPES)
def test_sums_and_averages(dtype, cudnn_or_not):
    for divisor in ("one", "padded", "inside"):
        for call in pooling_calls("_sum_pool", dtype, divisor=divisor):
            compare_with_cpu(call, (0,))
            compare_with_cpu(call, (), shifted(call))


NORMALISED = [(5, 16, 8, 8), (3, 5, 7), (300, 24), (2, 264, 3), (9, 2, 1001), (1, 3, 1)]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["_batch_norm", "_batch_norm_given"])
def test_batch_norm(name, dtype, cudnn_or_not):
    count = 2 if name == "_batch_norm" else 4
    for shape, last in itertools.product(NORMALISED, (False, True)):
        shapes, dtypes = [laid_out(shape, last), *[shape[1]] * count], [dtype, *["float32"] * count]
        call = random_call(name, shapes, dtypes, eps=0.1, channels_last=last)
        call.values[-1] = abs(call.values[-1])
        compare_with_cpu(call, range(len(shapes)))
        compare_with_cpu(call, (), shifted(call))


@pytest.mark.parametrize("last", [False, True])
def test_a_large_mean_or_an_outlier_does_not_spoil_the_variance(last, monkeypatch):
    monkeypatch.setenv("MXNET_CUDNN_OFF", "1")
    values = np.random.normal([[1e4], [0], [0]], 1, (8, 3, 2000)).astype("float32")
    values[0, 1, 0], values[3, 2, 5] = 300, np.inf
    ones = mx.nd.ones(3, GPU)
    data = on_gpu(values.swapaxes(1, 2) if last else values)
    _, mean, variance = mx.nd._internal._batch_norm(data, ones, ones, eps=0, channels_last=last)
    finite = values[:, :2].astype("float64")
    np.testing.assert_allclose(variance.asnumpy(), [*finite.var((0, 2)), np.nan], rtol=1e-4)
    np.testing.assert_allclose(mean.asnumpy(), [*finite.mean((0, 2)), np.inf], 1e-6, 1e-4)


@pytest.mark.parametrize("dtype", DTYPES)
def test_long_sums_by_channel(dtype):
    for shape, axis in [
        ((1100, 16), 0),
        ((1100, 3), 0),
        ((40, 3, 32), (0, 2)),
        ((40, 2, 33), (0, 2)),
    ]:
        compare_with_cpu(random_call("sum", [shape], dtype, axis=axis))
