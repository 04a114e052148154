"""Detection and sampling operators on boxes that are broken, and where 1.9.1 gives no answer."""

import itertools

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from numpy.testing import assert_allclose, assert_array_equal

WILD = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e12, -1e9, 2.0]
POOLED = {"pooled_size": (2, 2), "spatial_scale": 1}
SENSITIVE = {"pooled_size": 2, "spatial_scale": 1, "output_dim": 1, "group_size": 2}
REGION_OPERATORS = {
    "max": lambda data, rois: nd.ROIPooling(data, rois, **POOLED),
    "align": lambda data, rois: nd.contrib.ROIAlign(data, rois, **POOLED),
    "aligned": lambda data, rois: nd.contrib.ROIAlign(
        data, rois, sample_ratio=2, aligned=True, position_sensitive=True, **POOLED
    ),
    "turned": lambda data, rois: nd.contrib.RROIAlign(
        data, nd.concat(rois, rois[:, 1:2] + 30), **POOLED
    ),
    "sensitive": lambda data, rois: nd.contrib.PSROIPooling(data, rois, **SENSITIVE),
    "deformable": lambda data, rois: nd.contrib.DeformablePSROIPooling(
        data, rois, no_trans=True, sample_per_part=2, **SENSITIVE
    ),
}


def uniform(*shape):
    return nd.array(np.random.default_rng(sum(shape)).uniform(0, 1, shape))


def with_gradient(function, data, *others):
    data.attach_grad()
    with mx.autograd.record():
        output = function(data, *others)
    output.backward()
    return output.asnumpy(), data.grad.asnumpy()


@pytest.mark.parametrize("name", REGION_OPERATORS)
def test_wild_boxes_give_values_in_the_range_of_the_data(name):
    rois = nd.array([[1, *box] for box in itertools.product(WILD, repeat=4)])
    output, gradient = with_gradient(REGION_OPERATORS[name], uniform(2, 4, 5, 6), rois)
    assert ((output >= 0) & (output <= 1)).all()
    assert np.isfinite(gradient).all()
    assert not gradient[0].any()


@pytest.mark.parametrize("name", REGION_OPERATORS)
def test_a_box_of_no_image_gives_zeros(name):
    rois = nd.array([[image, 1, 1, 3, 3] for image in [-1, *WILD]])
    output, gradient = with_gradient(REGION_OPERATORS[name], uniform(2, 4, 5, 6), rois)
    assert not output.any()
    assert not gradient.any()


def test_a_vast_box_counts_every_sample_on_the_image():
    rois = nd.array([[0, -1000.25, -500.25, 999.75, 499.75]])
    mean = nd.contrib.ROIAlign(nd.ones((1, 1, 3, 4)), rois, pooled_size=(1, 1), spatial_scale=1)
    assert_allclose(mean.asscalar(), 4 * 5 / (2000 * 1000), rtol=1e-5)


@pytest.mark.parametrize("batch", [1, 5])
def test_the_gradient_is_the_transpose_however_threads_share_it(batch):
    data = uniform(batch, 70, 9, 8)
    rois = nd.concat(nd.arange(40).reshape(40, 1) % batch, uniform(40, 2) * 4, uniform(40, 2) + 6)
    output, gradient = with_gradient(REGION_OPERATORS["align"], data, rois)
    assert_allclose((gradient * data.asnumpy()).sum((0, 2, 3)), output.sum((0, 2, 3)), rtol=1e-4)


def test_wild_points_read_zeros():
    points = np.array(list(itertools.product(WILD, repeat=2))).T
    grid = nd.array(points.reshape(1, 2, 8, 8))
    output, gradient = with_gradient(nd.BilinearSampler, uniform(1, 3, 8, 8), grid)
    assert not output.any()
    assert not gradient.any()

    def convolve(data):
        settings = {"kernel": (1, 1), "num_filter": 1, "no_bias": True}
        moves, weight = grid * 100, nd.ones((1, 3, 1, 1))
        return nd.contrib.DeformableConvolution(
            data, moves, weight, **settings
        ) + nd.contrib.ModulatedDeformableConvolution(
            data, moves, nd.ones((1, 1, 8, 8)), weight, **settings
        )

    output, gradient = with_gradient(convolve, uniform(1, 3, 8, 8))
    assert not output.any()
    assert not gradient.any()


