"""The layout of the RNN operator's vector of parameters."""

import math
from dataclasses import dataclass
from itertools import product

from ..ndarray import NDArray
from .gates import GATE_NAMES


@dataclass(frozen=True)
class Packing:
    """Names each gate's weights and biases, as in `l0_i2h_f_weight`."""

    mode: str
    hidden: int
    layers: int
    bidirectional: bool

    def __post_init__(self) -> None:
        if self.mode not in GATE_NAMES:
            raise ValueError(f"mode must be one of {', '.join(GATE_NAMES)}, not {self.mode!r}")

    def shapes(self, input_size: int) -> dict[str, tuple[int, ...]]:
        """The shape of each piece, in the vector's order."""
        sides = "lr" if self.bidirectional else "l"
        weights: dict[str, tuple[int, ...]] = {}
        biases: dict[str, tuple[int, ...]] = {}
        pieces = product(range(self.layers), sides, ("i2h", "h2h"), GATE_NAMES[self.mode])
        for layer, side, source, gate in pieces:
            below = len(sides) * self.hidden if layer else input_size
            stem = f"{side}{layer}_{source}{gate}"
            weights[f"{stem}_weight"] = (self.hidden, below if source == "i2h" else self.hidden)
            biases[f"{stem}_bias"] = (self.hidden,)
        return weights | biases

    def size(self, input_size: int) -> int:
        return sum(map(math.prod, self.shapes(input_size).values()))

    def views(self, vector: NDArray) -> dict[str, NDArray]:
        """The pieces, which share the vector's memory."""
        fixed = self.size(0)
        input_size, rest = divmod(vector.size - fixed, self.size(1) - fixed)
        if rest or input_size < 1 or vector.ndim != 1:
            raise ValueError(f"parameters of shape {vector.shape} fit no input size for {self}")
        pieces, first = {}, 0
        for name, shape in self.shapes(input_size).items():
            pieces[name] = vector[first : first + math.prod(shape)].reshape(shape)
            first += math.prod(shape)
        return pieces
