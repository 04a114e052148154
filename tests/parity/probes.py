"""What the tests ask of both libraries, besides the calls of spec_calls.py."""

import mxnet as mx
import numpy as np
from spec_calls import dtype_of, to_array, to_numpy


def declared_arguments(name):
    """Under 1.9.1, the name and the description of the type of each input and parameter."""
    arguments = mx.operator.get_operator_arguments(name)
    return list(zip(arguments.names, arguments.types, strict=True))


def run_into(call, outputs):
    """Runs a call with `out=`, given as (shape, dtype). 1.9.1's multi-array updates need that."""
    out = [to_array(np.zeros(shape), dtype) for shape, dtype in outputs]
    return call.run(apply=lambda inputs: call.apply(inputs, out=out))


def save_arrays(path, arrays, numpy_shapes):
    """`arrays` is a list or a dict of (values, dtype)."""
    with mx.np_shape(numpy_shapes):
        if isinstance(arrays, dict):
            mx.nd.save(path, {name: to_array(*each) for name, each in arrays.items()})
        else:
            mx.nd.save(path, [to_array(*each) for each in arrays])


def load_arrays(path, numpy_shapes):
    """The inverse of save_arrays."""
    with mx.np_shape(numpy_shapes):
        arrays = mx.nd.load(path)
        if isinstance(arrays, dict):
            return {name: (to_numpy(each), dtype_of(each)) for name, each in arrays.items()}
        return [(to_numpy(each), dtype_of(each)) for each in arrays]


def make_network(name):
    nn = mx.gluon.nn
    if name == "resnet18":
        return mx.gluon.model_zoo.vision.resnet18_v1(classes=10)
    network = nn.HybridSequential()
    if name == "lenet":
        for filters in (20, 50):
            network.add(nn.Conv2D(filters, 5, activation="tanh"), nn.MaxPool2D(2))
    for width in (500,) if name == "lenet" else (128, 64):
        network.add(nn.Dense(width, activation="relu"))
    network.add(nn.Dense(10))
    return network


def save_network(name, path, batch):
    """Saves weights after one training step, which moves every kind, and gives the predictions."""
    mx.random.seed(1)
    np.random.seed(1)
    network = make_network(name)
    network.initialize(mx.init.Xavier())
    trainer = mx.gluon.Trainer(network.collect_params(), "sgd", {"learning_rate": 0.01})
    labels = mx.nd.array(np.arange(len(batch)))
    with mx.autograd.record():
        loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()(network(mx.nd.array(batch)), labels)
    loss.backward()
    trainer.step(len(batch))
    network.save_parameters(path)
    return network(mx.nd.array(batch)).asnumpy()


def load_network(name, path, batch, hybridize):
    """The predictions of saved weights."""
    network = make_network(name)
    network.load_parameters(path)
    network.hybridize(hybridize)
    return network(mx.nd.array(batch)).asnumpy()


def monitored_names(call):
    """The names that a monitor is shown for the call, as a node `n` of an executor."""
    names = []
    arrays = {f"x{k}": array for k, array in enumerate(call.arrays())}
    node = mx.sym.Group(call.apply([mx.sym.var(name) for name in arrays], mx.sym, name="n"))
    states = {name: arrays.pop(name) for name in node.list_auxiliary_states()}
    executor = node.bind(mx.cpu(), arrays, aux_states=states)
    executor.set_monitor_callback(lambda name, _: names.append(name), monitor_all=True)
    executor.forward()
    mx.nd.waitall()
    return [name.decode() for name in names]
