"""Labelled text to boundary tables, split exactly as extraction splits it."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aste.learning.splits import identity
from aste.records import SENTIMENTS, Example, Region, Span
from aste.settings import ModelSettings
from aste.text.pieces import Pieces, PieceSplitter
from aste.text.segment import Window, segment


class Table(NamedTuple):
    """One window, ready to learn from. The arrays are flat, so that Arrow can hold them.

    Attributes:
        regions: `[triplets * 4]`, the fields of `Region`.
        shares, knows_diagonal: As in `Gold`.
        labels: How many of the text's labels this window answers for.
    """

    piece_ids: np.ndarray
    word_of_piece: np.ndarray
    word_count: int
    regions: np.ndarray
    shares: np.ndarray
    knows_diagonal: bool
    labels: int

    @property
    def pieces(self) -> Pieces:
        return Pieces(self.piece_ids.tolist(), self.word_of_piece.tolist(), self.word_count)

    @classmethod
    def of(
        cls, pieces: Pieces, shares: Mapping[Region, np.ndarray], knows_diagonal: bool, labels: int
    ) -> Table:
        return cls(
            np.array(pieces.ids, np.int32),
            np.array(pieces.word_of_piece, np.int8),
            pieces.word_count,
            np.array(list(shares), np.int8).ravel(),
            np.array(list(shares.values()), np.float32).ravel(),
            knows_diagonal,
            labels,
        )


def unseen_windows(text: str, max_words: int, held_out: Container[str]) -> Sequence[Window]:
    """A text's windows, less those whose `identity` is held out."""
    windows = [] if identity(text) in held_out else segment(text, max_words)
    return [window for window in windows if identity("".join(window.words)) not in held_out]


def held_out_identities(texts: Sequence[str], max_words: int) -> set[str]:
    """The `identity` of each text and of each of its windows."""
    windows = ("".join(window.words) for text in texts for window in segment(text, max_words))
    return set(map(identity, [*texts, *windows]))


def _words_under(span: Span | None, window: Window, max_words: int) -> tuple[int, int] | None:
    """The first and last word that a span touches, if it lies in the window and is not too long."""
    if span is None or span.start < window.spans[0].start or span.end > window.spans[-1].end:
        return None
    hit = [index for index, word in enumerate(window.spans) if word.overlaps(span)]
    return (hit[0], hit[-1]) if 0 < len(hit) <= max_words else None


def build_tables(
    example: Example,
    splitter: PieceSplitter,
    settings: ModelSettings,
    held_out: Container[str] = (),
) -> list[Table]:
    """One table a window. A label with no rectangle is left out."""
    tables = []
    for window in unseen_windows(example.text, settings.max_sentence_words, held_out):
        votes: dict[Region, np.ndarray] = defaultdict(lambda: np.zeros(len(SENTIMENTS)))
        owned = 0
        for label in example.labels:
            is_implicit = settings.implicit_aspects and label.aspect is None
            opinion = _words_under(label.opinion, window, settings.max_span_words)
            aspect = _words_under(label.aspect, window, settings.max_span_words)
            aspect = opinion if is_implicit else aspect
            if aspect and opinion and label.sentiment:
                region = Region(aspect[0], opinion[0], aspect[1], opinion[1])
                votes[region][SENTIMENTS.index(label.sentiment)] = 1
                owned += window.owns(region)
        shares = {region: each / each.sum() for region, each in votes.items()}
        knows_diagonal = example.marks_implicit or not settings.implicit_aspects
        tables.append(
            Table.of(splitter(window.words, settings.template), shares, knows_diagonal, owned)
        )
    return tables
