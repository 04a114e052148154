"""Pooling against NumPy, on every kernel."""

from functools import partial

import mxnet as mx
import numpy as np
import pytest
from image_checks import (
    arrays,
    assert_close,
    assert_second_derivative,
    normal,
    on_both_paths,
    output_and_gradients,
    to_last,
)

# The data's shape, then kernel, stride, pad and pooling_convention.
GEOMETRIES = [
    ((2, 17, 11), (3,), (2,), (1,), "valid"),
    ((3, 20, 8, 7), (2, 2), (2, 2), (0, 0), "valid"),
    ((2, 35, 9, 8), (3, 3), (2, 2), (1, 1), "full"),
    ((1, 3, 8, 7), (2, 3), (3, 1), (0, 2), "valid"),
    ((1, 16, 4, 5, 3), (2, 3, 2), (1, 2, 2), (1, 0, 0), "full"),
]


def expected_pooling(data, kernel, stride, pad, pooling_convention, pool_type, count_include_pad):
    """A random head, then the output and the gradient under it."""
    rounding = np.ceil if pooling_convention == "full" else np.floor
    padded = np.add(data.shape[2:], np.multiply(2, pad))
    size = rounding((padded - kernel) / stride).astype(int) + 1
    head = normal(*data.shape[:2], *size)
    output, gradient = np.zeros(head.shape), np.zeros(data.shape)
    axes = tuple(range(2, data.ndim))
    for window in np.ndindex(*size):
        starts = np.multiply(window, stride)
        under = (..., *map(slice, np.maximum(starts - pad, 0), starts - pad + kernel))
        values = data[under].astype("float64")
        if pool_type == "max":
            slopes = values == values.max(axes, keepdims=True)
        elif pool_type == "lp":
            slopes = values / np.sqrt((values**2).sum(axes, keepdims=True))
        elif pool_type == "avg" and count_include_pad:
            slopes = 1 / np.minimum(kernel, padded - starts).prod()
        else:
            slopes = 1 / values[0, 0].size if pool_type == "avg" else 1
        # Each reduction is homogeneous, so it is the sum of its inputs times their slopes.
        output[..., *window] = (values * slopes).sum(axes)
        gradient[under] += np.expand_dims(head[..., *window], axes) * slopes
    return head, output, gradient


@pytest.mark.parametrize("geometry", GEOMETRIES, ids=str)
@pytest.mark.parametrize(
    ("pool_type", "count_include_pad"),
    [("max", None), ("avg", True), ("avg", False), ("sum", None), ("lp", None)],
)
def test_pooling_matches_numpy(geometry, pool_type, count_include_pad):
    data = normal(*geometry[0])
    params = dict(zip(("kernel", "stride", "pad", "pooling_convention"), geometry[1:], strict=True))
    params |= {"pool_type": pool_type, "count_include_pad": count_include_pad}
    head, output, gradient = expected_pooling(data, **params)
    for layout, put in [(None, np.asarray), (["NWC", "NHWC", "NDHWC"][data.ndim - 3], to_last)]:
        function = partial(mx.nd.Pooling, layout=layout, p_value=2, **params)
        compute = partial(output_and_gradients, function, [put(data)], put(head))
        for results in on_both_paths(compute):
            assert_close(results, [put(output), put(gradient)])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "int64", "float16", "float32"])
@pytest.mark.parametrize(
    ("convention", "kernel", "expected"),
    [("full", 2, [2, 4, 5]), ("valid", 2, [2, 4]), ("same", 3, [3, 5, 5])],
)
def test_conventions(dtype, convention, kernel, expected):
    data = mx.nd.array([[[1, 2, 3, 4, 5]]], dtype=dtype)
    output = mx.nd.Pooling(data, kernel=kernel, stride=2, pooling_convention=convention)
    assert output.dtype == data.dtype
    assert output.asnumpy().tolist() == [[expected]]


def test_large_integers_stay_exact():
    (data,) = arrays(np.array([[[2**53 + 1, 2**53 + 5]]]))
    assert mx.nd.Pooling(data, global_pool=True).asnumpy().item() == 2**53 + 5
    assert mx.nd.Pooling(data, global_pool=True, pool_type="avg").asnumpy().item() == 2**53 + 3


@pytest.mark.parametrize(("layout", "put"), [(None, np.asarray), ("NWC", to_last)])
def test_maximum_of_ties_and_special_values(layout, put):
    def spread(row):
        return put(np.tile(np.array(row, "float32"), (1, 17, 1)))

    data = spread([3, 3, 1, np.nan, np.nan, 2, -np.inf, -np.inf])
    function = partial(mx.nd.Pooling, kernel=2, stride=2, pad=2, layout=layout)
    lowest = np.finfo("float32").min
    compute = partial(output_and_gradients, function, [data], spread([1, 2, 3, 4, 5, 6]))
    for output, gradient in on_both_paths(compute):
        np.testing.assert_array_equal(output, spread([lowest, 3, np.nan, np.nan, -np.inf, lowest]))
        np.testing.assert_array_equal(gradient, spread([2, 0, 0, 3, 4, 0, 5, 0]))


def test_a_norm_of_zeros_has_a_zero_gradient():
    function = partial(mx.nd.Pooling, kernel=2, stride=2, pool_type="lp", p_value=2)
    results = output_and_gradients(function, [np.array([[[0.0, 0, 3, 4]]])], np.ones((1, 1, 2)))
    assert_close(results, [np.array([[[0, 5]]]), np.array([[[0, 0, 0.6, 0.8]]])])


@pytest.mark.parametrize("pool_type", ["max", "avg"])
def test_second_derivative(pool_type):
    function = partial(mx.nd.Pooling, kernel=(3, 2), pad=(1, 0), pool_type=pool_type)
    assert_second_derivative(function, [normal(2, 2, 4, 5, dtype="float64")])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"kernel": 6}, r"kernel \(6,\) does not fit in \(5,\)"),
        ({"kernel": (2, 2)}, r"kernel \(2, 2\)"),
        ({"kernel": 2, "stride": 0}, r"stride \(0,\) must be positive"),
        ({"kernel": 2, "pool_type": "lp"}, "needs a p_value"),
        ({"kernel": 2, "pool_type": "lp", "p_value": 4}, "p_value must be 1, 2 or 3, not 4"),
        ({"kernel": 2, "pad": 1, "pooling_convention": "same"}, "takes no padding"),
    ],
)
def test_bad_arguments_are_named(params, message):
    with pytest.raises(mx.MXNetError, match=message):
        mx.nd.Pooling(*arrays(normal(1, 2, 5)), **params)
