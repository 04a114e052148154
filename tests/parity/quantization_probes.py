"""Fusing and quantizing, which either library does, and running the result."""

import json

import mxnet as mx
import numpy as np


def _arrays(values):
    return {name: mx.nd.array(each, dtype=each.dtype) for name, each in values.items()}


def outline(text):
    """Each node's name, operator, inputs, and the operators of its subgraph."""
    nodes = json.loads(text)["nodes"]
    return [
        (
            node["name"],
            node["op"],
            [(nodes[index]["name"], output) for index, output, *_ in node["inputs"]],
            [each["op"] for inner in node.get("subgraphs", ()) for each in inner["nodes"]],
        )
        for node in nodes
    ]


def fuse(text, backend):
    return mx.sym.load_json(text).get_backend_symbol(backend).tojson()


def rewrite(text, parameters, options):
    graph, outputs = mx.contrib.quant._quantize_symbol(
        mx.sym.load_json(text), mx.cpu(), offline_params=parameters, **options
    )
    ranges = dict.fromkeys(outputs, (-1.0, 1.0))
    graph = mx.contrib.quant._calibrate_quantized_sym(graph, ranges)
    return graph.tojson(), sorted(outputs)


def quantize(text, arguments, states, data, options):
    batches = mx.io.NDArrayIter(data, batch_size=len(data))
    graph, arguments, _ = mx.contrib.quant.quantize_model_mkldnn(
        mx.sym.load_json(text),
        _arrays(arguments),
        _arrays(states),
        label_names=None,
        calib_mode="naive",
        calib_data=batches,
        **options,
    )
    return graph.tojson(), {name: each.asnumpy() for name, each in arguments.items()}


def predict(text, arguments, states, data):
    arguments = _arrays({**arguments, "data": data})
    executor = mx.sym.load_json(text).bind(
        mx.cpu(), arguments, aux_states=_arrays(states), grad_req="null"
    )
    return executor.forward()[0].asnumpy()


def threshold(values):
    limit = np.abs(values).max()
    histogram = *np.histogram(values, 8001, (-limit, limit)), values.min(), values.max(), limit
    return np.ravel(mx.contrib.quant._get_optimal_threshold(histogram, "int8")[2])
