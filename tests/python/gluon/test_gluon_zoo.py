"""The model zoo. The counts and names here are those of MXNet 1.9.1."""

import math

import mxnet as mx
import pytest
from mxnet import autograd, nd
from mxnet.gluon.model_zoo import vision
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    ("name", "size", "key", "own_name"),
    [
        ("alexnet", 61100840, "features.11.bias", "dense1_bias"),
        ("densenet121", 8062504, "features.6.1.1.5.weight", "stage2_conv3_weight"),
        ("inceptionv3", 23869000, "features.17.2.1.1.0.0.weight", "E2_conv7_weight"),
        ("mobilenet1.0", 4253864, "features.78.weight", "conv26_weight"),
        ("mobilenetv2_1.0", 3539136, "output.0.weight", "output_pred_weight"),
        ("squeezenet1.0", 1248424, "features.12.1.1.0.bias", "conv24_bias"),
        ("squeezenet1.1", 1235496, "output.0.weight", "conv25_weight"),
        ("vgg11_bn", 132874344, "features.1.gamma", "batchnorm0_gamma"),
    ],
)
def test_sizes_and_names(name, size, key, own_name):
    net = vision.get_model(name, prefix="net_")
    side = 299 if name == "inceptionv3" else 224
    net.infer_shape(nd.empty((1, 3, side, side)))
    parameters = net._collect_params_with_prefix()
    assert sum(math.prod(parameter.shape) for parameter in parameters.values()) == size
    assert parameters[key].name == f"net_{own_name}"


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: vision.DenseNet(4, 2, [2, 1], dropout=0.1, classes=3), (2, 3, 56, 56)),
        (lambda: vision.MobileNet(0.125, classes=3), (2, 3, 33, 33)),
        (lambda: vision.MobileNetV2(0.125, classes=3), (2, 3, 33, 33)),
        (lambda: vision.inception.make_aux(3), (2, 2, 17, 17)),
    ],
)
def test_gradients_reach_every_weight(make, shape):
    mx.random.seed(0)
    net = make()
    net.initialize(mx.init.Xavier())
    net.hybridize()
    with autograd.record():
        scores = net(nd.random.normal(shape=shape))
        loss = scores[0]
    loss.backward()
    assert scores.shape == (2, 3)
    for name, weight in net.collect_params(".*weight").items():
        assert weight.grad().asnumpy().any(), name


def test_a_whole_multiplier_finds_its_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"mobilenetv2_1\.0-36da4ff1\.params"):
        vision.get_mobilenet_v2(1, pretrained=True, root=tmp_path)


def test_relu6_clips_on_both_sides():
    assert_array_equal(vision.mobilenet.RELU6()(nd.array([-1, 2, 7])).asnumpy(), [0, 2, 6])


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: vision.get_model("lenet"), ValueError, "no model 'lenet'.*alexnet"),
        (lambda: vision.get_vgg(12), KeyError, "depths are .* not 12"),
        (lambda: vision.densenet.get_densenet(12), KeyError, "depths are .* not 12"),
        (lambda: vision.VGG([1], [4, 8]), AssertionError, "differ in length"),
        (lambda: vision.SqueezeNet(1.0), AssertionError, "versions are '1.0' and '1.1'"),
        (lambda: vision.get_mobilenet(0.3, pretrained=True), ValueError, "no pretrained weights"),
    ],
)
def test_bad_arguments_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()
