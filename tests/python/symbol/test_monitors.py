"""What a monitor is shown of lists of inputs and of sparse arrays."""

import mxnet as mx
from mxnet import nd, sym


def watch(node, **arrays):
    executor, seen = node.bind(mx.cpu(), arrays), {}
    executor.set_monitor_callback(seen.__setitem__, monitor_all=True)
    executor.forward()
    return seen


def test_each_of_a_list_of_inputs_has_its_own_name():
    node = sym.concat(sym.var("a"), sym.var("b"), dim=0, name="n")
    seen = watch(node, a=nd.array([1]), b=nd.array([2]))
    assert [seen[name].asscalar() for name in (b"n_arg0", b"n_arg1")] == [1, 2]


def test_a_sparse_array_is_shown_as_one():
    seen = watch(sym.cast_storage(sym.var("a"), "csr", name="n"), a=nd.array([[0, 3]]))
    assert seen[b"n_output"].indices.asnumpy().tolist() == [1]
