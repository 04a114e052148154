"""mxnet.util, and the helpers that programs import from the array and symbol modules."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import util
from mxnet.ndarray import ndarray


def test_set_np_lasts_until_reset():
    with pytest.raises(ValueError, match="shape"):
        util.set_np(shape=False)
    util.set_np()
    during = util.is_np_shape(), util.is_np_array()
    util.reset_np()
    assert (during, util.is_np_shape(), util.is_np_array()) == ((True, True), False, False)


def test_ufunc_options_are_taken_at_their_defaults_only():
    negative, add = util.wrap_np_unary_func(np.negative), util.wrap_np_binary_func(np.add)
    assert (negative(1, where=True, dtype=None), add(1, 2, casting="same_kind")) == (-1, 3)
    with pytest.raises(NotImplementedError, match="dtype"):
        negative(1, dtype="int8")
    for options in ({"casting": "rough"}, {"colour": 1}):
        with pytest.raises(TypeError):
            add(1, 2, **options)


def test_set_module():
    assert util.set_module("elsewhere")(lambda: None).__module__ == "elsewhere"


def test_only_a_present_gpu_has_a_capability():
    with pytest.raises(ValueError, match="GPU"):
        util.get_cuda_compute_capability(mx.cpu())
    with pytest.raises(mx.MXNetError):
        util.get_cuda_compute_capability(mx.gpu(util.get_gpu_count()))


def test_the_symbol_module_has_the_package_functions():
    from mxnet.symbol.symbol import Group, var

    assert (Group, var) == (mx.sym.Group, mx.sym.var)


def test_questions_about_keys():
    expand, whole = ndarray.indexing_key_expand_implicit_axes, slice(None)
    assert expand((0, ..., None), (2, 3, 4)) == ((0, whole, whole, None), -1)
    assert expand((True, 1), (2, 3)) == ((1, whole), 1)
    codes = map(ndarray.get_indexing_dispatch_code, [(1, whole, None), (1, [0]), (mx.nd.ones(1),)])
    assert list(codes) == [0, 1, 1]
    gathered = mx.nd.gather_nd(mx.nd.ones((2, 3, 4)), mx.nd.zeros((2, 5, 6)))
    assert ndarray.get_oshape_of_gather_nd_op((2, 3, 4), (2, 5, 6)) == gathered.shape
    ndarray.check_boolean_array_dimension((2, 3, 4), 1, (3, 4))
    with pytest.raises(IndexError, match="mask"):
        ndarray.check_boolean_array_dimension((2, 3, 4), 1, (2,))


def test_a_plug_in_is_refused_by_name():
    with pytest.raises(mx.MXNetError, match=r"libextra\.so: C\+\+ plug-ins"):
        mx.library.load("libextra.so")
