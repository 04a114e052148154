"""examples/transformer.py learns to sort, with no sight of the answer when it is tested."""

import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "transformer.py"


def test_it_sorts_new_lists(tmp_path):
    options = ["--length", "5", "--steps", "400", "--width", "32", "--output", tmp_path / "saved"]
    printed = subprocess.check_output([sys.executable, EXAMPLE, *options], text=True)
    assert float(re.search(r"([\d.]+)% of new lists", printed)[1]) > 90
    assert (tmp_path / "saved").exists()
