import pytest
from tokenizers import Tokenizer

from aste.text.pieces import MAX_PIECES, PieceSplitter


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_words_get_the_pieces_that_they_have_in_running_text(encoders, kind):
    tokenizer = Tokenizer.from_file(f"{encoders[kind]}/tokenizer.json")

    pieces = PieceSplitter(tokenizer)(["the", "soups", "was", "great"])

    assert pieces.ids == tokenizer.encode(" the soups was great").ids
    assert pieces.word_of_piece[:4] == [-1, 0, 1, 1]


def test_a_marker_in_a_review_is_text(extractor):
    ids = extractor.splitter(["[SEP]"]).ids

    assert ids[-1] not in ids[:-1]


def test_long_words_are_shortened_to_fit_and_none_is_lost(extractor):
    pieces = extractor.splitter(["qzxj" * 15] * 100)

    assert len(pieces.ids) <= MAX_PIECES + 2
    assert set(pieces.word_of_piece) == {-1, *range(100)}
