"""The generator: what one new entry yields, and how a wrong entry is reported."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

ENTRY = """\
- name: bent_line
  doc: A line with a gentle bend.
  inputs: [data]
  params:
    slope: float in 0..1 = 0.5 | How far it bends.
  map: data + slope * sqrt(data * data + 1)
  grad: {data: dy * (1 + slope * data / sqrt(data * data + 1))}
  domain: {data: [-3, 3]}
  examples: [{data: [0], slope: 1, gives: [1]}]
"""
MAP = "map: data + slope * sqrt(data * data + 1)"
GRAD = "grad: {data: dy * (1 + slope * data / sqrt(data * data + 1))}"

# By name: the text to replace in ENTRY, its replacement, and the reason that is expected.
MISTAKES = {
    "unknown key": ("domain:", "domian:", "unknown key domian"),
    "no doc": ("doc: A line with a gentle bend.", "", "'doc' is missing"),
    "taken name": ("bent_line", "_copy", "_copy is taken at"),
    "two bodies": (MAP, MAP + "\n  compose: data", "exactly one of"),
    "no gradient": (GRAD, "", "give a `grad`"),
    "gradient of no input": ("grad: {data", "grad: {weight", "weight"),
    "parameter type": ("float in", "real in", "unknown type real"),
    "parameter form": (" | How far it bends.", "", "parameter slope is not"),
    "syntax": (MAP, "map: data + (slope", "data + (slope"),
    "unknown name": (MAP, "map: data + slop", "slop"),
    "unknown function": (MAP, "map: squirt(data)", "squirt"),
    "unknown operator": (MAP, "compose: no_such_op(data)", "no_such_op"),
    "unknown parameter": (MAP, "compose: Cast(data, dtype=float32, kind=1)", "kind"),
    "wrong type": (MAP, "compose: _expand(data, shape=data)", "tensor stands where a shape"),
    "kernel without shape": (MAP, "kernel: ref.copy", "needs a `shape`"),
    "unknown key of a case": ("slope: 1, gives", "slop: 1, gives", "example 1 has slop"),
    "example without result": (", gives: [1]", "", "example 1 needs `gives`"),
    "domain of no input": ("domain: {data", "domain: {date", "`domain` names date"),
    "unknown precision": ("domain:", "precision: half\n  domain:", "`precision` must be"),
    "precision's condition": ("domain:", "precision: {slope: [a]}\n  domain:", "choices"),
    "unknown check": ("domain:", "checks: {gradeint: None.}\n  domain:", "gradeint"),
}


def generate(spec, build):
    command = [sys.executable, "-m", "gen", str(spec), str(build)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


@pytest.fixture
def spec(tmp_path):
    return shutil.copytree(ROOT / "spec", tmp_path / "spec")


@pytest.mark.parametrize(("old", "new", "reason"), MISTAKES.values(), ids=MISTAKES)
def test_a_wrong_entry_stops_with_file_line_and_reason(spec, tmp_path, old, new, reason):
    assert old in ENTRY
    family = spec / "ops" / "trial.yaml"
    family.write_text("# A family on trial.\n\n" + ENTRY.replace(old, new))
    result = generate(spec, tmp_path / "build")
    assert result.returncode != 0
    assert result.stderr.startswith(f"error: {family}:3: ")
    assert reason in result.stderr
    assert not (tmp_path / "build").exists()


def test_broken_yaml_stops_with_file_and_line(spec, tmp_path):
    (spec / "ops" / "trial.yaml").write_text(ENTRY.replace("  params:", " params:"))
    result = generate(spec, tmp_path / "build")
    assert result.returncode != 0
    assert 'trial.yaml", line 4' in result.stderr
    assert "Traceback" not in result.stderr


def test_one_entry_yields_code_binding_page_and_cases(spec, tmp_path):
    build = tmp_path / "build"
    (spec / "ops" / "trial.yaml").write_text(ENTRY)
    result = generate(spec, build)
    assert result.returncode == 0, result.stderr

    assert "mx_op_bent_line" in (build / "gen/ops/trial.h").read_text()
    assert '"bent_line"' in (build / "gen/op_table.c").read_text()
    includes = [f"-I{folder}" for folder in (ROOT / "src", ROOT / "src/include", build / "gen")]
    sources = [build / "gen/ops/trial.c", build / "gen/ops/trial_loops.c"]
    subprocess.run(["gcc", "-fsyntax-only", "-fopenmp", *includes, *sources], check=True)

    for package in ("ndarray", "symbol"):
        module = ast.parse((build / f"python/_mxnet/{package}/_functions.py").read_text())
        (function,) = [node for node in module.body if getattr(node, "name", "") == "bent_line"]
        assert [argument.arg for argument in function.args.args[:2]] == ["data", "slope"]
        assert "How far it bends." in ast.get_docstring(function)

    entries = json.loads((build / "python/_mxnet/cases.json").read_text())
    (entry,) = [each for each in entries if each["name"] == "bent_line"]
    assert entry["examples"][0]["gives"] == [1]
    assert entry["cases"]
    for case in entry["cases"]:
        assert case["params"] == {"slope": 1}
        assert (case["inputs"][0]["low"], case["inputs"][0]["high"]) == (-3, 3)


def test_only_changed_files_are_written(spec, tmp_path):
    build, family = tmp_path / "build", spec / "ops" / "trial.yaml"
    family.write_text(ENTRY)
    assert generate(spec, build).returncode == 0
    untouched = build / "gen/ops/elementwise_loops.c"
    written = untouched.stat().st_mtime_ns
    family.write_text(ENTRY.replace("bent_line", "curve"))
    assert generate(spec, build).returncode == 0
    assert untouched.stat().st_mtime_ns == written
    assert "mx_op_curve" in (build / "gen/ops/trial.h").read_text()


def test_an_iterator_yields_table_and_function(spec, tmp_path):
    build, path = tmp_path / "build", spec / "iterators.yaml"
    entries = "- {name: Rows, doc: Reads., source: rows, params: {size: int = 2 | How many.}}\n"
    entries += "- {name: MoreRows, doc: Reads more., like: Rows, defaults: {size: 9}}\n"
    path.write_text(entries)
    assert generate(spec, build).returncode == 0
    assert "mx_source_of_rows" in (build / "gen/iterators.c").read_text()
    assert "size: int = 9" in (build / "python/_mxnet/iterators.py").read_text()
    path.write_text(entries.replace("{size: 9}", "{count: 9}"))
    assert generate(spec, build).stderr.startswith(f"error: {path}:2: `defaults` names count")
