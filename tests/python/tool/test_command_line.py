"""Help, wrong command lines, and the commands that only describe a model."""

import re
from pathlib import Path

import mxnet as mx
import pytest
from command_checks import FAILURE, USAGE, convnet, dense, fails, save_checkpoint, succeeds

COMMANDS = ["info", "summary", "predict", "train", "bench", "im2rec", "launch"]
MANUAL = Path(__file__).parents[3] / "docs" / "command.md"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_the_manual_cover_each_command(command):
    assert f"\n  {command} " in succeeds("--help")
    text = succeeds(f"{command} --help")
    assert text.startswith(f"Usage: mxnet {command}")
    assert max(map(len, text.splitlines())) <= 100
    documented = set(re.findall(r"--[a-z-]+", MANUAL.read_text()))
    assert set(re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)) <= documented


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("", "name a command"),
        ("fly", "no command 'fly'"),
        ("info extra", "'extra' is one too many"),
        ("summary", "name a model"),
        ("summary net --colour", "--colour is unknown"),
        ("summary net -x", "no option -x"),
        ("summary net --epoch", "--epoch needs a value"),
        ("summary net --epoch -1", "whole number"),
        ("summary net --epoch 0 --epoch 0", "given twice"),
        ("summary net-0000.params", "by its prefix"),
        ("summary net-symbol.json --epoch 0", "needs a checkpoint's prefix"),
        ("summary net --shape 1,0", "positive sizes"),
        ("summary net --shape image=1,4", "the choices are data"),
        ("summary net --dtype float", "not a dtype"),
        ("bench net --train=yes", "takes no value"),
        ("bench net", "needs --shape data="),
    ],
)
def test_a_wrong_command_line(line, phrase):
    save_checkpoint("net", dense(), data=(1, 4))
    fails(line, USAGE, phrase, "--help")


def test_info():
    facts = dict(re.findall(r"(\w+): +(.*)", succeeds("info")))
    assert succeeds("--version") == f"libmxnet {facts['version']}\n"
    assert "OPENMP" in facts["features"].split()
    assert facts["devices"].split()[0] == "cpu(0)"


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        fails("info", FAILURE, "No space left", stdout=full)


def rows(text):
    return [re.split(r"  +", line) for line in text.splitlines() if line]


@pytest.mark.parametrize("model", ["net", "net-symbol.json"])
def test_summary(model):
    save_checkpoint("net", convnet(), data=(1, 2, 6, 6))
    assert rows(succeeds(f"summary {model} --shape 5,2,6,6"))[1:-1] == [
        ["data", "input", "(5, 2, 6, 6)", "0"],
        ["conv", "Convolution", "(5, 4, 4, 4)", "76"],
        ["norm", "BatchNorm", "(5, 4, 4, 4)", "16"],
        ["relu", "relu", "(5, 4, 4, 4)", "0"],
        ["fc", "FullyConnected", "(5, 3)", "195"],
        ["softmax_label", "label", "(5,)", "0"],
        ["softmax", "SoftmaxOutput", "(5, 3)", "0"],
        ["Learned parameters: 279"],
        ["Auxiliary states:", "8"],
    ]


def test_summary_without_a_shape_counts_the_checkpoint():
    save_checkpoint("net", dense(100), data=(1, 50))
    text = succeeds("summary net")
    assert ["fc", "FullyConnected", "?", "5,100"] in rows(text)
    assert "--shape data=" in text


def test_a_shared_weight_counts_once():
    net, weight = mx.sym.var("data"), mx.sym.var("weight")
    for _ in range(2):
        net = mx.sym.FullyConnected(net, weight, num_hidden=4, no_bias=True)
    net.save("net.JSON")
    assert "Learned parameters: 16\n" in succeeds("summary net.JSON --shape 1,4")


def test_names_cannot_act_on_the_terminal():
    mx.sym.relu(mx.sym.var("data"), name="größe\x1b[2J").save("net.json")
    assert "größe\\x1b[2J" in succeeds("summary net.json")


@pytest.mark.parametrize(
    ("name", "place"),
    [("net-symbol.json", "line"), ("net-0000.params", "offset"), ("net-shapes.json", "line")],
)
def test_a_truncated_file_is_named(name, place):
    save_checkpoint("net", dense(), data=(1, 4))
    Path("net-shapes.json").write_text('[{"name": "data", "shape": [1, 4]}]')
    Path(name).write_bytes(Path(name).read_bytes()[:30])
    fails("summary net", FAILURE, name, place)


@pytest.mark.parametrize(("flag", "step"), [("", "forward\n"), ("--train", "forward, backward")])
@pytest.mark.parametrize("model", ["net", "net-symbol.json"])
def test_bench_reports_what_it_ran(model, flag, step):
    save_checkpoint("net", convnet(), data=(1, 2, 6, 6))
    text = succeeds(f"bench {model} --shape 1,2,6,6 --batch-size 4 --runs 3 --warmup 0 {flag}")
    facts = dict(re.findall(r"([\w ]+): +(.*\n)", text))
    assert facts["step"].startswith(step)
    assert (facts["batch size"], facts["runs"]) == ("4\n", "3\n")
    assert re.fullmatch(r"[\d.]+ samples/s\n", facts["throughput"])


def test_bench_refuses_a_batch_that_no_memory_holds():
    save_checkpoint("net", dense(), data=(1, 4))
    fails("bench net --shape 10000000000000000,4", FAILURE, "memory")
