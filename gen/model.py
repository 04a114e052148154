"""What the spec says, after loading. docs/spec.md gives the meaning of each field."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any

# The ways to serve a sparse input without a formula, and the flag of mx_op for each.
SPARSE_WORDS = {"compose": "takes_sparse", "keeps_zeros": "keeps_zeros"}


class SpecError(Exception):
    """A wrong entry. `Entry.blame` adds its file and line."""


@dataclass
class Param:
    name: str
    type: str
    doc: str
    nullable: bool = False
    required: bool = True
    default: Any = None
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None


@dataclass
class Port:
    name: str
    variadic: bool = False
    condition: str | None = None  # the formula under which an optional input is present
    dtype: str | None = None  # "any", a formula, or None for the common dtype
    mutated: bool = False
    shares_output: bool = False
    init: str | None = None


@dataclass(kw_only=True)
class Entry:
    name: str
    family: str
    place: str
    doc: str

    def blame(self, error: Exception) -> SpecError:
        return SpecError(f"{self.place}: {self.name}: {error}")


@dataclass(kw_only=True)
class Function(Entry):
    """A helper for formulas. Without a body it is written in C."""

    arguments: list[tuple[str, str]]
    result: str
    body: str | None


@dataclass(kw_only=True)
class Macro(Entry):
    """An expression that is pasted where it is called, in maps too."""

    arguments: list[str]
    body: ast.expr


@dataclass(kw_only=True)
class Op(Entry):
    aliases: list[str] = field(default_factory=list)
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=lambda: [Port("output")])
    params: list[Param] = field(default_factory=list)
    num_outputs: str | None = None
    visible: str | None = None
    count: str | None = None
    accepts: str = "all"

    map: str | None = None
    compose: str | None = None
    kernel: str | None = None
    view: bool = False
    ufunc: str | None = None  # the map that its composition calls
    working: str = "T"  # a ufunc's dtype, given the promoted one
    variants: dict[str, list[str]] = field(default_factory=dict)
    fast: list[str] = field(default_factory=list)
    gpu: list[str] = field(default_factory=list)
    shape: str | None = None  # "same", "broadcast" or a formula
    deduce: dict[str, str] = field(default_factory=dict)
    grad: dict[str, str] | None = None
    written_grad: dict[str, str] | None = None  # a map's rules, before they were fused
    sparse: str | None = None  # a formula, or one of SPARSE_WORDS
    lazy: str | None = None

    random: bool = False
    draws: bool = False  # it is random, or calls an operator that is
    needs_host: bool = False  # it, or its gradient, calls a kernel that only the host has
    dynamic: bool = False
    channels_last: str | None = None
    precision: str | dict[str, list[str]] | None = None  # see gen/precision.py
    quantized: dict[str, Any] | None = None  # see gen/quantization.py
    names_input: bool = False
    private: bool = False
    method: str | None = None  # its name as a method of arrays and symbols
    derived: bool = False  # a fused gradient, whose `map` is a fast kernel for its `compose`
    same_code_as: str | None = None
    tuned: bool = False  # its map has vector loops for more dtypes than float32
    loops_of: str | None = None  # the map whose loops are a ufunc's fast kernel

    examples: list[dict[str, Any]] = field(default_factory=list)
    cases: list[dict[str, Any]] = field(default_factory=list)
    domain: dict[str, Any] = field(default_factory=dict)
    checks: dict[str, Any] = field(default_factory=dict)

    @property
    def variadic(self) -> bool:
        return any(port.variadic for port in self.inputs)

    @property
    def is_numpy(self) -> bool:
        return self.family.startswith("numpy")

    @property
    def has_one_output(self) -> bool:
        return len(self.outputs) == 1 and self.num_outputs is None


@dataclass
class Spec:
    ops: list[Op] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)
    macros: dict[str, Macro] = field(default_factory=dict)
    by_name: dict[str, Op] = field(default_factory=dict)  # aliases too

    @property
    def families(self) -> list[str]:
        return sorted({entry.family for entry in (*self.ops, *self.functions.values())})

    def add(self, op: Op) -> None:
        for name in (op.name, *op.aliases):
            if name in self.by_name:
                raise SpecError(f"the name {name} is taken at {self.by_name[name].place}")
            self.by_name[name] = op
        self.ops.append(op)
