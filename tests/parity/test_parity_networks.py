"""Weights that either library saves give the same outputs in the other."""

import model_probes
import numpy as np
import probes
import pytest
from spec_cases import assert_near, coarsest

NETWORKS = {"mlp": (4, 784), "lenet": (4, 1, 28, 28), "resnet18": (4, 3, 64, 64)}


@pytest.mark.parametrize("name", NETWORKS)
def test_saved_weights_give_the_same_outputs(sides, name, tmp_path):
    save, load = sides
    path = str(tmp_path / f"{name}.params")
    batch = np.random.default_rng(0).uniform(-1, 1, NETWORKS[name]).astype("float32")
    expected = save(probes.save_network, name, path, batch)
    assert np.ptp(expected, axis=0).max() > 1e-3, "the outputs must depend on the input"
    for hybridize in (False, True):
        actual = load(probes.load_network, name, path, batch, hybridize)
        assert_near(actual, expected, coarsest(["float32"]), "the predictions")


@pytest.mark.parametrize("name", NETWORKS)
def test_an_export_gives_the_same_outputs(sides, name, tmp_path):
    save, load = sides
    prefix = str(tmp_path / name)
    batch = np.random.default_rng(0).uniform(-1, 1, NETWORKS[name]).astype("float32")
    expected = save(model_probes.export_network, name, prefix, batch)
    for run in (model_probes.run_block, model_probes.run_executor):
        assert_near(load(run, prefix, batch), expected, coarsest(["float32"]), "the predictions")
