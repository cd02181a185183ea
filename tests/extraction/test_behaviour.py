"""The bundled model on the model-labelled cases of behaviour.toml."""

import tomllib
from pathlib import Path

import pytest

from aste.metrics import score
from aste.records import Label, Span

CASES = tomllib.loads(Path(__file__).with_name("behaviour.toml").read_text(encoding="utf-8"))

# Of ten cases. Typos and missing punctuation are known weaknesses, which docs/extraction.md states.
LEAST_PASSED = dict.fromkeys(CASES, 9) | {"capitals": 8, "typos": 6, "unpunctuated": 3}


def passes(text, written, extractor):
    def span(words):
        return Span(text.index(words), text.index(words) + len(words)) if words else None

    fields = ([field.strip() for field in label.split("|")] for label in written)
    gold = [Label(span(aspect), span(opinion), sentiment) for aspect, opinion, sentiment in fields]
    found = [triplet.label for triplet in extractor.extract([text])[0]]
    return score([gold], [found])["overlap"]["f1"] == 100 if gold else not found


@pytest.mark.parametrize("kind", CASES)
def test_no_kind_of_case_gets_worse(extractor, kind):
    failed = [text for text, labels in CASES[kind].items() if not passes(text, labels, extractor)]

    assert len(CASES[kind]) - len(failed) >= LEAST_PASSED[kind], failed
