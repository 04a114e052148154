"""Regions on a GPU that are broken, and gradients that must be repeatable."""

import itertools

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import GPU, run_program


@pytest.mark.parametrize("pool", [mx.nd.ROIPooling, mx.nd.contrib.ROIAlign])
def test_wild_boxes_give_what_they_do_on_a_cpu(pool):
    images = np.random.uniform(0, 1, (2, 3, 5, 4))
    boxes = list(itertools.product([1, 2], *[[np.nan, -np.inf, 3e38, 2]] * 4))
    results = []
    for device in mx.cpu(), GPU:
        data, rois = mx.nd.array(images, device), mx.nd.array(boxes, device)
        data.attach_grad()
        with mx.autograd.record():
            pooled = pool(data, rois, pooled_size=(2, 1), spatial_scale=1)
        pooled.backward()
        results.append((pooled.asnumpy(), data.grad.asnumpy()))
    for expected, actual in zip(*results, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


def test_repeatable_gradients_are_summed_on_the_host():
    program = """
        import os
        os.dup2(1, 2)
        data = mx.nd.ones((1, 1, 2, 2), mx.gpu())
        data.attach_grad()
        with mx.autograd.record():
            middle = mx.nd.BilinearSampler(data, mx.nd.zeros((1, 2, 1, 1), mx.gpu()))
        middle.backward()
        print(data.grad.asnumpy().ravel())
    """
    printed = run_program(program, MXNET_ENFORCE_DETERMINISM="1")
    assert "_interpolate_transposed has no GPU kernel" in printed
    assert "[0.25 0.25 0.25 0.25]" in printed
