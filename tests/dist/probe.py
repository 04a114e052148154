"""Usage: probe.py MODULE...

Imports the modules in that order, and computes in each: after its import, again after all the
others', and with mxnet in a forked child too. Leaves picture.jpg and picture.png behind.
"""

import importlib
import multiprocessing
import re
import sys
from pathlib import Path
from unittest import TestCase

# Smooth, so that JPEG keeps it well.
PICTURE = [[[4 * row, 3 * column, 128] for column in range(64)] for row in range(48)]


def use_numpy(np):
    matrix = np.random.default_rng(0).normal(size=(300, 300))
    np.testing.assert_allclose(matrix @ np.linalg.inv(matrix), np.eye(300), atol=1e-8)


def use_torch(torch):
    images = torch.ones(8, 16, 32, 32)
    assert (torch.nn.functional.conv2d(images, torch.ones(4, 16, 3, 3)) == 144).all()
    assert (torch.ones(400, 400) @ torch.ones(400, 400) == 400).all()


def use_cv2(cv2):
    import numpy as np

    _, encoded = cv2.imencode(".jpg", np.array(PICTURE, np.uint8))
    decoded = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    np.testing.assert_allclose(decoded, PICTURE, atol=8)
    assert cv2.GaussianBlur(cv2.resize(decoded, (900, 900)), (5, 5), 0).shape == (900, 900, 3)


def use_mxnet(mx):
    import numpy as np

    features = mx.runtime.Features()
    assert all(map(features.is_enabled, ["OPENMP", "MKLDNN", "BLAS_OPEN", "LAPACK", "OPENCV"]))
    assert Path(mx.libinfo.find_include_path(), "mxnet/c_api.h").is_file()

    # Our own kernels, OpenBLAS and its LAPACK.
    matrix = np.random.default_rng(0).integers(-4, 5, (400, 400))
    for dtype in ("float32", "float64"):
        array = mx.nd.array(matrix, dtype=dtype)
        np.testing.assert_array_equal(mx.nd.dot(array, array).asnumpy(), matrix @ matrix)
    product = mx.nd.dot(array, mx.nd.linalg.inverse(array))
    np.testing.assert_allclose(product.asnumpy(), np.eye(400), atol=1e-7)

    # oneDNN has the gradients of a depthwise convolution.
    images, weight = mx.nd.ones((8, 32, 16, 16)), mx.nd.ones((32, 1, 3, 3))
    weight.attach_grad()
    with mx.autograd.record():
        settings = {"kernel": (3, 3), "num_filter": 32, "num_group": 32, "no_bias": True}
        output = mx.nd.Convolution(images, weight, **settings)
    output.backward()
    np.testing.assert_array_equal(weight.grad.asnumpy(), 8 * 14 * 14)

    picture, header = np.array(PICTURE, np.uint8), mx.recordio.IRHeader(0, 0, 0, 0)
    for extension, start, error in [(".jpg", b"\xff\xd8", 8), (".png", b"\x89PNG", 0)]:
        record = mx.recordio.pack_img(header, picture, img_fmt=extension)
        _, encoded = mx.recordio.unpack(record)
        assert encoded.startswith(start)
        Path(f"picture{extension}").write_bytes(encoded)
        decoded = mx.image.imdecode(encoded, to_rgb=False)
        np.testing.assert_allclose(decoded.asnumpy(), PICTURE, atol=error)
    assert mx.image.imresize(decoded, 20, 10).shape == (10, 20, 3)

    # OpenCV throws a C++ exception at the end of the data.
    with TestCase().assertRaisesRegex(mx.MXNetError, "decode"):
        mx.image.imdecode(b"P6 64 48 255 too short")


modules = {}
for name in sys.argv[1:]:
    modules[name] = importlib.import_module(name)
    globals()[f"use_{name}"](modules[name])
for name, module in modules.items():
    globals()[f"use_{name}"](module)

# The machine need not have an OpenMP runtime.
if list(modules) == ["mxnet"]:
    assert not re.search(r"/lib(g|i)?omp", Path("/proc/self/maps").read_text())

child = multiprocessing.get_context("fork").Process(
    target=lambda: modules["mxnet"].nd.ones((2000, 2000)).exp().sum().asscalar(), daemon=True
)
child.start()
child.join(120)
assert child.exitcode == 0, "the forked child failed or hangs"
