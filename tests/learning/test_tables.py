import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aste import Extractor
from aste.learning.batches import collate
from aste.learning.tables import build_tables, held_out_identities
from aste.model.decoder import propose_regions
from aste.model.grid import Grid
from aste.records import Example, Label, Span
from aste.text.pieces import pad
from tests.support import examples


class GoldEngine:
    """Decodes the gold tables, in place of a network's."""

    pads = False

    def __init__(self, tables, settings):
        self.tables = {pad([table.pieces]).piece_ids.tobytes(): table for table in tables}
        self.settings = settings

    def batch_size(self, pieces):
        return 1

    def run(self, batches):
        for batch in batches:
            inputs, gold = collate([self.tables[batch.piece_ids.tobytes()]], torch.device("cpu"))
            limits = self.settings.top_k, self.settings.max_span_words
            grid = Grid.of(inputs.is_word)
            regions = propose_regions(gold.corners(grid), grid, *limits)
            yield regions.numpy(), gold.classes(regions, 3).numpy()


def run_on(parts, joint):
    text, labels = "", []
    for part in parts:
        for aspect, opinion, sentiment in part.labels:
            spans = (Span(start + len(text), end + len(text)) for start, end in (aspect, opinion))
            labels.append(Label(*spans, sentiment))
        text += part.text.removesuffix(".") + joint
    return Example(text, tuple(labels))


@given(
    seed=st.integers(0, 999), count=st.integers(1, 25), joint=st.sampled_from([" ", ". ", "😍<br>"])
)
def test_gold_tables_decode_back_to_their_triplets(extractor, seed, count, joint):
    example, settings = run_on(examples(count, seed), joint), extractor.settings

    tables = build_tables(example, extractor.splitter, settings)
    [found] = Extractor(GoldEngine(tables, settings), extractor.splitter, settings).extract(
        [example.text]
    )

    assert tuple(triplet.label for triplet in found) == example.labels
    assert sum(table.labels for table in tables) == len(example.labels)


@pytest.mark.parametrize(("implicit", "regions"), [(False, []), (True, [0, 0, 0, 0])])
def test_labels_without_a_rectangle_are_left_out(extractor, implicit, regions):
    labels = Label(Span(0, 4), Span(6, 11), "positive"), Label(None, Span(6, 11), "positive")
    settings = extractor.settings.model_copy(update={"implicit_aspects": implicit})

    tables = build_tables(Example("Soup. Great.", labels, True), extractor.splitter, settings)

    assert [table.regions.tolist() for table in tables] == [[], regions]


def test_a_sentence_of_a_held_out_review_is_not_learnt(extractor):
    held_out = held_out_identities(["We came late. The soup wasn't hot!"], 60)
    example = Example("THE SOUP was n't hot . Nice terrace here .", ())

    tables = build_tables(example, extractor.splitter, extractor.settings, held_out)

    assert [table.word_count for table in tables] == [4]
