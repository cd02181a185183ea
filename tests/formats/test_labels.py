import json

import pytest

from aste import AsteError
from aste.formats.labels import read_labels
from aste.records import Example, Label, Span
from tests.support import examples, write_labels

GOOD = {"aspect_start": 6, "aspect_end": 10, "opinion_start": 0, "opinion_end": 5}


def json_line(**changes):
    return json.dumps(
        {"text": "Great soup", "triplets": [GOOD | {"sentiment": "positive"} | changes]}
    )


def v1_entry(**changes):
    triple = {
        "target_tags": r"Hot\O ,\O very\O rich\O onion\B soup\I",
        "opinion_tags": r"Hot\B ,\O very\B rich\I onion\O soup\O",
        "sentiment": "positive",
    }
    return {"sentence": "Hot , very rich onion soup", "triples": [triple | changes]}


def asote_line(**changes):
    opinion = {
        "aspect_term": {"start": 1, "end": 2, "term": "soup"},
        "opinion_term": {"start": 0, "end": 1, "term": "Great"},
        "polarity": "positive",
    }
    return json.dumps({"sentence": "Great soup , so so tea", "opinions": [opinion | changes]})


def read(path, *lines):
    """Each text with the words of its triplets."""
    path.write_text("\n".join(lines), encoding="utf-8")
    return [
        (text, [(a and text[slice(*a)], text[slice(*o)], sentiment) for a, o, sentiment in labels])
        for text, labels, _ in read_labels(path)
    ]


def test_v2_word_indices_become_character_spans(tmp_path):
    path = tmp_path / "train.txt"
    path.write_bytes(
        b"\xef\xbb\xbfBad wine list #### ok####[([1, 2], [0], 'NEG')]\r\n\r\nHello####[]"
    )

    assert read_labels(path) == [
        Example("Bad wine list #### ok", (Label(Span(4, 13), Span(0, 3), "negative"),)),
        Example("Hello", ()),
    ]


def test_the_polish_separator_is_no_part_of_the_text(tmp_path):
    line = "Zupa była zbyt słona . #### #### ####[([0], [2, 3], 'NEG')]"

    assert read(tmp_path / "a.txt", line) == [
        ("Zupa była zbyt słona .", [("Zupa", "zbyt słona", "negative")])
    ]


def test_dmaste_gives_the_ends_of_spans_and_implicit_aspects(tmp_path):
    line = "Fell apart at once . Nice box####[([-1], [0, 3], 'NEG'), ([6], [5], 'POS')]####Toys"

    assert read(tmp_path / "a.txt", line) == [
        (
            "Fell apart at once . Nice box",
            [(None, "Fell apart at once", "negative"), ("box", "Nice", "positive")],
        )
    ]


def test_a_v2_text_may_look_like_another_format(tmp_path):
    assert read(tmp_path / "a.txt", "{Great} soup [sic]####[([1], [0], 'POS')]") == [
        ("{Great} soup [sic]", [("soup", "{Great}", "positive")])
    ]


def test_a_v1_triple_gives_a_triplet_for_each_opinion(tmp_path):
    assert read(tmp_path / "a.json", json.dumps([v1_entry()])) == [
        (
            "Hot , very rich onion soup",
            [("onion soup", "Hot", "positive"), ("onion soup", "very rich", "positive")],
        )
    ]


def test_asote_joins_the_lines_of_a_sentence_and_keeps_those_without_a_triplet(tmp_path):
    tea = asote_line(
        aspect_term={"start": 5, "end": 6}, opinion_term={"start": 3, "end": 5}, polarity="neutral"
    )
    no_opinion = {"sentence": "We had tea", "opinions": [{"aspect_term": {"start": 2, "end": 3}}]}
    lines = asote_line(), json.dumps(no_opinion), tea, '{"sentence": "Hello"}', tea

    assert read(tmp_path / "a.txt", *lines) == [
        ("Great soup , so so tea", [("soup", "Great", "positive"), ("tea", "so so", "neutral")]),
        ("We had tea", []),
        ("Hello", []),
    ]


