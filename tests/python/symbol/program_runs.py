"""Runs random programs imperatively and as graphs, with each pass on and off.

`python program_runs.py FIRST COUNT` compares that many seeds.
"""

import os
import sys
from collections import Counter
from unittest import mock

import mxnet as mx
import numpy as np
from random_programs import Program

PASSES = ["repeats", "strides", "layout", "constants", "pruning"]
PASSES += ["epilogues", "separable", "chains", "inplace", "sharing"]
TOLERANCES = {"float32": 5e-4, "float64": 1e-9}  # as shares of an array's largest element
ROUNDS = 3  # a weight is kept packed once it comes again, and then it changes


class Case:
    """A program, with its mode, its gradient requests and all the numbers that it is given."""

    def __init__(self, seed):
        self.seed, self.program = seed, (program := Program(seed))
        self.symbol = program.symbol()
        self.states = self.symbol.list_auxiliary_states()
        self.names = self.symbol.list_inputs()
        self.training = program.chance(0.1 if program.is_mobile else 0.7)
        kinds = (
            ["write", "write", "add", "null"] if self.training or program.chance(0.25) else ["null"]
        )
        self.requests = {name: program.pick(*kinds) for name in self.symbol.list_arguments()}
        self.wanted = [name for name, request in self.requests.items() if request != "null"]
        self.training |= bool(self.wanted) and "sgd_mom" in self.symbol.tojson()  # or it is refused
        self.values = {name: program.variables[name].sample for name in self.names}
        self.old_gradients = {name: self.noise(self.values[name].shape) for name in self.wanted}
        self.head_gradients = [self.noise(head.shape) for head in program.heads]

    def noise(self, shape):
        return mx.nd.array(self.program.numbers.uniform(-1, 1, shape), dtype=self.program.dtype)

    def rounds(self, run, values, gradients):
        """Gives every array that a user could look at, after each round."""
        seen = {}
        for number in range(ROUNDS):
            if number == ROUNDS - 1:
                for name in self.requests:
                    values[name] *= 0.75
            mx.random.seed(self.seed)
            arrays = {f"output {i}": output for i, output in enumerate(run())}
            arrays |= values | {f"gradient of {name}": each for name, each in gradients.items()}
            seen |= {f"{key} in round {number}": each.asnumpy() for key, each in arrays.items()}
        return seen

    def fresh(self):
        return [
            {k: v.copy() for k, v in each.items()} for each in (self.values, self.old_gradients)
        ]

    def on_tape(self, function, shake=0):
        values, gradients = self.fresh()
        for value in values.values() if shake else ():
            value *= 1 + shake * self.noise(value.shape)
        for name in self.wanted:
            mx.autograd.mark_variables([values[name]], [gradients[name]], self.requests[name])

        def run():
            with mx.autograd.record(self.training):
                outputs = function(values)
                # So that each gradient is written, even if nothing flows back to it.
                unused = [values[name] * 0 for name in self.wanted]
            if self.wanted:
                heads = self.head_gradients + unused
                mx.autograd.backward(outputs + unused, heads, train_mode=self.training)
            return outputs

        return self.rounds(run, values, gradients)

    def imperative(self, shake=0):
        return self.on_tape(lambda values: self.program.write(mx.nd, values), shake)

    def cached(self):
        op = mx.nd.CachedOp(self.symbol)

        def function(values):
            outputs = op(*(values[name] for name in self.names))
            return outputs if isinstance(outputs, list) else [outputs]

        return self.on_tape(function)

    def bind(self):
        """The plan's description, and a function that runs it."""
        values, gradients = self.fresh()
        arguments, states = (
            {k: values[k] for k in names} for names in (self.requests, self.states)
        )
        executor = self.symbol.bind(mx.cpu(), arguments, gradients, self.requests, states)

        def run():
            outputs = executor.forward(self.training)
            if self.wanted:
                executor.backward(self.head_gradients)
            return outputs

        return executor.debug_str(), lambda: self.rounds(run, values, gradients)

    def difference(self, expected, seen, share=1):
        """The first array that differs, if any."""
        for key, wanted in expected.items():
            limit = share * TOLERANCES[self.program.dtype] * max(abs(wanted).max(), 1)
            if wanted.shape != seen[key].shape or not abs(wanted - seen[key]).max() <= limit:
                return key
        return None

    def is_unstable(self, expected):
        """Whether rounding alone changes the imperative results, as it does at a ReLU's corner."""
        shake = 16 * np.finfo(self.program.dtype).eps
        return any(self.difference(expected, self.imperative(shake), 0.5) for _ in range(12))


def disabled(passes):
    return mock.patch.dict(os.environ, MXNET_DISABLE_PASSES=passes)


def compare(seed, counts):
    """Counts the runs, the passes that changed the plan, and the programs that are unstable."""
    case = Case(seed)
    expected, plans = case.imperative(), {}
    some = ",".join(name for name in PASSES if case.program.chance())
    for passes in dict.fromkeys(["", "all", *PASSES, some]):
        with disabled(passes):
            plans[passes], bound = case.bind()
            if passes in PASSES and plans[passes] == plans[""]:
                continue
            counts[passes if passes in PASSES else "other settings"] += 1
            for way, run in (("Executor", bound), ("CachedOp", case.cached)):
                key = case.difference(expected, run())
                if key and case.is_unstable(expected):
                    counts["unstable"] += 1
                    return
                assert not key, f"seed {seed}: {way} without '{passes}' differs in {key}"


def main(first, count):
    counts = Counter()
    for seed in range(first, first + count):
        try:
            compare(seed, counts)
        except (AssertionError, mx.MXNetError) as error:
            counts["faults"] += 1
            print(f"{seed}: {error}", flush=True)
    print(dict(counts))
    return counts["faults"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
