"""Image files for the command's tests."""

import struct
import zlib
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from command_checks import succeeds

HAS_OPENCV = "OPENCV" in succeeds("info")
needs_opencv = pytest.mark.skipif(not HAS_OPENCV, reason="the command has no OpenCV")
lacks_opencv = pytest.mark.skipif(HAS_OPENCV, reason="the command has OpenCV")


def write_png(path, pixels):
    """`pixels` is (height, width, 3 or 4)."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, channels = pixels.shape
    header = struct.pack(">IIBBxxx", width, height, 8, {3: 2, 4: 6}[channels])
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels.astype("uint8")))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    chunks = b"".join(map(chunk, [b"IHDR" + header, b"IDAT" + rows, b"IEND"]))
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def noise(path, shape=(6, 10, 3)):
    pixels = np.random.randint(256, size=shape, dtype="uint8")
    write_png(path, pixels)
    return pixels


def decode(content, flag=1):
    return mx.image.imdecode(content, flag).asnumpy()
