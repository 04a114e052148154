"""Times libmxnet, PyTorch and MXNet 1.9.1 in turns and prints a Markdown table (`make bench`)."""

import argparse
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from contender import THREADS, Contender
from tables import format_time, markdown_row, processor_name

TURN_SECONDS = 0.3


class Row(NamedTuple):
    title: str
    turns: int
    measures_memory: bool = False
    reads_files: bool = False
    in_pytorch: bool = True


WITHOUT_PYTORCH = {"reads_files": True, "in_pytorch": False}
ROWS = {
    "mlp": Row("MLP training step, batch 64", turns=12),
    "lenet": Row("LeNet training step, batch 64", turns=12),
    "resnet": Row("ResNet-18 training step, batch 16", turns=6),
    "inference": Row("ResNet-18 inference, batch 1", turns=12),
    "add": Row("`a + a` on four elements", turns=6),
    "import": Row("Start Python, import, run one operator", turns=3),
    "inference_memory": Row("ResNet-50 inference, batch 16: peak memory", 1, True),
    "training_memory": Row("ResNet-50 training, batch 16: peak memory", 1, True),
    "images": Row("Decode, crop to 224 and flip 768 JPEGs of about 500 x 375", 8, reads_files=True),
    "csv": Row("Parse a CSV file of 20,000 x 100 floats", 8, **WITHOUT_PYTORCH),
    "images_memory": Row("Those JPEGs: peak memory", 1, True, **WITHOUT_PYTORCH),
    "more_images_memory": Row("Ten times the JPEGs: peak memory", 1, True, **WITHOUT_PYTORCH),
    "csv_memory": Row("That CSV file: peak memory", 1, True, **WITHOUT_PYTORCH),
    "more_csv_memory": Row("Ten times the CSV file: peak memory", 1, True, **WITHOUT_PYTORCH),
    "gpu_resnet": Row("ResNet-50 training step on a GPU, batch 128", turns=6),
    "gpu_resnet_half": Row("The same in float16", turns=6),
    "gpu_lenet": Row("LeNet training step on a GPU, batch 64", turns=6),
}
CPU_ROWS = [row for row in ROWS if not row.startswith("gpu_")]


def parse_rows(text: str) -> list[str]:
    rows = text.split(",")
    for row in rows:
        if row not in ROWS:
            raise argparse.ArgumentTypeError(f"no row '{row}': choose from {', '.join(ROWS)}")
    return rows


def median_times(contenders: list[Contender], row: str, turns: int) -> list[float]:
    """The order rotates, so that drift in the machine's speed falls on every contender alike."""
    samples: dict[Contender, list[float]] = {contender: [] for contender in contenders}
    for turn in range(turns):
        first = turn % len(contenders)
        for contender in contenders[first:] + contenders[:first]:
            samples[contender] += contender.take_turn(row, TURN_SECONDS)
    return [statistics.median(times) for times in samples.values()]


def print_cells(cells: list[str]) -> None:
    print(markdown_row(cells), flush=True)


def report(contenders: list[Contender], rows: list[str], turns: int | None) -> None:
    ours, *peers = contenders
    print(f"{processor_name()}, {THREADS} threads, float32 unless a row says otherwise.")
    print(f"Times are medians; a ratio below 1 means that {ours.name} is faster or smaller.\n")
    headings = [f"{contender.name} {contender.version}" for contender in contenders]
    headings += [f"ratio to {peer.name}" for peer in peers]
    print_cells(["work", *headings])
    print_cells(["---", *["---:"] * len(headings)])
    for row in rows:
        entered = [each for each in contenders if ROWS[row].in_pytorch or each.name != "PyTorch"]
        if ROWS[row].measures_memory:
            figures = [contender.peak_mebibytes(row) for contender in entered]
            texts = [f"{figure:,.0f} MiB" for figure in figures]
        else:
            figures = median_times(entered, row, turns or ROWS[row].turns)
            texts = [format_time(figure) for figure in figures]
        ratios = [f"{figures[0] / figure:.2f}" for figure in figures]
        cells = [ROWS[row].title]
        for column, shown in ((texts, contenders), (ratios, peers)):
            cells += [column[entered.index(each)] if each in entered else "" for each in shown]
        print_cells(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libmxnet", default=sys.executable, help="Python that imports libmxnet")
    parser.add_argument("--pytorch", required=True, help="Python that has PyTorch")
    parser.add_argument("--mxnet", help="Python that has MXNet 1.9.1, if there is one")
    parser.add_argument("--rows", type=parse_rows, default=CPU_ROWS, help=",".join(ROWS))
    parser.add_argument("--turns", type=int, help="turns for each contender in every row")
    args = parser.parse_args()
    if args.turns is not None and args.turns < 1:
        parser.error(f"--turns must be at least 1, not {args.turns}")

    entries = [
        ("libmxnet", args.libmxnet, "mxnet", os.environ.get("PYTHONPATH", "")),
        ("PyTorch", args.pytorch, "pytorch"),
        ("MXNet", args.mxnet, "mxnet"),
    ]
    with ExitStack() as stack:
        if any(ROWS[row].reads_files for row in args.rows):
            folder = os.environ["BENCH_FILES"] = stack.enter_context(TemporaryDirectory())
            writer = Path(__file__).with_name("data_files.py")
            subprocess.run([args.libmxnet, writer, folder], check=True)
        contenders = [
            stack.enter_context(closing(Contender(*entry))) for entry in entries if entry[1]
        ]
        report(contenders, args.rows, args.turns)


if __name__ == "__main__":
    main()
