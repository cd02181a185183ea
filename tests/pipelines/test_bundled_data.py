import pytest
from bundled_data import near_copies
from v2_spans import Narrower

from aste.records import Example, Label, Span
from tests.support import examples


@pytest.mark.parametrize(
    ("phrase", "narrowed"),
    [
        ("is really very lovely", "lovely"),
        ("great for long trips", "great"),
        ("I do not like it", "not like"),
        ("didn 't fit", "didn 't fit"),
        ("Highly recommend this", "recommend"),
        ("does the trick", "trick"),
        ("very", "very"),
    ],
)
def test_a_phrase_narrows_to_its_opinion(phrase, narrowed):
    example = Example(f"Oh {phrase} .", (Label(None, Span(3, 3 + len(phrase)), "positive"),))

    [label] = Narrower(examples(50))(example).labels

    assert example.text[slice(*label.opinion)] == narrowed


def test_a_respelt_copy_of_a_scored_sentence_is_found():
    scored = "The size is right and I would not recommend anything much bigger for a desk."
    respelt = scored.replace("desk", "deks")

    found = near_copies([f"Hello there. {respelt}", scored, "The size is right."], [scored])

    assert [example.text for example in found] == [respelt]
