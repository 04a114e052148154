"""Seeded random programs, which can be written with `mx.nd` or with `mx.sym`.

A program grows by motifs, each a step or a pattern of steps that some pass looks for. A step that
its operator refuses, or whose result is large, is left out.
"""

import math
import random
from dataclasses import dataclass, field

import mxnet as mx
import numpy as np

MOST_ELEMENTS, LARGEST_VALUE = 20_000, 200


@dataclass(eq=False)
class Value:
    """A variable, or an output of a step."""

    sample: mx.nd.NDArray
    name: str | None = None
    op: str | None = None
    inputs: tuple = ()
    params: dict = field(default_factory=dict)
    output: int | None = None

    @property
    def shape(self):
        return self.sample.shape


class UnsuitableError(Exception):
    pass


def call(module, op, inputs, params, output):
    result = getattr(module, op)(*inputs, **params)
    return result if output is None else result[output]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.dtype = "float64" if self.chance(0.1) else "float32"
        self.variables, self.values = {}, []
        axes = self.pick(1, 2, 2, 2, 2, 2, 3)
        sizes = [self.random.randint(1, (30, 13, 5)[axes - 1]) for _ in range(axes)]
        self.values.append(self.variable((self.pick(1, 2, 3), self.channels(), *sizes)))
        motifs = self.random.choices(MOTIFS, k=self.random.randint(2, 14))
        self.is_mobile = self.chance(0.2)
        if self.is_mobile:  # wide enough for a block of convolutions to be joined
            self.values.append(self.variable((2, self.pick(16, 17, 24), self.pick(7, 12), 16)))
            motifs = [bottleneck, *motifs[:4]]
        for motif in motifs:
            try:
                self.values.append(motif(self, self.recent()))
            except UnsuitableError:
                continue
        self.heads = [
            self.values[-1],
            *(self.pick(*self.values) for _ in range(self.pick(0, 0, 1, 3))),
        ]
        if self.heads[0].name:
            self.heads[0] = self.step("tanh", self.heads[0])

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share=0.5):
        return self.random.random() < share

    def channels(self):
        return self.pick(1, 2, 3, 4, 6, 8, 16, 17, 24, 32, 40)

    def axis(self, x):
        return self.random.randrange(len(x.shape))

    def recent(self):
        return self.values[-1] if self.chance(0.7) else self.pick(*self.values)

    def variable(self, shape, low=-1.0, high=1.0):
        if math.prod(shape) > MOST_ELEMENTS:
            raise UnsuitableError
        sample = mx.nd.array(self.numbers.uniform(low, high, shape), dtype=self.dtype)
        name = f"v{len(self.variables)}"
        self.variables[name] = Value(sample, name)
        return self.variables[name]

    def like(self, shape):
        """An earlier value or variable of that shape, or a new variable."""
        earlier = [value for value in self.values if value.shape == tuple(shape)]
        return self.pick(*earlier) if earlier and self.chance(0.8) else self.variable(shape)

    def weight(self, *shape):
        bound = 1.5 * math.prod(shape[1:]) ** -0.5
        shared = [v for v in self.variables.values() if v.shape == shape and len(shape) > 1]
        return (
            self.pick(*shared)
            if shared and self.chance(0.3)
            else self.variable(shape, -bound, bound)
        )

    def step(self, op, *inputs, output=None, **params):
        try:
            sample = call(mx.nd, op, [value.sample for value in inputs], params, output)
        except mx.MXNetError as error:
            raise UnsuitableError from error
        if not 0 < sample.size <= MOST_ELEMENTS or not abs(sample.asnumpy()).max() < LARGEST_VALUE:
            raise UnsuitableError
        value = Value(sample, None, op, inputs, params, output)
        if self.chance(0.15):  # others may read what a pass would like to leave out
            self.values.append(value)
        return value

    def write(self, module, variables):
        """The heads, from an array or a symbol for each variable's name.

        Steps come in a graph's order, which matters to random numbers and to updates in place.
        """
        made = {}

        def make(value):
            if value.name:
                return variables[value.name]
            if value not in made:
                inputs = [make(each) for each in value.inputs]
                made[value] = call(module, value.op, inputs, value.params, value.output)
            return made[value]

        return [make(head) for head in self.heads]

    def symbol(self):
        variables = {name: mx.sym.var(name) for name in self.variables}
        return mx.sym.Group(self.write(mx.sym, variables))


