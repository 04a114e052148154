"""gluon.data.vision.transforms, called directly and hybridized."""

import random

import mxnet as mx
import numpy as np
import pytest
from mxnet.gluon.data import ArrayDataset, DataLoader
from mxnet.gluon.data.vision import transforms
from numpy.testing import assert_allclose, assert_array_equal
from pictures import as_array, picture

PIXELS = picture(15, 21)
REALS = PIXELS.astype(np.float32)
LUMA = (REALS @ [0.299, 0.587, 0.114])[..., None]


@pytest.fixture(params=[False, True], ids=["eager", "hybridized"])
def draws(request):
    """Gives what a transform makes of an image, many times over."""

    def run(transform, pixels=REALS, count=40):
        transform.hybridize(request.param)
        return [transform(as_array(pixels)).asnumpy() for _ in range(count)]

    mx.random.seed(3)
    random.seed(3)
    np.random.seed(3)
    return run


def test_sizes(draws):
    for transform, shape in [
        (transforms.Resize(6), (6, 6, 3)),
        (transforms.Resize((4, 9), interpolation=3), (9, 4, 3)),
        (transforms.Resize(10, keep_ratio=True), (10, 14, 3)),
        (transforms.CenterCrop((40, 5)), (5, 40, 3)),
        (transforms.RandomResizedCrop(7), (7, 7, 3)),
        (transforms.CropResize(1, 2, 8, 9, (3, 4)), (4, 3, 3)),
    ]:
        (result,) = draws(transform, PIXELS, 1)
        assert (result.shape, result.dtype) == (shape, np.uint8)
    assert_array_equal(draws(transforms.CropResize(1, 2, 8, 9))[0], PIXELS[2:11, 1:9])
    assert_array_equal(draws(transforms.CenterCrop(5))[0], PIXELS[5:10, 8:13])


@pytest.mark.parametrize(
    ("kind", "axis"), [(transforms.RandomFlipLeftRight, 1), (transforms.RandomFlipTopBottom, 0)]
)
def test_flips(draws, kind, axis):
    results = {result.tobytes() for result in draws(kind(), PIXELS)}
    assert results == {PIXELS.tobytes(), np.flip(PIXELS, axis).tobytes()}


@pytest.mark.parametrize(
    ("transform", "anchor"),
    [
        (transforms.RandomBrightness(0.4), 0),
        (transforms.RandomContrast(0.4), LUMA.mean()),
        (transforms.RandomSaturation(0.4), LUMA),
        (transforms.RandomColorJitter(brightness=0.4), 0),
        (transforms.RandomColorJitter(contrast=0.4), LUMA.mean()),
        (transforms.RandomColorJitter(saturation=0.4), LUMA),
    ],
)
def test_factors_scale_the_distance_from_an_anchor(draws, transform, anchor):
    factors, distance = [], REALS - anchor
    for result in draws(transform):
        factors.append(np.vdot(result - anchor, distance) / np.vdot(distance, distance))
        assert_allclose(result, anchor + factors[-1] * distance, atol=0.01)
    assert 0.6 <= min(factors) < 0.7 and 1.3 < max(factors) <= 1.4


def test_bytes_saturate(draws):
    white = np.full((2, 2, 3), 250, np.uint8)
    levels = [result.max() for result in draws(transforms.RandomBrightness(0.5), white)]
    assert min(levels) >= 125 and max(levels) == 255


@pytest.mark.parametrize(
    "transform", [transforms.RandomHue(0.1), transforms.RandomColorJitter(hue=0.1)]
)
def test_red_turns_to_either_side(draws, transform):
    red, green, blue = np.reshape(draws(transform, np.float32([[[100, 0, 0]]])), (-1, 3)).T
    assert (red == 100).all() and (np.minimum(green, blue) < 1e-3).all()
    assert 45 < green.max() <= 60 and 45 < blue.max() <= 60


def test_jitter_applies_each_change_once(draws):
    jitter = transforms.RandomColorJitter(0.5, 0.5, 0.5, 0.5)
    levels = np.array(draws(jitter, np.full((1, 1, 3), 100, np.float32), 200))
    assert 50 <= levels.min() < 55 and 145 < levels.max() <= 150
    assert levels.std() == pytest.approx(100 / 12**0.5, rel=0.1)
    assert_array_equal(draws(transforms.RandomColorJitter(), PIXELS, 1)[0], PIXELS)


def test_lighting_shifts_all_pixels_alike(draws):
    shifts = np.array(draws(transforms.RandomLighting(0.1), count=200)) - REALS
    assert np.ptp(shifts, axis=(1, 2)).max() < 1e-3
    assert shifts.std() == pytest.approx(0.1 * 55.46 * 0.58, rel=0.15)


def test_rotations(draws):
    square = REALS[:, :15].transpose(2, 0, 1)
    assert_allclose(draws(transforms.Rotate(90), square)[0], np.rot90(square, 1, (1, 2)), atol=0.01)
    sometimes = transforms.RandomRotation((10, 20), rotate_with_proba=0.25)
    assert 20 < sum(np.array_equal(each, square) for each in draws(sometimes, square)) < 38
    with pytest.raises(ValueError, match="angle_limits"):
        transforms.RandomRotation((20, 10))


def test_random_apply(draws):
    for steps in (transforms.Resize(3), [transforms.Resize(5), transforms.CenterCrop(3)]):
        heights = [len(result) for result in draws(transforms.RandomApply(steps, 0.25))]
        assert set(heights) == {3, 15} and 2 < heights.count(3) < 20


def test_a_loader_gives_what_single_images_do():
    images = as_array(np.stack([picture(seed=seed) for seed in range(4)]))
    steps = [transforms.Resize(12, True), transforms.CropResize(2, 1, 8, 8, 6)]
    pipeline = transforms.Compose([*steps, transforms.ToTensor(), transforms.Normalize(0.5, 0.2)])
    dataset = ArrayDataset(images, np.arange(4)).transform_first(pipeline)
    ((batch, _),) = DataLoader(dataset, 4)
    assert_array_equal(batch.asnumpy(), [pipeline(image).asnumpy() for image in images])
