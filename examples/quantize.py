"""Trains a small ResNet on Fashion-MNIST, then compares its int8 forms with it."""

from pathlib import Path

import mxnet as mx
import numpy as np
from fashion_mnist import accuracy, load, parser_with_data, train
from mxnet.contrib.quantization import quantize_net
from mxnet.gluon import nn
from mxnet.gluon.model_zoo.vision import BasicBlockV1

CALIBRATION_IMAGES = 512


def resnet() -> nn.HybridSequential:
    """Three residual blocks, at 14, 7 and 7 pixels."""
    net = nn.HybridSequential(prefix="resnet_")
    with net.name_scope():
        net.add(
            nn.Conv2D(16, kernel_size=3, strides=2, padding=1, use_bias=False),
            nn.BatchNorm(),
            nn.Activation("relu"),
            BasicBlockV1(16, stride=1, in_channels=16),
            BasicBlockV1(32, stride=2, downsample=True, in_channels=16),
            BasicBlockV1(64, stride=1, downsample=True, in_channels=32),
            nn.GlobalAvgPool2D(),
            nn.Dense(10),
        )
    return net


def report(name: str, net: nn.HybridBlock, batches: mx.gluon.data.DataLoader, output: Path) -> None:
    share = accuracy(net, batches, mx.cpu())
    net.export(str(output / name))
    size = (output / f"{name}-0000.params").stat().st_size
    print(f"{name:13} accuracy {share:.2%}, parameters {size / 1000:.0f} kB")


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--output", type=Path, default=Path("build/int8"), help="models' folder")
    parser.add_argument("--epochs", type=int, default=2, help="passes over the training images")
    parser.add_argument("--images", type=int, help="use only this many images of each set")
    args = parser.parse_args()
    if args.epochs < 1 or (args.images is not None and args.images < 1):
        parser.error("--epochs and --images must be at least 1")

    mx.random.seed(1)
    np.random.seed(1)
    train_batches = load(args.data, train=True, count=args.images)
    test_batches = load(args.data, train=False, count=args.images)

    net = resnet()
    net.hybridize()
    weights = args.output / "trained.params"
    if weights.exists():
        print(f"Using {weights}; delete it to train again")
        net.load_parameters(str(weights))
    else:
        net.initialize(mx.init.Xavier())
        train(net, train_batches, args.epochs, mx.cpu())
        args.output.mkdir(parents=True, exist_ok=True)
        net.save_parameters(str(weights))
    report("float32", net, test_batches, args.output)

    # Calibration watches the float network on a few training images, to learn each layer's range.
    samples = load(args.data, train=True, count=CALIBRATION_IMAGES)
    for mode in ("none", "naive", "entropy"):
        quantized = quantize_net(net, calib_mode=mode, calib_data=samples)
        report(f"int8-{mode}", quantized, test_batches, args.output)


if __name__ == "__main__":
    main()
