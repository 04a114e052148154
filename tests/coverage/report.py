"""Prints the share of the lines of src/ that ran, and lists the others in BUILD/uncovered.txt."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
CUDA = re.compile(r"(^|/)(cuda|cublas|cudnn|nccl)/")
LEAST_PERCENT = 90


def read_lines(build):
    """For each file, whether each line ran in any of the objects that include it."""
    files = defaultdict(lambda: defaultdict(bool))
    notes = sorted(build.glob("CMakeFiles/*.dir/src/**/*.gcno"))
    for note in notes:
        command = ["gcov", "--json-format", "--stdout", note]
        listing = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        for file in listing["files"]:
            path = (build / file["file"]).resolve()
            if path.is_relative_to(SOURCES) and path.exists():
                lines = files[str(path.relative_to(SOURCES))]
                for line in file["lines"]:
                    lines[line["line_number"]] |= line["count"] > 0
    return {name: lines for name, lines in sorted(files.items()) if not CUDA.search(name)}


def main(build):
    files = read_lines(build)
    folders = defaultdict(list)
    with (build / "uncovered.txt").open("w") as listing:
        for name, lines in files.items():
            folders[name.partition("/")[0]] += lines.values()
            text = (SOURCES / name).read_text().splitlines()
            for number in sorted(each for each, ran in lines.items() if not ran):
                print(f"src/{name}:{number}:", *text[number - 1 : number], file=listing)
    everything = folders["all"] = [ran for lines in folders.values() for ran in lines]
    for name, lines in folders.items():
        print(f"{name:10}{sum(lines):7} of {len(lines):6} lines {sum(lines) / len(lines):7.1%}")
    if 100 * sum(everything) < LEAST_PERCENT * len(everything):
        sys.exit(f"That is under {LEAST_PERCENT}%. See {listing.name}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
