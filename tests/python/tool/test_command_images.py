"""Images as a model's input, and the example that goes from a folder to a classifier."""

import subprocess
import sys
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from command_checks import FAILURE, USAGE, fails, succeeds
from image_files import lacks_opencv, needs_opencv, noise, write_png
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture(autouse=True)
def identity(in_empty_folder):
    mx.sym.identity(mx.sym.var("data")).save("same.json")


def fed(options):
    succeeds(f"predict same.json --output fed.npy {options}")
    return np.load("fed.npy")


@needs_opencv
def test_a_folder_gives_normalized_planes_in_the_order_of_names():
    second, first = noise("photos/b é.PNG"), noise("photos/a.png")
    Path("photos/notes.txt").touch()
    expected = (np.stack([first, second]) - np.array([1, 2.5, 3])) / 4
    actual = fed("--input photos --mean 1,2.5,3 --std 4")
    assert_array_equal(actual, expected.transpose(0, 3, 1, 2))


@needs_opencv
def test_an_image_is_fitted_to_the_shape():
    pixels = noise("a.png", (4, 8, 3))
    middle = fed("--input a.png --shape 1,4,4,3 --dtype uint8")
    assert_array_equal(middle, pixels[None, :, 2:6], strict=True)
    halved = pixels.reshape(2, 2, 4, 2, 3).mean((1, 3)).transpose(2, 0, 1)
    assert_allclose(fed("--input a.png --shape 1,3,2,4")[0], halved, atol=0.5)
    write_png("grey.png", np.full((3, 3, 3), 70))
    assert_array_equal(fed("--input grey.png --shape 8,1,5,5"), np.full((1, 1, 5, 5), 70))


@needs_opencv
@pytest.mark.parametrize(
    ("options", "status", "phrase"),
    [
        ("--input a.png --shape 1,784", FAILURE, "(1, 784)"),
        ("--input a.png --mean 1,2", USAGE, "each of the 3 channels"),
        ("--input a.png --std 0", USAGE, "above 0"),
        ("--input a.png --std 7 --dtype uint8", FAILURE, "uint8"),
        ("--input rows.csv --mean 1", USAGE, "for images"),
        ("--input empty", FAILURE, "has no images"),
        ("--input text.jpg", FAILURE, "cannot read text.jpg: cannot decode"),
    ],
)
def test_images_that_cannot_be_fed(options, status, phrase):
    noise("a.png")
    Path("empty").mkdir()
    Path("rows.csv").write_text("1,2\n")
    Path("text.jpg").write_text("1,2\n")
    fails(f"predict same.json {options}", status, phrase)


@lacks_opencv
def test_images_need_opencv():
    noise("a.png")
    fails("predict same.json --input a.png", FAILURE, "a.png", "OpenCV")


def stripes(kind):
    rows, columns = np.mgrid[:24, :28]
    position = {"across": rows, "down": columns, "plain": 0 * rows}[kind]
    wave = 60 * np.sin(position * np.random.uniform(0.7, 1) + np.random.uniform(0, 7))
    return wave[..., None] + np.random.uniform(90, 160, 3) + np.random.uniform(-20, 20, (24, 28, 3))


@needs_opencv
def test_the_example_learns_to_tell_stripes_apart():
    kinds = ["across", "down", "plain"]
    for kind in kinds:
        write_png(f"new/{kind}.png", stripes(kind))
        for number in range(80):
            write_png(f"my photos/{kind}/{number}.png", stripes(kind))
    example = Path(__file__).parents[3] / "examples" / "image_folder.py"
    words = [sys.executable, example, "my photos", "--output", "out", "--size", "16"]
    printed = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout
    *_, last_epoch, summary = printed.splitlines()
    assert float(last_epoch.split()[-1]) >= 0.95
    assert summary.endswith("across, down, plain")
    succeeds("predict out/classifier --shape 1,3,16,16 --input new --output scores.npy")
    assert np.load("scores.npy").argmax(1).tolist() == [0, 1, 2]
