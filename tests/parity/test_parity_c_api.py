"""Programs that were built against MXNet 1.9.1's C API run on this library."""

import json
import os
import re
import subprocess
from pathlib import Path

import c_api_probes as probes
import numpy as np
import pytest
from spec_cases import OPERATORS

HEADERS = ("mxnet/c_api.h", "mxnet/c_api_test.h", "mxnet/c_predict_api.h", "nnvm/c_api.h")
FILES = os.environ.get("MXNET_TEST_FILES")
WEIGHTS = sorted(Path(FILES).glob("*/*-[0-9][0-9][0-9][0-9].params")) if FILES else []


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_program_gives_the_same_results_when_the_library_is_swapped(oracle, tmp_path):
    library, include = oracle.ask(probes.paths)
    source, program = Path(__file__).with_name("train_and_predict.c"), tmp_path / "program"
    folder = Path(library).parent
    # The compiler's own libraries must not come before those of the library under test.
    options = "-Wl,--allow-shlib-undefined,--enable-new-dtags", f"-I{include}", f"-L{folder}"
    run("gcc", source, "-o", program, *options, "-lmxnet")

    def lines_under(path):
        settings = os.environ | {"LD_LIBRARY_PATH": str(Path(path).parent)}
        return run(program, cwd=tmp_path, env=settings).splitlines()

    theirs, ours = lines_under(library), lines_under(probes.paths()[0])
    assert (theirs[0], ours[0]) == ("library MXNet", "library libmxnet")
    numbers = {}
    for actual, expected in zip(ours[1:], theirs[1:], strict=True):
        (label, _, got), (their_label, _, wanted) = actual.partition(":"), expected.partition(":")
        assert label == their_label
        numbers[label] = np.array(got.split(), float)
        np.testing.assert_allclose(numbers[label], np.array(wanted.split(), float), 0, 1e-4)
    assert numbers["losses"][-1] < numbers["losses"][0] / 2


@pytest.mark.parametrize("header", HEADERS)
def test_declarations_agree(oracle, header):
    """C refuses a second declaration of a function or a typedef if its type differs."""
    library, include = oracle.ask(probes.paths)
    ours = Path(probes.paths()[1], header).read_text()
    functions = set(re.findall(r"^(?:int |const char \*)((?:MX|NN)\w+)\(", ours, re.MULTILINE))
    assert len(functions) > 5
    # 1.9.1 declares these only when it is built with TVM, and in C++.
    functions -= {"MXLoadTVMOp", "MXLoadTVMConfig"}
    ours = ours.replace('#include "mxnet/c_api.h"', "")
    only_declared = {"MXNDArrayGetAuxType64", "MXNDArrayGetAuxNDArray64"}  # by 1.9.1
    for path, wanted in (probes.paths()[0], functions), (library, functions - only_declared):
        listing = run("nm", "-D", "--defined-only", path)
        assert wanted <= set(listing.split())
    # Structures and constants cannot be defined twice, so ours get other names and are compared.
    checks = []
    for name, body in re.findall(r"^struct (\w+) \{(.*?)\};", ours, re.MULTILINE | re.DOTALL):
        ours = ours.replace(f"struct {name} {{", f"struct our_{name} {{")
        checks.append(f"sizeof(struct {name}) == sizeof(struct our_{name})")
        for field in re.findall(r"(\w+)(?:\)\(void\))?;", body):
            checks.append(
                f"offsetof(struct {name}, {field}) == offsetof(struct our_{name}, {field})"
            )
    for name, body in re.findall(r"^enum (\w+) \{(.*?)\};", ours, re.MULTILINE | re.DOTALL):
        ours = re.sub(rf"\b({name}|{'|'.join(body.replace(',', ' ').split())})\b", r"our_\1", ours)
        checks += [f"(int){each} == our_{each}" for each in re.findall(r"\w+", body)]
    source = [
        "#include <stdbool.h>\n#include <stdint.h>",
        f"#include <{header}>",
        *(f"void *use_{name} = {name};" for name in functions),
        ours,
        *(f'_Static_assert({check}, "");' for check in checks),
    ]
    run("gcc", "-fsyntax-only", "-w", f"-I{include}", "-xc", "-", input="\n".join(source))


@pytest.mark.skipif(not FILES, reason="MXNET_TEST_FILES is not set")
def test_every_function_of_1_9_1_is_declared_in_its_header_and_exported():
    library, include = probes.paths()
    exported = set(run("nm", "-D", "--defined-only", library).split())
    rows = (Path(FILES).parent / "compat/c_api.tsv").read_text().splitlines()[1:]
    assert len(rows) > 270
    for name, _, header, *_ in map(str.split, rows):
        path = Path(include, header if header.startswith("nnvm/") else f"mxnet/{header}")
        assert re.search(rf"^\w[\w *]*\b{name}\(", path.read_text(), re.MULTILINE), name
        assert name in exported


def test_version_and_features_agree(oracle):
    assert probes.feature_names() == oracle.ask(probes.feature_names)


def test_operators_describe_their_arguments_alike(oracle):
    """Other bindings make their functions from this, with positional arguments in its order."""
    ours, theirs = probes.operator_arguments(), oracle.ask(probes.operator_arguments)
    shared = sorted(ours.keys() & theirs.keys())
    assert len(shared) > 300
    mislisted = {op.name for op in OPERATORS if op.is_numpy and "signature" in op.checks}
    for name in shared:
        (inputs, params, counter), (their_inputs, their_params, their_counter) = (
            ours[name],
            theirs[name],
        )
        if name in ("BatchNorm_v1", "IdentityAttachKLSparseReg"):  # 1.9.1 hides their states
            inputs = [each for each in inputs if not each.startswith("moving_")]
        assert inputs == their_inputs, name
        # Its num_args is a third of its inputs, so a binding must not fill it in.
        assert their_counter in ("", counter) or name == "_contrib_quantized_concat", name
        # 1.9.1 lists the parameters of _arange for _linspace.
        if not name.endswith("_linspace") and name not in mislisted:
            assert params[: len(their_params)] == their_params, name


@pytest.mark.skipif(not FILES, reason="MXNET_TEST_FILES is not set")
@pytest.mark.parametrize("params", WEIGHTS, ids=lambda path: path.parent.name)
def test_saved_models_predict_alike(oracle, params):
    prefix = str(params).rpartition("-")[0]
    shapes = Path(f"{prefix}-shapes.json")
    shape = json.loads(shapes.read_text())[0]["shape"] if shapes.exists() else (4, 3, 32, 32)
    batch = np.random.default_rng(0).uniform(0, 1, shape).astype("float32")
    model = f"{prefix}-symbol.json", str(params), batch
    np.testing.assert_allclose(probes.predict(*model), oracle.ask(probes.predict, *model), 0, 1e-4)
