"""Times ResNet-18 on two workers, and counts its traffic (`make bench ROWS=distributed`)."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tables import format_time, markdown_row, processor_name

HERE = Path(__file__).parent
BATCH = 16
# ResNet-18's trained float32 weights, and the buckets that they fill at the default size.
GRADIENT_BYTES, BUCKETS = 4 * 11_689_512, 9
SMALL_ALL_REDUCES = 3  # two meetings, and the sum of the batch sizes
COUNTED_SIZES = (2, 4, 8)


def run_job(size: int, work: str, python: str = sys.executable, **variables: str) -> Any:
    with TemporaryDirectory() as folder:
        threads = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS")}
        environment = os.environ | threads | {"BENCH_FILES": folder, "GLOO_SOCKET_IFNAME": "lo"}
        command = ["mpiexec", "-n", str(size), python, HERE / "distributed_worker.py", work]
        output = subprocess.check_output(command, env=environment | variables, text=True)
    return json.loads(output.splitlines()[-1])


def report_speed(pytorch: str, turns: int) -> None:
    sizes = {
        "libmxnet, one worker": 1,
        "libmxnet, two that only wait for each other": 2,
        "libmxnet, two workers, `dist_sync`": 2,
        "PyTorch, two workers, DDP on Gloo": 2,
    }
    samples: dict[str, list[float]] = {title: [] for title in sizes}
    for _ in range(turns):
        times = run_job(2, "libmxnet") + run_job(2, "pytorch", pytorch)
        for title, more in zip(sizes, times, strict=True):
            samples[title] += more
    alone = BATCH / statistics.median(samples["libmxnet, one worker"])
    print(f"{processor_name()}: ResNet-18, with one thread and {BATCH} images for each worker.\n")
    print(markdown_row(["job", "step", "images/s", "of one libmxnet worker's, for each"]))
    print(markdown_row(["---", "---:", "---:", "---:"]))
    for title, size in sizes.items():
        seconds = statistics.median(samples[title])
        rate = BATCH / seconds
        cells = [title, format_time(seconds), f"{size * rate:.1f}", f"{rate / alone:.0%}"]
        print(markdown_row(cells), flush=True)


def report_traffic() -> None:
    print("\nWhat each worker sends in one step.\n")
    print(markdown_row(["workers", "MB, model", "MB, counted", "messages, model", "counted"]))
    print(markdown_row(["---:"] * 5))
    with TemporaryDirectory() as folder:
        counter = f"{folder}/count_sends.so"
        subprocess.check_call(["gcc", "-shared", "-fPIC", HERE / "count_sends.c", "-o", counter])
        for size in (2**power for power in range(1, 9)):
            counted = ["", ""]
            if size in COUNTED_SIZES:  # as if each worker had a machine of its own
                messages, sent = run_job(size, "traffic", LD_PRELOAD=counter, MPIR_CVAR_NOLOCAL="1")
                counted = [f"{sent / 1e6:.2f}", str(messages)]
            sent = 2 * GRADIENT_BYTES * (size - 1) / size
            messages = (2 * BUCKETS + SMALL_ALL_REDUCES) * round(math.log2(size))
            cells = [str(size), f"{sent / 1e6:.2f}", counted[0], str(messages), counted[1]]
            print(markdown_row(cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pytorch", required=True, help="Python that has PyTorch")
    parser.add_argument("--turns", type=int, default=1, help="times that each job is started")
    args = parser.parse_args()
    report_speed(args.pytorch, args.turns)
    report_traffic()
