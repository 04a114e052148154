import gzip
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parents[2] / "examples" / "quantize.py"


def test_each_calibration_keeps_the_accuracy(tmp_path):
    """On made-up images of two kinds, dark and bright."""
    labels = np.arange(512, dtype=np.uint8) % 2
    images = np.random.randint(0, 100, (512, 784), np.uint8) + 150 * labels[:, None]
    for part in ("train", "t10k"):
        for name, header, values in (("images-idx3", 16, images), ("labels-idx1", 8, labels)):
            data = gzip.compress(bytes(header) + values.tobytes(), 1)
            (tmp_path / f"{part}-{name}-ubyte.gz").write_bytes(data)
    command = [sys.executable, EXAMPLE, "--data", tmp_path, "--output", tmp_path, "--epochs", "8"]
    scores = re.findall(r"accuracy ([\d.]+)%", subprocess.check_output(command, text=True))
    assert len(scores) == 4
    assert min(map(float, scores)) > 99
