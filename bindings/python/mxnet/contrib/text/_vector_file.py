"""Reading text files in which each line has a token and then its vector."""

import warnings
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...gluon._common import require


def _fields(path: Path, delimiter: str, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the fields of each line that is not blank."""
    with path.open(encoding=encoding) as file:
        for number, line in enumerate(file, 1):
            if content := (line.removeprefix("\ufeff") if number == 1 else line).rstrip():
                yield number, content.split(delimiter)


def read_vectors(path: Path, delimiter: str, encoding: str) -> tuple[list[str], np.ndarray]:
    """Return the distinct tokens, and a float32 matrix with a row for each.

    A repeated token is skipped with a warning, and so is a line with a single number, which is how
    the header of fastText and word2vec looks.
    """
    if not path.is_file():
        raise ValueError(f"the embedding file {path} does not exist or is not a file")
    line_of: dict[str, int] = {}
    values = array("f")
    width = 0
    for number, (token, *numbers) in _fields(path, delimiter, encoding):
        place = f"{path}, line {number}"
        require(numbers, f"{place}: no {delimiter!r} and no vector follow the token")
        if token in line_of:
            warnings.warn(f"{place}: skipped, as line {line_of[token]} has {token!r}", stacklevel=2)
        elif len(numbers) == 1:
            warnings.warn(f"{place}: skipped as a header, for it has one number", stacklevel=2)
        else:
            width = width or len(numbers)
            require(len(numbers) == width, f"{place}: {len(numbers)} numbers, not {width}")
            try:
                values.extend(map(float, numbers))
            except ValueError as error:
                raise ValueError(f"{place}: {error}") from None
            line_of[token] = number
    if not line_of:
        raise ValueError(f"the embedding file {path} has no vectors")
    return list(line_of), np.frombuffer(values, np.float32).reshape(-1, width)
