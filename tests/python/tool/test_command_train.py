import os
import re
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from command_checks import (
    FAILURE,
    USAGE,
    convnet,
    dense,
    fails,
    load_weights,
    save_checkpoint,
    succeeds,
)
from numpy.testing import assert_allclose, assert_array_equal

DATA = "--input x.npy --label y.csv"


@pytest.fixture(autouse=True)
def classes(in_empty_folder):
    """Saves a classifier's graph and three separate clusters, and gives their labels."""
    labels = np.arange(90) % 3
    np.save("x.npy", np.eye(4)[labels] + np.random.normal(0, 0.1, (90, 4)))
    np.savetxt("y.csv", labels)
    mx.sym.SoftmaxOutput(dense(), name="softmax").save("net.json")
    return labels


def checkpoints(prefix):
    return sorted(int(path.stem[-4:]) for path in Path().glob(f"{prefix}-*.params"))


def test_a_classifier_learns(classes):
    validation = "--val-input x.npy --val-label y.csv"
    log = succeeds(f"train net.json {DATA} {validation} --output out --learning-rate 1 --epochs 5")
    losses = [float(loss) for loss in re.findall(r"training .* cross-entropy (\S+)", log)]
    assert len(losses) == 5
    assert losses == sorted(losses, reverse=True)
    assert "epoch 5  validation  accuracy 1  " in log
    succeeds("predict out --epoch 5 --input x.npy --output scores.npy")
    assert_array_equal(np.load("scores.npy").argmax(axis=1), classes)


def test_steps_are_those_of_the_optimizer_and_the_schedule(classes):
    start = save_checkpoint("start", dense(1), data=(1, 4))
    succeeds(
        f"train start {DATA} --output out --loss l2 --epochs 1 --batch-size 30 --no-shuffle"
        " --optimizer sgd,momentum=0.5,learning_rate=0.2 --freeze fc_bias"
        " --schedule 'multifactor,step=(1,2),factor=0.5'"
    )
    weight, velocity = start["fc_weight"][0], 0
    batches = zip(np.split(np.load("x.npy"), 3), np.split(classes, 3), strict=True)
    for rate, (x, y) in zip([0.2, 0.1, 0.05], batches, strict=True):
        velocity = 0.5 * velocity - rate * (x @ weight + start["fc_bias"] - y) @ x / 30
        weight = weight + velocity
    trained = load_weights("out-0001.params")
    assert_allclose(trained["fc_weight"][0], weight, atol=1e-5)
    assert_array_equal(trained["fc_bias"], start["fc_bias"])


@pytest.mark.parametrize(
    ("loss", "width"), [("softmax", 3), ("hinge", 3), ("l2", 1), ("l1", 1), ("logistic", 1)]
)
def test_each_loss_falls(classes, loss, width):
    dense(width).save("bare.json")
    np.savetxt("y.csv", classes if width == 3 else classes == 0)
    options = "--learning-rate 0.1 --initializer zeros"
    log = succeeds(f"train bare.json {DATA} --output out --loss {loss} {options}")
    first, *_, last = [float(value) for value in re.findall(r"(\S+)  \(", log)]
    assert last > first if loss == "hinge" else last < first  # the hinge's metric is accuracy


def test_a_loss_of_the_graphs_own():
    error = dense(1) - mx.sym.var("target").reshape((-1, 1))
    mx.sym.MakeLoss(error * error).save("own.json")
    line = "train own.json --input x.npy --label target=y.csv --output out --learning-rate 0.3"
    assert float(re.findall(r"loss (\S+)", succeeds(line))[-1]) < 0.1


def test_resuming_gives_what_one_run_does():
    line = f"{DATA} --no-shuffle --learning-rate 0.5"
    succeeds(f"train net.json {line} --output whole --epochs 5 --save-every 2")
    succeeds(f"train net.json {line} --output parts --epochs 2")
    assert succeeds(f"train parts {line} --output parts --epochs 3").startswith("epoch 3 ")
    assert (checkpoints("whole"), checkpoints("parts")) == ([2, 4, 5], [2, 5])
    assert Path("whole-0005.params").read_bytes() == Path("parts-0005.params").read_bytes()


