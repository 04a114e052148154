"""Trains a small single-shot detector to find squares and discs in generated pictures."""

import argparse
from types import ModuleType

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd
from mxnet.gluon import nn

SIDE = 32
CLASSES = ("square", "disc")
SIZES = (0.3, 0.45)  # of the anchors, as shares of the side
IGNORED = -1


def pictures(count: int, rng: np.random.Generator) -> tuple[nd.NDArray, nd.NDArray]:
    """Noisy images with one shape each, and their labels: (class, left, top, right, bottom)."""
    images = rng.normal(0, 0.1, (count, 1, SIDE, SIDE))
    labels = np.zeros((count, 1, 5))
    y, x = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE
    for image, label in zip(images, labels, strict=True):
        kind, radius = rng.integers(len(CLASSES)), rng.uniform(0.14, 0.24)
        middle = rng.uniform(radius, 1 - radius, 2)
        across, down = abs(x - middle[0]), abs(y - middle[1])
        distance = np.hypot(across, down) if CLASSES[kind] == "disc" else np.maximum(across, down)
        image += distance < radius
        label[0] = kind, *(middle - radius), *(middle + radius)
    return nd.array(images), nd.array(labels)


class Detector(gluon.HybridBlock):
    """Gives the anchors, and for each of them the classes' scores and four offsets."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.HybridSequential()
        for channels, stride in (16, 2), (32, 2), (32, 1):
            self.features.add(nn.Conv2D(channels, 3, stride, padding=1), nn.BatchNormReLU())
        self.scores = nn.Conv2D(len(SIZES) * (1 + len(CLASSES)), 3, padding=1)
        self.offsets = nn.Conv2D(len(SIZES) * 4, 3, padding=1)

    def hybrid_forward(self, F: ModuleType, images: nd.NDArray) -> tuple[nd.NDArray, ...]:
        features = self.features(images)
        scores = self.scores(features).transpose((0, 2, 3, 1)).reshape((0, -1, 1 + len(CLASSES)))
        offsets = self.offsets(features).transpose((0, 2, 3, 1)).flatten()
        return F.contrib.MultiBoxPrior(features, sizes=SIZES), scores.transpose((0, 2, 1)), offsets


def train(net: Detector, steps: int, rng: np.random.Generator) -> None:
    trainer = gluon.Trainer(net.collect_params(), "adam", {"learning_rate": 0.005})
    for step in range(1, steps + 1):
        images, labels = pictures(16, rng)
        with autograd.record():
            anchors, scores, offsets = net(images)
            wanted, mask, classes = nd.contrib.MultiBoxTarget(
                anchors, labels, scores, negative_mining_ratio=3, ignore_label=IGNORED
            )
            surprise = -nd.pick(nd.log_softmax(scores, axis=1), classes, axis=1)
            misplacement = nd.smooth_l1((offsets - wanted) * mask, scalar=1)
            matches = (classes > 0).sum()
            loss = ((surprise * (classes != IGNORED)).sum() + misplacement.sum()) / matches
        loss.backward()
        trainer.step(1)
        if step % 50 == 0:
            print(f"step {step}: loss {loss.asscalar():.3f}")


def share_found(net: Detector, rng: np.random.Generator) -> float:
    """How often the best detection has the right class and overlaps the shape by over a half."""
    images, labels = pictures(200, rng)
    anchors, scores, offsets = net(images)
    best = nd.contrib.MultiBoxDetection(nd.softmax(scores, axis=1), offsets, anchors)[:, 0]
    overlap = nd.diag(nd.contrib.box_iou(best[:, 2:], labels[:, 0, 1:]))
    return float(((best[:, 0] == labels[:, 0, 0]) * (overlap > 0.5)).mean().asscalar())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300, help="the number of batches to train on")
    steps = parser.parse_args().steps
    rng = np.random.default_rng(0)
    mx.random.seed(0)
    net = Detector()
    net.initialize(mx.init.Xavier())
    net.hybridize()
    train(net, steps, rng)
    print(f"share found: {share_found(net, rng):.3f}")


if __name__ == "__main__":
    main()
