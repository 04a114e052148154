"""What the tests of quantized graphs ask of both libraries."""

import logging
import os

import mxnet as mx
import numpy as np


def allow_onednn():
    """Under 1.9.1, this must come before anything is computed."""
    os.environ["MXNET_MKLDNN_ENABLED"] = "1"


def made_up(graph, shape):
    """Weights that keep the signal's size, by name."""
    random = np.random.RandomState(0)
    arguments, _, states = graph.infer_shape(data=shape)
    names = graph.list_arguments() + graph.list_auxiliary_states()
    arrays = {}
    for name, sizes in sorted(zip(names, arguments + states, strict=True)):
        spread = (6 / np.prod(sizes[1:])) ** 0.5 if len(sizes) > 1 else 0.2
        center = 1 if name.endswith(("gamma", "var")) else 0
        arrays[name] = mx.nd.array(random.uniform(center - spread, center + spread, sizes))
    del arrays["data"]
    return arrays


def outputs_of(graph, arrays, batch):
    arguments = {name: arrays[name] for name in graph.list_arguments() if name != "data"}
    states = {name: arrays[name] for name in graph.list_auxiliary_states()}
    arguments["data"] = mx.nd.array(batch)
    executor = graph.bind(mx.cpu(), arguments, grad_req="null", aux_states=states)
    return [output.asnumpy() for output in executor.forward()]


def run_made_up(path, batch, names):
    """The values with these names."""
    graph = mx.sym.load(path)
    inner = graph.get_internals()
    chosen = mx.sym.Group([inner[name] for name in names])
    return outputs_of(chosen, made_up(graph, batch.shape), batch)


def run_checkpoint(prefix, batch, name=None):
    """The value with that name, or else the output."""
    graph, arguments, states = mx.model.load_checkpoint(prefix, 0)
    chosen = graph.get_internals()[name] if name else graph
    return outputs_of(chosen, {**arguments, **states}, batch)[0]


def run_in_graph(call):
    """A call of spec_calls.py through an executor, since 1.9.1 has some operators only there."""
    names = [f"input{index}" for index in range(len(call.values))]
    graph = mx.sym.Group(call.apply(list(map(mx.sym.var, names)), module=mx.sym))
    arrays = dict(zip(names, call.arrays(), strict=True))
    states = {name: arrays.pop(name) for name in graph.list_auxiliary_states()}
    executor = graph.bind(mx.cpu(), arrays, grad_req="null", aux_states=states)
    return [output.asnumpy() for output in executor.forward()]


def resnet(version):
    network = mx.gluon.model_zoo.vision.get_resnet(version, 18, classes=100, prefix="net_")
    return network(mx.sym.var("data"))


def attention():
    def dense(data, width, name):
        return mx.sym.FullyConnected(data, num_hidden=width, flatten=False, name=name)

    parts = dense(mx.sym.var("data"), 96, "parts")
    weights = mx.sym.softmax(mx.sym.contrib.interleaved_matmul_selfatt_qk(parts, heads=4))
    mixed = mx.sym.contrib.interleaved_matmul_selfatt_valatt(parts, weights, heads=4)
    hidden = mx.sym.LeakyReLU(dense(dense(mixed, 32, "joined"), 64, "wide"), act_type="gelu")
    return dense(mx.sym.Activation(dense(hidden, 48, "narrow"), "relu"), 32, "last")


def branches():
    def convolved(data, name, **options):
        return mx.sym.Convolution(
            data, kernel=(3, 3), pad=(1, 1), num_filter=16, name=name, **options
        )

    stem = mx.sym.clip(convolved(mx.sym.var("data"), "stem"), 0, 6)
    left = mx.sym.Activation(convolved(stem, "left", num_group=16), "relu")
    right = convolved(stem, "right", num_group=2)
    pooled = mx.sym.Pooling(
        mx.sym.concat(left, right), kernel=(2, 2), stride=(2, 2), pool_type="avg"
    )
    hidden = mx.sym.Activation(mx.sym.FullyConnected(pooled, num_hidden=64, name="hidden"), "tanh")
    return mx.sym.FullyConnected(hidden, num_hidden=50, name="last")


NETWORKS = {
    "resnet_v1": (lambda: resnet(1), (2, 3, 64, 64)),
    "resnet_v2": (lambda: resnet(2), (2, 3, 64, 64)),
    "attention": (attention, (12, 2, 32)),
    "branches": (branches, (4, 3, 12, 12)),
}


def save_fused(name, prefix, batch, options):
    """Under 1.9.1, fuses a network, quantizes it if there are options, and saves it.

    Gives what the plain network computes.
    """
    from mxnet.contrib import quantization

    plain = NETWORKS[name][0]()
    arrays = made_up(plain, batch.shape)
    expected = outputs_of(plain, arrays, batch)[0]
    states = {name: arrays.pop(name) for name in plain.list_auxiliary_states()}
    graph = plain.get_backend_symbol("MKLDNN_QUANTIZE" if options else "MKLDNN")
    if options:
        graph, arrays, states = quantization.quantize_model(
            graph,
            arrays,
            states,
            label_names=None,
            calib_data=mx.io.NDArrayIter(batch, batch_size=len(batch)),
            quantized_dtype="auto",
            logger=logging.getLogger("quiet"),
            **options,
        )
        graph = graph.get_backend_symbol("MKLDNN_QUANTIZE")
    mx.model.save_checkpoint(prefix, 0, graph, arrays, states)
    return expected
