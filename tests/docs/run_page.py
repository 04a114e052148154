"""python run_page.py PAGE: runs a page's Python, C and shell examples in order, in this folder."""

import subprocess
import sys
from pathlib import Path

from page_blocks import ROOT, blocks_of

COMPILE = ["gcc", "-Wall", "-Wextra", "-Werror", "-xc", "-", "-o", "example"]
COMPILE += [f"-I{ROOT}/src/include", f"-L{ROOT}/build", f"-Wl,-rpath,{ROOT}/build", "-lmxnet"]


def run(page):
    names = {"__name__": "__main__"}
    for block in blocks_of(page):
        if block.is_marked or block.builds:
            continue
        print(f"{page}:{block.line}", flush=True)
        if block.file_name:
            Path(block.file_name).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file_name).write_text(block.source)
        elif block.language == "python":
            exec(compile("\n" * block.line + block.source, page, "exec"), names)
        elif block.language == "c":
            subprocess.run(COMPILE, input=block.source, text=True, check=True)
            subprocess.run("./example", check=True)
        elif block.language == "sh":
            subprocess.run(["bash", "-eo", "pipefail", "-c", block.source], check=True)


if __name__ == "__main__":
    run(Path(sys.argv[1]))
