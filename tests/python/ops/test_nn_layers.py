"""Dense layers, activations, softmax and the norms, against NumPy."""

import math

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal


def normal(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape).astype(np.float32)


def with_gradient(function, values, head):
    data = nd.array(values)
    data.attach_grad()
    with mx.autograd.record():
        output = function(data)
    output.backward(nd.array(head))
    return output.asnumpy(), data.grad.asnumpy()


def softmax(values, axis):
    powers = np.exp(values.astype(np.float64) - values.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def standardized(values, axes, eps):
    values = values.astype(np.float64)
    std = np.sqrt(values.var(axes, keepdims=True) + eps)
    return (values - values.mean(axes, keepdims=True)) / std, std


# Rows and bundles: with tails, longer than one block, and large enough for several threads.
LINES = [((5, 10), 1), ((2, 5000), 1), ((700, 130), 1), ((3, 70, 301), 1), ((9, 2), 0)]


@pytest.mark.parametrize(("batch", "width", "hidden"), [(1, 600, 300), (64, 784, 128), (3, 5, 2)])
def test_fully_connected(batch, width, hidden):
    data, weight, bias = normal(batch, width), normal(hidden, width), normal(hidden)
    arrays = [nd.array(each) for each in (data, weight, bias)]
    for array in arrays:
        array.attach_grad()
    with mx.autograd.record():
        output = nd.FullyConnected(*arrays, num_hidden=hidden)
    head = normal(batch, hidden)
    output.backward(nd.array(head))
    assert_allclose(output.asnumpy(), data @ weight.T + bias, atol=1e-3)
    for array, wanted in zip(arrays, (head @ weight, head.T @ data, head.sum(0)), strict=True):
        assert_allclose(array.grad.asnumpy(), wanted, atol=1e-3)


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
@pytest.mark.parametrize(
    "sizes", [(1, 150, 130, 170), (3, 90, 170, 80), (1, 1, 300, 400), (2, 300, 1, 401)]
)
def test_large_matrix_products(sizes, transpose_a, transpose_b):
    batch, rows, columns, depth = sizes
    lhs, rhs = normal(batch, rows, depth), normal(batch, depth, columns)
    arrays = nd.array(lhs.mT if transpose_a else lhs), nd.array(rhs.mT if transpose_b else rhs)
    product = nd.batch_dot(*arrays, transpose_a=transpose_a, transpose_b=transpose_b)
    assert_allclose(product.asnumpy(), lhs @ rhs, atol=1e-3)


def test_softrelu_is_accurate_far_from_zero():
    values = np.array([-3e38, -80, -20, -5, 0, 20, 100, 3e38], np.float32)
    output, gradient = with_gradient(
        lambda x: nd.Activation(x, act_type="softrelu"), values, np.ones(8)
    )
    assert_allclose(output, np.logaddexp(0, values.astype(np.float64)), rtol=1e-6)
    assert_allclose(gradient, np.exp(-np.logaddexp(0, -values.astype(np.float64))), rtol=1e-6)


@pytest.mark.parametrize(
    ("act_type", "function"),
    [
        ("leaky", lambda x: max(x, 0.25 * x)),
        ("elu", lambda x: x if x > 0 else 0.25 * math.expm1(x)),
        ("selu", lambda x: 1.050701 * (x if x > 0 else 1.673263 * math.expm1(x))),
        ("gelu", lambda x: x * math.erfc(-x / math.sqrt(2)) / 2),
    ],
)
def test_rectifiers(act_type, function):
    values = [-200, -3, -0.5, 0, 0.5, 200]
    output = nd.LeakyReLU(nd.array(values), act_type=act_type)
    assert_allclose(output.asnumpy(), list(map(function, values)), atol=1e-6, rtol=1e-6)


def test_rrelu_draws_its_slopes_only_in_training():
    data = nd.array(-np.ones(1000))
    options = {"act_type": "rrelu", "lower_bound": 0.2, "upper_bound": 0.4}
    assert_allclose(nd.LeakyReLU(data, **options)[0].asnumpy(), -0.3, rtol=1e-6)
    data.attach_grad()
    with mx.autograd.record():
        output, slopes = nd.LeakyReLU(data, **options)
    output.backward()
    slopes = slopes.asnumpy()
    assert 0.2 <= slopes.min() < 0.21
    assert 0.39 < slopes.max() <= 0.4
    assert_array_equal(output.asnumpy(), -slopes)
    assert_array_equal(data.grad.asnumpy(), slopes)


@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_softmax_and_its_logarithm(shape, axis):
    values, head = 3 * normal(*shape), normal(*shape)[::-1]
    exact = softmax(values / 2, axis)
    output, gradient = with_gradient(lambda x: x.softmax(axis=axis, temperature=2), values, head)
    assert_allclose(output, exact, rtol=1e-5)
    assert_allclose(
        gradient, exact * (head - (head * exact).sum(axis, keepdims=True)) / 2, atol=1e-6
    )
    output, gradient = with_gradient(lambda x: x.log_softmax(axis, temperature=2), values, head)
    assert_allclose(output, np.log(exact), atol=1e-5)
    assert_allclose(gradient, (head - exact * head.sum(axis, keepdims=True)) / 2, atol=1e-5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("value", [-1e30, 3.4e38])
def test_softmax_does_not_overflow(value, axis, dtype):
    data = nd.array(np.full((2, 2), value), dtype=dtype)
    for function in (nd.softmax, nd.softmin):
        assert_array_equal(function(data, axis=axis, temperature=0.01).asnumpy(), 0.5)
    assert_allclose(nd.log_softmax(data, axis=axis).asnumpy(), -math.log(2), rtol=1e-6)


def test_softmax_of_masked_and_invalid_scores():
    output = nd.softmax(nd.array([[-np.inf, 1, 1], [np.nan, 1, 1]])).asnumpy()
    assert_array_equal(output, [[0, 0.5, 0.5], [np.nan] * 3])


@pytest.mark.parametrize("axis", [0, 1])
def test_softmax_lengths_are_clamped(axis):
    length = nd.array([-1, 0, 2, 9], dtype="int32")
    wanted = np.array([[0] * 4, [0] * 4, [0.5, 0.5, 0, 0], [0.25] * 4])
    output = nd.softmax(nd.array(np.ones((4, 4))), length, axis=axis, use_length=True)
    assert_array_equal(output.asnumpy(), wanted if axis else wanted.T)


def test_softmax_computes_in_the_dtype_asked_for():
    values = normal(3, 7).astype(np.float16)
    output = nd.softmax(nd.array(values, dtype="float16"), dtype="float64")
    assert_allclose(output.asnumpy(), softmax(values, 1), rtol=1e-12)


@pytest.mark.parametrize(("shape", "axis"), LINES)
def test_layer_norm_with_a_large_offset(shape, axis):
    values, head = normal(*shape) + 1e4, normal(*shape)[::-1]
    gamma, beta = normal(shape[axis]), np.arange(shape[axis]) % 3
    along = [-1 if each == axis else 1 for each in range(len(shape))]
    output, gradient = with_gradient(
        lambda x: nd.LayerNorm(x, nd.array(gamma), nd.array(beta), axis=axis), values, head
    )
    standard, std = standardized(values, axis, 1e-5)
    assert_allclose(output, standard * gamma.reshape(along) + beta.reshape(along), atol=1e-5)
    head = head * gamma.reshape(along)
    means = head.mean(axis, keepdims=True) + standard * (head * standard).mean(axis, keepdims=True)
    assert_allclose(gradient, (head - means) / std, atol=1e-5)


def test_instance_and_group_norm():
    values, gamma, beta = normal(2, 6, 3, 4), normal(6), np.arange(6)
    output = nd.InstanceNorm(nd.array(values), nd.array(gamma), nd.array(beta))
    wanted = standardized(values, (2, 3), 1e-3)[0] * gamma[:, None, None] + beta[:, None, None]
    assert_allclose(output.asnumpy(), wanted, atol=1e-5)

    arrays = map(nd.array, (values, gamma[:3], beta[:3]))
    output, mean, std = nd.GroupNorm(*arrays, num_groups=3, output_mean_var=True)
    groups = values.reshape(2, 3, -1)
    standard, wanted_std = standardized(groups, 2, 1e-5)
    wanted = standard * gamma[:3, None] + beta[:3, None]
    assert_allclose(output.asnumpy(), wanted.reshape(values.shape), atol=1e-5)
    assert_allclose(mean.asnumpy(), groups.mean(2), atol=1e-6)
    assert_allclose(std.asnumpy(), wanted_std[..., 0], rtol=1e-6)


@pytest.mark.parametrize(("mode", "axes"), [("instance", (1, 2)), ("channel", 1), ("spatial", 2)])
def test_l2_normalization_of_halves_whose_squares_overflow(mode, axes):
    values = (1000 * normal(2, 3, 4)).astype(np.float16)
    output = nd.L2Normalization(nd.array(values, dtype="float16"), mode=mode)
    wanted = values / np.linalg.norm(values.astype(np.float64), axis=axes, keepdims=True)
    assert_allclose(output.asnumpy(), wanted, atol=1e-3)


def test_local_response_normalization():
    values = normal(2, 7, 3, 2)
    sums = np.stack([(values[:, max(k - 2, 0) : k + 3] ** 2).sum(1) for k in range(7)], 1)
    output = nd.LRN(nd.array(values), nsize=5, alpha=0.5)
    assert_allclose(output.asnumpy(), values / (2 + 0.1 * sums) ** 0.75, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "shapes", "params", "message"),
    [
        (
            "FullyConnected",
            [(2, 3), (4, 5), (4,)],
            {"num_hidden": 4},
            r"weight.*\(4, 5\).*\(4, 3\)",
        ),
        ("softmax", [(2, 3)], {"axis": 2}, "axis 2"),
        ("softmax", [(2, 3)], {"temperature": 0}, "temperature"),
        ("softmax", [(2, 3)], {"dtype": "int32"}, "dtype.*int32"),
        ("softmax", [(2, 3), (3,)], {"use_length": True}, r"length has shape \(3,\)"),
        ("log_softmax", [(2, 3)], {"use_length": True}, "use_length"),
        ("LeakyReLU", [(2, 3), (2,)], {"act_type": "prelu"}, r"gamma has shape \(2,\)"),
        ("LayerNorm", [(2, 3), (2,), (3,)], {}, r"gamma has shape \(2,\)"),
        ("InstanceNorm", [(2, 3), (3,), (3,)], {}, "3 axes"),
        ("GroupNorm", [(2, 3, 4), (2,), (2,)], {"num_groups": 2}, "num_groups 2.*3 channels"),
        ("LRN", [(1, 4, 2, 2)], {"nsize": 2}, "nsize must be odd"),
        (
            "UpSampling",
            [(1, 1, 2, 2), (1, 1, 3, 3)],
            {"scale": 2, "sample_type": "nearest"},
            "4 by 4",
        ),
    ],
)
def test_bad_arguments_are_named(name, shapes, params, message):
    with pytest.raises(mx.MXNetError, match=f"{name}.*{message}"):
        getattr(nd, name)(*(nd.array(np.ones(shape)) for shape in shapes), **params)


def test_embedding_clips_indices_and_sums_repeated_rows():
    indices, weight, head = nd.array([[-1, 1.7], [5, 2]]), normal(3, 4), normal(2, 2, 4)
    output, gradient = with_gradient(
        lambda table: nd.Embedding(indices, table, input_dim=3, output_dim=4), weight, head
    )
    assert_array_equal(output, weight[[[0, 1], [2, 2]]])
    assert_allclose(gradient, [*head[0], head[1].sum(0)], rtol=1e-6)


def test_nearest_upsampling_brings_inputs_to_one_size():
    small, large = normal(2, 1, 2, 3), normal(2, 2, 4, 6)
    output = nd.UpSampling(nd.array(small), nd.array(large), scale=4, sample_type="nearest")
    wanted = [np.kron(small, np.ones((4, 4))), np.kron(large, np.ones((2, 2)))]
    assert_array_equal(output.asnumpy(), np.concatenate(wanted, 1))


def test_bilinear_upsampling_keeps_a_ramp_straight():
    tent = np.array([1, 3, 3, 1]) / 4
    ramp, weight = nd.array([[[[0, 4, 8]] * 3]]), nd.array([[np.outer(tent, tent)]])
    output = nd.UpSampling(ramp, weight, scale=2, sample_type="bilinear", num_filter=1)
    assert_allclose(output.asnumpy()[0, 0, 1:-1, 1:-1], [[1, 3, 5, 7]] * 4, rtol=1e-6)
