import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd
from mxnet.gluon import loss, nn
from numpy.testing import assert_allclose
from scipy.special import erf, expit, log_softmax

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2, 4, 6, 6)).astype("float32")
P, Q = RANDOM.normal(size=(2, 3, 4)).astype("float32")
SIGNS, BITS = np.sign(Q), (Q > 0).astype("float32")
WEIGHTS = np.array([[1], [0], [2]], "float32")
COUNTS = np.arange(12, dtype="float32").reshape(3, 4) % 4


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def run(make, hybrid, *inputs):
    block = make()
    block.initialize(mx.init.One())
    block.hybridize(hybrid)
    return block(*(None if x is None else nd.array(x) for x in inputs)).asnumpy()


WINDOWS = X.reshape(2, 4, 3, 2, 3, 2)
LAYERS = {
    "dense": (lambda: nn.Dense(1, "relu"), np.maximum(X.sum((1, 2, 3)), 0)[:, None]),
    "dense last axis": (lambda: nn.Dense(1, flatten=False), X.sum(3, keepdims=True)),
    "leaky": (lambda: nn.LeakyReLU(0.1), np.maximum(X, 0.1 * X)),
    "prelu": (lambda: nn.PReLU(in_channels=4), np.maximum(X, 0.25 * X)),
    "elu": (lambda: nn.ELU(2), np.where(X > 0, X, 2 * np.expm1(X))),
    "selu": (nn.SELU, 1.050701 * np.where(X > 0, X, 1.673263 * np.expm1(X))),
    "gelu": (nn.GELU, X * (1 + erf(X / 2**0.5)) / 2),
    "swish": (lambda: nn.Swish(2), X * expit(2 * X)),
    "dropout": (lambda: nn.Dropout(0.5), X),
    "flatten": (nn.Flatten, X.reshape(2, -1)),
    "lambda": (lambda: nn.HybridLambda("tanh"), np.tanh(X)),
    "batch norm": (lambda: nn.BatchNorm(epsilon=3), X / 2),
    "instance norm": (lambda: nn.InstanceNorm(axis=3), standardized(X, (1, 2))),
    "layer norm": (nn.LayerNorm, standardized(X, 3)),
    "group norm": (lambda: nn.GroupNorm(2), standardized(X.reshape(2, 2, -1), 2).reshape(X.shape)),
    "conv": (lambda: nn.Conv2D(1, 2, strides=2), WINDOWS.sum((1, 3, 5))[:, None]),
    "transposed": (
        lambda: nn.Conv2DTranspose(1, 2, strides=2),
        X.sum(1, keepdims=True).repeat(2, 2).repeat(2, 3),
    ),
    "max pool": (nn.MaxPool2D, WINDOWS.max((3, 5))),
    "mean pool": (nn.AvgPool2D, WINDOWS.mean((3, 5))),
    "global pool": (nn.GlobalMaxPool2D, X.max((2, 3), keepdims=True)),
    "pad": (lambda: nn.ReflectionPad2D(1), np.pad(X, [(0, 0)] * 2 + [(1, 1)] * 2, "reflect")),
}


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_layer_values(name, hybrid):
    make, expected = LAYERS[name]
    assert_allclose(run(make, hybrid, X), expected, rtol=1e-4, atol=1e-5)


def test_embedding_follows_cast():
    layer = nn.Embedding(3, 2)
    layer.initialize()
    layer.cast("float64")
    assert_allclose(layer(nd.array([2, 0])).asnumpy(), layer.weight.data().asnumpy()[[2, 0]])


def test_batch_norm_statistics_stay_float32():
    layer = nn.BatchNorm()
    layer.cast("float16")
    assert np.dtype(layer.running_var.dtype) == np.float32


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: nn.Conv1D(4, 3, groups=2, in_channels=6), (4, 3, 3)),
        (lambda: nn.Conv2D(4, (2, 3), layout="NHWC"), (4, 2, 3, 0)),
        (lambda: nn.Conv3DTranspose(4, 1, groups=2, in_channels=6), (6, 2, 1, 1, 1)),
    ],
)
def test_convolution_weight_shapes(make, shape):
    assert make().weight.shape == shape


