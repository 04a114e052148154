"""GluonCV, unedited, predicts as it does on 1.9.1, and trains."""

import gluoncv_probes as probes
import numpy as np
import pytest
from spec_cases import assert_near

SIDE = 192  # Faster R-CNN needs 2,000 anchors to train
LOSSES = {
    "resnet50_v1d": probes.classifier_loss,
    "yolo3_darknet53_voc": probes.yolo_loss,
    "faster_rcnn_resnet50_v1b_voc": probes.rcnn_loss,
    "deeplab_resnet101_voc": probes.segmenter_loss,
}


@pytest.mark.parametrize("name", [*LOSSES, "ssd_512_mobilenet1.0_voc"])
def test_predictions_agree(oracle, ours, name):
    expected = oracle.ask(probes.predict, name, SIDE, True)
    assert len(np.unique(expected[-1])) > 50, "the outputs must tell something"
    assert all(np.isfinite(each).all() for each in expected)
    for hybridize in (False, True):
        actual = ours.ask(probes.predict, name, SIDE, hybridize)
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_near(*pair, 1e-4, f"output {index}")


@pytest.mark.parametrize(("name", "make_loss"), LOSSES.items())
def test_steps_lower_the_loss(ours, name, make_loss):
    losses, share_moved = ours.ask(probes.train, name, SIDE, make_loss, 4)
    assert losses[-1] < losses[0]
    assert share_moved > 0.99


@pytest.mark.parametrize("name", ["resnet50_v1d", "yolo3_darknet53_voc"])
def test_losses_agree_where_the_network_draws_no_random_numbers(oracle, ours, name):
    expected, _ = oracle.ask(probes.train, name, SIDE, LOSSES[name], 2)
    actual, _ = ours.ask(probes.train, name, SIDE, LOSSES[name], 2)
    np.testing.assert_allclose(actual, expected, rtol=1e-3)
