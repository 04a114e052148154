"""These tests need a GPU: `make test-cuda` gives them simulated ones, and `ci/gpu` a real one."""

import os

os.environ.setdefault("MXNET_POISON_MEMORY", "1")
os.environ.setdefault("MXNET_CUDA_ALLOW_TENSOR_CORE", "0")  # TF32 has only ten bits
os.environ.setdefault("MXNET_CUDNN_AUTOTUNE_DEFAULT", "0")

import mxnet as mx
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def seeded_and_finished():
    np.random.seed(0)
    mx.random.seed(0)
    mx.context.gpu_memory_info(0)  # says what is missing, if anything is
    yield
    mx.nd.waitall()


@pytest.fixture(params=["cudnn", "own"])
def cudnn_or_not(request, monkeypatch):
    monkeypatch.setenv("MXNET_CUDNN_OFF", str(int(request.param == "own")))
