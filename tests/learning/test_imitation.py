import numpy as np

from aste.learning.imitation import corpus_sentences, soft_table
from aste.learning.tables import held_out_identities
from aste.records import Region
from aste.settings import ModelSettings
from tests.support import examples

EXPLICIT, IMPLICIT, LONG = Region(0, 1, 0, 1), Region(1, 1, 1, 1), Region(0, 3, 2, 3)


def test_no_held_out_sentence_is_labelled_with_or_without_its_punctuation():
    texts = [f"{each.text} We paid by card. Secret terrace, though!" for each in examples(100)]

    found = list(corpus_sentences(texts, 60, held_out_identities(["secret terrace though"], 60)))

    assert not any("Secret" in words for words in found)
    assert 0 < sum("." not in words for words in found) < 25


def test_a_student_gets_what_it_can_learn_and_its_teachers_know(extractor):
    shares = dict.fromkeys([EXPLICIT, IMPLICIT, LONG], np.array([0.5, 0.25, 0]))
    student = ModelSettings(implicit_aspects=True, max_span_words=2)

    knowing, unknowing = (
        soft_table(("a", "b", "c", "d"), shares, extractor.splitter, student, [student, teacher])
        for teacher in (student, ModelSettings())
    )

    assert (knowing.regions.tolist(), knowing.knows_diagonal) == ([*EXPLICIT, *IMPLICIT], True)
    assert (unknowing.regions.tolist(), unknowing.knows_diagonal) == ([*EXPLICIT], False)
    assert unknowing.shares.tolist() == [0.5, 0.25, 0]


def test_a_few_words_are_misspelt_and_none_is_lost(extractor):
    sentences, settings = [tuple(each.text.split()) for each in examples(200)], ModelSettings()

    tables = [soft_table(words, {}, extractor.splitter, settings, []) for words in sentences]

    clean = [extractor.splitter(words) for words in sentences]
    assert [table.word_count for table in tables] == [len(words) for words in sentences]
    assert 0 < sum(t.pieces != pieces for t, pieces in zip(tables, clean, strict=True)) < 50
