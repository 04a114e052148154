"""Array files pass between this library and MXNet 1.9.1, both ways."""

import numpy as np
import probes
import pytest
from spec_cases import assert_near

DTYPES = ["float64", "float32", "float16", "bfloat16", "int64", "int32", "int8", "uint8", "bool"]


def sample(dtype, shape):
    """Values that the dtype holds exactly, with the extremes of an integer."""
    values = np.arange(np.prod(shape, dtype=int)) % (2 if dtype == "bool" else 100)
    if "float" in dtype:
        values = values / 4 - 1
    elif dtype != "bool" and values.size > 1:
        values[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
    return values.reshape(shape), dtype


def assert_same_arrays(loaded, saved):
    for (actual, actual_dtype), (values, dtype) in zip(loaded, saved, strict=True):
        assert actual_dtype == dtype
        assert_near(actual, values, 0, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_list_of_arrays(sides, dtype, tmp_path):
    save, load = sides
    path = str(tmp_path / "list.params")
    arrays = [sample(dtype, shape) for shape in [(1,), (5,), (2, 3, 4)]]
    save(probes.save_arrays, path, arrays, False)
    assert_same_arrays(load(probes.load_arrays, path, False), arrays)


def test_named_arrays(sides, tmp_path):
    save, load = sides
    path = str(tmp_path / "named.params")
    arrays = {f"arg:größe_{dtype}": sample(dtype, (2, 3)) for dtype in DTYPES}
    save(probes.save_arrays, path, arrays, False)
    loaded = load(probes.load_arrays, path, False)
    assert list(loaded) == list(arrays)
    assert_same_arrays(loaded.values(), arrays.values())


def test_scalars_and_empty_arrays(sides, tmp_path):
    save, load = sides
    path = str(tmp_path / "small.params")
    arrays = [sample("float32", shape) for shape in [(), (0,), (2, 0, 3), (2,)]]
    save(probes.save_arrays, path, arrays, True)
    assert_same_arrays(load(probes.load_arrays, path, True), arrays)


@pytest.mark.parametrize("numpy_shapes", [False, True])
def test_both_write_the_same_bytes(oracle, numpy_shapes, tmp_path):
    arrays = {dtype: sample(dtype, (2, 3)) for dtype in DTYPES}
    probes.save_arrays(str(tmp_path / "ours"), arrays, numpy_shapes)
    oracle.ask(probes.save_arrays, str(tmp_path / "theirs"), arrays, numpy_shapes)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