def spatial_axes(x):
    if not 3 <= len(x.shape) <= 5:
        raise UnsuitableError
    return len(x.shape) - 2


def convolve(p, x, filters=None, taps=None, stride=None, groups=1):
    axes, filters = spatial_axes(x), filters or p.channels()
    taps, stride = taps or p.pick(1, 1, 2, 3, 3, 5), stride or p.pick(1, 1, 1, 2)
    weight = p.weight(filters, x.shape[1] // groups, *[taps] * axes)
    bias = [p.variable((filters,))] * p.chance()
    return p.step(
        "Convolution", x, weight, *bias, no_bias=not bias, num_filter=filters, num_group=groups,
        kernel=(taps,) * axes, stride=(stride,) * axes, dilate=(p.pick(*[1] * 7, 2),) * axes,
        pad=(p.pick(*[taps // 2] * 6, 0, 1),) * axes,
    )  # fmt: skip


def grouped(p, x):
    spatial_axes(x)
    groups = p.pick(*(n for n in range(1, x.shape[1] + 1) if x.shape[1] % n == 0))
    return convolve(p, x, groups * p.pick(1, 2, 3), groups=groups)


def deconvolve(p, x):
    axes, filters, taps = spatial_axes(x), p.channels(), p.pick(1, 2, 3)
    weight, bias = (
        p.weight(x.shape[1], filters, *[taps] * axes),
        [p.variable((filters,))] * p.chance(),
    )
    options = {"kernel": (taps,) * axes, "stride": (p.pick(1, 2),) * axes, "no_bias": not bias}
    return p.step("Deconvolution", x, weight, *bias, num_filter=filters, **options)


def batch_norm(p, x):
    axis = 1 if len(x.shape) > 1 and p.chance(0.85) else p.axis(x)
    stats = [p.variable((x.shape[axis],), low, 1.5) for low in (0.5, -1, -1, 0.5)]
    options = {"fix_gamma": p.chance(0.2), "use_global_stats": p.chance(0.3), "eps": 0.01}
    return p.step("BatchNorm", x, *stats, axis=axis, **options)


def normalize(p, x):
    op = p.pick("LayerNorm", "InstanceNorm", "LRN", "L2Normalization", "softmax", "log_softmax")
    if op in ("LRN", "L2Normalization"):
        return p.step(op, x, **({"nsize": 3} if op == "LRN" else {"eps": 0.01, "mode": "channel"}))
    axis = min(1, len(x.shape) - 1) if op == "InstanceNorm" else p.axis(x)
    if op.endswith("softmax"):
        return p.step(op, x, axis=axis)
    affine = [p.variable((x.shape[axis],)) for _ in range(2)]
    return p.step(op, x, *affine, eps=0.01, **({"axis": axis} if op == "LayerNorm" else {}))


def pool(p, x):
    axes, taps = spatial_axes(x), p.pick(1, 2, 2, 3)
    return p.step(
        "Pooling", x, pool_type=p.pick("max", "max", "avg", "sum"), kernel=(taps,) * axes,
        stride=(p.pick(1, 2),) * axes, pad=(p.pick(0, taps // 2),) * axes,
        pooling_convention=p.pick("valid", "full"), global_pool=p.chance(0.1),
    )  # fmt: skip


def clamp(p, x):
    return p.step("relu", x) if p.chance(0.7) else p.step("clip", x, a_min=-0.25, a_max=0.75)


def finish(p, x):
    """Some of what an epilogue takes, now and then in another order."""

    def bias(p, x):
        channels = [size if axis == 1 else 1 for axis, size in enumerate(x.shape)]
        return p.step("broadcast_add", x, p.like(p.pick(channels, x.shape[-1:])))

    def residual(p, x):
        return p.step("elemwise_add", *p.random.sample([x, p.like(x.shape)], 2))

    stages = [stage for stage in (bias, batch_norm, residual, clamp) if p.chance()]
    for stage in p.random.sample(stages, len(stages)) if p.chance(0.2) else stages:
        x = stage(p, x)
    return x


def layer(p, x):
    return finish(p, p.pick(convolve, convolve, convolve, grouped, dense, deconvolve)(p, x))


def bottleneck(p, x):
    y = finish(p, convolve(p, x, p.pick(3, 16, 24, 33), 1, 1)) if p.chance(0.7) else x
    spatial_axes(y)
    y = finish(p, convolve(p, y, y.shape[1], p.pick(3, 3, 5), groups=y.shape[1]))
    return finish(p, convolve(p, y, x.shape[1], 1, 1)) if p.chance(0.8) else y


def downsample(p, x):
    x, filters, stride = finish(p, convolve(p, x)), p.channels(), p.pick(2, 2, 3)
    y = convolve(p, x, filters, 1, stride)
    return p.step("elemwise_add", y, convolve(p, x, filters, 1, stride)) if p.chance() else y


def dense(p, x):
    flatten, width = p.chance(0.4), p.channels()
    weight = p.weight(width, math.prod(x.shape[1:]) if flatten else x.shape[-1])
    bias = [p.variable((width,))] * p.chance()
    options = {"num_hidden": width, "flatten": flatten, "no_bias": not bias}
    return p.step("FullyConnected", x, weight, *bias, **options)


def product(p, x):
    batch = [x.shape[0]] * p.chance()
    x = p.step("reshape", x, shape=(*batch, -1, x.shape[-1]))
    flipped = p.chance()
    inner = x.shape[-2 if flipped else -1]
    other = x if p.chance(0.2) else p.like((*batch, inner, p.channels()))
    options = {"transpose_a": flipped, "transpose_b": other is x and not flipped}
    return finish(p, p.step("batch_dot" if batch else "dot", x, other, **options))


def maps(p, x):
    for _ in range(p.pick(1, 1, 2, 4, 12)):
        kind = p.random.random()
        if kind < 0.45:
            ops = "tanh sigmoid relu softsign sin negative square abs identity identity erf"
            x = p.step(p.pick(*ops.split()), x)
        elif kind < 0.5:
            x = p.step("LeakyReLU", x, act_type=p.pick("leaky", "elu", "gelu"))
        else:
            x = broadcast(p, x) if kind < 0.7 else combine(p, x)
    return x


def combine(p, x):
    op = p.pick("elemwise_add", "elemwise_sub", "elemwise_mul", "add_n", "where")
    others = [p.like(x.shape) for _ in range(2 if op in ("add_n", "where") else 1)]
    if op == "where":
        return p.step(op, p.step("relu", p.variable(x.shape)), x, others[0])
    return p.step(op, *p.random.sample([x, *others], len(others) + 1))


def broadcast(p, x):
    shape = [size if p.chance() else 1 for size in x.shape[p.pick(0, 0, p.axis(x)) :]]
    other = constant(p, shape) if p.chance(0.3) else p.like(shape)
    op = p.pick("broadcast_add", "broadcast_sub", "broadcast_mul", "broadcast_maximum")
    return p.step(op, *p.random.sample([x, other], 2))


def constant(p, shape):
    ramp = p.step("arange", start=0.3, stop=math.prod(shape), dtype=p.dtype)
    return p.step("reshape", p.step("cos", ramp), shape=tuple(shape))


def reduce(p, x):
    y = p.step(p.pick("sum", "mean", "mean", "max"), x, axis=p.axis(x), keepdims=p.chance(0.8))
    if len(y.shape) == len(x.shape) and p.chance(0.7):
        return p.step(p.pick("broadcast_like", "broadcast_sub"), y, x)
    return y


def cut(p, x):
    axis = p.pick(0, p.axis(x), p.axis(x))
    begin = p.random.randrange(x.shape[axis])
    if p.chance(0.6):
        end = p.random.randint(begin + 1, x.shape[axis])
        return p.step("slice_axis", x, axis=axis, begin=begin, end=end)
    rest = (None,) * axis
    step = (*rest, p.pick(-2, -1, 2))
    return p.step("slice", x, begin=(*rest, begin), end=(*rest, None), step=step)


def halves(p, x):
    axis = p.axis(x)
    parts = [p.step("split", x, axis=axis, num_outputs=2, output=k) for k in (0, 1)]
    return p.step(p.pick("elemwise_mul", "elemwise_add"), *parts) if p.chance(0.7) else parts[1]


def join(p, x):
    others = [p.like(x.shape) for _ in range(p.pick(1, 2))]
    if p.chance(0.15):
        return p.step("stack", x, *others, axis=p.axis(x))
    return p.step("concat", *others, x, dim=p.axis(x))


def rearrange(p, x):
    axes = p.random.sample(range(len(x.shape)), len(x.shape))
    op, params = p.pick(
        ("transpose", {"axes": axes}),
        ("reshape", {"shape": [x.shape[axis] for axis in axes]}),
        ("reshape", {"shape": (0, 0, -1)}),
        ("expand_dims", {"axis": axes[0]}),
        ("flip", {"axis": axes[0]}),
        ("repeat", {"axis": axes[0], "repeats": 2}),
        ("pad", {"mode": p.pick("constant", "edge"), "pad_width": (0, 0, 0, 0, 1, 0, 2, 1)}),
        ("UpSampling", {"scale": 2, "sample_type": "nearest"}),
        ("BlockGrad", {}),
        ("zeros_like", {}),
    )
    return p.step(op, x, **params)


def recast(p, x):
    return p.step("cast", p.step("tanh", p.step("cast", x, dtype="float64")), dtype=p.dtype)


def dropout(p, x):
    return p.step("Dropout", x, p=0.25)


def look_up(p, x):
    """Through indices that are computed, and so have no gradient."""
    axis = p.axis(x)
    if p.chance():
        return p.step("take", x, p.step("argsort", p.variable((x.shape[axis],))), axis=axis)
    return p.step("elemwise_add", x, p.step("argsort", p.variable(x.shape), dtype=p.dtype))


def recur(p, x):
    x, width = p.step("reshape", x, shape=(0, 0, -1)), p.pick(2, 5)
    mode, gates = p.pick(("rnn_tanh", 1), ("gru", 3), ("lstm", 4))
    weights = p.variable((gates * width * (x.shape[2] + width + 2),), -0.3, 0.3)
    states = [p.like((1, x.shape[1], width)) for _ in range(1 + (mode == "lstm"))]
    return p.step("RNN", x, weights, *states, mode=mode, state_size=width, num_layers=1)


def channels_last(p, x):
    filters = p.channels()
    options = {"kernel": (3, 3), "pad": (1, 1), "layout": "NHWC"}
    if p.chance(0.3):
        return p.step("Pooling", x, pool_type="max", **options)
    weight = p.weight(filters, 3, 3, x.shape[-1])
    return finish(p, p.step("Convolution", x, weight, num_filter=filters, no_bias=True, **options))


def update(p, x):
    """Reads a variable, updates it in place, and reads it again. No gradient reads it."""
    state = p.variable(x.shape)
    before = p.step("elemwise_add", x, state) if p.chance() else p.step("negative", state)
    frozen = p.step("BlockGrad", x)
    stepped = p.step("sgd_mom_update", frozen, frozen, state, lr=0.5, momentum=0.5)
    return p.step("elemwise_add", p.step("elemwise_sub", before, stepped), state)


def repeat(p, x):
    """The steps that made a value, once more."""

    def again(value, depth):
        if value.name or not depth:
            return value
        inputs = [again(each, depth - 1) for each in value.inputs]
        return p.step(value.op, *inputs, output=value.output, **value.params)

    return p.step(p.pick("elemwise_add", "elemwise_mul"), x, again(x, p.pick(1, 2, 3)))


MOTIFS = (
    *(layer, layer, layer, bottleneck, downsample, product, batch_norm, normalize, pool, pool),
    *(maps, maps, maps, reduce, cut, cut, halves, join, rearrange, recast, dropout, repeat),
    *(look_up, recur, channels_last, update, repeat),
)
