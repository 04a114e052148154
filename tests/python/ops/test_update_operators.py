"""What the update operators do beyond their formulas, which the optimizers' tests check."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal

RATES, DECAYS, SHAPES = [0.125, 0.5], [0.25, 0], [(3, 2), (300,)]


def groups(*dtypes):
    """For each of two weights, an array of each dtype; always with the same positive values."""
    rng = np.random.default_rng(0)
    return [
        [nd.array(rng.uniform(0.5, 2, shape), dtype=dtype) for dtype in dtypes] for shape in SHAPES
    ]


def assert_same_groups(actual, wanted):
    for group, other in zip(actual, wanted, strict=True):
        for array, expected in zip(group, other, strict=True):
            assert_array_equal(array.asnumpy(), expected.asnumpy(), strict=True)


def test_nesterov_in_place_uses_the_old_weight():
    weight, mom = nd.array([2]), nd.array([4])
    nd.nag_mom_update(weight, nd.array([1]), mom, lr=0.5, momentum=0.5, wd=0.5, out=weight)
    assert_array_equal([weight.asnumpy(), mom.asnumpy()], [[1.5], [1]])


def test_the_float32_weight_keeps_steps_that_float16_loses():
    weight, grad = nd.array([1024], dtype="float16"), nd.array([1], dtype="float16")
    master = nd.array([1024])
    for _ in range(8):
        nd.mp_sgd_update(weight, grad, master, lr=0.125, out=weight)
    assert_array_equal([weight.asnumpy(), master.asnumpy()], [[1023], [1023]])


def test_lamb_updates_the_float32_weight():
    weight, master = nd.array([3, 4], dtype="float16"), nd.array([3, 4])
    others = nd.array([0, 2]), nd.array([5]), nd.array([2])
    nd.mp_lamb_update_phase2(weight, *others, master, lr=0.2, out=weight)
    assert_array_equal([weight.asnumpy(), master.asnumpy()], [[3, 3], [3, 3]])


@pytest.mark.parametrize("preloaded", [False, True])
@pytest.mark.parametrize(
    ("name", "dtypes", "params"),
    [
        ("sgd_update", ["float32"] * 2, {}),
        ("sgd_mom_update", ["float32"] * 3, {"momentum": 0.5}),
        ("mp_sgd_update", ["float16"] * 2 + ["float32"], {}),
        ("mp_sgd_mom_update", ["float16"] * 2 + ["float32"] * 2, {"momentum": 0.5}),
    ],
)
def test_several_weights_move_as_each_does_alone(name, dtypes, params, preloaded):
    params = {"rescale_grad": 0.5, "clip_gradient": 0.75, **params}
    wanted, actual = groups(*dtypes), groups(*dtypes)
    for group, lr, wd in zip(wanted, RATES, DECAYS, strict=True):
        getattr(nd, name)(*group, lr=lr, wd=wd, out=group[0], **params)
    arrays = actual[0] + actual[1]
    params.update(num_weights=2, out=[group[0] for group in actual])
    if preloaded:
        getattr(nd, f"preloaded_multi_{name}")(*arrays, nd.array(RATES), nd.array(DECAYS), **params)
    else:
        getattr(nd, f"multi_{name}")(*arrays, lrs=RATES, wds=DECAYS, **params)
    assert_same_groups(actual, wanted)


@pytest.mark.parametrize("mixed", [False, True])
def test_adamw(mixed):
    dtypes = ["float16"] * 2 + ["float32"] * 3 if mixed else ["float32"] * 4
    single, several = groups(*dtypes), groups(*dtypes)
    update = nd.contrib.mp_adamw_update if mixed else nd.contrib.adamw_update
    for group, lr, wd in zip(single, RATES, DECAYS, strict=True):
        precise = group[-1 if mixed else 0]
        weight, grad, mean, var = (each.asnumpy() for each in (precise, *group[1:4]))
        grad = grad.astype(np.float64) / 2
        step = (0.9 * mean + 0.1 * grad) / np.sqrt(0.999 * var + 0.001 * grad**2)
        update(*group, 0.5, lr, 0.75, wd=wd, out=group[0])
        assert_allclose(precise.asnumpy(), weight - 0.75 * (lr * step + wd * weight), atol=1e-6)
    update = nd.contrib.multi_mp_adamw_update if mixed else nd.contrib.multi_adamw_update
    kinds = list(zip(*several, strict=True))
    update(*kinds, nd.array([0.5]), RATES, DECAYS, [0.75, 0.75], out=kinds[0])
    assert_same_groups(several, single)


@pytest.mark.parametrize("scale", [0, np.inf, -np.inf, np.nan])
def test_adamw_skips_a_step_with_an_unusable_scale(scale):
    actual = groups(*["float32"] * 4)
    for group in actual:
        nd.contrib.adamw_update(*group, scale, lr=1, eta=1, wd=0.5, out=group[0])
    assert_same_groups(actual, groups(*["float32"] * 4))


@pytest.mark.parametrize("mixed", [False, True])
def test_lamb_for_several_weights(mixed):
    dtypes = ["float16"] * 2 + ["float32"] * 3 if mixed else ["float32"] * 4
    kinds = list(zip(*groups(*dtypes), strict=True))
    update = nd.contrib.multi_mp_lamb_update if mixed else nd.contrib.multi_lamb_update
    update(*kinds, [2, 5], RATES, DECAYS, out=kinds[0], beta2=0.75, upper_bound=10)
    for k, (group, t) in enumerate(zip(groups(*dtypes), [2, 5], strict=True)):
        precise = -1 if mixed else 0
        weight, grad, mean, var = (x.asnumpy().astype(float) for x in (group[precise], *group[1:4]))
        mean = (0.9 * mean + 0.1 * grad) / (1 - 0.9**t)
        var = (0.75 * var + 0.25 * grad**2) / (1 - 0.75**t)
        direction = mean / (np.sqrt(var) + 1e-6) + DECAYS[k] * weight
        ratio = min(np.linalg.norm(weight), 10) / np.linalg.norm(direction)
        wanted = weight - RATES[k] * ratio * direction
        assert_allclose(kinds[precise][k].asnumpy(), wanted, atol=1e-5)


def test_reset_arrays():
    arrays = [nd.array([1, np.nan]), nd.array([[3]], dtype="int8")]
    assert nd.reset_arrays(*arrays, num_arrays=2) == []
    assert not any(array.asnumpy().any() for array in arrays)


@pytest.mark.parametrize(
    ("shapes", "params", "message"),
    [
        ([2] * 5, {}, "5 arrays, but 2 weights need 6"),
        ([2] * 6, {"wds": [0]}, "wds holds 1 values for 2 weights"),
        ([2] * 5 + [3], {}, r"data\[5\] has shape \(3,\)"),
    ],
)
def test_a_refused_update_changes_nothing(shapes, params, message):
    arrays = [nd.array(np.ones(shape)) for shape in shapes]
    with pytest.raises(mx.MXNetError, match=f"multi_sgd_mom_update.*{message}"):
        nd.multi_sgd_mom_update(*arrays, num_weights=2, **{"lrs": RATES, "wds": DECAYS, **params})
    assert all((array.asnumpy() == 1).all() for array in arrays)


def test_all_finite_refuses_to_accumulate():
    with pytest.raises(mx.MXNetError, match="init_output"):
        nd.all_finite(nd.array([1]), init_output=False)
