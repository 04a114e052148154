"""mx.rtc."""

import mxnet as mx
import pytest
from gpu_checks import GPU, needs_two_gpus, on_gpu

SOURCE = """
extern "C" __global__ void shift(const float *from, float *to, int by) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i] + by * STEP;
}
template <class T> __global__ void scale(T *values, T factor) { values[threadIdx.x] *= factor; }
"""
ONE_BLOCK = (1, 1, 1), (2, 1, 1)


@pytest.fixture
def module():
    return mx.rtc.CudaModule(SOURCE, "-DSTEP=10", ["scale<int>", "scale<double>"])


def test_a_kernel_runs_in_order_with_operators_and_outlives_its_module():
    kernel = mx.rtc.CudaModule(SOURCE, ["-DSTEP=10"]).get_kernel(
        "shift", "const float *x, float*, int"
    )
    result = mx.nd.zeros(4, GPU)
    kernel.launch([on_gpu([1, 2, 3, 4]) * 2, result, 3], GPU, (2, 1, 1), (2, 1, 1))
    del kernel
    assert (result + 1).asnumpy().tolist() == [33, 35, 37, 39]


@pytest.mark.parametrize("gpu", [0, pytest.param(1, marks=needs_two_gpus)])
def test_instances_of_a_template(module, gpu):
    for name, dtype, factor in (("int", "int32", 3), ("double", "float64", 0.5)):
        values = on_gpu([2, 4], dtype, gpu)
        kernel = module.get_kernel(f"scale<{name}>", f"{name} *values, {name} factor")
        kernel.launch([values, factor], mx.gpu(gpu), *ONE_BLOCK)
        assert values.asnumpy().tolist() == [2 * factor, 4 * factor]


def test_the_compiler_s_message_is_passed_on():
    with pytest.raises(mx.MXNetError, match="STEP"):
        mx.rtc.CudaModule(SOURCE)


def test_wrong_names_signatures_and_arguments(module):
    with pytest.raises(mx.MXNetError, match="no kernel scale<float>"):
        module.get_kernel("scale<float>", "float *, float")
    with pytest.raises(TypeError, match="short"):
        module.get_kernel("shift", "short *x")
    with pytest.raises(ValueError, match="not of the form"):
        module.get_kernel("shift", "float **x")
    kernel, values = module.get_kernel("scale<int>", "int *, int"), on_gpu([1, 2], "int32")
    for arguments, ctx, error, cause in [
        ([values], GPU, ValueError, "takes 2 arguments"),
        ([values, values], GPU, TypeError, "must be a number"),
        ([values, 2], mx.cpu(), ValueError, "runs on a GPU"),
        ([on_gpu([1, 2]), 2], GPU, mx.MXNetError, "array of int32"),
        ([values.copyto(mx.cpu()), 2], GPU, mx.MXNetError, r"on cpu\(0\)"),
    ]:
        with pytest.raises(error, match=cause):
            kernel.launch(arguments, ctx, *ONE_BLOCK)
    with pytest.raises(mx.MXNetError, match="cuLaunchKernel"):
        kernel.launch([values, 2], GPU, (1, 1, 1), (2048, 1, 1))
    assert values.asnumpy().tolist() == [1, 2]
