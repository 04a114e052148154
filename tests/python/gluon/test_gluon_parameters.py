import copy

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon, nd
from mxnet.gluon import Parameter, ParameterDict, nn

TWO_CPUS = [mx.cpu(0), mx.cpu(1)]


def ones(name="w", ctx=None, **options):
    param = Parameter(name, shape=(2,), init="ones", **options)
    param.initialize(ctx=ctx)
    return param


def backward_of_triple(param):
    with autograd.record():
        y = param.data() * 3
    y.backward()
    return param.grad().asnumpy().tolist()


def test_a_copy_lives_on_each_context():
    param = ones(ctx=TWO_CPUS)
    assert [a.context for a in param.list_data()] == TWO_CPUS == param.list_ctx()
    assert param.grad(mx.cpu(1)).context == mx.cpu(1)
    with pytest.raises(RuntimeError, match=r"cpu\(2\)"):
        param.data(mx.cpu(2))
    param.reset_ctx(mx.cpu(2))
    assert param.data(mx.cpu(2)).asnumpy().tolist() == [1, 1]


def test_grad_req():
    param = ones(grad_req="add")
    backward_of_triple(param)
    assert backward_of_triple(param) == [6, 6]
    param.zero_grad()
    assert backward_of_triple(param) == [3, 3]
    param.grad_req = "null"
    with pytest.raises(RuntimeError, match="null"):
        param.grad()
    param.grad_req = "write"
    backward_of_triple(param)
    assert backward_of_triple(param) == [3, 3]


def test_casts_and_copies_still_get_gradients():
    param = ones()
    assert backward_of_triple(copy.deepcopy(param)) == [3, 3]
    assert param.grad().asnumpy().tolist() == [0, 0]
    param.cast("float64")
    assert backward_of_triple(param) == [3, 3]
    assert param.grad().dtype == np.float64


def test_a_value_set_before_the_first_pass_is_kept():
    layer = nn.Dense(1, use_bias=False)
    layer.initialize()
    with pytest.raises(gluon.DeferredInitializationError):
        layer.weight.data()
    layer.weight.set_data(nd.array([[2, 3]]))
    assert layer(nd.ones((1, 2))).asscalar() == 5


def test_initializing_twice_needs_force():
    param = ones()
    with pytest.warns(UserWarning, match="force_reinit"):
        param.initialize("zeros")
    assert param.data().asnumpy().tolist() == [1, 1]
    param.initialize("zeros", force_reinit=True)
    assert param.data().asnumpy().tolist() == [0, 0]


def test_a_constant_is_never_trained():
    constant = gluon.Constant("c", [[1, 2]])
    constant.grad_req = "write"
    constant.initialize(default_init=mx.init.Zero())
    assert constant.grad_req == "null"
    assert constant.data().asnumpy().tolist() == [[1, 2]]


def test_get_merges_shapes_and_refuses_conflicts():
    params = ParameterDict("net_")
    first = params.get("w", shape=(2, 0))
    assert params.get("w", shape=(0, 3)) is first
    assert (first.name, first.shape) == ("net_w", (2, 3))
    with pytest.raises(AssertionError, match="net_w"):
        params.get("w", shape=(2, 4))
    with pytest.raises(AssertionError, match="dtype"):
        params.get("w", dtype="float16")


def test_a_failed_update_changes_nothing():
    params = ParameterDict()
    params.get("b")
    with pytest.raises(AssertionError, match="'b'"):
        params.update({"a": Parameter("a"), "b": Parameter("b")})
    assert list(params) == ["b"]


@pytest.mark.parametrize(
    ("others", "error", "message"),
    [
        ({}, AssertionError, "allow_missing"),
        ({"b": ((3,), "float32")}, AssertionError, "shape"),
        ({"b": ((2,), "float64")}, AssertionError, "cast_dtype"),
        ({"b": ((2,), "float32"), "c": ((2,), "float32")}, ValueError, "ignore_extra"),
    ],
)
def test_a_failed_load_changes_nothing(others, error, message):
    params = ParameterDict()
    params.update({"a": ones("a"), "b": ones("b")})
    arrays = {name: nd.zeros(shape, dtype=dtype) for name, (shape, dtype) in others.items()}
    with pytest.raises(error, match=message):
        params.load_dict({"a": nd.zeros((2,)), **arrays})
    assert params["a"].data().asnumpy().tolist() == [1, 1]


@pytest.mark.parametrize(("source", "dtype"), [("current", np.float32), ("saved", np.float64)])
def test_dtype_source(source, dtype):
    params = ParameterDict()
    params.update({"w": ones()})
    arrays = {"arg:w": nd.array([4, 5], dtype="float64")}
    params.load_dict(arrays, cast_dtype=True, dtype_source=source)
    assert params["w"].data().dtype == params["w"].grad().dtype == dtype
    assert params["w"].data().asnumpy().tolist() == [4, 5]


def test_an_unknown_storage_type_is_refused_by_name():
    with pytest.raises(AssertionError, match="grad_stype='coo'"):
        Parameter("w", grad_stype="coo")
