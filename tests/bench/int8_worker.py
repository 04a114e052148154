"""The work of int8.py. libmxnet and MXNet 1.9.1 both run this file, which takes a folder."""

import logging
import sys
from functools import partial
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet import gluon, nd
from mxnet.contrib.quantization import quantize_net
from worker import Work, serve

BATCHES = 1, 32


def images(count: int) -> nd.NDArray:
    return nd.array(np.random.RandomState(0).uniform(-2, 2, (count, 3, 224, 224)))


def export_both(folder: Path) -> None:
    network = gluon.model_zoo.vision.resnet50_v1()
    network.initialize(mx.init.Xavier(magnitude=2))
    network.hybridize()
    network(images(1))
    network.export(str(folder / "float32"))
    quantized = quantize_net(
        network,
        quantized_dtype="auto",
        calib_mode="naive",
        calib_data=mx.io.NDArrayIter(images(4), batch_size=4),
        logger=logging.getLogger("quiet"),
    )
    quantized.hybridize()
    quantized(images(1))
    quantized.export(str(folder / "int8"))


def prediction(prefix: Path, count: int) -> Work:
    network = gluon.SymbolBlock.imports(f"{prefix}-symbol.json", "data", f"{prefix}-0000.params")
    network.hybridize(static_alloc=True, static_shape=True)
    batch = images(count)
    return lambda: network(batch).wait_to_read()


if __name__ == "__main__":
    home = Path(sys.argv[1])
    export_both(home)
    work = {
        f"{dtype} {count}": partial(prediction, home / dtype, count)
        for dtype in ("float32", "int8")
        for count in BATCHES
    }
    serve(mx.__version__, work, nd.waitall)
