"""Products and np.linalg against NumPy, with LAPACK and with the plain kernels."""

import mxnet as mx
import numpy as onp
import pytest
from rearranging_checks import Draw, assert_like_numpy, check_draws, eagerly

REALS = ("float32", "float64")


def tensordot_arguments(draw):
    a, extra = draw.array(most=3), draw.shape(most=2)
    summed = draw.axes(a.ndim)
    order = [int(k) for k in draw.rng.permutation(len(summed) + len(extra))]
    b = draw.array((*(a.shape[k] for k in summed), *extra)).transpose(order)
    return a, b, (summed, tuple(order.index(k) for k in range(len(summed))))


def factors(draw, depth_from_end=2):
    depth, batch = draw.shape(1, 1), draw.shape(most=2)
    a, b = (tuple(draw.one_of(size, 1) for size in batch[draw.int(0, 2) :]) for _ in range(2))
    b = (*b, *depth, *draw.shape(1, 1)) if depth_from_end == 2 else (*b, *depth)
    a, b = draw.one_of((*a, 2, *depth), depth), draw.one_of(b, b, b, depth, (), (5,))
    return draw.array(a), draw.array(b)


def einsum_arguments(draw):
    sizes = dict(zip("abcDE", draw.shape(5, 5), strict=True))
    dots, batch = draw.one_of("", "..."), draw.shape(most=2)
    words, arrays = [], []
    for _ in range(draw.int(1, 4)):
        word = "".join(draw.one_of(*sizes) for _ in range(draw.int(0, 3)))
        own = {letter: draw.one_of(1, *[size] * 5) for letter, size in sizes.items()}
        place, shape = draw.int(0, len(word)), [own[letter] for letter in word]
        shape[place:place] = batch[draw.int(0, 2) :] if dots else ()
        words.append(word[:place] + dots + word[place:])
        arrays.append(draw.array(tuple(shape)))
    used = sorted(set("".join(words)) - {"."})
    output = "".join(draw.rng.permutation(used)[: draw.int(0, 3)])
    return ", ".join(words) + draw.one_of("", f"->{output}{dots}", f"->{dots}{output}"), *arrays


PRODUCTS = {
    "dot": factors,
    "matmul": factors,
    "inner": lambda draw: factors(draw, 1),
    "outer": lambda draw: [draw.array(most=2), draw.array(most=2)],
    "vdot": lambda draw: [(a := draw.array()), draw.array(a.shape[::-1])],
    "tensordot": tensordot_arguments,
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_products(name):
    check_draws(name, PRODUCTS[name], trials=40)


def test_einsum():
    check_draws("einsum", einsum_arguments, trials=160)
    matrix = onp.arange(6.0).reshape(2, 3)
    assert_like_numpy("einsum", [matrix, (0, 1), matrix, (2, ...), (2, ..., 0)])


@pytest.mark.parametrize(
    "subscripts",
    [
        "ij",
        "ij,jk,k",
        "ii,jk",
        "i,jk",
        "ij,j1",
        "ij,ij",
        "ij,jk->z",
        "ij,jk->ii",
        "...,jk->k",
        "ij,jk->i,k",
        "i..,jk",
    ],
)
def test_wrong_subscripts(subscripts):
    assert not assert_like_numpy("einsum", [subscripts, onp.ones((2, 3)), onp.ones((3, 4))])


def test_einsum_avoids_the_outer_product():
    """From left to right, the first product would have 10^12 elements."""
    line = mx.np.ones(10**6, dtype="float64")
    assert mx.np.einsum("i,j,i,j", line, line, line, line).item() == 10**12


def regular(draw, least=0):
    size = draw.int(least, 5)
    return (draw.array((*draw.shape(most=2), size, size)) + 24 * onp.eye(size)).astype(draw.dtype)


def system(draw):
    a = regular(draw)
    return a, draw.array(draw.one_of(a.shape[-1:], (*a.shape[:-1], 7), (a.shape[-1], 7)))


def norm_arguments(draw):
    x = draw.array(draw.ints(1, 4, draw.int(1, 3)))
    order = draw.one_of(None, "fro", "nuc", 0, 1, -1, 2, -2, 3, onp.inf, -onp.inf)
    axis = draw.one_of(None, draw.axis(x.ndim), *[draw.axes(x.ndim, 2)] * 2)
    return x, order, axis, draw.one_of(False, True)


def tensor_system(draw):
    a = (draw.array((6, 6)) + 24 * onp.eye(6)).astype(draw.dtype).reshape(6, 2, 3)
    return a.transpose(1, 0, 2), draw.array((6,)), (0, 2)


LINALG = {
    "inv": lambda draw: [regular(draw)],
    "det": lambda draw: [regular(draw)],
    "slogdet": lambda draw: [regular(draw)],
    "cholesky": lambda draw: [regular(draw)],
    "eigvalsh": lambda draw: [regular(draw), draw.one_of("L", "U")],
    "solve": system,
    "pinv": lambda draw: [draw.array(least=2), 1e-6],
    "tensorinv": lambda draw: [tensor_system(draw)[0].transpose(1, 0, 2), draw.int(1, 2)],
    "tensorsolve": tensor_system,
}


@pytest.mark.parametrize("name", LINALG)
def test_linalg(name, either_kernel):
    check_draws(f"linalg.{name}", LINALG[name], trials=12, dtypes=REALS)
    check_draws(f"linalg.{name}", LINALG[name], trials=6, dtypes=["int32"], runs=[eagerly])


def test_norm(either_kernel):
    check_draws("linalg.norm", norm_arguments, trials=90, dtypes=[*REALS, "int32"])


def awkward_matrices(draw, rows, columns):
    """Random ones, of low rank, with equal singular values, and of extreme sizes."""
    full = draw.rng.normal(size=(rows, columns))
    low = full[:, :2] @ draw.rng.normal(size=(min(columns, 2), columns))
    graded = full * 10.0 ** -onp.arange(columns)
    plain = [full, low, graded, onp.ones_like(full), onp.zeros_like(full), onp.eye(rows, columns)]
    return [*plain, full * 1e200, full * 1e-200]


def assert_near(actual, expected, scale):
    onp.testing.assert_allclose(actual, expected, rtol=0, atol=1e-12 * scale)


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (3, 3), (7, 2), (20, 20), (25, 70)], ids=str)
def test_svd(shape, either_kernel):
    for matrix in awkward_matrices(Draw("svd", 0), *shape):
        left, values, right = eagerly("linalg.svd", [matrix])
        assert_near(values, onp.linalg.svd(matrix, compute_uv=False), values[0])
        assert_near(left * values @ right, matrix, values[0])
        assert_near(left.T @ left, onp.eye(min(shape)), 1)
        assert_near(right @ right.T, onp.eye(min(shape)), 1)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 9, 40])
