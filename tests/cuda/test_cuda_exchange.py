"""DLPack on a GPU."""

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import GPU, counting, needs_simulator, on_gpu


def test_a_round_trip_shares_the_elements():
    array = on_gpu([1, 2, 3]) * 2
    assert array.__dlpack_device__() == (2, 0)
    other = mx.nd.from_dlpack(array)
    assert other.context == GPU
    other += 1
    del other
    assert array.asnumpy().tolist() == [3, 5, 7]


@needs_simulator
def test_each_handover_waits_for_the_side_that_had_the_elements():
    array = on_gpu([1, 2, 3]) * 2
    with counting() as lending:
        capsule = array.__dlpack__(stream=1)
    with counting() as borrowing:
        other = mx.nd.from_dlpack(capsule)
    with counting() as giving_back:
        del other
    assert (lending["waits"], borrowing["waits"], giving_back["waits"]) == (1, 1, 2)


def test_numpy_gets_a_copy():
    array = on_gpu([1, 2, 3])
    assert np.from_dlpack(array, device="cpu").tolist() == np.asarray(array).tolist() == [1, 2, 3]
    with pytest.raises(BufferError, match="only by copying"):
        np.from_dlpack(array, device="cpu", copy=False)
    with pytest.raises(BufferError, match="GPU"):
        memoryview(array)


def test_a_loader_pins_the_batches_of_its_processes():
    values = np.arange(4 * 20_000, dtype="float32").reshape(4, -1)
    batches = list(mx.gluon.data.DataLoader(values, 2, num_workers=1, pin_memory=True))
    assert {batch.context for batch in batches} == {mx.cpu_pinned(0)}
    np.testing.assert_array_equal(batches[1].as_in_context(GPU).asnumpy(), values[2:])
