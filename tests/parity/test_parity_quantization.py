"""Fused and quantized graphs are those of 1.9.1, and either library runs the other's."""

import numpy as np
import pytest
import quantization_probes as probes
from quantization_checks import attention, error_of, model_of, residual, samples

NETWORKS = {"residual": (residual, (8, 4, 6, 6)), "attention": (attention, (5, 2, 24))}


@pytest.fixture(params=NETWORKS)
def model(request):
    """A graph's text, its arguments, its auxiliary states, and data."""
    make, shape = NETWORKS[request.param]
    graph, *arrays = model_of(make(), shape)
    values = [{name: x.asnumpy() for name, x in each.items()} for each in arrays]
    return graph.tojson(), *values, samples(shape).asnumpy()


@pytest.mark.parametrize("backend", ["MKLDNN", "MKLDNN_QUANTIZE"])
def test_the_same_nodes_are_fused(oracle, model, backend):
    ours, theirs = probes.fuse(model[0], backend), oracle.ask(probes.fuse, model[0], backend)
    assert probes.outline(ours) == probes.outline(theirs)
    assert error_of(oracle.ask(probes.predict, ours, *model[1:]), probes.predict(*model)) < 1e-5


@pytest.mark.parametrize("mode", ["smart", "full"])
@pytest.mark.parametrize("fused", [False, True])
def test_the_same_nodes_are_quantized(oracle, model, mode, fused):
    text = probes.fuse(model[0], "MKLDNN_QUANTIZE") if fused else model[0]
    request = text, list(model[1]), {"quantize_mode": mode}
    ours, theirs = probes.rewrite(*request), oracle.ask(probes.rewrite, *request)
    assert (probes.outline(ours[0]), ours[1]) == (probes.outline(theirs[0]), theirs[1])
    if fused:
        finished = oracle.ask(probes.fuse, theirs[0], "MKLDNN_QUANTIZE")
        assert probes.outline(probes.fuse(ours[0], "MKLDNN_QUANTIZE")) == probes.outline(finished)


@pytest.mark.parametrize("granularity", ["tensor-wise", "channel-wise"])
@pytest.mark.parametrize("dtype", ["auto", "int8"])
def test_a_quantized_model_runs_in_the_other(sides, model, dtype, granularity):
    """Within the rounding that test_quantizing_graphs.py allows."""
    save, load = sides
    options = {"quantized_dtype": dtype, "quantize_granularity": granularity}
    quantized = save(probes.quantize, *model, options)
    assert error_of(load(probes.predict, *quantized, *model[2:]), probes.predict(*model)) < 0.05


@pytest.mark.parametrize("distribution", ["normal", "laplace", "uniform"])
def test_entropy_finds_the_same_threshold(oracle, distribution):
    values = getattr(np.random.default_rng(0), distribution)(size=5000)
    np.testing.assert_allclose(probes.threshold(values), oracle.ask(probes.threshold, values), 1e-6)
