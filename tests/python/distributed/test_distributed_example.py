"""examples/distributed_fashion_mnist.py, on generated images."""

import gzip
import os
import re
import signal
import subprocess
import sys

import mxnet as mx
import numpy as np
from jobs import HERE, needs_mpi, succeed, workers

EXAMPLE = HERE.parents[2] / "examples/distributed_fashion_mnist.py"


def write_images(folder):
    """The class is which row is bright."""
    rng = np.random.default_rng(0)
    for part, count in (("train", 390), ("t10k", 100)):
        labels = rng.integers(0, 10, count, np.uint8)
        images = rng.integers(0, 60, (count, 28, 28), np.uint8)
        images[np.arange(count), 4 + 2 * labels] = 255
        (folder / f"{part}-images-idx3-ubyte.gz").write_bytes(
            gzip.compress(bytes(16) + images.tobytes())
        )
        (folder / f"{part}-labels-idx1-ubyte.gz").write_bytes(
            gzip.compress(bytes(8) + labels.tobytes())
        )


@needs_mpi
def test_a_killed_job_resumes_and_ends_with_the_same_weights(tmp_path):
    write_images(tmp_path)

    def command(name):
        options = ["--data", tmp_path, "--output", tmp_path / name, "--epochs", 4]
        return list(map(str, [*workers(2), sys.executable, EXAMPLE, *options]))

    output = succeed(*command("whole"))
    assert float(re.search(r"Test accuracy: ([\d.]+)%", output)[1]) > 90

    with subprocess.Popen(command("cut"), stdout=subprocess.PIPE, text=True) as job:
        worker = int(re.search(r"process (\d+)", job.stdout.readline())[1])
        assert job.stdout.readline().startswith("Epoch 1/")
        os.kill(worker, signal.SIGKILL)
        job.communicate()
    assert job.returncode != 0
    assert "Resuming after epoch" in succeed(*command("cut"))

    whole, cut = (
        mx.nd.load(str(tmp_path / name / "epoch-0004.params")) for name in ("whole", "cut")
    )
    assert all(np.array_equal(whole[name].asnumpy(), cut[name].asnumpy()) for name in whole)
