"""Augmenters and the iterator for detection. Objects are painted, so boxes can be checked."""

import random

import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pictures import as_array, encode, write_records

# The object of class k fills channel k.
OBJECTS = np.array([[0, 0.1, 0.2, 0.5, 0.6, 7], [1, 0.6, 0.5, 0.9, 1.0, 8]], np.float32)
SCENE = np.zeros((60, 80, 3), np.uint8)
SCENE[12:36, 8:40, 0] = SCENE[30:60, 48:72, 1] = 255


@pytest.fixture(autouse=True)
def seeded():
    random.seed(2)


def assert_boxes_fit(pixels, objects, tolerance=1e-4):
    height, width = pixels.shape[:2]
    for kind, *corners, extra in objects:
        rows, columns = np.nonzero(pixels[..., int(kind)] > 127)
        painted = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert_allclose(np.multiply(corners, [width, height] * 2), painted, atol=tolerance)
        assert extra == 7 + kind


def outcomes(augmenter):
    for _ in range(60):
        given = OBJECTS.copy()
        image, objects = augmenter(as_array(SCENE), given)
        assert_array_equal(given, OBJECTS)
        assert_boxes_fit(image.asnumpy(), objects)
        yield image.asnumpy(), objects


def test_flip():
    lefts = {
        round(float(found[0, 1]), 3) for _, found in outcomes(mx.img.DetHorizontalFlipAug(0.5))
    }
    assert lefts == {0.1, 0.5}


def test_crop():
    counts = set()
    for pixels, objects in outcomes(mx.img.DetRandomCropAug(0.4, (0.8, 1.5), (0.2, 0.6), 0.7013)):
        height, width = pixels.shape[:2]
        assert 0.77 < width / height < 1.53 and 0.19 < width * height / 4800 < 0.62
        shown = pixels[..., :2].sum(axis=(0, 1)) / SCENE[..., :2].sum(axis=(0, 1))
        assert (shown[shown > 0] > 0.4).all()
        assert objects[:, 0].tolist() == np.flatnonzero(shown > 0.7013).tolist()
        counts.add(len(objects))
    assert counts == {1, 2}


def test_pad():
    for pixels, objects in outcomes(mx.img.DetRandomPadAug((0.7, 1.4), (1.5, 3), pad_val=9)):
        height, width = pixels.shape[:2]
        assert 0.69 < width / height < 1.41 and 1.47 < width * height / 4800 < 3.03
        assert (pixels == 9).all(axis=2).sum() == width * height - 4800 and len(objects) == 2


def test_impossible_ranges_warn():
    with pytest.warns(UserWarning, match="will do nothing"):
        augmenter = mx.img.DetRandomPadAug(area_range=(1, 1))
    assert all(pixels.shape == SCENE.shape for pixels, _ in outcomes(augmenter))


def test_choice_among_crops():
    choice = mx.img.CreateMultiRandCropAugmenter(0.1, 1.0, [1 / 3, 0.75], skip_prob=0.3)
    assert {pixels.shape[:2] for pixels, _ in outcomes(choice)} == {(40, 40), (60, 60), (60, 80)}
    with pytest.raises(AssertionError, match="unequal"):
        mx.img.CreateMultiRandCropAugmenter([0.1, 0.2], max_attempts=[1, 2, 3])


def iterator_over(folder, labels, name="data", **options):
    records = write_records(folder, labels, [encode(SCENE)] * len(labels), name)
    return mx.img.ImageDetIter(2, (3, 90, 100), **records, **options)


BOTH = [3, 6, 99, *OBJECTS.ravel()]
ONE_AND_A_LINE = [2, 6, *OBJECTS[1], 0, 0.5, 0.1, 0.5, 0.9, 7]


def test_iterator(tmp_path):
    options = {"rand_crop": 0.7, "rand_pad": 0.5, "rand_mirror": True, "inter_method": 1}
    iterator = iterator_over(tmp_path, [BOTH, ONE_AND_A_LINE] * 10 + [BOTH], **options)
    assert iterator.provide_label == [("label", (2, 2, 6))]
    batches = list(iterator)
    assert [batch.pad for batch in batches] == [0] * 10 + [1]
    for batch in batches[:-1]:
        assert (batch.label[0][1, 1].asnumpy() == -1).all()
        for planes, label in zip(batch.data[0].asnumpy(), batch.label[0].asnumpy(), strict=True):
            assert_boxes_fit(planes.transpose(1, 2, 0), label[label[:, 0] >= 0], tolerance=2)


def test_reshaping(tmp_path):
    small = iterator_over(tmp_path, [ONE_AND_A_LINE], "small")
    large = iterator_over(tmp_path, [BOTH], "large")
    assert small.label_shape == (1, 6)
    assert large.sync_label_shape(small) is small
    small.reshape(data_shape=(3, 10, 20))
    batch = small.next()
    assert (batch.data[0].shape, batch.label[0].shape) == ((2, 3, 10, 20), (2, 2, 6))
    for shape in [(1, 6), (3, 5), (3,)]:
        with pytest.raises(ValueError, match="label_shape"):
            large.reshape(label_shape=shape)


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        (3, "only one"),
        (BOTH[:-1], "whole objects"),
        ([2, 6], "no object"),
        ([2, 5, 0, 0, 0, 1, 1], "5 values"),
    ],
)
def test_bad_labels_are_named(tmp_path, label, cause):
    with pytest.raises(mx.MXNetError, match=rf"record 11 of .*data\.rec.*{cause}"):
        iterator_over(tmp_path, [BOTH, label])


def test_drawing(tmp_path):
    iterator = iterator_over(tmp_path, [BOTH], mean=True, std=True, inter_method=0)
    (canvas,) = iterator.draw_next(color=(1, 2, 3), thickness=2, mean=True, std=True)
    assert canvas[30, 10:12].tolist() == [[3, 2, 1]] * 2
    assert_allclose(canvas[30, [9, 12]], [[0, 0, 0], [0, 0, 255]], atol=1)
