"""Arrays with zeros in them, and checks of sparse results."""

import mxnet as mx
import numpy as np

SPARSE = ["row_sparse", "csr"]
STYPES = ["default", *SPARSE]


def holey(shape, density=0.5, dtype="float32"):
    """Small whole numbers. Both rows and single elements are left out at random."""
    values = np.random.randint(1, 6, shape) * np.random.choice([-1, 1], shape)
    values[np.random.rand(*shape) > density] = 0
    values[np.random.rand(shape[0]) > density] = 0
    return values.astype(dtype)


def stored(values, stype):
    return mx.nd.array(values, dtype=values.dtype).tostype(stype)


def assert_holds(array, expected, stype):
    assert array.stype == stype
    assert array.shape == np.shape(expected)
    np.testing.assert_allclose(array.asnumpy(), expected, rtol=1e-5, atol=1e-5)
    if stype == "default":
        return
    array.check_format()
    indices = array.indices.asnumpy()
    rows = np.split(indices, array.indptr.asnumpy()[1:-1]) if stype == "csr" else [indices]
    assert all((np.diff(row) > 0).all() for row in rows)
