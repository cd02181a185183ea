import pytest
from tokenizers import Tokenizer, models, processors

from aste import AsteError
from aste.settings import preset_settings
from aste.text.pieces import MARKER, MAX_PIECES, PieceSplitter

TEMPLATE = preset_settings("ptgcn").model.template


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


def test_the_template_follows_the_sentence_and_only_its_masks_are_slots(extractor):
    pieces = extractor.splitter(["good", "_", "[MASK]"], TEMPLATE)

    tokens = " ".join(map(extractor.splitter.tokenizer.id_to_token, pieces.ids))
    prompt = "positive [MASK] [MASK] , negative [MASK] [MASK] , neutral [MASK] [MASK]"
    assert tokens == f"[CLS] good _ [ mask ] {prompt} [SEP]"
    assert pieces.word_of_piece[6:] == [-1, -3, -4, -1, -1, -5, -6, -1, -1, -7, -8, -1]
    assert pieces.word_count == 3


def test_long_words_leave_room_for_the_template(extractor):
    pieces = extractor.splitter(["qzxj" * 15] * 102, TEMPLATE)

    assert len(pieces.ids) <= MAX_PIECES + 2
    assert set(pieces.word_of_piece) == {MARKER, *range(-8, -2), *range(102)}


def test_a_prompt_is_refused_without_a_mask_token():
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.post_processor = processors.BertProcessing(("?", 0), ("?", 0))

    with pytest.raises(AsteError, match="prompt=none"):
        PieceSplitter(tokenizer)(["soup"], TEMPLATE)
