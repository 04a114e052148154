"""The functions and augmenters of mx.image, and the operators under them."""

import colorsys
import json
import pickle
import random

import mxnet as mx
import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal
from pictures import as_array, picture

PIXELS = picture()


@pytest.fixture(autouse=True)
def seeded():
    random.seed(1)
    np.random.seed(1)


def test_sizes():
    image = as_array(PIXELS)
    assert mx.img.scale_down((640, 480), (720, 120)) == (640, 106)
    assert mx.img.scale_down((360, 1000), (480, 500)) == (360, 375)
    assert mx.img.resize_short(image, 10).shape == (10, 13, 3)
    assert mx.img.resize_short(image.swapaxes(0, 1), 10, interp=9).shape == (13, 10, 3)
    assert mx.img.ForceResizeAug((5, 7), interp=10)(image).shape == (7, 5, 3)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32", "float16", "float32", "float64"])
def test_shrinking_by_area_takes_means(dtype):
    pixels = (PIXELS // 2).astype(dtype)
    result = mx.img.imresize(as_array(pixels), 16, 12, interp=3)
    assert result.dtype == np.dtype(dtype)
    means = pixels.reshape(12, 2, 16, 2, 3).mean(axis=(1, 3), dtype=float)
    assert_allclose(result.asnumpy(), means, atol=0 if "float" in dtype else 0.5)


def test_bad_sizes_are_refused():
    image = as_array(PIXELS)
    for call, words in [
        (lambda: mx.img.imresize(image, 2**20, 2**20), "past the limit"),
        (lambda: mx.img.imresize(image, 0, 4), "w"),
        (lambda: mx.img.imresize(image, 4, 4, interp=7), "interp"),
        (lambda: mx.img.imresize(image[0], 4, 4), "height, width, channels"),
        (lambda: mx.img.copyMakeBorder(image, 2**21, 0, 0, 0), "past the limit"),
        (lambda: mx.img.copyMakeBorder(image, 1, 0, 0, 0, type=5), "type"),
        (lambda: mx.img.fixed_crop(image, 30, 0, 4, 4), "leave an image"),
    ]:
        with pytest.raises(mx.MXNetError, match=words):
            call()


@pytest.mark.parametrize(
    ("kind", "mode"), [(16, "constant"), (1, "edge"), (2, "symmetric"), (3, "wrap"), (4, "reflect")]
)
def test_borders(kind, mode):
    result = mx.img.copyMakeBorder(as_array(PIXELS), 1, 60, 70, 0, type=kind)
    assert_array_equal(result.asnumpy(), np.pad(PIXELS, [(1, 60), (70, 0), (0, 0)], mode))


def test_crops_say_where_they_are():
    image = as_array(PIXELS)
    assert mx.img.center_crop(image, (11, 6))[1] == (10, 9, 11, 6)
    assert mx.img.center_crop(image, (64, 16))[1] == (0, 8, 32, 8)
    corners = set()
    for _ in range(100):
        part, (x, y, width, height) = mx.img.random_crop(image, (30, 23))
        assert_array_equal(part.asnumpy(), PIXELS[y : y + height, x : x + width])
        corners.add((x, y))
        part, (*_, width, height) = mx.img.random_size_crop(image, (5, 6), (0.2, 0.3), (1, 2))
        assert part.shape == (6, 5, 3)
        assert 0.17 < width * height / (24 * 32) < 0.33 and height <= width <= 2 * height + 1
    assert corners == {(x, y) for x in range(3) for y in range(2)}


def test_rotation():
    planes = PIXELS.transpose(2, 0, 1).astype(np.float32)
    batch = mx.img.imrotate(as_array(np.stack([planes] * 2)), mx.nd.array([25, -100])).asnumpy()
    for result, degrees in zip(batch, (25, -100), strict=True):
        expected = scipy.ndimage.rotate(planes, degrees, (1, 2), False, None, 1, "grid-constant")
        assert_allclose(result, expected, atol=1e-3)
    white = mx.nd.ones((1, 40, 60))
    assert mx.img.imrotate(white, 30, zoom_in=True).asnumpy()[0, 1:-1, 1:-1].min() > 0.999
    assert mx.img.imrotate(white, 90, zoom_out=True).sum().asscalar() == pytest.approx(1067, 0.03)
    turned = mx.img.random_rotate(as_array(np.stack([planes] * 2)), (-90, 90)).asnumpy()
    assert not np.array_equal(*turned)
    with pytest.raises(TypeError, match="float32"):
        mx.img.imrotate(white.astype("uint8"), 1)
    with pytest.raises(ValueError, match="not both"):
        mx.img.imrotate(white, 1, True, True)


def test_hue_turns_the_colour_wheel():
    result = mx.nd.image.random_hue(as_array(PIXELS.astype(float)), 0.3, 0.3).asnumpy()
    wheel = [colorsys.rgb_to_hsv(*pixel) for pixel in PIXELS.reshape(-1, 3).tolist()]
    expected = [colorsys.hsv_to_rgb((hue + 0.3) % 1, *rest) for hue, *rest in wheel]
    assert_allclose(result.reshape(-1, 3), expected, atol=1e-9)


def test_augmenters_leave_their_input_alone():
    image = as_array(PIXELS.astype(np.float32))
    options = dict.fromkeys(["brightness", "contrast", "saturation", "hue", "pca_noise"], 0.5)
    augmenters = mx.img.CreateAugmenter((3, 8, 9), 20, mean=True, std=True, rand_gray=1, **options)
    for augmenter in pickle.loads(pickle.dumps(augmenters)):
        assert not np.array_equal(augmenter(image).asnumpy(), PIXELS) or "Cast" in repr(augmenter)
        assert_array_equal(image.asnumpy(), PIXELS)
    assert mx.img.SequentialAug(augmenters)(image).shape == (8, 9, 3)
    assert json.loads(augmenters[1].dumps()) == ["centercropaug", {"size": [9, 8], "interp": 2}]


def test_color_normalize():
    result = mx.img.color_normalize(as_array(PIXELS), mx.nd.array([1, 2, 3]), np.array([2, 4, 8]))
    assert_allclose(result.asnumpy(), (PIXELS - np.array([1, 2, 3])) / [2, 4, 8])
    assert_allclose(mx.img.color_normalize(as_array(PIXELS), None, 2).asnumpy(), PIXELS / 2)
