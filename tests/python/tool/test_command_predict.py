import os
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
    limit_file_size,
    save_checkpoint,
    succeeds,
)
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture
def expected():
    """Saves the model `net` and x.npy, and gives the right output."""
    weights = save_checkpoint("net", dense(), epoch=2, data=(1, 4))
    x = np.random.uniform(size=(70, 4)).astype("f4")
    np.save("x.npy", x)
    return x @ weights["fc_weight"].T + weights["fc_bias"]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--batch-size 1",
        "--batch-size 9",
        "--batch-size 100",
        "--batch-size all",
        "--shape 8,4",
        "--device cpu(0),cpu(1)",
    ],
)
def test_batches_make_no_difference(expected, options):
    assert not succeeds(f"predict net --epoch 2 --input data=x.npy --output y.npy {options}")
    assert_allclose(np.load("y.npy"), expected, atol=1e-5)


def test_the_latest_epoch_is_the_default(expected):
    save_checkpoint("net", dense(), epoch=1, data=(1, 4))
    succeeds("predict net --input x.npy --output y.npy")
    assert_allclose(np.load("y.npy"), expected, atol=1e-5)
    fails("predict net --epoch 3 --input x.npy", FAILURE, "net-0003.params", "No such file")


def test_text_holds_the_same_numbers(expected):
    succeeds("predict net --input x.npy --output y.npy")
    succeeds("predict net --input x.npy --output y.csv")
    assert_array_equal(np.loadtxt("y.csv", "f4", delimiter=","), np.load("y.npy"))
    assert succeeds("predict net --input x.npy") == Path("y.csv").read_text()


@pytest.mark.parametrize(
    ("saving", "options"),
    [
        ({"delimiter": ","}, ""),
        ({"delimiter": ",", "newline": "\r\n", "encoding": "utf-8-sig"}, ""),
        ({"delimiter": ";", "header": "a;b;c;d"}, "--skip-rows 1"),
        ({"delimiter": "|"}, "--delimiter '|'"),
        ({"delimiter": "\t"}, "--delimiter tab"),
        ({}, "--delimiter space"),
    ],
)
def test_csv_input(expected, saving, options):
    np.savetxt("x.csv", np.load("x.npy"), **saving)
    succeeds(f"predict net --input x.csv --output y.npy {options}")
    assert_allclose(np.load("y.npy"), expected, atol=1e-5)


def test_csv_from_a_pipe(expected):
    row = ",".join(map(str, np.load("x.npy")[0]))
    printed = succeeds("predict net --input /dev/stdin", input=row)
    assert_allclose(np.array(printed.split(","), float), expected[0], atol=1e-5)


@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f8", "u1", "i1", ">i4", "<i8", "?"])
@pytest.mark.parametrize("order", "CF")
def test_numpys_files_pass_through_unchanged(dtype, order):
    mx.sym.identity(mx.sym.var("data")).save("same.json")
    x = np.random.randint(2 if dtype == "?" else 100, size=(3, 2, 4)).astype(dtype, order=order)
    np.save("x.npy", x)
    succeeds(f"predict same.json --input x.npy --dtype {x.dtype.name} --output y.npy")
    assert_array_equal(np.load("y.npy"), x.astype(x.dtype.name), strict=True)


@pytest.mark.parametrize("value", [2**24 + 1, 1e300])
def test_a_value_that_float32_would_change_is_refused(expected, value):
    np.save("x.npy", np.array([[0, 0, value, 0]]))
    fails("predict net --input x.npy", FAILURE, "x.npy", "cannot hold", "index 2")


