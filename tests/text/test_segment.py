import pytest
from hypothesis import given
from hypothesis import strategies as st

from aste import AsteError
from aste.text.clean import MAX_CHARACTERS, clean
from aste.text.segment import segment

FRAGMENTS = [
    "<br/>",
    "&amp;",
    " ",
    "\u200b",
    "good",
    "can’t",
    "!",
    ".",
    "😍",
    "İ",
    "ﬁ",
    "\n",
    "\ud83d",
]
messy_texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4)).map("".join)


def sentences(text):
    return [" ".join(window.words) for window in segment(text, 60)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("good coffee<br/>bad wifi &amp; noisy street", ["good coffee", "bad wifi & noisy street"]),
        ("good&lt;br&gt;bad &amp;amp; loud", ["good", "bad & loud"]),
        ("a <b>great</b> bed, 3 < 4 > 2", ["a great bed , 3 < 4 > 2"]),
        ("tasty soup\nrude waiter", ["tasty soup", "rude waiter"]),
        ("tasty soup \r\n\r\n rude waiter", ["tasty soup", "rude waiter"]),
        ("long wait!great pizza", ["long wait !", "great pizza"]),
        ("long wait!!!?great pizza", ["long wait !", "great pizza"]),
        ("works well.battery is poor", ["works well .", "battery is poor"]),
        ("I rate it 5.food isn't bad", ["I rate it 5 .", "food is n't bad"]),
        ("I don't.It's fine", ["I do n't .", "It 's fine"]),
        ("Loved the food/decor/price", ["Loved the food / decor / price"]),
        ("screen,battery", ["screen , battery"]),
        ("Dr. Lee paid 1,200.50 on shop.com", ["Dr. Lee paid 1,200.50 on shop.com"]),
        ("It’s central and you can’t 😍", ["It 's central and you ca n't"]),
        ("THE BATTERY CAN'T LAST", ["the battery ca n't last"]),
        ("cafe\u0301 bat\u00adtery", ["café battery"]),
        ("see https://example.com/a?b=c nice " + "x" * 5000, ["see nice"]),
        ("", []),
        (" \t\n", []),
        ("😍👍🏽 ❤️", []),
        ("4.5", []),
    ],
)
def test_text_is_split_into_these_sentences_and_words(text, expected):
    assert sentences(text) == expected


def test_tokenized_and_natural_text_give_the_same_words():
    assert sentences("I could n't eat it ( too salty ) ! !") == sentences(
        "I couldn't eat it (too salty)!!"
    )


@given(messy_texts)
def test_every_word_points_into_the_original_in_order(text):
    spans = [span for window in segment(text, 128) for span in window.spans]

    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert spans == sorted(spans)


@given(messy_texts, messy_texts)
def test_a_plain_word_keeps_its_offsets_among_any_mess(before, after):
    text = f"{before} > zebra {after}"
    cleaned, start = clean(text), len(before) + 3

    index = list(cleaned.starts).index(start)
    assert cleaned.text[index : index + 5] == "zebra"
    assert cleaned.ends[index + 4] == start + 5


@given(st.integers(1, 400), st.integers(8, 128))
def test_each_word_of_a_long_sentence_is_owned_by_one_window(count, width):
    windows = segment("word " * count, width)

    owned = [window.spans[index].start for window in windows for index in window.own]
    assert owned == list(range(0, 5 * count, 5))
    assert max(len(window.words) for window in windows) <= width
    assert sum(len(window.words) for window in windows) <= 1.5 * count


def test_a_long_unspaced_list_loses_no_word():
    words = [
        w
        for window in segment("red,blue," * 200, 60)
        for w in window.words[window.own.start : window.own.stop]
    ]

    assert words == ["red", ",", "blue", ","] * 200


def test_text_past_the_limit_is_refused():
    with pytest.raises(AsteError, match="limit is 250,000"):
        segment("a" * (MAX_CHARACTERS + 1), 60)
