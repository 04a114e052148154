"""Times ResNet-50 in int8 against float32, and against MXNet 1.9.1 (`make bench ROWS=int8`)."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from contender import THREADS, Contender
from sparse import median_times
from tables import format_time, markdown_row, processor_name

BATCHES = 1, 32


def row(title: str, figures: list[float], show: Callable[[float], str]) -> str:
    ratios = [f"{figures[0] / other:.2f}" for other in figures[1:]]
    return markdown_row([title, *map(show, figures), *ratios])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mxnet", required=True, help="Python that has MXNet 1.9.1")
    peer = parser.parse_args().mxnet
    with ExitStack() as stack:

        def start(name: str, python: str, python_path: str = "") -> tuple[Contender, Path]:
            folder = stack.enter_context(TemporaryDirectory())
            worker = Contender(name, python, "int8", python_path, options=(folder,))
            return stack.enter_context(closing(worker)), Path(folder)

        # A worker keeps one network ready, so each column has its own.
        ours = "libmxnet", sys.executable, os.environ.get("PYTHONPATH", "")
        columns = (
            (*start(*ours), "int8"),
            (*start(*ours), "float32"),
            (*start("MXNet", peer), "int8"),
        )
        print(f"{processor_name()}, {THREADS} threads. Each library quantizes with quantize_net.\n")
        titles = ["int8", "float32", "MXNet 1.9.1 int8", "ratio to float32", "to MXNet"]
        print(markdown_row(["ResNet-50", *titles]))
        print(markdown_row(["---", *["---:"] * len(titles)]))
        sizes = [(folder / f"{dtype}-0000.params").stat().st_size for _, folder, dtype in columns]
        print(row("file of weights", sizes, lambda size: f"{size / 1e6:.1f} MB"), flush=True)
        for count in BATCHES:
            times = median_times([(worker, f"{dtype} {count}") for worker, _, dtype in columns])
            print(row(f"prediction, batch {count}", times, format_time), flush=True)


if __name__ == "__main__":
    main()
