"""Convolution and Deconvolution against NumPy, on every kernel."""

from concurrent.futures import ThreadPoolExecutor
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

# The data's shape, then num_filter, num_group, kernel, stride, dilate and pad.
GEOMETRIES = [
    ((2, 3, 11), 5, 1, (3,), (2,), (2,), (1,)),
    ((3, 1, 12, 13), 20, 1, (5, 5), (1, 1), (1, 1), (0, 0)),
    ((2, 3, 17, 15), 18, 1, (7, 7), (2, 2), (1, 1), (3, 3)),
    ((2, 19, 7, 6), 35, 1, (3, 3), (1, 1), (1, 1), (1, 1)),
    ((1, 17, 8, 7), 33, 1, (1, 1), (2, 2), (1, 1), (0, 0)),
    ((2, 3, 8, 6), 5, 1, (1, 1), (2, 2), (1, 1), (0, 0)),
    ((2, 6, 9, 8), 9, 3, (2, 3), (3, 1), (1, 2), (0, 2)),
    ((2, 18, 6, 7), 18, 18, (3, 3), (2, 1), (1, 1), (1, 1)),
    ((1, 5, 2, 3), 4, 1, (2, 1), (1, 2), (1, 1), (3, 2)),
    ((2, 4, 4, 5, 6), 6, 2, (2, 3, 2), (1, 2, 2), (2, 1, 1), (1, 0, 1)),
]
NAMES = ("num_filter", "num_group", "kernel", "stride", "dilate", "pad")


