"""The optimizers, schedules, metrics and initializers in C give what Python's classes give."""

import math

import c_train
import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

ONLY_IN_PYTHON = ("test", "groupadagrad")
OPTIMIZERS = [
    *(
        (name, {})
        for name in sorted(mx.optimizer.Optimizer.opt_registry)
        if name not in ONLY_IN_PYTHON
    ),
    *((name, {"momentum": 0.8}) for name in ("sgd", "nag", "dcasgd", "lars", "lbsgd")),
    ("signum", {"momentum": 0, "wd_lh": 0.1}),
    ("signum", {"momentum": 0.5, "wd_lh": 0.1}),
    ("dcasgd", {"lamda": 2}),
    *((name, {"beta1": 0.7, "beta2": 0.8, "epsilon": 0.1}) for name in ("adam", "ftml", "lamb")),
    ("adamax", {"beta1": 0.7, "beta2": 0.8}),
    ("nadam", {"beta1": 0.7, "beta2": 0.8, "epsilon": 0.1, "schedule_decay": 0.5}),
    ("adagrad", {"eps": 0.1}),
    ("adadelta", {"rho": 0.5, "epsilon": 0.1}),
    ("rmsprop", {"gamma1": 0.7, "epsilon": 0.1, "clip_weights": 0.5}),
    ("rmsprop", {"centered": True, "gamma2": 0.5, "clip_weights": 0.5}),
    ("ftrl", {"lamda1": 0.3, "beta": 0.5}),
    ("lamb", {"lower_bound": 1.5, "upper_bound": 1.6, "bias_correction": False}),
    ("lars", {"momentum": 0.8, "eta": 0.5, "eps": 0.1, "momentum_correction": False}),
    *(
        ("lbsgd", {"warmup_strategy": curve, "batch_scale": 2, "updates_per_epoch": 3} | more)
        for curve in ("linear", "power2", "sqrt", "lars")
        for more in ({"warmup_epochs": 2}, {"begin_epoch": 1, "momentum": 0.5})
    ),
]
SHARED = {"wd": 0.05, "rescale_grad": 0.5, "clip_gradient": 0.3, "begin_num_update": 3}
SHAPES = [(3, 4), (5,)]


def take_steps(update, weights, steps):
    """Copies of the weights after the steps, whose gradients follow from their numbers."""
    weights = [weight.copy() for weight in weights]
    for step in steps:
        random = np.random.default_rng(step)
        mx.random.seed(step)
        for index, weight in enumerate(weights):
            grad = mx.nd.array(random.uniform(-1, 1, weight.shape), dtype=weight.dtype)
            update(index, grad, weight)
    return weights


def starting_weights(dtype="float32"):
    return [mx.nd.array(np.random.uniform(-1, 1, shape), dtype=dtype) for shape in SHAPES]


