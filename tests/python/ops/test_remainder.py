"""The gradient of the remainder, which depends on the dtype."""

import mxnet as mx
import pytest
from mxnet import nd


@pytest.mark.parametrize(("dtype", "slopes"), [("float32", [1, -2]), ("int32", [0, 0])])
def test_only_floats_have_a_gradient(dtype, slopes):
    operands = [nd.array([7]), nd.array([3])]
    for each in operands:
        each.attach_grad()
    with mx.autograd.record():
        remainder = nd.broadcast_mod(*(each.astype(dtype) for each in operands))
    remainder.backward()
    assert [each.grad.asscalar() for each in operands] == slopes