def expected_convolution(data, weight, num_group, kernel, stride, dilate, pad, **_):
    """A random head, then the output and the gradients of data and weight under it."""
    padded = np.pad(data.astype("float64"), [(0, 0), (0, 0)] + [(p, p) for p in pad])
    reach = np.multiply(dilate, np.subtract(kernel, 1))
    size = (padded.shape[2:] - reach - 1) // stride + 1
    head = normal(len(data), len(weight), *size, dtype=data.dtype)
    heads = head.reshape(len(data), num_group, len(weight) // num_group, -1).astype("float64")
    output, for_padded, for_weight = 0, np.zeros_like(padded), np.zeros(weight.shape)
    for tap in np.ndindex(*kernel):
        starts = np.multiply(tap, dilate)
        under = (..., *map(slice, starts, starts + (size - 1) * stride + 1, stride))
        pixels = padded[under].reshape(len(data), num_group, weight.shape[1], -1)
        taps = weight[..., *tap].reshape(num_group, -1, weight.shape[1])
        output += np.einsum("ngcp,gfc->ngfp", pixels, taps)
        for_padded[under] += np.einsum("ngfp,gfc->ngcp", heads, taps).reshape(padded[under].shape)
        for_weight[..., *tap] = np.einsum("ngfp,ngcp->gfc", heads, pixels).reshape(weight.shape[:2])
    inside = (..., *map(slice, pad, np.add(pad, data.shape[2:])))
    return head, output.reshape(head.shape), for_padded[inside], for_weight


def layouts_of(ndim):
    """Each layout that suits data of `ndim` axes, with the function that puts an array in it."""
    last = {4: "NHWC", 5: "NDHWC"}
    return [(None, np.asarray)] + ([(last[ndim], to_last)] if ndim in last else [])


@pytest.fixture(params=GEOMETRIES, ids=str)
def problem(request, dtype):
    shape, *values = request.param
    params = dict(zip(NAMES, values, strict=True))
    share = shape[1] // params["num_group"]
    weight = normal(params["num_filter"], share, *params["kernel"], dtype=dtype)
    return normal(*shape, dtype=dtype), weight, params


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_convolution_matches_numpy(problem):
    data, weight, params = problem
    bias = normal(len(weight), dtype=data.dtype)
    head, output, for_data, for_weight = expected_convolution(data, weight, **params)
    output += bias.reshape(-1, *[1] * (data.ndim - 2))
    for_bias = to_last(head).reshape(-1, len(bias)).sum(axis=0, dtype="float64")
    for layout, put in layouts_of(data.ndim):
        function = partial(mx.nd.Convolution, layout=layout, **params)
        compute = partial(output_and_gradients, function, [put(data), put(weight), bias], put(head))
        for results in on_both_paths(compute):
            assert_close(results, [put(output), put(for_data), put(for_weight), for_bias])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_deconvolution_is_the_transpose(problem):
    data, weight, params = problem
    head, output, for_data, for_weight = expected_convolution(data, weight, **params)
    reach = np.multiply(params["dilate"], np.subtract(params["kernel"], 1))
    adj = (data.shape[2:] + 2 * np.array(params["pad"]) - reach - 1) % params["stride"]
    params |= {"num_filter": data.shape[1], "adj": adj.tolist()}
    for layout, put in layouts_of(data.ndim):
        function = partial(mx.nd.Deconvolution, layout=layout, **params)
        results = output_and_gradients(function, [put(head), put(weight)], put(data))
        assert_close(results, [put(for_data), put(output), put(for_weight)])


@pytest.mark.parametrize(
    ("target", "expected"),
    [(7, [1, 2, 13, 20, 130, 200, 300]), (6, [2, 13, 20, 130, 200, 300]), (3, [13, 20, 130])],
)
def test_target_shape_crops_the_output(target, expected):
    data, weight = mx.nd.array([[[1, 10, 100]]]), mx.nd.array([[[1, 2, 3]]])
    output = mx.nd.Deconvolution(
        data, weight, kernel=3, stride=2, num_filter=1, target_shape=target
    )
    assert output.asnumpy().tolist() == [[expected]]


def test_second_derivative():
    inputs = [normal(*shape, dtype="float64") for shape in [(2, 4, 5, 4), (4, 2, 3, 2), (4,)]]
    params = {"kernel": (3, 2), "stride": (2, 1), "pad": (1, 0), "num_filter": 4, "num_group": 2}
    assert_second_derivative(partial(mx.nd.Convolution, **params), inputs)


def test_a_written_weight_is_packed_again():
    data, weight = arrays(normal(1, 16, 5, 5), normal(32, 16, 3, 3))
    params = {"kernel": (3, 3), "num_filter": 32, "no_bias": True}
    before = mx.nd.Convolution(data, weight, **params).asnumpy()
    weight *= 2
    assert_close([mx.nd.Convolution(data, weight, **params).asnumpy()], [2 * before])


def test_threads_share_a_primitive():
    (weight,) = arrays(normal(32, 16, 3, 3))
    batches = arrays(*[normal(2, 16, 9, 9) for _ in range(8)])

    def convolve(data):
        return mx.nd.Convolution(data, weight, kernel=(3, 3), num_filter=32, no_bias=True).asnumpy()

    with ThreadPoolExecutor(4) as pool:
        assert_close(list(pool.map(convolve, batches)), list(map(convolve, batches)))


def test_an_empty_batch_gives_the_weight_no_gradient():
    function = partial(mx.nd.Convolution, kernel=2, num_filter=3, no_bias=True)
    results = output_and_gradients(function, [normal(0, 2, 4), normal(3, 2, 2)], normal(0, 3, 3))
    np.testing.assert_array_equal(results[2], np.zeros((3, 2, 2)))


@pytest.mark.parametrize(
    ("weight_shape", "params", "message"),
    [
        ((4, 3, 3, 3), {}, r"weight has shape \(4, 3, 3, 3\), but must have \(4, 2, 3, 3\)"),
        ((4, 2, 3), {"kernel": (3,)}, r"kernel \(3,\) must have a size for each spatial axis"),
        ((4, 2, 3, 3), {"dilate": (3, 1)}, r"does not fit in \(5, 5\)"),
        ((4, 2, 3, 3), {"stride": (1, 0)}, "stride"),
        ((4, 2, 3, 3), {"pad": (1,)}, r"pad \(1,\) must have a value for each of 2"),
        ((4, 2, 3, 3), {"num_group": 3}, "num_group 3 does not divide"),
        ((4, 2, 3, 3), {"layout": "NCW"}, "layout NCW does not suit"),
    ],
)
def test_bad_arguments_are_named(weight_shape, params, message):
    inputs = arrays(normal(1, 2, 5, 5), normal(*weight_shape))
    with pytest.raises(mx.MXNetError, match=message):
        mx.nd.Convolution(*inputs, **{"kernel": (3, 3), "num_filter": 4, "no_bias": True} | params)