def check_same_steps(ours, python, dtype="float32"):
    start = starting_weights(dtype)
    actual = take_steps(ours, start, range(6))
    expected = take_steps(mx.optimizer.get_updater(python), start, range(6))
    assert not np.array_equal(expected[0].asnumpy(), start[0].asnumpy())
    for got, wanted in zip(actual, expected, strict=True):
        assert_allclose(got.asnumpy(), wanted.asnumpy(), rtol=0, atol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize(("name", "options"), OPTIMIZERS, ids=str)
def test_optimizer(name, options):
    check_same_steps(c_train.Optimizer(name, **options), mx.optimizer.create(name, **options))


@pytest.mark.parametrize(("name", "options"), OPTIMIZERS, ids=str)
def test_optimizer_with_shared_options_and_a_schedule(name, options):
    options = options | SHARED
    if name == "adadelta":
        ours, python = c_train.Optimizer(name, **options), mx.optimizer.create(name, **options)
    else:
        options["learning_rate"] = 0.1
        ours = c_train.Optimizer(name, c_train.Schedule("factor", step=2, factor=0.7), **options)
        scheduler = mx.lr_scheduler.FactorScheduler(2, 0.7, base_lr=0.1)
        python = mx.optimizer.create(name, lr_scheduler=scheduler, **options)
    ours.set_multipliers(1, 0.5, 2)
    python.set_lr_mult({1: 0.5})
    python.set_wd_mult({1: 2})
    check_same_steps(ours, python)


@pytest.mark.parametrize("name", ["sgd", "nag", "adam", "lamb", "adagrad"])
def test_master_weights_keep_steps_too_small_for_float16(name):
    options = {"multi_precision": True, "learning_rate": 1e-4}
    weights = [mx.nd.ones(3, dtype="float16") for _ in range(2)]
    python = mx.optimizer.get_updater(mx.optimizer.create(name, **options))
    for update, weight in zip([c_train.Optimizer(name, **options), python], weights, strict=True):
        for _ in range(40):
            update(0, mx.nd.ones(3, dtype="float16"), weight)
    assert (weights[0].asnumpy() < 1).all()
    assert_array_equal(weights[0].asnumpy(), weights[1].asnumpy())


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize(("name", "options"), OPTIMIZERS, ids=str)
def test_saved_states_resume_exactly(name, options, dtype, tmp_path):
    def create():
        schedule = None if name == "adadelta" else c_train.Schedule("poly", max_update=9)
        return c_train.Optimizer(name, schedule, multi_precision=True, **options)

    first, second = create(), create()
    middle = take_steps(first, starting_weights(dtype), range(3))
    first.save(tmp_path / "states")
    second.load(tmp_path / "states")
    results = [take_steps(each, middle, range(3, 6)) for each in (first, second)]
    for expected, actual in zip(*results, strict=True):
        assert_array_equal(actual.asnumpy(), expected.asnumpy())


@pytest.mark.parametrize(("name", "options"), OPTIMIZERS, ids=str)
def test_a_file_of_states_in_the_documented_format_resumes(name, options, tmp_path):
    """Users have stored these: a change that fails this test needs a migration."""
    python = mx.optimizer.get_updater(mx.optimizer.create(name, **options))
    middle = take_steps(python, starting_weights(), range(4))
    history = [getattr(python.optimizer, "m_schedule", 1), python.optimizer.lr]
    arrays = {name.removeprefix("cc"): mx.nd.array(history, dtype="float64")}
    for index, states in python.states.items():
        arrays[f"{index}:updates"] = mx.nd.array([4], dtype="int64")
        numbered = enumerate(states if isinstance(states, tuple) else [states])
        arrays |= {f"{index}:state{k}": state for k, state in numbered if state is not None}
        if name == "lbsgd":
            pending = python.optimizer.cumgrads[index]["cum_grad"]
            arrays[f"{index}:state1"] = mx.nd.zeros(SHAPES[index]) + pending
    mx.nd.save(str(tmp_path / "states"), arrays)
    ours = c_train.Optimizer(name, **options)
    ours.load(tmp_path / "states")
    results = [take_steps(each, middle, range(4, 7)) for each in (ours, python)]
    for actual, expected in zip(*results, strict=True):
        assert_allclose(actual.asnumpy(), expected.asnumpy(), rtol=0, atol=1e-6)


SCHEDULES = [
    ("Factor", {"step": 3}),
    ("Factor", {"step": 3, "factor": 0.5, "stop_factor_lr": 0.004}),
    ("MultiFactor", {"step": [2, 9, 10], "factor": 0.1}),
    ("Poly", {"max_update": 20}),
    ("Poly", {"max_update": 20, "pwr": 0.5, "final_lr": 0.002}),
    ("Cosine", {"max_update": 20}),
    ("Cosine", {"max_update": 20, "final_lr": 0.002}),
]
WARMUP = {"base_lr": 0.3, "warmup_steps": 5, "warmup_begin_lr": 0.1}


@pytest.mark.parametrize("shared", [{}, WARMUP, WARMUP | {"warmup_mode": "constant"}], ids=str)
@pytest.mark.parametrize(("name", "options"), SCHEDULES, ids=str)
def test_schedule(name, options, shared):
    ours = c_train.Schedule(name, **options, **shared)
    python = getattr(mx.lr_scheduler, f"{name}Scheduler")(**options, **shared)
    assert_allclose([ours.rate(i) for i in range(30)], [python(i) for i in range(30)], rtol=1e-13)


def classes(count, *extra_axes):
    """Labels, and probabilities along axis 1."""

    def batch(size):
        chances = np.random.dirichlet(np.ones(count), (size, *extra_axes))
        return np.random.randint(count, size=(size, *extra_axes)), np.moveaxis(chances, -1, 1)

    return batch


def decisions(size):
    return np.random.randint(size, size=(2, size))


def numbers(size):
    return np.random.normal(size=(2, size, 3))


METRICS = [
    ("Accuracy", {}, classes(4)),
    ("Accuracy", {}, classes(4, 3)),
    ("Accuracy", {"axis": -1, "name": "hits"}, classes(4)),
    ("Accuracy", {}, decisions),
    ("TopKAccuracy", {"top_k": 2}, classes(5)),
    ("TopKAccuracy", {"top_k": 9}, classes(5)),
    *((name, more, classes(2)) for name in ("F1", "MCC") for more in ({}, {"average": "micro"})),
    ("PCC", {}, classes(4)),
    ("PCC", {}, decisions),
    ("CrossEntropy", {}, classes(4)),
    ("NegativeLogLikelihood", {"eps": 0.1}, classes(4)),
    ("Perplexity", {"ignore_label": None}, classes(4)),
    ("Perplexity", {"ignore_label": 0, "axis": 1}, classes(4, 3)),
    *((name, {}, numbers) for name in ("MAE", "MSE", "RMSE", "Loss", "Torch", "Caffe")),
    *(("PearsonCorrelation", more, numbers) for more in ({}, {"average": "micro"})),
]


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize(("kind", "options", "batch"), METRICS)
def test_metric(kind, options, batch, outputs):
    ours, python = c_train.Metric(kind, **options), getattr(mx.metric, kind)(**options)
    for _ in range(2):
        assert math.isnan(ours.get()[1])
        for size in (9, 20, 13):
            pairs = [[mx.nd.array(part) for part in batch(size)] for _ in range(outputs)]
            labels, predictions = map(list, zip(*pairs, strict=True))
            ours.update(labels, predictions)
            python.update(labels, predictions)
            name, value = python.get()
            assert ours.get() == (name, pytest.approx(value, rel=1e-6))
        ours.reset()
        python.reset()


def test_metric_chooses_arrays_by_name():
    arrays = {name: mx.nd.array([value]) for name, value in zip("abc", [1, 3, 8], strict=True)}
    metric = c_train.Metric("mae", label_names="b", output_names="c")
    metric.update(arrays, arrays)
    assert metric.get() == ("mae", 5)


INITIALIZERS = [
    *((name, {}) for name in ("Zero", "One", "Uniform", "Normal", "Xavier", "MSRAPrelu")),
    ("Constant", {"value": 2.5}),
    ("Uniform", {"scale": 2}),
    ("Normal", {"sigma": 2}),
    ("Xavier", {"rnd_type": "gaussian", "factor_type": "in", "magnitude": 2}),
    ("Xavier", {"factor_type": "out"}),
    ("MSRAPrelu", {"factor_type": "in", "slope": 0.5}),
    ("Bilinear", {}),
    ("LSTMBias", {}),
    ("LSTMBias", {"forget_bias": 3}),
]


def filled(fill, name, shape, dtype="float32"):
    array = mx.nd.full(shape, 7, dtype=dtype)
    mx.random.seed(1)
    fill(mx.init.InitDesc(name), array)
    return array.asnumpy()


@pytest.mark.parametrize("dtype", ["float32", "float16", "float64"])
@pytest.mark.parametrize("shape", [(8, 3, 4, 4), (5, 2, 3, 5)])
@pytest.mark.parametrize(("kind", "options"), INITIALIZERS, ids=str)
def test_initializer(kind, options, shape, dtype):
    python = getattr(mx.init, kind)(**options)
    for ours in c_train.Initializer(kind, **options), c_train.Initializer(python.dumps()):
        for name in ("a_weight", "a_bias", "a_gamma", "a_beta", "a_min", "a_max"):
            assert_array_equal(*(filled(each, name, shape, dtype) for each in (ours.fill, python)))


def test_constant_of_an_array():
    python = mx.init.Constant(np.arange(6).reshape(2, 3))
    ours = c_train.Initializer(python.dumps())
    assert_array_equal(filled(ours.fill, "weight", (2, 3)), python.value)


@pytest.mark.parametrize("options", [{}, {"scale": 2, "rand_type": "normal"}], ids=str)
@pytest.mark.parametrize("shape", [(3, 2, 4), (8, 3), (4, 4)])
def test_orthogonal_gives_another_basis_of_the_same_space(shape, options):
    ours, python = c_train.Initializer("orthogonal", **options), mx.init.Orthogonal(**options)
    actual, expected = (
        filled(each, "weight", shape).reshape(shape[0], -1) for each in (ours.fill, python)
    )
    assert_allclose(actual @ actual.T, expected @ expected.T, atol=1e-5)
    assert_allclose(actual.T @ actual, expected.T @ expected, atol=1e-5)


def classes_in(module, base):
    found = {name: getattr(module, name) for name in dir(module) if not name.startswith("_")}
    kinds = {name: kind for name, kind in found.items() if isinstance(kind, type)}
    return {name for name, kind in kinds.items() if issubclass(kind, base) and kind is not base}


def test_every_class_is_compared():
    schedules = classes_in(mx.lr_scheduler, mx.lr_scheduler.LRScheduler)
    assert schedules == {f"{name}Scheduler" for name, _ in SCHEDULES}
    metrics = classes_in(mx.metric, mx.metric.EvalMetric)
    assert metrics - {each[0] for each in METRICS} == {"CompositeEvalMetric", "CustomMetric"}
    initializers = classes_in(mx.init, mx.init.Initializer)
    assert initializers - {each[0] for each in INITIALIZERS} == {"Orthogonal", "FusedRNN"}
