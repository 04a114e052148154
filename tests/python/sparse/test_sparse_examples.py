"""The sparse examples learn from generated data."""

import re
import subprocess
import sys
from pathlib import Path

import mxnet as mx
import numpy as np

EXAMPLES = Path(__file__).parents[3] / "examples"


def run(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "falls back" not in done.stderr, done.stderr
    return done.stdout


def test_linear_classification(tmp_path):
    features = np.random.choice(10**6, 200, replace=False)
    for name, count in (("train", 4000), ("test", 500)):
        rows = [np.random.choice(200, 9, replace=False) for _ in range(count)]
        labels = [1 if (row < 100).sum() > 4 else -1 for row in rows]
        lines = (
            " ".join([str(label), *(f"{feature}:1" for feature in features[row])])
            for label, row in zip(labels, rows, strict=True)
        )
        (tmp_path / name).write_text("\n".join(lines))
    files = tmp_path / "train", tmp_path / "test", "--output", tmp_path / "model"
    printed = run("sparse_linear.py", *files, "--features", 10**6, "--batch-size", 50)
    assert float(re.findall(r"accuracy ([\d.]+)", printed)[-1]) > 0.95
    weight = mx.nd.load(tmp_path / "model-0005.params")["arg:weight"]
    assert weight.stype == "row_sparse"
    assert set(np.flatnonzero(weight.asnumpy())) == set(features)


def test_sampled_softmax(tmp_path):
    lines = [f"a{word} b{word} c{word}" for word in np.random.randint(0, 100, 3000)]
    (tmp_path / "text").write_text("\n".join(lines))
    options = "--epochs 12 --width 32 --samples 60 --steps 8 --batch-size 16 --learning-rate 0.02"
    printed = run("sampled_softmax.py", tmp_path / "text", *options.split())
    # A line of four words has one free choice: 100 ** (1 / 4) = 3.2. Frequency alone gives 126.
    assert float(re.findall(r"perplexity ([\d.]+)", printed)[-1]) < 5