def test_the_seed_decides_the_result():
    for prefix, seed in [("a", 1), ("b", 1), ("c", 2)]:
        succeeds(f"train net.json {DATA} --output {prefix} --epochs 1 --seed {seed}")
    a, b, c = (Path(f"{prefix}-0001.params").read_bytes() for prefix in "abc")
    assert a == b != c


def test_later_commands_know_the_shape_of_the_images():
    convnet().save("conv.json")
    np.savetxt("x.csv", np.random.uniform(size=(90, 72)), delimiter=",")
    metrics = "--metric accuracy --metric top_k_accuracy,top_k=2"
    line = f"train conv.json --input x.csv --label y.csv --shape 16,2,6,6 --output out {metrics}"
    assert "top_k_accuracy_2" in succeeds(f"{line} --epochs 1")
    assert load_weights("out-0001.params")["norm_moving_mean"].any()
    assert "(16, 2, 6, 6)" in succeeds("summary out")
    assert len(succeeds("predict out --input x.csv").splitlines()) == 90


def test_new_layers_start_afresh():
    start = save_checkpoint("start", dense(8), data=(1, 4))
    mx.sym.FullyConnected(dense(8), num_hidden=3, name="top").save("start-symbol.json")
    log = succeeds(f"train start {DATA} --output out --loss softmax --freeze fc_weight")
    assert "top_weight is not in the checkpoint" in log
    assert_array_equal(load_weights("out-0010.params")["fc_weight"], start["fc_weight"])


@pytest.mark.parametrize(
    "line", ["net.json --output old", "old --epoch 1 --output old", "bare --loss l2 --output bare"]
)
def test_no_other_model_is_replaced(line):
    succeeds(f"train net.json {DATA} --output old --epochs 2 --save-every 1")
    save_checkpoint("bare", dense(1), data=(1, 4))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    fails(f"train {line} {DATA}", FAILURE, "is in the way")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("line", "status", "phrase"),
    [
        ("net.json --input x.npy", USAGE, "needs --label softmax_label=FILE"),
        (f"net.json {DATA} --val-input x.npy", USAGE, "needs --val-label"),
        (f"net.json {DATA} --optimizer fast", USAGE, "the choices are sgd"),
        (f"net.json {DATA} --optimizer sgd,beta1=0.9", USAGE, "beta1"),
        (f"net.json {DATA} --optimizer sgd,0.9", USAGE, "not KEY=VALUE"),
        (f"net.json {DATA} --learning-rate quick", USAGE, "quick"),
        (f"net.json {DATA} --schedule cosine", USAGE, "max_update"),
        (f"net.json {DATA} --metric beauty", USAGE, "--metric"),
        (f"net.json {DATA} --initializer best", USAGE, "--initializer"),
        (f"net.json {DATA} --freeze fc", FAILURE, "no variable 'fc'"),
        (f"net.json {DATA} --loss l2", USAGE, "ends in SoftmaxOutput already"),
        (f"bare.json {DATA}", USAGE, "name a --loss"),
        (f"bare.json {DATA} --loss l3", USAGE, "not 'l3'"),
        (f"bare.json {DATA} --loss l2 --learning-rate 1e20", FAILURE, "lower the --learning-rate"),
        ("net.json --input x.npy --label few.csv", FAILURE, "has 2 samples, but data has 90"),
        ("net.json --input x.npy --label from_one.csv", FAILURE, "label"),
        (f"net.json {DATA} --val-input wide.npy --val-label y.csv", FAILURE, "wide.npy"),
    ],
)
def test_a_failure_saves_no_checkpoint(classes, line, status, phrase):
    dense(1).save("bare.json")
    np.savetxt("few.csv", classes[:2])
    np.savetxt("from_one.csv", classes + 1)
    np.save("wide.npy", np.zeros((90, 5)))
    fails(f"train {line} --output out", status, phrase)
    assert not checkpoints("out")


def test_a_missing_folder_shows_at_once():
    fails(f"train net.json {DATA} --output lost/out --epochs 100000000", FAILURE, "lost/out")
    assert not os.path.exists("lost")
