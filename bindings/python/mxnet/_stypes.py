"""The storage types, and MXNet's codes for them."""

CODES = {"default": 0, "row_sparse": 1, "csr": 2}


def code_of(stype: str | None) -> int:
    """None is dense."""
    if (stype or "default") not in CODES:
        raise ValueError(f"{stype!r} is not a storage type; use one of {', '.join(CODES)}")
    return CODES[stype or "default"]
