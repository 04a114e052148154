"""What the tests of recurrent networks ask of both libraries."""

import inspect

import mxnet as mx
import numpy as np
from mxnet.gluon import rnn
from mxnet.gluon.contrib import rnn as more


def stacked(stack, *cells):
    for cell in cells:
        stack.add(cell)
    return stack


LAYERS = {
    "relu": lambda: rnn.RNN(4, 2),
    "tanh": lambda: rnn.RNN(4, activation="tanh", bidirectional=True),
    "lstm": lambda: rnn.LSTM(4, 2, "NTC", bidirectional=True),
    "projected": lambda: rnn.LSTM(4, 2, projection_size=3, bidirectional=True),
    "gru": lambda: rnn.GRU(4, 3, dropout=0.5),
}
# Each with the shape of one sample at one step.
CELLS = {
    "plain": (lambda: rnn.RNNCell(4, "softsign"), (5,)),
    "lstm": (lambda: rnn.LSTMCell(4, activation="relu", recurrent_activation="tanh"), (5,)),
    "projected": (lambda: more.VariationalDropoutCell(more.LSTMPCell(4, 3), 0.5), (5,)),
    "stack": (
        lambda: stacked(
            rnn.SequentialRNNCell(),
            rnn.BidirectionalCell(rnn.GRUCell(2), rnn.ZoneoutCell(rnn.LSTMCell(2), 0.5, 0.5)),
            rnn.DropoutCell(0.5),
            rnn.ResidualCell(rnn.GRUCell(4)),
        ),
        (5,),
    ),
    "conv1": (lambda: more.Conv1DRNNCell((2, 7), 3, 3, 3, i2h_dilate=2), (2, 7)),
    "conv2": (lambda: more.Conv2DLSTMCell((2, 4, 5), 3, (2, 3), 3, 1, h2h_dilate=2), (2, 4, 5)),
    "conv3": (lambda: more.Conv3DGRUCell((2, 3, 4, 3), 2, 2, 3), (2, 3, 4, 3)),
}
SYMBOLIC = {
    "fused": (lambda: mx.rnn.FusedRNNCell(4, 2, bidirectional=True, get_next_state=True), (5,)),
    "unfused": (lambda: mx.rnn.FusedRNNCell(4, 2, "gru", True, 0.5).unfuse(), (5,)),
    "stack": (
        lambda: stacked(
            mx.rnn.SequentialRNNCell(),
            mx.rnn.ZoneoutCell(mx.rnn.LSTMCell(4, forget_bias=2), 0.5, 0.5),
            mx.rnn.ResidualCell(mx.rnn.RNNCell(4)),
        ),
        (5,),
    ),
    "conv": (lambda: mx.rnn.ConvRNNCell((2, 2, 5, 5), 3, i2h_stride=(2, 2)), (2, 5, 5)),
    "conv_lstm": (lambda: mx.rnn.ConvLSTMCell((2, 2, 5, 5), 3), (2, 5, 5)),
    "conv_gru": (lambda: mx.rnn.ConvGRUCell((2, 2, 5, 5), 3), (2, 5, 5)),
}


def sequences(*step_shape):
    return mx.nd.array(np.random.RandomState(0).uniform(-1, 1, (2, 3, *step_shape)))


def exchange(block, run, path, saving):
    """Saves random parameters or loads them, and gives the block's description and results."""
    if saving:
        block.initialize()
        run()
        for param in block.collect_params().values():
            param.set_data(mx.nd.random.uniform(-0.5, 0.5, param.shape))
        block.save_parameters(path)
    else:
        block.load_parameters(path)
    output, states = run()
    return [repr(block), *block.collect_params()], [each.asnumpy() for each in (output, *states)]


def run_layer(name, path, saving):
    with mx.name.NameManager():
        layer = LAYERS[name]()
    states = layer.begin_state(2 if name == "lstm" else 3, mx.nd.ones)
    return exchange(layer, lambda: layer(sequences(5), states), path, saving)


def run_cell(name, path, saving):
    make, shape = CELLS[name]
    with mx.name.NameManager():
        cell = make()
    # 1.9.1 fails on lengths for a BidirectionalCell inside a stack.
    lengths = None if name == "stack" else mx.nd.array([3, 2])
    options = {"merge_outputs": True, "valid_length": lengths}
    return exchange(cell, lambda: cell.unroll(3, sequences(*shape), **options), path, saving)


def export_layer(name, prefix, batch):
    net = stacked(mx.gluon.nn.HybridSequential(), LAYERS[name]())
    net.initialize(mx.init.Uniform(0.5))
    net.hybridize()
    output = net(mx.nd.array(batch)).asnumpy()
    net.export(prefix)
    return output


def run_symbolic(name, prefix, saving):
    """As `exchange`, through a checkpoint. The description includes what initializers give."""
    make, shape = SYMBOLIC[name]
    cell, batch = make(), sequences(*shape)
    output, _ = cell.unroll(3, mx.sym.var("data"), merge_outputs=True)
    module = mx.mod.Module(output, label_names=None)
    module.bind([("data", batch.shape)], for_training=False)
    module.init_params(mx.init.Constant(0.25))
    weights = module.get_params()[0]
    first = {key: array.asnumpy().tolist() for key, array in cell.unpack_weights(weights).items()}
    if saving:
        drawn = {
            key: mx.nd.random.uniform(-0.5, 0.5, array.shape) for key, array in weights.items()
        }
        mx.rnn.save_rnn_checkpoint(cell, prefix, 0, output, drawn, {})
    module.set_params(*mx.rnn.load_rnn_checkpoint(cell, prefix, 0)[1:])
    module.forward(mx.io.DataBatch([batch]))
    return [first, cell.state_info], [module.get_outputs()[0].asnumpy()]


def ctc_losses():
    scores, labels = sequences(5), mx.nd.array([[1, 0], [3, -1]])
    steps, counts = mx.nd.array([3, 2]), mx.nd.array([1, 1])
    by_time = mx.gluon.loss.CTCLoss("TNC", "TN", weight=2)
    losses = (
        mx.gluon.loss.CTCLoss()(scores, labels),
        mx.gluon.loss.CTCLoss()(scores, labels, None, counts),
        by_time(scores.swapaxes(0, 1), labels.T, steps, None, steps),
    )
    return np.array([loss.asnumpy() for loss in losses])


def signatures():
    """The names of the arguments of each public class and function, and their plain defaults."""
    found = {}
    for module in (rnn, more, mx.rnn):
        for name, value in vars(module).items():
            if callable(value) and "rnn" in value.__module__ and not name.startswith("_"):
                found[f"{module.__name__}.{name}"] = [
                    (each.name, None if callable(each.default) else each.default)
                    for each in inspect.signature(value).parameters.values()
                ]
    return found
