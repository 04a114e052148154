"""Emits what the spec-driven tests and the parity tests need to know of each operator."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator

from .model import Spec


def files(spec: Spec) -> Iterator[tuple[str, str]]:
    entries = [dataclasses.asdict(op) for op in spec.ops if not op.derived]
    yield "python/_mxnet/cases.json", json.dumps(entries, indent=1)
