"""Making, converting, indexing and saving sparse arrays."""

import copy
import pickle
import struct
import subprocess
import sys

import mxnet as mx
import numpy as np
import pytest
import scipy.sparse
from mxnet import nd
from mxnet.ndarray import sparse
from sparse_samples import SPARSE, STYPES, assert_holds, holey, stored

MATRIX = np.array([[0, 7, 8], [0, 0, 0], [9, 0, 0]], np.float32)


def test_parts():
    matrix, rows = stored(MATRIX, "csr"), stored(MATRIX, "row_sparse")
    parts = [each.asnumpy().tolist() for each in (matrix.data, matrix.indices, matrix.indptr)]
    assert parts == [[7, 8, 9], [1, 2, 0], [0, 2, 2, 3]]
    assert rows.indices.asnumpy().tolist() == [0, 2]
    assert (type(matrix), type(rows)) == (sparse.CSRNDArray, sparse.RowSparseNDArray)
    assert repr(rows) == "\n<RowSparseNDArray 3x3 @cpu(0)>"
    rows.data[:] = 0  # a copy
    assert_holds(rows, MATRIX, "row_sparse")
    assert stored(np.array([[-0.0, np.nan]], np.float32), "csr").indices.asnumpy().tolist() == [1]


@pytest.mark.parametrize(
    "source",
    [
        ([7, 8, 9], [1, 2, 0], [0, 2, 2, 3]),
        ([8, 7, 9], [2, 1, 0], [0, 2, 2, 3]),
        (nd.array([7, 8, 9]), nd.array([1, 2, 0]), np.array([0, 2, 2, 3], np.uint32)),
        ([4, 8, 7, 5], ([2, 0, 0, 2], [0, 2, 1, 0])),
        MATRIX.tolist(),
        nd.array(MATRIX),
        scipy.sparse.csc_array(MATRIX),
        scipy.sparse.csr_matrix(([8, 3, 4, 9], [2, 1, 1, 0], [0, 3, 3, 4])),
    ],
)
def test_sources_of_a_csr_matrix(source):
    matrix = sparse.csr_matrix(source)
    assert_holds(matrix, MATRIX, "csr")
    assert (matrix.asscipy().toarray() == MATRIX).all()


def test_sources_of_a_row_sparse_array():
    assert_holds(sparse.row_sparse_array((MATRIX[::2], [0, 2])), MATRIX, "row_sparse")
    assert_holds(sparse.row_sparse_array(([], []), shape=(2, 3)), np.zeros((2, 3)), "row_sparse")
    assert_holds(sparse.row_sparse_array((2, 1, 3)), np.zeros((2, 1, 3)), "row_sparse")
    assert sparse.row_sparse_array(np.ones((1, 1))).dtype == np.float64
    far = sparse.row_sparse_array(([[1]], [2**40 + 1]))
    assert far.shape == (2**40 + 2, 1) and far.indices.asscalar() == 2**40 + 1


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (([1], [3], [0, 1, 1]), r"indices\[0\] is 3, but there are 3 columns"),
        (([1], [-1], [0, 1, 1]), "is -1"),
        (([1], [0.5], [0, 1, 1]), "0.5, which is no index"),
        (([1], [np.nan], [0, 1, 1]), "no index"),
        (([1, 2], [1, 1], [0, 2, 2]), "row 0 has column 1 twice"),
        (([1], [0], [0, 2, 1]), "falls from 2 to 1"),
        (([1], [0], [1, 1, 1]), "runs from 1"),
        (([1], [0], [0, 1, 5]), "to 5"),
        (([1], [0], [0, 1]), "indptr has 2 elements"),
        (([1, 2], [0], [0, 1, 1]), r"data has shape \(2,\)"),
        (([[1, 2, 3]], [2]), "there are 2 rows"),
        ((np.ones((2, 3)), [1, 0]), "0 follows 1"),
        ((np.ones((2, 3)), [1, 1]), "1 follows 1"),
        (([[1, 2]], [0]), r"must have \(1, 3\)"),
        (([[1, 2, 3]], [[0]]), "one axis"),
    ],
)
def test_flawed_parts_are_refused(parts, words):
    make = sparse.csr_matrix if len(parts) == 3 else sparse.row_sparse_array
    with pytest.raises(mx.MXNetError, match=words):
        make(parts, shape=(2, 3))


@pytest.mark.parametrize("source", STYPES)
@pytest.mark.parametrize("target", STYPES)
@pytest.mark.parametrize("dtype", ["float32", "float16", "int64", "int8", "bool"])
def test_conversions(source, target, dtype):
    for density in (0, 0.6, 1):
        values = holey((5, 4), density, dtype)
        array = stored(values, source)
        assert_holds(array.tostype(target), values, target)
        into = stored(holey((5, 4), dtype="float64"), target)
        assert_holds(array.copyto(into), values, target)
        assert_holds(array.astype("float64"), values, source)
        assert array.as_in_context(mx.cpu(1)).stype == source


