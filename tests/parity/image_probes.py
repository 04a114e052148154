"""Uses of mx.image that run under either library. Images travel as NumPy arrays or as bytes."""

import random

import mxnet as mx
import numpy as np


def _seed(seed):
    random.seed(seed)
    np.random.seed(seed)


def _array(pixels):
    return mx.nd.array(pixels, dtype=pixels.dtype)


def decode(data, flag, to_rgb):
    return mx.image.imdecode(data, flag, to_rgb).asnumpy()


def call(name, pixels, arguments):
    """A function of mx.image or, failing that, of mx.nd.image."""
    function = getattr(mx.image, name, None) or getattr(mx.nd.image, name)
    return function(_array(pixels), *arguments).asnumpy()


def augment(pixels, options, seed):
    """The result of CreateAugmenter's steps, and their descriptions."""
    _seed(seed)
    steps = mx.image.CreateAugmenter((3, 20, 28), **options)
    descriptions = [step.dumps() for step in steps if "Normalize" not in type(step).__name__]
    return mx.image.SequentialAug(steps)(_array(pixels)).asnumpy(), descriptions


def describe_detection(options):
    return [step.dumps() for step in mx.image.CreateDetAugmenter((3, 20, 28), **options)]


def windows(name, objects, count):
    """The height, the width and the number of objects after each use of a DetAugmenter."""
    _seed(0)
    augmenter, image = getattr(mx.image, name)(), mx.nd.zeros((60, 80, 3), dtype="uint8")
    results = (augmenter(image, objects.copy()) for _ in range(count))
    return np.array([(*result.shape[:2], len(label)) for result, label in results])


def epochs(name, options):
    """The images, labels and padding of each batch of three epochs."""
    _seed(0)
    iterator, batches = getattr(mx.image, name)(3, (3, 20, 28), **options), []
    for _ in range(3):
        batches += [
            (each.data[0].asnumpy(), each.label[0].asnumpy(), each.pad) for each in iterator
        ]
        iterator.reset()
    return batches
