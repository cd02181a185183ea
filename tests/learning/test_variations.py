from hypothesis import given
from hypothesis import strategies as st

from aste.learning.variations import variations
from aste.records import Example, Label, Span
from tests.support import ASPECTS, OPINIONS, examples


@given(st.integers(0, 999))
def test_labels_still_point_at_their_words(seed):
    for text, labels, _ in variations(examples(10, seed), 20, seed):
        assert len(labels) == text.count(" was ")
        for aspect, opinion, sentiment in labels:
            assert text[slice(*aspect)] in ASPECTS
            assert text[aspect.end : opinion.start] == " was "
            assert OPINIONS[text[slice(*opinion)]] == sentiment


def test_listed_aspects_are_sometimes_joined_by_a_slash():
    labels = tuple(Label(aspect, Span(0, 4), "positive") for aspect in (Span(5, 9), Span(14, 19)))

    texts = {text for text, *_ in variations([Example("Good soup and bread", labels)], 100, 0)}

    assert {"Good soup/bread", "Good soup and bread"} <= texts
