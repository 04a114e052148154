"""The static `mxnet` command, alone in a root folder, runs real models as MXNet 1.9.1 does."""

import os
import shutil
import subprocess
from pathlib import Path

import model_probes
import numpy as np
import pytest

COMMAND = Path(__file__).parents[2] / "build" / "static" / "mxnet"
FILES = os.environ.get("MXNET_TEST_FILES")
# The input of each model that has weights.
SHAPES = {
    "linear/model": (5, 2),
    "mnist-mlp/model": (130, 1, 28, 28),
    "cifar-resnet20/cifar_resnet20_v1": (70, 3, 32, 32),
}

pytestmark = pytest.mark.skipif(not FILES, reason="MXNET_TEST_FILES is not set")


def predict_in_root(root, prefix, input_name):
    """Runs the command with `root`, which gets only it and the model, as the root folder."""
    shutil.copy(COMMAND, root)
    for path in prefix.parent.glob(f"{prefix.name}-*"):
        shutil.copy(path, root)
    as_root = ["unshare", "--map-root-user"] if os.geteuid() else []
    chroot = shutil.which("chroot", path=f"{os.environ['PATH']}:/usr/sbin")
    words = f"/mxnet predict {prefix.name} --epoch 0 --input data={input_name} --output y.npy"
    subprocess.run([*as_root, chroot, root, *words.split()], env={}, check=True)
    return np.load(root / "y.npy")


def test_every_model_with_weights_is_listed():
    found = {str(path.relative_to(FILES)) for path in Path(FILES).rglob("*.params")}
    assert found == {f"{model}-0000.params" for model in SHAPES}


@pytest.mark.parametrize("model", SHAPES)
def test_outputs(oracle, model, tmp_path):
    prefix = Path(FILES).resolve() / model
    data = np.random.default_rng(0).normal(size=SHAPES[model]).astype("float32")
    np.save(tmp_path / "x.npy", data)
    expected = oracle.ask(model_probes.run_executor, str(prefix), data)
    actual = predict_in_root(tmp_path, prefix, "x.npy")
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4, strict=True)


def test_digits_from_csv(oracle, tmp_path):
    prefix = Path(FILES).resolve() / "mnist-mlp/model"
    table = shutil.copy(prefix.parent / "07.csv", tmp_path)
    data = np.loadtxt(table, "float32", delimiter=",").reshape(-1, 1, 28, 28)
    expected = oracle.ask(model_probes.run_executor, str(prefix), data)
    actual = predict_in_root(tmp_path, prefix, "07.csv")
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4, strict=True)
    assert (actual.argmax(axis=1) == 7).all()
