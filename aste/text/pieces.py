"""Words to the pieces that an encoder reads, and sentences to padded arrays."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from aste.errors import AsteError

MAX_PIECES = 510
"""What fits between the two markers of an encoder with 512 positions."""
MARKER = -1
PADDING = -2
FIRST_SLOT = -3
"""The template's first mask slot; the others count down from it."""
MASK_TOKENS = ("[MASK]", "<mask>")


class Pieces(NamedTuple):
    """One sentence. `word_of_piece` is a word's index, a slot's number, or else `MARKER`."""

    ids: Sequence[int]
    word_of_piece: Sequence[int]
    word_count: int


class Batch[Array](NamedTuple):
    """A model's input.

    Attributes:
        piece_ids: Long `[batch, pieces]`.
        word_of_piece: Long `[batch, pieces]`: as in `Pieces`, or `PADDING`.
        is_word: Bool `[batch, words]`, False on padding.
    """

    piece_ids: Array
    word_of_piece: Array
    is_word: Array


class PieceSplitter:
    """Splits each word on its own, so that the pieces of a common word are looked up."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A "[SEP]" in a review is text.
        self.tokenizer = tokenizer
        self._first, self._last = tokenizer.encode("").ids
        self._word_ids = lru_cache(maxsize=100_000)(self._encode)
        self._template_pieces = lru_cache(self._split_template)

    def _encode(self, word: str) -> list[int]:
        # Byte-level vocabularies, such as RoBERTa's, mark the start of a word by its space.
        return self.tokenizer.encode(f" {word}", add_special_tokens=False).ids

    def mask_id(self) -> int:
        for token in MASK_TOKENS:
            if (found := self.tokenizer.token_to_id(token)) is not None:
                return int(found)
        raise AsteError(
            f"A prompt needs the mask token {' or '.join(MASK_TOKENS)}, and the encoder's "
            "tokenizer has neither. Choose another encoder, or set prompt=none."
        )

    def _split_template(self, template: str) -> tuple[list[int], list[int]]:
        ids: list[int] = []
        roles: list[int] = []
        slots = count(FIRST_SLOT, -1)
        for word in template.split():
            ids += [self.mask_id()] if word == "_" else self._word_ids(word)
            roles += [next(slots) if word == "_" else MARKER] * (len(ids) - len(roles))
        return ids, roles

    def __call__(self, words: Sequence[str], template: str = "") -> Pieces:
        """Split a sentence, and append a template as in `ModelSettings.template`."""
        prompt, roles = self._template_pieces(template)
        split, room = [self._word_ids(word) for word in words], MAX_PIECES - len(prompt)
        if sum(map(len, split)) > room:  # Shorten the longest words, and lose none.
            split = [ids[: room // len(words)] for ids in split]
        return Pieces(
            [self._first, *(piece for ids in split for piece in ids), *prompt, self._last],
            [MARKER, *(index for index, ids in enumerate(split) for _ in ids), *roles, MARKER],
            len(words),
        )


def pad(sentences: Sequence[Pieces]) -> Batch[np.ndarray]:
    shape = len(sentences), max(len(sentence.ids) for sentence in sentences)
    piece_ids = np.zeros(shape, np.int64)
    word_of_piece = np.full(shape, PADDING, np.int64)
    for row, sentence in enumerate(sentences):
        piece_ids[row, : len(sentence.ids)] = sentence.ids
        word_of_piece[row, : len(sentence.ids)] = sentence.word_of_piece
    counts = np.array([sentence.word_count for sentence in sentences])
    return Batch(piece_ids, word_of_piece, np.arange(counts.max()) < counts[:, None])
