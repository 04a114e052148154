"""Runs the fuzz targets: each for some seconds, or else for a fixed number of inputs.

FOLDER holds the program. Each target's log, and any input that it fails on, is left there. To try
one input again, in an empty folder: FUZZ_TARGET=NAME FOLDER/fuzzer INPUT
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path += [str(Path(__file__).parents[1] / "python" / name) for name in ("spec", "training")]
import seeds

# For each target, the longest input, and how many a short run tries.
TARGETS = {
    "graph": (8192, 8_000),
    "arrays": (4096, 20_000),
    "params": (512, 40_000),
    "inflate": (4096, 20_000),
    "npy": (1024, 40_000),
    "recordio": (16384, 10_000),
    "idx": (8192, 10_000),
    "lst": (8192, 10_000),
    "csv": (8192, 10_000),
    "libsvm": (8192, 10_000),
    "mnist": (512, 10_000),
}
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "KMP_TOPOLOGY_METHOD": "flat",  # as for `make sanitize`
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def plant(target, folder):
    (folder / "corpus").mkdir(parents=True)
    with contextlib.chdir(folder):
        for index, seed in enumerate(sorted(set(getattr(seeds, target)()))):
            Path(f"corpus/{index}").write_bytes(seed)


def fuzz(target, folder, results, seconds):
    """Prints a row of figures, and gives whether nothing was found."""
    longest, runs = TARGETS[target]
    # Comparisons of addresses, which differ from run to run, would steer a seeded one.
    seeded = {"runs": runs, "seed": 1, "reload": 0, "use_cmp": 0}
    options = {"max_total_time": seconds} if seconds else seeded
    options |= {"max_len": longest, "timeout": 120, "malloc_limit_mb": 512, "rss_limit_mb": 4096}
    # The operators' own rules are not instrumented, so their seeds look alike to libFuzzer.
    options |= {"keep_seed": 1, "artifact_prefix": results / f"{target}-"}
    log, start = results / f"{target}.log", time.monotonic()
    with log.open("w") as output:
        child = subprocess.Popen(
            [results / "fuzzer", "corpus", *(f"-{key}={value}" for key, value in options.items())],
            cwd=folder,
            env=os.environ | ENVIRONMENT | {"FUZZ_TARGET": target},
            stderr=output,
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
    text = log.read_text(errors="replace")
    if child.returncode:
        report = re.split(r"^#\d+\t.*\n", text, flags=re.MULTILINE)[-1]
        print(f"{target} FAILED, as {log} tells:\n{report}", flush=True)
        return False
    inputs, edges = re.findall(r"^#(\d+)\s+DONE\s+cov: (\d+)", text, re.MULTILINE)[-1]
    wall, cpu = time.monotonic() - start, usage.ru_utime + usage.ru_stime
    print(f"{target:9}{wall:7.0f}{cpu:7.0f}{int(inputs):12,}{int(edges):7,}", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("targets", nargs="*", choices=TARGETS)
    parser.add_argument("--seconds", type=int)
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_intermixed_args()
    targets, results = given.targets or list(TARGETS), given.folder.resolve()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(given.jobs) as pool:
        for target in targets:
            plant(target, Path(scratch, target))
        print("target    wall s  CPU s      inputs  edges", flush=True)
        runs = [pool.submit(fuzz, t, Path(scratch, t), results, given.seconds) for t in targets]
        return all([run.result() for run in runs])


if __name__ == "__main__":
    sys.exit(not main())
