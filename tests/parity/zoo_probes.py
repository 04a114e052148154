"""What the tests of the model zoo ask of both libraries."""

import re

import mxnet as mx
import numpy as np
from mxnet.gluon.model_zoo import model_store, vision


def stored_files():
    """The hash in the file name of each model that `get_model` offers when it refuses a name."""
    try:
        vision.get_model("?")
    except ValueError as error:
        names = re.findall(r"\b(?:[a-z]+net|vgg|inception)[\w.]*", str(error))
    return {name: model_store.short_hash(name) for name in names}


def describe(name, side):
    """A network's parameters under both kinds of name, and its layers' shapes and settings."""
    with mx.name.NameManager():
        network = vision.get_model(name)
        graph = network(mx.sym.var("data")).get_internals()
    shapes = graph.infer_shape(data=(1, 3, side, side))[1]
    parameters = network._collect_params_with_prefix()
    return {
        "keys": {key: parameter.name for key, parameter in parameters.items()},
        "order": list(network.collect_params()),
        "shapes": {key: parameter.shape for key, parameter in parameters.items()},
        "settings": graph.attr_dict(),
        "printed": repr(network),
        "layers": dict(zip(graph.list_outputs(), shapes)),  # noqa: B905, for the wheel's Python
    }


def save_random(name, folder, batch):
    """Stores made-up weights as the pretrained ones, and gives their predictions."""
    network = vision.get_model(name, classes=10)
    network.infer_shape(mx.nd.array(batch))
    network.initialize("zeros")
    random = np.random.default_rng(0)
    for key, parameter in network.collect_params().items():
        shape = parameter.shape
        # Weights of this spread keep the signal alive through a ReLU.
        spread = (6 / np.prod(shape[1:])) ** 0.5 if len(shape) > 1 else 0.1
        values = (2 * random.random(shape, "float32") - 1) * spread
        parameter.set_data(mx.nd.array(values + key.endswith(("gamma", "var"))))
    network.save_parameters(f"{folder}/{name}-{model_store.short_hash(name)}.params")
    return network(mx.nd.array(batch)).asnumpy()
