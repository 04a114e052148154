"""ONNX export takes fused float nodes, and names quantized ones."""

import mxnet as mx
import pytest
from onnx_checks import session_of
from quantization_checks import SHAPE, error_of, model_of, predict, residual, samples


def test_fused_nodes_export(tmp_path):
    graph, *params = model = model_of(residual())
    fused = graph.get_backend_symbol("MKLDNN")
    path = mx.onnx.export_model(fused, params, [SHAPE], "float32", tmp_path / "net.onnx")
    actual = session_of(path).run(None, {"data": samples().asnumpy()})[0]
    assert error_of(actual, predict(model, samples())) < 1e-5


def test_quantized_nodes_are_named(tmp_path):
    model = model_of(residual())
    graph, *params = mx.contrib.quant.quantize_model_mkldnn(*model, calib_mode="none")
    names = r"(?s)data_quantize.*conv_bn_act_0.*conv_bn_add_act_1.*fully_connected_1"
    with pytest.raises(mx.MXNetError, match=names):
        mx.onnx.export_model(graph, params, [SHAPE], "float32", tmp_path / "net.onnx")
    assert not list(tmp_path.iterdir())
