"""Every operator's first and second derivatives, against central differences in float64."""

import mxnet as mx
import numpy as np
from spec_calls import FLOATS, dtype_of, heads_for, to_array, to_numpy
from spec_cases import assert_near, coarsest, each_operator, naming

# By the coarsest dtype of a call: the step, and the error allowed as a share of the terms' sizes.
STEPS = {"float64": (1e-6, 1e-6), "float32": (1e-3, 2e-3)}


def differentiable_calls(op):
    for case, call in op.calls(op.cases, precise=True):
        variables = [index for index in case.continuous(call) if call.dtypes[index] == "float64"]
        if variables and "gradient" not in case.checks:
            floating = set(call.run().dtypes) & set(FLOATS)
            if floating and floating <= set(STEPS):
                yield case, call, variables, max(floating, key=FLOATS.index)


def has_derivative(op):
    return any(
        case.continuous(case.call(case.precise)) and "gradient" not in case.checks
        for case in op.cases
    )


def weighted_sum(arrays, weights):
    return sum(np.vdot(array, weight) for array, weight in zip(arrays, weights, strict=True))


def assert_is_gradient(gradient, function, point, dtype, what):
    """Compares the slopes in two random directions."""
    step, tolerance = STEPS[dtype]
    rng = np.random.default_rng(2)
    assert gradient.shape == point.shape
    for _ in range(2):
        direction = rng.uniform(0.5, 1, point.shape) * rng.choice([-1, 1], point.shape)
        ahead, behind = function(point + step * direction), function(point - step * direction)
        measured, claimed = (ahead - behind) / (2 * step), np.vdot(gradient, direction)
        allowed = tolerance * (1 + np.linalg.norm(gradient))
        assert abs(claimed - measured) <= allowed, f"{what}: slope {claimed}, measured {measured}"


def with_input(call, index, values):
    return call.changed(values=[*call.values[:index], values, *call.values[index + 1 :]])


def check_first_order(case, call, variables, dtype):
    def loss(moved):
        floating = [output for output in moved.run().outputs if output.dtype.kind == "f"]
        return weighted_sum(floating, heads_for(floating))

    for index, gradient in call.run(variables).gradients.items():
        assert_is_gradient(
            gradient,
            lambda values, index=index: loss(with_input(call, index, values)),
            call.values[index],
            dtype,
            f"the gradient of {case.inputs[index]['port']}",
        )


@each_operator(has_derivative)
def test_first_derivative(op):
    for case, call, variables, dtype in differentiable_calls(op):
        with naming(case, call):
            check_first_order(case, call, variables, dtype)


def recorded_backward(call, variables):
    """The inputs, the head gradients, and the inputs' gradients as recorded functions of both."""
    inputs = call.arrays()
    for index in variables:
        inputs[index].attach_grad()
    with mx.autograd.record(train_mode=call.training):
        outputs = [output for output in call.apply(inputs) if dtype_of(output) in FLOATS]
        heads = list(map(to_array, heads_for(outputs), map(dtype_of, outputs)))
        for head in heads:
            head.attach_grad()
        # The inputs are heads too, with no weight, since an operator may ignore one.
        chosen = [inputs[index] for index in variables]
        zeros = [to_array(np.zeros(array.shape), "float64") for array in chosen]
        gradients = mx.autograd.grad(outputs + chosen, chosen, heads + zeros, create_graph=True)
    return inputs, heads, gradients


def check_second_order(case, call, variables, dtype):
    inputs, heads, gradients = recorded_backward(call, variables)
    first = call.run(variables)
    for index, gradient in zip(variables, gradients, strict=True):
        assert_near(to_numpy(gradient), first.gradients[index], coarsest([dtype]), "recorded pass")
    rng = np.random.default_rng(3)
    weights = [rng.uniform(-1, 1, gradient.shape) for gradient in gradients]
    mx.autograd.backward(gradients, [to_array(weight, "float64") for weight in weights])

    def loss(moved):
        return weighted_sum(moved.run(variables).gradients.values(), weights)

    for index in variables:
        assert_is_gradient(
            to_numpy(inputs[index].grad),
            lambda values, index=index: loss(with_input(call, index, values)),
            call.values[index],
            dtype,
            f"the second derivative for {case.inputs[index]['port']}",
        )
    # The loss is linear in the heads, so its gradient for them is the outputs' slope along weights.
    step, tolerance = STEPS[dtype]
    ahead, behind = call, call
    for index, weight in zip(variables, weights, strict=True):
        ahead = with_input(ahead, index, call.values[index] + step * weight)
        behind = with_input(behind, index, call.values[index] - step * weight)
    pairs = zip(ahead.run().outputs, behind.run().outputs, strict=True)
    slopes = [(high - low) / (2 * step) for high, low in pairs if high.dtype.kind == "f"]
    for head, slope in zip(heads, slopes, strict=True):
        assert_near(to_numpy(head.grad), slope, tolerance, "the derivative for the head gradient")


@each_operator(has_derivative)
def test_second_derivative(op):
    for case, call, variables, dtype in differentiable_calls(op):
        with naming(case, call):
            check_second_order(case, call, variables, dtype)