def test_json_lines_survive_writing_and_reading(tmp_path):
    labelled = [*examples(5), Example("😍\u2028Loved it", (Label(None, Span(2, 7), "positive"),))]

    marked = [example._replace(marks_implicit=True) for example in labelled]
    assert read_labels(write_labels(tmp_path / "train.jsonl", labelled)) == marked


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("a.txt", "Great soup####[([1], [2], 'POS')]", "opinion points at word 2"),
        ("a.txt", "Great soup####[([-1], [0], 'POS')]", "aspect points at word -1"),
        ("a.txt", "a b c####[([0, 2], [1], 'POS')]", "has a gap"),
        ("a.txt", "Great soup####[([1], [0], 'YES')]", "sentiment is 'YES'"),
        ("a.txt", "ok####[print(1)]", "expected a line like"),
        ("a.txt", "Great soup", "expected a line like"),
        ("a.txt", "a b c####[([2, 0], [1], 'POS')]####Toys", "ends before it starts"),
        ("a.txt", "a b c####[([0, 1, 2], [1], 'POS')]####Toys", "only the first and the last"),
        ("a.txt", "a b c####[([0], [-1], 'POS')]####Toys", "opinion points at word -1"),
        ("a.txt", "a b c####[print(1)]####Toys", "expected a line like"),
        ("a.txt", json_line(), r"name the file \*.jsonl"),
        ("a.txt", '{"sentence": "soup", "opinions": [1]}', "list of objects"),
        ("a.txt", asote_line(aspect_term=None), "aspect_term needs whole numbers"),
        ("a.txt", asote_line(aspect_term={"start": 5, "end": 7}), "points at word 6"),
        ("a.txt", asote_line(aspect_term={"start": 1, "end": 2, "term": "tea"}), "at 'soup'"),
        ("a.txt", asote_line(polarity=["positive"]), "the sentiment is"),
        ("a.jsonl", "{broken", "not valid JSON"),
        ("a.jsonl", '{"text": "soup"}', 'list of "triplets"'),
        ("a.jsonl", json_line(aspect_end=11), "text has 10 characters"),
        ("a.jsonl", json_line(aspect="Great"), "offsets point at 'soup'"),
        ("a.jsonl", json_line(opinion_start="0"), "whole numbers"),
        ("a.jsonl", json_line(sentiment="POS"), "sentiment is 'POS'"),
    ],
)
def test_a_bad_label_is_reported_with_its_file_and_line(tmp_path, capsys, name, line, message):
    (tmp_path / name).write_text(f"\n{line}\n")

    with pytest.raises(AsteError, match=f"{name}:2: .*{message}"):
        read_labels(tmp_path / name)
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("soup", 'list of "triples"'),
        (v1_entry(target_tags=None), "target_tags should be the sentence's words"),
        (v1_entry(opinion_tags=r"Hot\B"), "opinion_tags should be the sentence's words"),
        (v1_entry(target_tags=r"Hot\O ,\O very\O rich\O onion\I soup\I"), "tags OOOOII"),
        (v1_entry(target_tags=r"Hot\O ,\O very\O rich\O onion\O soup\O"), "at least one span"),
        (v1_entry(sentiment="POS"), "sentiment is 'POS'"),
    ],
)
def test_a_bad_v1_label_is_reported_with_its_file_and_entry(tmp_path, entry, message):
    with pytest.raises(AsteError, match=f"a.json, entry 2: .*{message}"):
        read(tmp_path / "a.json", json.dumps([v1_entry(), entry]))


@pytest.mark.parametrize(
    ("content", "message"),
    [("[\n{]", "not valid JSON.*line 2"), (json_line(), "JSON Lines"), ("[]", "no labelled text")],
)
def test_a_json_file_that_is_not_v1_is_refused(tmp_path, content, message):
    with pytest.raises(AsteError, match=f"a.json.*{message}"):
        read(tmp_path / "a.json", content)
