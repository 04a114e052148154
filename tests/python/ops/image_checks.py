"""What the tests of convolution, pooling and batch normalisation share."""

import mxnet as mx
import numpy as np
from kernel_choice import reference_kernels


def normal(*shape, dtype="float32"):
    return np.random.standard_normal(shape).astype(dtype)


def to_last(images):
    return np.ascontiguousarray(np.moveaxis(images, 1, -1))


def arrays(*values):
    return [mx.nd.array(value, dtype=value.dtype) for value in values]


def output_and_gradients(function, inputs, head, train_mode=True):
    variables = arrays(*inputs)
    for variable in variables:
        variable.attach_grad()
    with mx.autograd.record(train_mode=train_mode):
        output = function(*variables)
    output.backward(*arrays(head), train_mode=train_mode)
    return [output.asnumpy()] + [variable.grad.asnumpy() for variable in variables]


def on_both_paths(compute):
    """The results of the fast kernels and of the reference ones."""
    fast = compute()
    with reference_kernels():
        return fast, compute()


def assert_close(actual, expected):
    """Compares lists of arrays, within rounding of each one's largest element."""
    for one, other in zip(actual, expected, strict=True):
        assert one.shape == other.shape
        tolerance = 1e-5 if one.dtype == np.float32 else 1e-12
        np.testing.assert_allclose(one, other, rtol=0, atol=tolerance * max(abs(other).max(), 1))


def assert_second_derivative(function, inputs):
    """Checks the gradient of the squared first gradients along a random direction, in float64."""

    def slope_size(values, differentiate):
        variables = arrays(*values)
        for variable in variables:
            variable.attach_grad()
        with mx.autograd.record():
            slopes = mx.autograd.grad(mx.nd.sin(function(*variables)), variables, create_graph=True)
            squares = [slope * slope for slope in slopes]
        if differentiate:
            mx.autograd.backward(squares)
            return [variable.grad.asnumpy() for variable in variables]
        return sum(square.asnumpy().sum() for square in squares)

    steps = [1e-6 * normal(*value.shape, dtype="float64") for value in inputs]
    ahead = slope_size([x + step for x, step in zip(inputs, steps, strict=True)], False)
    behind = slope_size([x - step for x, step in zip(inputs, steps, strict=True)], False)
    gradients = slope_size(inputs, True)
    predicted = sum((slope * step).sum() for slope, step in zip(gradients, steps, strict=True))
    assert predicted != 0
    np.testing.assert_allclose(predicted, (ahead - behind) / 2, rtol=1e-6)
