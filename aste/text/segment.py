"""Sentences and words by spaCy's rules, and overlapping windows over long sentences."""

import gc
import sys
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from aste.records import Region, Span
from aste.text.clean import clean

if TYPE_CHECKING:
    from spacy.pipeline import Sentencizer
    from spacy.tokenizer import Tokenizer

ABBREVIATIONS = ("mr.", "mrs.", "ms.", "dr.", "st.", "rs.", "approx.", "u.s.", "n.y.", "n.y.c.")
INFIXES = (
    r"\.\.\.",
    r"""[!?;()\[\]{}<>"/\\|+&*=~#^_-]""",
    r"(?<!\d)[,:]|[,:](?!\d)",
    r"(?<=[^\W\d]{2})\.(?!(?:com|net|org)\b)|(?<=\w)\.(?=[^\W\d]{2})(?!(?:com|net|org)\b)|(?<=\W)\.(?!\d)",
    r"(?<=[a-z])(?:n't|'(?:s|ve|re|ll|d|m))\b",
)
# spaCy keeps every distinct word it has seen; past this many, it is started afresh.
MAX_VOCABULARY = 200_000


class Window(NamedTuple):
    """A sentence, or a stretch of one that is too long to read at once.

    Attributes:
        words: The cleaned words.
        spans: Where each word is in the original text.
        own: The words that this window answers for. Those of a sentence's windows tile it.
    """

    words: tuple[str, ...]
    spans: list[Span]
    own: range

    def span(self, first: int, last: int) -> Span:
        return Span(self.spans[first].start, self.spans[last].end)

    def owns(self, region: Region) -> bool:
        """Whether the middle of a triplet is here, so that overlapping windows report it once."""
        return (min(region) + max(region)) // 2 in self.own


def import_spacy_alone() -> None:
    """Import spaCy without the PyTorch that it pulls in, which doubles its time and memory.

    Only for processes that are ours: spaCy's neural components cannot use PyTorch afterwards.
    """
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        gc.disable()
        try:
            _pipeline()
        finally:
            del sys.modules["torch"]
            gc.freeze()  # All this stays loaded, so no collection need search it, even at exit.
            gc.enable()


@cache
def _pipeline() -> tuple[Tokenizer, Sentencizer]:
    """The parts alone: a `Language` takes longer to build, and works out more about each word."""
    # These take seconds, which a refused command should not wait for.
    from spacy import attrs, util
    from spacy.lang import lex_attrs, punctuation
    from spacy.lang.en.tokenizer_exceptions import TOKENIZER_EXCEPTIONS
    from spacy.pipeline import Sentencizer
    from spacy.tokenizer import Tokenizer
    from spacy.vocab import Vocab

    flags = {attrs.IS_SPACE: lex_attrs.is_space, attrs.IS_PUNCT: lex_attrs.is_punct}
    tokenizer = Tokenizer(  # With no rule for URLs, which would take "well.battery" for a host.
        Vocab(lex_attr_getters=flags),
        TOKENIZER_EXCEPTIONS | {each: [{attrs.ORTH: each}] for each in ABBREVIATIONS},
        util.compile_prefix_regex(punctuation.TOKENIZER_PREFIXES).search,
        util.compile_suffix_regex(punctuation.TOKENIZER_SUFFIXES).search,
        util.compile_infix_regex(INFIXES).finditer,
    )
    return tokenizer, Sentencizer()


def _sentences(text: str) -> Iterator[list[tuple[int, int]]]:
    """The `(start, end)` of each word, sentence by sentence. Case plays no part."""
    tokenizer, sentencizer = _pipeline()
    if len(tokenizer.vocab) > MAX_VOCABULARY:
        _pipeline.cache_clear()
    # "İ" is the one letter that lower() makes longer.
    document = sentencizer(tokenizer(text.replace("İ", "i").lower()))
    sentence: list[tuple[int, int]] = []
    attributes = document.to_array(["IDX", "LENGTH", "SENT_START", "IS_SPACE"])
    for start, length, begins, is_space in attributes.tolist():
        if begins == 1 or (is_space and "\n" in text[start : start + length]):
            yield sentence
            sentence = []
        if not is_space:
            sentence.append((start, start + length))
    yield sentence


def _stretches(count: int, width: int) -> Iterator[tuple[slice, range]]:
    """Cover `count` words with slices that overlap by a third, each with the part that it owns."""
    margin = width // 6
    start = 0
    while start + width < count:
        yield slice(start, start + width), range(margin if start else 0, width - margin)
        start += width - 2 * margin
    yield slice(start, count), range(margin if start else 0, count - start)


def segment(original: str, max_words: int) -> list[Window]:
    """Split a raw text into windows of at most `max_words`, leaving out those with no letter."""
    text, starts, ends = clean(original)
    windows = []
    for sentence in _sentences(text):
        for stretch, own in _stretches(len(sentence), max_words):
            bounds = sentence[stretch]
            words = tuple(text[start:end] for start, end in bounds)
            letters = "".join(words)
            if not any(map(str.isalpha, letters)):
                continue
            if letters.isupper():
                words = tuple(word.lower() for word in words)
            spans = [Span(starts[start], ends[end - 1]) for start, end in bounds]
            windows.append(Window(words, spans, own))
    return windows
