"""Converts trained float32 models to compute in 8 bits."""

# Programs written for MXNet also use the names that start with an underscore.
from ._blocks import quantize_net, quantize_net_v2
from ._calibration import (
    _collect_layer_histogram,
    _collect_layer_output_min_max,
    _collect_layer_statistics,
    _get_optimal_threshold,
    _get_optimal_thresholds,
    _LayerHistogramCollector,
    _LayerOutputMinMaxCollector,
    _smooth_distribution,
    combine_histogram,
)
from ._graphs import (
    _calibrate_quantized_sym,
    _quantize_params,
    _quantize_symbol,
    calib_graph,
    quantize_graph,
    quantize_model,
    quantize_model_mkldnn,
)
