"""Sparse files, results, storage types and lazy updates are those of MXNet 1.9.1."""

import itertools

import numpy as np
import pytest
import sparse_probes

D, R, C = "default", "row_sparse", "csr"


def holey(seed, shape=(6, 6), dtype="float32"):
    random = np.random.RandomState(seed)
    kept = (random.rand(*shape) < 0.6) & (np.arange(shape[0]) % 3 != seed % 3)[:, None]
    return (random.uniform(0.1, 0.9, shape) * kept).astype(dtype)


def test_files(sides, oracle, tmp_path):
    save, load = sides
    values = [holey(0), holey(1, (3, 9), "float16"), np.zeros((2, 3), np.int32)]
    arrays = list(itertools.product(values, (R, C)))
    save(sparse_probes.save, str(tmp_path / "file"), arrays)
    for found, saved in zip(load(sparse_probes.load, str(tmp_path / "file")), arrays, strict=True):
        assert found[1] == saved[1] and found[0].dtype == saved[0].dtype
        np.testing.assert_array_equal(found[0], saved[0])
    oracle.ask(sparse_probes.save, str(tmp_path / "theirs"), arrays)
    assert (tmp_path / "file").read_bytes() == (tmp_path / "theirs").read_bytes()


UNARY = (
    "abs arccos arcsin arcsinh arctan arctanh BlockGrad cbrt ceil cos degrees exp expm1 fix floor "
    "log1p make_loss mean negative norm ones_like radians relu rint round sigmoid sign sin sinh "
    "softsign sqrt square sum tan tanh trunc zeros_like"
)
SCALAR = "plus minus rminus mul equal not_equal greater greater_equal lesser lesser_equal"
BINARY = "elemwise_add elemwise_sub elemwise_mul add_n _maximum _hypot dot broadcast_mul"
CALLS = [
    *((name, {}, 1) for name in UNARY.split()),
    *((f"_{name}_scalar", {"scalar": value}, 1) for name in SCALAR.split() for value in (0, 0.5)),
    *((name, {}, 2) for name in BINARY.split()),
    ("dot", {"transpose_a": True}, 2),
    ("dot", {"transpose_b": True}, 2),
    ("concat", {"dim": 0}, 2),
    ("slice", {"begin": (1, 2), "end": (4, 5)}, 1),
    ("clip", {"a_min": 0, "a_max": 0.5}, 1),
    ("_scatter_minus_scalar", {"scalar": 2}, 1),
]


@pytest.mark.parametrize(("name", "params", "count"), CALLS, ids=str)
def test_results(oracle, name, params, count):
    for stypes in itertools.product((D, R, C), repeat=count):
        inputs = [(holey(seed), stype) for seed, stype in enumerate(stypes)]
        ours = sparse_probes.call(name, params, inputs)
        theirs = oracle.ask(sparse_probes.call, name, params, inputs)
        assert ours[1] == theirs[1], stypes
        np.testing.assert_allclose(ours[0], theirs[0], rtol=1e-5, atol=1e-6, err_msg=str(stypes))


@pytest.mark.parametrize("stype", [D, R])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sgd", {"wd": 0.1}),
        ("sgd", {"wd": 0.1, "momentum": 0.9}),
        ("sgd", {"wd": 0.1, "momentum": 0.9, "lazy_update": False}),
        ("adam", {"wd": 0.1}),
        ("adam", {"wd": 0.1, "lazy_update": False}),
        ("adagrad", {"clip_gradient": 0.5}),
        ("groupadagrad", {}),
        ("ftrl", {"wd": 0.1}),
    ],
    ids=str,
)
def test_updates(oracle, name, options, stype):
    job = name, options, (holey(9) + 1, stype), [holey(seed) for seed in (0, 1, 1)]
    ours, theirs = sparse_probes.train(*job), oracle.ask(sparse_probes.train, *job)
    np.testing.assert_allclose(ours[0], theirs[0], rtol=1e-5, atol=1e-6)
    if "momentum" in options:
        read = sparse_probes.state_in(theirs[1]), oracle.ask(sparse_probes.state_in, ours[1])
        assert read[0][1] == read[1][1]
        np.testing.assert_allclose(read[0][0], read[1][0], rtol=1e-5, atol=1e-6)
