"""Generated images, and their files."""

import mxnet as mx
import numpy as np
from _mxnet import _capi


def picture(height=24, width=32, channels=3, seed=0):
    """Smooth waves with a little noise, different in each channel."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width, :channels][:2]
    phases = rng.uniform(0, 6, channels)
    waves = 60 * np.sin(x / 7 + phases) + 55 * np.cos(y / 5 + 2 * phases)
    return (128 + waves + rng.uniform(-8, 8, waves.shape)).astype(np.uint8)


def encode(pixels, extension=".png", quality=-1):
    return _capi.image_encode(pixels.tobytes(), pixels.shape, extension, quality, False)


def as_array(pixels):
    return mx.nd.array(pixels, dtype=pixels.dtype)


def flat_png(level, height=6, width=8):
    return encode(np.full((height, width, 3), level, np.uint8))


def write_records(folder, labels, images, name="data"):
    """The arguments that make an iterator read them, in records whose ids start at 10."""
    index, records = folder / f"{name}.idx", folder / f"{name}.rec"
    with mx.recordio.MXIndexedRecordIO(index, records, "w") as writer:
        for key, (label, image) in enumerate(zip(labels, images, strict=True), 10):
            writer.write_idx(key, mx.recordio.pack((0, label, key, 0), image))
    return {"path_imgrec": records, "path_imgidx": index}
