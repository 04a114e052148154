"""NumPy's dtypes, and the library's codes and names for them."""

from typing import Any

import numpy as np

# NumPy has no bfloat16, so its elements travel as raw 16-bit words.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

BY_CODE: dict[int, Any] = {
    0: np.float32,
    1: np.float64,
    2: np.float16,
    3: np.uint8,
    4: np.int32,
    5: np.int8,
    6: np.int64,
    7: np.bool_,
    12: BFLOAT16,
}
_CODES = {np.dtype(dtype): code for code, dtype in BY_CODE.items()}


def to_numpy(dtype: Any) -> np.dtype[Any]:
    """The dtype for a name, a type or a dtype; float32 for None."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        return BFLOAT16
    return np.dtype(np.float32 if dtype is None else dtype)


def code_of(dtype: Any) -> int:
    found = to_numpy(dtype)
    if found not in _CODES:
        raise TypeError(f"the dtype {found} is not one of {', '.join(map(name_of, _CODES))}")
    return _CODES[found]


def name_of(dtype: Any) -> str:
    found = to_numpy(dtype)
    return "bfloat16" if found == BFLOAT16 else found.name
