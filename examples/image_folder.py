"""Trains a classifier on a folder that has a folder of images for each class.

    python examples/image_folder.py photos --output pets
    mxnet predict pets/classifier --shape 1,3,32,32 --input cat.jpg

`mxnet im2rec` packs the images, and ImageRecordIter feeds them to the network.
"""

import argparse
import subprocess
from pathlib import Path

import mxnet as mx
from mxnet import autograd, gluon
from mxnet.gluon import nn

BATCH_SIZE = 32


def pack(images: Path, output: Path, size: int) -> list[str]:
    """Writes images_train.rec and images_val.rec, and returns the classes' names by label."""
    command = ["mxnet", "im2rec", (output / "images").resolve(), images.resolve()]
    listing = [*command, "--list", "--recursive", "--train-ratio", "0.8"]
    labels = subprocess.run(listing, check=True, stdout=subprocess.PIPE, text=True).stdout
    # A little larger than the network's input, which leaves room for random crops.
    subprocess.run([*command, "--resize", str(size + size // 8)], check=True)
    return [line.rpartition(" ")[0] for line in labels.splitlines()]


def batches_of(records: Path, size: int, training: bool) -> mx.io.DataIter:
    return mx.io.ImageRecordIter(
        path_imgrec=str(records),
        path_imgidx=str(records.with_suffix(".idx")),
        data_shape=(3, size, size),
        batch_size=BATCH_SIZE,
        round_batch=training,
        shuffle=training,
        rand_crop=training,
        rand_mirror=training,
    )


def network(classes: int) -> nn.HybridSequential:
    """Takes pixels from 0 to 255: the first layer learns how to scale them."""
    net = nn.HybridSequential()
    net.add(nn.BatchNorm())
    for width in 16, 32, 64:
        net.add(nn.Conv2D(width, 3, strides=2, padding=1), nn.BatchNorm(), nn.Activation("relu"))
    net.add(nn.GlobalAvgPool2D(), nn.Dense(classes))
    return net


def train_once(net: gluon.Block, trainer: gluon.Trainer, batches: mx.io.DataIter) -> None:
    loss_function = gluon.loss.SoftmaxCrossEntropyLoss()
    batches.reset()
    for batch in batches:
        with autograd.record():
            loss = loss_function(net(batch.data[0]), batch.label[0])
        loss.backward()
        trainer.step(BATCH_SIZE)


def accuracy(net: gluon.Block, batches: mx.io.DataIter) -> float:
    metric = mx.metric.Accuracy()
    batches.reset()
    for batch in batches:
        real = BATCH_SIZE - batch.pad
        metric.update(batch.label[0][:real], net(batch.data[0])[:real])
    return metric.get()[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("images", type=Path, help="the folder of the classes' folders")
    parser.add_argument("--output", type=Path, required=True, help="a folder for what is made")
    parser.add_argument("--size", type=int, default=32, help="the side of the network's input")
    parser.add_argument("--epochs", type=int, default=10)
    options = parser.parse_args()

    options.output.mkdir(parents=True, exist_ok=True)
    classes = pack(options.images, options.output, options.size)
    training = batches_of(options.output / "images_train.rec", options.size, training=True)
    validation = batches_of(options.output / "images_val.rec", options.size, training=False)

    net = network(len(classes))
    net.initialize(mx.init.Xavier())
    net.hybridize()
    trainer = gluon.Trainer(net.collect_params(), "adam", {"learning_rate": 0.003})
    for epoch in range(1, options.epochs + 1):
        train_once(net, trainer, training)
        print(f"epoch {epoch}: validation accuracy {accuracy(net, validation):.3f}")

    net.export(str(options.output / "classifier"))
    print(f"Saved {options.output / 'classifier'}, whose outputs are for: {', '.join(classes)}")


if __name__ == "__main__":
    main()
