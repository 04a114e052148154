"""Control flow in graphs. Each function is traced once, and becomes a subgraph of one node."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from _mxnet import _capi
from _mxnet.symbol import _functions as ops

from .._nesting import leaves, shaped_like
from ..attribute import AttrScope
from ..base import _as_list
from ..name import NameManager
from ._compose import flat_attributes
from .functions import Group, var
from .symbol import Symbol

__all__ = ["cond", "foreach", "while_loop"]


class _Body:
    """A subgraph. After `close`, `outside` has what each of its variables stands for."""

    def __init__(self, name: str) -> None:
        self.name = f"{name}{AttrScope._subgraph_names[name]}"
        AttrScope._subgraph_names[name] += 1
        self.placeholders: list[Symbol] = []

    @contextmanager
    def scope(self) -> Iterator[None]:
        with AttrScope(__subgraph_name__=self.name):
            yield

    def stand_in(self, nested: Any, role: str) -> Any:
        """New variables in place of the symbols."""
        first = len(self.placeholders)
        for _ in leaves(nested, Symbol, role):
            self.placeholders.append(var(f"{self.name}-{role}{len(self.placeholders)}"))
        return shaped_like(nested, iter(self.placeholders[first:]))

    def close(self, outputs: list[Symbol]) -> None:
        # MXNet 1.9.1 can run the graph only if each output is made inside, and is given once.
        heads: list[Symbol] = []
        names: set[str] = set()
        for output in outputs:
            (name,) = output.list_outputs()
            inside = (
                output.attr("__subgraph_name__") == self.name and output.get_children() is not None
            )
            with self.scope():
                heads.append(output if inside and name not in names else ops.identity(output))
            names.add(name)
        self.graph, outside = _capi.symbol_cut(Group(heads)._handle, self.name)
        self.outside = list(Symbol(outside))
        self.places = {name: k for k, name in enumerate(Symbol(self.graph).list_inputs())}

    def places_of_placeholders(self) -> list[int]:
        if unused := [each.name for each in self.placeholders if each.name not in self.places]:
            raise AssertionError(f"a loop's body must use all that it is given, but not {unused}")
        return [self.places[each.name] for each in self.placeholders]

    def join(self, inputs: list[Symbol]) -> list[int]:
        """The input of the node that each variable is. The placeholders are the first ones."""
        own = {self.places.get(each.name): k for k, each in enumerate(self.placeholders)}
        joined = []
        for place, symbol in enumerate(self.outside):
            joined.append(own.get(place, len(inputs)))
            inputs += [] if place in own else [symbol]
        return joined


def _node(op: str, bodies: list[_Body], inputs: list[Symbol], **params: Any) -> Iterator[Symbol]:
    attributes = flat_attributes(None, params | {"num_args": len(bodies) + len(inputs)})
    name = NameManager.current.get(None, op)
    graphs, handles = [body.graph for body in bodies], [each._handle for each in inputs]
    return iter(Symbol(_capi.symbol_apply_made(op, name, attributes, handles, graphs)))


def foreach(
    body: Callable[[Any, Any], Any], data: Any, init_states: Any, name: str = "foreach"
) -> tuple[Any, Any]:
    """Calls `outputs, states = body(row, states)` for each row of `data`.

    Each of these may be a symbol or nested lists of them. Gives the outputs, stacked along a new
    first axis, and the last states. `body` may use symbols from outside.
    """
    loop = _Body(name)
    with loop.scope():
        outputs, states = body(loop.stand_in(data, "data"), loop.stand_in(init_states, "state"))
    sliced, carried = leaves(data, Symbol, "data"), leaves(init_states, Symbol, "init_states")
    stacked, following = (
        leaves(outputs, Symbol, "the outputs"),
        leaves(states, Symbol, "the states"),
    )
    if len(following) != len(carried):
        raise ValueError(f"body gave {len(following)} states in place of {len(carried)}")
    loop.close(stacked + following)
    places = loop.places_of_placeholders()
    rest = [place for place in range(len(loop.outside)) if place not in places]
    results = _node(
        "_foreach",
        [loop],
        [*sliced, *carried, *(loop.outside[place] for place in rest)],
        in_data_locs=places[: len(sliced)],
        in_state_locs=places[len(sliced) :],
        remain_locs=rest,
        num_out_data=len(stacked),
        num_outputs=len(stacked) + len(following),
    )
    return shaped_like(outputs, results), shaped_like(states, results)


def while_loop(
    cond: Callable[..., Any],
    func: Callable[..., Any],
    loop_vars: Any,
    max_iterations: int | None = None,
    name: str = "while_loop",
) -> tuple[Any, Any]:
    """Calls `outputs, loop_vars = func(*loop_vars)` while `cond(*loop_vars)` holds.

    Gives the outputs, stacked and padded with zeros to `max_iterations` rows, and the last
    variables.
    """
    if max_iterations is None:
        raise ValueError("while_loop needs max_iterations")
    inputs = leaves(loop_vars, Symbol, "loop_vars")
    if not inputs:
        raise ValueError("loop_vars must hold at least one symbol")
    test, loop = _Body(f"{name}_cond"), _Body(f"{name}_func")
    with test.scope():
        test.close(leaves(cond(*_as_list(test.stand_in(loop_vars, "state"))), Symbol, "cond"))
    with loop.scope():
        outputs, states = func(*_as_list(loop.stand_in(loop_vars, "state")))
    outputs = [] if outputs is None else outputs
    stacked = leaves(outputs, Symbol, "the outputs")
    following = leaves([] if states is None else states, Symbol, "the new loop_vars")
    if len(following) != len(inputs):
        raise ValueError(f"func gave {len(following)} loop_vars in place of {len(inputs)}")
    loop.close(stacked + following)
    results = _node(
        "_while_loop",
        [test, loop],
        inputs,
        cond_input_locs=test.join(inputs),
        func_input_locs=loop.join(inputs),
        func_var_locs=loop.places_of_placeholders(),
        max_iterations=int(max_iterations),
        num_out_data=len(stacked),
        num_outputs=len(stacked) + len(following),
    )
    return shaped_like(outputs, results), shaped_like(loop_vars, results)


def cond(
    pred: Symbol, then_func: Callable[[], Any], else_func: Callable[[], Any], name: str = "cond"
) -> Any:
    """What `then_func()` gives if the one element of `pred` is not zero, or else `else_func()`.

    Only that branch runs. Both must give as many symbols, of the same shapes and dtypes.
    """
    bodies, given = [], []
    for part, function in (("pred", lambda: pred), ("then", then_func), ("else", else_func)):
        bodies.append(_Body(f"{name}_{part}"))
        with bodies[-1].scope():
            given.append(function())
        bodies[-1].close(leaves(given[-1], Symbol, f"the outputs of {part}"))
    counts = [len(Symbol(body.graph)) for body in bodies]
    if counts[0] != 1 or counts[1] != counts[2]:
        raise ValueError(f"pred needs one output and the branches equally many, not {counts}")
    inputs: list[Symbol] = []
    keys = ("cond_input_locs", "then_input_locs", "else_input_locs")
    places = {key: body.join(inputs) for key, body in zip(keys, bodies, strict=True)}
    return shaped_like(given[1], _node("_cond", bodies, inputs, num_outputs=counts[1], **places))
