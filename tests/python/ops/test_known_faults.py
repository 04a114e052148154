"""Small cases of the kinds of fault that MXNet's users met in operators, worked out by hand."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd


def test_integers_are_not_rounded_through_floats():
    assert nd.floor(nd.array([2**53 + 1], dtype="int64")).asscalar() == 2**53 + 1
    three, power = (nd.array([each], dtype="int32") for each in (3, 17))
    for result in three**17, three**power, 3**power, three.as_np_ndarray() ** 17:
        assert result.dtype == np.int32
        assert result.asnumpy().tolist() == [129140163]


def test_bools_are_concatenated():
    joined = mx.np.concatenate([mx.np.array(each, "bool") for each in ([1, 0], [1])])
    assert joined.dtype == bool
    assert joined.tolist() == [True, False, True]


def test_dot_in_float16():
    row = nd.array([[1, 2]], dtype="float16")
    product = nd.dot(row, row.T)
    assert (product.dtype, product.asscalar()) == (np.float16, 5)


@pytest.mark.parametrize("dtype", ["float16", "float64", "int32", "int64", "uint8"])
def test_arange_like_keeps_the_dtype(dtype):
    counted = nd.contrib.arange_like(nd.zeros(3, dtype=dtype))
    assert (counted.dtype, counted.asnumpy().tolist()) == (np.dtype(dtype), [0, 1, 2])


@pytest.mark.parametrize("ctx", [mx.cpu(), mx.cpu(1), mx.cpu_pinned(), mx.Context("cpu_shared")])
def test_a_mask_selects_on_every_device(ctx):
    x = mx.np.array([3, 1, 2, 0], ctx=ctx)
    assert x[x < 2].tolist() == [1, 0]


@pytest.mark.parametrize("bound", [False, True])
def test_batch_norm_in_predict_mode_passes_back_its_scale(bound):
    data = nd.array([[1], [5]])
    vectors = {"gamma": nd.ones(1), "beta": nd.zeros(1)}
    states = {"moving_mean": nd.zeros(1), "moving_var": nd.ones(1)}
    data.attach_grad()
    if bound:
        variables = {name: mx.sym.var(name) for name in ("data", *vectors, *states)}
        symbol = mx.sym.BatchNorm(**variables, eps=1e-5)
        arguments = {"data": data, **vectors}
        executor = symbol.bind(mx.cpu(), arguments, {"data": data.grad}, aux_states=states)
        executor.forward(is_train=False)
        executor.backward()
    else:
        with mx.autograd.record(train_mode=False):
            result = nd.BatchNorm(data, **vectors, **states, eps=1e-5)
        result.backward()
    np.testing.assert_allclose(data.grad.asnumpy(), 0.999995, rtol=0, atol=2e-7)


def test_a_backward_pass_for_evaluation_freezes_batch_norms():
    symbol = mx.sym.BatchNorm(mx.sym.var("data"), eps=0, momentum=1)
    executor = symbol.simple_bind(mx.cpu(), data=(2, 1))
    executor.aux_arrays[1][:] = 4
    executor.forward(is_train=True, data=nd.array([[1], [5]]))
    for is_train, slope in (False, 0.5), (True, 0):
        executor.backward(is_train=is_train)
        np.testing.assert_allclose(executor.grad_arrays[0].asnumpy(), slope, atol=1e-6)


def test_nothing_is_read_outside_an_array():
    pair, five = nd.array([1, 2]), nd.array([5])
    assert nd.take(pair, five).asscalar() == 2
    with pytest.raises(IndexError):
        pair[[5]].asnumpy()
    with pytest.raises(IndexError):
        nd.take(pair, five, mode="raise").asnumpy()
    for mode in "clip", "wrap", "raise":
        with mx.np_shape(), pytest.raises(mx.MXNetError, match=r"empty|size 0|no elements"):
            nd.take(nd.zeros((0,)), five, mode=mode).asnumpy()


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "uint8"])
@pytest.mark.parametrize(("convention", "expected"), [("full", [2, 4, 5]), ("valid", [2, 4])])
def test_the_last_window_of_max_pooling(dtype, convention, expected):
    data = nd.array([[[1, 2, 3, 4, 5]]], dtype=dtype)
    pooled = nd.Pooling(data, kernel=(2,), stride=(2,), pooling_convention=convention)
    assert pooled.asnumpy().ravel().tolist() == expected


def test_a_custom_operator_after_a_convolution_sees_row_major_data():
    seen = []

    class Look(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            seen.append(np.from_dlpack(in_data[0]).ravel("K").copy())
            self.assign(out_data[0], req[0], in_data[0])

    @mx.operator.register("look")
    class LookProp(mx.operator.CustomOpProp):
        def create_operator(self, ctx, in_shapes, in_dtypes):
            return Look()

    data = nd.arange(16 * 25).reshape(1, 16, 5, 5)
    same = mx.sym.Convolution(
        mx.sym.var("x"), mx.sym.var("w"), None, (1, 1), num_filter=16, no_bias=1
    )
    mx.sym.Custom(same, op_type="look").eval(x=data, w=nd.eye(16).reshape(16, 16, 1, 1))
    assert seen[0].tolist() == list(range(16 * 25))


def test_an_assigned_row_is_broadcast():
    a = nd.zeros((2, 3))
    a[0:2] = nd.array([1, 2, 3])
    assert a.asnumpy().tolist() == [[1, 2, 3]] * 2


def test_an_operator_works_after_an_allocation_is_refused():
    with pytest.raises(mx.MXNetError, match="memory"):
        nd.zeros(2**50).wait_to_read()
    assert (nd.ones(2) + 1).asnumpy().tolist() == [2, 2]


def test_an_output_is_named_after_its_node():
    assert mx.sym.relu(mx.sym.var("x"), name="n").list_outputs() == ["n_output"]
