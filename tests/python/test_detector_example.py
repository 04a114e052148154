import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "detector.py"


def test_the_detector_learns_to_find_shapes():
    printed = subprocess.check_output([sys.executable, EXAMPLE, "--steps", "150"], text=True)
    assert float(printed.split("share found:")[1]) > 0.8
