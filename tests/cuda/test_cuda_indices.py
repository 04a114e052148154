"""Indexing, counting and the suppression of boxes, at sizes that take each of their paths."""

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import GPU, compare_with_cpu, counting, needs_simulator, on_gpu
from spec_calls import FLOATS, Call

# The shapes of the whole and of the index: rows in words of each size, single elements, an index
# for each slice or for all, indices that cannot repeat, and more elements than threads.
LAYOUTS = [
    ((1, 50, 64), (1, 700, 1)),
    ((3, 9, 6), (1, 20, 1)),
    ((3, 9, 5), (3, 20, 1)),
    ((3, 9, 8), (1, 20, 8)),
    ((4, 30, 7), (4, 25, 7)),
    ((300, 9, 1), (300, 1, 1)),
    ((1, 9000, 1), (1, 12000, 1)),
]


def index_calls(whole, index, mode, dtype, index_dtype="int64"):
    """A call of each primitive. The values are whole, so their sums are exact in any order."""
    margin = 0 if mode == "raise" else 2 * whole[1]
    positions = np.random.randint(-margin, whole[1] + margin, index)
    data = np.random.randint(0, 100, whole)
    part = np.random.randint(0, 100, (whole[0], index[1], whole[2]))
    params, dtypes = {"mode": mode}, [dtype, index_dtype]
    return [
        Call("_gather", params, None, [data, positions], dtypes),
        Call("_scatter_add", params | {"size": whole[1]}, None, [part, positions], dtypes),
        Call("_scatter_put", params, None, [data, positions, part], [*dtypes, dtype]),
    ]


def assert_equal_to_cpu(call):
    expected = call.run()
    with GPU:
        actual = call.run()
    assert actual.dtypes == expected.dtypes
    for pair in zip(actual.outputs, expected.outputs, strict=True):
        np.testing.assert_array_equal(*pair, err_msg=call.name, strict=True)


@pytest.mark.parametrize(("whole", "index"), LAYOUTS, ids=str)
@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8"])
def test_reading_and_writing(whole, index, dtype):
    for mode in ("clip", "wrap", "raise"):
        for call in index_calls(whole, index, mode, dtype):
            assert_equal_to_cpu(call)


@pytest.mark.parametrize("dtype", [*FLOATS, "uint8", "int8", "int32", "int64", "bool"])
def test_indices_of_every_dtype(dtype):
    extremes = [np.inf, -np.inf, np.nan, 2.75, -0.5, 6e4] if dtype in FLOATS else []
    index = np.array([0, 1, 100, -3, *extremes])
    for mode in ("clip", "wrap"):
        values = [np.arange(7), index]
        assert_equal_to_cpu(Call("take", {"mode": mode}, None, values, ["float32", dtype]))
    assert_equal_to_cpu(Call("one_hot", {"depth": 3, "off_value": -2}, None, [index], [dtype]))


def test_rows_off_alignment():
    table = on_gpu(np.arange(33))[1:].reshape(4, 8)
    assert (table.take(on_gpu([3, 0])).asnumpy() == table.asnumpy()[[3, 0]]).all()


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("bad", [-1, 9])
def test_a_bad_index_is_named(dtype, bad):
    for call in index_calls((1, 9, 2), (1, 9000, 1), "raise", dtype):
        call.values[1][0, 8765] = bad
        with GPU, pytest.raises(IndexError, match=f"index {bad} is outside an axis of size 9"):
            call.run()


def test_checked_indices():
    index = np.random.randint(-9, 9, 9000)
    call = Call("_checked_index", {"size": 9, "axis": 2}, None, [index], ["int32"])
    assert_equal_to_cpu(call)
    index[8765] = -10
    with GPU, pytest.raises(IndexError, match="index -10 is outside axis 2"):
        call.run()


@needs_simulator
@pytest.mark.parametrize(
    "step",
    [
        lambda data, index: mx.nd.Embedding(index, data, input_dim=4, output_dim=8),
        lambda data, index: mx.nd.pick(data, index),
        lambda data, index: mx.nd.take(data, index, mode="wrap"),
        lambda data, index: mx.nd.one_hot(index, 8) * data,
        lambda data, index: mx.nd.topk(data, k=2, ret_typ="value"),
        lambda data, index: mx.nd.Dropout(data),
        lambda data, index: mx.nd.random.normal_like(data) * data,
    ],
    ids=["Embedding", "pick", "take", "one_hot", "topk", "Dropout", "normal"],
)
def test_common_steps_do_not_wait(step):
    data, index = on_gpu(np.ones((4, 8))), on_gpu([3, 0, 3, 1])
    data.attach_grad()
    for _ in range(2):  # the first time sizes the workspace
        with counting() as counts:
            with mx.autograd.record():
                output = step(data, index)
            output.backward()
    assert counts["launches"] > 0
    assert counts["waits"] == 0


@pytest.mark.parametrize("size", [1, 1025, 9000, 140001])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_nonzero(size, share):
    mask = np.random.uniform(size=size) < share
    positions = mx.nd._internal._nonzero(on_gpu(mask, "bool"))
    np.testing.assert_array_equal(positions.asnumpy(), np.flatnonzero(mask), strict=True)


def test_a_mask_selects():
    x = mx.np.array([3, 1, 2, 0], ctx=GPU)
    assert x[x < 2].tolist() == [1, 0]


@pytest.mark.parametrize("bins", [1, 300, 4096, 5000])
def test_counting_bins(bins):
    data, edges = np.random.uniform(-2, 2, 20000), np.sort(np.random.uniform(-1, 1, bins + 1))
    data[:3] = np.nan, edges[0], edges[-1]
    assert_equal_to_cpu(Call("_count_bins", {}, None, [data, edges], ["float32"] * 2))


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8"])
def test_edges_out_of_order_are_named(dtype):
    call = Call("_count_bins", {}, None, [np.ones(5), np.array([0, 3, 2, 4])], [dtype] * 2)
    with GPU, pytest.raises(mx.MXNetError, match="bin 1 is from 3 to 2"):
        call.run()


@pytest.mark.parametrize("dtype", ["float64", "float16", "int64", "uint8"])
def test_sequences(dtype):
    params = {"size": 20001, "start": -7, "step": 1.1, "repeat": 3, "dtype": dtype}
    assert_equal_to_cpu(Call("_sequence", params, None, [], []))


def test_resetting_many_arrays_touches_nothing_else():
    whole, expected = on_gpu(np.ones(200000), "uint8"), np.ones(200000)
    spans = [slice(200 * k + k % 17, 200 * k + k % 17 + k + 1) for k in range(140)]
    spans.append(slice(30001, 199990))
    mx.nd.reset_arrays(*(whole[span] for span in spans), num_arrays=len(spans))
    for span in spans:
        expected[span] = 0
    np.testing.assert_array_equal(whole.asnumpy(), expected)


@pytest.mark.parametrize("shape", [(40, 20), (1, 1100)], ids=str)
def test_suppressing_boxes(shape):
    corner = np.random.randint(0, 12, (*shape, 2))
    corners = np.concatenate([corner, corner + np.random.randint(0, 12, corner.shape)], axis=2)
    values = [corners, np.random.randint(0, 2, (*shape, 1)), np.random.randint(0, 4, (*shape, 1))]
    compare_with_cpu(
        Call("_surviving_boxes", {"overlap_thresh": 0.25}, None, values, ["float32"] * 3)
    )
