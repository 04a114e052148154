"""GluonCV's networks, as both libraries run them. Only 1.9.1's Python has GluonCV."""

import random

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon

# Corners and class of the objects in an image.
OBJECTS = np.array([[10, 20, 90, 100, 3], [50, 30, 120, 70, 7]], "float32")


def photo(side):
    """Smooth patches, so that distant places give distinct scores."""
    patches = np.random.default_rng(1).integers(0, 256, (side // 8, side // 8, 3), "uint8")
    return mx.image.imresize(mx.nd.array(patches, dtype="uint8"), side, side)


def as_batch(image):
    return (image.astype("float32").transpose((2, 0, 1)) / 128 - 1).expand_dims(0)


def build(name, side):
    """The network with made-up weights, which are the same at each call."""
    from gluoncv import model_zoo

    options = {"pretrained_base": False} if name.endswith(("voc", "coco")) else {}
    if name.startswith("deeplab"):
        options["crop_size"] = side
    network = model_zoo.get_model(name, **options)
    network.initialize()
    network(as_batch(photo(side)))
    generator = np.random.default_rng(0)
    for key, parameter in sorted(network._collect_params_with_prefix().items()):
        if key.endswith(("weight", "bias", "gamma", "beta", "mean", "var")):
            shape = parameter.shape
            spread = (4 / np.prod(shape[1:])) ** 0.5 if len(shape) > 1 else 0.1
            values = (2 * generator.random(shape, "float32") - 1) * spread
            # With a larger gamma residual blocks blow up, and boxes are 1e14 pixels wide.
            middle = 0.7 if key.endswith("gamma") else key.endswith("var")
            parameter.set_data(mx.nd.array(values + middle))
    return network


def predict(name, side, hybridize):
    network = build(name, side)
    network.hybridize(hybridize)
    return [each.asnumpy() for each in mx.base._as_list(network(as_batch(photo(side))))]


def classifier_loss(network, side):
    batch = mx.nd.concat(as_batch(photo(side)), -as_batch(photo(side)), dim=0)
    return lambda: gluon.loss.SoftmaxCrossEntropyLoss()(network(batch), mx.nd.array([3, 7]))


def segmenter_loss(network, side):
    from gluoncv.loss import MixSoftmaxCrossEntropyLoss

    batch = mx.nd.concat(as_batch(photo(side)), -as_batch(photo(side)), dim=0)
    classes = (batch[:, 0] * 3).floor() + 2  # -1 marks a pixel to ignore
    return lambda: MixSoftmaxCrossEntropyLoss(aux=True)(*network(batch), classes)


def yolo_loss(network, side):
    from gluoncv.data.transforms.presets.yolo import YOLO3DefaultTrainTransform

    transform = YOLO3DefaultTrainTransform(side, side, network)
    image, *targets, boxes = (
        mx.nd.array(each).expand_dims(0) for each in transform(photo(side), OBJECTS)
    )
    return lambda: sum(network(image, boxes, *targets))


def rcnn_loss(network, side):
    from gluoncv.data.transforms.presets.rcnn import FasterRCNNDefaultTrainTransform

    transform = FasterRCNNDefaultTrainTransform(side, side, network)
    image, label, *anchor_targets = transform(photo(side), OBJECTS)
    label = mx.nd.array(label[None])
    is_object, shifts, counts = (mx.nd.array(each[0]).reshape(1, -1) for each in anchor_targets)

    def loss():
        outputs = network(image.expand_dims(0), label[:, :, :4], label[:, :, 4:])
        scores, boxes, _, _, _, anchor_scores, anchor_boxes, _, classes, goals, masks, _ = outputs
        binary, huber = gluon.loss.SigmoidBCELoss(), gluon.loss.HuberLoss()
        return (
            binary(anchor_scores.reshape(1, -1), is_object, is_object >= 0)
            + huber(anchor_boxes.reshape(1, -1), shifts, counts)
            + gluon.loss.SoftmaxCELoss()(scores, classes, classes.expand_dims(-1) >= 0)
            + huber(boxes, goals, masks)
        )

    return loss


def train(name, side, make_loss, steps):
    """The loss before each step on one batch, and the share of parameters that have moved."""
    network = build(name, side)
    for seed in (random.seed, np.random.seed, mx.random.seed):
        seed(0)
    loss_of_batch = make_loss(network, side)
    network.hybridize()
    trainer = gluon.Trainer(network.collect_params(), "adam", {"learning_rate": 1e-5})
    learned = [each for each in network.collect_params().values() if each.grad_req != "null"]
    losses, before = [], None
    for _ in range(steps):
        with autograd.record():
            loss = loss_of_batch().sum()
        loss.backward()
        before = before or [each.data().asnumpy() for each in learned]
        trainer.step(1)
        losses.append(float(loss.asscalar()))
    moved = [
        (each.data().asnumpy() != old).any() for each, old in zip(learned, before, strict=True)
    ]
    return losses, float(np.mean(moved))
