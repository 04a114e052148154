"""The examples that the operators' pages show, and that the tests run as they are shown.

They are the spec's. An operator that has none there shows its smallest test case, with the result
that the library gives.
"""

from __future__ import annotations

import contextlib
import math
import random
from dataclasses import dataclass, replace
from typing import Any

import mxnet as mx
import numpy as np

from .. import cases, plain
from ..dtype_rules import Rules
from ..model import Op
from . import snippets


@dataclass
class Shown:
    label: str
    sources: dict[str, str]  # by language, without the imports
    gives: list[plain.Values]
    tolerance: float
    is_random: bool  # only the shapes of `gives` hold

    def agrees(self, outputs: list[plain.Values]) -> bool:
        def is_near(found: plain.Values, wanted: plain.Values) -> bool:
            scale = max([1, *(abs(x) for x in wanted.elements if math.isfinite(x))])
            return np.allclose(found.elements, wanted.elements, 0, self.tolerance * scale, True)

        if [each.shape for each in outputs] != [each.shape for each in self.gives]:
            return False
        return self.is_random or all(map(is_near, outputs, self.gives))


def run_python(source: str) -> list[plain.Values]:
    names: dict[str, Any] = {"mx": mx}
    exec(source, names)
    result = names["result"]
    arrays = [x.asnumpy() for x in (result if isinstance(result, list | tuple) else [result])]
    return [plain.Values(list(x.shape), x.astype(float).ravel().tolist()) for x in arrays]


def _numpy_functions(op: Op) -> list[str]:
    """The functions of mx.np and mx.npx that are named after an operator, and then its own."""
    spaces = {"mx.np": mx.np, "mx.np.linalg": mx.np.linalg, "mx.np.random": mx.np.random}
    spaces |= {"mx.npx": mx.npx, "mx.npx.random": mx.npx.random}
    spaces["mx.np._internal"] = mx.np._internal
    name = op.name.split("_", 2)[2]
    return [f"{path}.{name}" for path, module in spaces.items() if name in vars(module)]


def _filled(op: Op, rules: Rules) -> plain.Example | None:
    """The smallest case, with short numbers from each input's domain."""
    calls = cases.cases(op, rules)
    if not calls:
        return None
    call = min(calls, key=lambda each: sum(math.prod(x["shape"]) for x in each["inputs"]))
    chance = random.Random(op.name)
    for array, dtype in zip(call["inputs"], plain.usual_typing(call)["inputs"], strict=True):
        least, most = cases.INTEGER_RANGES.get(dtype, (-math.inf, math.inf))
        steps = 1 if array["whole"] or dtype in cases.INTEGER_RANGES else 10
        low = math.ceil(max(array["low"], least) * steps)
        high = math.floor(min(array["high"], most) * steps)
        drawn = [chance.randint(low, high) / steps for _ in range(math.prod(array["shape"]))]
        array.setdefault("values", np.reshape(drawn, array["shape"]).tolist())
    return plain.example(op, rules, call | {"gives": []})


def _show(example: plain.Example, is_random: bool) -> Shown:
    op = example.op
    shown = Shown(example.label, {}, example.gives, example.tolerance, is_random)
    if not op.is_numpy:
        shown.sources["python"] = snippets.python(example, snippets.python_name(op))
        shown.sources |= {name: write(example) for name, write in snippets.BINDINGS.items()}
        return shown
    # A public function serves if it takes the operator's own parameters, to the same effect.
    *public, shown.sources["python"] = (snippets.python(example, f) for f in _numpy_functions(op))
    for source in public:
        with contextlib.suppress(TypeError, ValueError, AttributeError):
            if shown.agrees(run_python(source)):
                return replace(shown, sources={"python": source})
    return shown


def of(op: Op, rules: Rules) -> list[Shown]:
    if op.examples:
        return [_show(plain.example(op, rules, call), False) for call in cases.examples(op, rules)]
    example = _filled(op, rules)
    if example is None:
        return []
    function = _numpy_functions(op)[-1] if op.is_numpy else snippets.python_name(op)
    example.gives = run_python(snippets.python(example, function))
    for output in example.gives:
        output.elements = [float(f"{x:.6g}") for x in output.elements]
    return [_show(example, op.draws)]
