"""Trains an LSTM language model whose steps cost the same for any size of vocabulary.

Each word's score is compared with those of a few sampled words, not with all. So both tables of
words get row_sparse gradients, and the optimizer updates only the rows that a step has read.
"""

import argparse
import math
from collections import Counter
from pathlib import Path

import mxnet as mx
from language_model import LINE_END, as_columns
from mxnet import autograd, gluon, nd
from mxnet.gluon import nn, rnn


class LanguageModel(gluon.Block):
    """Maps words, (steps, batch), to a vector for each, which scores the words that may follow."""

    def __init__(self, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.vocabulary_size = vocabulary_size
        with self.name_scope():
            self.embedding = nn.Embedding(vocabulary_size, width, sparse_grad=True)
            self.lstm = rnn.LSTM(width)
            # A word's last column is its bias.
            self.targets = nn.Embedding(vocabulary_size, width + 1, sparse_grad=True)

    def forward(self, words, states):
        outputs, states = self.lstm(self.embedding(words), states)
        outputs = outputs.reshape(-3, 0)
        return nd.concat(outputs, outputs[:, :1].ones_like()), states

    def sampled_loss(self, vectors, following, samples: int):
        """The cross-entropy among each true word and the same `samples` others.

        Taking away the logarithm of a word's expected count undoes the sampler's preferences.
        """
        drawn, true_counts, drawn_counts = nd.contrib.rand_zipfian(
            following, samples, self.vocabulary_size
        )
        true = (vectors * self.targets(following)).sum(axis=1) - true_counts.log().astype("float32")
        others = nd.dot(vectors, self.targets(drawn), transpose_b=True)
        others = others - drawn_counts.log().astype("float32")
        is_true = nd.broadcast_equal(following.astype("int64")[:, None], drawn).astype("float32")
        return -nd.concat(true[:, None], others - 1e30 * is_true).log_softmax()[:, 0]

    def full_loss(self, vectors, following):
        scores = nd.dot(vectors, self.targets.weight.data(), transpose_b=True)
        return -scores.log_softmax().pick(following)


def read(path: Path) -> tuple[list[int], int]:
    """Returns the text and its number of distinct words, which count up from the commonest."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    words = [word for line in lines for word in (*line.split(), LINE_END)]
    numbers = {word: rank for rank, (word, _) in enumerate(Counter(words).most_common())}
    return [numbers[word] for word in words], len(numbers)


def run_epoch(
    model: LanguageModel,
    streams: nd.NDArray,
    options: argparse.Namespace,
    trainer: gluon.Trainer | None = None,
) -> float:
    """Returns the mean loss: the sampled one while it learns, and the full one otherwise."""
    states = model.lstm.begin_state(streams.shape[1])
    total, length = 0.0, len(streams) - 1
    for first in range(0, length, options.steps):
        window = streams[first : first + options.steps + 1]
        following = window[1:].reshape(-1)
        with autograd.record() if trainer else autograd.pause():
            vectors, states = model(window[:-1], [state.detach() for state in states])
            if trainer:
                loss = model.sampled_loss(vectors, following, options.samples).mean()
            else:
                loss = model.full_loss(vectors, following).mean()
        if trainer:
            loss.backward()
            trainer.step(1)
        total += loss.asscalar() * (len(window) - 1)
    return total / length


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="words, with white space between them")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--width", type=int, default=200, help="of the embedding and the states")
    parser.add_argument("--samples", type=int, default=1024, help="words drawn for each step")
    parser.add_argument("--steps", type=int, default=20, help="how far back gradients reach")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--learning-rate", type=float, default=0.003)
    options = parser.parse_args()

    text, vocabulary_size = read(options.text)
    split = len(text) * 9 // 10
    training = as_columns(text[:split], options.batch_size, mx.cpu())
    held_out = as_columns(text[split:], options.batch_size, mx.cpu())

    model = LanguageModel(vocabulary_size, options.width)
    model.initialize(mx.init.Uniform(0.1))
    model.lstm.hybridize()
    trainer = gluon.Trainer(
        model.collect_params(), "adam", {"learning_rate": options.learning_rate}
    )
    for epoch in range(1, options.epochs + 1):
        loss = run_epoch(model, training, options, trainer)
        perplexity = math.exp(run_epoch(model, held_out, options))
        print(f"epoch {epoch}: sampled loss {loss:.3f}, held-out perplexity {perplexity:.2f}")


if __name__ == "__main__":
    main()
