from pathlib import Path

import pytest

import aste
from aste.jobs.reporting.aspects import name_aspects, read_synonyms

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize(
    "spellings",
    [
        ["battery", "Battery", "batteries", "the battery", "THE  BATTERIES", "my battery,"],
        ["sleeves", "sleeve"],
        ["cookies", "cookie"],
        ["dress", "dresses"],
        ["knife", "knives"],
        ["lens", "lenses"],
        ["mouse", "mice"],
        ["side dishes", "side-dish", "side\u00a0dish"],
        ["fish & chips", "Fish &amp; Chips"],
        ["chef's special", "chef’s specials"],
    ],
)
def test_spellings_of_one_aspect_take_the_name_of_the_commonest(spellings):
    counts = dict.fromkeys(spellings, 1) | {spellings[0]: 9}

    assert set(name_aspects(counts, {}).values()) == {spellings[0]}


def test_words_that_only_look_alike_stay_apart():
    words = ["win", "wine", "wines", "bass", "bas", "c", "c++", "plates", "plat", "a", "jeans"]

    names = name_aspects(dict.fromkeys([*words, "plate"], 1), {})

    assert {word: names[word] for word in words if names[word] != word} == {
        "wines": "wine",
        "plates": "plate",
    }


def test_a_typo_does_not_draw_a_plural_from_its_singular():
    assert name_aspects({"dress": 9, "dresses": 5, "dresse": 1}, {})["dresses"] == "dress"


def test_synonyms_merge_in_any_spelling_and_can_keep_a_plural_apart():
    lines = (
        '\ufeff# Ours\nBattery, battery life, "charge, fast"\r\n\nglasses\nglass\nstaff, waiters'
    )
    Path("s.csv").write_text(lines, newline="")
    expected = {
        "the batteries": "Battery",
        "Battery Lives": "Battery",
        "charge, fast": "Battery",
        "Glasses": "glasses",
        "glass": "glass",
        "waiter": "staff",
    }

    assert name_aspects(dict.fromkeys(expected, 1), read_synonyms("s.csv")) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"price, cost\nvalue, the Cost", "s.csv:2: 'cost' already belongs to 'price'"),
        (b"price: [cost, value]", "s.csv:1: .* commas"),
        ("café, bar".encode("cp1252"), "not comma-separated UTF-8"),
    ],
)
def test_a_bad_synonym_file_is_refused_with_its_line(content, message):
    Path("s.csv").write_bytes(content)

    with pytest.raises(aste.AsteError, match=message):
        read_synonyms("s.csv")
