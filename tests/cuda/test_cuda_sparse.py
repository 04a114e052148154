"""Sparse arrays on a GPU give what they give on the host."""

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import GPU
from mxnet import autograd, nd

VALUES = np.array([[0, 1, 2], [0, 0, 0], [3, 0, 4]], np.float32)


@pytest.mark.parametrize("stype", ["row_sparse", "csr"])
def test_operators_and_files(stype, tmp_path):
    def results(ctx):
        array, dense = nd.array(VALUES).tostype(stype).as_in_context(ctx), nd.array(VALUES.T, ctx)
        nd.save(tmp_path / "saved", array)
        made = [array + array.sqrt(), array * dense, array.sum(axis=1), dense.tostype(stype)]
        made += [nd.dot(array, dense, transpose_a=True), nd.dot(dense, array), array.data]
        assert all(each.context == ctx for each in made)
        return [*made, *nd.load(tmp_path / "saved")]

    for actual, expected in zip(results(GPU), results(mx.cpu()), strict=True):
        assert actual.stype == expected.stype
        np.testing.assert_allclose(actual.asnumpy(), expected.asnumpy(), rtol=1e-6)


@pytest.mark.parametrize("stype", ["default", "row_sparse"])
def test_a_lazy_step_of_an_embedding(stype):
    table = nd.array(VALUES, GPU).tostype(stype)
    table.attach_grad(stype="row_sparse")
    with autograd.record():
        rows = nd.Embedding(nd.array([1, 2, 1], GPU), table, 3, 3, sparse_grad=True)
    rows.backward()
    nd.sgd_update(table, table.grad, lr=1, wd=1, out=table)
    assert table.asnumpy().tolist() == [[0, 1, 2], [-2, -2, -2], [-1, -1, -1]]