@pytest.mark.parametrize("stype", SPARSE)
def test_results_are_apart_from_their_inputs(stype):
    array = stored(np.ones((2, 2), np.float32), stype)
    results = [array.copy(), array.tostype(stype), array.tostype("default"), copy.deepcopy(array)]
    results += [nd.BlockGrad(array), nd.Reshape(array, (2, 2)), nd.array(array), array + 0]
    view = array.detach()
    nd.sgd_update(array, nd.ones((2, 2)).tostype("row_sparse"), lr=3, out=array)
    assert_holds(view, np.full((2, 2), -2), stype)
    assert all((each.asnumpy() == 1).all() for each in results)


@pytest.mark.parametrize("stype", SPARSE)
def test_assignment_is_whole(stype):
    array = nd.zeros((3, 3), stype=stype)
    for value in (MATRIX, nd.array(MATRIX), stored(MATRIX, "csr"), 2, [1, 0, 3], 0):
        array[:] = value
        assert_holds(array, np.broadcast_to(np.asarray(value), (3, 3)), stype)
    assert array.indices.size == 0
    with pytest.raises(ValueError, match="whole"):
        array[0] = 1
    dense = nd.zeros((2, 3, 3))
    dense[1] = stored(MATRIX, stype)
    assert (dense[1].asnumpy() == MATRIX).all()


def test_rows_of_a_csr_matrix():
    matrix = stored(MATRIX, "csr")
    assert_holds(matrix[-1], MATRIX[2:], "csr")
    assert_holds(matrix[1:], MATRIX[1:], "csr")
    assert len(list(matrix)) == 3
    with pytest.raises(IndexError, match="row 3"):
        matrix[3]
    with pytest.raises(ValueError, match="consecutive"):
        matrix[::2]


@pytest.mark.parametrize("stype", SPARSE)
def test_what_needs_dense_memory_is_refused(stype):
    array = stored(MATRIX, stype)
    for use in (array.to_dlpack_for_read, lambda: array.reshape(9), lambda: array.flatten(True)):
        with pytest.raises(mx.MXNetError, match="dense"):
            use()
    with pytest.raises(BufferError, match="sparse"):
        memoryview(array)
    assert (np.asarray(array) == MATRIX).all()
    with pytest.raises(mx.MXNetError, match="memory"):
        nd.zeros((2**20, 2**30), stype=stype) + 1


@pytest.mark.parametrize("stype", SPARSE)
def test_files_and_pickles(stype, tmp_path):
    arrays = {str(density): stored(holey((4, 3), density), stype) for density in (0, 0.6, 1)}
    nd.save(tmp_path / "arrays", arrays)
    for loaded in (nd.load(tmp_path / "arrays"), pickle.loads(pickle.dumps(arrays))):
        for name, array in arrays.items():
            assert_holds(loaded[name], array.asnumpy(), stype)
            assert type(loaded[name]) is type(array)


@pytest.mark.parametrize("stype", SPARSE)
def test_damaged_files_are_refused(stype, tmp_path):
    nd.save(tmp_path / "good", stored(MATRIX, stype))
    good = (tmp_path / "good").read_bytes()
    (tmp_path / "bad").write_bytes(good[:-16] + struct.pack("<q", 3) + good[-8:])
    with pytest.raises(mx.MXNetError, match=r"bad.*is 3, but there are 3"):
        nd.load(tmp_path / "bad")
    for size in range(len(good)):
        with pytest.raises(mx.MXNetError, match="cannot load"):
            nd.load_frombuffer(good[:size])


def test_a_failure_passes_through_sparse_arrays():
    failed = nd.random.normal(0, -1, (2, 2)).tostype("csr")
    with pytest.raises(mx.MXNetError, match="scale"):
        nd.dot(failed * 2, nd.ones((2, 2))).asnumpy()


@pytest.mark.parametrize(("verbose", "count"), [("1", 1), ("0", 0)])
def test_a_fall_back_warns_once(verbose, count, monkeypatch):
    monkeypatch.setenv("MXNET_STORAGE_FALLBACK_LOG_VERBOSE", verbose)
    program = "import mxnet as mx; a = mx.nd.eye(2).tostype('csr'); a.exp(); a.exp(); a.sin() + a"
    said = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert said.stderr.count("falls back") == said.stderr.count("exp falls back to dense") == count


def test_batches_are_csr(tmp_path):
    (tmp_path / "rows").write_text("1 999999999999:2 3:1\n0\n1 5:4\n")
    batches = mx.io.LibSVMIter(
        data_libsvm=tmp_path / "rows", data_shape=(10**12,), batch_size=2, round_batch=False
    )
    first, last = (batch.data[0] for batch in batches)
    assert first.indices.asnumpy().tolist() == [3, 999999999999]
    assert first.data.asnumpy().tolist() == [1, 2]
    assert [each.indptr.asnumpy().tolist() for each in (first, last)] == [[0, 2, 2], [0, 1, 1]]
    for source in (stored(MATRIX, "csr"), scipy.sparse.csr_matrix(MATRIX)):
        _, padded = mx.io.NDArrayIter(source, batch_size=2)
        assert_holds(padded.data[0], MATRIX[[2, 0]], "csr")


@pytest.mark.parametrize("axis", [0, -1])
def test_a_split_batch_stays_csr(axis):
    parts = mx.gluon.utils.split_and_load(
        stored(MATRIX, "csr"), [mx.cpu(0), mx.cpu(1)], axis, False
    )
    for part, expected in zip(parts, np.array_split(MATRIX, 2, axis), strict=True):
        assert_holds(part, expected, "csr")
