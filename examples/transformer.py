"""Trains a small transformer to sort digits: it reads some, then writes them in order."""

import argparse
from pathlib import Path

import mxnet as mx
from mxnet import autograd, gluon
from mxnet.gluon import nn

DIGITS = 10
HIDDEN_SCORE = -1e9


class Layer(gluon.HybridBlock):
    """Self-attention and then a perceptron, on (steps, batch, width). Each adds to its input."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        with self.name_scope():
            self.project = nn.HybridSequential()
            self.project.add(nn.LayerNorm(), nn.Dense(3 * width, flatten=False))
            self.mix_heads = nn.Dense(width, flatten=False)
            self.perceptron = nn.HybridSequential()
            self.perceptron.add(nn.LayerNorm(), nn.Dense(4 * width, flatten=False), nn.GELU())
            self.perceptron.add(nn.Dense(width, flatten=False))

    def hybrid_forward(self, F, states, mask):
        projected = self.project(states)
        scores = F.contrib.interleaved_matmul_selfatt_qk(projected, heads=self.heads)
        attention = F.softmax(F.broadcast_add(scores, mask))
        mixed = F.contrib.interleaved_matmul_selfatt_valatt(projected, attention, heads=self.heads)
        states = states + self.mix_heads(mixed)
        return states + self.perceptron(states)


class Transformer(gluon.HybridBlock):
    """Maps digits, (steps, batch), to a score for each digit that may follow."""

    def __init__(self, longest: int, width: int, heads: int, layers: int) -> None:
        super().__init__()
        with self.name_scope():
            self.digits = nn.Embedding(DIGITS, width)
            self.positions = nn.Embedding(longest, width)
            self.layers = nn.HybridSequential()
            self.layers.add(*(Layer(width, heads) for _ in range(layers)))
            self.scores = nn.HybridSequential()
            self.scores.add(nn.LayerNorm(), nn.Dense(DIGITS, flatten=False))

    def hybrid_forward(self, F, digits):
        steps = F.contrib.arange_like(digits, axis=0).expand_dims(1)
        future = F.broadcast_lesser(steps, steps.transpose()).expand_dims(0)
        states = F.broadcast_add(self.digits(digits), self.positions(steps))
        for layer in self.layers:
            states = layer(states, future * HIDDEN_SCORE)
        return self.scores(states)


def draw(length: int, count: int, ctx: mx.Context) -> mx.nd.NDArray:
    return mx.nd.random.randint(0, DIGITS, (length, count), ctx=ctx).astype("float32")


def train_step(model: Transformer, trainer: gluon.Trainer, digits: mx.nd.NDArray) -> float:
    """Shows the digits with the answer after them, and scores only the answer."""
    answer = digits.sort(axis=0)
    shown = mx.nd.concat(digits, answer[:-1], dim=0)
    with autograd.record():
        scores = model(shown)[len(digits) - 1 :]
        loss = -scores.log_softmax().pick(answer).mean()
    loss.backward()
    trainer.step(1)
    return loss.asscalar()


def sort(model: Transformer, digits: mx.nd.NDArray) -> mx.nd.NDArray:
    """Writes the likeliest digit, one step at a time."""
    text = digits
    for _ in range(len(digits)):
        text = mx.nd.concat(text, model(text)[-1:].argmax(axis=2), dim=0)
    return text[len(digits) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=8, help="how many digits it sorts")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--heads", type=int, default=4)
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--learning-rate", type=float, default=0.003)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--output", type=Path, help="a file for the trained parameters")
    options = parser.parse_args()

    ctx = mx.gpu() if options.gpu else mx.cpu()
    model = Transformer(2 * options.length, options.width, options.heads, options.layers)
    model.initialize(mx.init.Xavier(), ctx)
    model.hybridize()
    schedule = mx.lr_scheduler.CosineScheduler(options.steps, options.learning_rate)
    settings = {"learning_rate": options.learning_rate, "lr_scheduler": schedule}
    trainer = gluon.Trainer(model.collect_params(), "adam", settings)
    for step in range(1, options.steps + 1):
        loss = train_step(model, trainer, draw(options.length, options.batch_size, ctx))
        if step % 100 == 0:
            print(f"step {step}: loss {loss:.4f}")

    digits = draw(options.length, 1000, ctx)
    written = sort(model, digits)
    print(digits[:, 0].astype("int32").asnumpy(), "gives", written[:, 0].astype("int32").asnumpy())
    right = (written == digits.sort(axis=0)).min(axis=0).mean().asscalar()
    print(f"{right:.1%} of new lists are sorted without a mistake")
    if options.output:
        model.save_parameters(options.output)


if __name__ == "__main__":
    main()
