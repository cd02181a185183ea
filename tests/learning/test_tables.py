import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from aste import Extractor
from aste.learning.batches import collate
from aste.learning.tables import build_tables
from aste.model.decoder import INVALID, propose_regions, region_classes
from aste.model.grid import Grid
from aste.records import Example, Label, Span
from aste.text.pieces import pad
from tests.support import examples


class GoldEngine:
    """Decodes the gold tables, in place of a network's."""

    batch_pieces = 1

    def __init__(self, tables, settings):
        self.tables = {pad([table.pieces]).piece_ids.tobytes(): table for table in tables}
        self.settings = settings

    def run(self, batches):
        for batch in batches:
            inputs, gold = collate([self.tables[batch.piece_ids.tobytes()]], torch.device("cpu"))
            limits = self.settings.top_k, self.settings.max_span_words
            regions = propose_regions(gold.corners.float(), Grid.of(inputs.is_word), *limits)
            yield regions.numpy(), F.one_hot(region_classes(regions, gold), INVALID + 1).numpy()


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


def test_labels_without_a_rectangle_are_left_out(extractor):
    across, implicit = (
        Label(Span(0, 4), Span(6, 11), "positive"),
        Label(None, Span(6, 11), "positive"),
    )

    tables = build_tables(
        Example("Soup. Great.", (across, implicit)), extractor.splitter, extractor.settings
    )

    assert [(table.labels, table.corners.any()) for table in tables] == [(0, False), (0, False)]
