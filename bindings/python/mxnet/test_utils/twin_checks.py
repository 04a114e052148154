"""Checks that two ways of computing the same thing agree."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import autograd
from .. import ndarray as nd
from ..ndarray import NDArray
from ..optimizer import Optimizer
from ..symbol import Symbol
from .comparison import assert_almost_equal, compare_ndarray_tuple, to_numpy
from .tolerances import Tolerance


def check_consistency(
    sym: Symbol | Sequence[Symbol],
    ctx_list: Sequence[Mapping[str, Any]],
    scale: float = 1.0,
    grad_req: Any = "write",
    arg_params: Mapping[str, Any] | None = None,
    aux_params: Mapping[str, Any] | None = None,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    raise_on_err: bool = True,
    ground_truth: Mapping[str, Any] | None = None,
    equal_nan: bool = False,
    use_uniform: bool = False,
    rand_type: Any = np.float64,
) -> dict[str, Any]:
    """Assert that a symbol gives the same outputs and gradients on several devices or dtypes.

    Returns the reference's outputs and gradients by name.

    Args:
        sym: The symbol, or one for each entry of `ctx_list`, all with the same arguments.
        ctx_list: Two or more dicts of `simple_bind` arguments: `ctx`, shapes and `type_dict`.
        scale: The size of the random arguments.
        grad_req: As for `simple_bind`. With "null" only prediction is checked.
        arg_params: Values by name, for arguments that should not be random.
        aux_params: Values by name, for auxiliary states that should not be 0.
        rtol: As in `assert_almost_equal`, like `atol` and `equal_nan`.
        raise_on_err: If False, a difference is only a warning.
        ground_truth: The reference by name; by default the run with the widest output dtype.
        use_uniform: Draw the arguments evenly between -`scale` and `scale`, not normally.
        rand_type: The dtype that random arguments pass through, such as an integer type.
    """
    if len(ctx_list) < 2:
        raise AssertionError(f"a comparison needs two or more settings, not {len(ctx_list)}")
    symbols = [sym] * len(ctx_list) if isinstance(sym, Symbol) else list(sym)
    if len(symbols) != len(ctx_list):
        raise AssertionError(f"{len(symbols)} symbols for {len(ctx_list)} settings")
    if any(each.list_arguments() != symbols[0].list_arguments() for each in symbols):
        raise AssertionError("the symbols do not have the same arguments")
    executors = [
        each.simple_bind(grad_req=grad_req, **setting)
        for each, setting in zip(symbols, ctx_list, strict=True)
    ]

    def draw(shape: tuple[int, ...]) -> np.ndarray:
        unit = np.random.uniform(-1, 1, shape) if use_uniform else np.random.normal(size=shape)
        return np.asarray(scale * unit).astype(rand_type)

    _fill_alike([executor.arg_dict for executor in executors], arg_params or {}, draw)
    _fill_alike([executor.aux_dict for executor in executors], aux_params or {}, np.zeros)
    _fill_alike([_gradients(executor) for executor in executors], {}, np.zeros)

    output_names = symbols[0].list_outputs()
    reference: dict[str, Any] = {}
    for is_train in (False,) if grad_req == "null" else (False, True):
        results = [_run(executor, output_names, is_train) for executor in executors]
        widest = max(results, key=lambda result: np.dtype(result[output_names[0]].dtype).itemsize)
        reference = dict(ground_truth or widest)
        for position, result in enumerate(results):
            for name, value in result.items():
                names = (f"{name} of setting {position}", "reference")
                try:
                    assert_almost_equal(value, reference[name], rtol, atol, names, equal_nan)
                except AssertionError as error:
                    if raise_on_err:
                        raise
                    warnings.warn(str(error), stacklevel=2)
    return reference


def _fill_alike(
    groups: Sequence[Mapping[str, NDArray]],
    given: Mapping[str, Any],
    make: Callable[[tuple[int, ...]], np.ndarray],
) -> None:
    """Give arrays of the same name the same values: ones that all their dtypes hold exactly."""
    for name, first in groups[0].items():
        value = to_numpy(given[name]) if name in given else make(first.shape)
        narrowest = min((np.dtype(group[name].dtype) for group in groups), key=lambda d: d.itemsize)
        for group in groups:
            group[name][:] = np.broadcast_to(value, first.shape).astype(narrowest)


def _gradients(executor: Any) -> dict[str, NDArray]:
    return {name: grad for name, grad in executor.grad_dict.items() if grad is not None}


def _run(executor: Any, output_names: Sequence[str], is_train: bool) -> dict[str, NDArray]:
    """Return the outputs by name; in training also the gradients, with the outputs as heads."""
    outputs = executor.forward(is_train=is_train)
    results = dict(zip(output_names, outputs, strict=True))
    if is_train:
        executor.backward(outputs)
        results |= _gradients(executor)
    return results


def compare_optimizer(
    opt1: Optimizer,
    opt2: Optimizer,
    shape: Any,
    dtype: Any,
    w_stype: str = "default",
    g_stype: str = "default",
    rtol: Tolerance = 1e-4,
    atol: Tolerance = 1e-5,
    compare_states: bool = True,
    ntensors: int = 1,
) -> None:
    """Assert that two optimizers take the same step from the same random weights and gradients.

    Args:
        opt1: The reference, which is given one weight at a time, in dense storage.
        opt2: The optimizer under test.
        shape: The weight's shape; or a list of `ntensors` shapes, for `opt2` to update in one call.
        dtype: The dtype of weights and gradients.
        w_stype: The weights' storage type. `g_stype` is the gradients'; sparse ones lack some rows.
        rtol: As in `assert_almost_equal`, like `atol`.
        compare_states: Compare the optimizers' states too.
    """
    shapes = shape if isinstance(shape, list) else [shape]
    if len(shapes) != ntensors:
        raise AssertionError(f"ntensors is {ntensors}, but there are {len(shapes)} shapes")
    values = [np.random.uniform(size=(2, *each)) for each in shapes]
    for _, grad in values if g_stype != "default" else ():
        grad[np.random.rand(len(grad)) < 0.5] = 0

    def step(
        optimizer: Optimizer, together: bool, stypes: tuple[str, str]
    ) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        indices = list(range(ntensors))
        weights = [nd.array(weight, dtype=dtype).tostype(stypes[0]) for weight, _ in values]
        grads = [nd.array(grad, dtype=dtype).tostype(stypes[1]) for _, grad in values]
        states = [optimizer.create_state_multi_precision(i, weights[i]) for i in indices]
        columns = (indices, weights, grads, states)
        for arguments in [columns] if together else zip(*columns, strict=True):
            optimizer.update_multi_precision(*arguments)
        return tuple(weights), tuple(states)

    weights1, states1 = step(opt1, False, ("default", "default"))
    weights2, states2 = step(opt2, isinstance(shape, list), (w_stype, g_stype))
    if compare_states:
        compare_ndarray_tuple(states1, states2, rtol, atol)
    compare_ndarray_tuple(weights1, weights2, rtol, atol)


def check_gluon_hybridize_consistency(
    net_builder: Callable[[], Any],
    data_l: Sequence[NDArray],
    numpy_func: Callable[..., Any] | None = None,
    test_grad: bool = True,
    rtol: Tolerance = 1e-4,
    atol: Tolerance = 1e-4,
) -> None:
    """Assert that a HybridBlock with one output computes the same before and after `hybridize`.

    Args:
        net_builder: Returns a new block, not yet initialized.
        data_l: The block's inputs.
        numpy_func: If given, computes the expected output from the inputs as NumPy arrays.
        test_grad: Compare the inputs' gradients too.
        rtol: As in `assert_almost_equal`, like `atol`.
    """
    net = net_builder()
    net.initialize()

    def run() -> tuple[np.ndarray, ...]:
        inputs = [data.copy() for data in data_l]
        if not test_grad:
            return (net(*inputs).asnumpy(),)
        for data in inputs:
            data.attach_grad()
        with autograd.record():
            output = net(*inputs)
        output.backward()
        grads: list[Any] = [data.grad for data in inputs]
        return output.asnumpy(), *(grad.asnumpy() for grad in grads)

    imperative = run()
    net.hybridize()
    compare_ndarray_tuple(run(), imperative, rtol, atol)
    if numpy_func is not None:
        expected = numpy_func(*(data.asnumpy() for data in data_l))
        assert_almost_equal(imperative[0], expected, rtol, atol, ("block", "numpy_func"))
