"""Decoded pixels, resizing, augmenters and iterators, against MXNet 1.9.1 and its OpenCV 3.4."""

import image_probes as probes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pictures import encode, picture, write_records

PIXELS = picture(45, 67)


@pytest.fixture
def both(oracle):
    return lambda probe, *arguments: (probe(*arguments), oracle.ask(probe, *arguments))


def assert_within(ours, theirs, levels):
    assert ours.dtype == theirs.dtype
    assert_allclose(ours.astype(float), theirs.astype(float), rtol=0, atol=levels)


@pytest.mark.parametrize(
    ("extension", "channels"), [(".jpg", 3), (".jpg", 1), (".png", 1), (".png", 4), (".bmp", 3)]
)
@pytest.mark.parametrize(("flag", "to_rgb"), [(1, True), (1, False), (0, True)])
def test_decoding(both, extension, channels, flag, to_rgb):
    data = encode(picture(45, 67, channels), extension)
    assert_array_equal(*both(probes.decode, data, flag, to_rgb), strict=True)


@pytest.mark.parametrize("interp", range(5))
@pytest.mark.parametrize("size", [(30, 20), (150, 99), (20, 60)])
def test_resizing(both, size, interp):
    assert_within(*both(probes.call, "imresize", PIXELS, (*size, interp)), 1)
    assert_within(*both(probes.call, "imresize", np.float32(PIXELS), (*size, interp)), 1e-3)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("random_brightness", (1.3, 1.3)),
        ("random_contrast", (1.6, 1.6)),
        ("random_hue", (0.85, 0.85)),
        ("adjust_lighting", ((1, -2, 3),)),
    ],
)
def test_colours_of_bytes(both, name, arguments):
    assert_within(*both(probes.call, name, PIXELS, arguments), 1)


@pytest.mark.parametrize("arguments", [(33,), (-120, True), (70, False, True)])
def test_rotation(both, arguments):
    planes = np.float32(PIXELS.transpose(2, 0, 1))
    assert_within(*both(probes.call, "imrotate", planes, arguments), 0.01)


JITTERS = {"brightness": 0.3, "contrast": 0.4, "saturation": 0.5, "hue": 0.2, "pca_noise": 0.1}


@pytest.mark.parametrize(
    "options",
    [
        {"resize": 30, "inter_method": 9},
        {"rand_crop": True, "rand_mirror": True, "mean": True, "std": True},
        {"rand_crop": True, "rand_resize": True, "inter_method": 10},
        {**JITTERS, "rand_gray": 0.5},
    ],
)
def test_augmenters_with_the_same_seed(both, options):
    for seed in range(10):
        ours, theirs = both(probes.augment, np.float32(PIXELS), options, seed)
        assert_within(ours[0], theirs[0], 0.01)
        assert ours[1] == theirs[1]


def test_steps_for_detection(both):
    options = {"resize": 30, "rand_crop": 0.5, "rand_pad": 0.5, "rand_mirror": True, "mean": True}
    ours, theirs = both(probes.describe_detection, options | JITTERS)
    assert ours[:-1] == theirs[:-1] and "colornormalizeaug" in ours[-1][1]


@pytest.mark.parametrize("name", ["DetRandomCropAug", "DetRandomPadAug"])
def test_windows_have_the_same_distribution(both, name):
    objects = np.array([[0, 0.1, 0.2, 0.5, 0.6], [1, 0.6, 0.5, 0.9, 1.0]])
    ours, theirs = both(probes.windows, name, objects, 2000)
    assert_allclose(ours.mean(axis=0), theirs.mean(axis=0), rtol=0.03)
    assert_allclose(ours.std(axis=0), theirs.std(axis=0), rtol=0.08)


@pytest.mark.parametrize("last", ["pad", "discard", "roll_over"])
@pytest.mark.parametrize("name", ["ImageIter", "ImageDetIter"])
def test_iterators_with_the_same_seed(both, tmp_path, name, last):
    options = {"shuffle": True, "rand_mirror": True, "inter_method": 0, "last_batch_handle": last}
    labels = [[2, 5, *[k, 0.1, 0.2, 0.5, 0.7] * (1 + k % 3)] for k in range(7)]
    if name == "ImageIter":
        labels, options = range(7), options | {"rand_crop": True}
    images = [encode(picture(40, 56, seed=k), ".jpg") for k in range(7)]
    options |= {key: str(path) for key, path in write_records(tmp_path, labels, images).items()}
    for ours, theirs in zip(*both(probes.epochs, name, options), strict=True):
        assert_array_equal(ours[0], theirs[0], strict=True)
        assert_within(ours[1], theirs[1], 1e-6)
        assert ours[2] == theirs[2]
