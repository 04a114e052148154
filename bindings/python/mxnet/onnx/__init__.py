"""Exchanges models with other tools as ONNX files. The functions need the `onnx` package."""

from .files import (
    export_model,
    get_model_metadata,
    get_operator_support,
    import_model,
    import_to_gluon,
)
