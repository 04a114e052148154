"""Trains a LeNet to recognise clothes in Fashion-MNIST, then saves it. `make demo` runs this."""

import argparse
import gzip
import time
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon
from mxnet.gluon import nn
from tqdm import tqdm

BATCH_SIZE = 64


def lenet() -> nn.HybridSequential:
    """Maps grey images of 28 by 28 pixels to a score for each of ten kinds of clothing."""
    net = nn.HybridSequential()
    net.add(
        nn.Conv2D(20, kernel_size=5, activation="relu"),
        nn.MaxPool2D(pool_size=2),
        nn.Conv2D(50, kernel_size=5, activation="relu"),
        nn.MaxPool2D(pool_size=2),
        nn.Dense(500, activation="relu"),
        nn.Dense(10),
    )
    return net


def read_bytes(path: Path, header_size: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_size)


def read(folder: Path, train: bool) -> tuple[np.ndarray, np.ndarray]:
    """Returns the images and the labels, with pixels scaled to lie between 0 and 1."""
    part = "train" if train else "t10k"
    image_file = folder / f"{part}-images-idx3-ubyte.gz"
    label_file = folder / f"{part}-labels-idx1-ubyte.gz"
    # Gluon only fetches the files: Debian's copies have other checksums than the ones it expects.
    if not (image_file.exists() and label_file.exists()):
        gluon.data.vision.FashionMNIST(root=str(folder), train=train)

    images = read_bytes(image_file, header_size=16).reshape(-1, 1, 28, 28).astype(np.float32) / 255
    return images, read_bytes(label_file, header_size=8).astype(np.float32)


def load(folder: Path, train: bool, count: int | None) -> gluon.data.DataLoader:
    images, labels = read(folder, train)
    dataset = gluon.data.ArrayDataset(images[:count], labels[:count])
    return gluon.data.DataLoader(dataset, BATCH_SIZE, shuffle=train)


def train(
    net: gluon.Block, batches: gluon.data.DataLoader, epochs: int, device: mx.Context
) -> None:
    loss_function = gluon.loss.SoftmaxCrossEntropyLoss()
    # Long strides at first, then ever shorter ones to settle into a minimum.
    schedule = mx.lr_scheduler.CosineScheduler(max_update=epochs * len(batches), base_lr=0.002)
    optimizer = mx.optimizer.Adam(learning_rate=schedule.base_lr, lr_scheduler=schedule)
    trainer = gluon.Trainer(net.collect_params(), optimizer)

    for epoch in range(1, epochs + 1):
        total_loss = 0.0
        progress = tqdm(batches, desc=f"Epoch {epoch}/{epochs}", unit="batch", mininterval=0.5)
        for step, (images, labels) in enumerate(progress, start=1):
            with autograd.record():
                loss = loss_function(
                    net(images.as_in_context(device)), labels.as_in_context(device)
                )
            loss.backward()
            trainer.step(batch_size=len(images))

            total_loss += loss.mean().asscalar()
            progress.set_postfix(loss=f"{total_loss / step:.3f}", refresh=False)


def accuracy(net: gluon.Block, batches: gluon.data.DataLoader, device: mx.Context) -> float:
    metric = mx.metric.Accuracy()
    for images, labels in batches:
        metric.update([labels], [net(images.as_in_context(device))])
    return metric.get()[1]


def parser_with_data(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data",
        type=Path,
        default=Path.home() / ".mxnet/datasets/fashion-mnist",
        help="folder that holds the data set, or to download it into",
    )
    return parser


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--output", type=Path, default=Path("build/demo"), help="model's folder")
    parser.add_argument("--epochs", type=int, default=3, help="passes over the training images")
    parser.add_argument("--seed", type=int, default=1, help="seed of the weights and the shuffle")
    parser.add_argument("--images", type=int, help="use only this many images of each set")
    parser.add_argument(
        "--device", choices=["cpu", "gpu"], help="by default a GPU, if there is one"
    )
    args = parser.parse_args()
    if args.epochs < 1 or (args.images is not None and args.images < 1):
        parser.error("--epochs and --images must be at least 1")
    device = mx.Context(args.device or ("gpu" if mx.context.num_gpus() else "cpu"))

    mx.random.seed(args.seed)
    np.random.seed(args.seed)
    train_batches = load(args.data, train=True, count=args.images)
    test_batches = load(args.data, train=False, count=args.images)

    net = lenet()
    net.initialize(mx.init.Xavier(), device)
    # From here on the network runs as one planned graph, instead of layer by layer from Python.
    net.hybridize(static_alloc=True, static_shape=True)

    start = time.perf_counter()
    train(net, train_batches, args.epochs, device)
    print(f"Training time on {device}: {time.perf_counter() - start:.1f} s")
    print(f"Test accuracy: {accuracy(net, test_batches, device):.2%}")

    args.output.mkdir(parents=True, exist_ok=True)
    model = args.output / "lenet"
    net.export(str(model))
    print(f"Saved {model}-symbol.json and {model}-0000.params")


if __name__ == "__main__":
    main()
