"""Operators written in Python."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd


class Scale(mx.operator.CustomOp):
    def __init__(self, factor):
        self.factor, self.calls = factor, 0

    def forward(self, is_train, req, in_data, out_data, aux):
        if self.factor < 0:
            raise ArithmeticError("a negative factor")
        self.calls += 1
        self.weight = in_data[1] * self.factor
        self.assign(out_data[0], req[0], in_data[0] * self.weight)
        self.assign(out_data[1], req[1], self.calls)
        aux[0][:] += is_train

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        self.assign(in_grad[0], req[0], out_grad[0] * self.weight)
        self.assign(in_grad[1], req[1], (out_grad[0] * in_data[0]).sum(axis=0) * self.factor)


@mx.operator.register("scale")
class ScaleProp(mx.operator.CustomOpProp):
    def __init__(self, factor="1"):
        super().__init__()
        self.factor = float(factor)

    def list_arguments(self):
        return ["data", "weight"]

    def list_outputs(self):
        return ["scaled", "calls"]

    def list_auxiliary_states(self):
        return ["steps"]

    def infer_shape(self, in_shape):
        return [in_shape[0], in_shape[0][1:]], [in_shape[0], [1]], [[1]]

    def infer_type(self, in_type):
        return [in_type[0]] * 2, [in_type[0], np.int32], [np.int32]

    def create_operator(self, ctx, in_shapes, in_dtypes):
        return Scale(self.factor)


def test_on_arrays():
    data, weight, steps = mx.nd.array([[1, 2], [3, 4]]), mx.nd.array([1, 10]), mx.nd.zeros(1)
    weight.attach_grad()
    with autograd.record():
        scaled, calls = mx.nd.Custom(data, steps=steps, weight=weight, op_type="scale", factor=2)
    scaled.backward()
    assert scaled.asnumpy().tolist() == [[2, 40], [6, 80]] and calls.dtype == np.int32
    assert weight.grad.asnumpy().tolist() == [8, 12] and steps.asscalar() == 1


def test_in_a_saved_graph_with_one_operator_for_the_executor():
    node = mx.sym.Custom(mx.sym.var("x") + 1, op_type="scale", factor=2, name="s")
    graph = mx.sym.load_json(node.tojson())
    assert graph.list_outputs() == ["s_scaled", "s_calls"]
    assert graph.list_arguments() + graph.list_auxiliary_states() == ["x", "s_weight", "s_steps"]
    executor = graph.simple_bind(mx.cpu(), x=(3, 2))
    assert [each.shape for each in executor.outputs] == [(3, 2), (1,)]
    for training in (True, False, True):
        executor.forward(training, s_weight=mx.nd.array([1, 10]))
    executor.backward()
    assert executor.grad_dict["x"].asnumpy().tolist() == [[2, 20]] * 3
    assert (executor.outputs[1].asscalar(), executor.aux_arrays[0].asscalar()) == (3, 2)


def test_two_calls_before_a_backward_pass_keep_their_own_state():
    graph = mx.nd.CachedOp(mx.sym.Custom(op_type="scale")[0])
    x, steps = mx.nd.ones((1, 1)), mx.nd.zeros(1)
    x.attach_grad()
    with autograd.record():
        total = graph(x, mx.nd.array([2]), steps) + graph(x, mx.nd.array([30]), steps)
    total.backward()
    assert x.grad.asscalar() == 32


def test_failures_reach_the_caller_by_name():
    arrays = mx.nd.ones((1, 1)), mx.nd.ones(1), mx.nd.zeros(1)
    graph = mx.nd.CachedOp(mx.sym.Custom(op_type="scale", factor=-1))
    for call in (graph, lambda *given: mx.nd.Custom(*given, op_type="scale", factor=-1)):
        with pytest.raises(mx.MXNetError, match=r"forward .* scale.*negative factor") as caught:
            call(*arrays)
        assert isinstance(caught.value.__cause__, ArithmeticError)
    with pytest.raises(mx.MXNetError, match="needs an NDArray for each"):
        mx.nd.Custom(arrays[0], op_type="scale")
    with pytest.raises(mx.MXNetError, match="'absent' is not registered"):
        mx.sym.load_json(mx.sym.Custom(op_type="scale").tojson().replace('"scale"', '"absent"'))


@pytest.mark.parametrize("base", [mx.operator.NumpyOp, mx.operator.NDArrayOp])
def test_the_older_forms(base):
    class Cube(base):
        def forward(self, in_data, out_data):
            out_data[0][:] = in_data[0] ** 3

        def backward(self, out_grad, in_data, out_data, in_grad):
            in_grad[0][:] = out_grad[0] * 3 * in_data[0] ** 2

    executor = Cube()(mx.sym.var("x"), name="cube").simple_bind(mx.cpu(), x=(1,))
    executor.forward(True, x=mx.nd.array([2]))
    executor.backward(mx.nd.ones(1))
    assert (executor.outputs[0].asscalar(), executor.grad_arrays[0].asscalar()) == (8, 12)


def test_the_library_s_operators_are_listed():
    assert "Activation" in mx.operator.get_all_registered_operators()
    assert mx.operator.get_operator_arguments("Activation").names == ["data", "act_type"]
