"""Sentences as numbers, and batches of sentences of about one length."""

import bisect
import itertools
import logging
import random
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from .. import ndarray as nd
from ..io import DataBatch, DataDesc, DataIter

__all__ = ["BucketSentenceIter", "encode_sentences"]

_log = logging.getLogger(__name__)


def encode_sentences(
    sentences: Iterable[Iterable[Hashable]],
    vocab: dict[Any, int] | None = None,
    invalid_label: int = -1,
    invalid_key: Hashable = "\n",
    start_label: int = 0,
    unknown_token: Hashable | None = None,
) -> tuple[list[list[int]], dict[Any, int]]:
    """Return the sentences with a number for each word, and the vocabulary.

    Args:
        sentences: Lists of words.
        vocab: The number of each word. Without it, words are numbered as they appear.
        invalid_label: The number for padding, which no word gets.
        invalid_key: What a new vocabulary calls the padding.
        start_label: The lowest number for a new word.
        unknown_token: Stands for the words that `vocab` lacks, and is added to it when needed.
    """
    growing = vocab is None
    numbers = {invalid_key: invalid_label} if vocab is None else vocab
    taken = {invalid_label, *numbers.values()}
    free = (number for number in itertools.count(start_label) if number not in taken)

    def encode(word: Hashable) -> int:
        if word not in numbers and not growing:
            if unknown_token is None:
                raise AssertionError(f"the word {word!r} is not in vocab: give an unknown_token")
            word = unknown_token
        if word not in numbers:
            numbers[word] = next(free)
        return numbers[word]

    return [[encode(word) for word in sentence] for sentence in sentences], numbers


class BucketSentenceIter(DataIter):
    """Shuffled batches for a language model, whose label at each step is the next word.

    A sentence is padded to the shortest bucket that holds it, and dropped if there is none. What
    does not fill a batch is left out of that epoch.

    Args:
        sentences: Lists of numbers.
        batch_size: The number of sentences in a batch.
        buckets: Their lengths; by default each length that at least `batch_size` sentences have.
        invalid_label: The number for padding.
        data_name: The name of the data.
        label_name: The name of the labels.
        dtype: The element type of the batches.
        layout: "NT" for the batch first, or "TN" for time first.
    """

    def __init__(
        self,
        sentences: Sequence[Sequence[int]],
        batch_size: int,
        buckets: Sequence[int] | None = None,
        invalid_label: int = -1,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: Any = "float32",
        layout: str = "NT",
    ) -> None:
        super().__init__(batch_size)
        self.major_axis = layout.find("N")
        if self.major_axis not in (0, 1):
            raise ValueError(f"layout must be NT or TN, not {layout!r}")
        if batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}")
        self.data_name, self.label_name = data_name, label_name
        self.dtype, self.invalid_label, self.layout = dtype, invalid_label, layout
        if buckets is None or len(buckets) == 0:
            counts = Counter(map(len, sentences))
            buckets = [length for length, count in counts.items() if length and count >= batch_size]
        filled = self._fill(sentences, sorted(buckets))
        self.buckets, self.data = list(filled), list(filled.values())
        self.default_bucket_key = self.buckets[-1]
        self.provide_data = self._describe(data_name, self.default_bucket_key)
        self.provide_label = self._describe(label_name, self.default_bucket_key)
        # For each batch, its bucket and its first row.
        self.idx = [
            (bucket, first)
            for bucket, rows in enumerate(self.data)
            for first in range(0, len(rows) - batch_size + 1, batch_size)
        ]
        self.reset()

    def _fill(
        self, sentences: Sequence[Sequence[int]], lengths: list[int]
    ) -> dict[int, np.ndarray]:
        """Return the padded sentences of each bucket that has any, from the shortest."""
        groups: dict[int, list[list[int]]] = {length: [] for length in lengths}
        for sentence in sentences:
            if (place := bisect.bisect_left(lengths, len(sentence))) < len(lengths):
                padding = [self.invalid_label] * (lengths[place] - len(sentence))
                groups[lengths[place]].append([*sentence, *padding])
        kept = sum(map(len, groups.values()))
        if not kept:
            raise ValueError(f"none of the {len(sentences)} sentences fits the buckets {lengths}")
        if kept < len(sentences):
            _log.warning("dropped %d sentences longer than %d", len(sentences) - kept, lengths[-1])
        return {length: np.array(rows, self.dtype) for length, rows in groups.items() if rows}

    def _describe(self, name: str, length: int) -> list[DataDesc]:
        shape = (length, self.batch_size) if self.major_axis else (self.batch_size, length)
        return [DataDesc(name, shape, layout=self.layout)]

    def reset(self) -> None:
        """Start an epoch, in a new order."""
        self.curr_idx = 0
        random.shuffle(self.idx)
        for rows in self.data:
            np.random.shuffle(rows)

    def next(self) -> DataBatch:
        """Return the next batch, whose `bucket_key` is its length."""
        if self.curr_idx == len(self.idx):
            raise StopIteration
        bucket, first = self.idx[self.curr_idx]
        self.curr_idx += 1
        words = self.data[bucket][first : first + self.batch_size]
        following = np.full_like(words, self.invalid_label)
        following[:, :-1] = words[:, 1:]
        data, label = (
            nd.array(rows.T if self.major_axis else rows, dtype=self.dtype)
            for rows in (words, following)
        )
        length = self.buckets[bucket]
        return DataBatch(
            [data],
            [label],
            pad=0,
            bucket_key=length,
            provide_data=self._describe(self.data_name, length),
            provide_label=self._describe(self.label_name, length),
        )
