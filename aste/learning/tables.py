"""Labelled text to boundary tables, split exactly as extraction splits it."""

from typing import NamedTuple

import numpy as np

from aste.records import SENTIMENTS, Example, Region, Span
from aste.settings import ModelSettings
from aste.text.pieces import Pieces, PieceSplitter
from aste.text.segment import Window, segment


class Table(NamedTuple):
    """One window, ready to learn from. The arrays are flat, so that Arrow can hold them.

    Attributes:
        corners: Bool `[aspect_word * opinion_word * 2]`, the top-left and bottom-right tables.
        triplets: Long `[triplets * 5]`, the fields of `Region` and then the sentiment's index.
        labels: How many of the text's labels this window answers for.
    """

    piece_ids: np.ndarray
    word_of_piece: np.ndarray
    word_count: int
    corners: np.ndarray
    triplets: np.ndarray
    labels: int

    @property
    def pieces(self) -> Pieces:
        return Pieces(self.piece_ids.tolist(), self.word_of_piece.tolist(), self.word_count)


def _words_under(span: Span | None, window: Window, max_words: int) -> tuple[int, int] | None:
    """The first and last word that a span touches, if it lies in the window and is not too long."""
    if span is None or span.start < window.spans[0].start or span.end > window.spans[-1].end:
        return None
    hit = [
        i for i, word in enumerate(window.spans) if word.start < span.end and span.start < word.end
    ]
    return (hit[0], hit[-1]) if 0 < len(hit) <= max_words else None


def build_tables(example: Example, splitter: PieceSplitter, settings: ModelSettings) -> list[Table]:
    """One table a window. A label with no rectangle, such as an implicit one, is left out."""
    tables = []
    for window in segment(example.text, settings.max_sentence_words):
        count = len(window.words)
        corners = np.zeros((count, count, 2), bool)
        triplets, owned = [], 0
        for label in example.labels:
            aspect = _words_under(label.aspect, window, settings.max_span_words)
            opinion = _words_under(label.opinion, window, settings.max_span_words)
            if aspect and opinion and label.sentiment:
                corners[aspect, opinion, (0, 1)] = True
                region = Region(aspect[0], opinion[0], aspect[1], opinion[1])
                triplets += [*region, SENTIMENTS.index(label.sentiment)]
                owned += window.owns(region)
        ids, word_of_piece, _ = splitter(window.words, settings.template)
        tables.append(
            Table(
                np.array(ids, np.int32),
                np.array(word_of_piece, np.int8),
                count,
                corners.ravel(),
                np.array(triplets, np.int64),
                owned,
            )
        )
    return tables
