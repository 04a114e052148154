import logging

import mxnet as mx
import numpy as np
import pytest
from mxnet import initializer as init
from numpy.testing import assert_allclose, assert_array_equal


def filled(initializer, shape, name="fc_weight", attrs=None, dtype="float32"):
    mx.random.seed(0)
    array = mx.nd.full(shape, 7, dtype=dtype)
    initializer(init.InitDesc(name, attrs), array)
    return array.asnumpy()


@pytest.mark.parametrize(
    ("name", "value"),
    [("a_weight", 5), ("a_bias", 0), ("a_gamma", 1), ("a_beta", 0), ("a_min", 0), ("a_max", 1)],
)
def test_the_suffix_chooses_the_value(name, value):
    assert_array_equal(filled(init.Constant(5), (2,), name), [value, value])


def test_a_parameters_own_initializer_comes_first():
    assert_array_equal(filled(init.Zero(), (1,), "odd", {"__init__": "ones"}), [1])
    own = init.Constant(mx.nd.array([1, 2])).dumps()
    assert_array_equal(filled(init.Zero(), (2, 2), "a_bias", {"__init__": own}), [[1, 2], [1, 2]])


def test_plain_names():
    array = mx.nd.zeros((6,))
    for name, values in [("bn_moving_var", [1] * 6), ("stn_loc_bias", [1, 0, 0, 0, 1, 0])]:
        with pytest.warns(DeprecationWarning, match="InitDesc"):
            init.Uniform()(name, array)
        assert_array_equal(array.asnumpy(), values)


@pytest.mark.parametrize(
    ("initializer", "deviation", "bound"),
    [
        (init.Uniform(), 0.07 / 3**0.5, 0.07),
        (init.Normal(2), 2, np.inf),
        (init.Xavier(), (1 / 300) ** 0.5, 0.1),
        (init.Xavier("gaussian", "in", 2), 0.1, np.inf),
        (init.Xavier("gaussian", "out", 4), 0.1, np.inf),
        (init.MSRAPrelu("in", slope=1), (1 / 200) ** 0.5, np.inf),
    ],
)
def test_random_scales(initializer, deviation, bound):
    values = filled(initializer, (100, 50, 2, 2))
    assert values.std() == pytest.approx(deviation, rel=0.03)
    assert abs(values.mean()) < 0.04 * deviation
    assert np.abs(values).max() <= np.float32(bound)


@pytest.mark.parametrize("shape", [(3, 2, 4), (8, 3)])
@pytest.mark.parametrize("rand_type", ["uniform", "normal"])
def test_orthogonal(shape, rand_type):
    matrix = filled(init.Orthogonal(2, rand_type), shape).reshape(shape[0], -1)
    assert_allclose(np.linalg.svd(matrix, compute_uv=False), [2, 2, 2], rtol=1e-5)


def test_fixed_patterns():
    ramp = np.array([0.25, 0.75, 0.75, 0.25])
    assert_array_equal(filled(init.Bilinear(), (2, 1, 4, 4))[1, 0], np.outer(ramp, ramp))
    assert_array_equal(filled(init.Bilinear(), (1, 1, 3, 4))[0, 0], np.outer(ramp[:3], ramp))
    assert_array_equal(filled(init.LSTMBias(2), (8,)), [0, 0, 2, 2, 0, 0, 0, 0])


def test_quantized_weights_span_int8():
    values = filled(init.Zero(), (5000,), "fc_weight_quantize", dtype="int8")
    assert (values.min(), values.max()) == (-127, 126)


def test_load_from_a_file(tmp_path):
    path = str(tmp_path / "saved.params")
    mx.nd.save(path, {"arg:fc_weight": mx.nd.array([1, 2])})
    assert_array_equal(filled(init.Load(path), (2,)), [1, 2])
    assert_array_equal(filled(init.Load(path, init.One()), (2,), "other_weight"), [1, 1])
    with pytest.raises(AssertionError, match="other_weight has no saved value"):
        filled(init.Load(path), (2,), "other_weight")
    with pytest.raises(AssertionError, match=r"\(3,\), but was saved as \(2,\)"):
        filled(init.Load(path), (3,))


def test_mixed_takes_the_first_match():
    mixed = init.Mixed(["fc1", "fc"], [init.Constant(1), init.Constant(2)])
    assert [filled(mixed, (1,), name)[0] for name in ("fc1_weight", "fc2_weight")] == [1, 2]
    with pytest.raises(ValueError, match="conv_weight"):
        filled(mixed, (1,), "conv_weight")


def test_dumps_round_trip():
    assert init.Uniform().dumps() == '["uniform", {"scale": 0.07}]'
    for each in (init.Zero(), init.MSRAPrelu(slope=0.5), init.Constant(np.arange(3))):
        assert init.create(each.dumps()) == each
    assert init.Uniform(1) != init.Uniform(2)
    assert init.Zero() != init.One()


def test_verbosity(caplog):
    with caplog.at_level(logging.INFO):
        filled(init.Constant(-3).set_verbosity(True), (4,))
    assert caplog.messages == ["fc_weight starts as weight: 3.0"]


@pytest.mark.parametrize(
    ("initializer", "shape", "name", "cause"),
    [
        (init.Uniform(), (2,), "mystery", "mystery"),
        (init.Xavier(), (2,), "a_weight", "two or more axes"),
        (init.Xavier("flat"), (2, 2), "a_weight", "rnd_type"),
        (init.Xavier(factor_type="up"), (2, 2), "a_weight", "factor_type"),
        (init.Orthogonal(rand_type="flat"), (2, 2), "a_weight", "rand_type"),
        (init.Bilinear(), (2, 2), "a_weight", "4 axes"),
    ],
)
def test_bad_input_is_named(initializer, shape, name, cause):
    with pytest.raises(ValueError, match=cause):
        filled(initializer, shape, name)
