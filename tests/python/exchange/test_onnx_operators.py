"""The spec's examples and cases export to what ONNX Runtime computes alike, or are refused."""

import mxnet as mx
from onnx_checks import session_of
from spec_cases import assert_near, coarsest, each_operator, naming

# Every case of these must export.
USUAL = {
    *("FullyConnected", "Convolution", "Deconvolution", "BatchNorm", "LayerNorm", "InstanceNorm"),
    *("softmax", "log_softmax", "SoftmaxOutput", "SoftmaxActivation", "Activation", "LeakyReLU"),
    *("Crop", "UpSampling", "Pad", "LRN", "RNN", "Embedding", "take", "topk", "pick", "dot"),
    *("batch_dot", "Reshape", "slice", "Concat", "where", "mean", "norm", "_contrib_box_nms"),
    *("_contrib_MultiBoxPrior", "_contrib_MultiBoxDetection", "broadcast_mod", "sign", "log1p"),
    *("_contrib_AdaptiveAvgPooling2D", "BilinearSampler", "ROIPooling"),
}


LISTED = set(mx.onnx.get_operator_support())


def test_the_list_of_supported_operators():
    assert USUAL <= LISTED
    assert LISTED.isdisjoint({"_linalg_gelqf", "_contrib_calibrate_entropy"})
    assert not mx.onnx.get_operator_support(11)


def is_for_prediction(op):
    families = ("optimizer", "sparse", "random", "numpy_random")
    return not op.family.startswith(families) and (op.examples or op.cases)


@each_operator(is_for_prediction)
def test_cases(op, tmp_path):
    for case in op.examples + op.cases:
        if op.name == "UpSampling" and case.usual == "float64":
            continue  # ONNX Runtime has no ConvTranspose in float64
        call = case.call()
        inputs = {f"input{index}": values for index, values in enumerate(call.values)}
        with naming(case, call), mx.np_shape(op.is_numpy):
            graph = mx.sym.Group(call.apply(list(map(mx.sym.var, inputs)), module=mx.sym))
            feed = {name: inputs[name] for name in graph.list_inputs()}
            shapes, dtypes = [x.shape for x in feed.values()], [x.dtype for x in feed.values()]
            try:
                path = mx.onnx.export_model(graph, {}, shapes, dtypes, tmp_path / "case.onnx")
            except mx.MXNetError as error:
                assert op.name not in USUAL and f"node {graph[0].name}" in str(error)
                continue
            # A quantized operator is not listed, though a case that rounds nothing exports.
            assert op.private or op.name in LISTED or op.family.startswith("quantiz")
            expected, is_random = call.run().outputs, call.is_random()
            for actual, wanted in zip(session_of(path).run(None, feed), expected, strict=True):
                assert actual.dtype == wanted.dtype
                assert actual.shape == wanted.shape
                if not is_random:
                    assert_near(
                        actual, wanted, coarsest([*call.dtypes, wanted.dtype.name]), "output"
                    )