def test_eig(size, either_kernel):
    for trial in range(6):
        draw = Draw("eig", trial)
        basis = draw.rng.normal(size=(size, size)) + 2 * size**0.5 * onp.eye(size)
        spectra = draw.rng.normal(size=size), draw.rng.integers(-1, 2, size), onp.zeros(size)
        matrices = [basis * each @ onp.linalg.inv(basis) for each in spectra]
        matrices += [onp.triu(basis), onp.tril(basis), onp.ones_like(basis), matrices[0] * 1e200]
        for matrix in [*matrices, basis + basis.T, onp.eye(size)[::-1]]:
            values, vectors = eagerly("linalg.eig", [matrix])
            scale = size * onp.abs(matrix).max()
            assert_near(matrix @ vectors, vectors * values, scale)
            assert_near(onp.linalg.norm(vectors, axis=0), 1, 1)
            assert_near(onp.sort(values), onp.sort(onp.linalg.eigvals(matrix).real), scale)


def test_eig_of_a_defective_matrix():
    values, vectors = eagerly("linalg.eig", [onp.array([[0.3, 0.1], [-0.1, 0.5]])])
    onp.testing.assert_allclose(values, 0.4, rtol=1e-7)
    onp.testing.assert_allclose(onp.abs(vectors), 0.5**0.5, rtol=1e-6)


def test_eig_of_a_badly_scaled_matrix():
    symmetric, scales = onp.add.outer(*[onp.arange(4.0)] * 2) + onp.eye(4), 1e9 ** onp.arange(4)
    (values,) = eagerly("linalg.eigvals", [symmetric * scales / scales[:, None]])
    assert_near(onp.sort(values), onp.linalg.eigvalsh(symmetric), 20)


def test_eigh(either_kernel):
    matrix = Draw("eigh", 0).rng.normal(size=(5, 5))
    values, vectors = eagerly("linalg.eigh", [matrix, "U"])
    assert_near(vectors * values @ vectors.T, onp.triu(matrix) + onp.triu(matrix, 1).T, 10)


@pytest.mark.parametrize(
    ("name", "args", "reason"),
    [
        ("inv", [onp.ones((2, 2))], "singular"),
        ("solve", [onp.ones((2, 2)), onp.ones(2)], "singular"),
        ("cholesky", [-onp.eye(2)], "not positive definite"),
        ("det", [onp.ones((2, 3))], "square"),
        ("svd", [onp.ones(3)], "at least 2 axes"),
        ("svd", [onp.full((2, 2), onp.nan)], "not finite"),
        ("eig", [onp.full((2, 2), onp.inf)], "not finite"),
        ("eig", [onp.array([[0.0, 1], [-1, 0]])], "complex"),
        ("eigvals", [onp.roll(onp.eye(5), 1, 0)], "complex"),
    ],
)
def test_linalg_errors(name, args, reason, either_kernel):
    with pytest.raises(onp.linalg.LinAlgError, match=reason) as raised:
        eagerly(f"linalg.{name}", args)
    assert isinstance(raised.value, mx.MXNetError)


@pytest.mark.parametrize("name", ["dot", "matmul"])
def test_the_summed_size_is_inferred(name):
    a, b = (mx.sym.var(each).as_np_ndarray() for each in "ab")
    product = getattr(mx.sym.np, name)(a, b).as_nd_ndarray()
    with mx.np_shape():
        for given in {"a": (2, -1), "b": (3, 4)}, {"a": (2, 3), "b": (-1, 4)}:
            assert product.infer_shape(**given)[:2] == ([(2, 3), (3, 4)], [(2, 4)])