def test_bad_window_arguments_are_named():
    with pytest.raises(AssertionError, match="kernel_size"):
        nn.Conv2D(1, (1, 2, 3))
    with pytest.raises(AssertionError, match="NCW"):
        nn.MaxPool2D(layout="NCW")
    with pytest.raises(mx.base.MXNetError, match="groups=2"):
        nn.Conv2D(3, 1, groups=2)


def cross_entropy(probability, positive_weight=1):
    return -(positive_weight * BITS * np.log(probability) + (1 - BITS) * np.log1p(-probability))


def divergence(log_p, target):
    return target * (np.log(target) - log_p)


ERROR = np.abs(P - Q)
HINGE = np.maximum(1 - P * SIGNS, 0)
COSINE = (P * Q).sum(1) / np.linalg.norm(P, axis=1) / np.linalg.norm(Q, axis=1)
STIRLING = np.array([0, 0, *(n * np.log(n) - n + np.log(2 * np.pi * n) / 2 for n in (2, 3))])
DISTANCES = ((P[:, None] - Q) ** 2).sum(2)
LOSSES = {
    "l2": (lambda: loss.L2Loss(3), (P, Q, WEIGHTS), (1.5 * WEIGHTS * ERROR**2).mean(1)),
    "l1": (lambda: loss.L1Loss(batch_axis=1), (P, Q), ERROR.mean(0)),
    "logits": (loss.SigmoidBCELoss, (P, BITS, None, [[2]]), cross_entropy(expit(P), 2).mean(1)),
    "probabilities": (
        lambda: loss.SigmoidBCELoss(from_sigmoid=True),
        (expit(P), BITS),
        cross_entropy(expit(P)).mean(1),
    ),
    "classes": (loss.SoftmaxCELoss, (P, [3, 0, 1]), -log_softmax(P, 1)[[0, 1, 2], [3, 0, 1]]),
    "distributions": (
        lambda: loss.SoftmaxCELoss(sparse_label=False),
        (P, BITS),
        -(log_softmax(P, 1) * BITS).sum(1),
    ),
    "kl": (
        lambda: loss.KLDivLoss(from_logits=False),
        (P, expit(Q)),
        divergence(log_softmax(P, 1), expit(Q)).mean(1),
    ),
    "huber": (loss.HuberLoss, (P, Q), np.where(ERROR > 1, ERROR - 0.5, ERROR**2 / 2).mean(1)),
    "hinge": (loss.HingeLoss, (P, SIGNS), HINGE.mean(1)),
    "squared hinge": (loss.SquaredHingeLoss, (P, SIGNS), (HINGE**2).mean(1)),
    "logistic": (loss.LogisticLoss, (P, SIGNS), np.log1p(np.exp(-P * SIGNS)).mean(1)),
    "triplet": (loss.TripletLoss, (P, Q, P + 1), np.maximum((ERROR**2).sum(1) - 3, 0)),
    "poisson": (
        lambda: loss.PoissonNLLLoss(compute_full=True),
        (P, COUNTS),
        [(np.exp(P) - COUNTS * P + STIRLING).mean()],
    ),
    "cosine": (
        lambda: loss.CosineEmbeddingLoss(margin=-1),
        (P, Q, [1, -1, 1]),
        (1 - COSINE * [1, -1, 1])[:, None],
    ),
    "sdml": (
        loss.SDMLLoss,
        (P, Q),
        divergence(log_softmax(-DISTANCES, 1), np.where(np.eye(3), 0.7, 0.15)).sum(1),
    ),
}


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("name", LOSSES)
def test_loss_values(name, hybrid):
    make, inputs, expected = LOSSES[name]
    actual = run(make, hybrid, *inputs)
    assert actual.shape == np.shape(expected)
    assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def test_logit_loss_at_zero_and_at_extremes():
    logits = nd.array([[0], [1000], [-1000]])
    logits.attach_grad()
    with autograd.record():
        values = loss.SigmoidBCELoss()(logits, nd.ones((3,)))
    values.backward()
    assert_allclose(values.asnumpy(), [np.log(2), 0, 1000], rtol=1e-6)
    assert_allclose(logits.grad.asnumpy().ravel(), [-0.5, 0, -1], rtol=1e-6)
