"""Binding graphs, and running them forward and backward."""

import ctypes

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd, sym
from numpy.testing import assert_allclose, assert_array_equal

CPU = mx.cpu()


def small_network():
    net = sym.Convolution(sym.var("data"), num_filter=4, kernel=(3, 3), name="conv")
    net = sym.Dropout(sym.relu(sym.BatchNorm(net, fix_gamma=False, name="bn")), p=0.3)
    return sym.FullyConnected(net, num_hidden=3, name="fc")


def bound_network(**options):
    executor = small_network().simple_bind(CPU, data=(2, 3, 6, 6), **options)
    generator = np.random.default_rng(0)
    for array in executor.arg_arrays + executor.aux_arrays:
        array[:] = generator.uniform(0.1, 1, array.shape)
    return executor


def gradients(executor):
    return [each.asnumpy() for each in executor.grad_arrays]


def assert_all_close(actual, expected):
    for first, second in zip(actual, expected, strict=True):
        assert_allclose(first, second, rtol=1e-4, atol=1e-4)


def steps(executor):
    return [line.split()[1] for line in executor.debug_str().splitlines() if "->" in line]


def test_bound_arrays_are_the_callers():
    a, b, gradient = nd.array([1, 2]), nd.array([3, 4]), nd.zeros(2)
    executor = (sym.var("a") * sym.var("b")).bind(CPU, [a, b], {"b": gradient})
    output = executor.outputs[0]
    a[:] = [5, 6]
    executor.forward(is_train=True)
    executor.backward(nd.array([1, 10]))
    assert executor.arg_dict["a"] is a
    assert executor.grad_arrays[0] is None
    assert_array_equal(output.asnumpy(), [15, 24])
    assert_array_equal(gradient.asnumpy(), [5, 60])


def test_requests():
    total = sym.var("w") * sym.var("a") * sym.var("n") + sym.BlockGrad(sym.var("blocked"))
    requests = {"w": "write", "a": "add", "blocked": "write"}
    executor = total.simple_bind(CPU, grad_req=requests, w=(1,))
    executor.grad_dict["blocked"][:] = 9
    for _ in range(2):
        executor.forward(True, w=nd.array([2]), a=nd.array([3]), n=nd.array([5]))
        executor.backward()
    found = {name: each and each.asscalar() for name, each in executor.grad_dict.items()}
    assert found == {"w": 15, "a": 20, "n": None, "blocked": 0}


@pytest.mark.parametrize("training", [False, True])
def test_gradients_are_autograds(training):
    executor = bound_network()
    inputs = [
        (executor.arg_dict | executor.aux_dict)[name].copy()
        for name in executor._symbol.list_inputs()
    ]
    arguments, states = executor._symbol._split_inputs(inputs)
    for array in arguments:
        array.attach_grad()
    head = nd.arange(6).reshape(2, 3)
    mx.random.seed(1)
    with mx.autograd.record(train_mode=training):
        output = nd.CachedOp(executor._symbol)(*inputs)
    output.backward(head)
    mx.random.seed(1)
    executor.forward(training)
    for _ in range(2):  # the second repeats the forward pass, with the same mask and no update
        executor.backward(head)
        assert_all_close(gradients(executor), [each.grad.asnumpy() for each in arguments])
        assert_all_close(*([a.asnumpy() for a in group] for group in (executor.aux_arrays, states)))
    assert_allclose(executor.outputs[0].asnumpy(), output.asnumpy(), rtol=1e-5)


def test_arrays_that_overlap():
    a, b = nd.array([2.0]), nd.array([3.0])
    product = sym.var("a") * sym.var("b")
    swapped = product.bind(CPU, [a, b], [a, b])
    swapped.forward(True)
    swapped.backward()
    assert (a.asscalar(), b.asscalar()) == (3, 2)
    chained = product.bind(CPU, [a, b], [nd.array([10.0]), nd.zeros(1)])
    chained.forward(True)
    chained.backward(chained.grad_arrays[0])
    assert [each.asscalar() for each in chained.grad_arrays] == [20, 30]


def test_a_monitor_sees_each_node_and_changes_no_result():
    plain, watched, seen = bound_network(), bound_network(), {}
    watched.set_monitor_callback(seen.__setitem__, monitor_all=True)
    for executor in (plain, watched):
        mx.random.seed(2)
        executor.forward(True)
        executor.backward()
    assert {b"data", b"conv_data", b"conv_output", b"bn_mean", b"fc_weight"} < set(seen)
    assert_allclose(seen[b"fc_output"].asnumpy(), plain.outputs[0].asnumpy(), rtol=1e-4)
    assert_all_close(gradients(watched), gradients(plain))


