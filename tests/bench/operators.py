"""Times each operator against MXNet 1.9.1's (`make bench ROWS=operators`)."""

import argparse
import os
import re
import statistics
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from contender import THREADS, Contender, WorkerEnded
from data_files import write_photo
from operator_calls import ROOT, Fields, calls_by_operator
from tables import format_time, markdown_row, processor_name

TURNS, TURN_SECONDS = 3, 0.012
# A ratio above this is timed again for longer, and all the samples count.
CLOSER_LOOK, MORE_TURNS = 1.2, 9
LIMIT = 1.5
SLOWEST_SHOWN = 15


@dataclass
class Timing:
    call: Fields
    backward: bool
    samples: tuple[list[float], list[float]] = field(default_factory=lambda: ([], []))

    @property
    def ratio(self) -> float:
        ours, theirs = map(statistics.median, self.samples)
        return ours / theirs

    def cells(self) -> list[str]:
        shapes = [array["shape"] for array in self.call["inputs"]]
        shapes = shapes[:3] or [self.call["params"].get("shape", self.call["out"])]
        return [
            f"`{self.call['title']}`",
            "forward and backward" if self.backward else "forward",
            ", ".join("x".join(map(str, shape)) for shape in shapes),
            *(format_time(statistics.median(times)) for times in self.samples),
            f"{self.ratio:.2f}",
        ]


class Race:
    """The two workers, libmxnet's first, and what they have shown so far."""

    def __init__(self, contenders: list[Contender], clock: str) -> None:
        self.contenders, self.clock = contenders, clock
        self.timings: list[Timing] = []
        self.unmatched: list[str] = []  # what 1.9.1 does not run
        self.failures: list[str] = []  # what only libmxnet does not run

    def ask(self, side: int, timing: Timing) -> Fields:
        request = {"call": timing.call, "backward": timing.backward, "clock": self.clock}
        try:
            return self.contenders[side].ask(request | {"seconds": TURN_SECONDS}, "running it")
        except WorkerEnded as ended:
            self.contenders[side].close()
            self.contenders[side] = Contender(*self.contenders[side].arguments)
            return {"error": str(ended)}

    def take_turns(self, timing: Timing, turns: int) -> bool:
        """1.9.1 goes first, since it decides whether there is anything to compare."""
        title = timing.call["title"] + (", backward" if timing.backward else "")
        for turn in range(turns):
            for side in (0, 1) if turn % 2 else (1, 0):
                answer = self.ask(side, timing)
                if "times" in answer:
                    timing.samples[side].extend(answer["times"])
                    continue
                reason = answer.get("error", "it has no gradient")
                if side == 0:
                    self.failures.append(f"`{title}`: {reason}")
                elif "error" in answer and not re.search("differentia|gradient", reason):
                    self.unmatched.append(f"`{title}`: {reason}")
                return False
        return True

    def time(self, call: Fields) -> None:
        for backward in (False, True):
            timing = Timing(call, backward)
            if not self.take_turns(timing, TURNS):
                return
            if timing.ratio > CLOSER_LOOK:
                self.take_turns(timing, MORE_TURNS)
            self.timings.append(timing)

    def close(self) -> None:
        for contender in self.contenders:
            contender.close()


def table(race: Race, timings: list[Timing]) -> list[str]:
    names = [f"{contender.name} {contender.version}" for contender in race.contenders]
    rows = [["operator", "pass", "inputs", *names, "ratio"], ["---"] * 3 + ["---:"] * 3]
    return [markdown_row(cells) for cells in rows + [timing.cells() for timing in timings]]


def listed(heading: str, items: list[str]) -> list[str]:
    return ["", heading, "", *(f"- {item}" for item in items)] if items else []


def report(race: Race, setting: str, sizeless: list[str], path: Path) -> None:
    timings = sorted(race.timings, key=lambda timing: -timing.ratio)
    summary = [setting]
    if timings:
        summary.append(
            f"{len({timing.call['op'] for timing in timings})} operators in {len(timings)} rows. "
            f"The geometric mean of the ratios is "
            f"{statistics.geometric_mean(timing.ratio for timing in timings):.2f}, and "
            f"{sum(timing.ratio > LIMIT for timing in timings)} are above {LIMIT}."
        )
    problems = listed("Without a size in tests/bench/operator_sizes.yaml:", sizeless)
    problems += listed("Failed in libmxnet:", race.failures)
    unmatched = listed("Not run by MXNet 1.9.1 on a CPU:", race.unmatched)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*summary, "", *table(race, timings), *problems, *unmatched, ""]))
    shown = max(SLOWEST_SHOWN, sum(timing.ratio > LIMIT for timing in timings))
    print(*summary, "", *table(race, timings[:shown]), *problems, sep="\n")
    print(f"\n{path} has all rows, and the {len(race.unmatched)} that 1.9.1 does not run.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mxnet", required=True, help="Python that has MXNet 1.9.1")
    parser.add_argument("--only", default="", help="a regular expression for operators' names")
    parser.add_argument("--output", type=Path, default=ROOT / "build/bench/operators.md")
    parser.add_argument(
        "--cpu-time", action="store_true", help="processor time on one thread, for a busy machine"
    )
    args = parser.parse_args()
    calls = {name: each for name, each in calls_by_operator().items() if re.search(args.only, name)}
    threads, clock = (1, "process_time") if args.cpu_time else (THREADS, "perf_counter")
    with ExitStack() as stack:
        photo = Path(stack.enter_context(TemporaryDirectory())) / "photo.jpg"
        write_photo(photo)
        os.environ["BENCH_PHOTO"] = str(photo)
        race = Race([], clock)
        stack.callback(race.close)
        ours = os.environ.get("PYTHONPATH", "")
        for name, python, path in ("libmxnet", sys.executable, ours), ("MXNet", args.mxnet, ""):
            race.contenders.append(Contender(name, python, "operators", path, threads))
        for call in (call for each in calls.values() for call in each):
            race.time(call)
    measure = "processor time on one thread" if args.cpu_time else f"{threads} threads"
    sizeless = [f"`{name}`" for name, each in calls.items() if not each]
    report(race, f"{processor_name()}, {measure}.", sizeless, args.output)
    sys.exit(1 if race.failures else 0)


if __name__ == "__main__":
    main()
