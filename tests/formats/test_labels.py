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


def test_v2_word_indices_become_character_spans(tmp_path):
    path = tmp_path / "train.txt"
    path.write_bytes(
        b"\xef\xbb\xbfBad wine list #### ok####[([1, 2], [0], 'NEG')]\r\n\r\nHello####[]"
    )

    assert read_labels(path) == [
        Example("Bad wine list #### ok", (Label(Span(4, 13), Span(0, 3), "negative"),)),
        Example("Hello", ()),
    ]


def test_json_lines_survive_writing_and_reading(tmp_path):
    labelled = [*examples(5), Example("😍\u2028Loved it", (Label(None, Span(2, 7), "positive"),))]

    assert read_labels(write_labels(tmp_path / "train.jsonl", labelled)) == labelled


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("a.txt", "Great soup####[([1], [2], 'POS')]", "opinion points at word 2"),
        ("a.txt", "Great soup####[([-1], [0], 'POS')]", "aspect points at word -1"),
        ("a.txt", "a b c####[([0, 2], [1], 'POS')]", "has a gap"),
        ("a.txt", "Great soup####[([1], [0], 'YES')]", "sentiment is 'YES'"),
        ("a.txt", "ok####[print(1)]", "expected a line like"),
        ("a.txt", "Great soup", "expected a line like"),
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