def test_a_reshaped_executor_keeps_its_monitor():
    executor, seen = sym.relu(sym.var("data"), name="relu").simple_bind(CPU, data=(3,)), {}
    executor.set_monitor_callback(seen.__setitem__)
    executor.reshape(data=(2,)).forward()
    assert seen[b"relu_output"].shape == (2,)


def test_a_monitors_exception_reaches_the_caller():
    executor = bound_network()
    executor.set_monitor_callback(lambda name, array: {}[name])
    with pytest.raises(KeyError, match="conv_output"):
        executor.forward()


def test_shapes_that_depend_on_the_data():
    chosen = sym.contrib.boolean_mask(sym.var("data"), sym.var("mask")) * 2
    executor = chosen.simple_bind(CPU, data=(3,), mask=(3,))
    for mask in ([1, 0, 1], [0, 1, 0]):
        (output,) = executor.forward(True, data=nd.array([1, 2, 3]), mask=nd.array(mask))
        executor.backward()
        assert_array_equal(output.asnumpy(), np.array([2, 4, 6])[np.array(mask, bool)])
        assert_array_equal(executor.grad_dict["data"].asnumpy(), 2 * np.array(mask))


def test_reshape_shares_what_fits():
    old = bound_network()
    expected = old.forward()[0].asnumpy()
    smaller = old.reshape(data=(1, 3, 6, 6))
    assert_allclose(smaller.forward()[0].asnumpy(), expected[:1], rtol=1e-5)
    with pytest.raises(mx.MXNetError, match=r"data would change.*allow_up_sizing"):
        old.reshape(data=(4, 3, 6, 6))
    with pytest.raises(mx.MXNetError, match=r"fc_weight would change.*partial_shaping"):
        old.reshape(data=(2, 3, 5, 5))
    larger = old.reshape(allow_up_sizing=True, data=(4, 3, 6, 6))
    assert_allclose(old.forward()[0].asnumpy(), expected)
    old.arg_dict["fc_bias"][:] = 7
    assert larger.outputs[0].shape == (4, 3)
    assert_array_equal(larger.arg_dict["fc_bias"].asnumpy(), [7, 7, 7])


def test_simple_bind_shares_with_another_executor():
    buffer = {}
    weights = small_network().list_arguments()[1:]
    first = bound_network(shared_buffer=buffer, shared_arg_names=weights)
    second = small_network().simple_bind(
        CPU, data=(1, 3, 6, 6), shared_exec=first, shared_arg_names=weights, shared_buffer=buffer
    )
    assert set(buffer) == {"data", "grad of data"}
    for lists in ("arg_arrays", "grad_arrays", "aux_arrays"):
        for old, new in zip(getattr(first, lists), getattr(second, lists), strict=True):
            old[:] = 5
            assert (new.asnumpy() == 5).all()


def test_groups_place_arrays():
    with mx.AttrScope(ctx_group="first"):
        hidden = sym.FullyConnected(sym.var("data"), num_hidden=2, name="a")
    with mx.AttrScope(ctx_group="second"):
        net = sym.FullyConnected(hidden, num_hidden=2, name="b")
    places = {"first": mx.cpu(1), "second": mx.cpu(2)}
    executor = net.simple_bind(CPU, group2ctx=places, data=(1, 2))
    assert [each.context.device_id for each in executor.arg_arrays] == [1, 1, 1, 2, 2]
    assert executor.forward()[0].context == mx.cpu(2)
    with pytest.raises(mx.MXNetError, match="group second"):
        net.simple_bind(CPU, group2ctx={"second": mx.gpu(99)}, data=(1, 2))


def test_dtypes_that_are_not_given():
    net = sym.FullyConnected(sym.cast(sym.var("data"), "float64"), num_hidden=2)
    executor = net.simple_bind(CPU, data=(1, 2))
    assert [each.dtype for each in executor.arg_arrays] == [np.float32, np.float64, np.float64]


def test_repeated_work_is_done_once():
    x = sym.var("x")
    executor = (sym.exp(x + 1) * sym.exp(x + 1)).bind(CPU, [nd.zeros(1)], [nd.zeros(1)])
    assert steps(executor)[0] == "fused:_plus_scalar,exp,elemwise_mul"
    executor.forward(True)
    executor.backward()
    assert_allclose(executor.grad_arrays[0].asnumpy(), [2 * np.e**2], rtol=1e-6)


