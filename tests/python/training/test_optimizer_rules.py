"""Each optimizer against its formula: a function of weight, rescaled gradient, state and step."""

from collections import defaultdict

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.linalg import norm
from numpy.testing import assert_allclose

LR, WD, RESCALE, CLIP = 0.1, 0.05, 0.5, 0.4
COMMON = {"learning_rate": LR, "wd": WD, "rescale_grad": RESCALE, "clip_gradient": CLIP}


def clip(g):
    return np.clip(g, -CLIP, CLIP)


def average(s, key, value, keep):
    s[key] = keep * s[key] + (1 - keep) * value
    return s[key]


def sgd(w, g, s, t, momentum=0.0, lr=LR):
    s["v"] = momentum * s["v"] - lr * (clip(g) + WD * w)
    return w + s["v"]


def nag(w, g, s, t, momentum=0.0, wd=WD):
    g = clip(g) + wd * w
    s["v"] = momentum * s["v"] + g
    return w - LR * (g + momentum * s["v"])


def signum(w, g, s, t, momentum, wd_lh):
    if not momentum:
        return w - LR * (np.sign(g) + (WD + wd_lh) * w)
    return w - LR * (np.sign(average(s, "m", clip(g) + WD * w, momentum)) + wd_lh * w)


def dcasgd(w, g, s, t, momentum=0.0, lamda=0.04):
    delay = lamda * clip(g) ** 2 * (w - s.get("previous", w))
    s["v"], s["previous"] = momentum * s["v"] - LR * (clip(g) + WD * w + delay), w
    return w + s["v"]


def adam(w, g, s, t):
    g = clip(g + WD * w)
    rate = LR * np.sqrt(1 - 0.999**t) / (1 - 0.9**t)
    return w - rate * average(s, "m", g, 0.9) / (np.sqrt(average(s, "v", g * g, 0.999)) + 1e-8)


def adamax(w, g, s, t):
    g = clip(g + WD * w)
    s["u"] = np.maximum(0.999 * s["u"], abs(g))
    return w - LR / (1 - 0.9**t) * average(s, "m", g, 0.9) / s["u"]


def nadam(w, g, s, t):
    g = clip(g + WD * w)
    mu = 0.9 * (1 - 0.5 * 0.96 ** (0.004 * np.arange(1, t + 2)))
    ahead = mu[-1] * average(s, "m", g, 0.9) / (1 - mu.prod())
    now = (1 - mu[-2]) * g / (1 - mu[:-1].prod())
    return w - LR * (now + ahead) / (np.sqrt(average(s, "v", g * g, 0.999) / (1 - 0.999**t)) + 1e-8)


def adagrad(w, g, s, t):
    s["h"] += clip(g) ** 2
    return w - LR * (clip(g) / np.sqrt(s["h"] + 1e-7) + WD * w)


def adadelta(w, g, s, t):
    step = clip(g) * np.sqrt(s["d"] + 1e-5) / np.sqrt(average(s, "g", clip(g) ** 2, 0.9) + 1e-5)
    average(s, "d", step**2, 0.9)
    return w - step - WD * w


def rmsprop(w, g, s, t, centered=False, clip_weights=np.inf):
    g = clip(g + WD * w)
    variance = average(s, "n", g * g, 0.9) - centered * average(s, "g", g, 0.9) ** 2
    s["v"] = centered * 0.9 * s["v"] - LR * g / np.sqrt(variance + 1e-8)
    return np.clip(w + s["v"], -clip_weights, clip_weights)


def ftrl(w, g, s, t):
    before, s["n"] = s["n"], s["n"] + clip(g) ** 2
    s["z"] += clip(g) - (np.sqrt(s["n"]) - np.sqrt(before)) * w / LR
    shrunk = np.sign(s["z"]) * np.maximum(abs(s["z"]) - 0.01, 0)
    return -shrunk / ((1 + np.sqrt(s["n"])) / LR + WD)


def ftml(w, g, s, t):
    g = clip(g + WD * w)
    d = (1 - 0.6**t) / LR * (np.sqrt(average(s, "v", g * g, 0.999) / (1 - 0.999**t)) + 1e-8)
    s["z"], s["d"] = 0.6 * s["z"] + 0.4 * g - (d - 0.6 * s["d"]) * w, d
    return -s["z"] / d


def lars(w, g, s, t, momentum, eta):
    return sgd(w, g, s, t, momentum, LR * eta * norm(w) / (norm(g) + WD * norm(w)))


