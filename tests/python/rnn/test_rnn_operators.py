"""What 1.9.1 cannot compute on a CPU, against NumPy, and the errors of the sequence operators."""

import itertools

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd
from numpy.testing import assert_allclose

SIZES = {"state_size": 2, "num_layers": 1}


def uniform(*shape):
    return nd.array(np.random.default_rng(shape).uniform(-1, 1, shape), dtype="float64")


def inputs_for(data_shape, **params):
    graph = mx.sym.RNN(mx.sym.var("data"), **params)
    return [uniform(*shape) for shape in graph.infer_shape(data=data_shape)[0]]


@pytest.mark.parametrize("mode", ["rnn_relu", "rnn_tanh", "lstm", "gru"])
def test_lengths_give_what_each_sequence_gives_alone(mode):
    params = {"mode": mode, "state_size": 3, "num_layers": 2, "bidirectional": True}
    data, weights, *states = inputs_for((4, 3, 2), **params)
    lengths = [4, 0, 2]
    data[2:, 2] = np.nan
    output, *finals = nd.RNN(
        data,
        weights,
        *states,
        nd.array(lengths),
        use_sequence_length=True,
        state_outputs=True,
        **params,
    )
    for sample, length in enumerate(lengths):
        assert not output.asnumpy()[length:, sample].any()
        expected = [state[:, sample : sample + 1] for state in states]
        if length:
            alone = data[:length, sample : sample + 1]
            own, *expected = nd.RNN(alone, weights, *expected, state_outputs=True, **params)
            assert_allclose(output.asnumpy()[:length, sample], own.asnumpy()[:, 0], atol=1e-12)
        for final, state in zip(finals, expected, strict=True):
            assert_allclose(final.asnumpy()[:, sample], state.asnumpy()[:, 0], atol=1e-12)


def test_clipping_applies_to_the_cell_at_every_step():
    inputs = inputs_for((4, 3, 2), mode="lstm", **SIZES)
    inputs[3][0, 0, 0] = np.nan
    clip = {"lstm_state_clip_min": -0.1, "lstm_state_clip_max": 0.2, "lstm_state_clip_nan": True}
    output = nd.RNN(*inputs, mode="lstm", **SIZES, **clip).asnumpy()
    data, packed, (state,), (cell,) = (array.asnumpy() for array in inputs)
    (i2h, h2h), bias = packed[:32].reshape(2, 8, 2), packed[32:].reshape(2, 8).sum(0)
    for step, actual in zip(data, output, strict=True):
        i, f, g, o = np.split(step @ i2h.T + state @ h2h.T + bias, 4, axis=1)
        cell = cell / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
        cell = np.clip(np.nan_to_num(cell, nan=-0.1), -0.1, 0.2)
        state = np.tanh(cell) / (1 + np.exp(-o))
        assert_allclose(actual, state, atol=1e-12)


def test_dropout_acts_between_layers_and_only_in_training():
    for layers in (1, 2):
        params = {"mode": "gru", "state_size": 8, "num_layers": layers}
        inputs = inputs_for((4, 3, 2), **params)
        plain = nd.RNN(*inputs, **params).asnumpy()
        assert np.array_equal(nd.RNN(*inputs, p=0.5, **params).asnumpy(), plain)
        with autograd.train_mode():
            dropped = nd.RNN(*inputs, p=0.5, **params).asnumpy()
        assert np.array_equal(dropped, plain) == (layers == 1)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"mode": "gru", "projection_size": 2}, "projection_size needs mode lstm"),
        ({"mode": "lstm", "lstm_state_clip_min": 0}, "given together"),
        ({"mode": "lstm", "lstm_state_clip_min": 1, "lstm_state_clip_max": 0}, "is above"),
        ({"mode": "gru", "lstm_state_clip_min": 0, "lstm_state_clip_max": 1}, "need mode lstm"),
    ],
)
def test_parameters_that_do_not_go_together(params, message):
    with pytest.raises(mx.MXNetError, match=message):
        inputs_for((4, 3, 2), **params, **SIZES)


def test_packed_parameters_of_the_wrong_size():
    with pytest.raises(mx.MXNetError, match=r"parameters has shape \(35,?\), but must have \(36"):
        nd.RNN(uniform(4, 3, 2), uniform(35), uniform(1, 3, 2), mode="gru", **SIZES)


@pytest.mark.parametrize(
    ("op", "length"),
    [(nd.SequenceLast, 0), (nd.SequenceLast, 4), (nd.SequenceReverse, 4), (nd.SequenceReverse, -1)],
)
def test_a_length_outside_the_data_raises(op, length):
    with pytest.raises(IndexError):
        op(nd.ones((3, 2)), nd.array([1, length]), use_sequence_length=True).asnumpy()


def test_reversal_along_the_second_axis():
    data = nd.array([[1, 2, 3], [4, 5, 6]])
    result = nd.SequenceReverse(data, nd.array([2, 3]), use_sequence_length=True, axis=1)
    assert result.asnumpy().tolist() == [[2, 1, 3], [6, 5, 4]]


def ctc_with_gradient(scores, label, **params):
    scores.attach_grad()
    with autograd.record():
        loss = nd.CTCLoss(scores, nd.array([label]), **params)
    loss.backward()
    return loss.asscalar(), scores.grad.asnumpy()


@pytest.mark.parametrize("label", [[0, 0], [1, 0], [1, 1], [2, 1, 2], [1, 2, 0, 0, 0, 0]])
def test_ctc_sums_over_all_alignments(label):
    scores = uniform(4, 1, 3)
    chances, total = scores.softmax().asnumpy()[:, 0], 0
    for path in itertools.product(range(3), repeat=4):
        if [key for key, _ in itertools.groupby(path) if key] == [key for key in label if key]:
            total += chances[range(4), path].prod()
    assert ctc_with_gradient(scores, label)[0] == pytest.approx(-np.log(total), rel=1e-12)


@pytest.mark.parametrize("label", [[1, 1], [1, 2, 1], [3]])
def test_ctc_of_an_impossible_label_is_zero(label):
    loss, gradient = ctc_with_gradient(nd.array([[[0, 1, 2, -np.inf]]] * 2), label)
    assert loss == 0
    assert not gradient.any()


def test_ctc_does_not_underflow():
    loss, gradient = ctc_with_gradient(nd.array([[[0, -500, -np.inf]]] * 300), [1])
    assert loss == pytest.approx(500 - np.log(300), rel=1e-5)
    assert gradient[:, 0, 1].sum() == pytest.approx(-1, rel=1e-2)


def test_ctc_refuses_a_label_that_is_no_class():
    with pytest.raises(IndexError):
        nd.CTCLoss(nd.zeros((4, 2, 3)), nd.array([[3], [1]])).asnumpy()
