"""The loop of a benchmark worker, which answers compare.py in lines of JSON.

It first writes its version. Then, for each request {"row", "seconds"}, it repeats that row's work
for about that long and writes the list of times that one repetition took.
"""

import json
import os
import sys
import time
import timeit
from collections.abc import Callable, Mapping

# A sample times a run of repetitions at least this long, so that reading the clock costs nothing.
SHORTEST_SAMPLE_SECONDS = 0.002
WARM_UP_REPETITIONS = 2
GPU_IMAGES = (128, 3, 224, 224)

Work = Callable[[], object]


class Sampler:
    """Warms up a piece of work, then times it on request."""

    def __init__(self, work: Work, wait: Work) -> None:
        self.timer = timeit.Timer(work)
        self.wait = wait
        self.repetitions = WARM_UP_REPETITIONS
        self.sample()
        self.repetitions = 1
        while self.sample() * self.repetitions < SHORTEST_SAMPLE_SECONDS:
            self.repetitions *= 2

    def sample(self) -> float:
        start = time.perf_counter()
        self.timer.timeit(self.repetitions)
        self.wait()
        return (time.perf_counter() - start) / self.repetitions

    def sample_for(self, seconds: float) -> list[float]:
        deadline = time.perf_counter() + seconds
        samples = [self.sample()]
        while time.perf_counter() < deadline:
            samples.append(self.sample())
        return samples


def serve(version: str, rows: Mapping[str, Callable[[], Work]], wait: Work) -> None:
    """Answers until standard input closes. `wait` returns once all queued work is finished."""
    # Whatever a library prints goes to standard error, where it cannot be taken for an answer.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as answers:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        print(json.dumps(version), file=answers, flush=True)
        samplers: dict[str, Sampler] = {}
        for line in sys.stdin:
            request = json.loads(line)
            row = request["row"]
            if row not in samplers:
                samplers = {row: Sampler(rows[row](), wait)}
            print(
                json.dumps(samplers[row].sample_for(request["seconds"])), file=answers, flush=True
            )
