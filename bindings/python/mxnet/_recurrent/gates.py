"""One step of each kind of cell, on arrays or on symbols.

`i2h` and `h2h` are the input's and the state's share of all gates, which lie side by side along
`axis`. `name` starts the names of the symbols. A step gives the output and the next states.
"""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, TypeAlias

Tensor: TypeAlias = Any
Step: TypeAlias = tuple[Tensor, list[Tensor]]
Activate: TypeAlias = Callable[..., Tensor]  # takes a tensor and `name=`

# What follows "i2h" or "h2h" in the name of one gate's weight, by the RNN operator's mode.
GATE_NAMES = {
    "rnn_relu": ("",),
    "rnn_tanh": ("",),
    "lstm": ("_i", "_f", "_c", "_o"),
    "gru": ("_r", "_z", "_o"),
}


def elman_step(F: ModuleType, i2h: Tensor, h2h: Tensor, name: str, activate: Activate) -> Step:
    state = activate(F.elemwise_add(i2h, h2h, name=f"{name}sum"), name=f"{name}out")
    return state, [state]


def lstm_step(
    F: ModuleType,
    i2h: Tensor,
    h2h: Tensor,
    cell: Tensor,
    name: str,
    activate: Activate,
    gate: Activate | None = None,
    axis: int = 1,
    output_name: str = "out",
) -> Step:
    """`gate` takes the place of the sigmoid."""
    gate = gate or F.sigmoid
    total = F.elemwise_add(i2h, h2h, name=f"{name}sum")
    admit, keep, fresh, show = F.split(total, num_outputs=4, axis=axis, name=f"{name}slice")
    kept = F.elemwise_mul(gate(keep, name=f"{name}f"), cell, name=f"{name}kept")
    admit, fresh = gate(admit, name=f"{name}i"), activate(fresh, name=f"{name}c")
    admitted = F.elemwise_mul(admit, fresh, name=f"{name}admitted")
    cell = F.elemwise_add(kept, admitted, name=f"{name}state")
    show, squashed = gate(show, name=f"{name}o"), activate(cell, name=f"{name}squashed")
    state = F.elemwise_mul(show, squashed, name=name + output_name)
    return state, [state, cell]


def gru_step(
    F: ModuleType,
    i2h: Tensor,
    h2h: Tensor,
    state: Tensor,
    name: str,
    activate: Activate,
    axis: int = 1,
) -> Step:
    given = F.split(i2h, num_outputs=3, axis=axis, name=f"{name}i2h_slice")
    echo = F.split(h2h, num_outputs=3, axis=axis, name=f"{name}h2h_slice")
    reset = F.sigmoid(given[0] + echo[0], name=f"{name}r_act")
    keep = F.sigmoid(given[1] + echo[1], name=f"{name}z_act")
    fresh = activate(given[2] + reset * echo[2], name=f"{name}h_act")
    state = F.elemwise_add(fresh, keep * (state - fresh), name=f"{name}out")
    return state, [state]


def zone_out(
    F: ModuleType,
    step: Step,
    last_output: Tensor,
    last_states: Sequence[Tensor],
    output_rate: float,
    state_rate: float,
) -> Step:
    """In training, put last values back at random. `last_output` is None at the first step."""

    def mix(new: Tensor, old: Tensor, rate: float) -> Tensor:
        if not rate:
            return new
        renewed = F.Dropout(F.ones_like(new), p=rate)
        return F.where(renewed, new, F.zeros_like(new) if old is None else old)

    output, states = step
    mixed = [mix(new, old, state_rate) for new, old in zip(states, last_states, strict=True)]
    return mix(output, last_output, output_rate), mixed


def same_padding(kernel: Sequence[int], dilate: Sequence[int]) -> tuple[int, ...]:
    """The padding with which a state's convolution keeps its size."""
    if any(size % 2 == 0 for size in kernel):
        raise AssertionError(f"h2h_kernel must have odd sizes, not {kernel}")
    return tuple(gap * (size // 2) for size, gap in zip(kernel, dilate, strict=True))
