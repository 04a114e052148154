"""Saved optimizer states. They are pickles, so only a few harmless classes are read back."""

import io
import pickle
import sys
from collections import OrderedDict
from typing import Any

import numpy as np

from ..lr_scheduler import LRScheduler
from ..ndarray import NDArray
from .base import Index, Optimizer

_NUMERIC_KINDS = "biuf"


def _numpy_scalar(dtype: np.dtype, data: bytes) -> Any:
    return np.frombuffer(data, dtype)[0]  # refuses dtypes that hold objects


def _numpy_array(values: list[Any], dtype: str) -> np.ndarray:
    if np.dtype(dtype).kind not in _NUMERIC_KINDS:
        raise ValueError(f"an array of {dtype} holds no numbers")
    return np.array(values, dtype)


def _empty_numpy_array(*placeholders: Any) -> np.ndarray:
    return np.empty(0)  # the pickle goes on to give its shape, dtype and contents


def _text_as_bytes(text: str, encoding: str) -> bytes:
    return text.encode("latin1")  # how protocol 2 spells bytes


_ADMITTED_BASES = (NDArray, Optimizer, LRScheduler, np.number, np.bool_)
_ADMITTED: dict[tuple[str, str], Any] = {
    ("collections", "OrderedDict"): OrderedDict,
    ("_codecs", "encode"): _text_as_bytes,
    ("numpy", "dtype"): np.dtype,
    ("numpy", "array"): _numpy_array,
    # Only ever an argument of _reconstruct. The real class could lay objects over raw bytes.
    ("numpy", "ndarray"): None,
}
for _module in ("builtins", "__builtin__"):
    _ADMITTED |= {(_module, kind.__name__): kind for kind in (bytearray, complex, frozenset, set)}
for _module in ("numpy.core.multiarray", "numpy._core.multiarray"):
    _ADMITTED |= {(_module, "scalar"): _numpy_scalar, (_module, "_reconstruct"): _empty_numpy_array}


class _StateUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _ADMITTED:
            return _ADMITTED[module, name]
        # Importing a module, or asking one for a lazy attribute, would run code.
        found: Any = sys.modules.get(module)
        for part in name.split("."):
            found = getattr(found, "__dict__", {}).get(part)
        if isinstance(found, type) and issubclass(found, _ADMITTED_BASES):
            return found
        raise pickle.UnpicklingError(
            f"{module}.{name} is not an array, nor an Optimizer or LRScheduler already imported"
        )


class _StatePickler(pickle.Pickler):
    """NumPy 2 pickles its values by a module that the NumPy 1 under MXNet 1.9.1 lacks."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in _NUMERIC_KINDS:
            return type(value), (value.item(),)
        if type(value) is np.ndarray and value.dtype.kind in _NUMERIC_KINDS and value.size:
            return np.array, (value.tolist(), value.dtype.str)
        return NotImplemented


def dump_states(saved: Any) -> bytes:
    """Pickle states, or states and an optimizer, in a form that MXNet 1.9.1 reads too."""
    stream = io.BytesIO()
    _StatePickler(stream, protocol=4).dump(saved)
    return stream.getvalue()


def load_states(data: bytes) -> tuple[dict[Index, Any], Optimizer | None]:
    """Return the states in `data` by index, and the optimizer if one was saved with them."""
    try:
        saved = _StateUnpickler(io.BytesIO(data)).load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise pickle.UnpicklingError(f"cannot read optimizer states: {error}") from error
    match saved:
        case dict():
            return saved, None
        case (dict() as states, Optimizer() as optimizer):
            return states, optimizer
    raise pickle.UnpicklingError(f"expected optimizer states, found a {type(saved).__name__}")
