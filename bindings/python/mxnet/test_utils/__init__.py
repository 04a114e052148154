"""Tools for testing operators, models and optimizers.

Programs written for MXNet also count on `from mxnet.test_utils import *` for modules such as `np`,
`mx` and `os`. Those are imported on demand, which keeps `import mxnet` fast.
"""

import importlib as _importlib
import typing as _typing
from collections import OrderedDict
from contextlib import contextmanager

from ..context import Context, current_context
from ..ndarray import array
from ..runtime import Features
from ..symbol import Symbol
from ..util import getenv, setenv, use_np
from .comparison import (
    almost_equal,
    assert_allclose,
    assert_almost_equal,
    assert_almost_equal_ignore_nan,
    assert_almost_equal_with_err,
    checkShapes,
    compare_ndarray_tuple,
    locationError,
    same,
    same_array,
    same_symbol_structure,
)
from .distributions import (
    chi_square_check,
    gen_buckets_probs_with_ppf,
    mean_check,
    var_check,
    verify_generator,
)
from .downloads import (
    download,
    download_model,
    get_bz2_data,
    get_cifar10,
    get_mnist,
    get_mnist_iterator,
    get_mnist_pkl,
    get_mnist_ubyte,
    get_zip_data,
)
from .harness import (
    DummyIter,
    assert_exception,
    default_context,
    discard_stderr,
    environment,
    get_im2rec_path,
    has_tvm_ops,
    is_aarch64_run,
    is_cd_run,
    is_op_runnable,
    list_gpus,
    retry,
    set_default_context,
)
from .inputs import (
    create_2d_tensor,
    create_vector,
    get_identity_mat,
    get_identity_mat_batch,
    new_matrix_with_real_eigvals_2d,
    new_matrix_with_real_eigvals_nd,
    new_orthonormal_matrix_2d,
    new_sym_matrix_with_real_eigvals_2d,
    new_sym_matrix_with_real_eigvals_nd,
    rand_coord_2d,
    rand_ndarray,
    rand_shape_2d,
    rand_shape_3d,
    rand_shape_nd,
    random_arrays,
    random_sample,
    random_uniform_arrays,
)
from .reference import assign_each, assign_each2, collapse_sum_like, np_reduce
from .sparse_inputs import (
    create_sparse_array,
    create_sparse_array_zd,
    rand_sparse_ndarray,
    shuffle_csr_column_indices,
)
from .symbol_checks import (
    check_numeric_gradient,
    check_speed,
    check_symbolic_backward,
    check_symbolic_forward,
    numeric_grad,
    simple_forward,
)
from .tolerances import (
    default_atols,
    default_dtype,
    default_numeric_eps,
    default_rtols,
    effective_dtype,
    get_atol,
    get_etol,
    get_rtol,
    get_tolerance,
    get_tols,
)
from .twin_checks import check_consistency, check_gluon_hybridize_consistency, compare_optimizer


class _OptionalModule:
    """Stands for a module that need not be installed until it is used."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, attribute: str) -> _typing.Any:
        if attribute.startswith("_"):  # pytest and inspect probe every global for such names
            raise AttributeError(attribute)
        return getattr(_importlib.import_module(self.__name__), attribute)


ss = _OptionalModule("scipy.stats")
requests = _OptionalModule("requests")

_STANDARD = "bz2 errno gzip json logging numbers os platform struct sys time traceback zipfile"
_MODULES = {"mx": "mxnet", "np": "numpy", "npt": "numpy.testing", "rnd": "numpy.random"}
_MODULES |= {name: name for name in _STANDARD.split()}


def __getattr__(name: str) -> _typing.Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _importlib.import_module(_MODULES[name])


# This package's own submodules are left out: their names would overwrite the importer's variables.
__all__ = [name for name, value in list(globals().items()) if name[0] != "_" and callable(value)]
__all__ += ["requests", "ss", *_MODULES]
