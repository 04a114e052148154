"""BatchNorm against NumPy, on every kernel."""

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
)

EPS = 1e-5


def normalise(data, gamma, beta, moving, **params):
    params = {"eps": EPS, "fix_gamma": False} | params
    return mx.nd.BatchNorm(data, gamma, beta, *arrays(*moving), **params)


def vectors(count, dtype="float32"):
    """Gamma, beta, and the two moving statistics."""
    gamma, beta, mean, root = normal(4, count, dtype=dtype)
    return gamma, beta, (mean, root**2 + 0.5)


def expected_batch_norm(data, gamma, beta, moving, head, axis):
    """The output and the three gradients; from the batch's statistics if `moving` is None."""
    rows, heads = (np.moveaxis(each, axis, -1).astype("float64") for each in (data, head))
    others = tuple(range(data.ndim - 1))
    mean, variance = moving or (rows.mean(others), rows.var(others))
    deviation = np.sqrt(variance + EPS)
    standard = (rows - mean) / deviation
    passed = heads
    if moving is None:
        passed = heads - heads.mean(others) - standard * (heads * standard).mean(others)
    return [
        np.moveaxis(standard * gamma + beta, -1, axis),
        np.moveaxis(passed * gamma / deviation, -1, axis),
        (heads * standard).sum(others),
        heads.sum(others),
    ]


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((7, 19), 1),
        ((9, 1), 1),
        ((3, 5, 7, 9), 1),
        ((3, 5, 7, 9), 2),
        ((3, 5, 7), 0),
        ((3, 21, 35, 33), 1),
        ((3, 35, 33, 21), -1),
    ],
)
def test_batch_norm_matches_numpy(shape, axis, training):
    data, head = normal(*shape) * 2 + 1, normal(*shape)
    gamma, beta, moving = vectors(shape[axis])
    expected = expected_batch_norm(data, gamma, beta, None if training else moving, head, axis)
    function = partial(normalise, moving=moving, axis=axis)
    compute = partial(output_and_gradients, function, [data, gamma, beta], head, training)
    for results in on_both_paths(compute):
        assert_close(results, expected)


def test_each_training_forward_moves_the_statistics_once():
    data, gamma, beta, mean, variance = (
        mx.nd.array(each) for each in ([[1], [5]], [1], [0], [1], [8])
    )
    forward = partial(mx.nd.BatchNorm, data, gamma, beta, mean, variance, momentum=0.75)
    data.attach_grad()
    forward()
    with mx.autograd.record():
        forward(use_global_stats=True)
        output = forward()
    assert (mean.asnumpy().item(), variance.asnumpy().item()) == (1.5, 7)
    output.backward()
    assert (mean.asnumpy().item(), variance.asnumpy().item()) == (1.5, 7)


@pytest.mark.parametrize("axis", [1, 2])
def test_a_large_mean_does_not_swamp_the_variance(axis):
    data = normal(50, 20, 20) + np.float32(1e6)
    gamma, beta, moving = vectors(20)

    def statistics():
        with mx.autograd.train_mode():
            outputs = normalise(*arrays(data, gamma, beta), moving, axis=axis, output_mean_var=True)
        return [output.asnumpy() for output in outputs[1:]]

    exact, others = data.astype("float64"), (0, 3 - axis)
    for results in on_both_paths(statistics):
        assert_close(results, [exact.mean(others), 1 / np.sqrt(exact.var(others) + EPS)])


def test_float16_data_has_float32_statistics():
    data, head = normal(2, 4, 3, 5, dtype="float16") * 1000
    gamma, beta, moving = vectors(3)
    results = output_and_gradients(partial(normalise, moving=moving), [data, gamma, beta], head)
    expected = expected_batch_norm(data, gamma, beta, None, head, 1)
    assert [result.dtype for result in results] == ["float16", "float16", "float32", "float32"]
    np.testing.assert_allclose(results[:2], expected[:2], rtol=1e-3, atol=1e-5)
    assert_close(results[2:], expected[2:])


def test_a_fixed_gamma_is_one_and_has_a_zero_gradient():
    data, head = normal(2, 6, 3)
    gamma, beta, moving = vectors(3)
    function = partial(normalise, moving=moving, fix_gamma=True)
    expected = expected_batch_norm(data, 1, beta, None, head, 1)
    expected[2] = np.zeros(3)
    assert_close(output_and_gradients(function, [data, gamma, beta], head), expected)


@pytest.mark.parametrize("use_global_stats", [False, True])
def test_second_derivative(use_global_stats):
    gamma, beta, moving = vectors(3, "float64")
    function = partial(normalise, moving=moving, use_global_stats=use_global_stats)
    assert_second_derivative(function, [normal(4, 3, 2, dtype="float64"), gamma, beta])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"axis": 2}, "axis 2 is out of range"),
        ({"axis": 0}, r"gamma has shape \(3,\), but must have \(2,\)"),
        ({"eps": -1}, "eps"),
    ],
)
def test_bad_arguments_are_named(params, message):
    gamma, beta, moving = vectors(3)
    with pytest.raises(mx.MXNetError, match=message):
        normalise(*arrays(normal(2, 3), gamma, beta), moving, **params)
