"""Checks of a symbol's outputs and gradients against expected values or finite differences."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import ndarray as nd
from ..context import Context, current_context
from ..ndarray import NDArray
from ..symbol import Symbol
from .comparison import assert_almost_equal, to_numpy
from .tolerances import Tolerance, default_numeric_eps

# Arrays in a symbol's own order, or by name.
Values: TypeAlias = Sequence[Any] | Mapping[str, Any]


def _by_name(values: Any, names: Sequence[str]) -> dict[str, Any]:
    return dict(values) if isinstance(values, Mapping) else dict(zip(names, values, strict=False))


def _to_ndarray(value: Any, ctx: Context, dtype: Any) -> NDArray:
    """An NDArray is used as it is. Other values get `dtype`, or keep theirs if it is "asnumpy"."""
    if isinstance(value, NDArray):
        return value
    value = np.asarray(value)
    keep = isinstance(dtype, str) and dtype == "asnumpy"
    return nd.array(value, ctx=ctx, dtype=value.dtype if keep else dtype)


def _named_arrays(
    values: Values | None, names: Sequence[str], ctx: Context, dtype: Any
) -> dict[str, NDArray]:
    named = {} if values is None else _by_name(values, names)
    if set(named) != set(names):
        raise ValueError(f"the symbol needs values for {names}, but got them for {list(named)}")
    return {name: _to_ndarray(named[name], ctx, dtype) for name in names}


def _bind(
    sym: Symbol,
    location: Values,
    aux_states: Values | None,
    ctx: Context | None,
    dtype: Any,
    requests: Mapping[str, str],
    grad_stypes: Mapping[str, str] | None = None,
) -> tuple[Any, dict[str, NDArray]]:
    """Return an executor, and a gradient array for each argument in `requests`.

    The gradients start as noise, which shows up an operator that adds where it should write.
    """
    ctx = ctx or current_context()
    args = _named_arrays(location, sym.list_arguments(), ctx, dtype)
    aux = _named_arrays(aux_states, sym.list_auxiliary_states(), ctx, dtype)
    if unknown := set(requests) - set(args):
        raise ValueError(f"gradients are asked of {sorted(unknown)}, which are not arguments")
    if invalid := set(requests.values()) - {"write", "add", "null"}:
        raise ValueError(f"a gradient request is write, add or null, not {sorted(invalid)}")
    grads = {
        name: nd.array(np.random.normal(0, 0.01, args[name].shape), ctx, args[name].dtype)
        for name in requests
    }
    for name in grads.keys() & (grad_stypes or {}).keys():
        grads[name] = grads[name].tostype((grad_stypes or {})[name] or "default")
    grad_req = dict.fromkeys(args, "null") | dict(requests)
    return sym.bind(ctx, args, args_grad=grads or None, grad_req=grad_req, aux_states=aux), grads


def _check_gradients(
    run_backward: Callable[[], None],
    grads: Mapping[str, NDArray],
    requests: Mapping[str, str],
    expected: Mapping[str, Any],
    **tolerances: Any,
) -> None:
    """Assert that the backward pass writes, adds or leaves each expected gradient, as requested."""
    before = {name: grad.asnumpy() for name, grad in grads.items()}
    run_backward()
    for name, wanted in expected.items():
        found = grads[name].asnumpy()
        if requests[name] == "add":
            found = found - before[name]
        elif requests[name] == "null":
            wanted = before[name]
        names = (f"expected gradient of {name}", "backward")
        assert_almost_equal(wanted, found, names=names, **tolerances)


def _head_gradients(values: Iterable[Any], outputs: Sequence[NDArray]) -> list[NDArray]:
    return [
        _to_ndarray(value, output.context, output.dtype)
        for value, output in zip(values, outputs, strict=False)
    ]


def simple_forward(
    sym: Symbol, ctx: Context | None = None, is_train: bool = False, **inputs: Any
) -> Any:
    """Run `sym` on `inputs`, given by name, on the device `ctx`, in training mode if `is_train`.

    Returns the outputs as NumPy arrays: a list, unless there is one.
    """
    executor, _ = _bind(sym, inputs, None, ctx, np.float32, {})
    outputs = [output.asnumpy() for output in executor.forward(is_train=is_train)]
    return outputs[0] if len(outputs) == 1 else outputs


def check_symbolic_forward(
    sym: Symbol,
    location: Values,
    expected: Values,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    aux_states: Values | None = None,
    ctx: Context | None = None,
    equal_nan: bool = False,
    dtype: Any = np.float32,
) -> list[NDArray]:
    """Assert that a symbol gives the expected outputs in prediction mode, and return them.

    Args:
        sym: The symbol.
        location: Its arguments' values, as a list or by name.
        expected: Its outputs' values, likewise.
        rtol: As in `assert_almost_equal`, like `atol` and `equal_nan`.
        aux_states: Its auxiliary states' values, as a list or by name.
        ctx: The device; by default the current one.
        dtype: What NumPy inputs are converted to. With "asnumpy" they keep their dtypes.
    """
    executor, _ = _bind(sym, location, aux_states, ctx, dtype, {})
    executor.forward(is_train=False)
    names = sym.list_outputs()
    wanted = [expected[name] for name in names] if isinstance(expected, Mapping) else expected
    for name, value, output in zip(names, wanted, executor.outputs, strict=False):
        assert_almost_equal(value, output, rtol, atol, (f"expected {name}", "forward"), equal_nan)
    return executor.outputs


def check_symbolic_backward(
    sym: Symbol,
    location: Values,
    out_grads: Any,
    expected: Values,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    aux_states: Values | None = None,
    grad_req: str | Values = "write",
    ctx: Context | None = None,
    grad_stypes: Mapping[str, str] | None = None,
    equal_nan: bool = False,
    dtype: Any = np.float32,
) -> dict[str, NDArray]:
    """Assert that a symbol gives the expected gradients, and return them by name.

    Args:
        out_grads: The outputs' gradients, as a list or by name; None for a loss.
        expected: The gradients of some or all arguments, as a list or by name.
        grad_req: "write", "add" or "null": one for all arguments, a list, or a dict by name.
        grad_stypes: The gradients' storage types by name; dense by default.

    The other arguments are those of `check_symbolic_forward`.
    """
    arguments = sym.list_arguments()
    wanted = _by_name(expected, arguments)
    if isinstance(grad_req, str):
        grad_req = [grad_req] * len(arguments)
    asked = _by_name(grad_req, arguments)
    requests = {name: asked.get(name, "null") for name in wanted}
    executor, grads = _bind(sym, location, aux_states, ctx, dtype, requests, grad_stypes)
    outputs = executor.forward(is_train=True)
    if isinstance(out_grads, Mapping):
        out_grads = [out_grads[name] for name in sym.list_outputs()]
    if isinstance(out_grads, (list, tuple)):
        out_grads = _head_gradients(out_grads, outputs)
    tolerances = {"rtol": rtol, "atol": atol, "equal_nan": equal_nan}
    _check_gradients(lambda: executor.backward(out_grads), grads, requests, wanted, **tolerances)
    return grads


def _central_differences(
    evaluate: Callable[[], np.ndarray], weights: Any, argument: NDArray, eps: float
) -> np.ndarray:
    """Estimate the gradient of `sum(weights * evaluate())` by moving each element of `argument`."""
    point = argument.asnumpy()
    gradient = np.zeros(point.shape)
    if point.dtype.kind != "f":
        return gradient
    for index in np.ndindex(point.shape):
        center = point[index]
        ends, results = [], []
        for offset in (eps / 2, -eps / 2):
            point[index] = float(center) + offset
            argument[:] = point
            ends.append(float(point[index]))
            results.append(evaluate())
        point[index] = center
        # The step that was really taken, after rounding to the argument's dtype.
        if (step := ends[0] - ends[1]) == 0:
            raise ValueError(f"a step of {eps} is lost beside {center} in {point.dtype}")
        gradient[index] = np.sum(weights * (results[0] - results[1])) / step
    argument[:] = point
    return gradient


def _evaluator(
    executor: Any, aux_states: Mapping[str, Any], is_train: bool, count: int
) -> Callable[[], np.ndarray]:
    """Return a function that runs `executor` from `aux_states` and joins `count` outputs."""
    saved = {name: to_numpy(value) for name, value in aux_states.items()}

    def evaluate() -> np.ndarray:
        for name, value in saved.items():
            executor.aux_dict[name][:] = value
        outputs = executor.forward(is_train=is_train)[:count]
        return np.concatenate([output.asnumpy().ravel() for output in outputs], dtype=np.float64)

    return evaluate


def numeric_grad(
    executor: Any,
    location: Mapping[str, Any],
    aux_states: Mapping[str, Any] | None = None,
    eps: float = 1e-4,
    use_forward_train: bool = True,
    dtype: Any = np.float32,
) -> dict[str, np.ndarray]:
    """Estimate the gradients of the sum of an executor's first output by central differences.

    Args:
        executor: A bound symbol.
        location: The values, by name, of the arguments to differentiate by.
        aux_states: Auxiliary states by name, which are restored before each run.
        eps: The distance between the two points.
        use_forward_train: Run in training mode.
        dtype: The dtype of the results, which come back by name.
    """
    arguments = executor.arg_dict
    for name, value in location.items():
        arguments[name][:] = value
    evaluate = _evaluator(executor, aux_states or {}, use_forward_train, count=1)
    return {
        name: _central_differences(evaluate, 1.0, arguments[name], eps).astype(dtype)
        for name in location
    }


def check_numeric_gradient(
    sym: Symbol,
    location: Values,
    aux_states: Values | None = None,
    numeric_eps: float | None = None,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    grad_nodes: Sequence[str] | Mapping[str, str] | None = None,
    use_forward_train: bool = True,
    ctx: Context | None = None,
    grad_stype_dict: Mapping[str, str] | None = None,
    dtype: Any = np.float32,
) -> None:
    """Assert that a symbol's backward pass agrees with finite differences, for random heads.

    Args:
        numeric_eps: The step of the differences; by default one that suits `dtype`.
        grad_nodes: The arguments to check, or their gradient requests by name; by default all.
        use_forward_train: Take the differences in training mode.
        grad_stype_dict: The gradients' storage types by name; dense by default.
        dtype: float16, float32 or float64.

    The other arguments are those of `check_symbolic_forward`.
    """
    if np.dtype(dtype) not in default_numeric_eps():
        raise AssertionError(f"finite differences need a float dtype, not {dtype}")
    eps = numeric_eps or default_numeric_eps()[np.dtype(dtype)]
    nodes = sym.list_arguments() if grad_nodes is None else grad_nodes
    requests = dict(nodes) if isinstance(nodes, Mapping) else dict.fromkeys(nodes, "write")
    executor, grads = _bind(sym, location, aux_states, ctx, dtype, requests, grad_stype_dict)
    evaluate = _evaluator(executor, executor.aux_dict, use_forward_train, len(sym.list_outputs()))

    outputs = executor.forward(is_train=True)
    # Heads kept away from 0 let no output's gradient hide.
    heads = _head_gradients([np.random.uniform(0.1, 1.1, out.shape) for out in outputs], outputs)
    weights = np.concatenate([head.asnumpy().ravel() for head in heads])
    estimates = {
        name: _central_differences(evaluate, weights, executor.arg_dict[name], eps).astype(dtype)
        for name in requests
    }

    def run_backward() -> None:
        executor.forward(is_train=True)
        executor.backward(heads)

    _check_gradients(run_backward, grads, requests, estimates, rtol=rtol, atol=atol)


def check_speed(
    sym: Symbol,
    location: Mapping[str, Any] | None = None,
    ctx: Context | None = None,
    N: int = 20,
    grad_req: Any = None,
    typ: str = "whole",
    **kwargs: Any,
) -> float:
    """Return the mean seconds that a pass through `sym` takes, after one pass to warm up.

    Args:
        location: The arguments' values by name. Without it they are random, and `kwargs` gives
            their shapes as for `simple_bind`.
        ctx: The device; by default the current one.
        N: How many passes to time.
        grad_req: As for `simple_bind`; by default "write".
        typ: "whole" for forward and backward, or "forward" for prediction alone.
    """
    if typ not in ("whole", "forward"):
        raise ValueError(f"typ is 'whole' or 'forward', not {typ!r}")
    given = location or {}
    shapes = {name: value.shape for name, value in given.items()}
    executor = sym.simple_bind(
        ctx or current_context(), grad_req=grad_req or "write", **shapes, **kwargs
    )
    for name, argument in executor.arg_dict.items():
        argument[:] = given[name] if name in given else np.random.standard_normal(argument.shape)

    def run(passes: int) -> float:
        start = time.perf_counter()
        for _ in range(passes):
            outputs = executor.forward(is_train=typ == "whole")
            if typ == "whole":
                executor.backward(outputs)
        nd.waitall()
        return (time.perf_counter() - start) / passes

    run(1)
    return run(N)
