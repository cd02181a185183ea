from aste.metrics import score
from aste.records import Label, Span

SOUP, BREAD, HOT, STALE = Span(0, 4), Span(5, 10), Span(11, 14), Span(15, 20)


def test_each_view_counts_what_it_should():
    gold = [
        [Label(SOUP, HOT, "positive"), Label(BREAD, STALE, "negative")],
        [Label(SOUP, HOT, "positive")],
        [],
        [],
    ]
    predicted = [
        [Label(SOUP, HOT, "negative"), Label(BREAD, HOT, "negative")],
        [Label(SOUP, HOT, "positive")] * 2,
        [Label(SOUP, HOT, "positive")],
        [],
    ]

    assert score(gold, predicted) == {
        "triplet": {"precision": 25.0, "recall": 33.33, "f1": 28.57},
        "pair": {"precision": 50.0, "recall": 66.67, "f1": 57.14},
        "aspect_sentiment": {"precision": 50.0, "recall": 66.67, "f1": 57.14},
        "sentence": {"precision": 33.33, "recall": 50.0, "f1": 40.0},
        "overlap": {"precision": 25.0, "recall": 33.33, "f1": 28.57},
    }


def test_overlaps_are_matched_one_to_one_and_as_many_as_can_be():
    both = Span(SOUP.start, BREAD.end)
    gold = [Label(SOUP, HOT, "positive"), Label(BREAD, HOT, "positive")]
    wide, narrow = Label(both, HOT, "positive"), Label(Span(1, 2), Span(12, 16), "positive")
    wrong = [Label(None, HOT, "positive"), Label(SOUP, HOT, "negative")]

    assert score([gold], [[wide]])["overlap"]["recall"] == 50
    assert score([gold], [[wide, narrow]])["overlap"]["f1"] == 100
    assert score([gold], [wrong])["overlap"]["f1"] == 0


def test_nothing_predicted_scores_zero():
    assert score([[Label(SOUP, HOT, "positive")]], [[]])["triplet"]["f1"] == 0
