"""Settings for all of the Python tests."""

import contextlib
import os

# The library reads this as it loads. Fresh memory then holds NaN, so an unwritten element shows.
os.environ.setdefault("MXNET_POISON_MEMORY", "1")

import mxnet as mx
import numpy as np
import pytest
from kernel_choice import reference_kernels


@pytest.fixture(autouse=True)
def seeded():
    """Starts each test with the same random numbers, whichever tests ran before it."""
    np.random.seed(0)
    mx.random.seed(0)


@pytest.fixture(autouse=True)
def without_earlier_failures():
    """`waitall` would raise a kernel's failure that an earlier test left unread."""
    with contextlib.suppress(mx.MXNetError):
        mx.nd.waitall()


@pytest.fixture(params=["fast", "plain"])
def either_kernel(request):
    """Runs the test on the fast kernels, and again on the reference ones."""
    with reference_kernels() if request.param == "plain" else contextlib.nullcontext():
        yield
