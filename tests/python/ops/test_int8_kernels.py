"""The int8 kernels against float64, at sizes that reach their tiles and tails."""

import os
import subprocess
import sys

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal


def levels(shape, dtype):
    limits = np.iinfo(dtype)
    return nd.array(np.random.randint(limits.min, limits.max + 1, shape), dtype=dtype)


def ranges(*peaks):
    return [nd.array([end]) for peak in peaks for end in (-peak, peak)]


def convolved(data, weight, **geometry):
    options = {"kernel": weight.shape[2:], "num_filter": weight.shape[0], "no_bias": True}
    sums = nd.contrib.quantized_conv(data, weight, *ranges(1, 1), **options, **geometry)[0]
    exact = nd.Convolution(data.astype("float64"), weight.astype("float64"), **options, **geometry)
    return sums.asnumpy(), exact.asnumpy()


@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize(
    ("data", "weight", "geometry"),
    [
        ((2, 3, 19, 17), (20, 3, 7, 7), {"stride": (2, 2), "pad": (3, 3)}),
        ((1, 70, 9, 9), (67, 70, 1, 1), {"stride": (2, 2)}),
        ((3, 40, 6, 7), (40, 1, 3, 3), {"num_group": 40, "pad": (1, 1)}),
        ((1, 6, 6, 7), (12, 1, 3, 3), {"num_group": 6, "dilate": (2, 1)}),
        ((2, 24, 5, 5), (15, 8, 3, 3), {"num_group": 3, "pad": (4, 1)}),
        ((2, 5, 33), (7, 5, 4), {"dilate": (3,), "pad": (2,)}),
        ((1, 4, 3, 5, 4), (17, 4, 2, 3, 1), {"pad": (1, 0, 0), "stride": (1, 2, 1)}),
        ((1, 600, 1, 1), (530, 600, 1, 1), {}),
    ],
)
def test_sums_are_exact(data, weight, geometry, dtype):
    assert_array_equal(*convolved(levels(data, dtype), levels(weight, "int8"), **geometry))


@pytest.mark.usefixtures("either_kernel")
def test_sums_beyond_24_bits_are_exact():
    data, weight = (
        nd.full((1, 4001, 2), 255, dtype="uint8"),
        nd.full((3, 4001, 1), 127, dtype="int8"),
    )
    assert_array_equal(*convolved(data, weight))


def test_sums_do_not_saturate_without_vnni():
    program = (
        "from test_int8_kernels import *\n"
        "data = nd.full((1, 32, 4, 4), 255, dtype='uint8')\n"
        "assert_array_equal(*convolved(data, nd.full((16, 32, 1, 1), 127, dtype='int8')))"
    )
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    folder = os.path.dirname(__file__)
    subprocess.run([sys.executable, "-c", program], env=environment, cwd=folder, check=True)


@pytest.mark.usefixtures("either_kernel")
def test_a_packed_weight_follows_its_array():
    weight = levels((8, 4, 3, 3), "int8")
    for channels, size in (4, 5), (4, 30), (8, 5), (4, 5):
        for _ in range(2):
            data = levels((1, channels, size, size), "uint8")
            assert_array_equal(*convolved(data, weight, num_group=channels // 4))
        weight[3] = size


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_a_layer_stands_for_the_real_one(dtype):
    data = nd.random.uniform(0 if dtype == "uint8" else -2, 2, (2, 8, 6, 6))
    weight, bias = nd.random.uniform(-0.1, 0.1, (5, 8, 3, 3)), nd.random.uniform(-3, 3, 5)
    parts = [nd.contrib.quantize_v2(data, dtype), *map(nd.contrib.quantize_v2, (weight, bias))]
    inputs = [part[0] for part in parts] + [end for part in parts for end in part[1:]]
    sums = nd.contrib.quantized_conv(*inputs, kernel=(3, 3), num_filter=5)
    expected = nd.Convolution(data, weight, bias, kernel=(3, 3), num_filter=5).asnumpy()
    for result in sums, nd.contrib.requantize(*sums):
        actual = nd.contrib.dequantize(*result).asnumpy()
        assert_allclose(actual, expected, rtol=0, atol=0.02 * np.abs(expected).max())


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    "options",
    [
        {"pool_type": "max", "pooling_convention": "full", "stride": (2, 3)},
        {"pool_type": "avg", "pad": (1, 1)},
        {"pool_type": "avg", "pad": (2, 1), "count_include_pad": False},
        {"pool_type": "avg", "global_pool": True},
    ],
)
def test_pooling(dtype, layout, options):
    data = levels((2, 7, 8, 150), dtype)
    options = options | {"kernel": (3, 3), "layout": layout}
    pooled = nd.contrib.quantized_pooling(data, *ranges(1), **options)[0].asnumpy()
    exact = nd.Pooling(data.astype("float64"), **options).asnumpy()
    assert np.abs(pooled - exact).max() <= 0.5 + 1e-9


def test_an_absent_bias_needs_no_gap_among_symbols():
    names = ["data", "weight", "low", "high", "weight_low", "weight_high"]
    layer = mx.sym.contrib.quantized_fully_connected(
        *map(mx.sym.var, names), num_hidden=2, no_bias=True
    )
    assert layer.list_arguments() == names


def test_quantizing_saturates_and_survives_an_empty_range():
    odd = nd.array([np.nan, np.inf, -np.inf, 1e30, 0.5])
    quantized = nd.contrib.quantize_v2(odd, min_calib_range=-1, max_calib_range=1)[0]
    assert_array_equal(quantized.asnumpy(), [0, 127, -127, 127, 64])
    zeros = nd.contrib.dequantize(*nd.contrib.quantize_v2(nd.zeros(3)))
    assert_array_equal(zeros.asnumpy(), 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: nd.contrib.quantize_v2(x, min_calib_range=0), "given together"),
        (lambda x: nd.contrib.quantize_v2(x, "int8", 2, 1), "in that order"),
        (lambda x: nd.contrib.quantized_act(x, *ranges(1), act_type="tanh"), "must be relu"),
        (lambda x: nd.contrib.quantized_pooling(x, *ranges(1), (1,), "sum"), "max or avg"),
        (lambda x: nd.contrib.dequantize(x.astype("int64"), *ranges(1)), "int8 or uint8"),
        (lambda x: nd.contrib.quantized_concat(x, x, *ranges(1), num_args=2), "needs 6 inputs"),
        (lambda x: nd.contrib.quantized_concat(x.astype("f"), *ranges(1), num_args=1), "float32"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(mx.MXNetError, match=message):
        call(levels((1, 2, 3), "int8"))
