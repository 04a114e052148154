"""examples/language_model.py learns a text whose next word needs memory."""

import random
import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[3] / "examples" / "language_model.py"


def test_it_learns_what_the_last_word_does_not_tell(tmp_path):
    lines = random.Random(0).choices(["cats like to purr", "dogs like to bark"], k=400)
    (tmp_path / "text").write_text("\n".join(lines))
    options = "--epochs 6 --width 24 --steps 10 --batch-size 8 --dropout 0.1 --learning-rate 0.02"
    command = [sys.executable, EXAMPLE, tmp_path / "text", *options.split()]
    printed = subprocess.check_output([*command, "--output", tmp_path / "saved"], text=True)
    # A line of five words has one free choice, 2 ** (1 / 5) = 1.15; without memory, two: 1.32.
    assert float(re.findall(r"([\d.]+) held out", printed)[-1]) < 1.25
    assert (tmp_path / "saved").exists()
