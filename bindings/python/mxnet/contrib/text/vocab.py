"""Numbering tokens."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from ...gluon._common import require

UNKNOWN_INDEX = 0


class Vocabulary:
    """Numbers the unknown token 0, then the reserved tokens, then the counted ones.

    Those come in falling order of frequency, and equally frequent ones in their own order.

    Args:
        counter: The frequency of each token. A token is anything hashable that can be sorted.
        most_freq_count: The most tokens to take from the counter, or None for no limit.
        min_freq: Rarer tokens are left out.
        unknown_token: Stands for every token that has no index.
        reserved_tokens: Tokens that always have an index, such as one for padding.
    """

    def __init__(
        self,
        counter: Counter[Any] | None = None,
        most_freq_count: int | None = None,
        min_freq: int = 1,
        unknown_token: Hashable = "<unk>",
        reserved_tokens: Sequence[Hashable] | None = None,
    ) -> None:
        require(min_freq > 0, f"min_freq must be positive, not {min_freq}")
        require((most_freq_count or 0) >= 0, f"most_freq_count is negative: {most_freq_count}")
        tokens = [unknown_token, *(reserved_tokens or ())]
        special = set(tokens)
        require(
            len(special) == len(tokens),
            f"the unknown token and the reserved ones must all differ, but are {tokens}",
        )
        if counter is not None:
            require(isinstance(counter, Counter), "counter must be a collections.Counter")
            common = [key for key in counter if counter[key] >= min_freq and key not in special]
            tokens += sorted(common, key=lambda key: (-counter[key], key))[:most_freq_count]
        self._unknown_token = unknown_token
        self._reserved_tokens = None if reserved_tokens is None else list(reserved_tokens)
        self._idx_to_token: list[Any] = tokens
        self._token_to_idx: dict[Any, int] = {token: index for index, token in enumerate(tokens)}

    def __len__(self) -> int:
        return len(self._idx_to_token)

    @property
    def token_to_idx(self) -> dict[Any, int]:
        """The index of each token."""
        return self._token_to_idx

    @property
    def idx_to_token(self) -> list[Any]:
        """The tokens, in the order of their indices."""
        return self._idx_to_token

    @property
    def unknown_token(self) -> Hashable:
        """The token at index 0."""
        return self._unknown_token

    @property
    def reserved_tokens(self) -> list[Hashable] | None:
        """The tokens that follow the unknown one, or None."""
        return self._reserved_tokens

    def to_indices(self, tokens: Any) -> Any:
        """Return the index of one token, or a list for a list. Unknown tokens give 0."""
        if not isinstance(tokens, list):
            return self.to_indices([tokens])[0]
        return [self._token_to_idx.get(token, UNKNOWN_INDEX) for token in tokens]

    def to_tokens(self, indices: int | list[int]) -> Any:
        """Return the token at one index, or a list for a list."""
        if not isinstance(indices, list):
            return self.to_tokens([indices])[0]
        for index in indices:
            if not isinstance(index, int) or not 0 <= index < len(self):
                raise ValueError(f"an index must be an int below {len(self)}, not {index!r}")
        return [self._idx_to_token[index] for index in indices]