def test_rows_become_images():
    net = convnet()
    weights = save_checkpoint("net", net, data=(1, 2, 6, 6))
    images = np.random.uniform(size=(5, 2, 6, 6)).astype("f4")
    executor = net.simple_bind(mx.cpu(), data=images.shape)
    for name, weight in weights.items():
        (executor.arg_dict | executor.aux_dict)[name][:] = weight
    expected = executor.forward(data=images)[0].asnumpy()

    np.savetxt("x.csv", images.reshape(5, -1), delimiter=",")
    fails("predict net --input x.csv", FAILURE, "data (5, 72)", "--shape", "conv")
    fails("predict net --input x.csv --shape 1,2,6,5", FAILURE, "x.csv", "72 values", "60")
    succeeds("predict net --input x.csv --shape 2,2,6,6 --output y.npy")
    assert_allclose(np.load("y.npy"), expected, atol=1e-5)
    Path("net-shapes.json").write_text('[{"name": "data", "shape": [3, 2, 6, 6]}]')
    succeeds("predict net --input x.csv --output z.npy")
    assert_allclose(np.load("z.npy"), expected, atol=1e-5)


def test_an_output_without_samples_is_not_computed_in_batches():
    mx.sym.sum(mx.sym.var("data"), axis=0).save("total.json")
    np.save("x.npy", np.ones((70, 2)))
    fails("predict total.json --input x.npy", FAILURE, "--batch-size all")
    assert succeeds("predict total.json --input x.npy --batch-size all") == "70\n70\n"


def test_several_inputs_and_outputs():
    a, b = mx.sym.var("a"), mx.sym.var("b")
    heads = [mx.sym.elemwise_add(a, b, name="sum"), mx.sym.elemwise_sub(a, b, name="gap")]
    mx.sym.Group(heads).save("two.json")
    Path("a.csv").write_text("5\n7\n")
    Path("b.csv").write_text("1\n2\n")
    line = "predict two.json --input b=b.csv --input a=a.csv"
    assert succeeds(line) == "# sum_output (2, 1)\n6\n9\n# gap_output (2, 1)\n4\n5\n"
    succeeds(f"{line} --output gap_output=gap.csv")
    assert Path("gap.csv").read_text() == "4\n5\n"
    fails(f"{line} --output y.npy", USAGE, "2 outputs")
    fails(f"{line} --output y.npy --output y.npy", USAGE, "two outputs")
    fails(f"{line} --input a=b.csv", USAGE, "two files for a")
    Path("b.csv").write_text("1\n")
    fails(line, FAILURE, "a has 2 samples, but b has 1")


@pytest.mark.parametrize(
    ("line", "status", "phrase"),
    [
        ("net", USAGE, "needs --input data=FILE"),
        ("net --input lost.npy", FAILURE, "lost.npy: No such file"),
        ("net --input bad.csv", FAILURE, "bad.csv, line 2, column 3"),
        ("net --input cut.npy", FAILURE, "from offset 128"),
        ("net --input empty.npy", FAILURE, "no samples"),
        ("net --input fc_bias=x.npy", FAILURE, "one of the model's weights"),
        ("net --input x.npy --batch-size 2000000000", FAILURE, "far more than the 70 samples"),
        ("net --input x.npy --device gpu(99)", FAILURE, "gpu"),
        ("net --input x.npy --delimiter x", USAGE, "--delimiter"),
        ("net-symbol.json --input x.npy", FAILURE, "needs a checkpoint's weights"),
    ],
)
def test_a_failure_leaves_the_old_output(expected, line, status, phrase):
    Path("bad.csv").write_text("1,2,3,4\n1,2,?,4\n")
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
    np.save("empty.npy", np.zeros((0, 4)))
    Path("y.npy").write_text("old")
    fails(f"predict {line} --output y.npy", status, phrase)
    assert Path("y.npy").read_text() == "old"


def test_a_write_that_fails_halfway_leaves_the_old_output(expected):
    np.save("x.npy", np.ones((500, 4), "f4"))
    Path("y.npy").write_text("old")
    before = sorted(os.listdir())
    line = "predict net --input x.npy --output y.npy"
    fails(line, FAILURE, "cannot save y.npy", preexec_fn=limit_file_size, restore_signals=False)
    assert (sorted(os.listdir()), Path("y.npy").read_text()) == (before, "old")
