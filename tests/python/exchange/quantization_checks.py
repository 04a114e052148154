"""Small graphs with random parameters, and ways to look at them."""

import json

import mxnet as mx
import numpy as np

SHAPE = (8, 4, 6, 6)


def conv(x, name, **options):
    return mx.sym.Convolution(x, kernel=(3, 3), pad=(1, 1), num_filter=4, name=name, **options)


def dense(x, name):
    return mx.sym.FullyConnected(x, num_hidden=8, name=name)


def relu(x, name):
    return mx.sym.Activation(x, act_type="relu", name=name)


def residual():
    x = conv(mx.sym.var("data"), "conv0", no_bias=True)
    x = relu(mx.sym.BatchNorm(x, fix_gamma=False, name="norm0"), "relu0")
    branch = mx.sym.BatchNorm(conv(x, "conv1"), name="norm1")
    x = relu(mx.sym.elemwise_add(x, branch, name="sum"), "relu1")
    x = mx.sym.Flatten(mx.sym.Pooling(x, kernel=(2, 2), stride=(2, 2), name="pool"), name="flat")
    return dense(mx.sym.Dropout(relu(dense(x, "dense0"), "relu2"), name="drop"), "dense1")


def attention():
    """Takes data of shape (length, batch, 3 * width)."""
    x = mx.sym.var("data")
    scores = mx.sym.contrib.interleaved_matmul_selfatt_qk(x, heads=2)
    return mx.sym.contrib.interleaved_matmul_selfatt_valatt(x, scores.softmax(), heads=2)


def model_of(graph, shape=SHAPE):
    """The graph, its arguments and its auxiliary states."""
    rng = np.random.default_rng(0)
    of_arguments, _, of_states = graph.infer_shape(data=shape)
    arguments = zip(graph.list_arguments(), of_arguments, strict=True)
    states = zip(graph.list_auxiliary_states(), of_states, strict=True)
    return (
        graph,
        {name: mx.nd.array(rng.normal(0, 0.3, s)) for name, s in arguments if name != "data"},
        {name: mx.nd.array(rng.uniform(0.5, 1, s)) for name, s in states},
    )


def samples(shape=SHAPE, low=-1):
    return mx.nd.array(np.random.default_rng(1).uniform(low, 1, shape))


def predict(model, data):
    graph, arguments, states = model
    executor = graph.bind(mx.cpu(), {**arguments, "data": data}, aux_states=states, grad_req="null")
    return executor.forward()[0].asnumpy()


def nodes_of(graph):
    """The operator of each node that has one, by name."""
    nodes = json.loads(graph.tojson())["nodes"]
    return {node["name"]: node["op"] for node in nodes if node["op"] != "null"}


def error_of(actual, expected):
    """The root mean square, relative to that of the expected values."""
    assert actual.shape == expected.shape
    assert actual.dtype == expected.dtype
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)
