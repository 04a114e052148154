"""Times sparse work in libmxnet, SciPy and MXNet 1.9.1 (`make bench ROWS=sparse`)."""

import argparse
import os
import statistics
import sys
from contextlib import ExitStack, closing

from contender import THREADS, Contender
from tables import format_time, markdown_row, processor_name

TURNS, TURN_SECONDS = 6, 0.2
PRODUCTS = {
    **{f"dot {width}": f"csr x dense of width {width}" for width in (1, 16, 128)},
    **{f"dot {n} transposed": f"transposed csr x dense of width {n}" for n in (1, 16, 128)},
    "dense": "transposed csr x dense of width 1, as dense",
    "add": "csr + csr",
}
TABLES = {
    "embedding 1 1": "1 million rows",
    "embedding 10 1": "10 million rows, of which 1 million are ever read",
    "embedding 10 10": "10 million rows",
}


def median_times(entries: list[tuple[Contender, str]]) -> list[float]:
    """Each entry is a contender and its row. Their order rotates."""
    samples: list[list[float]] = [[] for _ in entries]
    for turn in range(TURNS):
        for offset in range(len(entries)):
            index = (turn + offset) % len(entries)
            contender, row = entries[index]
            samples[index] += contender.take_turn(row, TURN_SECONDS)
    return [statistics.median(times) for times in samples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mxnet", required=True, help="Python that has MXNet 1.9.1")
    ours = "libmxnet", sys.executable, "sparse", os.environ.get("PYTHONPATH", "")
    theirs = "MXNet", parser.parse_args().mxnet, "sparse"

    def times_of(*entries: tuple[tuple[str, ...], str]) -> list[float]:
        with ExitStack() as stack:
            return median_times(
                [(stack.enter_context(closing(Contender(*who))), row) for who, row in entries]
            )

    print(f"{processor_name()}, {THREADS} threads, float32.\n")
    print(markdown_row(["work", "libmxnet", "SciPy", "MXNet 1.9.1", "ratio to SciPy", "to MXNet"]))
    print(markdown_row(["---", *["---:"] * 5]))
    for row, title in PRODUCTS.items():
        times = times_of((ours, row), (ours, f"scipy {row}"), (theirs, row))
        ratios = [f"{times[0] / time:.2f}" for time in times[1:]]
        print(markdown_row([title, *map(format_time, times), *ratios]), flush=True)
    # The tables of both libraries together would take over 20 GB.
    times, peers = (times_of(*((who, row) for row in TABLES)) for who in (ours, theirs))
    for size, time, peer in zip(TABLES.values(), times, peers, strict=True):
        title = f"a step of an embedding of {size}"
        print(
            markdown_row(
                [title, format_time(time), "", format_time(peer), "", f"{time / peer:.2f}"]
            )
        )


if __name__ == "__main__":
    main()
