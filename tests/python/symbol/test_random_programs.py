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


def test_a_pass_that_updated_what_a_gradient_needs_is_not_repeated():
    data, state = mx.sym.var("data"), mx.sym.var("state")
    stepped = mx.sym.sgd_mom_update(mx.sym.ones(2), mx.sym.ones(2), state, lr=0.25)
    executor = (data * stepped).simple_bind(mx.cpu(), data=(2,), state=(2,))
    executor.forward(True)
    executor.backward()
    assert executor.grad_dict["data"].asnumpy().tolist() == [0.75, 0.75]
    with pytest.raises(mx.MXNetError, match="updated in place"):
        executor.backward()


def test_an_unknown_pass_is_refused():
    with disabled("layout, fusion"), pytest.raises(mx.MXNetError, match=r"'fusion'.*chains"):
        mx.sym.relu(mx.sym.var("data")).simple_bind(mx.cpu(), data=(2,))
