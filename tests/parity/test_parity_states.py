"""Training that either library saved goes on in the other as if it had never stopped."""

import numpy as np
import pytest
import training_probes as probes
from spec_cases import assert_near, coarsest

SETTINGS = [
    # The steps of SGLD are random.
    *((name, {}) for name in probes.optimizer_names() if name not in ("sgld", "groupadagrad")),
    ("groupadagrad", {"wd": 0}),
    # 1.9.1's DCASGD fails if it has momentum.
    *((name, {"momentum": 0.9}) for name in ("sgd", "nag", "lars", "lbsgd")),
    ("rmsprop", {"centered": True}),
]


def check_resumes(sides, route, name, options, path, dtype="float32"):
    save, load = sides
    random = np.random.default_rng(0)
    shapes = [(3, 4), (4, 1) if name == "groupadagrad" else (4,)]
    weights, *steps = (
        [random.uniform(-1, 1, shape).astype(dtype) for shape in shapes] for _ in range(7)
    )
    run = route, name, options, str(path / "states")
    saved, expected = save(probes.save_states, *run, weights, steps[:3], steps[3:])
    actual = load(probes.resume_from_states, *run, saved, 3, steps[3:])
    for ours, theirs, start in zip(actual, expected, saved, strict=True):
        assert not np.array_equal(theirs, start), "the steps must move the weights"
        assert_near(ours, theirs, coarsest([dtype]), "a weight")


@pytest.mark.parametrize(("name", "options"), SETTINGS, ids=str)
@pytest.mark.parametrize(
    "route", ["trainer", "trainer on store", "trainer on contexts", "store with optimizer"]
)
def test_states_with_their_optimizer(sides, route, name, options, tmp_path):
    check_resumes(sides, route, name, options, tmp_path)


# These two keep a part of their state in the optimizer itself.
@pytest.mark.parametrize(
    ("name", "options"), [each for each in SETTINGS if each[0] not in ("nadam", "lbsgd")], ids=str
)
def test_states_alone(sides, name, options, tmp_path):
    check_resumes(sides, "store", name, options, tmp_path)


@pytest.mark.parametrize("name", ["sgd", "nag", "adam", "lamb", "lars", "lbsgd"])
def test_master_weights(sides, name, tmp_path):
    options = {"multi_precision": True, "learning_rate": 0.5}
    options |= {} if name in ("adam", "lamb") else {"momentum": 0.9}
    check_resumes(sides, "trainer", name, options, tmp_path, "float16")


@pytest.mark.parametrize("scheduler", probes.SCHEDULERS)
def test_schedules(sides, scheduler, tmp_path):
    check_resumes(
        sides, "trainer", "adam", {"lr_scheduler": scheduler, "learning_rate": 0.05}, tmp_path
    )


@pytest.mark.parametrize("name", probes.optimizer_names())
def test_both_save_the_same_attributes(oracle, name):
    assert probes.optimizer_attributes(name) == oracle.ask(probes.optimizer_attributes, name)
