"""Times calls of single operators for operators.py. libmxnet and MXNet 1.9.1 both run this file.

A request has a `call` from operator_calls.py, `backward`, `seconds` and `clock`. The answer has
`times`, or `error`, or neither if backward was asked of a call that has no gradient.
"""

import json
import os
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import mxnet as mx
import numpy as np
from worker import Sampler, Work, answer_requests

Fields = dict[str, Any]


def draw(generator: np.random.RandomState, shape: list[int], bounds: Any) -> np.ndarray:
    if isinstance(bounds, dict):
        return generator.randint(bounds["whole"][0], bounds["whole"][1] + 1, shape)
    return generator.uniform(*bounds, shape)


@lru_cache(maxsize=16)
def values_of(description: str, seed: int) -> np.ndarray:
    array, generator = json.loads(description), np.random.RandomState(seed)
    shape, fill = array["shape"], array.get("fill")
    if fill == "jpeg":
        return np.fromfile(os.environ["BENCH_PHOTO"], "uint8")
    if "columns" in array:
        values = np.stack([draw(generator, shape[:-1], each) for each in array["columns"]], -1)
    else:
        values = draw(generator, shape, array["range"])
    if "box" in array:
        first = array["box"]
        values[..., first + 2 : first + 4] += values[..., first : first + 2]
    if fill in ("definite", "lower"):
        values = values @ values.swapaxes(-1, -2) / (4 * shape[-1]) + np.eye(shape[-1])
        values = np.linalg.cholesky(values) if fill == "lower" else values
    elif fill == "distinct":
        values = generator.permutation(shape[0])
    elif fill == "shares":
        values = np.exp(generator.normal(0, 2, shape))
        values /= values.sum(1, keepdims=True)
    return values.astype(array.get("dtype", "float32"))


def find_operator(name: str) -> Callable[..., Any]:
    for space in (mx.nd._internal, mx.nd.op):
        if hasattr(space, name):
            return getattr(space, name)
    _, space, member = name.split("_", 2)
    return getattr(getattr(mx.nd, space), member)


def as_list(results: Any) -> list[mx.nd.NDArray]:
    return list(results) if isinstance(results, list | tuple) else [results]


def forward_work(call: Fields, inputs: list[mx.nd.NDArray]) -> Work:
    params = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in call["params"].items()
    }
    if "filename" in params:
        params["filename"] = os.environ["BENCH_PHOTO"]
    if call["out"] and inputs:
        params["out"] = [inputs[position] for position in call["out"]]
    elif call["out"]:
        params["out"] = mx.nd.zeros(tuple(call["out"]))
    function = find_operator(call["op"])
    return lambda: function(*inputs, **params)


def backward_work(call: Fields, inputs: list[mx.nd.NDArray]) -> Work | None:
    """Forward in training mode and backward from the first output; None if no gradient arrives."""
    variables = [
        array for array, each in zip(inputs, call["inputs"], strict=True) if not each["constant"]
    ]
    if call["out"] or not variables:
        return None
    for variable in variables:
        variable.attach_grad()
    forward = forward_work(call, inputs)
    outputs = as_list(forward())
    if not outputs or outputs[0] is None:
        return None
    head = mx.nd.ones_like(outputs[0])

    def both() -> None:
        with mx.autograd.record():
            output = as_list(forward())[0]
        output.backward(head)

    both()
    return both if any(variable.grad.asnumpy().any() for variable in variables) else None


def make_work(call: Fields, backward: bool) -> Work | None:
    inputs = []
    for position, array in enumerate(call["inputs"]):
        description = {key: array[key] for key in array if key not in ("port", "constant")}
        values = values_of(json.dumps(description), position)
        inputs.append(mx.nd.array(values, dtype=values.dtype))
    return (backward_work if backward else forward_work)(call, inputs)


class Timer:
    """Keeps the latest call ready, since its turns follow one another."""

    def __init__(self) -> None:
        self.key: tuple[Fields, bool] | None = None
        self.sampler: Sampler | None = None

    def answer(self, request: Fields) -> Fields:
        key = request["call"], request["backward"]
        try:
            if key != self.key:
                self.sampler, self.key = None, key
                if work := make_work(*key):
                    self.sampler = Sampler(work, mx.nd.waitall, getattr(time, request["clock"]))
            return {"times": self.sampler.sample_for(request["seconds"])} if self.sampler else {}
        except (mx.MXNetError, AttributeError, ValueError, TypeError) as error:
            lines = str(error).strip().splitlines()
            return {"error": next((line for line in lines if "MXNetError" in line), lines[-1])}


if __name__ == "__main__":
    mx.random.seed(0)
    # 1.9.1 prints a warning at each call of a deprecated operator. Errors go into the answers.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    answer_requests(mx.__version__, Timer().answer)
