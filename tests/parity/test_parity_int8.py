"""Graphs that MXNet 1.9.1 fused and quantized, against what it computes for them with oneDNN.

Rounding amplifies: one level's difference in one pixel of MobileNet's input grows to 2% of its
output. So the tests ask for the same levels, and allow only float32's error in what follows them.
"""

import json
import os
from pathlib import Path

import int8_probes
import model_probes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Oracle
from spec_cases import OPERATORS, assert_near

FOLDER = os.environ.get("MXNET_TEST_FILES")
MOBILENET = f"{FOLDER}/graphs/mobilenet1.0_int8-symbol.json"
needs_files = pytest.mark.skipif(not FOLDER, reason="MXNET_TEST_FILES is not set")
needs_vnni = pytest.mark.skipif(
    "vnni" not in Path("/proc/cpuinfo").read_text(), reason="without VNNI, 1.9.1's sums saturate"
)

OPTIONS = {
    "float": {},
    "calibrated": {"calib_mode": "naive", "quantize_mode": "smart"},
    "by channel": {
        "calib_mode": "naive",
        "quantize_mode": "full",
        "quantize_granularity": "channel-wise",
    },
    "uncalibrated": {"calib_mode": "none", "quantize_mode": "full"},
}


@pytest.fixture(scope="module")
def onednn(oracle):
    worker = Oracle(os.environ["MXNET_ORACLE_PYTHON"])
    worker.ask(int8_probes.allow_onednn)
    yield worker
    worker.stop()


def distance(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def saved_by_them(onednn, folder, network, mode):
    """The checkpoint's prefix, a batch, and what the plain network gives for it."""
    shape, prefix = int8_probes.NETWORKS[network][1], str(folder / "net")
    batch = np.random.default_rng(0).uniform(-1, 1.2, shape).astype("float32")
    return prefix, batch, onednn.ask(int8_probes.save_fused, network, prefix, batch, OPTIONS[mode])


@needs_files
@needs_vnni
def test_mobilenet_has_the_same_levels(onednn):
    batch = np.random.default_rng(0).uniform(-1, 1, (2, 3, 224, 224)).astype("float32")
    names = [f"quantized_sg_mkldnn_conv_bn_relu_{layer}_output" for layer in range(27)]
    names.append("mobilenet0_dense0_fwd_output")
    *levels, scores = int8_probes.run_made_up(MOBILENET, batch, names)
    *their_levels, their_scores = onednn.ask(int8_probes.run_made_up, MOBILENET, batch, names)
    for ours, theirs in zip(levels, their_levels, strict=True):
        assert len(np.unique(theirs)) > 8, "the weights must keep the signal alive"
        assert_array_equal(ours, theirs, strict=True)
    assert_allclose(scores, their_scores, rtol=0, atol=1e-5)


@needs_files
def test_mobilenet_infers_alike_and_is_saved_unchanged(onednn, tmp_path):
    copy, shapes = tmp_path / "copy.json", {"data": (1, 3, 224, 224)}
    model_probes.copy_graph(MOBILENET, str(copy))
    assert json.loads(copy.read_text())["nodes"] == json.loads(Path(MOBILENET).read_text())["nodes"]
    ours = model_probes.describe(MOBILENET, shapes)
    theirs = onednn.ask(model_probes.describe, str(copy), shapes)
    assert (ours["names"], ours["shapes"]) == (theirs["names"], theirs["shapes"])


@needs_vnni
@pytest.mark.parametrize(
    ("network", "mode"),
    [
        *((network, "float") for network in int8_probes.NETWORKS),
        ("resnet_v1", "uncalibrated"),
        ("attention", "calibrated"),
        ("attention", "by channel"),
    ],
)
def test_their_graphs_give_the_same_outputs(onednn, tmp_path, network, mode):
    prefix, batch, _ = saved_by_them(onednn, tmp_path, network, mode)
    expected = onednn.ask(int8_probes.run_checkpoint, prefix, batch)
    assert distance(int8_probes.run_checkpoint(prefix, batch), expected) < 1e-5
    assert distance(model_probes.run_block(prefix, batch), expected) < 1e-5
    path, shapes = f"{prefix}-symbol.json", {"data": batch.shape}
    assert model_probes.describe(path, shapes) == onednn.ask(model_probes.describe, path, shapes)


@needs_vnni
def test_resnet_has_the_same_levels_until_theirs_saturate(onednn, tmp_path):
    """1.9.1 keeps a fused sum in its addend's dtype, which here is int8 under a uint8 output."""
    prefix, batch, _ = saved_by_them(onednn, tmp_path, "resnet_v1", "calibrated")
    for name, top in ("bn_add_act_4", 255), ("bn_add_act_5", 127):
        name = f"quantized_sg_mkldnn_conv_{name}_output"
        ours = int8_probes.run_checkpoint(prefix, batch, name)
        assert ours.max() == 255
        theirs = onednn.ask(int8_probes.run_checkpoint, prefix, batch, name)
        assert_allclose(np.minimum(ours, top).astype(int), theirs, rtol=0, atol=1)
        assert (
            np.mean(np.minimum(ours, top) != theirs) < 1e-3
        )  # the sum is rounded in another order


@pytest.mark.parametrize(
    ("network", "mode"),
    [
        *(
            (n, m)
            for n in ("resnet_v1", "resnet_v2", "branches")
            for m in ("calibrated", "by channel")
        ),
        ("branches", "uncalibrated"),
    ],
)
def test_where_theirs_stray_ours_are_nearer_to_float32(onednn, tmp_path, network, mode):
    """Besides saturating sums, 1.9.1 drops a clip that it has fused into an uncalibrated layer."""
    prefix, batch, exact = saved_by_them(onednn, tmp_path, network, mode)
    theirs = distance(onednn.ask(int8_probes.run_checkpoint, prefix, batch), exact)
    assert distance(int8_probes.run_checkpoint(prefix, batch), exact) < min(theirs, 0.05)


@needs_vnni
@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=f"{op.name}-{case.label}")
        for op in OPERATORS
        if op.family == "quantized_layers"
        for case in op.examples + op.cases
        if "parity" not in case.checks
    ],
)
def test_layers_that_need_onednn(onednn, case):
    call = case.call()
    expected = onednn.ask(int8_probes.run_in_graph, call)
    for ours, theirs in zip(call.run().outputs, expected, strict=True):
        assert ours.dtype == theirs.dtype
        assert_near(ours, theirs, 1e-6, "an output")
