"""Files that MXNet wrote over the years, from the folder that MXNET_TEST_FILES names."""

import os

import io_probes
import model_probes
import mxnet as mx
import numpy as np
import probes
import pytest
from numpy.testing import assert_allclose, assert_array_equal

FOLDER = os.environ.get("MXNET_TEST_FILES")
pytestmark = pytest.mark.skipif(not FOLDER, reason="MXNET_TEST_FILES is not set")

CIFAR, BERT = "cifar-resnet20/cifar_resnet20_v1", "graphs/static_bert_qa-symbol.json"
SSD = "graphs/ssd_512_resnet50_v1-symbol.json"
MODELS = {"linear/model": (3, 2), "mnist-mlp/model": (3, 1, 28, 28), CIFAR: (3, 3, 32, 32)}
GRAPHS = {f"{prefix}-symbol.json": {"data": shape} for prefix, shape in MODELS.items()} | {
    "legacy/save_000800.json": {"data": (1, 200)},
    SSD: {"data": (1, 3, 512, 512)},
    BERT: {"data0": (1, 384), "data1": (1, 384), "data2": (1,)},
}


@pytest.mark.parametrize(
    ("prefix", "run"),
    [*((each, model_probes.run_executor) for each in MODELS), (CIFAR, model_probes.run_block)],
)
def test_trained_models_give_the_same_outputs(oracle, prefix, run):
    batch = np.random.default_rng(0).uniform(-1, 1, MODELS[prefix]).astype("float32")
    path = f"{FOLDER}/{prefix}"
    assert_allclose(run(path, batch), oracle.ask(run, path, batch), rtol=0, atol=1e-4)


def test_the_known_answers():
    fitted = model_probes.run_executor(f"{FOLDER}/linear/model", np.array([[1, 2]]))
    assert_allclose(fitted, [[4.999992]], rtol=0, atol=1e-5)
    sevens = np.loadtxt(f"{FOLDER}/mnist-mlp/07.csv", delimiter=",", ndmin=2).reshape(-1, 1, 28, 28)
    assert set(model_probes.run_executor(f"{FOLDER}/mnist-mlp/model", sevens).argmax(1)) == {7}
    counting = [each.asnumpy() for each in mx.nd.load(f"{FOLDER}/legacy/legacy_ndarray.v0")]
    assert_array_equal(counting, [np.arange(128)] * 6)


def test_an_old_mean_image(oracle):
    path = f"{FOLDER}/legacy/mean_224.nd"
    np.testing.assert_equal(
        probes.load_arrays(path, False), oracle.ask(probes.load_arrays, path, False)
    )


@pytest.mark.parametrize("name", GRAPHS)
def test_graphs_mean_the_same_and_survive_a_save(oracle, name, tmp_path):
    path, copy = f"{FOLDER}/{name}", str(tmp_path / "copy.json")
    expected = oracle.ask(model_probes.describe, path, GRAPHS[name])
    assert None not in expected["shapes"]
    assert model_probes.describe(path, GRAPHS[name]) == expected
    model_probes.copy_graph(path, copy)
    assert oracle.ask(model_probes.describe, copy, GRAPHS[name]) == expected


def test_bert_gives_the_same_outputs_on_made_up_weights(oracle):
    tokens = np.random.default_rng(0).integers(0, 30000, (2, 384))
    inputs = {"data0": tokens, "data1": tokens % 2, "data2": np.array([384, 100])}
    (expected,) = oracle.ask(model_probes.run_seeded, f"{FOLDER}/{BERT}", inputs)
    assert np.ptp(expected, axis=1).min() > 1e-2, "the outputs must depend on the token"
    (actual,) = model_probes.run_seeded(f"{FOLDER}/{BERT}", inputs)
    assert_allclose(actual, expected, rtol=0, atol=1e-4)


def test_ssd_finds_the_same_boxes_on_made_up_weights(oracle):
    inputs = {"data": np.random.default_rng(0).uniform(-1, 1, GRAPHS[SSD]["data"])}
    expected = oracle.ask(model_probes.run_seeded, f"{FOLDER}/{SSD}", inputs)
    assert len(np.unique(expected[1])) > 50, "the scores must tell the boxes apart"
    classes, scores, boxes = model_probes.run_seeded(f"{FOLDER}/{SSD}", inputs)
    assert_array_equal(classes, expected[0])
    assert_allclose(scores, expected[1], rtol=0, atol=1e-4)
    assert_allclose(boxes, expected[2], rtol=0, atol=1e-4)


def test_real_records_read_the_same(oracle):
    prefix = f"{FOLDER}/records/sample-data_train"
    expected = oracle.ask(io_probes.read_records, prefix)
    assert len(expected) == 6
    np.testing.assert_equal(io_probes.read_records(prefix), expected)