def test_random_and_updated_nodes_are_not_merged():
    x = sym.var("x")
    noise = sym.Dropout(x) - sym.Dropout(x)
    assert noise.bind(CPU, [nd.ones(100)]).forward(True)[0].asnumpy().any()
    steps_taken = [sym.sgd_mom_update(x, x, sym.zeros(1), lr=1, momentum=0.5) for _ in range(2)]
    executor = sym.add_n(*steps_taken).bind(CPU, [nd.ones(1)])
    assert [executor.forward()[0].asscalar() for _ in range(2)] == [0, 0]


def test_constants_are_folded_and_unused_outputs_dropped():
    table = sym.sin(sym.arange(6)).reshape((2, 3))
    halves = sym.split(sym.var("x"), num_outputs=2, axis=1)
    executor = (halves[0] + table).bind(CPU, [nd.ones((2, 6))])
    assert steps(executor) == ["_window", "elemwise_add"]
    assert_allclose(executor.forward()[0].asnumpy().ravel(), 1 + np.sin(np.arange(6)), atol=1e-6)


def test_a_chain_runs_in_place():
    net = sym.var("x")
    for _ in range(20):
        net = sym.tanh(net)
    assert "Total 4 MB" in net.simple_bind(CPU, "null", x=(2**20,)).debug_str().split("\n")[-3]


def test_a_chain_of_a_hundred_thousand_nodes():
    net = sym.var("x")
    for _ in range(100_000):
        net = net + 1
    executor = sym.load_json(net.tojson()).simple_bind(CPU, x=(1,))
    executor.forward(True)
    executor.backward()
    assert (executor.outputs[0].asscalar(), executor.grad_arrays[0].asscalar()) == (100_000, 1)


def test_a_kernels_failure_is_raised_at_the_read_and_passes():
    taken = sym.take(sym.var("a"), sym.var("i"), mode="raise") + 1
    executor = taken.bind(CPU, [nd.array([1, 2]), nd.array([5])])
    (output,) = executor.forward()
    with pytest.raises(IndexError):
        output.asnumpy()
    assert executor.forward(i=nd.array([1]))[0].asscalar() == 3


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda s: s.bind(CPU, {"a": nd.ones(2)}), ValueError, "no array for b"),
        (lambda s: s.bind(CPU, [nd.ones(2), nd.ones(3)]), mx.MXNetError, r"node sum.*\(3,\)"),
        (lambda s: s.bind(CPU, [nd.ones(2)] * 2, [nd.ones(3)] * 2), mx.MXNetError, "its gradient"),
        (lambda s: s.simple_bind(CPU), mx.MXNetError, "shape of a does not follow"),
        (lambda s: s.simple_bind(CPU, "sum", a=(1,)), ValueError, "'sum'"),
        (lambda s: s.simple_bind(CPU, a=(2**50,)), mx.MXNetError, "out of memory"),
        (lambda s: s.simple_bind(CPU, a=(2,)).backward(nd.ones(3)), mx.MXNetError, "head gradient"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call(sym.elemwise_add(sym.var("a"), sym.var("b"), name="sum"))


def test_a_monitor_sees_gradients_and_may_treat_arrays_as_handles():
    product = mx.sym.elemwise_mul(mx.sym.var("a"), mx.sym.var("b"), name="product")
    executor = mx.sym.square(product, name="last").simple_bind(
        mx.cpu(), grad_req={"a": "write"}, a=(1,)
    )
    seen = {}

    def note(name, handle):
        array = mx.nd.NDArray(ctypes.cast(handle, ctypes.c_void_p), writable=False)
        with pytest.raises(ValueError, match="read-only"):
            array += 1
        with pytest.raises(ValueError, match="read-only"):
            array[:] = 0
        assert not array.writable
        assert (array + 1).writable
        assert array.copy().writable
        seen[name] = mx.nd.min(array).asscalar()

    executor.set_monitor_callback(note)
    executor.forward(is_train=True, a=mx.nd.array([2]), b=mx.nd.array([3]))
    executor.backward()
    assert seen == {
        b"product_output": 6,
        b"last_output": 36,
        b"last_backward_output": 12,
        b"product_backward_output0": 36,
        b"product_backward_output1": 24,
    }
    assert executor.grad_dict["a"].asscalar() == 36
    seen.clear()
    executor.reshape(a=(1,)).forward()
    assert seen == {b"product_output": 6, b"last_output": 36}


def test_a_head_gradient_may_be_an_array_that_the_pass_writes():
    product = mx.sym.var("a") * mx.sym.var("b")
    executor = product.simple_bind(CPU, a=(1,))
    for name in "ab":
        executor.forward(True, a=nd.array([2]), b=nd.array([3]))
        executor.grad_dict[name][:] = 10
        executor.backward(executor.grad_dict[name])
        assert [each.asscalar() for each in executor.grad_arrays] == [30, 20]
