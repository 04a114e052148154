"""Decoding: formats, channels, and files that are damaged or too large."""

import struct
import subprocess
import sys

import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import as_array, encode, picture

LOSSLESS = [".png", ".bmp", ".tiff", ".webp", ".ppm"]


def decode(data, **options):
    return mx.image.imdecode(data, **options).asnumpy()


@pytest.mark.parametrize("extension", LOSSLESS)
def test_lossless_formats(extension):
    pixels = picture()
    data = encode(pixels, extension)
    assert_array_equal(decode(data), pixels, strict=True)
    assert_array_equal(decode(data, to_rgb=False), pixels[..., ::-1])


def test_jpeg():
    pixels = picture()
    data = encode(pixels, ".jpg", 100)
    assert np.abs(decode(data) - pixels.astype(int)).mean() < 6
    assert_array_equal(decode(data, to_rgb=False), decode(data)[..., ::-1])
    assert np.abs(decode(data, flag=0)[..., 0] - pixels @ [0.299, 0.587, 0.114]).max() < 3
    assert_array_equal(decode(data + b"what some cameras append"), decode(data))


@pytest.mark.parametrize(("extension", "stored"), [(".jpg", 1), (".png", 1), (".png", 4)])
def test_flag_sets_the_channels(extension, stored):
    data = encode(picture(channels=stored), extension)
    assert [decode(data, flag=flag).shape[2] for flag in (1, 0, -1)] == [3, 1, stored]


def test_deep_images_become_bytes():
    data = b"P5 2 1 65535 " + struct.pack(">2H", 0x1234, 0xFF00)
    assert decode(data, flag=0).ravel().tolist() == [0x12, 0xFF]
    with pytest.raises(mx.MXNetError, match="more than 8 bits"):
        decode(data, flag=-1)


def test_kinds_of_buffer():
    data = encode(picture())
    raw = np.frombuffer(data, np.uint8)
    for buffer in (bytearray(data), memoryview(data), raw, as_array(raw)):
        assert_array_equal(decode(buffer), picture())
    with pytest.raises(ValueError, match="not str"):
        decode("a.png")


def test_imread(tmp_path):
    path = tmp_path / "café au lait.png"
    path.write_bytes(encode(picture()))
    assert_array_equal(mx.img.imread(path).asnumpy(), picture())
    assert mx.img.imread(str(path), 0).shape == (24, 32, 1)
    path.write_text("not an image")
    for bad, cause in [(path, "corrupt"), (tmp_path / "x", "No such"), (tmp_path, "regular file")]:
        with pytest.raises(mx.MXNetError, match=f"{bad}.*{cause}"):
            mx.img.imread(bad)


@pytest.mark.parametrize("extension", [".jpg", *LOSSLESS])
def test_truncated_data(extension):
    data = encode(picture(), extension)
    for size in (0, 3, 20, len(data) // 2, len(data) - 40):
        with pytest.raises(mx.MXNetError, match="cannot decode the image"):
            decode(data[:size])


@pytest.mark.parametrize("extension", [".jpg", ".png"])
def test_data_with_a_hole(extension):
    data = encode(picture(64, 64), extension)
    with pytest.raises(mx.MXNetError, match="cannot decode the image"):
        decode(data[: len(data) // 2] + data[-200:])


def test_declared_sizes_past_the_limit():
    jpeg = bytearray(encode(picture(), ".jpg"))
    struct.pack_into(">2H", jpeg, jpeg.index(b"\xff\xc0") + 5, 60000, 60000)
    for data in (jpeg, b"P5 40000 40000 255 abc", b"P5 2000000 1 255 abc"):
        with pytest.raises(mx.MXNetError, match="past the limit"):
            decode(data)


def test_opencv_is_loaded_at_first_use():
    assert mx.runtime.Features().is_enabled("OPENCV")
    program = """
import mxnet as mx
for _ in range(2):
    print("libopencv" in open("/proc/self/maps").read())
    mx.image.imdecode(b"P5 1 1 255 a")
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"False", b"True"]
