"""Matrix products and convolutions, on NVIDIA's libraries and on the kernels that stand in."""

import itertools

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import (
    HAS_CUDNN,
    SIMULATED,
    compare_with_cpu,
    counting,
    needs_cudnn,
    needs_simulator,
    on_gpu,
    random_call,
    run_program,
    shifted,
)
from spec_calls import FLOATS


@pytest.mark.parametrize("dtype", [*FLOATS, "int32", "uint8"])
def test_products_in_every_orientation(dtype):
    for batch, flip_a, flip_b in itertools.product([(), (3,)], (False, True), (False, True)):
        shapes = [
            batch + ((24, 9) if flip_a else (9, 24)),
            batch + ((16, 24) if flip_b else (24, 16)),
        ]
        call = random_call("_matmul", shapes, dtype, transpose_a=flip_a, transpose_b=flip_b)
        compare_with_cpu(call)
        compare_with_cpu(call, apply=shifted(call))


def convolution(dtype, last, images, filters, kernel, groups=1, **geometry):
    batch, channels, *size = images
    usual = {"stride": 1, "dilate": 1, "pad": 0}
    shapes = [
        (batch, *size, channels) if last else images,
        (filters, channels // groups, *kernel),
        (filters,),
    ]
    params = {name: (value,) * len(size) for name, value in usual.items()} | geometry
    return random_call(
        "_convolution", shapes, dtype, biased=True, groups=groups, channels_last=last, **params
    )


CONVOLUTIONS = {
    "line": {"images": (2, 8, 11), "filters": 8, "kernel": (3,), "stride": (2,), "dilate": (2,)},
    "square": {"images": (2, 16, 6, 5), "filters": 8, "kernel": (3, 3), "pad": (1, 1)},
    "pointwise": {"images": (2, 8, 5, 4), "filters": 16, "kernel": (1, 1), "stride": (2, 2)},
    "stem": {
        "images": (1, 3, 9, 8),
        "filters": 8,
        "kernel": (7, 5),
        "stride": (2, 1),
        "pad": (3, 6),
    },
    "grouped": {
        "images": (2, 6, 5, 4),
        "filters": 4,
        "kernel": (2, 3),
        "groups": 2,
        "dilate": (2, 1),
    },
    "depthwise": {"images": (2, 8, 4, 4), "filters": 8, "kernel": (3, 3), "groups": 8},
    "volume": {"images": (1, 4, 4, 3, 5), "filters": 6, "kernel": (2, 1, 3), "pad": (1, 0, 2)},
}


@pytest.mark.parametrize("dtype", FLOATS)
def test_convolutions(dtype, cudnn_or_not, capfd):
    for sizes, last in itertools.product(CONVOLUTIONS.values(), (False, True)):
        compare_with_cpu(convolution(dtype, last, **sizes), (0, 1, 2))
    assert "runs on the host" not in capfd.readouterr().err


@pytest.mark.parametrize("last", [False, True])
def test_convolutions_of_unaligned_arrays(last):
    call = convolution("float16", last, **CONVOLUTIONS["square"])
    compare_with_cpu(call, (0, 1, 2), shifted(call))


@needs_simulator
@needs_cudnn
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_cudnn_takes_the_layers_of_a_residual_network(dtype):
    for name, last in itertools.product(["square", "pointwise", "stem"], (False, True)):
        with counting() as counts:
            compare_with_cpu(convolution(dtype, last, **CONVOLUTIONS[name]), (0, 1))
        assert counts["library_calls"] == 3, (name, last)


@needs_simulator
def test_work_that_a_library_refuses_late_is_done_by_our_kernels(monkeypatch):
    monkeypatch.setenv("SIMULATED_REFUSALS", "1")
    windows = {"kernel": (2,), "stride": (1,), "pad": (0,), "divisor": "padded"}
    with counting() as counts:
        compare_with_cpu(convolution("float32", True, **CONVOLUTIONS["line"]), (0, 1, 2))
        compare_with_cpu(random_call("_matmul", [(2, 3), (3, 4)], "float32"))
        compare_with_cpu(random_call("_sum_pool", [(2, 3, 4)], "float32", **windows), (0,))
        compare_with_cpu(random_call("_batch_norm", [(2, 3, 5), 3, 3], "float32", eps=0.1), (0,))
    assert counts["library_calls"] == 0


@needs_cudnn
def test_engines_are_timed_once(monkeypatch):
    monkeypatch.setenv("MXNET_CUDNN_AUTOTUNE_DEFAULT", "1")
    call = convolution("float16", True, (3, 8, 7, 3), 8, (3, 3))
    compare_with_cpu(call, (0, 1, 2))
    if SIMULATED:
        with counting() as first:
            compare_with_cpu(other := convolution("float16", True, (3, 8, 3, 7), 8, (3, 3)))
        with counting() as second:
            compare_with_cpu(other)
        assert first["library_calls"] > second["library_calls"] == 1


@needs_simulator
@needs_cudnn
def test_a_convolution_makes_do_with_less_workspace_when_memory_is_short():
    program = """
        gpu = mx.gpu()
        data = mx.nd.ones((1, 8, 300, 300), gpu, "float16")
        weight = mx.nd.ones((1, 8, 1, 1), gpu, "float16")
        def convolve():
            result = mx.nd.Convolution(data, weight, kernel=(1, 1), num_filter=1, no_bias=True)
            assert (result.asnumpy() == 8).all()
        def taken_by(work):
            gpu.empty_cache()
            before = mx.context.gpu_memory_info()[0]
            work()
            return before - mx.context.gpu_memory_info()[0]
        plenty = taken_by(convolve)
        gpu.empty_cache()
        ballast = []
        for size in (1 << power for power in range(26, 11, -1)):
            while mx.context.gpu_memory_info()[0] - size >= 1 << 19:
                ballast.append(mx.nd.empty(size, gpu, "uint8"))
        convolve()
        ballast.clear()
        print(plenty > 1 << 19, taken_by(convolve) <= 1 << 19)
    """
    settings = {"MXNET_CUDNN_AUTOTUNE_DEFAULT": "1", "MXNET_POISON_MEMORY": "0"}
    assert run_program(program, SIMULATED_MEBIBYTES="256", **settings).split() == ["True", "True"]


def test_tf32_is_on_unless_it_is_turned_off(monkeypatch):
    """TF32 rounds 1 + 2^-12 to 1. A real library is free not to use it."""
    program = """
        data = mx.nd.full((2, 16, 16, 16), 1 + 2**-12, mx.gpu())
        ones = mx.nd.ones((64, 2, 2, 16), mx.gpu())
        product = mx.nd.dot(data.reshape(-1, 64), ones.reshape(64, 64))
        features = mx.nd.Convolution(
            data, ones, kernel=(2, 2), num_filter=64, no_bias=True, layout="NHWC")
        print(*{*product.asnumpy().flat, *features.asnumpy().flat})
    """
    exact = 64 + 2**-6
    assert float(run_program(program, MXNET_CUDA_ALLOW_TENSOR_CORE="0")) == exact
    monkeypatch.delenv("MXNET_CUDA_ALLOW_TENSOR_CORE")
    results = {float(word) for word in run_program(program).split()}
    assert results == {64} if SIMULATED and HAS_CUDNN else results <= {64, exact}


def test_narrow_products_are_summed_in_float32():
    ones = on_gpu(np.ones((1, 4096)), "float16")
    assert mx.nd.dot(ones, ones, transpose_b=True).asscalar() == 4096
    data = ones.reshape((1, 4096, 1))
    assert mx.nd.Convolution(data, data, kernel=1, num_filter=1, no_bias=True).asscalar() == 4096
