"""What the tests of whole models ask of both libraries."""

import mxnet as mx
import numpy as np
import probes


def describe(path, shapes):
    """A graph's names and attributes, and the shapes that follow from those of its inputs."""
    graph = mx.sym.load(path)
    return {
        "names": [graph.list_arguments(), graph.list_outputs(), graph.list_auxiliary_states()],
        "attributes": graph.attr_dict(),
        "shapes": graph.infer_shape(**shapes),
    }


def copy_graph(source, target):
    mx.sym.load(source).save(target)


def run_executor(prefix, batch):
    """The first output of a checkpoint."""
    executor = mx.sym.load(f"{prefix}-symbol.json").simple_bind(mx.cpu(), "null", data=batch.shape)
    arrays = {**executor.arg_dict, **executor.aux_dict}
    for key, saved in mx.nd.load(f"{prefix}-0000.params").items():
        saved.copyto(arrays[key.partition(":")[2]])
    return executor.forward(data=mx.nd.array(batch))[0].asnumpy()


def run_block(prefix, batch):
    """The output of a model whose only input is `data`."""
    block = mx.gluon.SymbolBlock.imports(f"{prefix}-symbol.json", "data", f"{prefix}-0000.params")
    return block(mx.nd.array(batch)).asnumpy()


def run_seeded(path, inputs):
    """The outputs of a graph without weights, on made-up ones that both libraries share."""
    graph = mx.sym.load(path)
    shapes = {name: values.shape for name, values in inputs.items()}
    executor = graph.simple_bind(mx.cpu(), "null", **shapes)
    random = np.random.RandomState(0)
    for name, array in sorted({**executor.arg_dict, **executor.aux_dict}.items()):
        spread = (3 * array.shape[0] / array.size) ** 0.5 if array.ndim > 1 else 0.1
        center = 1 if name.endswith(("gamma", "var")) else 0
        array[:] = random.uniform(center - spread, center + spread, array.shape).astype("float32")
    outputs = executor.forward(**{name: mx.nd.array(values) for name, values in inputs.items()})
    return [output.asnumpy() for output in outputs]


def export_network(name, prefix, batch):
    """Exports a network that has trained one step, and gives its predictions."""
    expected = probes.save_network(name, f"{prefix}.weights", batch)
    network = probes.make_network(name)
    network.load_parameters(f"{prefix}.weights")
    network.hybridize()
    network(mx.nd.array(batch))
    network.export(prefix)
    return expected
