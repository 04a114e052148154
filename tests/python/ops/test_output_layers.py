"""The gradients that output layers make up, and the losses, against NumPy."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal

HEAD = 7  # reaches every output, and most of these operators must ignore it
SCORES = np.random.default_rng(0).standard_normal((2, 3, 4))


def gradient_of(operator, values, *others, **params):
    data = nd.array(values)
    data.attach_grad()
    with mx.autograd.record():
        output = operator(data, *map(nd.array, others), **params)
    output.backward(nd.array(np.full(output.shape, HEAD)))
    return data.grad.asnumpy()


def softmax(values, axis):
    return np.exp(values) / np.exp(values).sum(axis, keepdims=True)


@pytest.mark.parametrize("use_ignore", [False, True])
@pytest.mark.parametrize(("normalization", "divisor"), [("null", 4), ("batch", 8), ("valid", 5)])
def test_softmax_output_with_a_label_for_each_position(normalization, divisor, use_ignore):
    label = np.array([[0, 1, 2, 1], [1, 0, 0, 2]])
    wanted = 3 * (softmax(SCORES, 1) - np.eye(3)[label].mT) / divisor
    if use_ignore:
        wanted *= (label != 1)[:, None]
    params = {"normalization": normalization, "use_ignore": use_ignore, "ignore_label": 1}
    actual = gradient_of(nd.SoftmaxOutput, SCORES, label, multi_output=True, grad_scale=3, **params)
    assert_allclose(actual, wanted, atol=1e-6)


def test_softmax_output_smooths_its_targets():
    label = np.array([[0, 3, 2], [1, 1, 0]])
    target = np.where(np.eye(4)[label], 0.7, 0.1)
    actual = gradient_of(nd.SoftmaxOutput, SCORES, label, preserve_shape=True, smooth_alpha=0.3)
    assert_allclose(actual, softmax(SCORES, 2) - target, atol=1e-6)


@pytest.mark.parametrize("label", [[2, 0, 1], np.eye(4)[[2, 0, 1]]], ids=["indices", "targets"])
def test_softmax_output_takes_the_head_gradient_only_if_asked(label):
    wanted = softmax(SCORES[0], 1) - np.eye(4)[[2, 0, 1]]
    assert_allclose(gradient_of(nd.SoftmaxOutput, SCORES[0], label), wanted, atol=1e-6)
    actual = gradient_of(nd.SoftmaxOutput, SCORES[0], label, out_grad=True)
    assert_allclose(actual, HEAD * wanted, atol=1e-5)


def test_softmax_output_with_labels_that_name_no_class():
    assert_array_equal(gradient_of(nd.SoftmaxOutput, np.ones((3, 2)), [-5, 2, 1e30]), 0.5)
    ignoring = {"use_ignore": True, "normalization": "valid"}
    assert_array_equal(gradient_of(nd.SoftmaxOutput, np.ones((2, 2)), [-1, -1], **ignoring), 0)


def test_softmax_output_refuses_more_labels_than_samples():
    with pytest.raises(mx.MXNetError, match=r"label has shape \(2, 3\).*preserve_shape"):
        gradient_of(nd.SoftmaxOutput, SCORES, np.zeros((2, 3)))


@pytest.mark.parametrize(
    ("operator", "slope"),
    [
        (nd.LinearRegressionOutput, SCORES - 0.25),
        (nd.MAERegressionOutput, np.sign(SCORES - 0.25)),
        (nd.LogisticRegressionOutput, 1 / (1 + np.exp(-SCORES)) - 0.25),
    ],
)
def test_regressions_divide_among_the_targets_of_a_sample(operator, slope):
    actual = gradient_of(operator, SCORES, np.full(SCORES.shape, 0.25), grad_scale=3)
    assert_allclose(actual, slope * 3 / 12, atol=1e-6)
    with pytest.raises(mx.MXNetError, match=r"label has shape \(2, 3\)"):
        gradient_of(operator, SCORES, np.zeros((2, 3)))


@pytest.mark.parametrize(
    ("use_linear", "wanted"), [(True, [[-3, 3, 0], [3, 0, 3]]), (False, [[-6, 18, 0], [12, 0, 6]])]
)
def test_hinge_gradients(use_linear, wanted):
    params = {"margin": 2, "regularization_coefficient": 3, "use_linear": use_linear}
    actual = gradient_of(nd.SVMOutput, [[1, 1, -3], [0, 3, -1]], [0, 1], **params)
    assert_array_equal(actual, wanted)


@pytest.mark.parametrize(
    ("normalization", "valid_thresh", "wanted"),
    [("null", 0, 6), ("batch", 0, 3), ("valid", 1, 2), ("valid", 9, 6)],
)
def test_make_loss(normalization, valid_thresh, wanted):
    values = [[1, 2, 3], [0, 1, 5]]
    params = {"normalization": normalization, "valid_thresh": valid_thresh}
    assert_array_equal(gradient_of(nd.MakeLoss, values, grad_scale=6, **params), wanted)
    assert_array_equal(gradient_of(nd.make_loss, values), 1)


def test_cross_entropy_of_confident_and_masked_scores():
    loss = nd.softmax_cross_entropy(nd.array([[0, 100], [-np.inf, 3]]), nd.array([0, 1]))
    assert_array_equal(loss.asnumpy(), [100])
