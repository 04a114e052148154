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


def test_a_state_that_is_updated_in_place_is_read_anew_in_either_layout():
    image, state = mx.sym.var("image"), mx.sym.var("state")
    features = mx.sym.Convolution(image, kernel=(1, 1), num_filter=2, no_bias=True)  # zeros
    ones = mx.sym.ones_like(image)
    stepped = mx.sym.sgd_mom_update(ones, ones, state, lr=0.25)
    net = mx.sym.Group([features + state, stepped, mx.sym.relu(features) + state])
    before, _, after = net.simple_bind(mx.cpu(), "null", image=(1, 2, 3, 3)).forward()
    assert (before.asnumpy() == 0).all()
    assert (after.asnumpy() == -0.25).all()


def test_an_unknown_pass_is_refused():
    with disabled("layout, fusion"), pytest.raises(mx.MXNetError, match=r"'fusion'.*chains"):
        mx.sym.relu(mx.sym.var("data")).simple_bind(mx.cpu(), data=(2,))
