"""What the benchmark's tables share."""

import platform
import re
from pathlib import Path


def format_time(seconds: float) -> str:
    # The limits lie just under 1 so that three digits never round up to 1000.
    if seconds >= 0.9995:
        return f"{seconds:.3g} s"
    if seconds >= 0.9995e-3:
        return f"{seconds * 1e3:.3g} ms"
    return f"{seconds * 1e6:.3g} µs"


def processor_name() -> str:
    match = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else platform.machine()


def markdown_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
