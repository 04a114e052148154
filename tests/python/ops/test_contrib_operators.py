"""The operators of contrib whose results the spec's tests and MXNet 1.9.1 on a CPU cannot judge."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal


def wide(values):
    return nd.array(values, dtype="float64")


def gradient(function, values, head):
    data = wide(values)
    data.attach_grad()
    with mx.autograd.record():
        result = function(data)
    result.backward(wide(head))
    return data.grad.asnumpy()


@pytest.mark.parametrize("length", [1, 2, 3, 64, 97, 1000])
def test_fourier_transforms(length):
    lines = np.random.default_rng(0).normal(size=(40, 2 * length))
    expected = np.fft.fft(lines[:, :length]).view(float)
    assert_allclose(nd.contrib.fft(wide(lines[:, :length])).asnumpy(), expected, atol=1e-11)
    expected = np.fft.ifft(lines.view(complex)).real * length
    assert_allclose(nd.contrib.ifft(wide(lines)).asnumpy(), expected, atol=1e-11)


@pytest.mark.parametrize("equal_nan", [False, True])
def test_allclose_on_special_values(equal_nan):
    values = [0, 1e-9, 1, 1.000001, np.inf, -np.inf, np.nan]
    for a in values:
        for b in values:
            close = nd.contrib.allclose(wide([a]), wide([b]), equal_nan=equal_nan)
            assert close.asnumpy() == np.allclose(a, b, equal_nan=equal_nan), (a, b)


def test_allclose_tells_large_integers_apart():
    a, b = (nd.array([2**53 + k], dtype="int64") for k in range(2))
    assert not nd.contrib.allclose(a, b, rtol=0).asnumpy()
    assert nd.contrib.allclose(a, b, rtol=0, atol=1).asnumpy()


def test_count_sketch_refuses_a_position_outside():
    with pytest.raises(mx.MXNetError, match="5"):
        nd.contrib.count_sketch(nd.ones((1, 2)), nd.array([[0, 5]]), nd.ones((1, 2)), 3).asnumpy()


@pytest.mark.parametrize(
    ("function", "factor"),
    [
        (nd.contrib.round_ste, 1),
        (nd.contrib.sign_ste, 1),
        (lambda data: nd.contrib.gradientmultiplier(data, scalar=-0.5), -0.5),
    ],
)
def test_surrogate_gradients(function, factor):
    assert_array_equal(gradient(function, [-1.2, 0], [2, 4]), [2 * factor, 4 * factor])


def test_sparseness_penalty():
    average = wide([0.4, 0.4])

    def layer(data):
        return nd.IdentityAttachKLSparseReg(
            data, average, sparseness_target=0.2, penalty=0.5, momentum=0.75
        )

    slope = gradient(layer, [[0.4, 0.1], [0.2, 0.3]], np.ones((2, 2)))
    moved = np.array([0.375, 0.35])
    assert_allclose(slope, [1 + 0.5 * (0.8 / (1 - moved) - 0.2 / moved)] * 2)
    assert_array_equal(layer(wide([[0.9, 0.8]])).asnumpy(), [[0.9, 0.8]])
    assert_allclose(average.asnumpy(), moved, err_msg="only training moves the average")


def hawkes(lags, marks, length):
    inputs = [wide(each) for each in ([[1.5, 2]], [0.2, 0.3], [1, 2], [[0.5, 0]], [lags])]
    marks = nd.array([marks], dtype="int32")
    return [
        each.asnumpy() for each in nd.contrib.hawkesll(*inputs, marks, wide([length]), wide([4]))
    ]


def test_hawkes_likelihood_ignores_its_padding():
    likelihood, state = hawkes([1, 0.5, 1, np.nan], [0, 1, 0, -7], 3)
    intensities = [1.5 + 0.1 * np.exp(-1), 2, 1.5 + 0.2 * (0.5 * np.exp(-2.5) + np.exp(-1.5))]
    left = np.array([0.5 * np.exp(-4) + np.exp(-3) + np.exp(-1.5), np.exp(-5)])
    expected = np.log(intensities).sum() - 3.5 * 4 - np.dot([0.2, 0.3], [2.5, 1] - left)
    assert_allclose(likelihood, [expected])
    assert_allclose(state, [left])


def test_hawkes_refuses_an_unknown_mark():
    with pytest.raises(mx.MXNetError, match=r"marks holds 2|index 2"):
        hawkes([1, 1], [0, 2], 2)


def test_group_adagrad():
    optimizer = mx.optimizer.create("groupadagrad", learning_rate=0.5, eps=1, clip_gradient=3)
    weight, update = wide([[1, 1], [1, 1]]), mx.optimizer.get_updater(optimizer)
    for _ in range(2):
        update(0, wide([[1, -4], [0, 0]]), weight)
    steps = 0.5 * np.array([1, -3]) * (6**-0.5 + 11**-0.5)
    assert_allclose(weight.asnumpy(), [1 - steps, [1, 1]])
    with pytest.raises(ValueError, match="no weight decay"):
        mx.optimizer.contrib.GroupAdaGrad(wd=0.1).update(0, weight, weight, update.states[0])


@pytest.mark.parametrize("name", ["adamw_update", "mp_adamw_update"])
def test_symbolic_adamw(name):
    names = ["weight", "grad", "mean", "var"] + ["weight32"] * name.startswith("mp")
    options = {"rescale_grad": 0.5, "lr": 0.1, "eta": 2, "wd": 0.25, "beta1": 0.5, "beta2": 0.75}
    ours, expected = ({key: nd.array([1, 2 + k]) for k, key in enumerate(names)} for _ in range(2))
    symbol = getattr(mx.sym.contrib, name)(*map(mx.sym.var, names), **options)
    arguments = {key: ours[key] for key in symbol.list_arguments()}
    states = {key: ours[key] for key in symbol.list_auxiliary_states()}
    (weight,) = symbol.bind(mx.cpu(), arguments, aux_states=states).forward()
    stepped = getattr(nd.contrib, name)(*expected.values(), **options)
    assert_array_equal(weight.asnumpy(), stepped.asnumpy())
    assert_array_equal(ours["var"].asnumpy(), expected["var"].asnumpy())
