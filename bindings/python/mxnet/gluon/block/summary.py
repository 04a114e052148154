"""The table that `Block.summary` prints."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from ..parameter import Parameter
from .nesting import tensors_in

if TYPE_CHECKING:
    from .base import Block

_ROW = "{:>20}  {:>42} {:>15}"
_WIDTH = 80


def _shapes(value: Any) -> str:
    return ", ".join(str(array.shape) for array in tensors_in(value))


def _size(params: Any) -> int:
    return sum(param._copies()[0].size for param in params)


def summarize(network: "Block", inputs: tuple[Any, ...]) -> str:
    """Run `network` on `inputs` and describe each call of a layer, in the order they finish."""
    rows = [_ROW.format("Input", _shapes(inputs), 0)]
    used: list[Parameter] = []

    def record(block: "Block", _: Any, output: Any) -> None:
        # A parameter that the block declares but never uses may still have no value.
        params = [param for param in block.params.values() if not param._deferred_init]
        label = f"{type(block).__name__}-{len(rows)}"
        rows.append(_ROW.format(label, _shapes(output), _size(params)))
        used.extend(params)

    blocks: list[Block] = []
    network.apply(blocks.append)
    with ExitStack() as hooks:
        for block in dict.fromkeys(blocks):
            if block._active:
                raise AssertionError(f"'{block.name}' is hybridized: call summary before hybridize")
            if not block._is_container:
                hooks.enter_context(block.register_forward_hook(record))
        network(*inputs)

    total, unique = _size(used), _size(set(used))
    trainable = _size(param for param in used if param.grad_req != "null")
    lines = [
        "-" * _WIDTH,
        _ROW.format("Layer (type)", "Output Shape", "Param #"),
        "=" * _WIDTH,
        *rows,
        "=" * _WIDTH,
        "Parameters in forward computation graph, duplicate included",
        f"   Total params: {total}",
        f"   Trainable params: {trainable}",
        f"   Non-trainable params: {total - trainable}",
        f"Shared params in forward computation graph: {total - unique}",
        f"Unique parameters in model: {unique}",
        "-" * _WIDTH,
    ]
    return "\n".join(lines)
