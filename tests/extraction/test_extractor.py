"""The bundled model, on text as people write it."""

import statistics
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aste import AsteError, Extractor
from aste.formats.reviews import Columns, read_reviews

EXAMPLE = Path(__file__).parents[2] / "examples/reviews.csv"
REVIEWS = [row.texts[0] for row in read_reviews(EXAMPLE, Columns(), "utf-8", EXAMPLE.name)]


@pytest.fixture(scope="module")
def read(extractor):
    def read(text):
        [triplets] = extractor.extract([text])
        for t in triplets:
            assert t.aspect is None or text[t.aspect_start : t.aspect_end] == t.aspect
            assert text[t.opinion_start : t.opinion_end] == t.opinion
        return [
            (t.aspect and t.aspect.lower(), t.opinion.lower().replace("’", "'"), t.sentiment)
            for t in triplets
        ]

    return read


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        *(
            (f"Nice{gap}room.{gap}But slow{gap}lift.", "Nice room. But slow lift.")
            for gap in ("  ", "\t", "\u00a0", "\u200b", " \u200b")
        ),
        (
            "It’s central and you can’t beat the view 😍 The bed isn’t comfortable.",
            "It's central and you can't beat the view The bed isn't comfortable.",
        ),
        ("😍😍 Lovely 👍🏽 view", "Lovely view"),
        ("THE BATTERY IS TERRIBLE", "the battery is terrible"),
        ("tasty soup\nrude waiter", "tasty soup<p>rude waiter"),
        ("long wait!great pizza", "long wait! great pizza"),
        ("works well.battery is poor", "works well. battery is poor"),
        ("x" * 5000 + " The soup was great.", "The soup was great."),
        ("Great soup. https://example.com/" + "a/b?" * 500, "Great soup."),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_messy_text_reads_as_its_plain_form(read, text, plain):
    assert read(text) == read(plain) != []


def test_a_list_of_clauses_gives_one_triplet_each(read):
    assert read("Great screen, awful battery, slow charger.") == [
        ("screen", "great", "positive"),
        ("battery", "awful", "negative"),
        ("charger", "slow", "negative"),
    ]


def test_nouns_joined_by_slashes_are_separate_aspects(read):
    assert [aspect for aspect, *_ in read("Loved the food/decor/price")] == [
        "food",
        "decor",
        "price",
    ]


def test_markup_is_in_no_span(read):
    found = read("good coffee<br/>bad wifi &amp; noisy street")

    assert found == read("good coffee") + read("bad wifi & noisy street")
    assert found[:2] == [("coffee", "good", "positive"), ("wifi", "bad", "negative")]


@pytest.mark.parametrize("count", [590, 600, 607, 615])
def test_the_end_of_a_long_run_on_is_read(read, count):
    filler = ("we took it out of the box and then set it on the desk by the window " * 40).split()

    found = read(" ".join(filler[:count]) + " the hinge is flimsy")

    assert found == [("hinge", "flimsy", "negative")]


@pytest.mark.parametrize(
    "text",
    [
        "We went there on a Tuesday.",
        "",
        " \n",
        None,
        "😍😍",
        "42",
        42,
        float("nan"),
        "ok####[print(1)]",
    ],
)
def test_text_without_an_opinion_has_no_triplet(extractor, capsys, text):
    assert extractor.extract([text]) == [[]]
    assert not capsys.readouterr().out


def test_results_are_equal_to_the_last_digit_in_any_batch_and_thread_count(extractor):
    other = Extractor.load(threads=1)
    other.engine.batch_pieces = 5000

    alone = [extractor.extract([text])[0] for text in REVIEWS]

    assert sum(map(len, alone)) > len(REVIEWS)
    assert extractor.extract(REVIEWS) == alone
    assert other.extract(REVIEWS[::-1] * 2)[::-1] == alone * 2


@given(st.lists(st.sampled_from(REVIEWS) | st.text(max_size=8), max_size=3).map(" ".join))
def test_offsets_fit_any_text(extractor, text):
    for (start, end), t in next(extractor.find([text])):
        for words, span in zip((t.aspect, t.opinion), t.label, strict=False):
            assert words == (span and text[slice(*span)])
            assert span is None or start <= span.start < span.end <= end
        assert 0 < t.confidence <= 1


def test_min_confidence_leaves_out_exactly_the_triplets_below_it(extractor):
    every = extractor.extract(REVIEWS)
    least = statistics.median_low(t.confidence for triplets in every for t in triplets)

    kept = Extractor.load(min_confidence=least).extract(REVIEWS)

    assert kept == [[t for t in triplets if t.confidence >= least] for triplets in every] != every


def test_int8_nearly_always_agrees_with_pytorch(extractor):
    int8, fp32 = (
        {(row, t.label) for row, triplets in enumerate(each.extract(REVIEWS)) for t in triplets}
        for each in (extractor, Extractor.load(engine="fp32"))
    )

    assert len(int8 & fp32) >= 0.93 * len(int8 | fp32)


def test_a_bare_string_is_refused(extractor):
    with pytest.raises(AsteError, match=r"pass \[text\]"):
        extractor.extract("Great soup")
