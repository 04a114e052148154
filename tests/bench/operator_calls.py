"""The call with which each public operator of the spec is timed.

Maps, samplers and densities get theirs by rule, and the rest from operator_sizes.yaml.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from gen.load import load  # noqa: E402
from gen.model import Op, Port  # noqa: E402

Fields = dict[str, Any]

FAMILIES_LEFT_OUT = ("numpy", "sparse", "graph")
MAP_SHAPE = [1024, 1024]
DISTRIBUTIONS, DRAWS = 512, 512
UPDATE_PARAMS = {"lr": 1e-5, "wd": 1e-4, "momentum": 0.9, "t": 9}
SAMPLER_PARAMS = {"lam": 4, "alpha": 2, "k": 3, "p": 0.4, "mu": 2}
SAMPLER_RANGES = {"low": [-2, -1], "k": {"whole": [1, 5]}, "p": [0.2, 0.8]}


def map_fields(op: Op) -> Fields:
    """Square inputs; where the map broadcasts, a row stands for each input after the first."""
    names = [port.name for port in op.inputs]
    if op.family.startswith("optimizer"):
        narrow = ("weight", "grad") if "weight32" in names else ()
        positive = {"shape": MAP_SHAPE, "range": [0.5, 2]}
        fields = {
            name: positive | ({"dtype": "float16"} if name in narrow else {}) for name in names
        }
        return fields | UPDATE_PARAMS | ({} if "phase1" in op.name else {"out": "weight"})
    later = [1, MAP_SHAPE[1]] if op.shape == "broadcast" else MAP_SHAPE
    example = op.examples[0] if op.examples else {}
    return {"scalar": 1.5} | example | dict.fromkeys(names, later) | {names[0]: MAP_SHAPE}


def sampler_fields(op: Op) -> Fields:
    if op.family == "density":
        return {port.name: [DISTRIBUTIONS] for port in op.inputs} | {
            "sample": [DISTRIBUTIONS, DRAWS]
        }
    if op.name.startswith("_random_"):
        return SAMPLER_PARAMS | {key: [DISTRIBUTIONS, DRAWS] for key in ("shape", "data")}
    return {"shape": [DRAWS]} | {
        port.name: {"shape": [DISTRIBUTIONS], "range": SAMPLER_RANGES.get(port.name, [0.5, 5])}
        for port in op.inputs
    }


def derived_fields(op: Op) -> list[Fields]:
    if op.map:
        return [map_fields(op)]
    return [sampler_fields(op)] if op.name.startswith(("_random_", "_sample_")) else []


def describe_array(op: Op, port: Port, given: Any) -> Fields:
    array = {"range": op.domain.get(port.name, [-2, 2]), "constant": port.mutated}
    array |= given if isinstance(given, dict) else {"shape": given}
    array["constant"] |= isinstance(array["range"], dict) and "columns" not in array
    return array | {"port": port.name}


def complete_call(op: Op, fields: Fields) -> Fields:
    """What operators_worker.py needs. `out` is a shape, or the positions of inputs."""
    inputs = [
        describe_array(op, port, given)
        for port in op.inputs
        if port.name in fields
        for given in (fields[port.name] if port.variadic else [fields[port.name]])
    ]
    params = {param.name: fields[param.name] for param in op.params if param.name in fields}
    if op.count:
        params.setdefault(op.count, len(inputs))
    out = fields.get("out", [])
    if isinstance(out, str):
        out = [[array["port"] for array in inputs].index(out)]
    title = f"{op.name}, {fields['as']}" if "as" in fields else op.name
    return {"title": title, "op": op.name, "inputs": inputs, "params": params, "out": out}


def public_operators() -> Iterator[Op]:
    for op in load(ROOT / "spec/ops").ops:
        left_out = op.family.startswith(FAMILIES_LEFT_OUT) or op.name.startswith("_sparse_")
        if not op.private and not left_out:
            yield op


def calls_by_operator() -> dict[str, list[Fields]]:
    """The list is empty for an operator that has no size."""
    written: dict[str, list[Fields]] = {}
    for entry in yaml.safe_load(Path(__file__).with_name("operator_sizes.yaml").read_text()):
        for name in entry.get("ops", "").split():
            written.setdefault(name, []).append(entry)
    calls = {
        op.name: [complete_call(op, each) for each in written.pop(op.name, derived_fields(op))]
        for op in public_operators()
    }
    if written:
        sys.exit(f"operator_sizes.yaml names {', '.join(written)}, which the spec lacks")
    return calls
