"""The benchmark's work in Gluon. libmxnet and MXNet 1.9.1 both run this file."""

import os

import mxnet as mx
from mxnet import autograd, gluon
from mxnet.gluon import nn
from mxnet.gluon.model_zoo.vision import resnet18_v1, resnet50_v1
from worker import GPU_IMAGES, Work, serve


def mlp() -> gluon.HybridBlock:
    net = nn.HybridSequential()
    net.add(nn.Dense(128, activation="relu"), nn.Dense(64, activation="relu"), nn.Dense(10))
    return net


def lenet() -> gluon.HybridBlock:
    net = nn.HybridSequential()
    net.add(
        nn.Conv2D(20, 5, activation="relu"),
        nn.MaxPool2D(2),
        nn.Conv2D(50, 5, activation="relu"),
        nn.MaxPool2D(2),
        nn.Dense(500, activation="relu"),
        nn.Dense(10),
    )
    return net


def training_step(
    net: gluon.HybridBlock,
    shape: tuple[int, ...],
    classes: int,
    device: str = "cpu",
    dtype: str = "float32",
    kvstore: str = "device",
) -> Work:
    ctx = mx.Context(device)
    net.cast(dtype)
    net.initialize(mx.init.Xavier(), ctx)
    net.hybridize(static_alloc=True, static_shape=True)
    loss_function = gluon.loss.SoftmaxCrossEntropyLoss()
    loss_function.hybridize(static_alloc=True, static_shape=True)
    options = {"learning_rate": 1e-5, "momentum": 0.9}
    trainer = gluon.Trainer(net.collect_params(), "sgd", options, kvstore)
    data = mx.nd.random.normal(shape=shape, ctx=ctx).astype(dtype)
    labels = mx.nd.array([index % classes for index in range(shape[0])], ctx)

    def step() -> None:
        with autograd.record():
            loss = loss_function(net(data), labels)
        loss.backward()
        trainer.step(shape[0])
        mx.nd.waitall()

    return step


def inference(net: gluon.HybridBlock, shape: tuple[int, ...]) -> Work:
    net.initialize(mx.init.Xavier())
    net.hybridize(static_alloc=True, static_shape=True)
    data = mx.nd.random.normal(shape=shape)
    return lambda: net(data).wait_to_read()


def small_add() -> Work:
    a = mx.nd.ones(4)
    return lambda: a + a


def epoch_of(batches: mx.io.DataIter) -> Work:
    def epoch() -> None:
        batches.reset()
        for batch in batches:
            batch.data[0].wait_to_read()

    return epoch


def image_epoch(copies: int) -> Work:
    batches = mx.io.ImageRecordIter(
        path_imgrec=f"{os.environ['BENCH_FILES']}/images{copies}.rec",
        data_shape=(3, 224, 224),
        batch_size=32,
        shuffle=True,
        rand_crop=True,
        rand_mirror=True,
        preprocess_threads=int(os.environ["OMP_NUM_THREADS"]),
        verbose=False,
    )
    return epoch_of(batches)


def csv_epoch(copies: int) -> Work:
    path = f"{os.environ['BENCH_FILES']}/table{copies}.csv"
    return epoch_of(mx.io.CSVIter(data_csv=path, data_shape=(100,), batch_size=250))


if __name__ == "__main__":
    mx.random.seed(0)
    serve(
        mx.__version__,
        {
            "mlp": lambda: training_step(mlp(), (64, 784), 10),
            "lenet": lambda: training_step(lenet(), (64, 1, 28, 28), 10),
            "resnet": lambda: training_step(resnet18_v1(), (16, 3, 224, 224), 1000),
            "inference": lambda: inference(resnet18_v1(), (1, 3, 224, 224)),
            "add": small_add,
            "gpu_resnet": lambda: training_step(resnet50_v1(), GPU_IMAGES, 1000, "gpu"),
            "gpu_resnet_half": lambda: training_step(
                resnet50_v1(), GPU_IMAGES, 1000, "gpu", "float16"
            ),
            "gpu_lenet": lambda: training_step(lenet(), (64, 1, 28, 28), 10, "gpu"),
            "inference_memory": lambda: inference(resnet50_v1(), (16, 3, 224, 224)),
            "training_memory": lambda: training_step(resnet50_v1(), (16, 3, 224, 224), 1000),
            "images": lambda: image_epoch(1),
            "csv": lambda: csv_epoch(1),
            "images_memory": lambda: image_epoch(1),
            "more_images_memory": lambda: image_epoch(10),
            "csv_memory": lambda: csv_epoch(1),
            "more_csv_memory": lambda: csv_epoch(10),
        },
        wait=mx.nd.waitall,
    )
