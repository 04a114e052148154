"""Steps that a plan joins on a CPU give what the reference kernels give one by one."""

import os
import subprocess
import sys
from itertools import product

import mxnet as mx
import numpy as np
import pytest
from kernel_choice import reference_kernels
from mxnet import sym

DATA = sym.var("data")


def convolved(data, filters, taps=1, **options):
    options = {"kernel": (taps, taps), "pad": (taps // 2, taps // 2)} | options
    return sym.Convolution(data, num_filter=filters, **options)


def normalized(data, *arguments, **options):
    return sym.BatchNorm(convolved(data, *arguments, **options), fix_gamma=False)


def bottleneck(channels, taps, stride, expands=True, projects=True):
    net = sym.clip(normalized(DATA, 40), 0, 6) if expands else DATA
    width = 40 if expands else channels
    net = sym.relu(normalized(net, width, taps, stride=(stride, stride), num_group=width))
    if projects:
        net = normalized(net, channels, no_bias=True)
    return net + DATA if projects and stride == 1 else net


def scramble(executor):
    for array in executor.arg_arrays:
        array[:] = np.random.uniform(-1, 1, array.shape) / np.sqrt(array.size / len(array)) ** 0.5
    for array in executor.aux_arrays:
        array[:] = np.random.uniform(0.5, 1, array.shape)


def results_of(executor, training):
    outputs = executor.forward(training)
    if training:
        executor.backward([mx.nd.cos(mx.nd.arange(y.size).reshape(y.shape)) for y in outputs])
    return [each.asnumpy() for each in [*outputs, *(executor.grad_arrays if training else [])]]


def checked_steps(net, shape, training=False):
    """Runs often enough for weights to be kept packed, and again after they change."""
    executor = net.simple_bind(mx.cpu(), "write" if training else "null", data=shape)
    for _ in range(2):
        scramble(executor)
        with reference_kernels():
            expected = results_of(executor, training)
        for _ in range(3):
            for result, wanted in zip(results_of(executor, training), expected, strict=True):
                np.testing.assert_allclose(result, wanted, atol=1e-4 * max(abs(wanted).max(), 1))
    names = [line.split()[1] for line in executor.debug_str().splitlines() if " -> " in line]
    return [name for name in names if name not in ("_permute", "_view")]


@pytest.mark.parametrize(
    ("taps", "groups", "shape"),
    [
        (1, 1, (2, 24, 9, 5)),
        (3, 1, (1, 40, 10, 11)),
        (3, 1, (3, 24, 15, 14)),
        (5, 2, (2, 66, 6, 5)),
        (3, 24, (1, 24, 3, 9)),
        (7, 24, (2, 24, 8, 9)),
    ],
)
def test_a_convolution_takes_its_norm_sum_and_relu(taps, groups, shape):
    net = sym.relu(normalized(DATA, shape[1], taps, num_group=groups) + DATA)
    assert checked_steps(net, shape) == ["_convolution"]


@pytest.mark.parametrize(("filters", "taps"), [(3, 4), (32, 2), (32, 3)])
def test_a_deconvolution_takes_its_norm_and_limits(filters, taps):
    stride = (1, 1) if taps == 3 else (2, 2)
    net = sym.Deconvolution(DATA, num_filter=filters, kernel=(taps, taps), stride=stride)
    net = sym.clip(sym.BatchNorm(net, fix_gamma=False), -0.5, 0.5)
    assert checked_steps(net, (2, 32, 10, 9)) == ["_convolution_transposed"]


def test_a_product_takes_its_bias_sum_and_relu():
    net = sym.relu(sym.FullyConnected(DATA, num_hidden=600, flatten=False) + DATA)
    assert checked_steps(net, (3, 5, 600)) == ["_matmul"]


def test_a_value_that_others_read_is_stored():
    hidden = convolved(DATA, 8)
    assert checked_steps(sym.Group([hidden, sym.relu(hidden)]), (1, 8, 5, 5))[-1] == "relu"
    checked_steps(sym.relu(hidden) + sym.sigmoid(hidden), (1, 8, 5, 5))
    checked_steps(hidden + hidden, (1, 8, 5, 5))


def test_a_nan_passes_a_fused_relu():
    net = sym.relu(sym.FullyConnected(DATA, num_hidden=3))
    executor = net.simple_bind(mx.cpu(), "null", data=(1, 2))
    assert np.isnan(executor.forward(data=mx.nd.array([[1, np.nan]]))[0].asnumpy()).all()


@pytest.mark.parametrize(("taps", "stride"), list(product((3, 5), (1, 2))))
@pytest.mark.parametrize(("expands", "projects"), [(True, True), (True, False), (False, True)])
def test_separable_convolutions_are_one_step(taps, stride, expands, projects):
    shape = (os.cpu_count(), 19, 23, 13)
    assert checked_steps(bottleneck(19, taps, stride, expands, projects), shape) == ["separable"]


def test_training_keeps_what_its_gradients_need():
    net = sym.relu(normalized(bottleneck(19, 3, 1), 19, 3) + DATA)
    net = sym.Pooling(net, kernel=(3, 3), stride=(2, 2), pad=(1, 1), pool_type="max")
    assert "separable" not in checked_steps(net, (3, 19, 12, 13), training=True)


@pytest.mark.parametrize(("size", "stride"), [((9, 8), 2), ((7, 11), 3), ((1, 2), 2)])
def test_pixels_that_no_stride_reads_are_not_computed(size, stride):
    norm = {"fix_gamma": False, "use_global_stats": True}
    first = sym.relu(convolved(DATA, 20, 3))
    block = sym.relu(sym.BatchNorm(convolved(convolved(first, 9, 3), 20), **norm) + first)
    branches = [
        convolved(each, 8, stride=(stride, stride)) for each in (block, block, block * DATA)
    ]
    net, shape = sym.add_n(*branches), (2, 20, *size)
    assert checked_steps(net, shape).count("_sum_pool") == 2
    checked_steps(net, shape, training=True)
    assert "_sum_pool" not in checked_steps(sym.Group([branches[0], block]), shape)
    checked_steps(sym.Group([net, convolved(sym.tanh(first), 4, stride=(4, 4))]), shape)


@pytest.mark.parametrize("axis", range(4))
def test_joins_slices_and_pools_keep_the_layout(axis):
    left, right = convolved(DATA, 19, 3), convolved(DATA, 19)
    net = sym.concat(left, sym.slice_axis(right, axis=axis, begin=1, end=None), DATA, dim=axis)
    net = sym.Pooling(net, kernel=(3, 2), pad=(1, 1), pool_type="avg", count_include_pad=False)
    net, shape = convolved(net, 4), (2, 19, 6, 9)
    plan = net.simple_bind(mx.cpu(), "null", data=shape).debug_str()
    assert plan.count("_permute") == (2 if axis else 4)  # a slice of the first axis is a view
    checked_steps(net, shape, training=True)


@pytest.mark.parametrize(("taps", "channels"), [(1, 24), (3, 24), (5, 3), (None, 24)])
def test_a_gradient_takes_that_of_the_relu_before(taps, channels):
    hidden = sym.relu(convolved(DATA, channels) if taps else DATA)
    net = convolved(hidden, 24, taps) if taps else sym.FullyConnected(hidden, num_hidden=3)
    assert "_grad_relu_data" not in checked_steps(net, (2, channels, 14, 15), training=True)


def test_maps_are_chained_across_broadcasts():
    net = sym.broadcast_mul(sym.tanh(DATA), sym.var("gain", shape=(1, 700))) + sym.exp(DATA)
    assert checked_steps(net, (90, 700)) == ["fused:tanh,broadcast_mul,exp,elemwise_add"]
    checked_steps(net, (90, 700), training=True)


def test_without_winograd_small_integers_are_exact():
    program = """if True:
        import mxnet as mx
        data, weight = mx.nd.ones((2, 32, 14, 14)) * 3, mx.nd.ones((32, 32, 3, 3))
        sums = mx.nd.Convolution(data, weight, kernel=(3, 3), num_filter=32, no_bias=True)
        print((sums == 3 * 32 * 9).min().asscalar())"""
    printed = [
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"MXNET_CPU_WINOGRAD": setting}
        )
        for setting in "01"
    ]
    assert [float(each) for each in printed] == [1, 0]
