"""Corpora for language models."""

from collections import Counter
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .... import ndarray as nd
from ....base import data_dir
from ....contrib.text.utils import count_tokens_from_str
from ....contrib.text.vocab import Vocabulary
from ..._common import FilePath
from ..._files import _get_repo_file_url, download_from_zip
from ...data.dataset import _DownloadedDataset

__all__ = ["WikiText2", "WikiText103"]

_END_OF_LINE = "<eos>"
_FILES = {
    "train": "wiki.train.tokens",
    "validation": "wiki.valid.tokens",
    "test": "wiki.test.tokens",
}


class _WikiText(_DownloadedDataset):
    _namespace: ClassVar[str]
    _sha1: ClassVar[dict[str, str]]

    def __init__(
        self,
        root: FilePath | None = None,
        segment: str = "train",
        vocab: Vocabulary | None = None,
        seq_len: int = 35,
    ) -> None:
        if segment not in _FILES:
            raise KeyError(f"segment must be one of {', '.join(_FILES)}, not {segment!r}")
        if seq_len < 1:
            raise ValueError(f"seq_len must be positive, not {seq_len}")
        self._segment = segment
        self._vocab: Any = vocab
        self._seq_len = seq_len
        default_root = Path(data_dir(), "datasets", self._namespace)
        super().__init__(default_root if root is None else root, None)

    @property
    def vocabulary(self) -> Vocabulary:
        """What maps the tokens to indices."""
        return self._vocab

    @property
    def frequencies(self) -> Counter[str]:
        """How often each token occurs in this segment."""
        return self._counter

    def _get_data(self) -> None:
        path = Path(self._root, _FILES[self._segment])
        if not path.exists():
            folder = f"gluon/dataset/{self._namespace}"
            url = _get_repo_file_url(folder, f"{self._namespace}-v1.zip")
            download_from_zip(url, path, self._sha1[self._segment])
        content = path.read_text(encoding="utf-8-sig")
        self._counter = count_tokens_from_str(content)
        if self._vocab is None:
            self._vocab = Vocabulary(self._counter, reserved_tokens=[_END_OF_LINE])

        indices: list[int] = []
        for line in content.splitlines():
            if tokens := line.split():
                indices += self._vocab.to_indices([*tokens, _END_OF_LINE])
        stream = np.array(indices, np.int32)
        used = (len(stream) - 1) // self._seq_len * self._seq_len
        if used <= 0:
            raise ValueError(f"{path} has {len(stream)} tokens, too few for one sample")
        self._data = nd.array(stream[:used].reshape(-1, self._seq_len), dtype=np.int32)
        self._label = nd.array(stream[1 : used + 1].reshape(-1, self._seq_len), dtype=np.int32)


class WikiText2(_WikiText):
    """Two million words of Wikipedia, by Merity and others, under CC BY-SA.

    A sample is `seq_len` int32 indices of tokens, and as its label the index that follows each.
    Every line that is not blank ends in the token `<eos>`.

    Args:
        root: The folder of the .tokens files, by default `datasets/wikitext-2` under MXNET_HOME or
            `~/.mxnet`. A missing file is downloaded into it.
        segment: "train", "validation" or "test".
        vocab: Maps tokens to indices. By default one is made from this segment.
        seq_len: The number of tokens in a sample.
    """

    _namespace: ClassVar[str] = "wikitext-2"
    _sha1: ClassVar[dict[str, str]] = {
        "train": "863f29c46ef9d167fff4940ec821195882fe29d1",
        "validation": "0418625c8b4da6e4b5c7a0b9e78d4ae8f7ee5422",
        "test": "c7b8ce0aa086fb34dab808c5c49224211eb2b172",
    }


class WikiText103(_WikiText):
    """As `WikiText2`, with 103 million words, by default in `datasets/wikitext-103`."""

    _namespace: ClassVar[str] = "wikitext-103"
    _sha1: ClassVar[dict[str, str]] = {
        "train": "b7497e2dfe77e72cfef5e3dbc61b7b53712ac211",
        "validation": "c326ac59dc587676d58c422eb8a03e119582f92b",
        "test": "8a5befc548865cec54ed4273cf87dbbad60d1e47",
    }
