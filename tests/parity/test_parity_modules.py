"""A module learns the same weights in both libraries, and each goes on from the other's files."""

import module_probes as probes
import pytest
from spec_cases import assert_near, coarsest

pytestmark = pytest.mark.filterwarnings("ignore:FeedForward is deprecated|.*force_init is off")

# The contexts' loads, the store, and whether it runs the optimizer.
SETUPS = [
    ([1], "local", True),
    ([1, 1], "local", True),
    ([3, 2, 2], "device", True),
    ([1, 1], "local", False),
    ([1, 1], None, False),
]


def assert_same(actual, expected):
    assert actual.keys() == expected.keys()
    for name, array in expected.items():
        assert_near(actual[name], array, coarsest(["float32"]), name)


@pytest.mark.parametrize("setup", SETUPS, ids=str)
@pytest.mark.parametrize("optimizer", probes.OPTIMIZERS)
def test_training(oracle, optimizer, setup, tmp_path):
    run = str(tmp_path / "net"), 0, 3, optimizer, *setup, True
    assert_same(probes.train(*run), oracle.ask(probes.train, *run))


@pytest.mark.parametrize("setup", SETUPS, ids=str)
@pytest.mark.parametrize("optimizer", probes.OPTIMIZERS)
def test_checkpoints(sides, optimizer, setup, tmp_path):
    save, load = sides
    prefix = str(tmp_path / "net")
    expected = save(probes.train, prefix, 0, 3, optimizer, *setup)
    assert_same(load(probes.train, prefix, 1, 3, optimizer, *setup), expected)


def test_checkpoints_of_buckets(sides, tmp_path):
    save, load = sides
    prefix = str(tmp_path / "net")
    save(probes.train_buckets, prefix, 0)
    assert_same(load(probes.train_buckets, prefix, 1), save(probes.train_buckets, prefix, 1))


@pytest.mark.parametrize("epoch_size", [None, 2])
def test_feed_forward(oracle, epoch_size):
    expected = oracle.ask(probes.train_feed_forward, epoch_size)
    assert_same(probes.train_feed_forward(epoch_size), expected)


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("ending", ["pad", "discard", "roll_over"])
@pytest.mark.parametrize(("count", "size"), [(6, 3), (10, 4), (7, 5)])
def test_batches(oracle, count, size, ending, shuffle):
    run = count, size, ending, shuffle
    assert probes.epochs(*run) == oracle.ask(probes.epochs, *run)
