"""The examples in Python, C and the shell, as the pages show them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from page_blocks import PAGES, ROOT, blocks_of, pages_with

from gen.dtype_rules import Rules
from gen.load import load
from gen.site import examples, operators

SPEC = load(ROOT / "spec/ops")
RULES = Rules(SPEC)


@pytest.mark.parametrize("page", pages_with("python", "c", "sh"), ids=lambda page: page.name)
def test_page(page, desk):
    paths = [os.environ["PYTHONPATH"], str(ROOT), *(p for p in sys.path if "build/extras" in p)]
    command = [sys.executable, Path(__file__).with_name("run_page.py"), page]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": ":".join(paths)}, check=True)


def test_the_make_targets_that_pages_name_exist():
    rules = subprocess.run(["make", "-pq", "help"], cwd=ROOT, capture_output=True, text=True).stdout
    targets = set(re.findall(r"^([a-z-]+):", rules, re.MULTILINE)) | {"install"}  # Perl's own
    for page in PAGES:
        commands = [block.source for block in blocks_of(page, "sh")]
        commands += re.findall(r"`([^`\n]+)`", page.read_text())
        named = re.findall(r"(?:^|&& |=\S+ )make ([a-z-]+)(?:\s|$)", "\n".join(commands), re.M)
        assert set(named) <= targets, page


@pytest.mark.parametrize("family", operators.public(SPEC))
def test_operators(family):
    for op in operators.public(SPEC)[family]:
        shown = examples.of(op, RULES)
        assert shown or op.name == "_cvimread"  # it needs a file
        for each in shown:
            source = each.sources["python"]
            assert each.agrees(examples.run_python(source)), source


def test_the_new_operators_compile(tmp_path):
    spec = shutil.copytree(ROOT / "spec", tmp_path / "spec")
    entries = blocks_of(ROOT / "docs/new_operator.md", "yaml")
    (spec / "ops/mine.yaml").write_text("\n".join(entry.source for entry in entries))
    subprocess.run([sys.executable, "-m", "gen", spec, tmp_path], cwd=ROOT, check=True)
    includes = [f"-I{folder}" for folder in (ROOT / "src", ROOT / "src/include", tmp_path / "gen")]
    sources = [tmp_path / "gen/ops/mine.c", tmp_path / "gen/ops/mine_loops.c"]
    subprocess.run(["gcc", "-fsyntax-only", "-fopenmp", *includes, *sources], check=True)