def test_multi_proposal_writes_every_row_when_few_boxes_survive():
    regions, scores = nd.contrib.MultiProposal(
        uniform(2, 2, 1, 2),
        nd.zeros((2, 4, 1, 2)),
        nd.array([[16, 32, 1]] * 2),
        scales=(1,),
        ratios=(1,),
        rpn_post_nms_top_n=7,
        output_score=True,
    )
    regions, scores = regions.asnumpy().reshape(2, 7, 5), scores.asnumpy().reshape(2, 7)
    for image in range(2):
        assert sorted(regions[image, :2].tolist()) == [
            [image, 0, 0, 15, 15],
            [image, 16, 0, 31, 15],
        ]
        assert_array_equal(regions[image, 2:], regions[image, :-2])
        assert_array_equal(scores[image], np.resize(scores[image, :2], 7))
        assert scores[image, 0] > scores[image, 1] > 0


def test_wild_predictions_give_proposals_of_the_right_images():
    wild = nd.array(np.resize(WILD, (2, 48, 3, 3)))
    regions = nd.contrib.MultiProposal(wild[:, :24], wild, nd.array([[48, 48, 1], WILD[:3]]))
    assert_array_equal(regions.asnumpy()[:, 0], np.repeat([0, 1], 300))


def test_matching_stops_at_topk():
    rows, columns = nd.contrib.bipartite_matching(nd.diag(nd.array([1, 3, 2])), threshold=0, topk=2)
    assert rows.asnumpy().tolist() == columns.asnumpy().tolist() == [-1, 1, 2]


def test_encoding_a_match_that_is_no_box_is_an_error():
    box, one = nd.array([[[0, 0, 1, 1]]]), nd.ones((1, 1))
    with pytest.raises(mx.MXNetError):
        nd.contrib.box_encode(one, one * 5, box, box, nd.zeros(4), nd.ones(4))[0].asnumpy()


@pytest.mark.parametrize(("background", "found"), [(0, [1, 0.25]), (1, [0, 0.5]), (-1, [0, 0.5])])
def test_detections_leave_the_background_class_out(background, found):
    scores, anchor = nd.array([[[0.5], [0.125], [0.25]]]), nd.array([[[0, 0, 1, 1]]])
    rows = nd.contrib.MultiBoxDetection(scores, nd.zeros((1, 4)), anchor, background_id=background)
    assert rows.asnumpy()[0, 0, :2].tolist() == found


def test_mining_takes_the_least_number_of_negatives_from_the_worst_predicted():
    anchors = nd.array([[[k, 0, k + 1, 1] for k in range(5)]])
    label, predicted = nd.array([[[1, 0, 0, 1, 1]]]), nd.array([[[0] * 5, [9, 1, 4, 2, 3]]])
    classes = nd.contrib.MultiBoxTarget(
        anchors, label, predicted, negative_mining_ratio=1, minimum_negative_samples=3
    )[2]
    assert classes.asnumpy().tolist() == [[2, -1, 0, 0, 0]]


def test_statistics_are_not_shared_between_devices():
    inputs = [uniform(3, 2), nd.ones(2), nd.zeros(2), nd.zeros(2), nd.ones(2)]
    predicted = nd.contrib.SyncBatchNorm(*inputs, ndev=2, key="layer", eps=0)
    assert_allclose(predicted.asnumpy(), inputs[0].asnumpy(), rtol=1e-6)
    with mx.autograd.train_mode(), pytest.raises(mx.MXNetError, match="ndev is 2"):
        nd.contrib.SyncBatchNorm(*inputs, ndev=2, key="layer")


def test_batch_norm_with_relu_as_a_layer():
    fused, plain, data = mx.gluon.nn.BatchNormReLU(), mx.gluon.nn.BatchNorm(), uniform(4, 3, 2)
    fused.initialize()
    plain.initialize()
    fused.hybridize()
    with mx.autograd.record():
        actual, expected = fused(data), plain(data).relu()
    assert_allclose(actual.asnumpy(), expected.asnumpy(), atol=1e-6)
    assert_allclose(fused.running_var.data().asnumpy(), plain.running_var.data().asnumpy())


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("kind", ["DeformableConvolution", "ModulatedDeformableConvolution"])
def test_a_deformable_layer_starts_as_a_convolution_and_learns_to_move(kind, hybrid):
    layer = getattr(mx.gluon.contrib.cnn, kind)(4, 3, padding=1, groups=2, num_deformable_group=2)
    layer.initialize()
    layer.hybridize(hybrid)
    data = uniform(2, 6, 5, 4)
    output, _ = with_gradient(layer, data)
    weight, bias = layer.deformable_conv_weight.data(), layer.deformable_conv_bias.data()
    plain = nd.Convolution(data, weight, bias, kernel=(3, 3), pad=(1, 1), num_filter=4, num_group=2)
    assert_allclose(output, plain.asnumpy(), atol=1e-6)
    assert layer.offset_bias.grad().asnumpy().all()
    assert repr(layer).startswith(f"{kind}(3 -> 4, kernel_size=(3, 3)")