def lbsgd(w, g, s, t, batch_scale, updates_per_epoch=32, warmup_strategy="linear"):
    s["sum"] += g
    if t % batch_scale:
        return w
    g = s.pop("sum") / batch_scale
    if warmup_strategy == "lars":
        boost = norm(w) / np.sqrt(norm(g / RESCALE) ** 2 + WD * norm(w) ** 2)
    else:
        boost = 1 + (batch_scale - 1) * min(t / (5 * updates_per_epoch), 1)
    return sgd(w, g, s, t, lr=LR * boost)


def lamb(w, g, s, t, bias_correction=True, upper_bound=np.inf):
    m, v = average(s, "m", clip(g), 0.9), average(s, "v", clip(g) ** 2, 0.999)
    if bias_correction:
        m, v = m / (1 - 0.9**t), v / (1 - 0.999**t)
    direction = m / (np.sqrt(v) + 1e-6) + WD * w
    return w - LR * min(norm(w), upper_bound) * direction / norm(direction)


CASES = [
    (sgd, {}),
    (sgd, {"momentum": 0.9}),
    (nag, {}),
    # With decay, MXNet 1.9.1's operator leaves the formula: it reads the weight it just wrote.
    (nag, {"momentum": 0.9, "wd": 0}),
    (signum, {"momentum": 0.9, "wd_lh": 0.1}),
    (signum, {"momentum": 0, "wd_lh": 0.1}),
    (dcasgd, {}),
    (dcasgd, {"momentum": 0.9, "lamda": 2}),
    (adam, {}),
    (adamax, {}),
    (nadam, {}),
    (adagrad, {}),
    (adadelta, {}),
    (rmsprop, {}),
    (rmsprop, {"centered": True, "clip_weights": 1}),
    (ftrl, {}),
    (ftml, {}),
    (lars, {"momentum": 0.9, "eta": 0.5}),
    (lbsgd, {"batch_scale": 2, "updates_per_epoch": 1}),
    (lbsgd, {"batch_scale": 2, "warmup_strategy": "lars"}),
    (lamb, {}),
    (lamb, {"bias_correction": False, "upper_bound": 1}),
]


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize(("rule", "options"), CASES)
def test_six_steps_follow_the_formula(rule, options, dtype):
    draws = np.random.default_rng(0).normal(size=(7, 3, 4)).astype(dtype).astype(np.float64)
    optimizer = mx.optimizer.create(rule.__name__, multi_precision=True, **COMMON | options)
    updater = mx.optimizer.get_updater(optimizer)
    expected, state = draws[0], defaultdict(float)
    weight, grad = nd.array(expected, dtype=dtype), nd.zeros((3, 4), dtype=dtype)
    for step in range(1, 7):
        grad[:] = draws[step]  # one buffer, as in training
        updater(0, grad, weight)
        expected = rule(expected, RESCALE * draws[step], state, step, **options)
    # With a master copy, float16 costs one rounding and no more.
    assert_allclose(weight.asnumpy(), expected, rtol=np.finfo(dtype).eps, atol=2e-5)
    assert_allclose(grad.asnumpy(), draws[6], rtol=0)


def test_sgld_drifts_and_diffuses():
    mx.random.seed(0)
    weight = nd.zeros((20000,))
    mx.optimizer.SGLD(learning_rate=0.25).update(0, weight, nd.ones((20000,)) * 8, None)
    assert weight.asnumpy().mean() == pytest.approx(-1, abs=0.02)
    assert weight.asnumpy().std() == pytest.approx(0.5, abs=0.02)


def test_adamax_keeps_a_weight_that_has_no_gradient():
    weight = nd.array([3, 3])
    mx.optimizer.get_updater(mx.optimizer.Adamax(0.5))(0, nd.array([0, 1]), weight)
    assert_allclose(weight.asnumpy(), [3, 2.5], rtol=1e-6)


def test_lars_spares_biases_and_corrects_momentum():
    optimizer = mx.optimizer.LARS(0.5, learning_rate=1, param_idx2name={0: "fc_bias"})
    updater, weight = mx.optimizer.get_updater(optimizer), nd.array([8])
    updater(0, nd.array([4]), weight)
    optimizer.set_learning_rate(0.5)
    updater(0, nd.array([0]), weight)
    assert weight.asscalar() == 8 - 4 - 1


def test_the_kvstore_probe_adds_the_gradient():
    updater = mx.optimizer.get_updater(mx.optimizer.create("test", rescale_grad=2))
    weight = nd.array([1])
    updater(0, nd.array([3]), weight)
    assert (weight.asscalar(), updater.states[0].asscalar()) == (7, 7)
