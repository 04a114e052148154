"""The networks of the model zoo are those of 1.9.1, so its pretrained files load."""

import re

import mxnet as mx
import numpy as np
import pytest
import zoo_probes
from mxnet.gluon.model_zoo import vision
from spec_cases import assert_near, coarsest

# The side of a small image, for the families that take one.
SMALL_SIDES = {"alexnet": 64, "mobilenet": 64, "resnet": 32, "vgg": 32}


def usual_side(name):
    return 299 if name == "inceptionv3" else 224


def test_the_same_models_are_stored_in_the_same_files(oracle):
    expected = oracle.ask(zoo_probes.stored_files)
    assert len(expected) == 34
    assert zoo_probes.stored_files() == expected


@pytest.mark.parametrize("name", zoo_probes.stored_files())
def test_names_and_shapes_agree(oracle, name):
    side = usual_side(name)
    actual = zoo_probes.describe(name, side)
    for aspect, expected in oracle.ask(zoo_probes.describe, name, side).items():
        assert actual[aspect] == expected, aspect


@pytest.mark.parametrize("name", zoo_probes.stored_files())
def test_their_weights_give_their_outputs(oracle, name, tmp_path):
    side = SMALL_SIDES.get(re.match("[a-z]+?net|vgg|", name)[0], usual_side(name))
    batch = np.random.default_rng(0).uniform(-1, 1, (2, 3, side, side)).astype("float32")
    batch[1] += 1
    expected = oracle.ask(zoo_probes.save_random, name, str(tmp_path), batch)
    variation = np.ptp(expected, axis=0).max() / np.abs(expected).max(initial=1)
    assert variation > 1e-2, "the outputs must depend on the input"
    network = vision.get_model(name, classes=10, pretrained=True, root=tmp_path)
    for hybridize in (False, True):
        network.hybridize(hybridize)
        actual = network(mx.nd.array(batch)).asnumpy()
        assert_near(actual, expected, coarsest(["float32"]), "the predictions")
