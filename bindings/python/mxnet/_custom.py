"""Running the operators that users register, for arrays, for symbols and for the library."""

from __future__ import annotations

import json
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from _mxnet import _capi

from . import _dtypes, autograd
from . import ndarray as nd
from ._numpy_mode import for_mode
from .base import MXNetError, _as_list
from .context import Context, current_context
from .name import NameManager
from .ndarray import NDArray
from .symbol import Symbol
from .symbol._compose import flat_attributes

if TYPE_CHECKING:
    from .operator import CustomOpProp

registered: dict[str, type[CustomOpProp]] = {}


def _is_registered(name: str | None) -> bool:
    if name not in registered:
        from . import numpy_op_fallback  # noqa: F401, for it registers MXNet's own
    return name in registered


class Described:
    """A registered operator with the keyword arguments of one use, which it gets as text."""

    def __init__(self, attributes: Mapping[str, str]) -> None:
        options: dict[str, Any] = dict(attributes)
        self.name = options.pop("op_type", None)
        if not _is_registered(self.name):
            raise MXNetError(f"the Custom operator {self.name!r} is not registered")
        with self.blame("__init__"):
            self.prop = registered[self.name](**options)
            self.arguments, self.outputs = self.prop.list_arguments(), self.prop.list_outputs()
            self.states = self.prop.list_auxiliary_states()

    @contextmanager
    def blame(self, method: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise MXNetError(f"{method} of the Custom operator {self.name}: {cause}") from error

    def infer(self, method: str, known: Sequence[Any]) -> list[Any]:
        """An item for each argument, auxiliary state and output, from those of the arguments."""
        with self.blame(method):
            arguments, outputs, *rest = getattr(self.prop, method)(known[: len(self.arguments)])
            lists = (arguments, rest[0] if rest else [], outputs)
            for items, names in zip(
                lists, (self.arguments, self.states, self.outputs), strict=True
            ):
                if len(items) != len(names):
                    raise ValueError(f"it gave {len(items)} items for {names}")
        return [item for items in lists for item in items]

    def run(
        self,
        inputs: Sequence[NDArray],
        ctx: Context,
        training: bool,
        recording: bool,
        node: int = 0,
    ) -> list[NDArray]:
        """`node` numbers a graph's node, whose operator serves again once its gradient is done."""
        count = len(self.arguments)
        data, states = [each.detach() for each in inputs[:count]], list(inputs[count:])
        shapes, dtypes = [list(each.shape) for each in data], [each.dtype for each in data]
        stypes = self.infer("infer_storage_type", [each.stype for each in data])
        kinds = zip(
            self.infer("infer_shape", shapes), self.infer("infer_type", dtypes), stypes, strict=True
        )
        outputs = [
            nd.zeros(tuple(shape), ctx, *rest) for shape, *rest in list(kinds)[len(inputs) :]
        ]
        data = _stored_as(data, stypes[:count])
        idle = _idle_operators(node, repr((ctx, shapes, dtypes))) if node else []
        with self.blame("create_operator"):
            op = idle.pop() if idle else self.prop.create_operator(ctx, shapes, dtypes)
        with self.blame("forward"), _profiled(self.name), autograd.pause(train_mode=training):
            requests = ["write"] * len(outputs)
            op.forward(
                is_train=training,
                req=requests,
                in_data=for_mode(data),
                out_data=for_mode(outputs),
                aux=for_mode(states),
            )

        def backward(*heads: NDArray) -> list[NDArray]:
            given = [heads, data, outputs, data, states]
            with self.blame("infer_storage_type_backward"):
                of_heads, of_data, of_outputs, of_gradients, _ = (
                    self.prop.infer_storage_type_backward(
                        *([each.stype for each in arrays] for arrays in given)
                    )
                )
                gradients = [
                    nd.zeros(each.shape, ctx, each.dtype, stype)
                    for each, stype in zip(data, of_gradients, strict=True)
                ]
            with (
                self.blame("backward"),
                _profiled(f"_backward_{self.name}"),
                autograd.pause(train_mode=training),
            ):
                op.backward(
                    req=["write"] * count,
                    out_grad=for_mode(_stored_as(heads, of_heads)),
                    in_data=for_mode(_stored_as(data, of_data)),
                    out_data=for_mode(_stored_as(outputs, of_outputs)),
                    in_grad=for_mode(gradients),
                    aux=for_mode(states),
                )
            return gradients

        weakref.finalize(backward, idle.append, op)
        return _capi.function_record(inputs[:count], outputs, backward) if recording else outputs


@contextmanager
def _profiled(name: str) -> Iterator[None]:
    entered = _capi.profiler_enter_custom(name)
    try:
        yield
    finally:
        if entered:
            _capi.profiler_leave_custom()


def _stored_as(arrays: Sequence[NDArray], stypes: Sequence[str]) -> list[NDArray]:
    """The arrays in the storage types that an operator asks for, where it names any."""
    wanted = [*stypes, *["undefined"] * len(arrays)]
    return [
        each if stype in (each.stype, "undefined") else each.tostype(stype)
        for each, stype in zip(arrays, wanted, strict=False)
    ]


@lru_cache(maxsize=1024)
def _idle_operators(node: int, signature: str) -> list[Any]:
    return []


def _split(kwargs: dict[str, Any], kind: type) -> tuple[dict[str, Any], dict[str, str]]:
    inputs = {key: value for key, value in kwargs.items() if isinstance(value, kind)}
    return inputs, {key: str(value) for key, value in kwargs.items() if key not in inputs}


def _find(
    attributes: Mapping[str, str], listed: Sequence[Any], named: Mapping[str, Any]
) -> tuple[Described | Symbol, list[Any]]:
    """The operator, and its inputs in order, with None for each that is not given.

    One that was registered from C is given as a node on variables.
    """
    op: Described | Symbol
    if _is_registered(op_type := attributes.get("op_type")):
        op = Described(attributes)
        names = [*op.arguments, *op.states]
    else:
        op = Symbol(
            _capi.symbol_apply_made("Custom", "", flat_attributes(None, attributes), [], [])
        )
        names = op.list_inputs()
    if len(listed) > len(names) or named.keys() - names[len(listed) :]:
        raise MXNetError(f"the Custom operator {op_type} takes the inputs {names}")
    return op, [*listed, *map(named.get, names[len(listed) :])]


settings = {"float32_inputs": False}  # amp.init sets it


def _widened(array: NDArray) -> Any:
    narrow = _dtypes.name_of(array.dtype) in ("float16", "bfloat16")
    return nd.amp_cast(array, dtype="float32") if narrow else array


def on_arrays(*data: NDArray, out: Any = None, name: str | None = None, **kwargs: Any) -> Any:
    """`mx.nd.Custom`."""
    named, attributes = _split(kwargs, NDArray)
    op, inputs = _find(attributes, data, named)
    if not all(isinstance(each, NDArray) for each in inputs):
        names = op.list_inputs() if isinstance(op, Symbol) else [*op.arguments, *op.states]
        raise MXNetError(f"{attributes['op_type']} needs an NDArray for each of {names}")
    if isinstance(op, Symbol):
        return nd.CachedOp(op)(*inputs, out=out)
    if settings["float32_inputs"]:
        count = len(op.arguments)
        inputs = [*map(_widened, inputs[:count]), *inputs[count:]]
    ctx = inputs[0].context if inputs else current_context()
    outputs = op.run(inputs, ctx, autograd.is_training(), autograd.is_recording())
    if out is None:
        return outputs[0] if len(outputs) == 1 else outputs
    for output, target in zip(outputs, _as_list(out), strict=True):
        output.copyto(target)
    return out


def on_symbols(*data: Symbol, name: str | None = None, attr: Any = None, **kwargs: Any) -> Symbol:
    """`mx.sym.Custom`. An input that is not given becomes a variable."""
    named, attributes = _split(kwargs, Symbol)
    _, inputs = _find(attributes, data, named)
    handles = [None if each is None else each._handle for each in inputs]
    name, pairs = NameManager.current.get(name, "custom"), flat_attributes(attr, attributes)
    return Symbol(_capi.symbol_apply_made("Custom", name, pairs, handles, []))


def _inferred_shapes(op: Described, known: list[Any], np_shape: bool) -> list[Any]:
    """Operators expect their first input to be known, and MXNet's marks for what else is not."""
    if known and (known[0] is None or -1 in known[0]):
        return [None] * (len(known) + len(op.outputs))
    given = [[size if np_shape else max(size, 0) for size in shape or ()] for shape in known]
    found = [[int(size) for size in shape] for shape in op.infer("infer_shape", given)]
    return found if np_shape else [[size or -1 for size in shape] or None for shape in found]


def _inferred_dtypes(op: Described, known: list[int]) -> list[int]:
    if known and known[0] < 0:
        return [-1] * (len(known) + len(op.outputs))
    given = [None if code < 0 else _dtypes.BY_CODE[code] for code in known]
    return [-1 if each is None else _dtypes.code_of(each) for each in op.infer("infer_type", given)]


def serve(message: NDArray, *inputs: NDArray) -> list[NDArray]:
    request = json.loads(message.asnumpy().tobytes())
    given = request["attributes"].items()
    op = Described({key: text for key, text in given if not key[:2] == key[-2:] == "__"})
    if request["ask"] == "run":
        kind, index = request["device"]
        ctx = Context(Context.devtype2str.get(kind, "cpu"), index)
        return op.run(inputs, ctx, request["training"], request["recording"], request["node"])
    if request["ask"] == "names":
        reply: Any = [op.arguments, op.states, op.outputs]
    elif request["ask"] == "shapes":
        reply = _inferred_shapes(op, request["known"], request["np_shape"])
    else:
        reply = _inferred_dtypes(op, request["known"])
    return [nd.array(np.frombuffer(json.dumps(reply).encode(), np.uint8), Context("cpu"), np.uint8)]
