"""Writes the files that the benchmark's rows on reading data use: data_files.py FOLDER"""

import sys
from pathlib import Path

import mxnet as mx
import numpy as np

IMAGES = 768


def photograph(rng: np.random.Generator) -> np.ndarray:
    """Detail at several scales, so that its JPEG is about as large as a photograph's."""
    height, width = rng.integers(360, 391), rng.integers(480, 521)
    pixels = 128 + rng.normal(0, 3, (height, width, 1))
    for step, strength in ((64, 45), (16, 20), (4, 8)):
        coarse = mx.nd.array(rng.normal(0, strength, (height // step, width // step, 3)))
        pixels = pixels + mx.image.imresize(coarse, width, height).asnumpy()
    return pixels


def write_photo(path: Path) -> None:
    record = mx.recordio.pack_img((0, 0, 0, 0), photograph(np.random.default_rng(0)))
    path.write_bytes(mx.recordio.unpack(record)[1])


def write(folder: Path) -> None:
    rng = np.random.default_rng(0)
    with mx.recordio.MXRecordIO(folder / "images1.rec", "w") as writer:
        for index in range(IMAGES):
            record = mx.recordio.pack_img((0, index % 10, index, 0), photograph(rng))
            writer.write(record)
            (folder / f"{index}.jpg").write_bytes(mx.recordio.unpack(record)[1])
    np.savetxt(folder / "table1.csv", rng.normal(size=(20000, 100)), "%.6f", ",")
    for name in ("images{}.rec", "table{}.csv"):
        contents = (folder / name.format(1)).read_bytes()
        with open(folder / name.format(10), "wb") as stream:
            stream.writelines([contents] * 10)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
