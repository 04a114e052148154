"""Optimised graphs give the values and gradients of the imperative program."""

from collections import Counter

import mxnet as mx
import pytest
from program_runs import PASSES, compare, disabled

SEEDS = 60


def test_random_programs_agree_with_each_pass_on_and_off():
    counts = Counter()
    for seed in range(SEEDS):
        compare(seed, counts)
    # With many threads, these images are too small for separable blocks.
    assert {name for name in PASSES if not counts[name]} <= {"separable"}
    assert counts["unstable"] <= SEEDS // 10


def test_an_unknown_pass_is_refused():
    with disabled("layout, fusion"), pytest.raises(mx.MXNetError, match=r"'fusion'.*chains"):
        mx.sym.relu(mx.sym.var("data")).simple_bind(mx.cpu(), data=(2,))
