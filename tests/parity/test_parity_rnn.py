"""Recurrent layers and cells give the same results on the weights that either library saves."""

import model_probes
import numpy as np
import pytest
import rnn_probes
from spec_cases import assert_near, coarsest

TOLERANCE = coarsest(["float32"])
KINDS = {
    rnn_probes.run_layer: rnn_probes.LAYERS,
    rnn_probes.run_cell: rnn_probes.CELLS,
    rnn_probes.run_symbolic: rnn_probes.SYMBOLIC,
}


@pytest.mark.parametrize(("run", "name"), [(run, name) for run in KINDS for name in KINDS[run]])
def test_saved_weights_give_the_same_results(sides, run, name, tmp_path):
    save, load = sides
    description, expected = save(run, name, str(tmp_path / "saved"), True)
    same, actual = load(run, name, str(tmp_path / "saved"), False)
    assert same == description
    for pair in zip(actual, expected, strict=True):
        assert_near(*pair, TOLERANCE, "an output or a state")


@pytest.mark.parametrize("name", rnn_probes.LAYERS)
def test_an_exported_layer_gives_the_same_outputs(sides, name, tmp_path):
    save, load = sides
    prefix = str(tmp_path / name)
    batch = np.random.default_rng(0).uniform(-1, 1, (4, 2, 5)).astype("float32")
    expected = save(rnn_probes.export_layer, name, prefix, batch)
    for run in (model_probes.run_block, model_probes.run_executor):
        assert_near(load(run, prefix, batch), expected, TOLERANCE, "the outputs")


def test_ctc_loss(oracle):
    assert_near(rnn_probes.ctc_losses(), oracle.ask(rnn_probes.ctc_losses), TOLERANCE, "the losses")


def test_signatures(oracle):
    ours, theirs = rnn_probes.signatures(), oracle.ask(rnn_probes.signatures)
    assert {name: ours.get(name) for name in theirs} == theirs
