"""Control flow on arrays, which is Python's own. `mx.sym.contrib` has the same for graphs."""

from collections.abc import Callable
from typing import Any

from _mxnet.ndarray import _functions as ops

from .._nesting import leaves, shaped_like
from ..base import _as_list
from .ndarray import NDArray

__all__ = ["cond", "foreach", "while_loop"]


def _truth(condition: Any) -> bool:
    return bool(condition.asscalar() if isinstance(condition, NDArray) else condition)


def _stacked(steps: list[Any], length: int) -> Any:
    """The steps' outputs, nested as each step's are, with rows of zeros up to `length`."""
    rows = [leaves(each, NDArray, "the outputs") for each in steps]
    if any(len(each) != len(rows[0]) for each in rows):
        raise ValueError("every step must give the same number of outputs")
    stacks = [ops.stack(*column, axis=0) for column in zip(*rows, strict=True)]
    if len(rows) < length:
        missing = length - len(rows)
        zeros = (ops._zeros((missing, *s.shape[1:]), ctx=s.context, dtype=s.dtype) for s in stacks)
        stacks = [ops.concat(*pair, dim=0) for pair in zip(stacks, zeros, strict=True)]
    return shaped_like(steps[0], iter(stacks)) if steps else []


def foreach(body: Callable[[Any, Any], Any], data: Any, init_states: Any) -> tuple[Any, Any]:
    """Calls `outputs, states = body(row, states)` for each row of `data`.

    Each of these may be an array or nested lists of them. Gives the outputs, stacked along a new
    first axis, and the last states.
    """
    arrays, states, steps = leaves(data, NDArray, "data"), init_states, []
    leaves(states, NDArray, "init_states")
    if len({len(array) for array in arrays}) != 1:
        raise ValueError(f"all data must have the same rows, not {[a.shape for a in arrays]}")
    # Splitting, unlike indexing, keeps the backward pass linear in the number of rows.
    split = [_as_list(ops.split(a, len(a), axis=0, squeeze_axis=a.ndim > 1)) for a in arrays]
    for row in zip(*split, strict=True):
        outputs, states = body(shaped_like(data, iter(row)), states)
        steps.append(outputs)
    return _stacked(steps, len(steps)), states


def while_loop(
    cond: Callable[..., Any],
    func: Callable[..., Any],
    loop_vars: Any,
    max_iterations: int | NDArray | None = None,
) -> tuple[Any, Any]:
    """Calls `outputs, loop_vars = func(*loop_vars)` while `cond(*loop_vars)` holds.

    Gives the outputs, stacked and padded with zeros to `max_iterations` rows, and the last
    variables. If no step is taken there are no outputs.
    """
    if max_iterations is None:
        raise ValueError("while_loop needs max_iterations")
    most = int(max_iterations.asscalar() if isinstance(max_iterations, NDArray) else max_iterations)
    variables, steps = leaves(loop_vars, NDArray, "loop_vars"), list[Any]()
    if not variables:
        raise ValueError("loop_vars must hold at least one array")
    while len(steps) < most and _truth(cond(*_as_list(loop_vars))):
        outputs, following = func(*_as_list(loop_vars))
        following = leaves([] if following is None else following, NDArray, "the new loop_vars")
        if len(following) != len(variables):
            raise ValueError(f"func gave {len(following)} loop_vars in place of {len(variables)}")
        steps.append([] if outputs is None else outputs)
        loop_vars = shaped_like(loop_vars, iter(following))
    return _stacked(steps, most), loop_vars


def cond(pred: Any, then_func: Callable[[], Any], else_func: Callable[[], Any]) -> Any:
    """What `then_func()` gives if the one element of `pred` is not zero, or else `else_func()`."""
    return then_func() if _truth(pred) else else_func()
