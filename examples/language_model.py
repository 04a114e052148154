"""Trains an LSTM to predict the next word of a text file, then lets it write a few words."""

import argparse
import math
from pathlib import Path

import mxnet as mx
from mxnet import autograd, gluon
from mxnet.gluon import nn, rnn

LINE_END = "<eos>"
LARGEST_GRADIENT_NORM = 1.0


class LanguageModel(gluon.HybridBlock):
    """Maps words, (steps, batch), to a score for each word that may follow, and new states."""

    def __init__(self, vocabulary_size: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        with self.name_scope():
            self.embedding = nn.Embedding(vocabulary_size, width)
            self.dropout = nn.Dropout(dropout)
            self.lstm = rnn.LSTM(width, layers, dropout=dropout)
            self.scores = nn.Dense(vocabulary_size, flatten=False)

    def hybrid_forward(self, F, words, states):
        outputs, states = self.lstm(self.dropout(self.embedding(words)), states)
        return self.scores(self.dropout(outputs)), states


def read(path: Path) -> tuple[list[int], list[str]]:
    """Returns the text with a number for each word, and the word of each number."""
    lines = [[*line.split(), LINE_END] for line in path.read_text(encoding="utf-8").splitlines()]
    encoded, numbers = mx.rnn.encode_sentences(lines)
    vocabulary = [word for word, number in numbers.items() if number >= 0]
    return [number for line in encoded for number in line], vocabulary


def as_columns(text: list[int], batch_size: int, ctx: mx.Context) -> mx.nd.NDArray:
    """Cuts the text into `batch_size` streams, which run down the columns."""
    length = len(text) // batch_size
    if length < 2:
        raise SystemExit(f"{len(text)} words are too few for batches of {batch_size}")
    return mx.nd.array(text[: length * batch_size], ctx, "int32").reshape(batch_size, length).T


def run_epoch(
    model: LanguageModel, streams: mx.nd.NDArray, steps: int, trainer: gluon.Trainer | None = None
) -> float:
    """Returns the perplexity, and learns on the way if there is a trainer."""
    cross_entropy = gluon.loss.SoftmaxCrossEntropyLoss()
    states = model.lstm.begin_state(streams.shape[1], ctx=streams.context)
    total, length = 0.0, len(streams) - 1
    for first in range(0, length, steps):
        window = streams[first : first + steps + 1]
        with autograd.record() if trainer else autograd.pause():
            # The states carry on from the last window, but gradients stop at its end.
            scores, states = model(window[:-1], [state.detach() for state in states])
            loss = cross_entropy(scores, window[1:]).mean()
        if trainer:
            loss.backward()
            gradients = [param.grad() for param in model.collect_params().values()]
            gluon.utils.clip_global_norm(gradients, LARGEST_GRADIENT_NORM)
            trainer.step(1)
        total += loss.asscalar() * (len(window) - 1)
    return math.exp(total / length)


def write(model: LanguageModel, word: int, count: int, ctx: mx.Context) -> list[int]:
    """Returns `word` and `count` more, each drawn from what the model expects."""
    words, states = [word], model.lstm.begin_state(1, ctx=ctx)
    for _ in range(count):
        scores, states = model(mx.nd.array([words[-1:]], ctx, "int32"), states)
        words.append(int(mx.nd.random.multinomial(scores[0].softmax()).asscalar()))
    return words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="words, with white space between them")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--width", type=int, default=200, help="of the embedding and the states")
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--dropout", type=float, default=0.2)
    parser.add_argument("--steps", type=int, default=35, help="how far back gradients reach")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--learning-rate", type=float, default=0.003)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--output", type=Path, help="a file for the trained parameters")
    options = parser.parse_args()

    ctx = mx.gpu() if options.gpu else mx.cpu()
    text, vocabulary = read(options.text)
    split = len(text) * 9 // 10
    training = as_columns(text[:split], options.batch_size, ctx)
    held_out = as_columns(text[split:], options.batch_size, ctx)

    model = LanguageModel(len(vocabulary), options.width, options.layers, options.dropout)
    model.initialize(mx.init.Xavier(), ctx)
    model.hybridize()
    trainer = gluon.Trainer(
        model.collect_params(), "adam", {"learning_rate": options.learning_rate}
    )
    for epoch in range(1, options.epochs + 1):
        seen = run_epoch(model, training, options.steps, trainer)
        unseen = run_epoch(model, held_out, options.steps)
        print(f"epoch {epoch}: perplexity {seen:.2f} in training, {unseen:.2f} held out")
    print(" ".join(vocabulary[word] for word in write(model, text[0], 30, ctx)))
    if options.output:
        model.save_parameters(options.output)


if __name__ == "__main__":
    main()
