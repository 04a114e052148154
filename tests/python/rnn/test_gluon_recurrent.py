"""Gluon's recurrent layers and cells, against each other."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon, nd
from mxnet.gluon import rnn
from mxnet.gluon.contrib import rnn as more


def uniform(*shape):
    return nd.random.uniform(-1, 1, shape)


def assert_same(actual, expected):
    np.testing.assert_allclose(actual.asnumpy(), expected.asnumpy(), atol=1e-5)


def ready(block):
    block.initialize(mx.init.Uniform(0.5))
    return block


def output_and_gradients(block, run):
    with autograd.record():
        output = run()
    output.backward(nd.arange(output.size).sin().reshape(output.shape))
    return [output, *(param.grad().copy() for param in block.collect_params().values())]


@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize("kind", [rnn.RNN, rnn.LSTM, rnn.GRU])
def test_a_layer_equals_its_cells(kind, hybridize):
    layer = ready(kind(3, 2, layout="NTC", bidirectional=True, use_sequence_length=True))
    layer.hybridize(hybridize)
    data, lengths = uniform(3, 4, 5), nd.array([4, 1, 3])
    fused = output_and_gradients(layer, lambda: layer(data, sequence_length=lengths))
    stack = layer._unfuse()
    stack.hybridize(hybridize)
    plain = output_and_gradients(layer, lambda: stack.unroll(4, data, valid_length=lengths)[0])
    for pair in zip(fused, plain, strict=True):
        assert_same(*pair)


def test_a_projected_layer_equals_the_projected_cell():
    layer = ready(rnn.LSTM(4, projection_size=2, prefix="net_"))
    cell = more.LSTMPCell(4, 2, prefix="net_l0_")
    data = uniform(5, 3, 6)
    expected, finals = layer(data, layer.begin_state(3))
    cell.collect_params().load_dict({n: p.data() for n, p in layer.collect_params().items()})
    actual, states = cell.unroll(5, data, layout="TNC", merge_outputs=True)
    assert_same(actual, expected)
    assert_same(states[1], finals[1][0])


def test_the_input_size_is_inferred_inside_a_graph():
    net = gluon.nn.HybridSequential()
    net.add(gluon.nn.Dense(7, flatten=False), rnn.GRU(3, 2, bidirectional=True))
    ready(net).hybridize()
    assert net(uniform(4, 2, 5)).shape == (4, 2, 6)
    assert net[1].r0_i2h_weight.shape == (9, 7)


def test_a_hybridized_layer_gives_states_only_when_it_gets_them():
    layer, data = ready(rnn.LSTM(3)), uniform(4, 2, 5)
    layer.hybridize()
    alone = layer(data)
    output, (state, _) = layer(data, layer.begin_state(2))
    assert_same(output, alone)
    assert_same(state[0], layer(data)[-1])


def test_a_layer_names_what_is_wrong_with_a_call():
    layer, data = ready(rnn.GRU(3)), uniform(4, 2, 5)
    with pytest.raises(ValueError, match="states of the shapes"):
        layer(data, layer.begin_state(3))
    with pytest.raises(ValueError, match="use_sequence_length"):
        layer(data, sequence_length=nd.array([1, 2]))


def test_final_states_are_those_of_each_last_step():
    cell, data = ready(rnn.LSTMCell(3)), uniform(2, 4, 5)
    _, states = cell.unroll(4, data, valid_length=nd.array([4, 2]))
    _, expected = cell.unroll(2, data[1:, :2])
    assert_same(states[1][1:], expected[1])


def test_a_residual_cell_adds_its_input():
    base, data = ready(rnn.GRUCell(5)), uniform(2, 3, 5)
    expected = base.unroll(3, data, merge_outputs=True)[0] + data
    cell = rnn.ResidualCell(base)
    assert_same(cell.unroll(3, data, merge_outputs=True)[0], expected)
    assert_same(cell(data[:, 0], cell.begin_state(batch_size=2))[0], expected[:, 0])
    with pytest.raises(AssertionError, match="modifier"):
        base.begin_state(2)


def test_zoneout_keeps_old_states_only_in_training():
    cell = ready(rnn.ZoneoutCell(rnn.RNNCell(200), zoneout_states=0.5))
    data, old = uniform(1, 4), uniform(1, 200)
    new, (state,) = cell(data, [old])
    assert_same(state, new)
    with autograd.train_mode():
        _, (state,) = cell(data, [old])
    assert 60 < (state == old).sum().asscalar() < 140
    assert ((state == old) + (state == new)).min().asscalar() == 1


@pytest.mark.parametrize("drop_states", [0, 0.5])
def test_variational_dropout_drops_the_same_at_every_step(drop_states):
    cell = ready(more.VariationalDropoutCell(rnn.GRUCell(50), 0.2, drop_states, 0.5))
    with autograd.train_mode():
        first, second = (
            cell.unroll(3, uniform(2, 3, 40), merge_outputs=True)[0].asnumpy() == 0
            for _ in range(2)
        )
    assert (first == first[:, :1]).all()
    assert (first != second).any()


@pytest.mark.parametrize("kind", [more.Conv2DRNNCell, more.Conv2DLSTMCell, more.Conv2DGRUCell])
def test_convolutional_cells_with_the_channels_last(kind):
    first, last = (
        ready(kind((2, 6, 5), 4, 3, 3)),
        ready(kind((6, 5, 2), 4, 3, 3, conv_layout="NHWC")),
    )
    for name, param in first._reg_params.items():
        value = param.data()
        getattr(last, name).set_data(nd.moveaxis(value, 1, 3) if value.ndim == 4 else value)
    data = uniform(2, 3, 2, 6, 5)
    expected, _ = first.unroll(3, data, merge_outputs=True)
    actual, _ = last.unroll(3, nd.moveaxis(data, 2, 4), merge_outputs=True)
    assert_same(actual, nd.moveaxis(expected, 2, 4))


@pytest.mark.parametrize("hybridize", [False, True])
def test_ctc_loss_takes_the_last_class_for_the_blank(hybridize):
    loss = gluon.loss.CTCLoss()
    loss.hybridize(hybridize)
    # Of nine equally likely paths, three spell one label and one spells two.
    actual = loss(nd.zeros((2, 2, 3)), nd.array([[0, 1], [0, 1]]), None, nd.array([1, 2]))
    assert_same(actual, nd.array([3, 9]).log())


class Unrolled(gluon.HybridBlock):
    def __init__(self, cell):
        super().__init__()
        self.cell = cell

    def hybrid_forward(self, F, data, states, lengths):
        return more.dynamic_unroll(self.cell, data, states, layout="NTC", valid_length=lengths)


@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize("use_lengths", [False, True])
def test_dynamic_unroll_equals_unroll(use_lengths, hybridize):
    cell = ready(rnn.LSTMCell(3, input_size=5))
    net, first = Unrolled(cell), [uniform(2, 3), uniform(2, 3)]
    net.hybridize(hybridize)
    for steps in (2, 4):
        data, lengths = uniform(2, steps, 5), nd.array([steps, 1]) if use_lengths else None
        output, states = net(data, first, lengths)
        expected, finals = cell.unroll(steps, data, first, "NTC", True, lengths)
        for pair in zip([output, *states], [expected, *finals], strict=True):
            assert_same(*pair)
