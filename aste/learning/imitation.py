"""A teacher's soft labels to a student's tables. The student gets the harder version of a text."""

import random
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

import numpy as np

from aste.learning.tables import Table, unseen_windows
from aste.learning.variations import PUNCTUATION
from aste.records import Region
from aste.settings import ModelSettings
from aste.text.pieces import PieceSplitter

UNPUNCTUATED_TEXTS = 0.08
MISSPELT_WORDS = 0.02
SHORTEST_MISSPELT = 4


def corpus_sentences(
    texts: Iterable[str], max_words: int, held_out: Container[str]
) -> Iterator[tuple[str, ...]]:
    """The words of each window that is not held out. Some texts become one unpunctuated run."""
    for text in texts:
        windows = [window.words for window in unseen_windows(text, max_words, held_out)]
        if random.Random(text).random() < UNPUNCTUATED_TEXTS:
            run = re.sub(PUNCTUATION, "", " ".join(word for words in windows for word in words))
            windows = [window.words for window in unseen_windows(run, max_words, held_out)]
        yield from windows


def _misspell(word: str, chance: random.Random) -> str:
    if len(word) < SHORTEST_MISSPELT or chance.random() >= MISSPELT_WORDS:
        return word
    at = chance.randrange(1, len(word) - 1)
    this, following = word[at], word[at + 1]
    slips = following, following + this, this + this + following
    return word[:at] + chance.choice(slips) + word[at + 2 :]


def soft_table(
    words: Sequence[str],
    shares: Mapping[Region, np.ndarray],
    splitter: PieceSplitter,
    student: ModelSettings,
    teachers: Sequence[ModelSettings],
) -> Table:
    """The teachers' labels of a sentence, on a copy in which a few words are misspelt."""
    agree = all(each.implicit_aspects == student.implicit_aspects for each in teachers)
    shares = {
        region: share
        for region, share in shares.items()
        if region.longest_span <= student.max_span_words and (agree or not region.is_diagonal)
    }
    chance = random.Random(" ".join(words))
    pieces = splitter([_misspell(word, chance) for word in words], student.template)
    return Table.of(pieces, shares, agree or not student.implicit_aspects, len(shares))
